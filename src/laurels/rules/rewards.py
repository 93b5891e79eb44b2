"""The rewards of a board's tiers, and which rules allow a tier's `reward` and `division`."""

from typing import Any

import msgspec

from laurels.api.boards import Rules, Tier
from laurels.api.errors import Error
from laurels.api.reports import encoded_meta
from laurels.api.values import decode_meta
from laurels.rules.first_window import check_first_window, check_stays_first


def has_rewards(tiers: list[Tier]) -> bool:
    return any(tier.reward is not None for tier in tiers)


def with_plain_rewards(tiers: list[Tier]) -> list[Tier]:
    """Copies of the tiers, whose rewards are as they will be read back from the ledger."""
    return [msgspec.structs.replace(tier, reward=_plain(tier)) for tier in tiers]


def check_rewards(old: Rules, new: Rules) -> None:
    if has_rewards(new.tiers):
        if has_rewards(old.tiers):
            check_stays_first(old, new, "A reward")
        check_first_window(new, "A reward")
    for place, tier in enumerate(new.tiers if new.tiers != old.tiers else ()):
        for earlier in new.tiers[:place] if tier.reward is not None else ():
            if _covers(earlier, tier, new):
                raise Error(
                    "invalid",
                    f"Nobody can win the tier {tier.name!r:.80}, since a player has only the first tier "
                    f"that they reach, and {earlier.name!r:.80} covers it. List it before that one.",
                )


def check_divisions(old: Rules, new: Rules) -> None:
    """A new `league` applies from the next period, so the tiers may also name the divisions of the old."""
    if (new.tiers, new.league) == (old.tiers, old.league):
        return
    known = {name: None for rules in (new, old) if rules.league for name in rules.league.divisions}
    for tier in new.tiers:
        if tier.division is not None and tier.division not in known:
            remedy = f"Use one of {', '.join(known)}." if known else "Set `league`, or leave it out."
            raise Error(
                "invalid",
                f"The tier {tier.name!r:.80} names the division {tier.division!r:.80}, "
                f"which the board does not have. {remedy}",
            )


def _covers(wide: Tier, narrow: Tier, rules: Rules) -> bool:
    """Whether every ranked player who reaches `narrow` also reaches `wide`."""
    if wide.division not in (None, narrow.division):
        return False
    if wide.top_percent is not None:  # It always includes first place.
        is_within = narrow.top_percent is not None and narrow.top_percent <= wide.top_percent
        return is_within or wide.top_percent == 100 or narrow.top_rank == 1
    if wide.score is not None and narrow.score is not None:
        return wide.score <= narrow.score if rules.order == "desc" else wide.score >= narrow.score
    return bool(wide.top_rank and narrow.top_rank and narrow.top_rank <= wide.top_rank)


def _plain(tier: Tier) -> Any:
    reward = decode_meta(encoded_meta(tier.reward, "reward"))
    try:
        if msgspec.msgpack.decode(msgspec.msgpack.encode(reward)) == reward:
            return reward
    except OverflowError:
        pass
    raise Error(
        "invalid",
        f"The reward of the tier {tier.name!r:.80} has a number with more digits than 64 bits hold. "
        "Send that number as text.",
    )
