"""Rankings kept in Valkey or Redis, split by player over the primaries of a Cluster."""
