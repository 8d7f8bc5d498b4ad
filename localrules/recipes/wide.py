"""The recipe `tourbillon-wide`: two stages of sparse columns, under one delta-rule layer."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from localrules.build import sequential
from localrules.checks import known, whole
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
    narrow: int
    """The units of a linear hinge between the two levels, or 0 for none."""
    rate: float
    dropout: float
    top_rate: float


STYLES = {
    "strokes": Style(
        (
            Level(5, 0, 0.3, 32, 10, (0.1, 0.07), (10, 0.15)),
            Level(3, 0, 0.1, 256, 3, (1, 0.05), (10, 0.07)),
        ),
        narrow=0,
        rate=0.1,
        dropout=0.6,
        top_rate=40,
    ),
    "textures": Style(
        (
            Level(3, 1, 0.01, 128, 14, (0.1, 0.1), (1, 0.3)),
            Level(2, 0, 0.02, 256, 5, (1, 0.2), (1, 0.3)),
        ),
        narrow=8,
        rate=0.1,
        dropout=0.2,
        top_rate=15,
    ),
    "photos": Style(
        (
            Level(5, 0, 0.3, 400, 12, (0.1, 0.15), (1, 0.25)),
            Level(2, 0, 0.03, 512, 3, (0.3, 0.2), (5, 0.3)),
        ),
        narrow=48,
        rate=0.3,
        dropout=0.3,
        top_rate=4,
    ),
}


def wide(
    data: Dataset,
    seed: int,
    style: str | None = None,
    units: Sequence[int] | None = None,
    narrow: int | None = None,
    batches: int = 700,
    frozen: bool = False,
    retuned: bool = False,
) -> Setup:
    """`style` is by default "strokes" for MNIST, "photos" for colour, and else "textures".
    `units` gives the widths of the two sparse hinges, and `narrow` that of a linear one between.

    Two controls keep the encoders random: `frozen` with the same settings, and `retuned` with the
    helpers' settings that suit random encoders best.
    """
    usual = "photos" if channels(data) > 1 else "textures"
    style = style or ("strokes" if data.name.startswith("mnist") else usual)
    levels, own_narrow, rate, dropout, top_rate = STYLES[known("style", style, STYLES)]
    narrow = own_narrow if narrow is None else whole("narrow", narrow, 0)
    if units is not None and np.shape(units) != (len(levels),):
        raise ValueError(f"units gives the width of each of two stages, as [32, 256], not {units}.")
    parts: list[Part] = []
    for level, width in zip(levels, units or [level.units for level in levels], strict=True):
        floor, activity = level.retuned if retuned else level.learnt
        if parts and narrow:
            hinge = Columns(narrow, "linear", homeostasis=Homeostasis(1))
            parts += [Whiten(10 if retuned else 0.1), hinge]
        parts += [Windows(level.window, level.padding), Contrast(level.contrast), Whiten(floor)]
        parts += [
            Columns(width, "relu", homeostasis=Homeostasis(1, activity)),
            SoftPool(level.grid),
        ]
    parts += [Centre(), Dropout(dropout), Dense(classes(data), "softmax")]
    net, rate = sequential(data.shape, parts, seed=seed), 0 if frozen or retuned else rate
    rule = WideTourbillon(net, seed, batches=batches, rate=rate, top_rate=top_rate)
    return Setup(rule, epochs=12, batch_size=128)
