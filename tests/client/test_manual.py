"""The Python reference is true and whole."""

import inspect
import re
from pathlib import Path

import pytest

import laurels

MANUAL = (Path(__file__).parents[2] / "docs/reference/python.md").read_text()


@pytest.mark.parametrize("example", re.findall(r"```python\n(.*?)```", MANUAL, re.DOTALL), ids=lambda _: "")
def test_an_example_runs(example, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec(example, {})


@pytest.mark.parametrize("facade", [laurels.Database, laurels.Board])
def test_every_method_is_listed(facade):
    methods = [name for name, _ in inspect.getmembers(facade, inspect.isfunction) if name[0] != "_"]
    assert [name for name in methods if f"| `{name}(" not in MANUAL] == []
