"""The manual's pages, and the blocks, links and headings in them."""

from dataclasses import dataclass
from pathlib import Path

from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]
README = ROOT / "README.md"
PAGES = sorted((ROOT / "docs").rglob("*.md"))


@dataclass(frozen=True)
class Block:
    """A fence that opens with "```csv file=a.csv" has the language "csv" and the one mark "file=a.csv"."""

    language: str
    marks: list[str]
    text: str
    line: int


def name_of(page):
    return page.relative_to(ROOT).as_posix()


def blocks_in(text):
    fences = [(token, token.info.split() or [""]) for token in _tokens(text) if token.type == "fence"]
    return [Block(words[0], words[1:], token.content, token.map[0] + 1) for token, words in fences]


def links_in(text):
    """The targets of links and images."""
    inline = [child for token in _tokens(text) for child in token.children or []]
    return [target for child in inline if (target := child.attrGet("href") or child.attrGet("src"))]


def anchors_in(text):
    """The anchors that GitHub makes from the headings."""
    tokens = _tokens(text)
    headings = [tokens[n + 1].content for n, token in enumerate(tokens) if token.type == "heading_open"]
    kept = ("".join(c for c in heading.lower() if c.isalnum() or c in " -_") for heading in headings)
    return {heading.replace(" ", "-") for heading in kept}


def _tokens(text):
    return MarkdownIt().enable("table").parse(text)
