"""Commits that reach the shards in one step get the replies that the built-in index gives."""

import random

import pytest

from laurels.api.reports import Submit
from laurels.features.scores.submissions import Submission
from laurels.features.scores.submit import commit, replies
from tests.deployment import Deployment


@pytest.mark.parametrize("rules", [{"keep": "best"}, {"keep": "sum", "ties": "shared"}])
def test_several_commits_answered_together(deployment, tmp_path, clock, rules):
    def replies_of(deployment):
        draw, store, found = random.Random(1), deployment.service.store, []
        deployment.board(**rules).submit_each(**{f"p{number}": number % 7 for number in range(30)})
        for round in range(6):
            reports = [
                Submit(
                    board="arena", player=f"p{draw.randrange(40)}", score=draw.randrange(9), id=f"{round}-{n}"
                )
                for n in range(18)
            ]
            submissions = list(map(Submission, reports))
            for start in range(0, len(submissions), 6):
                commit(store, submissions[start : start + 6])
            found += replies(store.read, submissions)
        return found

    in_memory = Deployment(tmp_path / "in-memory", clock)
    try:
        expected = replies_of(in_memory)
    finally:
        in_memory.close()
    assert any(each.standings["all"].previous for each in expected)
    assert replies_of(deployment) == expected
