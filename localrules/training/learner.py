"""One phase of training: a rule, its optimiser and its schedule, step by step."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from localrules.backend import Array, namespace, to_host
from localrules.layers import Layer
from localrules.rules import Rule
from localrules.training.optimisers import SGD
from localrules.training.schedules import Schedule
from localrules.training.task import Task

LARGEST_WEIGHT = 1e8
"""Past this a run has diverged, even if tanh keeps its activity finite."""


@dataclass
class Learner:
    rule: Rule
    optimiser: SGD
    schedule: Schedule
    epochs: int
    batch_size: int
    gains: Array = 1.0
    """Each run's factor on the rate."""
    steps: int = 0

    def epoch(self, task: Task, order: Array, epoch: int) -> Iterator[None]:
        """Learn from the rows in `order`, pausing after each batch. Never waits for the device."""
        size = order.shape[-1]
        for start in range(0, size, self.batch_size):
            x, target = task.batch(order[..., start : start + self.batch_size])
            self.step(x, target if self.rule.supervised else None, epoch + start / size)
            yield

    def step(self, x: Array, target: Array, done: float) -> None:
        if self.steps % self.rule.adapt_every == 0:
            self.rule.adapt(x)
        scheduled = float(self.schedule(done, self.epochs))

        def factor(layer: Layer) -> Array:
            fading = min(scheduled, left) if (left := self.optimiser.left(layer)) < 1 else scheduled
            return self.gains * fading * self.rule.pace(layer, done / self.epochs)

        self.optimiser.step(self.rule.terms(x, target), factor)
        self.steps += 1


def broken(layers: list[Layer]) -> np.ndarray:
    """Whether each layer has diverged, in each run: (layers, runs)."""
    xp = namespace(layers[0].weight)
    extremes = [
        [layer.weight.max(axis=(-2, -1)), -layer.weight.min(axis=(-2, -1)), abs(layer.bias).max(-1)]
        for layer in layers
    ]
    sizes = to_host(xp.stack([xp.stack(three) for three in extremes]))
    return ~(sizes < LARGEST_WEIGHT).all(axis=1).reshape(len(layers), -1)
