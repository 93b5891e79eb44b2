"""Deleting data: compaction, erasure and garbage collection."""
