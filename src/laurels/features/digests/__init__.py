"""Digests and webhooks. `scheduling` puts a run on the `queue`, divided into slices of players.

A sender in `delivery` leases a slice, has `messages` write its messages, and sends them through `channels`.
"""
