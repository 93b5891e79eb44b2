"""Finding a ranking's players by id or name.

The best matches can be found from either end. If many names match, the top of the ranking soon has enough of
them. If few do, the index of names lists them all. A search works at both ends until one is done.
"""

import numpy as np

from laurels.api import limits
from laurels.api.screens import Search
from laurels.api.standings import Page
from laurels.features.standings.entries import entries_of
from laurels.features.standings.entry_json import Listing
from laurels.features.standings.views import BoardView, view_of
from laurels.rules.lines import as_lines
from laurels.rules.name_matching import APOSTROPHES, Letters, are_same, folded_search, matches
from laurels.rules.player_flags import ERASED, HIDDEN
from laurels.rules.records import NONE, Flags, Numbers, Records, joined
from laurels.rules.slices import in_steps
from laurels.rules.viewers import TRUSTED
from laurels.store import WIDE_ROW, Reader, Scope, as_wide, tuning

_WITHOUT_APOSTROPHES = str.maketrans("", "", APOSTROPHES)
_SAMPLED = 128
# Reading a row from the top takes as long as checking this many candidates.
_CANDIDATES_PER_ROW = 3


def search(reader: Reader, request: Search, viewer: int, listing: Listing = entries_of) -> Page:
    view, players = view_of(reader, request, viewer), reader.players
    ids = list(dict.fromkeys([request.q, request.q.strip()]))
    by_id = players.find_all(view.board.game, ids)
    found = by_id = by_id[by_id != NONE]
    for spelling in dict.fromkeys([request.q, request.q.translate(_WITHOUT_APOSTROPHES)]):
        if (letters := folded_search(spelling)) is not None:
            found = np.union1d(found, _by_name(view, request, letters, exact=False))
            if len(found) >= request.limit:  # Better players may have crowded out the very name.
                found = np.union1d(found, _by_name(view, request, letters, exact=True))
    with view:
        parts = [scope.rows(found) for scope in (view.scope, view.unranked()) if scope and scope.total]
    parts = [rows[_are_shown(view, rows)] for rows in parts]
    rows = joined([as_wide(rows[rows["position"].argsort()]) for rows in parts], WIDE_ROW)
    is_exact = np.zeros(len(rows), np.bool_)
    if letters is not None and len(rows):
        found = rows["player"].copy()
        names = [name or id for name, id in zip(players.names(found), players.ids(found), strict=True)]
        is_exact = are_same(as_lines(names), letters)
    order = np.lexsort((~is_exact, ~np.isin(rows["player"], by_id)))[: request.limit]
    return Page(*view.heading(), listing(view, rows[order]), frozen=view.frozen)


def _by_name(view: BoardView, request: Search, letters: Letters, *, exact: bool) -> Numbers:
    """The best matches. Players who are listed without a rank fill the places that are left."""
    kinds = [_Finder] * view.reader.players.have_names + [_IdFinder] * request.in_ids
    found = np.zeros(0, np.int64)
    for unranked in (False, True):
        for kind in kinds if len(found) < request.limit else ():
            found = np.union1d(found, kind(view, letters, request.limit, exact, unranked).best())
    return found


def _are_shown(view: BoardView, rows: Records) -> Flags:
    """Whether each is in the scope that it was read from, and has a name that the viewer may see."""
    is_hidden = rows["flags"] & (ERASED if view.viewer == TRUSTED else HIDDEN) != 0
    shown: Flags = (rows["rank"] != 0) & (~is_hidden | (rows["player"] == view.viewer))
    return shown


