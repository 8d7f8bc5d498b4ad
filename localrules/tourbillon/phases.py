"""The pieces of a stack that learn: one stage at a time, or all of them by turns."""

from collections.abc import Sequence

import numpy as np

from localrules.backend import Array
from localrules.layers import Layer, Part, Term
from localrules.rules import Rule


class Stage(Rule):
    """One `rule`, fed by the parts `below` it, which it leaves as they are (Eq. 2 and 3)."""

    kept = False
    """True if `train` should run the parts below only once, and keep what they give in memory."""

    def __init__(self, below: Sequence[Part], rule: Rule, title: str) -> None:
        super().__init__(rule.net)
        self.below, self.rule, self.title = list(below), rule, title
        self.optimiser, self.rate, self.decay = rule.optimiser, rule.rate, rule.decay
        self.period = rule.period
        self.supervised = not rule.reconstructs

    def encode(self, x: Array) -> Array:
        for part in self.below:
            x = part(x)
        return x

    def terms(self, x: Array, target: Array = None) -> list[Term]:
        return self.rule.terms(self.encode(x), target if self.supervised else None)

    def adapt(self, x: Array) -> None:
        own = max(
            (i + 1 for i, part in enumerate(self.below) if isinstance(part, Layer)), default=0
        )
        for i, part in enumerate(self.below):
            if i >= own:  # No lower stage has this step, so it adapts with this one.
                part.adapt(x)
            x = part(x)
        self.rule.adapt(x)

    @property
    def layers(self) -> list[Layer]:
        return self.rule.layers

    @property
    def name(self) -> str:
        return self.title


class Asynchronous(Rule):
    """Algorithm A.1: each batch trains one autoencoder, picked at random.

    As §A.3 advises, the upper ones start slowly: their rates rise to the full rate over the first
    `ramp` of training. The turns are the same for every seed, so that many runs can share them.
    """

    supervised = False

    def __init__(self, stages: Sequence[Stage], ramp: float) -> None:
        super().__init__(stages[0].net)
        self.stages, self.ramp = list(stages), ramp
        self.laps = len(stages)  # Each autoencoder gets as many batches as in sequence.
        self.optimiser = stages[0].optimiser
        self.rate = [rate for stage in stages for rate in stage.rates]
        self.decay = [decay for s in stages for decay in np.broadcast_to(s.decay, 2).tolist()]
        self.period = [p for s in stages for p in np.broadcast_to(s.period or np.inf, 2).tolist()]

    def terms(self, x: Array, target: Array = None) -> list[Term]:
        return self.stages[self.rng.integers(len(self.stages))].terms(x)

    def pace(self, layer: Layer, progress: float) -> float:
        return 1.0 if layer in self.net.layers or progress >= self.ramp else progress / self.ramp

    def adapt(self, x: Array) -> None:
        for stage in self.stages:
            stage.adapt(x)

    @property
    def layers(self) -> list[Layer]:
        return [layer for stage in self.stages for layer in stage.layers]
