"""The push clients, against doubles that hold them to each provider's rules."""

import logging
import time

import httpx
import pytest

from laurels import Error
from laurels.api.channels import Channel
from laurels.api.digests import Message
from laurels.api.operations import checked
from laurels.api.players import Device
from laurels.features.digests.channels import kinds, outcomes
from laurels.features.digests.channels.apns import Apns
from laurels.features.digests.channels.fcm import Fcm
from laurels.features.digests.channels.outcomes import Fate
from laurels.features.digests.channels.push import Notice, Token
from laurels.features.digests.channels.wechat import Wechat
from tests.features.digests.doubles.apns import GOAWAY, GOAWAY_IN_BODY, SILENCE, ApnsDouble
from tests.features.digests.doubles.fcm import FcmDouble, failure
from tests.features.digests.doubles.wechat import WechatDouble

NOTICE = Notice("nightly", "2030-03-01", "Steps", 3600)


class Bench:
    """A client with its double, on a clock that the test moves."""

    def __init__(self, kind, make_double):
        self.now = time.time()
        self.kind = kind
        self.double = make_double(lambda: self.now)
        self.client = None
        self.paced = []

    def __enter__(self):
        self.double.__enter__()
        self.configure()
        return self

    def __exit__(self, *error):
        self.client.close()
        self.double.__exit__(*error)

    def configure(self, **changes):
        if self.client:
            self.client.close()
        settings = checked(Channel, self.double.channel | changes)
        kinds.check(settings)
        self.client = self.kind(settings, Token(), lambda: self.now)

    def push(self, *addresses, text="You walked 900.", kind="token", most=100):
        messages = [Message(f"run-{index}", f"p{index}", 900, text) for index in range(len(addresses))]
        devices = [[Device(self.kind.channel, address, kind)] for address in addresses]
        return self.client.push(NOTICE, messages, devices, self.paced.append, most)

    def fates(self, *addresses, **options):
        return [verdict.fate for verdict in self.push(*addresses, **options).verdicts]


@pytest.fixture
def fcm():
    with Bench(Fcm, FcmDouble) as bench:
        bench.double.devices = {("token", "aa"), ("fid", "installation")}
        yield bench


@pytest.fixture
def apns(tmp_path, monkeypatch):
    bench = Bench(Apns, lambda clock: ApnsDouble(tmp_path, clock))
    monkeypatch.setenv("SSL_CERT_FILE", str(bench.double.certificate))
    with bench:
        bench.double.devices = {"aa"}
        yield bench


@pytest.fixture
def wechat():
    with Bench(Wechat, WechatDouble) as bench:
        bench.double.consents["aa"] = 100
        yield bench


@pytest.fixture(params=["fcm", "apns", "wechat"])
def provider(request):
    return request.getfixturevalue(request.param)


def test_requests_leave_in_paced_waves(provider):
    assert provider.fates(*["aa"] * 50, most=20) == [Fate.SENT] * 50
    assert provider.paced == [20, 20, 10]
    assert len(provider.double.shown) == 50


def test_a_player_without_a_device_on_the_channel_is_skipped(provider):
    other = Device("fcm" if provider.kind is Apns else "apns", "aa")
    messages = [Message("m-1", "ada", 1, "1"), Message("m-2", "bo", 1, "1")]
    pushed = provider.client.push(NOTICE, messages, [[], [other]], provider.paced.append, 10)
    assert [verdict.fate for verdict in pushed.verdicts] == [Fate.SKIPPED] * 2
    assert provider.double.shown == []


def test_tokens_are_renewed_before_they_run_out(provider):
    for _ in range(30):
        assert provider.fates("aa") == [Fate.SENT]
        provider.now += 600
    assert provider.paced == [1] * 30


def test_no_token_or_address_is_logged(provider, caplog):
    caplog.set_level(logging.DEBUG)
    provider.push("address-of-a-phone")
    assert provider.client._token.value not in caplog.text
    assert "address-of-a-phone" not in caplog.text


def test_fcm_gets_each_kind_of_address_in_its_own_field(fcm):
    fcm.configure(title="Today")
    assert fcm.fates("aa") + fcm.fates("installation", kind="fid") == [Fate.SENT] * 2
    by_token, by_fid = fcm.double.shown
    assert (by_token["token"], by_fid["fid"]) == ("aa", "installation")
    assert by_token["notification"] == {"title": "Today", "body": "You walked 900."}
    assert by_token["android"] == {"ttl": "3600s", "notification": {"tag": "run-0"}}
    assert fcm.double.sign_ins == 1


