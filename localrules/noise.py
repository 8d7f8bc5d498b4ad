"""Random numbers for use inside a training step."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import numpy as np

from localrules.backend import Array, namespace
from localrules.state import find

POOL = 2**18
STRIDE = 0.6180339887498949  # The golden ratio's multiples spread evenly and never repeat.


class Noise:
    """A pool of numbers, drawn once on the host and read at a new offset each time.

    A draw costs nothing and sends nothing to the device, and a seed means the same on the CPU,
    on a GPU, and as one of many runs. Draws overlap, which dropout and jitter do not mind.

    >>> jitter = Noise(np.random.default_rng(0).standard_normal, "float32")
    >>> jitter.like(np.zeros((64, 10))).shape
    (64, 10)
    """

    def __init__(self, draw: Callable[[int], np.ndarray], dtype: np.typing.DTypeLike) -> None:
        self.pool: Array = draw(POOL).astype(dtype)
        self.draws = 0

    def like(self, rows: Array) -> Array:
        """Fresh numbers in the shape of `rows`, (batch, width). Do not write to them."""
        shape = rows.shape[-2:]
        size, most = math.prod(shape), POOL // 2
        pieces = [self._window(min(most, size - start)) for start in range(0, size, most)]
        flat = pieces[0] if len(pieces) == 1 else namespace(self.pool).concatenate(pieces, axis=-1)
        return flat.reshape(*self.pool.shape[:-1], *shape)

    def _window(self, size: int) -> Array:
        self.draws += 1
        start = int(self.draws * STRIDE % 1 * (POOL - size))
        return self.pool[..., start : start + size]


@contextmanager
def draws_undone(thing: object) -> Iterator[None]:
    """Whatever the block draws from any `Noise` in `thing` is not used up."""
    noises = find(thing, lambda part: isinstance(part, Noise))
    before = [noise.draws for noise in noises]
    try:
        yield
    finally:
        for noise, draws in zip(noises, before, strict=True):
            noise.draws = draws
