"""One seed's worth of random life, lived by the engine and the model side by side."""

from collections import Counter
from copy import deepcopy
from datetime import timedelta
from functools import partial
from itertools import count
from random import Random

from laurels.api.boards import DeleteBoard, Rebuild, SetBoard
from laurels.api.operations import checked
from laurels.api.players import ChangeFriends, ErasePlayer, SetFriends, SetPlayer
from laurels.api.reports import Approve, Submit, SubmitBatch, Void
from laurels.api.standings import Around, Friends, Rank, RankOfScore, Ranks, Segments, Top
from tests.clock import Clock
from tests.engine.deployment import Board
from tests.model import choices, naive
from tests.model.answers import KEY, NO_KEY, stored, submitted
from tests.model.choices import some
from tests.model.compare import Comparison, agree, same
from tests.model.naive import Model, Refused
from tests.model.periods import period_of_day

BOARDS = ["main", "side"]
STEPS = {
    "report": 30,
    "batch": 12,
    "retry": 6,
    "group_commit": 6,
    "load": 4,
    "pass_time": 12,
    "step_back": 1,
    "review": 8,
    "change_player": 12,
    "change_friends": 4,
    "erase": 1,
    "change_rules": 4,
    "move_season": 0.5,
    "start_again": 3,
    "keep_house": 3,
    "remake_board": 0.3,
}


def simulate(deploy, seed, steps=120):
    simulation = Simulation(deploy, seed)
    try:
        simulation.run(steps)
    except Exception as error:
        rules = {name: board.rules for name, board in simulation.model.boards.items()}
        error.add_note("\n".join(["The last steps:", *simulation.history[-12:], f"Rules: {rules}"]))
        error.add_note(f"Replay it with LAURELS_TEST_SEEDS={seed}:{seed + 1}")
        raise
    finally:
        simulation.deployment.close()


