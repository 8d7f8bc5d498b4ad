"""Steps that ready an image for sparse units, as a retina does. None sees a label or an error."""

from __future__ import annotations

import numpy as np

from localrules.backend import Array, namespace
from localrules.checks import whole
from localrules.layers.base import Shape
from localrules.layers.columns import by_image, by_place
from localrules.layers.resize import Resize, image_shape


class Adapting(Resize):
    """Works on the channels of each place, and adjusts to them. `floor` limits its gain."""

    def __init__(self, floor: float = 0.1) -> None:
        if not floor > 0:
            raise ValueError(f"{type(self).__name__} needs a floor above 0, not {floor}.")
        self.floor = float(floor)

    def connect(self, shape: Shape, rng: np.random.Generator, dtype: np.dtype) -> None:
        self.shape_in = self.shape_out = shape
        self.channels, self.batches = shape[-1] if len(shape) != 2 else 1, 0

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.floor})"


class Contrast(Adapting):
    """At each place, subtract the channels' mean, and divide by their spread.

    Faint places are not blown up: `floor` times the usual variance is added to their own.
    """

    def connect(self, shape: Shape, rng: np.random.Generator, dtype: np.dtype) -> None:
        super().connect(shape, rng, dtype)
        self.usual: Array = np.ones((1, 1), dtype)

    def mean(self, places: Array) -> Array:
        """Over the channels. A product is far faster than a sum along so short an axis."""
        return places @ namespace(places).full((self.channels, 1), 1 / self.channels, places.dtype)

    def deviations(self, x: Array) -> tuple[Array, Array]:
        places = by_place(x, self.channels)
        places = places - self.mean(places)
        return places, self.mean(places * places)

    def learning(self, x: Array) -> tuple[Array, Array]:
        y, variance = self.deviations(x)
        y = y * (gain := (variance + (self.floor * self.usual + 1e-12)) ** -0.5)
        return by_image(y, x), (y, gain)

    def __call__(self, x: Array) -> Array:
        return self.learning(x)[0]

    def back(self, error: Array, memo: Array) -> Array:
        (y, gain), e = memo, by_place(error, self.channels)
        return by_image((e - self.mean(e) - y * self.mean(e * y)) * gain, error)

    def adapt(self, x: Array) -> None:
        self.batches += 1
        now = self.deviations(x)[1].mean(axis=-2, keepdims=True)
        self.usual += max(1 / self.batches, 0.01) * (now - self.usual)


class Whiten(Adapting):
    """Lateral weights M between the channels of a place: y = (x − its running mean) M.

    Channels that vary together learn to inhibit each other: ΔM = η (I − yᵀy), with noise of
    variance `floor` imagined on each input. M settles at (covariance + floor)^−½, and stays
    symmetric, since the two ends of each lateral weight see the same product.
    """

    def connect(self, shape: Shape, rng: np.random.Generator, dtype: np.dtype) -> None:
        super().connect(shape, rng, dtype)
        self.mean: Array = np.zeros((1, self.channels), dtype)
        self.lateral: Array = np.eye(self.channels, dtype=dtype)

    def __call__(self, x: Array) -> Array:
        return by_image((by_place(x, self.channels) - self.mean) @ self.lateral, x)

    def back(self, error: Array, memo: Array) -> Array:
        return by_image(by_place(error, self.channels) @ self.lateral.mT, error)

    def undo(self, x: Array) -> Array:
        inverse = namespace(x).linalg.inv(self.lateral)
        return by_image(by_place(x, self.channels) @ inverse + self.mean, x)

    def adapt(self, x: Array) -> None:
        self.batches += 1
        x, M = by_place(x, self.channels), self.lateral
        self.mean += max(1 / self.batches, 0.01) * (x.mean(axis=-2, keepdims=True) - self.mean)
        x = x - self.mean
        # No direction has more than the total power. So steps below 1 / √power are stable.
        power = self.channels * ((x * x).mean(axis=(-2, -1), keepdims=True) + self.floor)
        if self.batches == 1:
            M *= power**-0.5
        y, rate = x @ M, 0.5 * min(1, max(100 / self.batches, 0.1)) * power**-0.5
        identity = namespace(x).eye(self.channels, dtype=x.dtype)
        M += rate * (identity - y.mT @ y / y.shape[-2] - self.floor * (M.mT @ M))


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
