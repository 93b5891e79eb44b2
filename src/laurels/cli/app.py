"""The tree of commands, in the order that `--help` shows them."""

from collections.abc import Callable
from typing import Literal

from cyclopts import App, Group, Parameter

from laurels.cli import (
    audit,
    awards,
    boards,
    digests,
    keys,
    leagues,
    members,
    players,
    reports,
    serve,
    standings,
    transfer,
    upkeep,
    webhooks,
    worker,
)


def completion(shell: Literal["bash", "zsh", "fish", "powershell"], /) -> None:
    """Print a shell's completion script.

    Args:
        shell: Load it with, for instance: source <(laurels completion bash)
    """
    print(app.generate_completion(shell=shell))


SECTIONS: dict[str, list[Callable[..., None] | App]] = {
    "Write": [
        boards.app,
        reports.submit,
        reports.submit_many,
        reports.submit_together,
        transfer.import_,
        transfer.import_friends,
        players.app,
        members.app,
    ],
    "Read": [
        standings.top,
        standings.rank,
        standings.around,
        standings.friends,
        leagues.league,
        leagues.groups,
        standings.ranks,
        standings.rank_of_score,
        standings.segments,
        standings.histogram,
        standings.periods,
        standings.search,
        standings.history,
        standings.standings,
        transfer.export,
    ],
    "Moderate": [
        reports.reports,
        reports.held,
        reports.approve,
        reports.correct,
        reports.void,
        reports.unvoid,
        audit.audit,
    ],
    "Reward": [awards.awards, awards.claim, awards.settle, awards.winners],
    "Notify": [digests.app, webhooks.app, worker.worker],
    "Run": [
        serve.serve,
        keys.app,
        upkeep.backup,
        upkeep.restore,
        upkeep.verify,
        upkeep.rebuild,
        upkeep.compact,
        upkeep.clock,
        completion,
    ],
}

app = App(
    name="laurels",
    help="Leaderboards with durable scores and exact ranks.\n\n"
    "Try: laurels import steps steps.csv && laurels top steps",
    help_format="plaintext",
    default_parameter=Parameter(negative=()),
    # Failures are left to `main`.
    exit_on_error=False,
    print_error=False,
    suppress_keyboard_interrupt=False,
    result_action="return_value",
)

for section, (title, commands) in enumerate(SECTIONS.items()):
    group = Group(title, sort_key=section)
    for position, command in enumerate(commands):
        if isinstance(command, App):
            command.group, command.sort_key = (group,), position
            app.command(command)
        else:
            app.command(command, group=group, sort_key=position)
app["--help"].group = app["--version"].group = (Group("About", sort_key=len(SECTIONS)),)
