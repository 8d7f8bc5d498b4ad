"""Forward-Forward's goodness, and three losses that turn it into one layer's posts.

A loss takes a layer's activity in the positive pass (with the true label) and in the negative pass
(with a wrong one). It gives the layer's post in each of the two.
"""

from typing import NamedTuple

from localrules.activations import Activation, sigmoid
from localrules.backend import Array, namespace


class Goodness(NamedTuple):
    """g = `sharpness` · (Σ h² − threshold): how loud a layer with activation `F` is for a row."""

    F: Activation
    sharpness: float

    def __call__(self, h: Array) -> Array:
        """The threshold is the layer's width, or 0.3 of it for units that stay below 1."""
        threshold = h.shape[-1] * (0.3 if self.F.bounds[1] <= 1 else 1)
        return self.sharpness * ((h * h).sum(axis=-1, keepdims=True) - threshold)

    def post(self, h: Array, push: Array) -> Array:
        """The post that raises each row's goodness by `push`: that times the slope of g."""
        return 2 * self.sharpness * push * h * self.F.slope(h)


def threshold_loss(g: Goodness, positive: Array, negative: Array) -> tuple[Array, Array]:
    """Hinton's: softplus(−g⁺) + softplus(g⁻). Each pass is judged against the threshold."""
    too_quiet, too_loud = sigmoid(-g(positive)), sigmoid(g(negative))
    return g.post(positive, too_quiet), g.post(negative, -too_loud)


def paired_loss(g: Goodness, positive: Array, negative: Array) -> tuple[Array, Array]:
    """After SymBa (Lee and Song 2023): softplus(g⁻ − g⁺). The passes are judged by each other."""
    confusion = sigmoid(g(negative) - g(positive))
    return g.post(positive, confusion), g.post(negative, -confusion)


def printed_loss(g: Goodness, positive: Array, negative: Array) -> tuple[Array, Array]:
    """Tourbillon Eq. 8 as printed: every unit's post is the one number ‖H⁺ − H⁻‖²."""
    distance = ((positive - negative) ** 2).sum(axis=-1, keepdims=True)
    xp = namespace(positive)
    return distance * xp.ones_like(positive), xp.zeros_like(negative)
