"""Predictive coding: the activity settles first, and then each layer learns its own surprise."""

from localrules.backend import Array, namespace
from localrules.checks import whole
from localrules.layers import Term
from localrules.network import Activities, Network
from localrules.rules.base import Rule
from localrules.rules.defaults import require_dense

MOMENTUM = 0.8
"""The share of its last move that a unit's activity keeps as it settles."""


class PredictiveCoding(Rule):
    """Each layer predicts the next, with error ε_i = X_i − F(X_{i−1} W_i). post is F′ ∘ ε_i.

    X starts as the forward pass, with the top held at T. It then settles down the energy ½ Σ ε²,
    under the force −ε_i + (F′ ∘ ε_{i+1}) W_{i+1}ᵀ. That reads Wᵀ. The top's post is T − H_L, times
    `pull`. As `pull` shrinks, the update turns into backprop's. (Whittington and Bogacz 2017)

    Plain steps would need hundreds to settle. So X takes its `steps` with momentum, and a row
    whose energy rises takes that step again, from rest and at half the `speed`.
    """

    def __init__(
        self, net: Network, seed: int = 0, *, steps: int = 48, speed: float = 0.1, pull: float = 1.0
    ) -> None:
        super().__init__(net, seed)
        require_dense(self)
        if not (speed > 0 and pull > 0):
            raise ValueError(f"speed and pull must be above 0, not {speed} and {pull}.")
        self.steps, self.speed, self.pull = whole("steps", steps), float(speed), float(pull)

    def terms(self, x: Array, target: Array = None) -> list[Term]:
        H = self.net.activities(x)
        X = self.settle(H, target)
        return H.terms(self.posts(H, errors(H, X), target))

    def settle(self, H: Activities, target: Array) -> list[Array]:
        """The activity X after `steps` steps down the energy. `H` is kept up to date as it goes,
        so that H[i] is always what layer i predicts from X[i − 1]."""
        X, hidden = list(H), range(1, len(H) - 1)
        where, speed = namespace(H[0]).where, self.speed + 0 * H[-1][..., :1]
        move = {i: 0 * X[i] for i in hidden}
        earlier, start = dict(move), list(X)
        for _ in range(self.steps if hidden else 0):
            force = self.forces(H, X, target)
            # The energy fell by the work done: the last move times the mean force along it.
            work: Array = sum(((earlier[i] + force[i]) * move[i]).sum(axis=-1) for i in hidden)
            rose = work[..., None] < 0
            speed, kept = where(rose, speed / 2, speed), MOMENTUM * (~rose).astype(speed.dtype)
            for i in hidden:
                start[i] = where(rose, start[i], X[i])
                earlier[i] = where(rose, earlier[i], force[i])
                move[i] = kept * move[i] + speed * earlier[i]
                X[i] = start[i] + move[i]
                H.pre[i] = H.forward(i + 1, X[i])
                H[i + 1] = self.net.layers[i](H.pre[i])
        return X

    def forces(self, H: Activities, X: list[Array], target: Array) -> dict[int, Array]:
        """For each hidden layer, the way in which its activity would lower the energy fastest."""
        ε = errors(H, X)
        posts = self.posts(H, ε, target)
        return {i: H.back(i + 1, posts[i], self.net.layers[i].weight.mT) - ε[i] for i in ε}

    def posts(self, H: Activities, ε: dict[int, Array], target: Array) -> list[Array]:
        """F′ ∘ ε_i for each hidden layer, and then the top's error."""
        hidden = [H.slope(i) * ε_i for i, ε_i in ε.items()]
        return [*hidden, self.pull * H.error(target)]


def errors(H: Activities, X: list[Array]) -> dict[int, Array]:
    """ε_i for each hidden layer i: its activity, less what the layer below predicts of it."""
    return {i: X[i] - H[i] for i in range(1, len(H) - 1)}
