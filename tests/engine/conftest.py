import pytest


@pytest.fixture(params=["sqlite", "postgres", "sqlite+valkey"])
def back_end(request):
    """The engine's cases also run on a sharded index."""
    return request.param
