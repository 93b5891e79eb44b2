"""Friend lists, and the boards made from them."""

from laurels.features.friends import lists
from laurels.store import Feature

FEATURE = Feature(
    quick_reads=[lists.friend_board],
    reads=[lists.get_friends],
    commands=[lists.set_friends, lists.change_friends],
    erase=lists.erase_list,
)
