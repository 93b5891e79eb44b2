"""Decides when a digest or a webhook event is due, and puts its run on the queue."""
