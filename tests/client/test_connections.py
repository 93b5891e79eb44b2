"""The client's connections: TLS, reuse, and the ways in which a proxy may frame a reply."""

import socket
import ssl
import threading
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

import laurels

BODY = b'{"keys": []}'
PLAIN = b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%b" % (len(BODY), BODY)


@contextmanager
def answering(*connections, tls=None):
    """Accepts a connection for each list of replies, and closes it after the last."""
    hung_up = threading.Semaphore(0)

    def serve():
        for replies in connections:
            connection = listener.accept()[0]
            with (
                suppress(OSError),
                tls.wrap_socket(connection, server_side=True) if tls else connection as peer,
            ):
                for reply in replies:
                    peer.recv(65536)
                    peer.sendall(reply)
            hung_up.release()

    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.settimeout(20)
        (thread := threading.Thread(target=serve)).start()
        yield SimpleNamespace(port=listener.getsockname()[1], wait_for_hang_up=hung_up.acquire)
        thread.join()


def test_a_connection_is_reused_until_the_server_closes_it():
    with (
        answering([PLAIN] * 3, [PLAIN]) as server,
        laurels.connect(f"http://127.0.0.1:{server.port}", retries=0) as db,
    ):
        assert [db.keys().keys for _ in range(3)] == [[]] * 3
        server.wait_for_hang_up()
        assert db.keys().keys == []


@pytest.mark.parametrize(
    "reply",
    [
        b"HTTP/1.0 200 OK\r\n\r\n" + BODY,
        b"HTTP/1.1 103 Early Hints\r\n\r\n" + PLAIN,
        b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n%x\r\n%b\r\n0\r\n\r\n" % (len(BODY), BODY),
    ],
)
def test_a_reply_may_be_framed_in_any_way(reply):
    with answering([reply]) as server, laurels.connect(f"http://127.0.0.1:{server.port}", retries=0) as db:
        assert db.keys().keys == []


@pytest.mark.parametrize("replies", [[b"SSH-2.0\r\n"], [PLAIN[:-1]], [b"", b""]])
def test_a_reply_that_is_not_http_or_is_cut_or_never_comes_is_an_error(replies):
    with (
        answering(replies) as server,
        laurels.connect(f"http://127.0.0.1:{server.port}", retries=0, timeout_seconds=0.3) as db,
        pytest.raises(laurels.Error, match="No answer from"),
    ):
        db.keys()


def test_tls_needs_a_trusted_certificate_for_the_host_and_is_not_tried_again(tmp_path, monkeypatch):
    key, name = ec.generate_private_key(ec.SECP256R1()), x509.Name.from_rfc4514_string("CN=localhost")
    now, day = datetime.now(UTC), timedelta(days=1)
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
        .add_extension(x509.SubjectAlternativeName([x509.DNSName("localhost")]), critical=False)
        .sign(key, hashes.SHA256())
    )
    pem, file = serialization.Encoding.PEM, tmp_path / "server.pem"
    secret = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    file.write_bytes(certificate.public_bytes(pem) + secret)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(file)

    with answering([], [], [PLAIN] * 2, tls=tls) as server:
        with pytest.raises(laurels.Error, match="certificate"):
            laurels.connect(f"https://localhost:{server.port}").keys()
        monkeypatch.setenv("SSL_CERT_FILE", str(file))
        with pytest.raises(laurels.Error, match="match"):
            laurels.connect(f"https://127.0.0.1:{server.port}").keys()
        with laurels.connect(f"https://localhost:{server.port}") as db:
            assert [db.keys().keys for _ in range(2)] == [[], []]
