"""The rewards of a board's tiers, and which rules allow them."""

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
