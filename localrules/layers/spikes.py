"""Spikes. In each pass a unit has `ticks` chances to fire, and its activity is count / ticks."""

from __future__ import annotations

import copy
from itertools import pairwise

import numpy as np

from localrules.activations import Sigmoid
from localrules.backend import Array, namespace
from localrules.checks import whole
from localrules.layers.base import Shape
from localrules.layers.resize import Resize
from localrules.noise import Noise


class Spikes(Resize):
    """Integrate-and-fire units, driven at rates from 0 to 1.

    A unit's charge starts at random between 0 and 1, and gains the rate at each tick. On reaching
    1 it fires, and loses 1. A synapse only adds up what arrives, so `__call__` gives the sum of
    the `trains` without stepping through them. With `poisson`, each tick is a coin toss instead.
    """

    def __init__(self, ticks: int = 8, *, poisson: bool = False) -> None:
        self.ticks, self.poisson = whole("ticks", ticks), poisson

    def connect(self, shape: Shape, rng: np.random.Generator, dtype: np.dtype) -> None:
        super().connect(shape, rng, dtype)
        # Whole 4096ths, so that rounding never carries a charge over the threshold.
        self.chance = Noise(lambda n: (rng.integers(4096, size=n) + 0.5) / 4096, dtype)

    def trains(self, rate: Array) -> list[Array]:
        """For each tick, a 1 for each unit that fires and else a 0."""
        if self.poisson:
            return [(self.chance.like(rate) < rate).astype(rate.dtype) for _ in range(self.ticks)]
        start, rate = self.chance.like(rate), rate.clip(0, 1)
        fired = [namespace(rate).floor(start + tick * rate) for tick in range(self.ticks + 1)]
        return [after - before for before, after in pairwise(fired)]

    def __call__(self, x: Array) -> Array:
        if self.poisson:
            return sum(self.trains(x)) / self.ticks
        return namespace(x).floor(self.chance.like(x) + self.ticks * x.clip(0, 1)) / self.ticks

    def __repr__(self) -> str:
        return f"Spikes({self.ticks}, poisson)" if self.poisson else f"Spikes({self.ticks})"


class Spiking(Sigmoid):
    """An activation: the sigmoid of a unit's drive is the rate of its `spikes`."""

    def __init__(self, spikes: Spikes) -> None:
        self.spikes = spikes

    def connected(self, rng: np.random.Generator, dtype: np.dtype) -> Spiking:
        own = Spiking(copy.copy(self.spikes))
        own.spikes.connect((), rng, dtype)
        return own

    def __call__(self, z: Array) -> Array:
        return self.spikes(super().__call__(z))

    def __repr__(self) -> str:
        return repr(self.spikes).lower()
