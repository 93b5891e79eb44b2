"""Listing stored reports, and voiding or approving them."""

from laurels.features.moderation import reports
from laurels.store import Feature

FEATURE = Feature(reads=[reports.list_reports, reports.list_held], commands=[reports.review])
