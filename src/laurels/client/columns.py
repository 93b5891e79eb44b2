"""Answers `RankColumns` over HTTP, by turning a page of entries into columns."""

from datetime import UTC, datetime, timedelta
from decimal import Decimal

from laurels.api.boards import GetBoard
from laurels.api.standings import Columns, RankColumns, Ranks
from laurels.client.transport import Transport

_EPOCH, _MICROSECOND = datetime(1970, 1, 1, tzinfo=UTC), timedelta(microseconds=1)


def columns_from_entries(transport: Transport, request: RankColumns) -> Columns:
    ids = request.lines.decode().split("\n")[:-1]
    page = transport.call(
        Ranks(request.board, request.window, request.period, request.segment, players=[*ids])
    )
    if page.entries:  # A score is written with all of its board's decimals.
        decimals = -int(Decimal(str(page.entries[0].score)).as_tuple().exponent)
    else:
        decimals = transport.call(GetBoard(request.board)).decimals
    found = {}
    for entry in page.entries:
        numerator, denominator = (entry.score or 0).as_integer_ratio()
        units = numerator * 10**decimals // denominator
        found[entry.player] = entry.rank, units, (entry.at - _EPOCH) // _MICROSECOND
    rows = [found.get(id, (0, 0, 0)) for id in ids]
    columns = ([row[field] for row in rows] for field in range(3))
    return Columns(
        page.board, page.window, page.period, page.state, page.revision, page.total, decimals, *columns
    )
