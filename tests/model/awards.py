"""The simulation, on boards whose tiers have rewards."""

from contextlib import suppress
from datetime import timedelta

from laurels.api.awards import ClaimAward, ListAwards, Settle
from laurels.api.errors import Error
from laurels.features.awards import settling
from laurels.features.awards.events import Settled
from laurels.features.awards.state import AwardState
from laurels.store import Item
from tests.model import changes, choices, compare, long_work
from tests.model.compare import agree, plain, same
from tests.model.events import EventSimulation
from tests.model.leagues import FIXED, LeagueSimulation
from tests.model.machine import Failed
from tests.model.naive import Refused
from tests.model.periods import period_of_day
from tests.model.settling import LIFE, Awards

REWARDS = [{"gems": 5}, 0, "hat", [1], None]
# A request settles what is due when it starts. The model cannot say whether a period that falls due during
# one of these comes before it or after. Nor does it predict which periods are announced before a step back.
_LEFT_OUT = ["load_amid_changes", "recount", "purge", "step_back", "deliver"]


class AwardSimulation(EventSimulation):
    steps = {step: weight for step, weight in EventSimulation.steps.items() if step not in _LEFT_OUT} | {
        "remake_board": 0.3,
        "play_a_day": 25,
        "review": 20,
        "freeze": 1,
        "change_team": 1,
        "change_rewards": 3,
        "list_awards": 10,
        "claim": 15,
        "settle_early": 8,
        "run_settler": 4,
    }
    lengths, player_counts = (30, 40, 60), EventSimulation.player_counts
    share_delivering = share_followed = 0

    def __init__(self, *arguments, **options):
        super().__init__(*arguments, **options)
        self.monkeypatch.setattr(settling, "CHUNKS_A_COMMIT", 1)
        self.awards, self._ids = Awards(self.model), {}

    def write(self, *arguments, **options):
        """The engine is not told to settle, so it is as late as a server that was down."""
        self.awards.catch_up()
        super().write(*arguments, **options)
        self.awards.catch_up()

    def take_step(self, weights):
        name = super().take_step(weights)
        if not self.deployment.replica.writable:  # The model has finished periods that no read would log.
            self.keep_house()
        return name

    def settle(self, what, change_model=None):
        super().settle(what, change_model)
        self.awards.catch_up()

    def make_board(self, name, **given):
        first = self.random.choice(["daily"] * 4 + ["weekly", "season", "last1d"])
        windows = list(dict.fromkeys([first, *choices.some(self.random, choices.WINDOWS, 0, 2)]))
        terms = {"entry": "anyone", "max_attempts": None, "grace": self.random.choice([0, 600, 600, None])}
        terms["review_beyond"] = self.random.choice([None, None, None, 4])
        super().make_board(name, **{"windows": windows} | terms | self._rewards() | given)

    def _rewards(self):
        tiers = choices.some(self.random, choices.TIERS, 1)
        rewards = [{"reward": reward} if reward is not None else {} for reward in REWARDS]
        tiers = [tier | self.random.choice(rewards) for tier in tiers]
        names = [tier["name"] for tier in tiers]
        if "gold" in names and "bronze" in names[: names.index("gold")]:  # Nobody could win it.
            tiers[names.index("gold")].pop("reward", None)
        return {
            "tiers": tiers,
            "settle_after": self.random.choice([0, 3600, 3600, 2 * 86_400]),
        }

    def play_a_day(self, name):
        """And then move to just before, or just after, its finish or its settling."""
        board, now = self.model.boards[name], self.model.now()
        self.batch(name, [self.new_report(name) | {"at": now.isoformat()} for _ in range(10)])
        waits = board.grace() + self.random.choice([0, board.rules["settle_after"]])
        end = period_of_day(board.rules, "daily", board.day(now)).end
        self.clock.now = end + timedelta(seconds=waits + self.random.choice([-2, -1, 0, 60]))

    def change_rewards(self, name):
        changed = dict(choices.some(self.random, list(self._rewards().items()), 1))
        self.set_board(name, rewrite=self.random.random() < 0.5, **changed)

    def run_settler(self, name=None):
        self.note("run_settler")
        self.awards.catch_up()
        self.machine.persist(lambda: self.deployment.service.settler.run_round())

    def keep_house(self, name=None):
        self.run_settler()
        super().keep_house()

    def compact(self, name):
        if self.retaining:
            self.clock.advance(hours=self.random.choice([0, 24, 48, 24 * 4]))
            in_background = self.random.random() < 0.3
            self.run_settler() if in_background else self.awards.catch_up()
            long_work.compaction(self, in_background=in_background)

    def list_awards(self, name, players=None):
        self.awards.catch_up()
        for player in players or choices.some(self.random, self.players, 1, 4):
            agree(
                f"The awards of {player}",
                lambda player=player: self._listed(player),
                lambda player=player: [each.shown for each in self.awards.unclaimed(player)],
            )

    def _listed(self, player):
        """Without their ids, which must never change, and must differ."""
        awards = self.deployment.call(ListAwards, player=player).awards
        for found, award in zip(awards, self.awards.unclaimed(player), strict=False):
            if (found.board, found.period) == (award.key[0], award.key[2]):
                same("an award's id", found.id, self._ids.setdefault((player, award.key), found.id))
        same("different ids", len(set(self._ids.values())), len(self._ids))
        return [plain(each) | {"id": None, "tier": None, "won": each.tier} for each in awards]

    def claim(self, name, player=None):
        """Of an award that has been listed, though it may have been claimed or withdrawn since."""
        player = player or self.anyone()
        self.list_awards(name, [player])
        won = self.awards.won_by(player) if player in self.model.players else []
        if not (won := [each for each in won if (player, each.key) in self._ids]):
            return
        award, claim = self.random.choice(won), self.random.choice(["first", "second"])
        fields = {"player": player, "id": self._ids[player, award.key], "claim": claim}
        while True:
            self.note("claim", fields)
            try:
                with self.machine.at_risk():
                    status = self.deployment.call(ClaimAward, **fields).status
            except Failed:
                if fields["id"] not in [
                    each.id for each in self.deployment.call(ListAwards, player=player).awards
                ]:
                    with suppress(Refused):
                        self.awards.claim(player, award, claim)
                continue
            except Error as error:
                status = error.code
            try:
                expected = self.awards.claim(player, award, claim)
            except Refused as refusal:
                (expected,) = refusal.args
            return same(f"The claim {fields}", status, expected)

    def settle_early(self, name, script=None):
        """Beside the second actor. The period settles when the engine commits the event."""
        self.run_settler()
        if not (waiting := self.awards.waiting(name)):
            return
        key, counts, earlier = self.random.choice(waiting), [], len(self.awards.given)

        def follow(committed):
            for _ in (each for each in committed if isinstance(each, Settled) and each.period[:2] == key):
                if self.awards.is_pending(name, key):
                    counts.append(self.awards.settle(name, key))
                else:  # It fell due meanwhile.
                    counts.append(sum(each.key[:3] == (name, *key) for each in self.awards.given[earlier:]))
                same(f"whether {key} may settle", True, counts[-1] is not None)

        self.note("settle_early", name, key)
        try:
            with self.actor.beside(script or changes.random_script(self, name), follow):
                reply = self.deployment.call(Settle, board=name, period=key[1])
            same("the awards given", reply.awards, sum(counts))
        except Failed:
            self.settle("settling early")
        except Error as error:
            if counts and not self.actor.turns:  # It overlaps a settled period.
                same(f"Settling {key}", (error.code, counts), ("conflict", [0]))
            elif not self.actor.turns:
                same(f"Settling {key}", (error.code, self.awards.settle(name, key)), ("conflict", None))
        self.awards.catch_up()

    def end(self):
        """Every award is there until its 90 days are over, and no unpublished chunk stays."""
        self.machine.storage.plan([])
        self.list_awards(None, self.players)
        if self.awards.given:
            last_moment = min(each.due for each in self.awards.given) + LIFE - timedelta(seconds=1)
            self.clock.now = max(self.clock.now, last_moment)
            self.list_awards(None, self.players)
        self.run_settler()
        self._check_chunks()
        super().end()

    def _check_chunks(self):
        reader = self.deployment.service.store.reader
        state = reader.projection(AwardState)
        if not any(pending.attempts for book in state.books.values() for pending in book.pending):
            in_use = sum(len(each.chunks.first_players) for each in state.settlements)
            same("chunks of awards", len(reader.item_numbers(Item.AWARDS, 0, 1_000_000)), in_use)


class LeagueAwardSimulation(AwardSimulation, LeagueSimulation):
    steps = AwardSimulation.steps | {"assign": 4, "change_league": 2, "ask_league": 3}

    def __init__(self, *arguments, **options):
        super().__init__(*arguments, **options)
        # The model works out a group's tiers only for its awards.
        self.monkeypatch.setattr(compare, "UNCOMPARED", (*compare.UNCOMPARED, "tier"))

    def make_board(self, name, **given):
        rules = choices.rules(self.random, self.retaining) | FIXED | self._rewards()
        tin = {"name": "tin cup", "top_rank": 1, "division": "tin", "reward": 1}
        self.set_board(name, **rules | {"tiers": [tin, *rules["tiers"]]}, league=self._some_league())
