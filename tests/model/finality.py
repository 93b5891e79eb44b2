"""Once a period has been read as finished, a read with the same revision has the same ranks and scores.

This compares the engine with its own earlier answers, so it does not depend on the model being right.
"""

from dataclasses import dataclass, field

from laurels.api.standings import Segments, Top
from tests.model.compare import Disagreement, same


@dataclass
class Reading:
    where: dict
    revision: int
    acts: int  # how many moderators' acts there had been
    standings: list
    teams: dict = field(default_factory=dict)


def check_final(deployment, model, where):
    """`where` names a finished period. Only compaction may change it: by dropping the last entries."""
    board = model.boards[where["board"]]
    page = deployment.call(Top, limit=1000, **where)
    key, is_cut = (page.board, page.window, page.period), board.dropped.get((page.window, page.period))
    standings = [(entry.rank, entry.score, entry.tier) for entry in page.entries if entry.rank]
    now = Reading(where, page.revision, model.acts, standings)
    for attr in () if is_cut else board.rules["segments"]:
        teams = deployment.call(Segments, attr=attr, combine="sum", **where).entries
        now.teams[attr] = [(team.rank, team.segment, team.score) for team in teams]
        if board.roster.members or board.roster.former:
            teams = deployment.call(Segments, attr=attr, combine="mean", **where).entries
            now.teams[f"ranks by mean of {attr}"] = [(team.rank, team.segment) for team in teams]
            # Raising `decimals` shows more digits of the same mean.
            now.teams[f"mean of {attr} at {board.rules['decimals']}"] = [team.score for team in teams]
    if then := model.readings.get(key):
        if now.revision < then.revision or (now.revision > then.revision and now.acts == then.acts):
            raise Disagreement(f"The revision of {key} went from {then.revision} to {now.revision}.")
        if now.revision == then.revision:
            question = f"The finished period {key}, still at revision {now.revision}"
            same(question, standings, then.standings[: max(1, len(standings))] if is_cut else then.standings)
            same(question, now.teams, {attr: then.teams.get(attr, its) for attr, its in now.teams.items()})
            now.teams = then.teams | now.teams
    if board.ever_stored:  # The periods of a board that is still being set up have no results to keep.
        model.readings[key] = now