@pytest.mark.parametrize(
    ("reply", "fate", "wait", "dropped"),
    [
        (failure(404, "UNREGISTERED"), Fate.SKIPPED, 0, True),
        (failure(404), Fate.HALTED, 0, False),
        (failure(400, "INVALID_ARGUMENT", "message.token"), Fate.SKIPPED, 0, True),
        (failure(400, "INVALID_ARGUMENT", "message.data"), Fate.DEAD, 0, False),
        (failure(400, "INVALID_ARGUMENT"), Fate.DEAD, 0, False),
        (failure(403, "SENDER_ID_MISMATCH"), Fate.DEAD, 0, False),
        (failure(401, "THIRD_PARTY_AUTH_ERROR"), Fate.DEAD, 0, False),
        (failure(403), Fate.HALTED, 0, False),
        (failure(429, "QUOTA_EXCEEDED"), Fate.RETRY, 60, False),
        (failure(429, "QUOTA_EXCEEDED", headers={"retry-after": 25}), Fate.RETRY, 25, False),
        (failure(503, "UNAVAILABLE", headers={"retry-after": 40}), Fate.RETRY, 40, False),
        (failure(500, "INTERNAL"), Fate.RETRY, 10, False),
        ((404, b"<html>", {}), Fate.RETRY, 10, False),
    ],
)
def test_each_fcm_error_has_its_remedy(fcm, reply, fate, wait, dropped):
    fcm.double.scripted = [reply]
    pushed = fcm.push("aa")
    assert (pushed.verdicts[0].fate, pushed.verdicts[0].wait_seconds) == (fate, wait)
    assert bool(pushed.dead_devices) == dropped


def test_fcm_signs_in_again_once_after_a_401(fcm):
    fcm.push("aa")
    fcm.double.tokens.clear()
    assert fcm.fates("aa", "aa") == [Fate.SENT] * 2
    assert fcm.double.sign_ins == 2
    fcm.double.scripted = [failure(401)] * 5
    assert fcm.fates("aa") == [Fate.HALTED]
    assert fcm.double.sign_ins == 3


def test_fcm_is_left_alone_once_its_quota_is_spent(fcm):
    fcm.double.quota = 10
    assert fcm.fates(*["aa"] * 40, most=10) == [Fate.SENT] * 10 + [Fate.RETRY] * 30
    assert fcm.double.requests == 20


def test_an_unknown_service_account_halts_the_run(fcm):
    fcm.configure(client_email="other@steps.iam.example")
    assert fcm.fates("aa") == [Fate.HALTED]


@pytest.mark.parametrize("name", ["fcm", "apns"])
def test_a_payload_over_four_kibibytes_is_not_sent(name, request):
    bench = request.getfixturevalue(name)
    assert bench.fates("aa", text="步" * 1300) + bench.fates("aa", text="步" * 1400) == [Fate.SENT, Fate.DEAD]


def test_the_apns_double_refuses_http_1(apns):
    with pytest.raises(httpx.TransportError):
        httpx.post(apns.double.url + "/3/device/aa", trust_env=True)


def test_apns_keeps_one_connection_and_one_token(apns):
    apns.push(*["aa"] * 40)
    apns.now += 30 * 60
    apns.push("aa")
    assert (apns.double.connections, len(apns.double.tokens)) == (1, 1)
    repeats = [headers for _, headers, payload in apns.double.shown if payload["id"] == "run-0"]
    assert len(repeats) == 2
    assert len({(headers["apns-id"], headers["apns-collapse-id"]) for headers in repeats}) == 1
    assert apns.double.shown[0][2]["aps"] == {"alert": {"body": "You walked 900."}}


@pytest.mark.parametrize("mishap", [SILENCE, GOAWAY, GOAWAY_IN_BODY])
@pytest.mark.parametrize("at_once", [1, 20])
def test_a_connection_that_failed_is_not_used_again(apns, monkeypatch, mishap, at_once):
    with monkeypatch.context() as impatient:
        impatient.setattr(outcomes, "TIMEOUT_SECONDS", 0.5)
        apns.double.mishaps = [mishap]
        assert Fate.RETRY in apns.fates(*["aa"] * at_once)
    assert apns.fates(*["aa"] * 40) == [Fate.SENT] * 40


def test_apns_says_since_when_a_token_is_dead(apns):
    apns.double.unregistered["bb"] = 1_700_000_000.5
    assert apns.push("aa", "bb").dead_devices == [(1, Device("apns", "bb"), 1_700_000_000.5)]


@pytest.mark.parametrize(
    ("status", "reason", "fate", "wait"),
    [
        (400, "BadDeviceToken", Fate.DEAD, 0),
        (400, "DeviceTokenNotForTopic", Fate.DEAD, 0),
        (403, "ExpiredProviderToken", Fate.SENT, 0),
        (403, "InvalidProviderToken", Fate.HALTED, 0),
        (400, "TopicDisallowed", Fate.HALTED, 0),
        (429, "TooManyRequests", Fate.RETRY, 0),
        (400, "IdleTimeout", Fate.RETRY, 0),
        (503, "Shutdown", Fate.RETRY, 900),
    ],
)
def test_each_apns_error_has_its_remedy_and_keeps_the_token(apns, status, reason, fate, wait):
    apns.double.scripted = [(status, reason)]
    pushed = apns.push("aa")
    assert (pushed.verdicts[0].fate, pushed.verdicts[0].wait_seconds) == (fate, wait)
    assert pushed.dead_devices == []


