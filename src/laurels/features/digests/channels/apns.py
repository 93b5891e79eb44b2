"""Apple Push Notification service, with a provider token."""

import uuid
from urllib.parse import quote

from msgspec import Struct

from laurels.api.channels import ApnsChannel
from laurels.api.digests import Message
from laurels.api.players import Device
from laurels.features.digests.channels.outcomes import SENT, Fate, Verdict
from laurels.features.digests.channels.push import STALE_TOKEN, Notice, Provider, safe_code, signed

# Apple refuses a token that is an hour old, and one that is changed within 20 minutes.
_TOKEN_SECONDS = 40 * 60
_OUTAGE_SECONDS = 15 * 60
_BAD_TOPIC = ("BadTopic", "MissingTopic", "TopicDisallowed")


class _Failure(Struct):
    reason: str
    timestamp: int | None = None  # milliseconds


def provider_token(settings: ApnsChannel, now: float) -> str:
    claims = {"iss": settings.team_id, "iat": int(now)}
    return signed(claims, settings.private_key, "ES256", kid=settings.key_id)


class Apns(Provider[ApnsChannel]):
    channel = "apns"
    http1 = False

    async def _new_token(self) -> tuple[str, float]:
        return provider_token(self._settings, self._clock()), _TOKEN_SECONDS

    async def _deliver(self, notice: Notice, message: Message, device: Device, token: str) -> Verdict:
        settings = self._settings
        alert = ({"title": settings.title} if settings.title else {}) | {"body": message.text}
        payload = self._checked_json(
            {"aps": {"alert": alert}, "id": message.id, "digest": notice.digest, "period": notice.period}
        )
        headers = {
            "authorization": f"bearer {token}",
            "apns-topic": settings.topic,
            "apns-push-type": "alert",
            "apns-expiration": str(int(self._clock()) + notice.lifetime_seconds),
            "apns-id": str(uuid.uuid5(uuid.NAMESPACE_OID, message.id)),
            # This, not apns-id, is what merges a repeat with the notification already shown.
            "apns-collapse-id": message.id,
        }
        # The address comes from a client app, so escape it to keep it from changing the path.
        segment = quote(device.address, safe="").replace(".", "%2E")
        url = f"{settings.url.rstrip('/')}/3/device/{segment}"
        reply = await self._post(url, headers=headers, content=payload)
        if reply.status_code == 200:
            return SENT
        return self._refusal(reply.status_code, self._read(reply, _Failure))

    def _refusal(self, status: int, failure: _Failure) -> Verdict:
        reason = f"APNs answered {status}, {safe_code(failure.reason)}."
        if status == 410:
            since = self._clock() if failure.timestamp is None else failure.timestamp / 1000
            return Verdict(Fate.SKIPPED, drop_before=since)
        if failure.reason == "ExpiredProviderToken":
            return STALE_TOKEN
        if status == 403 or failure.reason in _BAD_TOPIC:
            return Verdict(Fate.HALTED, reason)
        if status >= 500:
            return Verdict(Fate.RETRY, reason, _OUTAGE_SECONDS)
        if status == 429 or failure.reason == "IdleTimeout":
            return Verdict(Fate.RETRY, reason)
        # BadDeviceToken is also what every good token gets in the wrong environment, so keep the token.
        return Verdict(Fate.DEAD, reason)
