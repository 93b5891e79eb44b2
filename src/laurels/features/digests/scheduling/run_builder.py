"""Builds a run's plan: its period, fields and number of slices. It reads only the count of players."""

import math

import msgspec

from laurels.api.channels import WebhookChannel
from laurels.api.digests import DigestRules, DigestSettings
from laurels.features.digests.delivery.rate_limiter import largest_turn
from laurels.features.digests.messages.audience import fields_of, segment_of
from laurels.features.digests.queue.plans import DigestPlan
from laurels.rules.periods import Period, rolling_days
from laurels.store import Board, Reader, Store, View

# A slice costs three commits, so it should hold enough work to be worth them.
_SLICE_BATCHES = 50
_SLICE_PLAYERS = 100_000
_PUSH_BATCH = 100
_PUSH_SLICE_PLAYERS = 1000
_MOST_SLICES = 16_384
_MOST_SPREAD_STEPS = 3600


def rules_of(settings: DigestSettings) -> DigestRules:
    return DigestRules(**{name: getattr(settings, name) for name in DigestRules.__struct_fields__})


def slices_for(settings: DigestSettings, players: int) -> int:
    """How many slices to make: a multiple of the spread's seconds, so that each second has as many."""
    size = _PUSH_SLICE_PLAYERS
    if isinstance(settings.channel, WebhookChannel):
        size = min(_SLICE_BATCHES * settings.channel.batch, _SLICE_PLAYERS)
    steps = max(1, min(settings.spread, _MOST_SPREAD_STEPS))
    return steps * max(1, min(math.ceil(players / size / steps), _MOST_SLICES // steps))


def plan_run(
    store: Store,
    game: str,
    settings: DigestSettings,
    period: Period,
    id: str,
    *,
    scheduled: bool = False,
    zones: list[str] | None = None,
    listed: int | None = None,
) -> DigestPlan:
    """The messages' ids start with `id`. `listed` is the number of players, if the request lists them."""

    def ranked(reader: Reader) -> int:
        board = reader.board_in(game, settings.board)
        with View(reader, board, period, *segment_of(reader, board, settings), as_public=True) as view:
            return view.scope.total

    estimate = store.read(ranked) if listed is None else listed
    batch = settings.channel.batch if isinstance(settings.channel, WebhookChannel) else _PUSH_BATCH
    fields = fields_of(settings, settings.channel)
    previous = _before(store.reader.board_in(game, settings.board), period) if "movement" in fields else None
    return DigestPlan(
        rules=rules_of(settings if listed is None else msgspec.structs.replace(settings, spread=0)),
        window=period.window,
        period=period.name,
        previous=previous and previous.name,
        fields=sorted(fields),
        zones=zones,
        scheduled=scheduled,
        id_prefix=f"{id}-",
        estimate=estimate,
        slices=slices_for(settings, estimate) if listed is None else 1,
        batch=min(batch, largest_turn(settings.rate)) if settings.rate else batch,
        listed=listed is not None,
        game=game,
    )


def _before(board: Board, period: Period) -> Period | None:
    if period.window == "all":
        return None
    if period.window == "season":
        return board.calendar.season_before(period)
    last = period.last_day if rolling_days(period.window) else period.first_day
    return board.calendar.period_on(period.window, last - 1)
