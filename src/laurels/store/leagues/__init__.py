"""Leagues: each period's seats and moves. See "Leagues" in docs/explanation/architecture.md."""
