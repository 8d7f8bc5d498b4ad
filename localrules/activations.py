"""Activation functions F, each with its slope F′ written in terms of the activity h = F(z)."""

import math

import numpy as np

from localrules.backend import Array, namespace
from localrules.checks import known


class Activation:
    """Subclass this and pass an instance wherever a name is accepted."""

    bounds = (-math.inf, math.inf)
    gain = 1.0
    """Scales the first weights so that activity keeps its size from layer to layer."""
    steepness = 1.0
    """The largest slope. A flatter function can take a larger step."""

    def __call__(self, z: Array) -> Array:
        raise NotImplementedError(f"{type(self).__name__} must define __call__(self, z).")

    def slope(self, h: Array) -> Array:
        raise NotImplementedError(f"{type(self).__name__} must define slope(self, h).")

    def connected(self, rng: "np.random.Generator", dtype: np.dtype) -> "Activation":
        """What one new layer uses. An activation that has a state gives a fresh copy."""
        return self

    def __repr__(self) -> str:
        return type(self).__name__.lower()


class Linear(Activation):
    def __call__(self, z: Array) -> Array:
        return z

    def slope(self, h: Array) -> Array:
        return namespace(h).ones_like(h)


class Tanh(Activation):
    bounds = (-1.0, 1.0)

    def __call__(self, z: Array) -> Array:
        return namespace(z).tanh(z)

    def slope(self, h: Array) -> Array:
        return 1 - h * h


class Sigmoid(Activation):
    bounds = (0.0, 1.0)
    steepness = 0.25

    def __call__(self, z: Array) -> Array:
        return 1 / (1 + namespace(z).exp(-z.clip(-40, 40)))

    def slope(self, h: Array) -> Array:
        return h * (1 - h)


class ReLU(Activation):
    bounds = (0.0, math.inf)
    gain = math.sqrt(2)

    def __call__(self, z: Array) -> Array:
        return z.clip(0, math.inf)

    def slope(self, h: Array) -> Array:
        return (h > 0).astype(h.dtype)


class Softmax(Activation):
    """For the top layer only, where the error T − H_L needs no slope."""

    bounds = (0.0, 1.0)
    steepness = 0.25

    def __call__(self, z: Array) -> Array:
        xp = namespace(z)
        # The floor keeps denormal numbers, which slow a CPU, out of the errors.
        e = xp.exp(xp.maximum(z - z.max(axis=-1, keepdims=True), -40))
        return e / e.sum(axis=-1, keepdims=True)

    def slope(self, h: Array) -> Array:
        raise NotImplementedError(
            "The top layer's softmax has no F′ of its own: its post is simply target − output. If "
            "you meant the layer below, its number is one less."
        )


ACTIVATIONS = {repr(F): F for F in (Linear(), Tanh(), Sigmoid(), ReLU(), Softmax())}
sigmoid, softmax = ACTIVATIONS["sigmoid"], ACTIVATIONS["softmax"]


def get(activation: str | Activation) -> Activation:
    if isinstance(activation, Activation):
        return activation
    return ACTIVATIONS[known("activation", activation, ACTIVATIONS)]
