"""A double of APNs: HTTP/2 over TLS and nothing else, with Apple's rules for tokens and streams."""

import datetime
import ipaddress
import json
import re
import socketserver
import ssl
import threading
import time
from contextlib import suppress

import h2.config
import h2.connection
import h2.events
import h2.exceptions
import h2.settings
import jwt
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from hyperframe.frame import GoAwayFrame

from tests.features.digests.doubles.loopback import pem

STREAMS = h2.settings.SettingCodes.MAX_CONCURRENT_STREAMS
SILENCE, GOAWAY, GOAWAY_IN_BODY = "silence", "goaway", "goaway in body"
UUID = "[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}"


def write_certificate(path):
    key = ec.generate_private_key(ec.SECP256R1())
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "apns double")])
    now, day = datetime.datetime.now(datetime.UTC), datetime.timedelta(days=1)
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
        .add_extension(
            x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))]), False
        )
        .sign(key, hashes.SHA256())
    )
    path.write_text(pem(key) + certificate.public_bytes(serialization.Encoding.PEM).decode())


class ApnsDouble:
    """Clients trust it through `SSL_CERT_FILE=certificate`."""

    def __init__(self, folder, clock=time.time):
        self.clock = clock
        self.key = ec.generate_private_key(ec.SECP256R1())
        self.devices = set()
        self.unregistered = {}  # to the Unix time since when
        self.tokens = set()
        self.connections = 0
        self.scripted = []
        self.mishaps = []  # SILENCE, GOAWAY or GOAWAY_IN_BODY, each for one request
        self.shown = []
        self.certificate = folder / "apns.pem"
        write_certificate(self.certificate)
        self._tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self._tls.load_cert_chain(self.certificate)
        self._tls.set_alpn_protocols(["h2"])
        self._server = socketserver.ThreadingTCPServer(("127.0.0.1", 0), lambda sock, *_: self._accept(sock))
        self._server.daemon_threads = True
        self.url = f"https://127.0.0.1:{self._server.server_address[1]}"

    @property
    def channel(self):
        ids = {"team_id": "TEAM123456", "key_id": "KEY1234567", "topic": "com.example.steps"}
        return {"type": "apns", "private_key": pem(self.key), "url": self.url} | ids

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *error):
        self._server.shutdown()
        self._server.server_close()

    def _accept(self, plain):
        with suppress(OSError, h2.exceptions.H2Error), self._tls.wrap_socket(plain, server_side=True) as sock:
            if sock.selected_alpn_protocol() == "h2":
                self.connections += 1
                self._serve(sock)

    def _serve(self, sock):
        link = h2.connection.H2Connection(
            h2.config.H2Configuration(client_side=False, header_encoding="ascii")
        )
        # One stream until a valid token has been seen. The library ends a connection that opens more.
        link.local_settings = h2.settings.Settings(client=False, initial_values={STREAMS: 1})
        link.initiate_connection()
        sock.sendall(link.data_to_send())
        streams, session = {}, {}
        while received := sock.recv(65_536):
            for event in link.receive_data(received):
                if isinstance(event, h2.events.RequestReceived):
                    streams[event.stream_id] = (dict(event.headers), bytearray())
                elif isinstance(event, h2.events.DataReceived):
                    streams[event.stream_id][1].extend(event.data)
                    link.acknowledge_received_data(event.flow_controlled_length, event.stream_id)
                elif isinstance(event, h2.events.StreamEnded) and self.mishaps:
                    self._go_wrong(sock, link, event.stream_id, self.mishaps.pop(0))
                elif isinstance(event, h2.events.StreamEnded):
                    was_known = bool(session)
                    status, body = self._answer(session, *streams.pop(event.stream_id))
                    if session and not was_known:
                        link.update_settings({STREAMS: 10})
                    link.send_headers(event.stream_id, [(":status", str(status))])
                    link.send_data(
                        event.stream_id, json.dumps(body).encode() if body else b"", end_stream=True
                    )
            sock.sendall(link.data_to_send())

    def _go_wrong(self, sock, link, stream, mishap):
        """The socket stays open, so only the client can end the connection."""
        if mishap == GOAWAY_IN_BODY:
            link.send_headers(stream, [(":status", "400")])
            link.send_data(stream, b'{"reason":')
            sock.sendall(link.data_to_send())
            time.sleep(0.05)  # So that the client is already reading the body.
            link.send_data(stream, b'"IdleTimeout"}', end_stream=True)
            sock.sendall(GoAwayFrame(last_stream_id=stream).serialize() + link.data_to_send())
        elif mishap == GOAWAY:
            link.close_connection(additional_data=b'{"reason":"Shutdown"}')

    def _token_fault(self, session, token):
        try:
            public = self.key.public_key()
            claims = jwt.decode(token, public, ["ES256"], {"verify_iat": False}, issuer="TEAM123456")
        except jwt.PyJWTError:
            return 403, "InvalidProviderToken"
        if jwt.get_unverified_header(token).get("kid") != "KEY1234567":
            return 403, "InvalidProviderToken"
        if self.clock() - claims["iat"] >= 3600:
            return 403, "ExpiredProviderToken"
        if session.get("token") != token:
            if self.clock() - session.get("changed", 0) < 1200:
                return 429, "TooManyProviderTokenUpdates"
            session.update(token=token, changed=self.clock() if session else 0)
        self.tokens.add(token)
        return None

    def _answer(self, session, headers, body):
        path = re.fullmatch("/3/device/([^/?]*)", headers[":path"])
        device = path and path[1]
        faults = [
            self._token_fault(session, headers["authorization"].removeprefix("bearer ")),
            self.scripted and self.scripted.pop(0),
            not path and (404, "BadPath"),
            headers.get("apns-topic") != "com.example.steps" and (400, "TopicDisallowed"),
            headers.get("apns-push-type") != "alert" and (400, "InvalidPushType"),
            not re.fullmatch(UUID, headers["apns-id"]) and (400, "BadMessageId"),
            len(headers["apns-collapse-id"]) > 64 and (400, "BadCollapseId"),
            not headers["apns-expiration"].isdigit() and (400, "BadExpirationDate"),
            len(body) > 4096 and (413, "PayloadTooLarge"),
            device not in self.devices | self.unregistered.keys() and (400, "BadDeviceToken"),
        ]
        if fault := next(filter(None, faults), None):
            return fault[0], {"reason": fault[1]}
        if device in self.unregistered:
            return 410, {"reason": "Unregistered", "timestamp": int(self.unregistered[device] * 1000)}
        self.shown.append((device, headers, json.loads(body)))
        return 200, None
