"""What a network is made of: layers, which have weights, and fixed steps between them.

Activity always travels as flat rows, (batch, units). A part that works on images knows their
shape, (height, width, channels), and views the rows so. Any axes in front are independent runs.
"""

from __future__ import annotations

import math
from typing import TypeAlias

import numpy as np

from localrules import activations
from localrules.activations import Activation
from localrules.backend import Array
from localrules.layers.homeostasis import Homeostasis

Shape: TypeAlias = tuple[int, ...]


class Part:
    shape_in: Shape
    shape_out: Shape

    def connect(self, shape: Shape, rng: np.random.Generator, dtype: np.dtype) -> None:
        """Take inputs of `shape`, and start afresh. `sequential` calls this on its own copy."""
        self.shape_in = self.shape_out = shape

    def __call__(self, x: Array) -> Array:
        raise NotImplementedError

    def adapt(self, x: Array) -> Array | None:
        """Adjust slowly to a batch, apart from any rule. Return any drop in the output that the
        next layer should absorb."""
        return None

    @property
    def adapts(self) -> bool:
        return type(self).adapt is not Part.adapt

    @property
    def n_in(self) -> int:
        return math.prod(self.shape_in)

    @property
    def n_out(self) -> int:
        return math.prod(self.shape_out)

    def __repr__(self) -> str:
        return f"{type(self).__name__}()"


class Step(Part):
    """A part that no rule trains."""

    def learning(self, x: Array) -> tuple[Array, Array]:
        """The output in a learning pass, and what `back` must remember of that pass."""
        return self(x), x

    def again(self, x: Array, memo: Array) -> Array:
        """The output for another input, with the random choices of the pass that gave `memo`."""
        return self(x)

    def back(self, error: Array, memo: Array) -> Array:
        """An error at the output, as the input feels it."""
        return error

    def undo(self, x: Array) -> Array:
        """The nearest thing to an input that gives the output `x`."""
        return x


class Layer(Part):
    """Synapses and the units that they drive: h = F(pre · W + b)."""

    weight: Array
    bias: Array

    def __init__(self, activation: str | Activation, homeostasis: Homeostasis | None) -> None:
        self.activation, self.homeostasis = activations.get(activation), homeostasis

    def draw(self, fan_in: int, units: int, rng: np.random.Generator, dtype: np.dtype) -> None:
        size = self.activation.gain / math.sqrt(fan_in)
        self.weight = rng.normal(0, size, (fan_in, units)).astype(dtype)
        self.bias = np.zeros(units, dtype)
        self.activation = self.activation.connected(rng, dtype)

    def __call__(self, x: Array) -> Array:
        return self.activation(self.drive(x))

    def adapt(self, x: Array) -> None:
        if self.homeostasis:
            self.homeostasis.scale(self.weight)
            if self.homeostasis.activity:
                h = self(x).reshape(*x.shape[:-2], -1, self.bias.shape[-1])
                self.homeostasis.shift(self.bias, h)

    @property
    def adapts(self) -> bool:
        return self.homeostasis is not None

    def absorb(self, shift: Array) -> None:
        """Move the biases so that the drive stays as it was when every pre drops by `shift`."""
        self.bias[...] = self.total(self.drive(shift[..., None, :])) / self.places

    @property
    def places(self) -> int:
        """How many times each weight is used for one row."""
        return self.n_out // self.bias.shape[-1]

    def drive(self, pre: Array) -> Array:
        """z = pre · W + b"""
        raise NotImplementedError

    def back(self, post: Array, feedback: Array) -> Array:
        """Send `post` to the layer's inputs through `feedback`, a matrix shaped like Wᵀ."""
        raise NotImplementedError

    def correlate(self, pre: Array, post: Array) -> Array:
        """pre × post at each synapse, summed over the batch. A new array, shaped like W."""
        raise NotImplementedError

    def total(self, post: Array) -> Array:
        """post at each bias, summed over the batch: a bias is a synapse whose pre is 1."""
        return post.reshape(*post.shape[:-2], -1, self.bias.shape[-1]).sum(axis=-2)

    def power(self, pre: Array) -> Array:
        """About the most that a step of rate 1 can move a unit's drive, for each unit of post."""
        raise NotImplementedError

    def transposed(self) -> Array:
        """The weights with which the `mirror` of this layer would be its exact transpose."""
        return self.weight.mT

    def mirror(self, activation: str | Activation) -> Layer:
        """A new layer that leads from this one's output back to the shape of its input."""
        raise NotImplementedError

    @property
    def settings(self) -> str:
        return (
            f"{self.activation}, {self.homeostasis}" if self.homeostasis else f"{self.activation}"
        )


def describe(shape: Shape) -> str:
    return "×".join(map(str, shape))
