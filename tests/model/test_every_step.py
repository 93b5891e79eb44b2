import pytest

from tests.model.every_step import OPERATIONS, strike_every_step
from tests.model.storage import Fault

# A step that each operation must get to, so that one which does nothing cannot pass.
MUST_REACH = {
    "import": "rename",
    "replacing import": "rename",
    "snapshot": "rename",
    "restart": "rename",
    "rebuild": "remove",
    "digest": "posted",
}
# To save time, the longest operations get only two of the four faults.
LONG = {"digest", "second compaction"}
CASES = [
    (operation, fault)
    for operation in OPERATIONS
    for fault in ([Fault.KILL, Fault.FAILURE] if operation in LONG else Fault)
]


@pytest.mark.parametrize("back_end", ["sqlite"])
@pytest.mark.parametrize(("operation", "fault"), CASES)
def test_a_fault_at_any_step_loses_nothing_and_repeats_nothing(operation, fault, deploy):
    assert MUST_REACH.get(operation, "committed") in strike_every_step(deploy, operation, fault, seed=1)
