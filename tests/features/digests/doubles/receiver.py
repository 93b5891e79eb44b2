"""A webhook receiver that verifies every request with the Standard Webhooks library."""

import base64
import json
import os
import threading
import time
from dataclasses import dataclass
from decimal import Decimal

from standardwebhooks import Webhook, WebhookVerificationError

from tests.features.digests.doubles.loopback import Loopback

HANG = "hang"


@dataclass
class Attempt:
    id: str
    event: dict
    arrived: float
    path: str
    status: object = None

    @property
    def messages(self):
        return self.event["data"]["messages"]


class Receiver(Loopback):
    """`behave(attempt)` returns a status, a status with headers, or HANG until `released` is set."""

    def __init__(self):
        super().__init__()
        self.secret = "whsec_" + base64.b64encode(os.urandom(32)).decode()
        self.attempts = []
        self.behave = lambda attempt: 200
        self.released = threading.Event()

    @property
    def channel(self):
        return {"type": "webhook", "url": self.url + "/hook", "secret": self.secret}

    @property
    def accepted(self):
        return [attempt for attempt in self.attempts if attempt.status == 200]

    @property
    def messages(self):
        return [message for attempt in self.accepted for message in attempt.messages]

    @property
    def by_player(self):
        return {message["player"]: message for message in self.messages}

    def answer(self, path, headers, body):
        arrived = time.monotonic()
        try:
            Webhook(self.secret).verify(body, dict(headers), json_parse=False)
        except WebhookVerificationError:
            return 401, b"", {}
        attempt = Attempt(headers["webhook-id"], json.loads(body, parse_float=Decimal), arrived, path)
        with self.lock:
            self.attempts.append(attempt)
            reply = self.behave(attempt)
            attempt.status, extra = reply if isinstance(reply, tuple) else (reply, {})
        if attempt.status == HANG:
            self.released.wait()
            return 200, b"", {}
        return attempt.status, b"", extra

    def __exit__(self, *error):
        self.released.set()
        super().__exit__(*error)
