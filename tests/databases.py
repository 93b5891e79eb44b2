"""Empty PostgreSQL databases for tests, on one server that the first of them starts."""

import os
import secrets

import pytest

from tests.programs import postgres_programs, running_postgres


def require(found, what):
    """Skip for want of a program, except under CI, where that would hide a failure."""
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(
            f"{what} IS NOT INSTALLED, so this was not tested"
        )


def sql(url, statement):
    import psycopg

    with psycopg.connect(url, autocommit=True) as connection:
        cursor = connection.execute(statement)
        return cursor.fetchall() if cursor.description else None


@pytest.fixture(scope="session")
def postgres():
    require(postgres_programs(), "PostgreSQL")
    with running_postgres() as program:
        yield program


@pytest.fixture
def databases(postgres):
    """Each call makes a database, and returns its address."""
    names = []

    def make():
        names.append(f"test_{secrets.token_hex(6)}")
        sql(postgres.url, f"CREATE DATABASE {names[-1]}")
        return f"{postgres.url.removesuffix('postgres')}{names[-1]}"

    yield make
    for name in names:
        sql(postgres.url, f"DROP DATABASE {name} WITH (FORCE)")
