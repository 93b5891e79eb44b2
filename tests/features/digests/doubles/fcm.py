"""A double of FCM's HTTP v1 API and of Google's token endpoint, with their documented limits."""

import functools
import json
import re
import secrets
import time
from urllib.parse import parse_qs

import jwt
from cryptography.hazmat.primitives.asymmetric import rsa

from tests.features.digests.doubles.loopback import Loopback, pem

ACCOUNT = "sender@steps.iam.example"


@functools.cache
def account_key():
    return rsa.generate_private_key(65537, 2048)


def failure(status, code=None, field=None, headers=None):
    details = (
        [{"@type": "type.googleapis.com/google.firebase.fcm.v1.FcmError", "errorCode": code}] if code else []
    )
    if field:
        details.append(
            {"@type": "type.googleapis.com/google.rpc.BadRequest", "fieldViolations": [{"field": field}]}
        )
    return status, {"error": {"code": status, "message": "Refused.", "details": details}}, headers or {}


class FcmDouble(Loopback):
    def __init__(self, clock=time.time):
        super().__init__()
        self.clock = clock
        self.devices = set()  # (kind, address)
        self.tokens = {}  # to when each runs out
        self.sign_ins = 0
        self.quota = 600_000
        self.requests = 0
        self.scripted = []
        self.shown = []

    @property
    def channel(self):
        return {
            "type": "fcm",
            "project_id": "steps",
            "client_email": ACCOUNT,
            "private_key": pem(account_key()),
            "url": self.url,
            "token_url": self.url + "/token",
        }

    def answer(self, path, headers, body):
        with self.lock:
            return self._sign_in(body) if path == "/token" else self._send(path, headers, body)

    def _sign_in(self, body):
        form = {name: value for name, (value,) in parse_qs(body.decode()).items()}
        try:
            claims = jwt.decode(
                form["assertion"],
                account_key().public_key(),
                ["RS256"],
                {"verify_exp": False, "verify_iat": False},
                audience=self.url + "/token",
                issuer=ACCOUNT,
            )
        except jwt.PyJWTError:
            return 400, {"error": "invalid_grant"}, {}
        if (
            form["grant_type"] != "urn:ietf:params:oauth:grant-type:jwt-bearer"
            or claims["scope"] != "https://www.googleapis.com/auth/firebase.messaging"
            or not claims["iat"] <= self.clock() < claims["exp"] <= claims["iat"] + 3600
        ):
            return 400, {"error": "invalid_grant"}, {}
        self.sign_ins += 1
        token = secrets.token_hex(8)
        self.tokens[token] = self.clock() + 3599
        return 200, {"access_token": token, "expires_in": 3599, "token_type": "Bearer"}, {}

    def _send(self, path, headers, body):
        self.requests += 1
        if self.tokens.get(headers["authorization"].removeprefix("Bearer "), 0) <= self.clock():
            return failure(401)
        if path != "/v1/projects/steps/messages:send":
            return failure(403)
        if self.quota <= 0:
            return failure(429, "QUOTA_EXCEEDED")
        self.quota -= 1
        if self.scripted:
            return self.scripted.pop(0)
        message = json.loads(body)["message"]
        targets = [
            (kind, message[kind]) for kind in ("fid", "token", "topic", "condition") if kind in message
        ]
        ttl = re.fullmatch(r"(\d+)s", message["android"]["ttl"])
        pairs = [*message["data"].items(), *message["notification"].items()]
        if (
            len(targets) != 1
            or not ttl
            or int(ttl[1]) > 28 * 86_400
            or not all(isinstance(value, str) for _, value in pairs)
            or any(re.fullmatch("from|gcm|google.*", name) for name in message["data"])
            or sum(len((name + value).encode()) for name, value in pairs) > 4096
        ):
            return failure(400, "INVALID_ARGUMENT", "message")
        if targets[0] not in self.devices:
            return failure(404, "UNREGISTERED")
        self.shown.append(message)
        return 200, {"name": f"projects/steps/messages/{len(self.shown)}"}, {}
