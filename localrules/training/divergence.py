"""What happens when a run diverges: find the layer that went first, and go back an epoch."""

import warnings
from collections.abc import Iterator

import numpy as np

from localrules.backend import namespace, to_host
from localrules.layers import Layer
from localrules.rules import Rule
from localrules.rules.runs import arrays_of_runs
from localrules.snapshot import Snapshot
from localrules.training.history import History
from localrules.training.record import state_of

LARGEST_WEIGHT = 1e8
"""Past this a run has diverged, even if tanh keeps its activity finite."""


class Diverged(RuntimeError):
    """Training blew up. `history` holds the epochs before, and the rule has their weights."""

    def __init__(self, message: str, history: History | None = None) -> None:
        super().__init__(message)
        self.history = History() if history is None else history


def set_back_diverged_runs(
    rule: Rule, scores: dict[str, np.ndarray], before: Snapshot, replay: Iterator[None], epoch: int
) -> None:
    """After an epoch: a run that has diverged, now or earlier, goes back to where it was `before`.

    `replay` takes the epoch's steps again. Raises `Diverged` once no run is left.
    """
    runs = state_of(rule).runs
    sound = np.logical_not(broken(rule.layers)).all(axis=0).reshape(-1)
    for score in scores.values():
        sound &= np.isfinite(score)
    failed = [k for k, run in enumerate(runs) if not sound[k] and not run.diverged]
    if failed:
        after = Snapshot(rule)
        before.restore()
        first = first_to_break(rule.layers, replay, failed)
        after.restore()
        for k in failed:
            message = explain(rule, first.get(k), epoch)
            runs[k].diverged = f"Run {k} of {message}" if rule.net.runs else message
            if all(run.diverged for run in runs):
                history = state_of(rule).call.history.copy()  # type: ignore[union-attr]
                history.diverged = reasons(rule)
                raise Diverged(message, history)
            warnings.warn(runs[k].diverged, stacklevel=2)
    if reasons(rule):
        before.restore_runs(arrays_of_runs(rule), reasons(rule))


def reasons(rule: Rule) -> dict[int, str]:
    """For each run that has diverged, what happened."""
    return {k: run.diverged for k, run in enumerate(state_of(rule).runs) if run.diverged}


def first_to_break(layers: list[Layer], steps: Iterator[None], runs: list[int]) -> dict[int, int]:
    """Check after every step: for each of `runs`, the first layer that breaks, if one does."""
    first: dict[int, int] = {}
    for _ in steps:
        state = broken(layers)
        for run in runs:
            if state[:, run].any():
                first.setdefault(run, int(state[:, run].argmax()))
        if len(first) == len(runs):
            break
    return first


def broken(layers: list[Layer]) -> np.ndarray:
    """Whether each layer has diverged, in each run: (layers, runs)."""
    xp, extremes = namespace(layers[0].weight), []
    for layer in layers:
        weight, bias = (array.reshape(*layer.runs, -1) for array in (layer.weight, layer.bias))
        extremes.append(xp.stack([weight.max(-1), -weight.min(-1), abs(bias).max(-1)]))
    sizes = to_host(xp.stack(extremes))
    return ~(sizes < LARGEST_WEIGHT).all(axis=1).reshape(len(layers), -1)


def explain(rule: Rule, layer: int | None, epoch: int) -> str:
    where = "the output" if layer is None else f"layer {layer + 1}, {rule.layers[layer]},"
    return (
        f"{rule.name} diverged: {where} blew up in epoch {epoch}. The weights are back to what "
        "they were before that epoch. Lower the learning rate, or scale the data down."
    )
