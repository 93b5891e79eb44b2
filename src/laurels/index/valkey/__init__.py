"""Rankings kept in Valkey or Redis, sharded by player. docs/explanation/sharding.md has the design."""
