"""Reads a file of named SQL statements."""

import re
from importlib.resources import files


def named_statements(file: str) -> dict[str, str]:
    """Each starts at a line `-- name: ...`."""
    parts = re.split(r"^-- name: (\w+)\n", files("laurels.ledger").joinpath(file).read_text(), flags=re.M)
    return {name: sql.strip().removesuffix(";") for name, sql in zip(parts[1::2], parts[2::2], strict=True)}
