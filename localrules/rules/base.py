"""What every rule has."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from localrules.backend import Array, move, namespace
from localrules.checks import whole
from localrules.datasets.codec import Codec
from localrules.layers import Layer, Term
from localrules.memory import require_memory
from localrules.network import Network
from localrules.rules import prediction
from localrules.rules.alignment import mirrored_weights
from localrules.rules.phases import Phase, Stage
from localrules.rules.runs import one_run
from localrules.state import KeepsSharing, changed, find, replace

if TYPE_CHECKING:
    derived = property
else:

    class derived:
        """A property that a rule of your own may replace, as in ``self.outputs = 10``."""

        def __init__(self, function):
            self.function, self.__doc__ = function, function.__doc__

        def __get__(self, rule, kind=None):
            return self if rule is None else self.function(rule)


class Rule(KeepsSharing):
    """A learning rule turns a batch into terms, and changes no weight. Subclass it, write `terms`.

    Arrays kept on `self`, in lists and helpers too, go to the GPU, into runs and into a saved file
    with the network. `self.rng` is a random generator for drawing them in `__init__`.
    """

    _arguments: tuple[tuple[Any, ...], dict[str, Any]]
    _seed_offset = 0

    def __new__(cls, *args: Any, **kwargs: Any) -> Self:
        rule = super().__new__(cls)
        rule._arguments = args, kwargs  # They show what another seed would have drawn.
        return rule

    def __init__(self, net: Network, seed: int = 0) -> None:
        if not isinstance(net, Network):
            raise TypeError(f"A rule takes a network, such as mlp([784, 10]), not {net!r}.")
        self.net, self.seed = net, whole("seed", seed, 0) + self._seed_offset
        # A stream of its own: with the network's, equal seeds would make feedback a copy of W.
        self.rng = np.random.default_rng([self.seed, 1])

    # What a rule says. Only `terms` has no default.

    def terms(self, x: Array, target: Array = None) -> list[Term]:
        """What each plastic layer's synapses know about this batch, bottom to top."""
        raise NotImplementedError(f"{self.name} must define terms(self, x, target).")

    def respond(self, x: Array) -> Array:
        """The answer to a batch. Override this if it is not the network's output."""
        return self.net(x)

    @derived
    def outputs(self) -> int:
        """The width of a target and of an answer."""
        return self.net.n_out

    supervised = True
    """False if `terms` takes no target. The rule is then scored on rebuilding its input."""
    optimiser: Any = "adam"
    """Its default optimiser: one such as ``SGD(0.1)``, or a name such as "sgd"."""
    rate: float | Sequence[float] | None = None
    """If set, that optimiser's learning rate: one number, or one for each of `layers`."""
    decay: float | Sequence[float] = 0.0
    """If set, that optimiser's weight decay, likewise."""
    exempt: dict[str, str] = {}  # noqa: RUF012
    """The properties of `testing.check_rule` that do not apply, each with its reason."""

    def phases(self) -> list[Phase]:
        """What `train` runs, in order. Most rules learn in a single phase."""
        return [Phase(self.name, [Stage(self, sees_target=self.supervised)])]

    def feedback_pairs(self) -> dict[int, tuple[Array, Array]]:
        """For each layer with a way back, from 1: that matrix, and the one backprop would use."""
        return mirrored_weights(self.net) if prediction.reconstructs(self) else {}

    # What every rule can do.

    def predict(self, x: Array) -> Array:
        """Scores for each class, real values or reconstructions: a row for each row of `x`."""
        return prediction.predict(self, x)

    def classify(self, x: Array) -> np.ndarray:
        """The predicted label of each row, as the training data spelt it."""
        return prediction.classify(self, x)

    def random(self, *shape: int) -> Array:
        """A fixed random matrix, (rows, columns), that keeps the size of a signal sent through."""
        if self.net.runs:
            raise ValueError(
                f"{self.name} cannot draw matrices for a network that already holds "
                f"{self.net.runs[0]} runs. Give it the network of one: rule.run(index).net."
            )
        require_memory(12 * math.prod(shape), f"A matrix of {shape}", "Use narrower layers.")
        return self.net.cast(self.rng.normal(0, 1 / math.sqrt(shape[-2]), shape))

    def to(self, xp: Any) -> Self:
        """Move every array to the module `xp`, NumPy or CuPy, in place."""
        elsewhere = [array for array in find(self) if namespace(array) is not xp]
        if elsewhere:
            replace(self, changed(elsewhere, lambda array: move(array, xp)))
        return self

    def run(self, index: int) -> Self:
        """A copy of one run, from a rule trained with `runs`."""
        return one_run(self, index)

    # What it holds.

    training_state: Any = None
    """A `training.TrainingState`: all that training remembers. None until the rule trains."""

    @derived
    def history(self) -> Any:
        """The `History` of all its training so far, or None."""
        return self.training_state.history if self.training_state else None

    @derived
    def codec(self) -> Codec:
        """The scaling and the labels of its training data. They stay with the network."""
        return self.net.codec

    @derived
    def layers(self) -> list[Layer]:
        """Every plastic layer: the network's, then any that the rule adds."""
        own = [part for name, part in vars(self).items() if name != "training_state"]
        return find([self.net.layers, own], lambda part: isinstance(part, Layer))

    @derived
    def name(self) -> str:
        return type(self).__name__

    def __repr__(self) -> str:
        args, kwargs = self._arguments
        settings = [repr(value) for value in args if not isinstance(value, Network)]
        for name, given in kwargs.items():
            now = vars(self).get(name)
            if not isinstance(given, Network):
                settings.append(f"{name}={now if type(now) is type(given) else given!r}")
        return f"{self.name}({', '.join(settings)})\n{self.net}"
