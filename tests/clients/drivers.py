"""One way to call the client of any language: `client.board("arena").submit("ada", 120, id="match-81")`.

Python's client runs in this process. Each other has a small program, which takes calls as lines of JSON:

    {"on": 3, "verb": "submit", "args": ["ada", 120], "options": {"id": "match-81"}}

It answers `{"result": ...}`, `{"error": ...}`, or `{"handle": 4}` for a client, a board or a stream. Results
come back as plain values, without the fields that are null.
"""

import json
import subprocess
from decimal import Decimal

import msgspec

import laurels
from laurels.api.values import decode_json, encode_json

# msgspec cannot write the real thing, so this stands for it until the line is sent.
HALF_AN_EMOJI = "<half an emoji>"


class Cancelled(Exception):
    pass


def without_nulls(value):
    if isinstance(value, dict):
        return {name: without_nulls(item) for name, item in value.items() if item is not None}
    return [without_nulls(item) for item in value] if isinstance(value, list) else value


class InPython:
    def __init__(self, target=laurels):
        self._target = target

    def __getattr__(self, verb):
        method = getattr(self._target, verb)

        def call(*args, **options):
            result = method(*args, **options)
            if isinstance(result, laurels.Database | laurels.Board):
                return InPython(result)
            return without_nulls(decode_json(encode_json(result)))

        return call


class InProgram:
    """Besides a client's own options, `connect` takes the `tokens` that its callback returns in turn, and
    any call takes `cancel_after` in seconds. `together` makes several calls at once.
    """

    def __init__(self, process, handle=None):
        self._process, self._handle = process, handle

    def __getattr__(self, verb):
        if verb.startswith("_"):
            raise AttributeError(verb)
        return lambda *args, **options: self._call(verb, args, options)

    def _call(self, verb, args, options):
        call = {"on": self._handle, "verb": verb, "args": args, "options": options}
        self._process.stdin.write(self._encode(call).replace(HALF_AN_EMOJI.encode(), rb"\ud83c") + b"\n")
        self._process.stdin.flush()
        match json.loads(self._process.stdout.readline(), parse_float=Decimal, object_hook=self._decoded):
            case {"handle": handle}:
                return type(self)(self._process, handle)
            case {"error": error}:
                raise laurels.Error(error["code"], error["detail"], error.get("retry_after_seconds"))
            case {"cancelled": True}:
                raise Cancelled
            case {"crash": crash}:
                raise RuntimeError(crash)
            case answer:
                return without_nulls(answer.get("result"))

    _encode = staticmethod(encode_json)
    _decoded = staticmethod(dict)


class InTypeScript(InProgram):
    """Long numbers travel as text, so that the client's own JSON is not needed to test it."""

    @staticmethod
    def _encode(call):
        def tagged(value):
            if isinstance(value, dict):
                return {name: tagged(item) for name, item in value.items()}
            if isinstance(value, list | tuple):
                return [tagged(item) for item in value]
            return {"bigint": str(value)} if type(value) is int and abs(value) >= 2**53 else value

        return msgspec.json.encode(tagged(call))

    @staticmethod
    def _decoded(value):
        return int(value["bigint"]) if "bigint" in value else value


def started(command, **options):
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, **options)
