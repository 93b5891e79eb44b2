"""The model of a commit of calls: single submits, and reports that are stored together or not at all.

A call is a list of reports, each with its `board`. Calls are judged in order. The reports of those that pass
are then stored board by board, which decides their stamps.
"""

from functools import partial

from tests.model.answers import effects, submitted
from tests.model.naive import Refused

_OF_THE_CALL = ("board", "passed", "if_reports")


def commit(model, calls):
    """Returns, for each call, a Refused or a function that gives its replies after the whole commit."""
    now, refusals = model.begin_commit(), {}
    if any(len(call) > 1 or "if_reports" in call[0] for call in calls):
        trial = model
        for index, call in enumerate(calls):
            attempt = trial.copy()
            if codes := [code for sent in call for code in _faults(trial, attempt, sent, now)]:
                refusals[index] = Refused(*codes)
            else:
                trial = attempt
    accepted = [(index, sent) for index, call in enumerate(calls) if index not in refusals for sent in call]
    answers = {}
    for name in dict.fromkeys(sent["board"] for _, sent in accepted):
        for place, (index, sent) in enumerate(accepted):
            try:
                answers[place] = _store(model, sent, now) if sent["board"] == name else answers.get(place)
            except Refused as refusal:
                refusals[index] = refusal

    def replies(index):
        return [answers[place]() for place, (call, _) in enumerate(accepted) if call == index]

    return [refusals.get(index) or partial(replies, index) for index in range(len(calls))]


def _submit(model, sent, now):
    if sent["board"] not in model.boards:
        raise Refused("board_not_found")
    report = {name: value for name, value in sent.items() if name not in _OF_THE_CALL}
    return model.submit(sent["board"], report, now=now)


def _faults(before_the_call, attempt, sent, now):
    try:
        status, _ = _submit(attempt, sent, now)
    except Refused as refusal:
        return refusal.args
    count = before_the_call.boards[sent["board"]].reports_ever(sent["player"])
    return ["precondition_failed"] if status != "duplicate" and sent.get("if_reports", count) != count else []


def _store(model, sent, now):
    status, report = _submit(model, sent, now)
    changes = effects(model, sent["board"], report) if status == "counted" else {}
    return partial(submitted, model, sent["board"], status, report, changes, sent.get("passed"))
