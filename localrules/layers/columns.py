"""Columns: cut an image into windows, and give each window to the same small dense layer."""

from __future__ import annotations

import itertools
from collections.abc import Iterator

import numpy as np

from localrules.activations import Activation
from localrules.backend import Array, namespace
from localrules.checks import whole
from localrules.layers.base import Shape, describe
from localrules.layers.layer import Dense
from localrules.layers.resize import Resize, flat, image_shape


def by_place(rows: Array, channels: int) -> Array:
    """Images, as a row for each place of each image."""
    return rows.reshape(*rows.shape[:-2], -1, channels)


def by_image(places: Array, like: Array) -> Array:
    return places.reshape(*places.shape[:-2], like.shape[-2], -1)


class Windows(Resize):
    """Each place gets, as its channels, the `size` × `size` window there. The border is zeros."""

    def __init__(self, size: int = 3, padding: int = 0) -> None:
        self.size, self.padding = whole("size", size), whole("padding", padding, 0)

    def connect(self, shape: Shape, rng: np.random.Generator, dtype: np.dtype) -> None:
        *sides, channels = self.shape_in = image_shape(self, shape)
        down, across = (n + 2 * self.padding - self.size + 1 for n in sides)
        if min(down, across) < 1:
            raise ValueError(f"{self} does not fit its {describe(shape)} input. Pad it.")
        self.shape_out = (down, across, self.size**2 * channels)

    def canvas(self, rows: Array) -> tuple[Array, Array]:
        """Blank padded images, and a view of them without the border."""
        (height, width, channels), p = self.shape_in, self.padding
        shape = (*rows.shape[:-1], height + 2 * p, width + 2 * p, channels)
        canvas = namespace(rows).zeros(shape, rows.dtype)
        return canvas, canvas[..., p : p + height, p : p + width, :]

    def shifts(self, canvas: Array) -> Iterator[Array]:
        down, across, _ = self.shape_out
        for i, j in itertools.product(range(self.size), repeat=2):
            yield canvas[..., i : i + down, j : j + across, :]

    def __call__(self, x: Array) -> Array:
        canvas, inside = self.canvas(x)
        inside[...] = x.reshape(inside.shape)
        return flat(namespace(x).concatenate(list(self.shifts(canvas)), axis=-1))

    def back(self, error: Array, memo: Array) -> Array:
        canvas, inside = self.canvas(error)
        taps = error.reshape(*error.shape[:-1], *self.shape_out[:2], self.size**2, -1)
        for i, shift in enumerate(self.shifts(canvas)):
            shift += taps[..., i, :]
        return flat(inside)

    def undo(self, x: Array) -> Array:
        return self.back(x, x) / self.back(namespace(x).ones_like(x), x)

    def __repr__(self) -> str:
        return f"Windows({self.size}, padding {self.padding})"


class Columns(Dense):
    """`units` units at each place of an image, which hear that place's channels alone.

    After `Windows` this is a convolution. But its `mirror` rebuilds each window by itself, so each
    place is a circular autoencoder of its own. All places share W, which no brain is known to do.
    """

    def connect(self, shape: Shape, rng: np.random.Generator, dtype: np.dtype) -> None:
        *sides, channels = self.shape_in = image_shape(self, shape)
        self.shape_out = (*sides, self.units)
        self.draw((channels, self.units), rng, dtype)

    def drive(self, pre: Array) -> Array:
        return by_image(super().drive(by_place(pre, self.shape_in[-1])), pre)

    def back(self, post: Array, feedback: Array) -> Array:
        return by_image(by_place(post, self.units) @ feedback, post)

    def correlate(self, pre: Array, post: Array) -> Array:
        return by_place(pre, self.shape_in[-1]).mT @ by_place(post, self.units)

    @property
    def learns_bias(self) -> bool:
        """A threshold that homeostasis sets is not for a rule to move."""
        return self.has_bias and not (self.homeostasis and self.homeostasis.activity)

    def power(self, pre: Array) -> Array:
        places = by_place(pre, self.shape_in[-1])
        return self.places * super().power(places[..., :: places.shape[-2] // 64 | 1, :])

    def mirror(self, activation: str | Activation) -> Columns:
        return Columns(self.shape_in[-1], activation)

    def __repr__(self) -> str:
        return f"Columns({self.units}, {self.settings})"
