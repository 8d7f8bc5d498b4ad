"""Constraints: limits on a layer's weights, which are applied again after each update.

>>> from localrules import mlp
>>> net = mlp([784, 100, 10])
>>> net.layers[1].constraint = Dale(0.8)

Any function from weights to weights will do, but only a subclass of `Constraint` can be saved.
"""

import math

import numpy as np
from numpy.typing import ArrayLike

from localrules.backend import Array, is_array, move, namespace, to_host


class Constraint:
    """Subclass this and write `__call__`. W is (..., inputs, units), with any runs in front."""

    same_in_every_run = True
    by_neuron = False
    """True if it treats each row of W as one neuron. A convolution then gives it one place of the
    kernel at a time, because all the rows of one input channel come from the same neurons."""

    def __call__(self, weight: Array) -> Array:
        raise NotImplementedError(f"{type(self).__name__} must define __call__(self, weight).")

    def __repr__(self) -> str:
        settings = [f"{name}={value}" for name, value in vars(self).items() if not is_array(value)]
        return f"{type(self).__name__}({', '.join(settings)})"


class Dale(Constraint):
    """Dale's law: a neuron excites all of its targets, or inhibits them all.

    The first `excitatory` share of the layer's inputs keep their weights at 0 or above, and the
    rest at 0 or below. A weight that would change its sign stops at 0.
    """

    by_neuron = True

    def __init__(self, excitatory: float = 0.8) -> None:
        if not 0 <= excitatory <= 1:
            raise ValueError(f"Dale takes a share from 0 to 1, not {excitatory}.")
        self.excitatory = excitatory

    def __call__(self, weight: Array) -> Array:
        xp, count = namespace(weight), round(self.excitatory * weight.shape[-2])
        exciting = xp.maximum(weight[..., :count, :], 0)
        inhibiting = xp.minimum(weight[..., count:, :], 0)
        return xp.concatenate([exciting, inhibiting], axis=-2)


class Mask(Constraint):
    """Fixed wiring. `connected` has the shape of W, and is false where there is no synapse."""

    def __init__(self, connected: ArrayLike) -> None:
        mask = to_host(connected)
        if mask.ndim < 2 or not np.isin(mask, [0, 1]).all():
            raise ValueError("A mask is a matrix of true and false, or of 1 and 0, shaped like W.")
        self.connected: Array = mask.astype(bool)

    def __call__(self, weight: Array) -> Array:
        if weight.shape[-self.connected.ndim :] != self.connected.shape:
            raise ValueError(
                f"The mask has shape {self.connected.shape}, but the layer's weights have shape "
                f"{weight.shape}. Give it one entry for each synapse, as (inputs, units)."
            )
        return weight * move(self.connected, namespace(weight))

    def __repr__(self) -> str:
        return f"Mask({'×'.join(map(str, self.connected.shape))})"


class Bounds(Constraint):
    """Each weight stays between `low` and `high`."""

    def __init__(self, low: float = -math.inf, high: float = math.inf) -> None:
        if not low <= high:
            raise ValueError(f"Bounds needs low ≤ high, not {low} and {high}.")
        self.low, self.high = low, high

    def __call__(self, weight: Array) -> Array:
        return weight.clip(float(self.low), float(self.high))


class UnitNorm(Constraint):
    """The weights into each unit keep a length of 1."""

    def __call__(self, weight: Array) -> Array:
        return weight / lengths(weight)


def lengths(weight: Array) -> Array:
    """The length of each unit's weights, (..., 1, units). It is never quite 0."""
    return ((weight * weight).sum(axis=-2, keepdims=True) + 1e-12) ** 0.5
