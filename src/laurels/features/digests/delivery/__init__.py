"""The threads that take work from the queue and send it through a channel."""
