import pytest

from tests.digests.doubles.receiver import Receiver


@pytest.fixture
def receiver():
    with Receiver() as running:
        yield running


@pytest.fixture
def rig(tmp_path, clock, back_end, request):
    from tests.digests.rig import Rig

    opened = Rig(
        tmp_path / "data", clock, None if back_end == "sqlite" else request.getfixturevalue("databases")()
    )
    yield opened
    opened.close()
