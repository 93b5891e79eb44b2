"""Taking in reports. `submit.py` is the whole path, from a request to its reply."""
