"""Empty PostgreSQL databases for tests, on one server that the first of them starts."""

import os
import signal
from itertools import count

import pytest

from tests.programs import new_postgres, postgres_programs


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
    with new_postgres() as postgres, postgres.serving(stop=signal.SIGQUIT) as program:
        yield program


@pytest.fixture
def databases(postgres):
    """Each call returns the address of another empty database. Emptying one is quicker than making one."""
    numbers = count()

    def make():
        name = f"test_{next(numbers)}"
        url = postgres.url.removesuffix("postgres") + name
        if not sql(postgres.url, f"SELECT 1 FROM pg_database WHERE datname = '{name}'"):
            sql(postgres.url, f"CREATE DATABASE {name}")
        empty = f"DROP SCHEMA IF EXISTS laurels CASCADE; ALTER DATABASE {name} RESET ALL"
        sql(url, f"SET lock_timeout = '20s'; {empty}")
        return url

    return make
