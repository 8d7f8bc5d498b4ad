"""Recipes for the rules that learn from labels. Each network has centred inputs and dropout."""

from collections.abc import Sequence
from typing import Any

from localrules import rules
from localrules.build import centred, dense_layers, sequential, with_dropout
from localrules.datasets import Dataset
from localrules.layers import Centre, Conv, Dense, Flatten, Normalise
from localrules.network import Network
from localrules.recipes.setup import SMALL_DATA, Setup, classes
from localrules.training import SGD, Adam

HIDDEN = (500, 500, 500)
FAST: dict[str, Any] = {"batch_size": 128, "optimiser": Adam(0.002)}
Sizes = Sequence[int]


def network(
    data: Dataset,
    seed: int,
    hidden: Sizes,
    dropout: tuple[float, float] = (0.2, 0.1),
    activation: str = "relu",
    *,
    top: bool = True,
    conv: bool = False,
    centre_all: bool = True,
    plain: bool = False,
) -> Network:
    """With `conv`, `hidden` counts the channels of 5×5 convolutions. A `plain` dense network has
    helpers on its inputs alone, the same for every rule, so that rules can be compared."""
    if plain:
        dropout, centre_all = (0.2, 0), False
    width = data.x_train.shape[1]
    sizes, output = ([*hidden, classes(data)], "softmax") if top else (hidden, activation)
    if conv:
        parts = [*(Conv(n) for n in hidden), Flatten(), Dense(classes(data), "softmax")]
        return sequential(data.shape, centred(parts), seed=seed)
    layers = dense_layers([width, *sizes], activation, output)
    parts = centred(layers) if centre_all else [Centre(), *layers]
    return sequential(width, with_dropout(parts, *dropout), seed=seed)


def conv_settings(hidden: Sizes, kernel_rate: float) -> dict[str, Any]:
    """A few small kernels can learn much faster than the wide dense layer above them."""
    rates = [kernel_rate * min(1, 3 / max(hidden, default=1))] * len(hidden)
    return {"epochs": 10, "batch_size": 32, "optimiser": Adam([*rates, 0.0005])}


def backprop(
    data: Dataset,
    seed: int,
    hidden: Sizes = HIDDEN,
    conv: bool = False,
    plain: bool = False,
    frozen: bool = False,
) -> Setup:
    """`frozen` is the control: only the top layer learns."""
    net = network(data, seed, hidden, (0.2, 0.2), conv=conv, plain=plain)
    rule = rules.Backprop(net)
    settings = (
        conv_settings(hidden, 0.03)
        if conv
        else {"epochs": 25, "optimiser": SGD(0.1 if plain else 0.2)}
    )
    if frozen:
        settings = settings | {"optimiser": Adam([0] * len(hidden) + [0.01])}
    return Setup(rule, **settings)


def fa(data: Dataset, seed: int, hidden: Sizes = HIDDEN, conv: bool = False) -> Setup:
    rule = rules.FeedbackAlignment(network(data, seed, hidden, conv=conv), seed)
    return Setup(rule, **conv_settings(hidden, 0.003) if conv else {"epochs": 30, **FAST})


def dfa(data: Dataset, seed: int, hidden: Sizes = HIDDEN, slope: bool = True) -> Setup:
    rule = rules.DirectFeedbackAlignment(network(data, seed, hidden), seed, slope=slope)
    return Setup(rule, epochs=35, **FAST)


def dtp(data: Dataset, seed: int, hidden: Sizes = HIDDEN, printed: bool = False) -> Setup:
    net = network(data, seed, hidden, activation="tanh", centre_all=False)
    rule = rules.DifferenceTargetPropagation(net, seed, printed=printed)
    return Setup(rule, epochs=20, **FAST)


def goodness_network(
    data: Dataset, seed: int, hidden: Sizes, dropout: tuple[float, float]
) -> Network:
    net = network(data, seed, hidden, dropout, centre_all=False)
    if len(data.shape) > 1:  # An image's contrast says little of its class.
        net = sequential(net.shape, [*net.steps[0], Normalise(), *net.parts[2:]], seed=seed)
    return net


def forward_forward(
    data: Dataset,
    seed: int,
    hidden: Sizes = (500, 500),
    tempting: bool = True,
    paired: bool = False,
    printed: bool = False,
) -> Setup:
    """Hinton's loss, with minus the sum of squares as goodness. No layer hears from above."""
    net = goodness_network(data, seed, hidden, dropout=(0.3, 0.15))
    rule = rules.ForwardForward(
        net, seed, sharpness=-0.02, tempting=tempting, paired=paired, printed=printed
    )
    # Last come the label's synapses. They are few, so they learn five times as fast.
    rates, decays = [0.0035] * len(hidden) + [0.005, 0.0175], [0.07] * len(hidden) + [0.05, 0.014]
    return Setup(rule, epochs=35, batch_size=128, optimiser=Adam(rates, decay=decays))


def paired_goodness(
    data: Dataset, seed: int, hidden: Sizes = (500, 500), paired: bool = True, hard: bool = True
) -> Setup:
    """Forward-Forward with two departures, neither of them local. The loss needs both passes at
    once, and the top layer picks the negative labels for those below it."""
    net = goodness_network(data, seed, hidden, dropout=(0.2, 0))
    rule = rules.ForwardForward(net, seed, sharpness=0.03, hard=hard, paired=paired)
    return Setup(rule, epochs=15, optimiser=Adam(0.002))


def scoring(
    data: Dataset, seed: int, hidden: Sizes = HIDDEN, plain: bool = False, learn_masks: bool = False
) -> Setup:
    net = network(data, seed, hidden, top=False, plain=plain)
    masks = {"learn_masks": True} if learn_masks else {}
    rule = rules.Scoring(net, classes(data), seed, scale=0.1, **masks)
    rate = [0.1] * len(hidden) + [1.0] * len(hidden) if learn_masks else 0.1
    return Setup(rule, epochs=25, optimiser=SGD(rate))


def firing_rate(
    data: Dataset, seed: int, hidden: Sizes = HIDDEN, plain: bool = False, learn_masks: bool = False
) -> Setup:
    net = network(data, seed, hidden, (0.1, 0), top=False, plain=plain)
    masks = {"learn_masks": True} if learn_masks else {}
    rule = rules.FiringRate(net, classes(data), seed, **masks)
    rate = [0.003] * len(hidden) + [0.0003] * len(hidden) if learn_masks else 0.003
    return Setup(rule, epochs=30, batch_size=128, optimiser=Adam(rate))


def linear(data: Dataset, seed: int) -> Setup:
    """The control for any claim about features: a softmax on the raw inputs."""
    optimiser = Adam(0.01 if len(data.x_train) < SMALL_DATA else 0.002)
    return Setup(rules.Backprop(network(data, seed, (), (0, 0))), epochs=5, optimiser=optimiser)
