"""Parsers for the text, numbers and times in a table's cells."""
