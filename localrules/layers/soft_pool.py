"""Pooling with overlapping, weighted neighbourhoods."""

from __future__ import annotations

import numpy as np

from localrules.backend import Array, namespace
from localrules.checks import whole
from localrules.layers.base import Shape
from localrules.layers.resize import Resize, image_shape


class SoftPool(Resize):
    """Shrink an image to `down` × `across` places. Each is the square root of a mean of the
    activity around it, weighted by nearness. For activity that is never negative."""

    def __init__(self, down: int, across: int | None = None) -> None:
        self.grid = whole("down", down), whole("across", down if across is None else across)

    def connect(self, shape: Shape, rng: np.random.Generator, dtype: np.dtype) -> None:
        *sides, channels = self.shape_in = image_shape(self, shape)
        self.shape_out = (*map(min, self.grid, sides), channels)
        self.tents: list[Array] = []
        for large, small in zip(sides, self.shape_out, strict=False):
            distance = (np.arange(large) + 0.5) * small / large - np.arange(small)[:, None] - 0.5
            tents = (1 - abs(distance)).clip(0)
            self.tents.append((tents / tents.sum(axis=1, keepdims=True)).astype(dtype))

    def mix(self, x: Array, down: Array, across: Array) -> Array:
        lines = down[..., None, :, :] @ x.reshape(*x.shape[:-1], down.shape[-1], -1)
        lines = lines.reshape(*lines.shape[:-3], -1, across.shape[-1], self.shape_in[-1])
        mixed = across[..., None, :, :] @ lines
        return mixed.reshape(*mixed.shape[:-3], x.shape[-2], -1)

    def __call__(self, x: Array) -> Array:
        return self.mix(x, *self.tents).clip(0, None) ** 0.5

    def spread(self, small: Array) -> Array:
        return self.mix(small, *(tents.mT for tents in self.tents))

    def back(self, error: Array, memo: Array) -> Array:
        root = self(memo)
        return self.spread(error * (root > 0) / (2 * root + 1e-12))

    def undo(self, x: Array) -> Array:
        return self.spread(x * abs(x)) / self.spread(namespace(x).ones_like(x))

    def __repr__(self) -> str:
        return f"SoftPool{self.grid}"
