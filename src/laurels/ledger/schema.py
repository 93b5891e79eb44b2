"""The ledger's SQL files, and the migration of a ledger from one format to the next.

To change a table, raise FORMAT_VERSION and add a statement named `migration_N` to common.sql. If the two
databases need different SQL, add it to sqlite.sql and to postgres.sql instead.
"""

import re
import secrets
from importlib.resources import files

from laurels.ledger import rows
from laurels.ledger.interface import FORMAT_VERSION, Execute


def statements(file: str, table_prefix: str = "") -> dict[str, str]:
    """The statements of common.sql and of `file`, by name. Each starts at a line `-- name: ...`."""
    text = "".join(files("laurels.ledger").joinpath(each).read_text() for each in ("common.sql", file))
    parts = re.split(r"^-- name: (\w+)\n", text.replace("laurels.", table_prefix), flags=re.M)
    return {name: sql.strip().removesuffix(";") for name, sql in zip(parts[1::2], parts[2::2], strict=True)}


def create_tables(execute: Execute, sql: dict[str, str], version: int = 0) -> None:
    """Brings the tables from format `version` to the current one. Format 0 is an empty database."""
    for step in range(version + 1, FORMAT_VERSION + 1):
        execute(sql[f"migration_{step}"], ())
    execute(sql["set_format"].format(version=FORMAT_VERSION), ())


def migrate(execute: Execute, sql: dict[str, str], version: int) -> None:
    """Creates or upgrades a ledger. The caller's transaction makes it atomic."""
    create_tables(execute, sql, version)
    if version == 0:
        execute(sql["add_setting"], ("secret", secrets.token_bytes(32)))
    add_checksums(execute, sql)


def add_checksums(execute: Execute, sql: dict[str, str]) -> None:
    """Formats 1 and 2, and their backups, have none for the secret or for digests' and webhooks' settings."""
    secret = rows.secret_of(execute(sql["settings"], ()))
    execute(sql["add_setting"], ("secret_checksum", b"%d" % rows.checksum(secret)))
    for target, settings in execute(sql["targets_without_checksum"], ()):
        execute(sql["set_target_checksum"], (rows.checksum(settings.encode()), target))
