"""Standings worked out in Polars, and comparisons of a server's answers with them."""

import io
import json

import polars as pl

SAMPLE = 10_000
PAGE = 1000


def shared_ranks(scores):
    """`ties: shared`, of a frame with one row for each player."""
    return scores.with_columns(rank=pl.col("score").rank("min", descending=True).cast(pl.Int64)).sort("rank")


def sums(reports):
    return shared_ranks(reports.group_by("player").agg(pl.sum("score")))


def bests(reports):
    """`keep: best` and `ties: first`, of reports that are in the order of their times."""
    ordered = reports.sort("score", descending=True, maintain_order=True)
    kept = ordered.filter(pl.col("player").is_first_distinct())
    return kept.with_columns(rank=pl.int_range(1, pl.len() + 1))


def friend_ranks(standings, pairs):
    """Adds each player's rank among their friends. `pairs` holds each direction that applies."""
    ranks = standings.select("player", "rank")
    both = pairs.join(ranks, on="player").join(ranks, left_on="friend", right_on="player")
    ahead = both.filter(pl.col("rank_right") < pl.col("rank")).group_by("player").len()
    joined = standings.join(ahead, on="player", how="left")
    return joined.with_columns(friend_rank=pl.col("len").fill_null(0).cast(pl.Int64) + 1).drop("len")


def both_ways(pairs):
    return pl.concat([pairs, pairs.select(player="friend", friend="player")]).unique()


def check_entries(entries, expected):
    """Each entry has its player's rank and score, and name and `meta` where `expected` has those."""
    fields = [field for field in ("rank", "score", "name", "meta") if field in expected.columns]
    rows = expected.filter(pl.col("player").is_in([entry["player"] for entry in entries]))
    wanted = {row["player"]: row for row in rows.select("player", *fields).to_dicts()}
    assert len(wanted) == len(entries)
    for entry in entries:
        row = wanted[entry["player"]]
        if row.get("meta"):
            row["meta"] = json.loads(row["meta"])
        assert {field: entry.get(field) for field in row} == row


def check_page(page, expected, offset=0, limit=10):
    assert page["total"] == len(expected)
    assert [entry["rank"] for entry in page["entries"]] == expected["rank"].slice(offset, limit).to_list()
    check_entries(page["entries"], expected)


def check_board(call, board, expected, query=""):
    """The total, the first, middle and last pages, and the standings of a sample of the players."""
    assert len(expected)
    for offset in (0, len(expected) // 2, max(0, len(expected) - PAGE)):
        page = call.get(f"/v1/boards/{board}/top?limit={PAGE}&offset={offset}&{query}")
        check_page(page, expected, offset, PAGE)
    players = expected["player"].sample(min(SAMPLE, len(expected)), seed=0).to_list()
    entries = call.ok("POST", f"/v1/boards/{board}/ranks?{query}", {"players": players})["entries"]
    assert [entry["player"] for entry in entries] == players
    check_entries(entries, expected)


def check_rows(rows, expected, fields=("rank", "score", "name", "meta")):
    """Every row, in any order."""
    columns = ["player", *(field for field in fields if field in expected.columns)]
    assert len(rows) == len(expected)
    assert expected.select(columns).join(rows, on=columns, how="anti").head().to_dicts() == []


def check_export(call, board, expected, query=""):
    reply = call("GET", f"/v1/boards/{board}/export?format=csv&{query}")
    assert reply.status == 200, reply.data
    rows = pl.read_csv(io.BytesIO(reply.data))
    assert rows["rank"].is_sorted()
    check_rows(rows, expected)
