"""The recipe `tourbillon-wide`: two stages of sparse columns, under one delta-rule layer."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from localrules.build import sequential
from localrules.checks import known
from localrules.datasets import Dataset
from localrules.layers import (
    Centre,
    Columns,
    Contrast,
    Dense,
    Dropout,
    Homeostasis,
    Part,
    SoftPool,
    Whiten,
    Windows,
)
from localrules.recipes.setup import Setup, channels, classes
from localrules.tourbillon import WideTourbillon


class Level(NamedTuple):
    window: int
    padding: int
    contrast: float
    units: int
    grid: int
    learnt: tuple[float, float]
    """The floor of `Whiten`, and the share of its inputs for which a unit fires."""
    retuned: tuple[float, float]
    """The same two, as tuned for encoders that are frozen at random."""


class Style(NamedTuple):
    levels: tuple[Level, Level]
    dropout: float
    top_rate: float


STYLES = {
    "strokes": Style(
        (
            Level(5, 0, 0.3, 32, 10, (0.1, 0.07), (10, 0.15)),
            Level(3, 0, 0.1, 256, 3, (1, 0.05), (10, 0.07)),
        ),
        0.6,
        40,
    ),
    "textures": Style(
        (
            Level(3, 1, 0.01, 32, 14, (0.1, 0.15), (0.1, 0.2)),
            Level(3, 0, 0.1, 256, 5, (1, 0.05), (10, 0.15)),
        ),
        0.4,
        15,
    ),
    "photos": Style(
        (
            Level(5, 0, 1, 96, 12, (0.1, 0.12), (0.3, 0.25)),
            Level(2, 0, 0.1, 512, 3, (1, 0.1), (5, 0.25)),
        ),
        0.3,
        4,
    ),
}


def wide(
    data: Dataset,
    seed: int,
    style: str | None = None,
    units: Sequence[int] | None = None,
    batches: int = 700,
    frozen: bool = False,
    retuned: bool = False,
) -> Setup:
    """`style` is by default "strokes" for MNIST, "photos" for colour, and else "textures".

    Two controls keep the encoders random: `frozen` with the same settings, and `retuned` with the
    helpers' settings that suit random encoders best.
    """
    usual = "photos" if channels(data) > 1 else "textures"
    style = style or ("strokes" if data.name.startswith("mnist") else usual)
    levels, dropout, top_rate = STYLES[known("style", style, STYLES)]
    if units is not None and np.shape(units) != (len(levels),):
        raise ValueError(f"units gives the width of each of two stages, as [32, 256], not {units}.")
    parts: list[Part] = []
    for level, width in zip(levels, units or [level.units for level in levels], strict=True):
        floor, activity = level.retuned if retuned else level.learnt
        parts += [Windows(level.window, level.padding), Contrast(level.contrast), Whiten(floor)]
        parts += [
            Columns(width, "relu", homeostasis=Homeostasis(1, activity)),
            SoftPool(level.grid),
        ]
    parts += [Centre(), Dropout(dropout), Dense(classes(data), "softmax")]
    net, rate = sequential(data.shape, parts, seed=seed), 0 if frozen or retuned else 0.1
    rule = WideTourbillon(net, seed, batches=batches, rate=rate, top_rate=top_rate)
    return Setup(rule, epochs=12, batch_size=128)
