"""The rule that keeps users' text from running as a formula when a spreadsheet opens a CSV file."""

import re

FORMULA = "^[' \u00a0]*[-=+@\t\r\n＝＋－＠]"
"""Text that needs a guard. Leading apostrophes count, so that taking one off always gives the text back."""

_is_formula = re.compile(FORMULA).match


def safe_cell(text: str) -> str:
    """`text` behind an apostrophe if a spreadsheet would run it. Not for numbers, which keep their sign."""
    return f"'{text}" if _is_formula(text) else text
