"""Oja's rule: Hebb's rule, with just enough forgetting to keep the weights finite."""

from localrules.backend import Array
from localrules.layers import JointDecay, Layer, Step, Term
from localrules.network import Network
from localrules.rules.base import Rule


class Oja(Rule):
    """ΔW = xᵀ y − W yᵀ y, for a layer with input x and activity y. (Oja 1982, 1989)

    The first part is Hebb's rule, and the second is the term's decay. One linear unit finds the
    first principal component, at length 1. Several find the principal subspace, and need each
    other's weights to do so. Centre the inputs, or they will find the mean. No bias moves.

    With `top=True` the last layer instead learns the target by the delta rule. With `top=False`
    there are no labels, and the prediction is the input as rebuilt through each Wᵀ.
    """

    optimiser = "normalised"

    def __init__(self, net: Network, seed: int = 0, *, top: bool = True) -> None:
        super().__init__(net, seed)
        if top and len(net.layers) == 1:
            raise ValueError("Oja needs a layer below its top. Add one, or pass top=False.")
        self.supervised = top
        rates = [0.3] * len(net.layers)
        if top:
            rates[-1] = 1 / net.layers[-1].activation.steepness
        self.rate = rates

    def terms(self, x: Array, target: Array = None) -> list[Term]:
        H = self.net.activities(x)
        terms = [
            Term(layer, pre, y, decay=JointDecay(y), moves_bias=False)
            for layer, pre, y in zip(self.net.layers, H.pre, H[1:], strict=True)
        ]
        if self.supervised:
            terms[-1] = Term(self.net.layers[-1], H.pre[-1], H.error(target))
        return terms

    def respond(self, x: Array) -> Array:
        h = self.net(x)
        if self.supervised:
            return h
        for part in reversed(self.net.parts):
            if isinstance(part, Layer):
                h = part.back(h, part.weight.mT)
            elif isinstance(part, Step):
                h = part.undo(h)
        return h

    @property
    def outputs(self) -> int:
        return self.net.n_out if self.supervised else self.net.n_in
