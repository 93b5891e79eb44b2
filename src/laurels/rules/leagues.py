"""Checking the rule `league`."""

from laurels.api.boards import Rules
from laurels.api.errors import Error
from laurels.api.values import checked_text
from laurels.rules.first_window import check_first_window


def check_league(rules: Rules) -> None:
    if (league := rules.league) is None:
        return
    if league.promote + league.demote > league.size:
        raise Error(
            "invalid",
            f"The league would promote {league.promote} and demote {league.demote} of a group of "
            f"{league.size}, which is more than its seats. Lower them, or raise `size`.",
        )
    for place, division in enumerate(league.divisions):
        if checked_text(division, "a division's name") in league.divisions[:place]:
            raise Error("invalid", f"The league lists the division {division!r} twice. List each once.")
    check_first_window(rules, "A league")
    if rules.local_days:
        raise Error(
            "invalid", "A league cannot have `local_days`, since a group must end at one time. Turn that off."
        )
    if rules.grace:
        raise Error(
            "invalid",
            f"A league's `grace` is 0, not {rules.grace}, since players move as soon as a period ends. "
            "Set `grace` to 0, or unset it.",
        )
