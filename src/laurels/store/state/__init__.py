"""What this process has derived from the log."""
