"""The usual way to build a leaderboard: FastAPI, a sorted set and a PostgreSQL ledger."""