@pytest.mark.parametrize("address", ["../../x", "..", "aa?x=1", "aa#x"])
def test_an_apns_address_cannot_change_the_path(apns, address):
    assert apns.push(address).verdicts[0].reason == "APNs answered 400, BadDeviceToken."


def test_one_wechat_consent_buys_one_message(wechat):
    wechat.double.consents["aa"] = 1
    assert wechat.fates("aa") == [Fate.SENT]
    again = wechat.push("aa")
    assert (again.verdicts[0].fate, again.dead_devices) == (Fate.SKIPPED, [])
    values = {name: field["value"] for name, field in wechat.double.shown[0]["data"].items()}
    assert values == {"thing1": "You walked 900.", "number2": "900", "date3": "2030-03-01"}


def test_a_wechat_field_that_breaks_its_rule_fails_that_message(wechat):
    assert wechat.fates("aa", text="x" * 21) + wechat.fates("aa", text="x" * 20) == [Fate.DEAD, Fate.SENT]


def test_a_wechat_field_has_a_fallback(wechat):
    wechat.configure(data={"thing1": "Rank {rank}"})
    assert wechat.fates("aa") == [Fate.DEAD]
    wechat.configure(data={"thing1": "Rank {rank}"}, fallback_data={"thing1": "{score} steps"})
    assert wechat.fates("aa") == [Fate.SENT]
    assert wechat.double.shown[0]["data"] == {"thing1": {"value": "900 steps"}}


def test_a_repeated_template_message_is_shown_once(wechat):
    wechat.configure(kind="template")
    assert wechat.fates("aa") == [Fate.SKIPPED]
    wechat.double.followers.add("aa")
    assert wechat.fates("aa") + wechat.fates("aa") == [Fate.SENT] * 2
    assert len(wechat.double.shown) == 1


@pytest.mark.parametrize(
    ("settings", "link"),
    [
        ({"kind": "subscribe", "page": "pages/rank"}, {"page": "pages/rank"}),
        ({"page": "https://steps.example/rank"}, {"url": "https://steps.example/rank"}),
        (
            {"page": "pages/rank", "miniprogram_app_id": "wx2"},
            {"miniprogram": {"appid": "wx2", "pagepath": "pages/rank"}},
        ),
        ({"miniprogram_app_id": "wx2"}, {"miniprogram": {"appid": "wx2"}}),
        ({}, {}),
    ],
)
def test_a_wechat_message_links_to_its_page(wechat, settings, link):
    wechat.configure(**{"kind": "template"} | settings)
    wechat.double.followers.add("aa")
    assert wechat.fates("aa") == [Fate.SENT]
    (shown,) = wechat.double.shown
    assert {name: shown[name] for name in ("page", "url", "miniprogram") if name in shown} == link


@pytest.mark.parametrize(
    "settings", [{"kind": "template", "page": "pages/rank"}, {"miniprogram_app_id": "wx2"}]
)
def test_a_link_that_wechat_would_ignore_is_refused(wechat, settings):
    with pytest.raises(Error, match="miniprogram_app_id"):
        kinds.check(checked(Channel, wechat.double.channel | settings))


def test_wechat_fetches_a_cancelled_token_again_without_forcing_it(wechat):
    wechat.push("aa")
    wechat.double.token = "made-by-another-server"
    assert wechat.fates("aa") == [Fate.SENT]
    assert [call.get("force_refresh") for call in wechat.double.token_calls] == [None, None]


def test_no_openid_is_dropped_until_one_has_been_accepted(wechat):
    assert wechat.push("x", "y").dead_devices == []
    wechat.push("aa")
    assert [device.address for _, device, _ in wechat.push("x").dead_devices] == ["x"]


@pytest.mark.parametrize(
    ("code", "fate"),
    [(-1, Fate.RETRY), (45011, Fate.RETRY), (45009, Fate.HALTED), (45168, Fate.DEAD), (40164, Fate.HALTED)],
)
def test_each_wechat_error_has_its_remedy(wechat, code, fate):
    wechat.double.scripted = [code]
    assert wechat.fates("aa") == [fate]


def test_a_wrong_wechat_secret_halts_the_run(wechat):
    wechat.configure(secret="wrong")
    assert wechat.fates("aa", "aa", most=1) == [Fate.HALTED] * 2
    assert len(wechat.double.token_calls) == 1
