"""Generates the types and routes of the TypeScript and C# clients from the OpenAPI document."""
