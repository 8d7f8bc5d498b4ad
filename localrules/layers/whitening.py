"""Steps that even out contrast and take out correlations, as a retina does. None sees a label."""

from __future__ import annotations

import numpy as np

from localrules.backend import Array, namespace
from localrules.layers.base import Shape, running_mean_shift
from localrules.layers.columns import by_image, by_place
from localrules.layers.resize import Resize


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
        gain = (variance + (self.floor * self.usual + 1e-12)) ** -0.5
        y = y * gain
        return by_image(y, x), (y, gain)

    def __call__(self, x: Array) -> Array:
        return self.learning(x)[0]

    def back(self, error: Array, memo: Array) -> Array:
        (y, gain), e = memo, by_place(error, self.channels)
        return by_image((e - self.mean(e) - y * self.mean(e * y)) * gain, error)

    def adapt(self, x: Array) -> None:
        self.batches += 1
        now = self.deviations(x)[1].mean(axis=-2, keepdims=True)
        self.usual += running_mean_shift(self.usual, now, self.batches, 0.01)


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
        self.mean += running_mean_shift(
            self.mean, x.mean(axis=-2, keepdims=True), self.batches, 0.01
        )
        x = x - self.mean
        # No direction has more than the total power. So steps below 1 / √power are stable.
        power = self.channels * ((x * x).mean(axis=(-2, -1), keepdims=True) + self.floor)
        if self.batches == 1:
            M *= power**-0.5
        y, rate = x @ M, 0.5 * min(1, max(100 / self.batches, 0.1)) * power**-0.5
        identity = namespace(x).eye(self.channels, dtype=x.dtype)
        M += rate * (identity - y.mT @ y / y.shape[-2] - self.floor * (M.mT @ M))
