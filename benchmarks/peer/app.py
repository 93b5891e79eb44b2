"""The peer's HTTP service, with the routes and replies of Laurels.

It is tuned as its owners would tune it: one Redis round trip a read, replies encoded straight by orjson,
keys checked in memory, and the top page cached until the board changes.
"""

import hashlib
import os
import time
from contextlib import asynccontextmanager
from datetime import UTC, datetime
from typing import Annotated

import asyncpg
import orjson
import redis.asyncio
from fastapi import FastAPI, HTTPException, Query, Request, Response
from pydantic import BaseModel, Field

from benchmarks.peer.packing import SECONDS, pack

KEY_HASHES = {hashlib.sha256(f"Bearer {os.environ['PEER_KEY']}".encode()).digest()}
store = redis.asyncio.from_url(os.environ["PEER_REDIS"], decode_responses=True, max_connections=1000)
top_pages: dict[tuple[str, int], tuple[str | None, bytes]] = {}

STANDING = """
local rank = redis.call('ZREVRANK', KEYS[1], ARGV[1])
if not rank then return nil end
return {rank + 1, redis.call('ZSCORE', KEYS[1], ARGV[1]), redis.call('ZCARD', KEYS[1])}
"""
read_standing = store.register_script(STANDING)
keep_best = store.register_script(
    "if redis.call('ZADD', KEYS[1], 'GT', 'CH', ARGV[2], ARGV[1]) == 1 then redis.call('INCR', KEYS[2]) end"
    + STANDING
)
# Pages come back as one JSON text, which Python parses faster than a reply of many parts.
read_top = store.register_script("""
local members = redis.call('ZREVRANGE', KEYS[1], 0, ARGV[1], 'WITHSCORES')
return cjson.encode({0, redis.call('ZCARD', KEYS[1]), members})
""")
read_around = store.register_script("""
local position = redis.call('ZREVRANK', KEYS[1], ARGV[1])
if not position then return nil end
local first = math.max(0, position - ARGV[2])
local members = redis.call('ZREVRANGE', KEYS[1], first, position + ARGV[2], 'WITHSCORES')
return cjson.encode({first, redis.call('ZCARD', KEYS[1]), members})
""")
read_friends = store.register_script("""
local members, ranked = redis.call('SMEMBERS', KEYS[2]), {}
members[#members + 1] = ARGV[1]
for index, score in ipairs(redis.call('ZMSCORE', KEYS[1], unpack(members))) do
  if score then
    ranked[#ranked + 1] = {redis.call('ZREVRANK', KEYS[1], members[index]) + 1, members[index], score}
  end
end
return cjson.encode(ranked)
""")
read_group = store.register_script("""
local group = redis.call('HGET', KEYS[1], ARGV[1])
if not group then return nil end
return cjson.encode({group, redis.call('ZREVRANGE', ARGV[2] .. group, 0, -1, 'WITHSCORES')})
""")
# By division: how many of a group of 30 go up, and how many down.
MOVES = {"bronze": (7, 0), "silver": (7, 5), "gold": (0, 5)}

APPEND = """
INSERT INTO reports (board, player, id, score, at) VALUES ($1, $2, $3, $4, $5)
ON CONFLICT DO NOTHING RETURNING true
"""
FIND = "SELECT score, at FROM reports WHERE board = $1 AND player = $2 AND id = $3"


async def keep_session(connection):
    """By default the pool spends a round trip on resetting each connection that it takes back."""


@asynccontextmanager
async def lifespan(app):
    ledger = asyncpg.create_pool(os.environ["PEER_POSTGRES"], min_size=16, max_size=16, reset=keep_session)
    async with ledger, store:
        yield {"ledger": ledger}


def require_key(inner):
    """Bare ASGI middleware, which costs less than a FastAPI dependency."""

    async def guarded(scope, receive, send):
        if scope["type"] == "http" and scope["path"].startswith("/v1/"):
            presented = dict(scope["headers"]).get(b"authorization", b"")
            if hashlib.sha256(presented).digest() not in KEY_HASHES:
                return await Response(status_code=401)(scope, receive, send)
        return await inner(scope, receive, send)

    return guarded


api = FastAPI(lifespan=lifespan, redirect_slashes=False)
app = require_key(api)


