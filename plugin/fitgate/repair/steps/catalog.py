"""The list of steps, in the order in which a repair takes them."""

from fitgate.repair.steps.base import Step
from fitgate.repair.steps.clean_cells import CleanCells
from fitgate.repair.steps.clean_labels import CleanLabels
from fitgate.repair.steps.encode import Encode
from fitgate.repair.steps.give_back import GiveBack
from fitgate.repair.steps.impute import Impute
from fitgate.repair.steps.mark_gaps import MarkGaps
from fitgate.repair.steps.read import Read
from fitgate.repair.steps.rebalance import Rebalance
from fitgate.repair.steps.reselect import Reselect
from fitgate.repair.steps.select import Select
from fitgate.repair.steps.set_aside import SetAside
from fitgate.repair.steps.watch import Watch

STEPS: list[type[Step]] = [
    Read,
    Watch,
    SetAside,
    CleanLabels,
    CleanCells,
    Select,
    MarkGaps,
    Impute,
    GiveBack,
    Rebalance,
    Reselect,
    Encode,
]
