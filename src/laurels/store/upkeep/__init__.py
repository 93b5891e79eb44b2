"""Maintenance: snapshots, rebuilds, verification, and the thread that runs the routine work."""
