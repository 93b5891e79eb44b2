"""Listing stored reports, and voiding, approving or correcting them."""

from laurels.features.moderation import corrections, reports
from laurels.store import Feature

FEATURE = Feature(
    reads=[reports.list_reports, reports.list_held], commands=[reports.review, corrections.correct]
)
