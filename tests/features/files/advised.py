"""What the import's source can advise, found by reading it, so that no question is missed."""

import ast
from pathlib import Path

from laurels.features import files, imports
from laurels.features.files.scores import columns

SOURCES = [path for package in (files, imports) for path in Path(package.__file__).parent.rglob("*.py")]


def nodes(kind):
    trees = ((path, ast.parse(path.read_text("utf-8"))) for path in SOURCES)
    return [(path, node) for path, tree in trees for node in ast.walk(tree) if isinstance(node, kind)]


def advised_options():
    """Each option or rule that an answer may hold, with whether its value is left to the caller."""
    calls = [call for _, call in nodes(ast.Call) if getattr(call.func, "id", "") == "answer"]
    keywords = [each for call in calls for each in call.keywords if each.arg]
    found = {(each.arg, getattr(each.value, "value", None) is ...) for each in keywords}
    # These are named by a variable: options that exclude each other, and any that names a column.
    found |= {(name, False) for group in columns._EXCLUSIVE for name in group}
    roles = {*columns.USUAL_NAMES, "parts", "attrs", "ignore"} - {"metrics", "only_window"}
    return found | {(columns._option(role), is_open) for role in roles for is_open in (False, True)}
