"""A read on an event loop never waits for the network or for long work."""

import pytest

from laurels.api.standings import Top
from laurels.store import MustWait


@pytest.mark.parametrize("back_end", ["sqlite", "postgres"])
def test_a_quick_read_refuses_to_load_a_ranking_or_to_ask_postgresql(deployment, back_end):
    deployment.board().submit("ada", 1, meta="red")
    deployment.restart()
    service = deployment.service
    with pytest.raises(MustWait):
        service.call_now(Top("arena"))
    page = service.call(Top("arena"))
    if back_end == "sqlite":
        assert service.call_now(Top("arena")) == page
    else:
        with pytest.raises(MustWait):
            service.call_now(Top("arena"))
