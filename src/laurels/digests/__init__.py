"""Digests and webhooks: what is sent to whom and when, through one durable queue."""
