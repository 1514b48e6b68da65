"""The list of steps, in the order in which a repair takes them."""

from fitgate.repair.steps.base import Step
from fitgate.repair.steps.impute import Impute
from fitgate.repair.steps.read import Read
from fitgate.repair.steps.rebalance import Rebalance
from fitgate.repair.steps.reselect import Reselect
from fitgate.repair.steps.select import Select
from fitgate.repair.steps.set_aside import SetAside

STEPS: list[type[Step]] = [
    Read,
    SetAside,
    Select,
    Impute,
    Rebalance,
    Reselect,
]
