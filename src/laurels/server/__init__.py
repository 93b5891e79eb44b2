"""The HTTP interface: served in the process that holds the service."""

from laurels.server.process import serve

__all__ = ["serve"]
