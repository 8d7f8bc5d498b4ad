"""Thresholds: the helper that keeps tanh units apart when a rule has no F′."""

from localrules.backend import Array, namespace
from localrules.network import Network
from localrules.rules.phases import Helper

SPREAD = 0.6


class Thresholds(Helper):
    """Each hidden tanh unit moves its bias, to hold its mean activity at a level of its own.

    A tanh with no bias is an odd function, and no sum of odd functions gives XOR. With F′, a rule
    pulls the biases apart by itself. Without it, every unit of a layer gets much the same update,
    so they stay alike. The levels are spread evenly from −0.6 to 0.6.
    """

    def adapt(self, net: Network, x: Array) -> None:
        H = net.activities(x, learning=False, top=False)
        for layer, h in zip(net.layers[:-1], H[1:], strict=True):
            if layer.activation.bounds == (-1, 1) and layer.has_bias and not layer.homeostasis:
                mean = layer.total(h) / (h.shape[-2] * layer.places)
                levels = namespace(h).linspace(-SPREAD, SPREAD, mean.shape[-1], dtype=h.dtype)
                layer.bias += 0.5 * (levels - mean)