class Report(BaseModel):
    player: str = Field(min_length=1, max_length=256)
    id: str = Field(min_length=1, max_length=256)
    score: int = Field(ge=0, lt=2**53 // SECONDS)


def encode(document):
    return orjson.dumps(document, option=orjson.OPT_UTC_Z)


def reply(body):
    return Response(body, media_type="application/json")


def entry(rank, player, packed):
    score, seconds_left = divmod(int(packed), SECONDS)
    at = datetime.fromtimestamp(SECONDS - 1 - seconds_left, UTC)
    return {"rank": rank, "player": player, "score": score, "at": at}


def standing(player, rank, packed, total):
    percentile = 100 * (total - rank + 1) / total
    return entry(rank, player, packed) | {"period": "all", "total": total, "percentile": percentile}


def page(board, total, entries, **more):
    heading = {"board": board, "window": "all", "period": "all", "state": "open", "total": total}
    return encode(heading | {"entries": entries, **more})


def range_page(board, found):
    first, total, members = orjson.loads(found)
    ranks = range(first + 1, first + 1 + len(members) // 2)
    return page(board, total, list(map(entry, ranks, members[::2], members[1::2])))


def ranked(found):
    if found is None:
        raise HTTPException(404, "not_ranked")
    return found


@api.get("/v1/boards/{board}/players/{player}")
async def rank(board: str, player: str):
    return reply(encode(standing(player, *ranked(await read_standing([board], [player])))))


@api.post("/v1/boards/{board}/scores")
async def submit(board: str, report: Report, request: Request):
    ledger, key = request.state.ledger, (board, report.player, report.id)
    at = datetime.fromtimestamp(int(time.time()), UTC)
    is_new = await ledger.fetchval(APPEND, *key, report.score, at)
    if not is_new:
        score, at = await ledger.fetchrow(FIND, *key)
        if score != report.score:
            raise HTTPException(409, "conflict")
    # A duplicate is applied too, in case the first attempt died between the two stores.
    packed = pack(report.score, int(at.timestamp()))
    found = await keep_best([board, f"version:{board}"], [report.player, packed])
    status, standings = "counted" if is_new else "duplicate", {"all": standing(report.player, *found)}
    return reply(encode({"status": status, "id": report.id, "standings": standings, "late": []}))


@api.get("/v1/boards/{board}/top")
async def top(board: str, limit: Annotated[int, Query(ge=1, le=1000)] = 10):
    version = await store.get(f"version:{board}")
    cached = top_pages.get((board, limit))
    if cached is None or cached[0] != version:
        cached = top_pages[board, limit] = version, range_page(board, await read_top([board], [limit - 1]))
    return reply(cached[1])


@api.get("/v1/boards/{board}/players/{player}/around")
async def around(board: str, player: str, span: Annotated[int, Query(ge=0, le=100)] = 5):
    return reply(range_page(board, ranked(await read_around([board], [player, span]))))


@api.get("/v1/boards/{board}/players/{player}/friends")
async def friends(board: str, player: str, limit: Annotated[int, Query(ge=1, le=1000)] = 100):
    found = sorted(orjson.loads(await read_friends([board, f"friends:{player}"], [player])))
    entries = [
        entry(rank, friend, packed) | {"global_rank": global_rank}
        for rank, (global_rank, friend, packed) in enumerate(found, 1)
    ]
    me = next((entry for entry in entries if entry["player"] == player), None)
    return reply(page(board, len(entries), entries[:limit], me=me))


@api.get("/v1/boards/{board}/players/{player}/league")
async def league(board: str, player: str):
    name, members = orjson.loads(ranked(await read_group([f"seats:{board}"], [player, f"group:{board}:"])))
    (division, group), seated = name.split(":"), len(members) // 2
    up, down = -(-MOVES[division][0] * seated // 30), MOVES[division][1] * seated // 30
    entries = list(map(entry, range(1, seated + 1), members[::2], members[1::2]))
    for rank, each in enumerate(entries, 1):
        each["zone"] = "promote" if rank <= up else "demote" if rank > seated - down else "stay"
    return reply(page(board, seated, entries, division=division, group=int(group)))


@api.get("/readyz")
async def ready():
    return {"worker": os.getpid()}
