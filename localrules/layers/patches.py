"""Convolution as matrix products over patches, channels last, a block of images at a time."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from localrules.backend import Array, block_size, namespace
from localrules.layers.base import Shape


@dataclass(eq=False, repr=False)
class Patches:
    """Where a square kernel lands on an image, and the products over those places.

    The image's pixels are set `spread` apart on a canvas of zeros, starting `padding` from its
    corner. The kernel then moves over the canvas by `stride`, to give an output of `shape_out`.
    Kernels are matrices: (kernel · kernel · channels in, channels out).
    """

    shape_in: Shape
    shape_out: Shape
    kernel: int
    stride: int
    padding: int
    spread: int = 1

    def reverse(self) -> "Patches":
        """The way back: with `turned` kernels, the transpose of this convolution."""
        padding = self.kernel - 1 - self.padding
        return Patches(
            self.shape_out, self.shape_in, self.kernel, self.spread, padding, self.stride
        )

    def turned(self, feedback: Array) -> Array:
        """A matrix shaped like the kernels' transpose, as kernels for `reverse`."""
        *runs, channels, _ = feedback.shape
        taps = feedback.reshape(*runs, channels, self.kernel**2, -1)[..., ::-1, :]
        return taps.swapaxes(-3, -2).reshape(*runs, self.kernel**2 * channels, -1)

    def convolve(self, rows: Array, kernels: Array) -> Array:
        xp, runs, band = namespace(rows), kernels.shape[:-2], self._band(kernels)
        tiles = math.prod(self.shape_out) // band.shape[-1]
        out = xp.empty((*runs, rows.shape[-2] * tiles, band.shape[-1]), rows.dtype)
        for block, patches in self._blocks(rows):
            xp.matmul(patches, band, out=out[..., block.start * tiles : block.stop * tiles, :])
        return out.reshape(*runs, rows.shape[-2], -1)

    def correlate(self, pre: Array, post: Array) -> Array:
        """Each patch of `pre` times the `post` at its place, summed over places and the batch."""
        runs, channels = post.shape[:-2], self.shape_out[-1]
        band: Array = sum(
            patches.mT @ post[..., block, :].reshape(*runs, -1, self._tile * channels)
            for block, patches in self._blocks(pre)
        )
        kernels: Array = sum(self._taps(band))
        return kernels.reshape(*runs, -1, channels)

    # With few channels, plain patches make a thin, slow product after a slow copy. So one wider
    # patch serves a tile of neighbouring outputs, through a band of shifted copies of the kernels.

    @cached_property
    def _tile(self) -> int:
        _, width, channels = self.shape_out

        def cost(tile: int) -> float:
            """For each output: starting a copy, copying, and multiplying 16 columns at a time."""
            line = ((tile - 1) * self.stride + self.kernel) * self.shape_in[-1]
            return (10 + line * (0.8 + 0.3 * math.ceil(tile * channels / 16))) / tile

        return min((tile for tile in range(1, 17) if width % tile == 0), key=cost)

    @property
    def _span(self) -> int:
        return (self._tile - 1) * self.stride + self.kernel

    def _band(self, kernels: Array) -> Array:
        *runs, _, channels = kernels.shape
        size = self.kernel * self._span * self.shape_in[-1]
        band = namespace(kernels).zeros((*runs, size, self._tile * channels), kernels.dtype)
        for taps in self._taps(band):
            taps[...] = kernels.reshape(taps.shape)
        return band

    def _taps(self, band: Array) -> list[Array]:
        """A view of each copy of the kernels in `band`."""
        k, s = self.kernel, self.stride
        band = band.reshape(*band.shape[:-2], k, self._span, self.shape_in[-1], self._tile, -1)
        return [band[..., i * s : i * s + k, :, i, :] for i in range(self._tile)]

    def _blocks(self, rows: Array) -> Iterator[tuple[slice, Array]]:
        """Blocks of the batch, each with its patches: (images · places, patch)."""
        xp, (*runs, batch, _) = namespace(rows), rows.shape
        (height, width, channels), (down, across, _) = self.shape_in, self.shape_out
        grid = (down, across // self._tile, self.kernel, self._span * channels)
        size = min(batch, max(1, 4 * block_size(xp) // math.prod((*runs, *grid))))
        ends = [self.padding + (n - 1) * self.spread + 1 for n in (height, width)]
        reach = [(n - 1) * self.stride + self.kernel for n in (down, across)]
        canvas = xp.zeros((*runs, size, *map(max, ends, reach), channels), rows.dtype)
        ys, xs = (slice(self.padding, end, self.spread) for end in ends)
        *outer, line, pixel, number = canvas.strides
        strides = (*outer, line * self.stride, pixel * self.stride * self._tile, line, number)
        patches = xp.lib.stride_tricks.as_strided(canvas, (*runs, size, *grid), strides)
        for start in range(0, batch, size):
            count = min(size, batch - start)
            block = slice(start, start + count)
            canvas[..., :count, ys, xs, :] = rows[..., block, :].reshape(*runs, -1, *self.shape_in)
            copied = xp.ascontiguousarray(patches[..., :count, :, :, :, :])
            yield block, copied.reshape(*runs, -1, grid[-2] * grid[-1])
