"""A task whose inputs have been through a rule's frozen parts once, and are kept in memory."""

import math
from typing import TypeGuard

import numpy as np

from localrules.backend import Array
from localrules.rules import Rule
from localrules.tourbillon.phases import Stage
from localrules.training.task import Task

MOST_BYTES = 2**34


def is_kept(phase: Rule) -> TypeGuard[Stage]:
    return isinstance(phase, Stage) and phase.kept


def check_room(rule: Rule, task: Task, runs: int) -> None:
    rows = runs * (len(task.x_train) + len(task.x_test))
    for phase in filter(is_kept, rule.phases()):
        if (size := rows * phase.net.n_in * task.dtype.itemsize) > MOST_BYTES:
            raise ValueError(
                f"The {phase.name} layer keeps its inputs in memory: {size / 2**30:.0f} GB, where "
                f"the limit is {MOST_BYTES // 2**30}. Use fewer runs, rows or features."
            )


class Kept(Task):
    """`task` as the rule inside `phase` sees it. Scores are that rule's, so it must be the top."""

    def __init__(self, task: Task, rule: Rule, phase: Stage) -> None:
        vars(self).update(vars(task))
        self.x_train, self.x_test = (
            rule.blockwise(phase.encode, x) for x in (task.x_train, task.x_test)
        )
        self.learner = phase.rule
        self.runs = self.xp.arange(math.prod(rule.net.runs))[:, None]

    def take(self, inputs: Array, rows: Array) -> Array:
        """Each run has features of its own."""
        own_rows = inputs.ndim == 3 and not isinstance(rows, slice)
        return inputs[self.runs, rows] if own_rows else inputs[..., rows, :]

    def scores(self, rule: Rule) -> dict[str, np.ndarray]:
        return super().scores(self.learner)
