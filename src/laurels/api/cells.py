"""Escapes text so that a spreadsheet does not run it as a formula (CSV injection)."""

import re

FORMULA = "^[' \u00a0]*[-=+@\t\r\n＝＋－＠]"
"""Text to escape. It matches after leading apostrophes too, so removing one always undoes the escape."""

_is_formula = re.compile(FORMULA).match


def safe_cell(text: str) -> str:
    """Prefix an apostrophe if `text` looks like a formula. Not for numbers: -5 must stay as it is."""
    return f"'{text}" if _is_formula(text) else text
