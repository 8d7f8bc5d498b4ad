"""Ways to make a network."""

from __future__ import annotations

import copy
import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import DTypeLike

from localrules.activations import Activation, Softmax
from localrules.checks import known, whole
from localrules.layers import Centre, Dense, Dropout, Homeostasis, Layer, Part
from localrules.layers.base import Shape, describe
from localrules.memory import require_memory
from localrules.network import Network


def sequential(
    shape: int | Shape,
    parts: Sequence[Part],
    *,
    seed: int = 0,
    dtype: DTypeLike = "float32",
    reconstructs: bool = False,
) -> Network:
    """Copies of `parts`, connected in order to inputs of `shape`, with weights drawn from `seed`.

    `shape` is a width or (height, width, channels). `reconstructs` makes an autoencoder.
    """
    shape = tuple(whole("The input's size", n) for n in np.atleast_1d(shape).tolist())
    known("dtype", np.dtype(dtype).name, ["float32", "float64"])
    rng = np.random.default_rng(whole("seed", seed, 0))
    net = Network(connected(shape, parts, rng, np.dtype(dtype)), seed, reconstructs)
    if any(isinstance(layer.activation, Softmax) for layer in net.layers[:-1]):
        raise ValueError("Only the top layer can be a softmax. Use tanh or relu below it.")
    if reconstructs and net.n_in != net.n_out:
        raise ValueError(
            f"An autoencoder must end as wide as it starts, but this one goes from {net.n_in} to "
            f"{net.n_out}. Give all its sizes, as in [784, 256, 784]."
        )
    return net


def connected(
    shape: Shape, parts: Sequence[Part], rng: np.random.Generator, dtype: np.dtype
) -> list[Part]:
    copies = [copy.copy(part) for part in parts]
    for part in copies:
        if not isinstance(part, Part):
            raise TypeError(f"{part!r} is not a part of a network, such as Dense(10) or MaxPool().")
        require_memory(8 * math.prod(shape), f"One row of {describe(shape)}", "Make it narrower.")
        part.runs = ()
        part.connect(shape, rng, dtype)
        shape = part.shape_out
    return copies


def mlp(
    sizes: Sequence[int],
    activation: str | Activation = "tanh",
    output: str | Activation = "softmax",
    seed: int = 0,
    dtype: DTypeLike = "float32",
    *,
    bias: bool = True,
) -> Network:
    """Dense layers and nothing else. `sizes` starts with the input's width."""
    layers = dense_layers(sizes, activation, output, bias)
    return sequential(sizes[0], layers, seed=seed, dtype=dtype)


def autoencoder(
    sizes: Sequence[int],
    activation: str | Activation = "tanh",
    output: str | Activation = "sigmoid",
    seed: int = 0,
    dtype: DTypeLike = "float32",
    *,
    centre: bool = True,
    homeostasis: bool = True,
    bias: bool = True,
) -> Network:
    """Dense layers whose target is their input, with two helpers that can be switched off.

    `centre` puts `Centre` before each layer. `homeostasis` holds each hidden unit's weights at a
    fixed length: short up to the hinge, which keeps tanh out of saturation, and long after it.
    """
    layers = dense_layers(sizes, activation, output, bias)
    if homeostasis:
        for i, layer in enumerate(layers[:-1]):
            length = 1.0 if 2 * i < len(layers) else 3.0
            layer.homeostasis = Homeostasis(0.5 if i == 0 else length)
    parts = centred(layers) if centre else layers
    return sequential(sizes[0], parts, seed=seed, dtype=dtype, reconstructs=True)


def dense_layers(
    sizes: Sequence[int], activation: str | Activation, output: str | Activation, bias: bool = True
) -> list[Dense]:
    if np.ndim(sizes) != 1 or len(sizes) < 2:
        raise ValueError(f"sizes must list the input and each layer, as [784, 10], not {sizes}.")
    hidden = [Dense(units, activation, bias=bias) for units in sizes[1:-1]]
    return [*hidden, Dense(sizes[-1], output, bias=bias)]


def centred(parts: Sequence[Part]) -> list[Part]:
    """`parts`, with `Centre` before each layer."""
    result: list[Part] = []
    for part in parts:
        result += [Centre(), part] if isinstance(part, Layer) else [part]
    return result


def with_dropout(parts: Sequence[Part], first: float, rest: float) -> list[Part]:
    """`parts`, with dropout of `first` before the first layer and of `rest` before the others."""
    result: list[Part] = []
    p = first
    for part in parts:
        if isinstance(part, Layer):
            result += [Dropout(p)] if p else []
            p = rest
        result.append(part)
    return result
