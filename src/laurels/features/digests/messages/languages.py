"""Choosing among the translations of a digest's text."""

import re
from collections.abc import Iterator

from laurels.api.digests import Translated
from laurels.api.errors import Error

DEFAULT = "default"
_TAG = re.compile("[A-Za-z]{2,8}([-_][A-Za-z0-9]{1,8})*")


def text_in(text: Translated, language: str) -> str:
    """For zh-Hant-TW, the first that there is of zh-Hant-TW, zh-Hant, zh and the default."""
    if isinstance(text, str):
        return text
    by_tag, tag = {_plain(tag): each for tag, each in text.items()}, _plain(language)
    while tag and tag not in by_tag:
        tag = tag.rpartition("-")[0]
    return by_tag[tag or DEFAULT]


def translations(text: Translated, setting: str) -> Iterator[tuple[str, str]]:
    """Each text, with what an error calls it. Raises `invalid` if the languages are wrong."""
    if isinstance(text, str):
        yield text, setting
        return
    if DEFAULT not in text:
        raise Error("invalid", f"`{setting}` has no `{DEFAULT}`. Add one, for players of other languages.")
    if len(set(map(_plain, text))) < len(text):
        raise Error("invalid", f"`{setting}` has one language in two spellings. Give each once.")
    for tag, each in text.items():
        if not _TAG.fullmatch(tag):
            raise Error(
                "invalid", f"`{setting}` has the language {tag!r:.60}. Use a tag such as zh or pt-BR."
            )
        yield each, f"{setting}.{tag}"


def _plain(tag: str) -> str:
    return tag.lower().replace("_", "-")
