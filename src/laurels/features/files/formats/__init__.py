"""Readers that turn a CSV, JSON, Parquet or xlsx file into a `Table` of cells."""
