"""Checks and opens a channel of any kind. Import it lazily: its HTTP and JWT libraries are slow to load."""

from functools import lru_cache
from typing import Any

import msgspec

from laurels.api.channels import ApnsChannel, Channel, FcmChannel, WebhookChannel, WechatChannel
from laurels.features.digests.channels.addresses import checked_url
from laurels.features.digests.channels.apns import Apns, provider_token
from laurels.features.digests.channels.fcm import Fcm, assertion
from laurels.features.digests.channels.push import Provider, Token
from laurels.features.digests.channels.webhook import Endpoint, signing_key
from laurels.features.digests.channels.wechat import Wechat, check_link, data_templates

_PROVIDERS: dict[type, type[Provider[Any]]] = {FcmChannel: Fcm, ApnsChannel: Apns, WechatChannel: Wechat}
_token_for = lru_cache(1024)(lambda settings: Token())


def check(settings: Channel) -> None:
    """Raise `invalid` for settings that could never send. Connects to nothing."""
    checked_url(settings.url, "url")
    if isinstance(settings, WebhookChannel):
        signing_key(settings.secret)
    elif isinstance(settings, FcmChannel):
        checked_url(settings.token_url, "token_url")
        assertion(settings, 0)
    elif isinstance(settings, ApnsChannel):
        provider_token(settings, 0)
    else:
        data_templates(settings)
        check_link(settings)


def connect(settings: Channel) -> Endpoint | Provider[Any]:
    if isinstance(settings, WebhookChannel):
        return Endpoint(settings.url, settings.secret)
    return _PROVIDERS[type(settings)](settings, _token_for(msgspec.json.encode(settings)))
