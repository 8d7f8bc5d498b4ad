"""Forgetting: the helper that keeps recirculation from unlearning."""

import math

from localrules.backend import Array, namespace
from localrules.layers import Layer, Term
from localrules.network import Network
from localrules.rules.phases import Helper

STRENGTH = 0.064
"""Chosen on validation splits of MNIST and Fashion-MNIST, for hinges of 16 to 256 units."""
LENGTH = 0.5
"""About how long it lets a hinge unit's weights grow."""
ROWS = 16
"""It looks at this many rows of a batch, which is enough for a running mean."""
SHORTEST_MEMORY, SQUARED_UNITS_PER_BATCH = 20, 40
"""A mean of the error spans 20 batches, and one more for each 40 of the hinge's width squared."""


class Forgetting(Helper):
    """Each output unit lets its synapses decay, in proportion to its own recent squared error.

    Once a decoder is the best one for its encoder, the second pass repeats the first at the hinge,
    whatever the encoder is. So nothing holds the encoder in a good place, and it drifts. A decoder
    that decays rebuilds a little too weakly. The hinge then always falls a little short on the
    second pass, and making that up turns the encoder towards the input's principal components.

    Too much decay blurs the weakest component that the hinge keeps. That component's variance is
    about the squared error that is left, summed over the outputs and shared among the hinge units.
    So an output's decay is `strength` × its squared error × (outputs / hinge units)^¾, and less if
    its activation is flat. The ¾ was found by trial. A wide hinge is slow to drift, so it takes the
    mean of its error over a longer time, and its forgetting sets in later.

    Making up the shortfall also lengthens a hinge unit's weights, until the unit saturates. In a
    layer with no `Homeostasis`, each unit takes that growth back, as in Oja's rule: its decay is
    its own recent post × activity.

    All the decays start at 0, so the first terms are the paper's equation exactly.
    """

    def __init__(self, net: Network, strength: float) -> None:
        if not 0 <= strength < math.inf:
            raise ValueError(f"forgetting is a number from 0 up, not {strength}.")
        self.strength = float(strength)
        zeros = namespace(net.layers[-1].weight).zeros
        *self.growth, self.squared_error = (
            zeros((*net.runs, 1, layer.n_out), net.dtype) for layer in net.layers
        )

    def adapt(self, net: Network, x: Array) -> None:
        H = net.activities(x[..., :ROWS, :], learning=False)
        batches = SHORTEST_MEMORY + hinge_width(net.layers) ** 2 / SQUARED_UNITS_PER_BATCH
        follow(self.squared_error, (H[0] - H[-1]) ** 2, batches)
        if not all(layer.homeostasis for layer in net.layers[:-1]):
            later = net.activities(H[-1], learning=False, top=False)
            for growth, h, h_later in zip(self.growth, H[1:-1], later[1:], strict=True):
                follow(growth, (h - h_later) * h, SHORTEST_MEMORY)

    def applied_to(self, terms: list[Term]) -> list[Term]:
        """An autoencoder's terms, each with its decay."""
        *hidden, top = terms
        for i, term in enumerate(hidden):
            if not term.layer.homeostasis:
                decay = self.growth[i].clip(0, math.inf) / LENGTH**2
                hidden[i] = Term(term.layer, term.pre, term.post, decay)
        hinge = hinge_width([term.layer for term in terms])
        gain = self.strength * top.layer.activation.steepness * (top.layer.n_out / hinge) ** 0.75
        return [*hidden, Term(top.layer, top.pre, top.post, gain * self.squared_error)]


def hinge_width(layers: list[Layer]) -> int:
    return min(layer.n_out for layer in layers)


def follow(running_mean: Array, rows: Array, batches: float) -> None:
    """Move a mean over about the last `batches` batches towards that of these `rows`."""
    running_mean += (rows.mean(axis=-2, keepdims=True) - running_mean) / batches
