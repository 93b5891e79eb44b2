"""Firebase Cloud Messaging, HTTP v1."""

from typing import Any

from msgspec import Struct

from laurels.api.channels import FcmChannel
from laurels.api.digests import Message
from laurels.api.players import Device
from laurels.features.digests.channels.outcomes import SENT, Fate, Verdict
from laurels.features.digests.channels.push import STALE_TOKEN, Notice, Provider, Refused, safe_code, signed
from laurels.features.digests.channels.webhook import retry_after


class _Grant(Struct):
    access_token: str
    expires_in: int


class _Detail(Struct, rename={"type": "@type", "code": "errorCode", "violations": "fieldViolations"}):
    type: str = ""
    code: str = ""
    violations: list[dict[str, Any]] = []


class _Status(Struct):
    details: list[_Detail] = []


class _Failure(Struct):
    error: _Status


def assertion(settings: FcmChannel, now: float) -> str:
    claims = {
        "iss": settings.client_email,
        "aud": settings.token_url,
        "iat": int(now),
        "exp": int(now) + 3600,
        "scope": "https://www.googleapis.com/auth/firebase.messaging",
    }
    return signed(claims, settings.private_key, "RS256")


class Fcm(Provider[FcmChannel]):
    channel = "fcm"
    least_wait_seconds = 10

    async def _new_token(self) -> tuple[str, float]:
        form = {
            "grant_type": "urn:ietf:params:oauth:grant-type:jwt-bearer",
            "assertion": assertion(self._settings, self._clock()),
        }
        reply = await self._post(self._settings.token_url, data=form)
        if not reply.is_success:
            fate = Fate.RETRY if reply.is_server_error or reply.status_code == 429 else Fate.HALTED
            reason = f"Google answered {reply.status_code} to the service account's sign-in."
            raise Refused(Verdict(fate, reason, self.least_wait_seconds))
        grant = self._read(reply, _Grant)
        return grant.access_token, grant.expires_in * 0.9

    async def _deliver(self, notice: Notice, message: Message, device: Device, token: str) -> Verdict:
        title = {"title": self._settings.title} if self._settings.title else {}
        payload = {
            "notification": title | {"body": message.text},
            "data": {"id": message.id, "digest": notice.digest, "period": notice.period},
        }
        self._checked_json(payload)
        lifetime = notice.lifetime_seconds
        # FCM has no idempotency key. The tag and the collapse id make a repeat replace what is shown.
        apns = {"apns-collapse-id": message.id, "apns-expiration": str(int(self._clock()) + lifetime)}
        envelope = {
            device.kind: device.address,
            "android": {"ttl": f"{lifetime}s", "notification": {"tag": message.id}},
            "apns": {"headers": apns},
            "webpush": {"headers": {"TTL": str(lifetime)}, "notification": {"tag": message.id}},
        }
        headers = {"authorization": f"Bearer {token}"}
        url = f"{self._settings.url.rstrip('/')}/v1/projects/{self._settings.project_id}/messages:send"
        reply = await self._post(url, headers=headers, json={"message": envelope | payload})
        status = reply.status_code
        if status == 200:
            return SENT
        wait = retry_after(reply.headers.get("retry-after"))
        if status == 429:
            return Verdict(Fate.RETRY, "FCM answered 429.", 60 if wait is None else wait, slow_down=True)
        if status >= 500:
            return Verdict(Fate.RETRY, f"FCM answered {status}.", max(wait or 0, self.least_wait_seconds))
        return self._refusal(status, self._read(reply, _Failure).error.details, device)

    def _refusal(self, status: int, details: list[_Detail], device: Device) -> Verdict:
        codes = (each.code for each in details if each.type.endswith("google.firebase.fcm.v1.FcmError"))
        code = next(codes, "")
        # INVALID_ARGUMENT can also mean a bad payload, so drop the address only if no other field is named.
        faulty = {str(violation.get("field")) for each in details for violation in each.violations}
        if code == "UNREGISTERED" or (status == 400 and faulty == {f"message.{device.kind}"}):
            return Verdict(Fate.SKIPPED, drop_before=self._clock())
        if code or status == 400:
            return Verdict(Fate.DEAD, f"FCM answered {status}, {safe_code(code)}.")
        if status == 401:
            return STALE_TOKEN
        return Verdict(Fate.HALTED, f"FCM answered {status}. Check `project_id` and the account's roles.")
