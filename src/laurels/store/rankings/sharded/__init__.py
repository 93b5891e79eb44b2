"""Keeping the rankings in a sharded index that any number of servers share. Needs the `cluster` extra."""
