"""Predictive coding: the activity settles first, and then each layer learns its own surprise."""

from localrules.backend import Array
from localrules.checks import whole
from localrules.layers import Term
from localrules.network import Network
from localrules.rules.base import Rule


class PredictiveCoding(Rule):
    """Each layer predicts the next, with error ε_i = X_i − F(X_{i−1} W_i). post is F′ ∘ ε_i.

    X starts as the forward pass, with the top held at T. It then takes `steps` steps of size
    `speed` down the energy ½ Σ ε²: ΔX_i = −ε_i + (F′ ∘ ε_{i+1}) W_{i+1}ᵀ. That reads Wᵀ. The top's
    post is T − H_L, times `pull`. As `pull` shrinks, the update turns into backprop's.
    (Whittington and Bogacz 2017)
    """

    def __init__(
        self, net: Network, seed: int = 0, *, steps: int = 8, speed: float = 0.05, pull: float = 1.0
    ) -> None:
        super().__init__(net, seed)
        self.dense_only()
        if not (speed > 0 and pull > 0):
            raise ValueError(f"speed and pull must be above 0, not {speed} and {pull}.")
        self.steps, self.speed, self.pull = whole("steps", steps), float(speed), float(pull)

    def terms(self, x: Array, target: Array = None) -> list[Term]:
        H, layers = self.net.activities(x), self.net.layers
        X, top = list(H), len(layers)  # X settles. H and H.pre hold what it predicts.
        for step in range(self.steps + 1):
            ε = [X[i] - H[i] for i in range(1, top)]
            B = [*(H.slope(i) * ε_i for i, ε_i in enumerate(ε, 1)), self.pull * H.error(target)]
            for i, ε_i in enumerate(ε if step < self.steps else [], 1):
                X[i] = X[i] + self.speed * (H.back(i + 1, B[i], layers[i].weight.mT) - ε_i)
                H.pre[i] = H.forward(i + 1, X[i])
                H[i + 1] = layers[i](H.pre[i])
        return H.terms(B)
