"""Measurements beside their targets, as Markdown."""

import os
import platform
import re
import subprocess
from dataclasses import dataclass
from importlib.metadata import version

import psutil

from tests.programs import postgres_programs, redis_program

PACKAGES = ["laurels", "numba", "httptools", "uvloop", "fastapi", "uvicorn", "redis", "hiredis", "asyncpg"]


@dataclass(frozen=True)
class Target:
    """A bound on our figure, or with `ratio` on ours divided by the peer's."""

    bound: float
    at_most: bool
    ratio: bool


def at_most(bound: float) -> Target:
    return Target(bound, at_most=True, ratio=False)


def at_least(bound: float) -> Target:
    return Target(bound, at_most=False, ratio=False)


def ratio_at_most(bound: float) -> Target:
    return Target(bound, at_most=True, ratio=True)


def ratio_at_least(bound: float) -> Target:
    return Target(bound, at_most=False, ratio=True)


@dataclass(frozen=True)
class Row:
    """A suite may yield any other kind of row that has `cells`."""

    name: str
    ours: float
    peer: float | None = None
    target: Target | None = None

    def cells(self) -> dict[str, str]:
        cells = {"measure": self.name, "ours": figure(self.ours)}
        cells |= dict.fromkeys(["peer", "ratio", "target", "result"], "")
        if self.peer:
            cells |= {"peer": figure(self.peer), "ratio": f"{figure(self.ours / self.peer)}×"}
        if target := self.target:
            value = self.ours / self.peer if target.ratio else self.ours
            met = value <= target.bound if target.at_most else value >= target.bound
            cells["target"] = f"{'≤' if target.at_most else '≥'} {target.bound:g}{'×' * target.ratio}"
            cells["result"] = "met" if met else "**missed**"
        return cells


@dataclass(frozen=True)
class FailedRow:
    """Stands for a measurement that failed, in a suite that can go on."""

    name: str
    reason: str

    def cells(self) -> dict[str, str]:
        return Row(self.name, 0).cells() | {"ours": "", "result": f"**failed:** {self.reason}"}


def figure(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def markdown(rows: list[dict[str, str]]) -> str:
    if not rows:
        return "Nothing was measured."
    lines = [rows[0].keys(), ["---"] * len(rows[0]), *(row.values() for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def describe_machine() -> str:
    """The hardware, and the version of each program that is installed."""
    postgres = postgres_programs()
    programs = [postgres and postgres / "postgres", redis_program()]
    banners = [subprocess.check_output([program, "--version"], text=True) for program in programs if program]
    names = [" ".join(re.match(r"(\w+)\D+([\d.]+)", banner).groups()) for banner in banners]
    packages = ", ".join(f"{package} {version(package)}" for package in PACKAGES)
    return (
        f"{platform.system()} on {os.cpu_count()} {platform.machine()} cores (shared with the load) "
        f"and {psutil.virtual_memory().total / 2**30:.0f} GiB. "
        f"{', '.join([*names, f'Python {platform.python_version()}'])} with {packages}."
    )
