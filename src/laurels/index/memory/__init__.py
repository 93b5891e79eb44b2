"""The built-in rankings: counted B+trees in this process's memory."""
