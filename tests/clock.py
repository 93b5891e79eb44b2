"""A clock that moves only when a test moves it."""

from datetime import UTC, datetime, timedelta


def utc(text):
    """An instant from ISO text, which is UTC unless it has an offset."""
    moment = datetime.fromisoformat(text)
    return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)


class Clock:
    def __init__(self, start="2026-03-04T12:00:00Z"):
        self.set(start)

    def __call__(self):
        return self.now

    def set(self, text):
        self.now = utc(text)

    def advance(self, **span):
        """Takes `timedelta`'s arguments. A negative span steps back."""
        self.now += timedelta(**span)
