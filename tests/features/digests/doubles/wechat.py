"""A double of WeChat's token and message endpoints, which counts consents and checks field types."""

import json
import re
import secrets
import time
from collections import Counter
from urllib.parse import parse_qs, urlsplit

from tests.features.digests.doubles.loopback import Loopback

FIELD_RULES = {
    "thing": r"[^\n]{1,20}",
    "number": r"(?=.{1,32}$)\d+(\.\d+)?",
    "character_string": r"[!-~]{1,32}",
    "date": r"\d{4}-\d\d-\d\d",
}


class WechatDouble(Loopback):
    def __init__(self, clock=time.time):
        super().__init__()
        self.clock = clock
        self.consents = Counter()  # by openid; an openid that is not here is not this app's
        self.followers = set()
        self.token, self.token_ends = None, 0
        self.token_calls = []
        self.scripted = []
        self.shown = []
        self._seen = {}

    @property
    def channel(self):
        return {
            "type": "wechat",
            "app_id": "wx1",
            "secret": "app-secret",
            "template_id": "daily",
            "data": {"thing1": "{text}", "number2": "{score}", "date3": "{period}"},
            "url": self.url,
        }

    def answer(self, path, headers, body):
        url = urlsplit(path)
        with self.lock:
            if url.path == "/cgi-bin/stable_token":
                return 200, self._token(json.loads(body)), {}
            kind = re.fullmatch("/cgi-bin/message/(subscribe|template)/send", url.path)[1]
            code = self._send(kind, parse_qs(url.query)["access_token"][0], json.loads(body))
        return 200, {"errcode": code, "errmsg": f"rid: {secrets.token_hex(4)}"}, {}

    def _token(self, body):
        self.token_calls.append(body)
        if (body["grant_type"], body["appid"]) != ("client_credential", "wx1"):
            return {"errcode": 40013, "errmsg": "invalid appid"}
        if body["secret"] != "app-secret":
            return {"errcode": 40125, "errmsg": "invalid appsecret"}
        if body.get("force_refresh") or self.token_ends - self.clock() <= 300:
            self.token, self.token_ends = secrets.token_hex(8), self.clock() + 7200
        return {"access_token": self.token, "expires_in": int(self.token_ends - self.clock())}

    def _send(self, kind, token, body):
        if token != self.token:
            return 40001
        if self.clock() >= self.token_ends:
            return 42001
        if self.scripted:
            return self.scripted.pop(0)
        if body["template_id"] != "daily":
            return 40037
        openid = body["touser"]
        if openid not in self.consents:
            return 40003
        if kind == "template":
            if openid not in self.followers:
                return 43004
            repeat = (openid, body.get("client_msg_id") or secrets.token_hex(8))
            if self._seen.get(repeat, 0) > self.clock():
                return 0
            self._seen[repeat] = self.clock() + 600
        else:
            fields = body["data"].items()
            if not all(
                re.fullmatch(FIELD_RULES[name.rstrip("0123456789")], each["value"]) for name, each in fields
            ):
                return 47003
            if not self.consents[openid]:
                return 43101
            self.consents[openid] -= 1
        self.shown.append(body)
        return 0
