"""The step, the loop around it, optimisers, schedules, and the record that they keep."""

from localrules.training.divergence import Diverged
from localrules.training.history import History
from localrules.training.loop import train
from localrules.training.optimisers import SGD, Adam, Momentum, Optimiser
from localrules.training.record import TrainingState
from localrules.training.task import Task
from localrules.training.trainer import Trainer

__all__ = [
    "SGD",
    "Adam",
    "Diverged",
    "History",
    "Momentum",
    "Optimiser",
    "Task",
    "Trainer",
    "TrainingState",
    "train",
]
