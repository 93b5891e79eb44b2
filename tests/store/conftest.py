import pytest


@pytest.fixture(params=["sqlite", "postgres", "sqlite+valkey"])
def back_end(request):
    """These tests also run on a sharded index."""
    return request.param
