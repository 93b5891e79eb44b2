"""Random writes, sent to the engine and to the model.

A write that is answered must be kept. One that a fault cuts short must have happened wholly or not at all.
The model then follows whichever it was.
"""

from contextlib import suppress
from datetime import timedelta
from functools import partial

from msgspec.structs import replace

from laurels.api.boards import DeleteBoard, SetBoard
from laurels.api.errors import Error
from laurels.api.players import ChangeFriends, ErasePlayer, SetFriends, SetPlayer
from laurels.api.reports import Approve, Correct, Submit, SubmitBatch, SubmitTogether, Unvoid, Void
from tests.model import calls, choices, internals
from tests.model.answers import is_uncounted, late_windows, place_in_tie, stored
from tests.model.choices import some
from tests.model.compare import agree, replied, same, same_counts
from tests.model.facts import engine_facts, model_facts
from tests.model.machine import Failed
from tests.model.naive import Refused, listed


class Writes:
    """The part of `Simulation` that writes. A method that takes only a board's name is one of its steps."""

    def anyone(self):
        return self.random.choice(self.players)

    def write(self, what, ask_engine, ask_model, *, compare=None, persists=False):
        """If it `persists`, it is always sent again after a fault. Otherwise it only sometimes is."""
        while True:
            self.note(*what)
            try:
                with self.machine.at_risk():
                    reply = ask_engine()
            except Failed:
                self.settle(what, ask_model)
                if persists or self.random.random() < 0.6:
                    continue
                return
            except Error as error:
                reply = error
            if compare and not isinstance(reply, Error):
                compare(reply, ask_model())
            else:
                agree(str(what), partial(replied, reply), ask_model)
            if self.random.random() > 0.05:
                return
            self.note("the reply is lost")
            if self.random.random() < 0.3:
                self.kill()

    def settle(self, what, change_model=None):
        """After a fault, the engine has what the model has: as it is, or else after `change_model`."""
        facts = engine_facts(self.deployment, self.players)
        if change_model and facts != model_facts(self.model):
            with suppress(Refused):
                change_model()
        same(f"What is stored after {what}", facts, model_facts(self.model))

    def request(self, kind, ask_model, *, compare=None, persists=False, **fields):
        call = partial(self.deployment.call, kind, **fields)
        self.write((kind.__name__, fields), call, ask_model, compare=compare, persists=persists)

    def change(self, kind, change_model, *, persists=False, **fields):
        """A request whose reply is not compared. Later reads check its effect."""
        call = partial(self.deployment.call, kind, **fields)
        self.write((kind.__name__, fields), lambda: call() and None, change_model, persists=persists)

    def set_board(self, name, **rules):
        board = self.model.boards.get(name)
        if board and rules.get("history", 1000) < board.rules["history"]:
            rules["rewrite"] = True  # Whether it is needed rests on an estimate.
        # The stored rules would not show whether finished periods had been given the present tiers.
        persists = not board or (rules.get("rewrite") and "tiers" in rules)
        self.change(
            SetBoard, partial(self.model.set_board, name, **rules), persists=persists, board=name, **rules
        )

    def make_board(self, name, **rules):
        seasons = choices.seasons(self.random, self.clock())
        self.set_board(name, **choices.rules(self.random, self.retaining) | rules, seasons=seasons)

    def delete_board(self, name):
        self.change(DeleteBoard, partial(self.model.delete_board, name), persists=True, board=name)

    def remake_board(self, name):
        self.delete_board(name)
        self.make_board(name)

    def some_rules(self, name):
        rules = dict(some(self.random, list(choices.rules(self.random, self.retaining).items()), 1, 3))
        if "decimals" in rules:
            rules["decimals"] = max(rules["decimals"], self.model.boards[name].rules["decimals"])
        return rules

    def change_rules(self, name):
        self.set_board(name, rewrite=self.random.random() < 0.8, **self.some_rules(name))

    def change_windows(self, name):
        windows = self.model.boards[name].rules["windows"]
        toggled = self.random.choice([self.random.choice(windows), self.random.choice(choices.WINDOWS)])
        windows = [each for each in windows if each != toggled] if toggled in windows else [*windows, toggled]
        self.set_board(name, rewrite=self.random.random() < 0.9, windows=windows or ["all"])

    def raise_decimals(self, name):
        self.set_board(name, decimals=min(self.model.boards[name].rules["decimals"] + 1, 6))

    def move_season(self, name):
        self.set_board(name, rewrite=True, seasons=choices.seasons(self.random, self.model.now()))

    def new_report(self, name, imported=False):
        rules = self.model.boards[name].rules
        return choices.report(self.random, rules, self.model.now(), self.anyone(), next(self.ids), imported)

    def old_report(self, name):
        """A report that was stored before, sometimes with another score or time."""
        ever_stored = self.model.boards[name].ever_stored
        reports = [r for r in ever_stored if not r.untimed and self.can_send(name, r.sent)]
        if not reports:
            return self.new_report(name)
        sent = dict(self.random.choice(reports).sent)
        if self.random.random() < 0.15 and "score" in sent:
            sent["score"] += 1
        elif self.random.random() < 0.15 and "outcome" in sent:
            sent["outcome"] = "WD"
        elif self.random.random() < 0.15 and isinstance(sent.get("tiebreak"), list):
            sent["tiebreak"] = [*sent["tiebreak"][:-1], 7]
        elif self.random.random() < 0.15 and "part" in sent:
            sent["part"] = "D"
        elif self.random.random() < 0.15 and "metrics" in sent:
            sent["metrics"] = {name: value + 1 for name, value in sent["metrics"].items()}
        elif self.random.random() < 0.15:
            sent["at"] = "1960-01-01T00:00:01Z"
        return sent

    def can_send(self, name, sent):
        """A stored report can be sent again under any rules. Any other must fit the present ones."""
        board = self.model.boards[name]
        return self.fits(board, sent) or "outcome" in sent or board.find(sent["player"], sent["id"])

    def fits(self, board, sent):
        needs = [board.rules["weights"], board.rules["tiebreak"], board.rules["sum_over"] == "part"]
        fits = [bool(need) for need in needs] == [field in sent for field in ("metrics", "tiebreak", "part")]
        return fits and len(listed(board.rules["tiebreak"])) == len(listed(sent.get("tiebreak")))

    def several_reports(self, name):
        reports = [self.new_report(name) for _ in range(self.random.choice([2, 5, 15]))]
        reports += [self.old_report(name), self.random.choice(reports)][: self.random.randint(0, 2)]
        self.random.shuffle(reports)
        return reports

    def model_outcomes(self, name, reports, **how):
        """Yields each report's status and stored form, or its refusal."""
        now = self.model.begin_commit()
        for sent in reports:
            try:
                yield self.model.submit(name, sent, now=now, **how)
            except Refused as refusal:
                yield refusal

    def submit(self, name, sent):
        sent = self.addressed(name, sent)
        self.request(Submit, lambda: self.model_replies([sent])[0], **sent)

    def addressed(self, name, sent):
        return {"board": name, **sent, "passed": self.random.random() < 0.3}

    def model_replies(self, call):
        (outcome,) = calls.commit(self.model, [call])
        if isinstance(outcome, Refused):
            raise outcome
        return outcome()

    def some_call(self, name):
        """A few reports for any boards, some with an `if_reports`, which is usually right."""
        call = []
        for _ in range(self.random.randint(1, 4)):
            board = self.random.choice([name, *sorted(self.model.boards)])
            make = self.old_report if self.random.random() < 0.1 else self.new_report
            call.append(sent := self.addressed(board, make(board)))
            if self.random.random() < 0.4:
                count = self.model.boards[board].reports_ever(sent["player"])
                sent["if_reports"] = count + (self.random.random() < 0.1)
        return call

    def together(self, name):
        call = self.some_call(name)
        self.request(SubmitTogether, lambda: {"results": self.model_replies(call)}, scores=call)

    def report(self, name):
        self.submit(name, self.new_report(name))

    def retry(self, name):
        self.submit(name, self.old_report(name))

    def group_commit(self, name):
        """Separate requests that share a commit, as under load. Each standing shows the whole commit."""
        group = [[self.addressed(name, sent)] for sent in self.several_reports(name)]
        if self.random.random() < 0.3:
            group[3:] = [self.some_call(name) for _ in range(3)]
            group.append(self.random.choice(group))
            self.random.shuffle(group)

        def expected(call, outcome):
            if isinstance(outcome, Refused):
                return outcome
            return outcome()[0] if len(call) == 1 else {"results": outcome()}

        def compare(replies, outcomes):
            for call, reply, outcome in zip(group, replies, outcomes, strict=True):
                agree(f"Grouped {call}", partial(replied, reply), partial(expected, call, outcome))

        ask_engine = partial(internals.submit_in_one_commit, self.deployment, group)
        ask_model = partial(calls.commit, self.model, group)
        self.write(("group_commit", group), ask_engine, ask_model, compare=compare)

    def batch(self, name, reports=None):
        reports = reports or self.several_reports(name)

        def compare(got, outcomes):
            with_uncounted = replace(got, counted=got.counted + got.uncounted)
            same_counts("SubmitBatch", with_uncounted, got.refused, outcomes)
            counted = [each[1] for each in outcomes if not isinstance(each, Refused) and each[0] == "counted"]
            same("uncounted", got.uncounted, sum(is_uncounted(self.model, name, each) for each in counted))
            same("late", got.late, sum(bool(late_windows(self.model, name, report)) for report in counted))

        ask_model = lambda: list(self.model_outcomes(name, reports))  # noqa: E731
        self.request(SubmitBatch, ask_model, compare=compare, board=name, scores=reports)

    def review(self, name):
        board = self.model.boards[name]
        if not board.ever_stored:
            return
        held = [report for report in board.reports if report.status == "held"]
        report = self.random.choice(held if held and self.random.random() < 0.6 else board.ever_stored)
        voided = [each for each in board.reports if each.status == "void"]
        if voided and self.random.random() < 0.3:
            return self.restore(name, self.random.choice(voided))
        self.review_report(name, report, self.random.random() < (0.7 if report.status == "held" else 0.1))

    def correct(self, name):
        model, board = self.model, self.model.boards[name]
        if reports := [each for each in board.reports if not each.outcome and self.fits(board, each.sent)]:
            old, number = self.random.choice(reports), self.random.randint(-2, 5)
            right = {"metrics": {"likes": number}} if old.metrics else {"score": number}
            ask_model = lambda: stored(board, model.correct(name, old.player, old.id, **right))  # noqa: E731
            self.request(Correct, ask_model, board=name, player=old.player, id=old.id, **right)

    def restore(self, name, report):
        model, board = self.model, self.model.boards[name]
        ask_model = lambda: stored(board, model.restore(name, report.player, report.id))  # noqa: E731
        self.request(Unvoid, ask_model, board=name, player=report.player, id=report.id)

    def review_report(self, name, report, approves):
        model, board = self.model, self.model.boards[name]
        kind, status = (Approve, "counted") if approves else (Void, "void")
        ask_model = lambda: stored(board, model.review(name, report.player, report.id, status))  # noqa: E731
        self.request(kind, ask_model, board=name, player=report.player, id=report.id)

    def change_player(self, name):
        change = choices.player_change(self.random)
        if "attrs" in change and self.random.random() < 0.25:
            change["since"] = self.model.now() - timedelta(hours=self.random.choice([0, 5, 30, 100]))
        self.set_player(self.anyone(), **change)

    def set_player(self, player, **change):
        change_model = partial(self.model.set_player, player, **change)
        self.change(SetPlayer, change_model, persists="since" in change, player=player, **change)

    def set_friends(self, player, friends):
        self.change(
            SetFriends, partial(self.model.set_friends, player, friends), player=player, friends=friends
        )

    def change_friends(self, name):
        model, player, friends = self.model, self.anyone(), some(self.random, self.players, most=12)
        if self.random.random() < 0.5:
            self.set_friends(player, friends)
        else:
            change = {"add": friends, "remove": some(self.random, sorted(model.players), most=3)}
            self.change(
                ChangeFriends, partial(model.change_friends, player, **change), player=player, **change
            )

    def erase(self, name, player=None):
        player = player or self.anyone()
        self.change(ErasePlayer, partial(self.model.erase, player, place_in_tie), player=player)
