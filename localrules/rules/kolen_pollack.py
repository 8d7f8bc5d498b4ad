"""Kolen-Pollack: the way back learns, and grows into the weights without ever reading them."""

from localrules.backend import Array
from localrules.layers import Term
from localrules.network import Network
from localrules.rules.backprop import Backprop


class KolenPollack(Backprop):
    """Feedback alignment whose R_i gets the update of W_i, with pre and post swapped.

    Both decay at one rate, so each step shrinks W_iᵀ − R_i by 1 − η · decay. (Kolen and Pollack
    1994, as revived by Akrout et al. 2019.) An optimiser of your own needs a `decay` too, and one
    rate for each pair. `mirrors` hold R for each layer but the first. Their terms come last.
    """

    def __init__(self, net: Network, seed: int = 0) -> None:
        super().__init__(net, seed)
        self.optimiser, self.rate, self.period = "adam", None, None
        self.rate, self.decay = self.rates + self.rates[1:], 0.2  # Each R keeps pace with its W.
        self.mirrors = [layer.mirror("linear") for layer in net.layers[1:]]
        for mirror, layer in zip(self.mirrors, net.layers[1:], strict=True):
            mirror.connect(layer.shape_out, self.rng, net.dtype)

    def terms(self, x: Array, target: Array = None) -> list[Term]:
        terms = super().terms(x, target)
        pairs = zip(self.mirrors, terms[1:], strict=True)
        return terms + [Term(mirror, term.post, term.pre) for mirror, term in pairs]

    def way_back(self, i: int) -> Array:
        return self.mirrors[i - 2].transposed().mT
