"""What the server's tests send, and how they read a refusal."""

import socket


def bearer(key):
    return {"authorization": f"Bearer {key}"}


def refusal(reply):
    """The status and code of a reply, which must be a whole problem document."""
    assert reply.headers["content-type"] == "application/problem+json", reply.text
    problem = reply.json()
    assert set(problem) - {"question"} == {"type", "title", "status", "code", "detail"}
    assert problem["status"] == reply.status_code
    return reply.status_code, problem["code"]


def opened(server, request_line, *headers):
    """A connection on which the head of an admin's request has been sent."""
    connection = socket.create_connection(("127.0.0.1", server.port), timeout=30)
    lines = [f"{request_line} HTTP/1.1", "host: test", f"authorization: Bearer {server.key}", *headers]
    connection.sendall("\r\n".join([*lines, "", ""]).encode())
    return connection
