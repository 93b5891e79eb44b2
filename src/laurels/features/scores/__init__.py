"""Submitting reports. `submit.py` has the whole path, from a request to its reply."""