class Simulation:
    def __init__(self, deploy, seed):
        self.random = Random(seed)
        self.clock = Clock(f"{self.random.choice(choices.STARTS)}T09:00:00Z")
        self.deployment = deploy(self.clock)
        self.model = Model(self.clock)
        self.players = choices.PLAYERS[: self.random.choice([4, 12, 12, 40])]
        self.ids = (f"r{number}" for number in count())
        self.ever_stored = {name: [] for name in BOARDS}
        self.history = []

    def run(self, steps):
        for name in BOARDS:
            self.make_board(name)
        for _ in range(steps):
            (step,) = self.random.choices(list(STEPS), list(STEPS.values()))
            name = BOARDS[self.random.random() < 0.2]
            self.clock.advance(seconds=self.random.choice([1, 1, 60, 600]))
            getattr(self, step)(name)
            # Not after every step: a ranking must also be right when it has been left to fall behind.
            if self.random.random() < 0.4:
                self.compare_some(name)
                self.deployment.engine.check()
        self.compare_all()
        self.note("delete_derived")
        self.deployment.delete_derived()
        self.compare_all()

    def note(self, *what):
        self.history.append(f"  {self.clock():%Y-%m-%dT%H:%M:%S} {' '.join(map(str, what))}")

    def call(self, kind, **fields):
        self.note(kind.__name__, fields)
        return self.deployment.call(kind, **fields)

    def anyone(self):
        return self.random.choice(self.players)

    def set_board(self, name, **changes):
        agree(
            f"SetBoard {changes}",
            lambda: self.call(SetBoard, board=name, **changes) and None,
            lambda: self.model.set_board(name, **changes),
        )

    def make_board(self, name):
        self.set_board(name, **choices.rules(self.random), seasons=choices.seasons(self.random, self.clock()))

    def remake_board(self, name):
        self.call(DeleteBoard, board=name)
        del self.model.boards[name]
        self.ever_stored[name] = []
        self.make_board(name)

    def change_rules(self, name):
        board = self.model.boards[name]
        changes = dict(some(self.random, list(choices.rules(self.random).items()), 1, 3))
        if "decimals" in changes:
            changes["decimals"] += board.rules["decimals"] if board.rules["decimals"] < 5 else 0
            changes["decimals"] = max(changes["decimals"], board.rules["decimals"])
        self.set_board(name, rewrite=not board.reports or self.random.random() < 0.8, **changes)

    def move_season(self, name):
        self.set_board(name, rewrite=True, seasons=choices.seasons(self.random, self.model.now()))

    def new_report(self, name, imported=False):
        rules = self.model.boards[name].rules
        return choices.report(self.random, rules, self.model.now(), self.anyone(), next(self.ids), imported)

    def old_report(self, name):
        """One that was stored before; now and then with another score or time."""
        reports = [r for r in self.ever_stored[name] if not r.untimed and self.can_send(name, r.sent)]
        if not reports:
            return self.new_report(name)
        sent = dict(self.random.choice(reports).sent)
        if self.random.random() < 0.15 and "score" in sent:
            sent["score"] += 1
        elif self.random.random() < 0.15:
            sent["at"] = "1960-01-01T00:00:01Z"
        return sent

    def can_send(self, name, sent):
        """A retry outlives the rules that it was made for, but a new report must fit today's."""
        board = self.model.boards[name]
        needs = [board.rules["weights"], board.rules["tiebreak"], board.rules["sum_over"] == "part"]
        fits = [bool(need) for need in needs] == [field in sent for field in ("metrics", "tiebreak", "part")]
        return fits or board.find(sent["player"], sent["id"])

    def model_submit(self, name, sent, imported=False, now=None):
        status, report = self.model.submit(name, sent, imported, now)
        if status != "duplicate":
            self.ever_stored[name].append(report)
        return status, report

    def model_submit_each(self, name, reports, imported=False):
        counts, refusals = Counter(counted=0, duplicate=0, held=0, late=0), {}
        now = self.model.now()
        for index, sent in enumerate(reports):
            try:
                status, report = self.model_submit(name, sent, imported, now)
            except Refused as refusal:
                refusals[index] = refusal.args
                continue
            counts[status] += 1
            if status == "counted" and not imported:
                counts["late"] += bool(submitted(self.model, name, status, report)["late"])
        return dict(counts), refusals

    def submit(self, name, sent):
        agree(
            f"Submit {sent}",
            lambda: self.call(Submit, board=name, **sent),
            lambda: submitted(self.model, name, *self.model_submit(name, sent)),
        )

    def report(self, name):
        self.submit(name, self.new_report(name))

    def retry(self, name):
        self.submit(name, self.old_report(name))

    def several_reports(self, name):
        reports = [self.new_report(name) for _ in range(self.random.choice([2, 5, 20]))]
        reports += [self.old_report(name), self.random.choice(reports)][: self.random.randint(0, 2)]
        self.random.shuffle(reports)
        return reports

    def group_commit(self, name):
        """Separate requests that share a commit, as under load. Each reply shows the whole commit."""
        engine, reports = self.deployment.engine, self.several_reports(name)
        self.note("group_commit", name, reports)
        jobs = [engine.enqueue(checked(Submit, {"board": name, **sent})) for sent in reports]
        engine.flush()
        outcomes, now = [], self.model.now()
        for sent in reports:
            try:
                outcomes.append(self.model_submit(name, sent, now=now))
            except Refused as refusal:
                outcomes.append(refusal)

        def expected(outcome):
            return outcome if isinstance(outcome, Refused) else submitted(self.model, name, *outcome)

        for job, outcome in zip(jobs, outcomes, strict=True):
            agree(f"Grouped {job.request}", partial(engine.reply, job), partial(expected, outcome))

    def batch(self, name):
        reports = self.several_reports(name)
        got = self.call(SubmitBatch, board=name, scores=reports)
        counts, refusals = self.model_submit_each(name, reports)
        same_refusals(got.refused, refusals)
        same("SubmitBatch", {status: getattr(got, status) for status in counts}, counts)

    def load(self, name):
        board = self.model.boards[name]
        rows = [self.new_report(name, imported=True) for _ in range(self.random.choice([1, 6, 25]))]
        options = {"replace": self.random.random() < 0.15, "skip_bad": self.random.random() < 0.7}
        like_these = [r for r in board.reports if r.backfill and r.sent.keys() == rows[0].keys()]
        repeats = [r.sent for r in like_these if (r.at or r.untimed) and type(r.sent.get("score")) is int]
        rows += repeats[:2]
        # Whoever makes the columns works out a weighted score.
        scored = [
            row if "score" in row else row | {"score": int(board.weighed(row["metrics"]))} for row in rows
        ]
        self.note("load", name, options, rows)
        got = Board(self.deployment, name).load(scored, batch_rows=self.random.choice([4, 100]), **options)

        before = deepcopy((self.model.boards, self.model.players, self.model.last_stamp, self.ever_stored))
        if options["replace"]:
            self.model.boards[name], self.ever_stored[name] = naive.Board(board.rules), []
        counts, refusals = self.model_submit_each(name, rows, imported=True)
        same_refusals(got.refusals, refusals)
        same("load: stored", got.stored, options["skip_bad"] or not refusals)
        if got.stored:
            del counts["late"]
            same("load", {status: getattr(got, status) for status in counts}, counts)
        else:
            self.model.boards, self.model.players, self.model.last_stamp, self.ever_stored = before

    def review(self, name):
        reports = self.ever_stored[name]
        held = [report for report in self.model.boards[name].reports if report.status == "held"]
        if not reports:
            return
        report = self.random.choice(held if held and self.random.random() < 0.6 else reports)
        approves = self.random.random() < (0.7 if report.status == "held" else 0.1)
        kind, status = (Approve, "counted") if approves else (Void, "void")
        agree(
            f"{kind.__name__} {report}",
            lambda: self.call(kind, board=name, player=report.player, id=report.id),
            lambda: stored(
                self.model.boards[name], self.model.review(name, report.player, report.id, status)
            ),
        )

    def change_player(self, name):
        player, change = self.anyone(), choices.player_change(self.random)
        self.call(SetPlayer, player=player, **change)
        self.model.set_player(player, **change)

    def change_friends(self, name):
        player, friends = self.anyone(), some(self.random, self.players, most=12)
        if self.random.random() < 0.5:
            self.call(SetFriends, player=player, friends=friends)
            self.model.set_friends(player, friends)
        else:
            remove = some(self.random, sorted(self.model.players), most=3)
            self.call(ChangeFriends, player=player, add=friends, remove=remove)
            self.model.set_friends(player, self.model.player(player).friends | set(friends))
            self.model.player(player).friends -= set(remove)

    def erase(self, name):
        if (player := self.anyone()) in self.model.players:
            self.call(ErasePlayer, player=player)
            self.model.erase(player)

    def pass_time(self, name):
        board = self.model.boards[name]
        today = period_of_day(board.rules, "daily", board.day(self.clock()))
        if self.random.random() < 0.4:
            # The next step adds a second or more, which often lands exactly on an end or a finish.
            self.clock.now = today.end + timedelta(seconds=self.random.choice([-2, -1, -1, 599, 3599]))
        else:
            self.clock.advance(hours=self.random.choice([1, 1, 3, 7, 7, 24, 24, 24 * 4]))

    def step_back(self, name):
        """Time is known to have passed only as far as the last stamp, so take one first."""
        self.report(name)
        if self.model.last_stamp >= self.clock():
            self.clock.advance(minutes=-self.random.choice([1, 90, 60 * 26]))

    def keep_house(self, name):
        self.note("keep_house")
        self.deployment.engine.housekeeper.keep_house()

    def start_again(self, name):
        way = self.random.choice(["restart", "restart", "crash", "crash", "delete_derived", "rebuild"])
        self.note(way)
        if way == "rebuild":
            self.deployment.call(Rebuild)
        else:
            getattr(self.deployment, way)()

    def periods_to_read(self, window):
        if window == "all":
            return ["current"]
        if window == "season":
            return ["current", "previous", "spring", "summer", "autumn"]
        days = [self.model.now().date() - timedelta(days=back) for back in (-1, 1, 2, 3, 5, 8, 35)]
        return ["current", "current", "previous", *map(str, days)]

    def compare_some(self, name):
        comparison = Comparison(self.deployment, self.model)
        window = self.random.choice(self.model.boards[name].rules["windows"])
        self.compare_period(comparison, name, window, self.random.choice(self.periods_to_read(window)))
        if (player := self.anyone()) in self.model.players:
            comparison.player(player)
            comparison.reports_of(name, player, **self.paging())
        comparison.held(name, **self.paging())

    def compare_all(self):
        comparison = Comparison(self.deployment, self.model)
        for name, board in self.model.boards.items():
            comparison.every_report(name)
            for window in board.rules["windows"]:
                comparison.periods(name, window, self.ever_stored[name])
                for period in dict.fromkeys(self.periods_to_read(window)):
                    self.compare_period(comparison, name, window, period)
        for player in self.model.players:
            comparison.player(player)
        self.deployment.engine.check()

    def paging(self):
        return {"limit": self.random.choice([1, 3, 100]), "offset": self.random.choice([0, 0, 1, 2, 7])}

    def compare_period(self, comparison, name, window, period):
        random, rules = self.random, self.model.boards[name].rules
        whole = {"board": name, "window": window, "period": period, "segment": None, "details": False}
        if not comparison.read(Top, KEY, whole, limit=100, offset=0):
            return
        for attr in rules["segments"]:
            comparison.read(
                Segments, NO_KEY, whole, attr=attr, combine=random.choice(["sum", "mean"]), **self.paging()
            )
        segments = [f"{attr}:{random.choice(choices.ATTRS[attr])}" for attr in rules["segments"]]
        for segment in [None, *some(random, segments, most=1)]:
            where = whole | {"segment": segment, "details": random.random() < 0.4}
            viewers = [KEY, NO_KEY, *some(random, sorted(self.model.players), most=1)]
            comparison.read(Top, random.choice(viewers), where, **self.paging())
            for player in random.sample(self.players, 2):
                own = [KEY, player] if player in self.model.players else [KEY]
                comparison.read(Rank, random.choice(viewers + own), where, player=player)
                comparison.read(
                    Around, random.choice(viewers + own), where, player=player, span=random.randint(0, 4)
                )
                comparison.read(Friends, random.choice(own), where, player=player, **self.paging())
            comparison.read(Ranks, KEY, where, players=some(random, [*self.players, "nobody"], most=8))
            tiebreak = {"tiebreak": random.randint(-1, 1)} if rules["tiebreak"] else {}
            comparison.read(RankOfScore, NO_KEY, where, score=random.randint(-3, 6), **tiebreak)
            comparison.histogram(where, random.choice([1, 3, 20]))
            comparison.export(where)


def same_refusals(got, codes_by_index):
    expected = {index: codes[0] for index, codes in codes_by_index.items()}
    expected |= {r.index: r.code for r in got if r.code in codes_by_index.get(r.index, ())}
    same("refusals", {refusal.index: refusal.code for refusal in got}, expected)
