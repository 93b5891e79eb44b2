"""The ways out: a thin client for each kind of receiver."""
