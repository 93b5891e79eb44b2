import pytest

from tests.digests.doubles.receiver import Receiver


@pytest.fixture
def receiver():
    with Receiver() as running:
        yield running
