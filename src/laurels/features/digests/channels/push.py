"""The base class of the push clients, which send a request for each device and renew an access token."""

import asyncio
import logging
import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar, Generic, NamedTuple, TypeVar

import httpx
import jwt
import msgspec

from laurels.api.digests import Message
from laurels.api.errors import Error
from laurels.api.players import Device
from laurels.features.digests.channels import outcomes
from laurels.features.digests.channels.addresses import is_forbidden
from laurels.features.digests.channels.outcomes import DeadDevice, Fate, Pace, Pushed, Verdict

# At debug level HTTP/2's header compression would log bearer tokens and device tokens.
logging.getLogger("hpack").setLevel(logging.INFO)

PAYLOAD_BYTES = 4096
AT_ONCE = 32  # requests that one sender has in flight

STALE_TOKEN = Verdict(Fate.HALTED, "The provider refuses a fresh token. Check the channel's credentials.")

Body = TypeVar("Body")
Settings = TypeVar("Settings")


class Notice(NamedTuple):
    """What all of a run's messages share."""

    digest: str
    period: str
    title: str
    lifetime_seconds: int  # how long a provider keeps it for a device that is offline


@dataclass
class Token:
    """A provider's access token, shared by the senders of a process."""

    value: str = ""
    renew_at: float = 0


class Refused(Exception):
    """Ends a request early with its verdict."""

    def __init__(self, verdict: Verdict) -> None:
        self.verdict = verdict


class Provider(ABC, Generic[Settings]):
    """A client for one push provider. It runs its own event loop, and is not thread-safe."""

    channel: ClassVar[str]
    http1: ClassVar[bool] = True
    least_wait_seconds: ClassVar[float] = 0  # before a retry

    def __init__(self, settings: Settings, token: Token, clock: Callable[[], float] = time.time) -> None:
        self._settings = settings
        self._token = token
        self._clock = clock
        self._runner = asyncio.Runner(loop_factory=asyncio.new_event_loop)
        self._transport = self._new_transport()
        self._is_broken = False

    def _new_transport(self) -> httpx.AsyncHTTPTransport:
        # Unlike httpx's client, a transport follows no redirects and logs no URLs, which may hold tokens.
        limits = httpx.Limits(max_connections=AT_ONCE, keepalive_expiry=600)
        return httpx.AsyncHTTPTransport(http1=self.http1, http2=True, limits=limits)

    @abstractmethod
    async def _new_token(self) -> tuple[str, float]:
        """An access token, and the seconds for which to use it."""

    @abstractmethod
    async def _deliver(self, notice: Notice, message: Message, device: Device, token: str) -> Verdict: ...

    def push(
        self, notice: Notice, messages: list[Message], devices: list[list[Device]], pace: Pace, most: int
    ) -> Pushed:
        """Send each message to its player's devices, no more than `most` at once."""
        waiting = [
            (index, device, False)
            for index, owned in enumerate(devices)
            for device in owned
            if device.channel == self.channel
        ]
        pushed = Pushed([Verdict(Fate.SKIPPED)] * len(messages), [])
        stop: Verdict | None = None
        while waiting:
            wave, waiting = waiting[: min(most, AT_ONCE)], waiting[min(most, AT_ONCE) :]
            requests = [(messages[index], device) for index, device, _ in wave]
            verdicts = [stop] * len(wave) if stop else self._runner.run(self._wave(notice, requests, pace))
            for (index, device, is_repeat), verdict in zip(wave, verdicts, strict=True):
                if verdict is STALE_TOKEN and not is_repeat and not stop:
                    self._token.renew_at = 0
                    waiting.insert(0, (index, device, True))
                    continue
                if verdict.fate == Fate.HALTED or verdict.slow_down:
                    stop = verdict
                if verdict.drop_before is not None:
                    pushed.dead_devices.append(DeadDevice(index, device, verdict.drop_before))
                pushed.verdicts[index] = max(pushed.verdicts[index], verdict, key=lambda each: each.fate)
        return pushed

    async def _wave(self, notice: Notice, sends: list[tuple[Message, Device]], pace: Pace) -> list[Verdict]:
        # httpcore keeps an HTTP/2 connection whose stream timed out, and every later request on it fails.
        if self._is_broken:
            await self._transport.aclose()
            self._transport, self._is_broken = self._new_transport(), False
        if self._clock() >= self._token.renew_at:
            try:
                self._token.value, seconds = await self._new_token()
            except Refused as refusal:
                return [refusal.verdict._replace(slow_down=True)] * len(sends)
            self._token.renew_at = self._clock() + seconds

        async def deliver(message: Message, device: Device) -> Verdict:
            try:
                return await self._deliver(notice, message, device, self._token.value)
            except Refused as refusal:
                return refusal.verdict

        pace(len(sends))
        return await asyncio.gather(*(deliver(*each) for each in sends))

    async def _post(self, url: str, **options: Any) -> httpx.Response:
        extensions = {"timeout": httpx.Timeout(None).as_dict(), "trace": _check_peer}
        request = httpx.Request("POST", url, extensions=extensions, **options)
        try:
            async with asyncio.timeout(outcomes.TIMEOUT_SECONDS):
                reply = await self._transport.handle_async_request(request)
                await reply.aread()
        except Refused:
            raise
        except Exception as error:  # httpx lets errors of h2 and anyio through, as after a GOAWAY.
            self._is_broken = True
            reason = f"No reply from the provider ({type(error).__name__})."
            raise Refused(Verdict(Fate.RETRY, reason, self.least_wait_seconds, slow_down=True)) from None
        return reply

    def _read(self, reply: httpx.Response, kind: type[Body]) -> Body:
        try:
            return msgspec.json.decode(reply.content, type=kind)
        except msgspec.DecodeError:
            reason = f"The provider answered {reply.status_code}, with a body that could not be parsed."
            raise Refused(Verdict(Fate.RETRY, reason, self.least_wait_seconds)) from None

    def _checked_json(self, payload: dict[str, Any]) -> bytes:
        if len(encoded := msgspec.json.encode(payload)) > PAYLOAD_BYTES:
            raise Refused(Verdict(Fate.DEAD, f"The message is over the provider's {PAYLOAD_BYTES:,} bytes."))
        return encoded

    def close(self) -> None:
        self._runner.run(self._transport.aclose())
        self._runner.close()


async def _check_peer(event: str, details: dict[str, Any]) -> None:
    if event == "connection.connect_tcp.complete":
        stream = details["return_value"]
        if is_forbidden(stream.get_extra_info("server_addr")[0]):
            await stream.aclose()
            raise Refused(Verdict(Fate.HALTED, "The URL's host resolves to a forbidden address."))


def signed(claims: dict[str, Any], private_key: str, algorithm: str, **header: str) -> str:
    try:
        return jwt.encode(claims, private_key, algorithm, header)
    except (jwt.PyJWTError, ValueError, TypeError, AttributeError):
        remedy = "Send the PEM text of the provider's key."
        raise Error("invalid", f"`private_key` cannot sign with {algorithm}. {remedy}") from None


def safe_code(code: str) -> str:
    """A provider's error code, if it is only letters. Anything else might put an address in the logs."""
    return code if code.replace("_", "").isalpha() and len(code) <= 40 else "an unknown code"
