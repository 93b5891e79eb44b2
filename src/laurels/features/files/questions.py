"""Making an import's questions. An option is advised only through `answer`, so every caller can offer it."""

from typing import Any

from laurels.api.errors import Error
from laurels.api.questions import NOTHING_STORED, Answer, Question
from laurels.api.transfer import Import


def shown(cell: object) -> str:
    """A cell for a message: quoted, short, and with control characters spelled out."""
    text = str(cell)
    return repr(text if len(text) <= 60 else f"{text[:60]}…")


def answer(label: str, /, **options: Any) -> Answer:
    """`label` is a statement that can follow "If". An option or rule whose value is `...` is the caller's."""
    needs = next((name for name, value in options.items() if value is ...), None)
    given = {name: value for name, value in options.items() if name != needs}
    rules = {name: given.pop(name) for name in [*given] if name not in Import.__struct_fields__}
    return Answer(label, given | ({"rules": rules} if rules else {}), needs)


def asking(code: str, text: str, *answers: Answer, hint: str = "") -> Error:
    question = Question(text, [*answers], hint)
    error = Error(code, question.worded(outcome=NOTHING_STORED))
    error.question = question
    return error


def other_sheets(names: list[str], kind: str) -> list[Answer]:
    """`kind` is `sheet` or `list`."""
    if len(names) > 5:
        return [answer(f"The rows are in another {kind}, such as {shown(names[0])}", sheet=...)]
    return [answer(f"The rows are in the {kind} {shown(name)}", sheet=name) for name in names]
