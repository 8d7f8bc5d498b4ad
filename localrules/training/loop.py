"""The one loop that trains every rule."""

from __future__ import annotations

import copy
import math
import time
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np

from localrules.backend import Device, module_for, namespace, reuse_freed_memory
from localrules.checks import known, whole
from localrules.datasets import Dataset
from localrules.datasets.codec import Codec
from localrules.rules import Rule
from localrules.training import runs as many
from localrules.training.divergence import guarded_epoch
from localrules.training.history import History
from localrules.training.kept import Kept, check_room, is_kept
from localrules.training.learner import Learner
from localrules.training.optimisers import OPTIMISERS, SGD
from localrules.training.schedules import SCHEDULES, Schedule
from localrules.training.task import Task

Instrument: TypeAlias = Callable[[Rule, Task], Mapping[str, float]]


def train(
    rule: Rule,
    data: Dataset,
    epochs: int | None = None,
    *,
    batch_size: int = 64,
    optimiser: SGD | None = None,
    schedule: str | Schedule = "linear",
    seed: int = 0,
    labels: float = 1.0,
    runs: int | Sequence[float] | None = None,
    device: Device = "cpu",
    instruments: Sequence[Instrument] = (),
    progress: bool = True,
) -> History:
    """Train `rule` in place, and return its scores after each epoch.

    epochs       by default 5, or on small data enough for 1,000 batches, up to 300
    optimiser    by default the rule's own. Each call starts it afresh.
    schedule     "linear" (down to 0), "cosine", "constant", "halving", or f(done, epochs)
    seed         sets the order of the batches
    labels       the fraction of the training rows whose targets the rule may see
    runs         N trains N seeds at once, and a list trains one run at each learning rate
    device       "cuda" trains on a GPU; afterwards the rule is back where it was
    instruments  measurements to add to the history, from `localrules.analysis`

    A rule with several phases, such as a stack, gets `epochs` for each. Raises `Diverged` if the
    weights blow up. On Ctrl-C, returns the history so far with `interrupted` set.
    """
    if not isinstance(rule, Rule):
        raise TypeError(f"train takes a rule, such as Backprop(net), not {type(rule).__name__}.")
    if not isinstance(optimiser, SGD | None):
        raise TypeError(f"optimiser must be like SGD(0.1) or Adam(0.001), not {optimiser!r}.")
    if not 0 < labels <= 1:
        raise ValueError(f"labels is a fraction above 0 and at most 1, not {labels}.")
    batch_size = whole("batch_size", batch_size)
    schedule = schedule if callable(schedule) else SCHEDULES[known("schedule", schedule, SCHEDULES)]
    offsets, rates = many.plan(rule, runs)
    rngs = [np.random.default_rng([whole("seed", seed, 0) + offset, 2]) for offset in offsets]
    home, xp = namespace(rule.net.layers[0].weight), module_for(device)
    task, history = Task(rule, data, xp), History(rule.name)
    batches = math.ceil(task.size / batch_size)
    enough = min(300, max(5, math.ceil(1000 / batches)))
    epochs = whole("epochs", enough if epochs is None else epochs)
    if optimiser:
        optimiser.for_layers(rule.layers)  # Refuse the wrong number of rates before any change.
    check_room(rule, task, len(offsets))
    if runs is not None and not rule.net.runs:
        many.multiply(rule, offsets)

    from tqdm.auto import tqdm

    steps = sum(p.budget[0] if p.budget else p.laps * epochs * batches for p in rule.phases())
    bar = tqdm(total=steps, desc=rule.name, leave=False, disable=None if progress else True)
    reuse_freed_memory()
    started = time.perf_counter()
    earlier, rule.history, rule.codec = rule.history, None, Codec()  # The task's rows are scaled.
    try:
        rule.to(xp)
        for phase in rule.phases():
            own = optimiser_for(phase, rule, optimiser)
            pupil, seen = (phase.rule, Kept(task, rule, phase)) if is_kept(phase) else (phase, task)
            count, size, rows = epochs * phase.laps, batch_size, task.size
            if phase.budget:
                count, size, rows = 1, phase.budget[1], math.prod(phase.budget)
            learner = Learner(pupil, own, schedule, count, size)
            if rates:
                gains = np.reshape(rates, (-1, 1, 1)) / np.max(own.rate)
                learner.gains = xp.asarray(gains.astype(task.dtype))
            fraction = labels if phase.supervised else 1
            orders = [shuffles(task.size, fraction, rng) for rng in rngs]
            for epoch in range(learner.epochs):
                drawn = [np.resize(next(run), rows) for run in orders]
                order = xp.asarray(np.reshape(drawn, (*rule.net.runs, -1)))
                scores = guarded_epoch(rule, learner, seen, order, epoch, history, bar.update)
                if phase.budget:
                    break
                scores |= readings(rule, task, instruments)
                values = {key: entry(rule, score, history) for key, score in scores.items()}
                history.record(phase.name, values | {"seconds": time.perf_counter() - started})
                bar.set_postfix_str(f"{history.headline} {history.cell(history.headline)}", False)
    except KeyboardInterrupt:
        history.interrupted = True
        warnings.warn(f"Interrupted after {history.epochs} whole epochs.", stacklevel=2)
    finally:
        bar.close()
        rule.to(home)
        rule.history, rule.codec = history.after(earlier), task.codec
    return history


def optimiser_for(phase: Rule, rule: Rule, chosen: SGD | None) -> SGD:
    if chosen:
        return chosen.for_layers(rule.layers)
    make = OPTIMISERS[known("optimiser", phase.optimiser, OPTIMISERS)]
    return make(phase.rates, decay=phase.decay, period=phase.period).for_layers(phase.layers)


def shuffles(size: int, fraction: float, rng: np.random.Generator) -> Iterator[np.ndarray]:
    """Each epoch's order: a fixed `fraction` of the rows, repeated to keep the number of steps."""
    rows = np.resize(rng.permutation(size)[: math.ceil(fraction * size)], size)
    while True:
        yield rng.permutation(rows)


def readings(rule: Rule, task: Task, instruments: Sequence[Instrument]) -> dict[str, np.ndarray]:
    """Each key's value in each run. Instruments see copies, so none can disturb training."""
    values: dict[str, list[float]] = {}
    for instrument in instruments:
        for run in map(rule.run, range(*rule.net.runs)) if rule.net.runs else [copy.deepcopy(rule)]:
            run.codec = Codec()
            for key, value in instrument(run, task).items():
                values.setdefault(key, []).append(value)
    return {key: np.array(runs) for key, runs in values.items()}


def entry(rule: Rule, values: np.ndarray, history: History) -> Any:
    if not rule.net.runs:
        return values.item()
    return np.ma.masked_array(values, [run in history.diverged for run in range(len(values))])
