"""What happens when a run diverges: find the layer that went first, and go back an epoch."""

import copy
import math
import warnings
from collections.abc import Callable, Collection

import numpy as np

from localrules.backend import Array
from localrules.rules import Rule
from localrules.state import find
from localrules.training.history import History
from localrules.training.learner import Learner, broken
from localrules.training.task import Task


class Diverged(RuntimeError):
    """Training blew up. `history` holds the epochs before, and the rule has their weights."""

    def __init__(self, message: str, history: History | None = None) -> None:
        super().__init__(message)
        self.history = history


class Checkpoint:
    """A copy of a rule and its learner, as they stand before an epoch."""

    def __init__(self, rule: Rule, learner: Learner) -> None:
        self.arrays = find(rule)
        self.saved, self.rule, self.learner = copy.deepcopy((self.arrays, rule, learner))

    def restore(self, runs: Collection[int], stacked: bool) -> None:
        for array, saved in zip(self.arrays, self.saved, strict=True):
            for run in runs:
                array[run if stacked else ...] = saved[run if stacked else ...]

    def first_to_break(
        self, task: Task, order: Array, epoch: int, runs: set[int]
    ) -> dict[int, int]:
        """Replay the epoch on the copy, checking every step: the first broken layer of each run."""
        layers = self.rule.layers
        first: dict[int, int] = {}
        steps = self.learner.epoch(task, order, epoch)
        while True:
            state = broken(layers)
            first |= {
                run: int(state[:, run].argmax()) for run in runs - set(first) if state[:, run].any()
            }
            if len(first) == len(runs) or next(steps, "end"):
                return first


def guarded_epoch(
    rule: Rule,
    learner: Learner,
    task: Task,
    order: Array,
    epoch: int,
    history: History,
    tick: Callable[[], object],
) -> dict[str, np.ndarray]:
    """Learn for one epoch and score it. A run that diverges goes back to where it was."""
    before = Checkpoint(rule, learner)
    with np.errstate(all="ignore"):
        for _ in learner.epoch(task, order, epoch):
            tick()
        scores = {} if learner.rule.budget else task.scores(rule)
        failed = failed_runs(rule, scores) - set(history.diverged)
        before.restore(failed | set(history.diverged), bool(rule.net.runs))
        first = before.first_to_break(task, order, epoch, failed) if failed else {}
    for run in sorted(failed):
        message = explain(rule, first.get(run), history.epochs + 1)
        history.diverged[run] = f"Run {run} of {message}" if rule.net.runs else message
        if len(history.diverged) == math.prod(rule.net.runs):
            raise Diverged(message, history)
        warnings.warn(history.diverged[run], stacklevel=3)
    return scores


def explain(rule: Rule, layer: int | None, epoch: int) -> str:
    where = "the output" if layer is None else f"layer {layer + 1}, {rule.layers[layer]},"
    return (
        f"{rule.name} diverged: {where} blew up in epoch {epoch}. The weights are back to what "
        "they were before that epoch. Lower the learning rate, or scale the data down."
    )


def failed_runs(rule: Rule, scores: dict[str, np.ndarray]) -> set[int]:
    sound = np.isfinite(list(scores.values())).all(axis=0) & ~broken(rule.layers).any(axis=0)
    return set(np.flatnonzero(~sound).tolist())
