"""Recipes for stacks, with the sizes of Tourbillon's Table A.2 and §A.4."""

from collections.abc import Sequence

import numpy as np

from localrules.build import sequential
from localrules.datasets import Dataset
from localrules.layers import Conv, Dense, Flatten, Part
from localrules.network import Network
from localrules.recipes import autoencoders
from localrules.recipes.setup import Setup, classes, convolves
from localrules.rules import Recirculation
from localrules.tourbillon import FineTuned, SpikingTourbillon, Tourbillon, convert

HINGES = (256, 128, 64, 64)


def setup(rule: Tourbillon, epochs: int) -> Setup:
    dense = isinstance(rule.net.layers[0], Dense)
    return Setup(rule, epochs=epochs) if dense else Setup(rule, epochs=1, batch_size=16)


def chain(data: Dataset, seed: int, parts: Sequence[Part]) -> Network:
    shape = data.shape if isinstance(parts[0], Conv) else data.x_train.shape[1]
    return sequential(shape, parts, seed=seed)


def sparse_first(hidden: Sequence[int]) -> list[Part]:
    if not len(hidden):
        raise ValueError("A stack needs at least one hidden layer.")
    return [Dense(hidden[0], "relu"), *map(Dense, hidden[1:])]


def stack(
    data: Dataset, seed: int, depth: int = 3, order: str = "sequential", conv: bool | None = None
) -> Setup:
    """No top layer: the score is the reconstruction, up the whole stack and down again."""
    if depth not in range(1, len(HINGES) + 1):
        raise ValueError(f"depth must be from 1 to {len(HINGES)}, not {depth}.")
    hinges = [Conv(3) if convolves(data, conv) else Dense(n) for n in HINGES[:depth]]
    return setup(convert(chain(data, seed, hinges), top=False, order=order), 3)


def classifier(
    kind: type[Tourbillon],
    data: Dataset,
    seed: int,
    hidden: Sequence[int] = HINGES[:3],
    order: str = "sequential",
    conv: bool | None = None,
    frozen: bool = False,
) -> Setup:
    """Three dense autoencoders, or two convolutional ones, under a softmax.

    `frozen` is the control: the encoders stay random, with the same helpers.
    """
    hinges = sparse_first(hidden)
    if convolves(data, conv):
        hinges = [Conv(3), Conv(3), Flatten()]
    net = chain(data, seed, [*hinges, Dense(classes(data), "softmax")])
    rule = convert(net, kind=kind, order=order)
    if frozen:
        for stage in rule.stages:
            stage.rule.rate = [0, np.ravel(stage.rule.rate or 0)[-1]]
    rule.top_laps = 3 if convolves(data, conv) else 1
    return setup(rule, 5)


def converted_u_net(data: Dataset, seed: int, conv: bool | None = None) -> Setup:
    return setup(
        convert(autoencoders.network(data, seed, "u-net", convolves(data, conv), False)), 3
    )


def spiking(
    data: Dataset,
    seed: int,
    hidden: Sequence[int] = HINGES[:1],
    ticks: int = 8,
    poisson: bool = False,
    top: bool = False,
    frozen: bool = False,
) -> Setup:
    """One circular autoencoder by default. `top` makes a classifier of it."""
    net = chain(data, seed, [*map(Dense, [*hidden, classes(data)] if top else hidden)])
    rule = SpikingTourbillon(net, seed, ticks=ticks, poisson=poisson, top=top)
    for stage in rule.stages:
        stage.rule.rate = [0 if frozen else 6, 8]
        if frozen and isinstance(stage.rule, Recirculation):
            stage.rule.forgetting = None  # It would only cost an encoder that cannot drift.
    return Setup(rule, epochs=4)


def fine_tuned(
    data: Dataset,
    seed: int,
    hidden: Sequence[int] = HINGES[:2],
    feedback: str = "decoders",
    frozen: bool = False,
) -> Setup:
    """`frozen` is the control: the autoencoders learn nothing, so tuning starts from random."""
    parts = [*sparse_first(hidden), Dense(classes(data), "softmax")]
    rule = convert(chain(data, seed, parts), kind=FineTuned, feedback=feedback, noise=0.2)
    assert isinstance(rule, FineTuned)
    if frozen:
        for stage in rule.stages:
            stage.rule.rate = 0
    rule.tuning.optimiser, rule.tuning.rate = "adam", 0.002
    rule.tuning_laps, rule.tuning_adapts = 4, True
    return Setup(rule, epochs=3)
