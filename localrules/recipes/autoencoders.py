"""Recipes for one autoencoder, with the sizes of Tourbillon's Table A.1 and §A.4."""

from localrules import rules
from localrules.build import autoencoder, centred, sequential
from localrules.checks import known
from localrules.datasets import Dataset
from localrules.layers import Conv, Homeostasis
from localrules.network import Network
from localrules.recipes.setup import Setup, channels, convolves
from localrules.rules.recirculation import ReversedEncoder
from localrules.training import Adam

# Hidden units, and hidden channels of 5×5 convolutions.
SHAPES = {
    "shallow": ([256], [3]),
    "deep": ([256, 64, 256], [3, 6, 3]),
    "u-net": ([128, 64, 128], [6]),
}


def network(data: Dataset, seed: int, shape: str, conv: bool, homeostasis: bool) -> Network:
    units, maps = SHAPES[known("shape", shape, SHAPES)]
    if not conv:
        width = data.x_train.shape[1]
        return autoencoder([width, *units, width], seed=seed, homeostasis=homeostasis)
    hidden = [Conv(n, homeostasis=Homeostasis(0.3) if homeostasis else None) for n in maps]
    parts = centred([*hidden, Conv(channels(data), activation="linear")])
    return sequential(data.shape, parts, seed=seed, reconstructs=True)


def recirculation(
    data: Dataset,
    seed: int,
    shape: str = "shallow",
    variant: str = "a",
    cycles: int = 1,
    conv: bool | None = None,
    frozen: bool = False,
    reverse: bool = False,
) -> Setup:
    """`frozen` is the control: only the top layer learns. `reverse` gives `ReversedEncoder`."""
    conv = convolves(data, conv)
    kind = ReversedEncoder if reverse else rules.Recirculation
    rule = kind(network(data, seed, shape, conv, True), variant, cycles)
    if frozen:  # An encoder that never learns cannot drift, so forgetting would only cost it.
        rule.forgetting = None
    hidden = len(rule.net.layers) - 1
    if conv:
        rule.rate = [0 if frozen else 0.003] * hidden + [0.03]
        return Setup(rule, epochs=1, batch_size=16)
    rule.rate = [0 if frozen else 2 if hidden == 1 else 1] * hidden + [8]
    return Setup(rule, epochs=6 if hidden == 1 else 3)


def rival(
    kind: type[rules.Rule],
    data: Dataset,
    seed: int,
    shape: str = "shallow",
    conv: bool | None = None,
) -> Setup:
    """The same autoencoder, trained by backprop or a feedback alignment."""
    conv = convolves(data, conv)
    rule = kind(network(data, seed, shape, conv, False), seed)
    if conv:
        return Setup(rule, epochs=1, batch_size=16, optimiser=Adam(0.01))
    rule.rate = [0.3] * (len(rule.net.layers) - 1) + [8]
    return Setup(rule, epochs=6)
