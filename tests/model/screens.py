"""History, search and standings across boards, compared with the model's rankings."""

from itertools import islice

from laurels.api.screens import GetHistory, ListStandings, Search
from tests.model.answers import KEY, Ranking
from tests.model.compare import same
from tests.model.naive import Refused


def check_screens(comparison, name, window, periods, player):
    """`periods` are those of the window that have reports, newest first."""
    call, where = comparison.deployment.call, {"board": name, "window": window}
    rankings = (Ranking(comparison.model, name, window, period) for period in periods)
    played = ((each, each.by_player[player]) for each in rankings if player in each.by_player)
    expected = [(each.period.name, own["rank"], own["score"], each.total) for each, own in islice(played, 3)]
    got = call(GetHistory, player=player, limit=3, **where).entries
    same(f"history of {player} in {where}", [(e.period, e.rank, e.score, e.total) for e in got], expected)
    try:
        current = comparison.ranking(name, window, "current", None, False)
        own = comparison.ranking(name, window, "current", None, False, player)
    except Refused:  # No season has begun.
        return
    named = [each for each in current.top(KEY, 100, 0)["entries"] if each["player"]]
    expected = [each for each in named if (each["name"] or "").startswith("Name 1")][:20]
    same(f"search of {where}", call(Search, q="1 nam", **where).entries, expected)
    expected = [own.rank(KEY, player=player) | {"board": name}] if player in own.unranked else []
    got = [
        each
        for each in call(ListStandings, player=player, prefix=name, window=window).standings
        if each.board == name
    ]
    same(f"standings of {player} in {where}", got, expected)
