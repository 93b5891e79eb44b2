import pytest

from tests.features.digests.doubles.receiver import Receiver


@pytest.fixture
def receiver():
    with Receiver() as running:
        yield running


@pytest.fixture
def rig(tmp_path, clock, back_end, request):
    from tests.features.digests.rig import Rig

    ledger = request.getfixturevalue("databases")() if "postgres" in back_end else None
    index = request.getfixturevalue("sharded_index") if "valkey" in back_end else None
    opened = Rig(tmp_path / "data", clock, ledger, index)
    yield opened
    opened.close()
