"""Ways to plant a bug at a public seam. Each returns a function that takes `monkeypatch`."""

import sys

import msgspec

from laurels.ledger import events
from laurels.ledger.sqlite import SqliteLedger


def replacing(owner, name, replacement):
    """A public name of a class or module, and of every module that has imported it from there."""

    def plant(monkeypatch):
        original = getattr(owner, name)
        modules = [module for path, module in sys.modules.items() if path.startswith("laurels.")]
        for each in [owner, *(module for module in modules if vars(module).get(name) is original)]:
            monkeypatch.setattr(each, name, replacement)

    return plant


def wrapping(owner, name, wrapper):
    """`wrapper` is given the original function, and then its arguments."""
    original = getattr(owner, name)
    return replacing(owner, name, lambda *arguments, **options: wrapper(original, *arguments, **options))


def logging_wrongly(kind, wrong_fields):
    """Each event of this kind is logged with the fields that `wrong_fields(event)` gives."""

    def encode_wrongly(encode, event):
        return encode(msgspec.structs.replace(event, **wrong_fields(event)) if type(event) is kind else event)

    return wrapping(events, "encode", encode_wrongly)


def committing(wrapper):
    return wrapping(SqliteLedger, "commit", wrapper)


def whole_log(ledger):
    return [entry for page in ledger.entries(0, ledger.head().position) for entry in page]
