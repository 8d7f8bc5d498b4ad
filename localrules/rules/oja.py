"""Oja's rule: Hebb's rule, with just enough forgetting to keep the weights finite."""

from localrules.backend import Array
from localrules.layers import Layer, Step, Term
from localrules.network import Network
from localrules.rules.base import Rule


class Oja(Rule):
    """ΔW = xᵀ y − W yᵀ y, for a layer with input x and activity y. (Oja 1982, 1989)

    Each layer has two terms: Hebb's, (x, y), and the forgetting, (y Wᵀ, −y). They cancel at the
    bias. One linear unit finds the first principal component, at length 1. Several find the
    principal subspace, and need Wᵀ to do so. Centre the inputs, or they will find the mean.

    With `top=True` the last layer instead learns the target by the delta rule. With `top=False`
    there are no labels, and the prediction is the input as rebuilt through each Wᵀ.
    """

    optimiser = "normalised"

    def __init__(self, net: Network, seed: int = 0, *, top: bool = True) -> None:
        super().__init__(net, seed)
        if len(net.layers) == top:
            raise ValueError("Oja needs a layer below its top. Add one, or pass top=False.")
        self.supervised = top
        self.rate = [0.3] * (len(net.layers) - top) + [
            1 / net.layers[-1].activation.steepness
        ] * top

    def terms(self, x: Array, target: Array = None) -> list[Term]:
        H, terms = self.net.activities(x), []
        for layer, pre, y in H.terms(H[1:])[: len(self.net.layers) - self.supervised]:
            terms += [Term(layer, pre, y), Term(layer, layer.back(y, layer.weight.mT), -y)]
        if self.supervised:
            terms.append(Term(self.net.layers[-1], H.pre[-1], H.error(target)))
        return terms

    def respond(self, x: Array) -> Array:
        h = self.net(x)
        for part in [] if self.supervised else reversed(self.net.parts):
            if isinstance(part, Layer):
                h = part.back(h, part.weight.mT)
            elif isinstance(part, Step):
                h = part.undo(h)
        return h

    @property
    def outputs(self) -> int:
        return self.net.n_out if self.supervised else self.net.n_in
