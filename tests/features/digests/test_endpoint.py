"""The webhook client, and the addresses that a channel may have."""

from contextlib import closing

import pytest

from laurels import Error
from laurels.features.digests.channels import outcomes, webhook
from laurels.features.digests.channels.addresses import checked_url
from laurels.features.digests.channels.outcomes import Fate
from laurels.features.digests.channels.webhook import Endpoint, retry_after, signature, signing_key
from tests.features.digests.doubles.apns import write_certificate
from tests.features.digests.doubles.receiver import HANG, Receiver


def post(receiver):
    with closing(Endpoint(receiver.url + "/hook?app=1", receiver.secret)) as endpoint:
        return endpoint.post("event-1", b'{"type":"test"}', lambda: None)


def test_the_published_example_is_signed_as_published():
    key = signing_key("whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw")
    signed = signature(key, "msg_p5jXN8AQM9LWM0D4loKWxJek", 1614265330, b'{"test": 2432232314}')
    assert signed == "v1,g0hM9SsE+OTPJTGt/tmIKtSyZlE3uFJELVlNIOLJ1OE="


def test_the_standard_library_verifies_a_post(receiver):
    assert post(receiver).fate == Fate.SENT
    (attempt,) = receiver.attempts
    assert (attempt.id, attempt.path, attempt.event) == ("event-1", "/hook?app=1", {"type": "test"})


@pytest.mark.parametrize(
    ("reply", "fate", "wait", "slow_down"),
    [
        (204, Fate.SENT, 0, False),
        (400, Fate.RETRY, 0, False),
        (500, Fate.RETRY, 0, False),
        (410, Fate.DISABLED, 0, False),
        (429, Fate.RETRY, 1, True),
        (502, Fate.RETRY, 1, True),
        ((503, {"retry-after": "120"}), Fate.RETRY, 120, True),
        ((307, {"location": "/elsewhere"}), Fate.RETRY, 0, False),
    ],
)
def test_each_status_has_its_remedy_and_no_redirect_is_followed(receiver, reply, fate, wait, slow_down):
    receiver.behave = lambda attempt: reply
    verdict = post(receiver)
    assert (verdict.fate, verdict.wait_seconds, verdict.slow_down) == (fate, wait, slow_down)
    assert len(receiver.attempts) == 1


def test_https_needs_a_trusted_certificate_and_keeps_its_connection(tmp_path, monkeypatch):
    write_certificate(certificate := tmp_path / "receiver.pem")
    (receiver := Receiver()).use_tls(certificate)
    with receiver, closing(Endpoint(receiver.url, receiver.secret)) as endpoint:
        assert endpoint.post("event-1", b"{}", lambda: None).fate == Fate.RETRY
        monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
        assert [endpoint.post("event-1", b"{}", lambda: None).fate for _ in range(3)] == [Fate.SENT] * 3
    assert (len(receiver.attempts), receiver.connections) == (3, 1)


def test_a_receiver_that_hangs_is_given_up_on(receiver, monkeypatch):
    monkeypatch.setattr(outcomes, "TIMEOUT_SECONDS", 0.05)
    receiver.behave = lambda attempt: HANG
    assert post(receiver).fate == Fate.RETRY


def test_nothing_is_sent_to_a_host_that_resolves_to_a_forbidden_address(receiver, monkeypatch):
    monkeypatch.setattr(webhook, "is_forbidden", lambda address: address == "127.0.0.1")
    assert post(receiver).fate == Fate.HALTED
    assert receiver.attempts == []


@pytest.mark.parametrize(
    ("header", "seconds"),
    [("7", 7), ("Thu, 01 Jan 1970 00:02:00 GMT", 20), ("9" * 400, 86_400), ("soon", None), ("-1", None)],
)
def test_retry_after_is_a_count_or_a_date(header, seconds, monkeypatch):
    monkeypatch.setattr("time.time", lambda: 100)
    assert retry_after(header) == seconds


@pytest.mark.parametrize("secret", ["", "whsec_", "whsec_c2hvcnQ=", "whsec_" + "!" * 40, "whsec_" + "é" * 40])
def test_a_weak_or_malformed_secret_is_refused(secret):
    with pytest.raises(Error, match="24 to 64 random bytes"):
        signing_key(secret)


@pytest.mark.parametrize(
    "url",
    [
        "http://169.254.169.254/",
        "http://[fe80::1]/",
        "http://[::ffff:169.254.169.254]/",
        "http://[fd00:ec2::254]/",
        "http://100.100.100.200/",
        "http://0.0.0.0/",
        "http://224.0.0.1/",
        "file:///hook",
        "push.example/hook",
        "https://user:password@push.example/",
        "https://push.example:99999/",
        "https://push..example/",
    ],
)
def test_a_url_that_is_no_receiver_is_refused_unopened(url):
    with pytest.raises(Error) as refusal:
        checked_url(url, "url")
    assert refusal.value.code == "invalid"


@pytest.mark.parametrize("host", ["push.example", "10.1.2.3", "127.0.0.1", "[::1]"])
def test_public_private_and_loopback_hosts_are_allowed(host):
    assert checked_url(f"https://{host}:8443/hook", "url").host == host
