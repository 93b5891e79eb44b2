"""The steps that turn a table into reports."""
