"""No operation is left out of the facade or the command line."""

import json
import shlex
from pathlib import Path

from laurels.api.operations import OPERATIONS
from laurels.client import http
from tests.cli.reference import command_paths
from tests.features.digests.doubles.receiver import Receiver

TOUR = """
board set arena --segments country --review-beyond 1000
board list
board show arena
import arena scores.csv --attr country
import-friends friends.csv
submit arena ada 9000 --id odd
submit-many arena
submit-together
held arena
approve arena ada odd
void arena ada odd --yes
unvoid arena ada odd --reason mistake
correct arena ada odd 900
audit --board arena
reports arena ada
top arena
rank arena ada
around arena ada
board set xp --windows weekly --league size=30,divisions=bronze,silver,promote=7
league xp ada
groups xp
friends arena ada
ranks arena ada bo
rank-of-score arena 5
segments arena country
histogram arena
periods arena
search arena ada
history arena ada
standings ada
export arena
player set ada --name Ada
player show ada
player list ad
player ban ada
player unban ada
player friends ada
player friends ada --add cy
player friends ada --set bo
player token ada
member add arena ada
member list arena
member disqualify arena ada
member reinstate arena ada
member remove arena bo --yes
board set cup --windows yearly --grace 2000000000 --tiers '{"name": "gold", "top_rank": 1, "reward": 5}'
submit cup ada 1 --at 2020-06-01
board set cup --grace 0
settle cup --period 2020
winners cup --period 2020
awards ada
claim ada {award} --claim payment-1
digest set nightly --board arena --webhook {hook} --secret {secret}
digest list
digest show nightly
digest preview nightly
digest run nightly
digest status
digest status nightly
digest pause
digest resume
digest replay nightly {run}
digest delete nightly --yes
webhook set prizes {hook} --secret {secret}
webhook list
webhook show prizes
webhook replay prizes
webhook delete prizes --yes
key list
key show
key create read
key revoke {key} --yes
rebuild
compact
verify
clock
clock accept
clock reset --yes
backup copy.backup
restore copy.backup --data restored
player erase ada --yes
board delete arena --yes
completion bash
"""
RUNS_UNTIL_STOPPED = {("serve",), ("worker",)}


def test_every_operation_is_reached_by_a_command_through_the_facade(served, remote, monkeypatch):
    Path("scores.csv").write_text("player,score,country\nada,1,GB\nbo,2,FR\n")
    Path("friends.csv").write_text("ada,bo\n")
    key = remote.create_key("read").id
    sent, encode = set(), http.target_and_body
    monkeypatch.setattr(http, "target_and_body", lambda request: sent.add(type(request)) or encode(request))
    with Receiver() as receiver:
        for line in TOUR.strip().splitlines():
            line = line.replace("{hook}", receiver.url).replace("{secret}", receiver.secret)
            if "{run}" in line:
                line = line.replace("{run}", receiver.accepted[0].event["data"]["run"])
            if "{award}" in line:
                line = line.replace("{award}", remote.awards("ada").awards[0].id)
            report = {"player": "bo", "score": 3} | ({"board": "arena"} if line == "submit-together" else {})
            assert served(line.replace("{key}", key), piped=json.dumps(report).encode()).out, line
    assert sent == set(OPERATIONS)


def test_the_tour_takes_in_every_command():
    toured = {tuple(shlex.split(line)[:length]) for line in TOUR.splitlines() for length in (1, 2)}
    assert set(command_paths()) - toured - RUNS_UNTIL_STOPPED == set()
