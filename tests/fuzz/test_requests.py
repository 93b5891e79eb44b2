"""Requests that no client would write, and command lines that no person would."""

from hypothesis import strategies as st

from laurels.cli import main
from tests.fuzz.fuzzing import bytes_like, fuzzed, texts_like
from tests.server.in_memory import exchanged, raw_request

BOARD = "/v1/boards/b"
SEASON = '{"name":"s","start":"2026-01-01","end":"2026-06-01T10:00:00+02:00"}'
REQUESTS = [
    (
        "GET",
        f"{BOARD}/top?window=daily&period=2026-03-04&segment=guild:%C3%A9&limit=5&offset=1&details=1",
        "",
    ),
    ("GET", f"{BOARD}/rank?score=1.5&tiebreak=2", ""),
    ("GET", f"{BOARD}/players/a%2Fb/around?span=2&window=season&period=s", ""),
    ("GET", f"{BOARD}/segments/guild?combine=sum&limit=3", ""),
    ("GET", f"{BOARD}/histogram?buckets=3", ""),
    (
        "POST",
        f'{BOARD}/import?attr=guild&rules={{"min_score":-1.5}}',
        "player,score,tiebreak,guild\nbo,1,2,x",
    ),
    (
        "POST",
        f"{BOARD}/scores",
        '{"player":7,"score":1.5,"tiebreak":1,"at":"2026-03-04T10:00:00Z","meta":[1.5]}',
    ),
    (
        "POST",
        f"{BOARD}/scores/batch",
        '{"scores":[{"player":"a","score":1,"tiebreak":1,"metrics":{"a":1.5}}]}',
    ),
    (
        "PUT",
        "/v1/boards/c",
        f'{{"windows":["season"],"seasons":[{SEASON}],"day_start":"04:00","rewrite":true}}',
    ),
    ("PUT", "/v1/boards/d", '{"weights":{"a":2.5},"max_score":9,"tiers":[{"name":"t","top_percent":1.5}]}'),
    ("PUT", "/v1/players/a", '{"name":"A","timezone":"Asia/Tokyo","attrs":{"guild":"x"}}'),
]
# None of these names a file or an address. The last word is the one that is damaged.
COMMANDS = [
    ("submit b ada --", "1.5"),
    ("submit b ada 1 --meta=", '{"a":[1.5]}'),
    ("submit b ada 1 --at=", "2026-03-04T10:00:00Z"),
    ("submit b ada 1 --attr=", "guild=x"),
    ("submit b ada 1 --tiebreak=", "1"),
    ("submit w ada --metrics=", "a=1.5,b=2"),
    ("top b --limit=", "5"),
    ("top b --window=daily --period=", "2026-03-04"),
    ("rank-of-score b --", "1.5"),
    ("board set c --rewrite --seasons=", SEASON),
    ("board set c --rewrite --seasons=", "name=s,start=2026-01-01,end=2026-02-01"),
    ("board set c --rewrite --tiers=", "name=gold,top_percent=1.5"),
    ("board set c --rewrite --windows=", "all,last7d"),
    ("board set c --rewrite --max-score=", "1.5"),
    ("board set c --rewrite --grace=", "60"),
    ("board set v --rewrite --weights=", '{"a":1.5}'),
    ("player set ada --timezone=", "Asia/Tokyo"),
]


def status_of(local, *request):
    return local.run(exchanged(local.app, raw_request(*request)))[0].status.result()


def test_a_damaged_path_query_or_body_is_never_a_500(local):
    rules = {"windows": ["daily", "all", "season"], "segments": ["guild"], "tiebreak": "asc", "decimals": 1}
    local.ok("PUT", BOARD, **rules, seasons=[{"name": "s", "start": "2026-01-01", "end": "2027-01-01"}])
    local.ok("POST", f"{BOARD}/scores", player="a/b", score=1, tiebreak=1, attrs={"guild": "é"})
    for method, target, body in REQUESTS:
        assert status_of(local, method, target, local.KEY, body.encode()) == 200, target

    @fuzzed(600, sample=st.sampled_from(REQUESTS), data=st.data())
    def send(sample, data):
        method, target, body = sample
        path, _, query = target.encode().partition(b"?")
        parts = {"path": path, "query": query, "body": body.encode()}
        name = data.draw(st.sampled_from([name for name in reversed(parts) if parts[name]]))
        parts[name] = data.draw(bytes_like(parts[name]))
        assert (
            status_of(local, method, b"%b?%b" % (parts["path"], parts["query"]), local.KEY, parts["body"])
            < 500
        )

    send()


def test_a_damaged_key_or_token_opens_nothing(local):
    local.ok("PUT", BOARD)
    token = local.ok("POST", "/v1/players/ada/token")["token"]
    secrets = [token.encode(), local.ok("POST", "/v1/keys", role="read")["key"].encode(), local.KEY.encode()]

    @fuzzed(300, shown=bytes_like(*secrets))
    def show(shown):
        shown = shown.translate(None, b"\r\n")
        is_right = shown.rstrip(b" \t").removeprefix(b" ") in secrets
        assert status_of(local, "GET", f"{BOARD}/top", shown) in ((200,) if is_right else (400, 401))

    show()


def test_a_damaged_flag_is_one_message_and_never_a_traceback(cli, capsys):
    cli("board set b --windows all,daily --decimals 1")
    cli("board set w --weights a=2 --decimals 1")

    @fuzzed(120, sample=st.sampled_from(COMMANDS), data=st.data())
    def run(sample, data):
        words = sample[0].split()
        value = data.draw(texts_like(sample[1]) | texts_like(sample[1]).map("{}\udcff".format))
        status = main([*words[:-1], words[-1] + value] if words[-1].endswith("=") else [*words, value])
        assert ("Error: " in capsys.readouterr().err) == (status != 0)

    run()
