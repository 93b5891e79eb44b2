"""Awards: the tiers' rewards, given once when a period settles, and claimed once."""

from laurels.features.awards import handlers, winners
from laurels.features.awards.state import AwardState
from laurels.store import Feature

FEATURE = Feature(
    reads=[handlers.list_awards, winners.list_winners],
    commands=[handlers.claim_award, handlers.settle_now],
    projections=[AwardState],
    erase=handlers.erase_claims,
)
