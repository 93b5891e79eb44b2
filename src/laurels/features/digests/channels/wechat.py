"""WeChat: a Mini Program's subscribe messages, or a Service Account's template messages."""

from functools import cached_property
from typing import Any

import msgspec
from msgspec import Struct

from laurels.api.channels import WechatChannel
from laurels.api.digests import Message
from laurels.api.errors import Error
from laurels.api.players import Device
from laurels.features.digests.channels.outcomes import SENT, Fate, Verdict
from laurels.features.digests.channels.push import STALE_TOKEN, Notice, Provider, Refused
from laurels.features.digests.messages import templates
from laurels.features.digests.messages.templates import ALWAYS, SOMETIMES, Template

_STALE = (40001, 40014, 42001)
_BUSY = (-1, 43108)
_MINUTE_QUOTA = 45011
_NO_CONSENT = (43101, 43004)
_BAD_OPENID = 40003
# These fail every message: the day's quota is used up, or the app, IP address, template or page is refused.
_FOR_EVERYONE = (45009, 40013, 40125, 40164, 40037, 41030, 43107, 48001)


class _Reply(Struct):
    errcode: int = 0
    access_token: str = ""
    expires_in: int = 0


def data_templates(settings: WechatChannel) -> dict[str, tuple[Template, Template]]:
    """Each field's template, and its fallback for a player who lacks a value that the template uses."""
    return {
        name: (
            templates.parse(text, f"data.{name}", (*ALWAYS, *SOMETIMES, "text")),
            templates.parse(settings.fallback_data.get(name, ""), f"fallback_data.{name}", (*ALWAYS, "text")),
        )
        for name, text in settings.data.items()
    }


def check_link(settings: WechatChannel) -> None:
    """Refuses settings that WeChat would accept, but whose message would open nothing."""
    if settings.kind == "subscribe" and settings.miniprogram_app_id:
        raise Error("invalid", "`miniprogram_app_id` is only for `kind: template`. Remove it.")
    if settings.page and not _link(settings):
        raise Error(
            "invalid",
            "A template message's `page` must be an https:// URL, or a Mini Program's page "
            "together with `miniprogram_app_id`.",
        )


def _link(settings: WechatChannel) -> dict[str, Any]:
    """The fields of a message that say what a tap on it opens."""
    page = settings.page
    if settings.kind == "subscribe":
        return {"page": page} if page else {}
    if page and page.startswith(("https://", "http://")):
        return {"url": page}
    if app_id := settings.miniprogram_app_id:
        return {"miniprogram": {"appid": app_id} | ({"pagepath": page} if page else {})}
    return {}


class Wechat(Provider[WechatChannel]):
    channel = "wechat"
    _knows_an_openid = False

    @cached_property
    def _data(self) -> dict[str, tuple[Template, Template]]:
        return data_templates(self._settings)

    async def _new_token(self) -> tuple[str, float]:
        # Never with force_refresh, which would cancel the token that the app's other servers hold.
        app = {"appid": self._settings.app_id, "secret": self._settings.secret}
        reply = await self._call("stable_token", json={"grant_type": "client_credential"} | app)
        if not reply.access_token:
            fate = Fate.RETRY if reply.errcode in (*_BUSY, _MINUTE_QUOTA) else Fate.HALTED
            raise Refused(Verdict(fate, f"WeChat gave no access token: errcode {reply.errcode}.", 60))
        # WeChat returns the same token until its last five minutes, so renew within those.
        return reply.access_token, reply.expires_in - 240

    async def _call(self, path: str, **content: Any) -> _Reply:
        reply = await self._post(f"{self._settings.url.rstrip('/')}/cgi-bin/{path}", **content)
        if not reply.is_success:
            raise Refused(Verdict(Fate.RETRY, f"WeChat answered {reply.status_code}."))
        return self._read(reply, _Reply)

    async def _deliver(self, notice: Notice, message: Message, device: Device, token: str) -> Verdict:
        settings = self._settings
        values = msgspec.structs.asdict(message) | {"period": notice.period, "title": notice.title}
        data = {}
        for name, (template, fallback) in self._data.items():
            value = templates.fill(template, values) or templates.fill(fallback, values)
            if not value:
                return Verdict(Fate.DEAD, f"A player lacks a field of `data.{name}`. Set `fallback_data`.")
            data[name] = {"value": value}
        body: dict[str, Any] = {"touser": device.address, "template_id": settings.template_id, "data": data}
        if settings.kind == "template":
            body["client_msg_id"] = message.id
        else:
            body |= {"miniprogram_state": settings.miniprogram_state, "lang": settings.lang}
        body |= _link(settings)
        reply = await self._call(f"message/{settings.kind}/send", params={"access_token": token}, json=body)
        return self._verdict(reply.errcode)

    def _verdict(self, code: int) -> Verdict:
        reason = f"WeChat answered errcode {code}."
        if code == 0:
            self._knows_an_openid = True
            return SENT
        if code in _STALE:
            return STALE_TOKEN
        if code in _BUSY:
            return Verdict(Fate.RETRY, reason)
        if code == _MINUTE_QUOTA:
            return Verdict(Fate.RETRY, reason, 60, slow_down=True)
        if code in _NO_CONSENT:
            return Verdict(Fate.SKIPPED)
        if code in _FOR_EVERYONE:
            return Verdict(Fate.HALTED, reason)
        # With the wrong `app_id` every openid is bad, so none is dropped until one has been accepted.
        if code == _BAD_OPENID and self._knows_an_openid:
            return Verdict(Fate.SKIPPED, drop_before=self._clock())
        return Verdict(Fate.DEAD, reason)