class _Finder:
    """One search by name. It opens the view for a step at a time, so that writers need not wait for it."""

    def __init__(self, view: BoardView, letters: Letters, wanted: int, exact: bool, unranked: bool) -> None:
        self._view, self._letters, self._players = view, letters, view.reader.players
        self._wanted, self._exact, self._unranked = wanted, exact, unranked
        self._position = 0
        self._from_top = self._from_index = np.zeros(0, np.int64)

    def best(self) -> Numbers:
        with self._view:
            total = scope.total if (scope := self._scope()) else 0
        if not total or (total <= tuning.SEARCH_STEP // 4 and self._walk(tuning.SEARCH_STEP)):
            return self._from_top
        for candidates, more in self._players.may_match(self._letters, self._exact):
            if more and self._walk_is_quicker(candidates, more, total) and self._walk(2 * tuning.SEARCH_STEP):
                return self._from_top
            for some in in_steps(candidates, tuning.GIL_STEP):
                self._keep_best(some)
        return self._from_index

    def _scope(self) -> Scope | None:
        return self._view.unranked() if self._unranked else self._view.scope

    def _walk_is_quicker(self, candidates: Numbers, more: int, total: int) -> bool:
        """An estimate, which supposes that names have nothing to do with ranks."""
        sample, left = candidates[:: len(candidates) // _SAMPLED + 1], len(candidates) + more
        matching = max(1, left * len(self._matching(sample)) // len(sample))
        rows = min(total, self._wanted * self._players.count // matching)
        return rows * _CANDIDATES_PER_ROW < left

    def _walk(self, count: int) -> bool:
        """Reads `count` more rows from the top. Returns whether `_from_top` is now the whole answer."""
        stop = self._position + count
        while self._position < stop:
            # The steps overlap, since a player may move up a few places between two of them.
            first = max(0, self._position - limits.SEARCH_ENTRIES)
            self._position += min(max(self._position, tuning.SEARCH_STEP // 32, 1), tuning.GIL_STEP)
            with self._view as view:
                if (scope := self._scope()) is None:
                    return True
                rows, total = scope.page(first, self._position - first), scope.total
            found = self._matching(rows["player"][_are_shown(view, rows)])
            self._from_top = np.concatenate([self._from_top, found[~np.isin(found, self._from_top)]])
            if len(self._from_top) >= self._wanted or self._position >= total:
                self._from_top = self._from_top[: self._wanted]
                return True
        return False

    def _keep_best(self, candidates: Numbers) -> None:
        """Checking a name costs more than comparing a score, so it tries the best few candidates first."""
        players, wanted = np.concatenate([self._from_index, candidates]), self._wanted
        found = self._matching(best := self._best_of(players, 2 * wanted))
        if len(found) < wanted and len(best) == 2 * wanted:
            found = self._best_of(self._matching(players), wanted)
        self._from_index = found[:wanted]

    def _best_of(self, players: Numbers, most: int) -> Numbers:
        with self._view as view:
            # A friend board ranks only its best, which is quicker. It leaves out the hidden and unranked.
            are_left_out = (self._players.all_flags[players] & HIDDEN != 0) | self._unranked
            rows = view.scope.among(NONE, players[~are_left_out].astype(np.int32), most)[0]
            if are_left_out.any() and (scope := self._scope()):
                rows = joined([as_wide(rows), as_wide(scope.rows(players[are_left_out]))], WIDE_ROW)
        shown = np.flatnonzero(_are_shown(view, rows))
        return rows["player"][shown[rows["position"][shown].argsort()[:most]]]

    def _matching(self, players: Numbers) -> Numbers:
        return players[self._are_matches(self._players.name_lines(players))]

    def _are_matches(self, names: bytes) -> Flags:
        found = matches(names, self._letters)
        return found & are_same(names, self._letters) if self._exact and found.any() else found


class _IdFinder(_Finder):
    """A search of the players who have no name. A sheet with one column of names makes them the ids."""

    def best(self) -> Numbers:
        self._walk(limits.SEARCHED_IDS)
        return self._from_top

    def _matching(self, players: Numbers) -> Numbers:
        players = players[self._are_matches(self._players.id_lines(players))]
        return players.compress([not name for name in self._players.names(players)])
