"""The settings of the channels that carry a digest's messages."""

from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

from laurels.api import limits
from laurels.api.values import matching

_IDENTIFIER = "a letter or digit, then letters, digits or any of . _ : @ -"
Url = Annotated[str, matching(r"^[!-~]+\Z", "a URL in ASCII without spaces", 2048)]
Identifier = Annotated[str, matching(r"^[A-Za-z0-9][A-Za-z0-9._:@-]*\Z", _IDENTIFIER, limits.TEXT_BYTES)]
Secret = Annotated[str, Meta(min_length=1, max_length=16_384, description="Never returned.")]
Text = Annotated[str, Meta(min_length=1, max_length=limits.TEMPLATE_CHARACTERS)]


class _Channel(Struct, tag_field="type", forbid_unknown_fields=True):
    def shown(self) -> dict[str, Any]:
        """The settings without their secrets."""
        settings = msgspec.to_builtins(self)
        return {name: value for name, value in settings.items() if name not in ("secret", "private_key")}

    def __repr__(self) -> str:
        return repr(self.shown())


class WebhookChannel(_Channel, tag="webhook"):
    """Batches of messages, signed as Standard Webhooks."""

    url: Url
    secret: Secret
    batch: Annotated[int, Meta(ge=1, le=limits.BATCH_ITEMS, description="Messages in each request.")] = 1000


class FcmChannel(_Channel, tag="fcm"):
    """Firebase Cloud Messaging. The first three fields are those of a service account's key file."""

    project_id: Identifier
    client_email: Identifier
    private_key: Secret
    title: Text | None = None
    url: Url = "https://fcm.googleapis.com"
    token_url: Url = "https://oauth2.googleapis.com/token"


class ApnsChannel(_Channel, tag="apns"):
    """Apple Push Notification service. `private_key` is the text of a .p8 file; `topic` the bundle id."""

    team_id: Identifier
    key_id: Identifier
    private_key: Secret
    topic: Identifier
    title: Text | None = None
    url: Url = "https://api.push.apple.com"


class WechatChannel(_Channel, tag="wechat"):
    """A Mini Program's `subscribe` messages, or a Service Account's `template` messages."""

    app_id: Identifier
    secret: Secret
    template_id: Text
    data: Annotated[
        dict[Identifier, Text],
        Meta(min_length=1, max_length=20, description="A text template for each field. It may use {text}."),
    ]
    fallback_data: Annotated[
        dict[Identifier, Text], Meta(description="Replaces `data` for a player who lacks a value.")
    ] = {}
    kind: Literal["subscribe", "template"] = "subscribe"
    page: Annotated[
        Text | None,
        Meta(description="What a tap opens: a Mini Program's page, or for `template` also a URL."),
    ] = None
    miniprogram_app_id: Annotated[
        Identifier | None, Meta(description="For `template`: the Mini Program that `page` belongs to.")
    ] = None
    miniprogram_state: Literal["formal", "trial", "developer"] = "formal"
    lang: Literal["zh_CN", "en_US", "zh_HK", "zh_TW"] = "zh_CN"
    url: Url = "https://api.weixin.qq.com"


Channel = WebhookChannel | FcmChannel | ApnsChannel | WechatChannel
