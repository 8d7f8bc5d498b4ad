"""Scaling: from a user's units to numbers of about 1, and back."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from localrules.backend import Array, move, namespace

Bounds = tuple[float, float]
ANYWHERE = (-math.inf, math.inf)


@dataclass(eq=False)
class Scaling:
    """x → (x − shift) / size, with one pair for all the columns or one for each."""

    shift: Any = 0.0
    size: Any = 1.0
    limits: tuple[Any, Any] | None = None
    """If the training rows held wild values, x is first brought within these."""
    precision: str = "float32"
    """`undo` gives at least this. float32 could not tell 1,700,000,000 from 1,700,000,050."""

    @classmethod
    def fit(cls, x: np.ndarray, bounds: Bounds = ANYWHERE, image: bool = False) -> "Scaling":
        """Pixels go to 0…1 together. Other columns each get mean 0 and spread 1, or else go to
        0…1 if an activation with `bounds` must reach them. Wild values have no say."""
        pixels = cls.for_pixels(x, image) if image or x.shape[1] >= 64 else None
        return pixels or cls.for_columns(x, bounds)

    @classmethod
    def for_pixels(cls, x: np.ndarray, image: bool) -> "Scaling | None":
        """None if the columns do not look like pixels, which share a background and a range."""
        extremes = np.stack([x.min(axis=1), x.max(axis=1)], axis=1).reshape(-1, 1)
        darkest, brightest = (float(end[0]) for end in tame_range(extremes, far=1))
        span = brightest - darkest
        low, high = (end.clip(darkest, brightest) for end in (x.min(axis=0), x.max(axis=0)))
        shared = max(np.mean(low == darkest), np.mean(high == brightest)) > 0.9
        if not span or not (image or (shared and np.median(high - low) > span / 4)):
            return None
        wild = extremes.min() < darkest or extremes.max() > brightest
        limits = (darkest, brightest) if wild else None
        some = x[:: max(1, len(x) // 500)]
        if np.mean(some == brightest) > max(0.4, np.mean(some == darkest)):
            return cls(brightest, -span, limits)  # Ink on white: the background becomes 0.
        if 0 <= darkest < 0.1 and 0.5 < brightest <= 1:
            return cls(limits=limits)
        return cls(darkest, span, limits)

    @classmethod
    def for_columns(cls, x: np.ndarray, bounds: Bounds) -> "Scaling":
        low, high = tame_range(x, far=10)
        tame, limits = (low <= x) & (x <= high), None
        if not tame.all():
            room = np.where(tame.all(axis=0), np.inf, (high - low) * (bounds == ANYWHERE))
            limits = low - room, high + room
        shift, size = low, high - low
        if bounds == ANYWHERE:
            shift = x.mean(axis=0, dtype=float, where=tame)
            size = x.std(axis=0, dtype=float, where=tame)
        # A constant column teaches nothing: keep it near 0 even if it varies later.
        return cls(shift, np.where(high > low, size, np.maximum(abs(low), 1)), limits)

    @property
    def plain(self) -> bool:
        same = np.ndim(self.size) == 0 and (self.shift, self.size) == (0, 1)
        return same and self.limits is None

    def __call__(self, x: Array) -> Array:
        if self.plain:
            return x
        if self.limits is not None:
            x = x.clip(*beside(x, self.limits))
        shift, size = beside(x, (self.shift, self.size))
        return (x - shift) / size

    def undo(self, x: Array) -> Array:
        x = x.astype(np.promote_types(x.dtype, self.precision), copy=False)
        if self.plain:
            return x
        shift, size = beside(x, (self.shift, self.size))
        return (x * size + shift).astype(x.dtype, copy=False)

    def all_at_once(self, x: np.ndarray, dtype: np.dtype) -> np.ndarray:
        """A whole data set in `dtype`, with no wider copy on the way."""
        if self.plain:
            return x.astype(dtype, copy=False)
        scaled, rows = np.empty(x.shape, dtype), math.ceil(2**18 / x.shape[1])
        for start in range(0, len(x), rows):
            scaled[start : start + rows] = self(x[start : start + rows])
        return scaled


def beside(x: Array, values: tuple[Any, Any]) -> list[Array]:
    """`values`, on the device of `x`."""
    return [value if np.ndim(value) == 0 else move(value, namespace(x)) for value in values]


def tame_range(x: np.ndarray, far: float) -> tuple[np.ndarray, np.ndarray]:
    """Each column's lowest and highest value that is not wild.

    The bulk of a column is all but its lowest and highest 1%. A value is wild if it lies more than
    `far` times the bulk's width outside the bulk. A rare flag has a bulk of no width, and is kept.
    """
    low, high = x.min(axis=0).astype(float), x.max(axis=0).astype(float)
    if len(x) < 20:
        return low, high
    ends = max(1, len(x) // 100)
    bottom, top = np.partition(x, [ends, -1 - ends], axis=0)[[ends, -1 - ends]].astype(float)
    reach = np.where(top > bottom, far * (top - bottom), np.inf)
    tame = (bottom - reach <= x) & (x <= top + reach)
    low = x.min(axis=0, where=tame, initial=np.inf).astype(float)
    return low, x.max(axis=0, where=tame, initial=-np.inf).astype(float)
