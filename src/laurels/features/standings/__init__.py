"""Reading rankings: ranks, pages, segments and periods."""

from laurels.features.standings import pages, periods, ranks, segments
from laurels.store import Feature

FEATURE = Feature(
    quick_reads=[ranks.rank, ranks.ranks, ranks.rank_of_score, pages.top, pages.around, pages.histogram],
    reads=[ranks.rank_columns, segments.segments, periods.list_periods],
)
