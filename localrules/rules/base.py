"""What every rule has."""

import inspect
import math
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from localrules.backend import Array, block_size, move, namespace, to_host
from localrules.checks import whole
from localrules.datasets.codec import Codec
from localrules.layers import Dense, Layer, Term
from localrules.network import Network
from localrules.state import copy_with, find, replace_arrays

if TYPE_CHECKING:
    derived = property
else:

    class derived:
        """A property that a rule of your own may replace, as in ``self.outputs = 10``."""

        def __init__(self, function):
            self.function, self.__doc__ = function, function.__doc__

        def __get__(self, rule, kind=None):
            return self if rule is None else self.function(rule)


class Rule:
    """A learning rule turns a batch into terms, and changes no weight. Subclass it, write `terms`.

    Arrays kept on `self`, in lists and helpers too, go to the GPU and into runs with the network.
    """

    optimiser = "adam"
    """The name of the optimiser that `train` uses by default."""
    rate: float | Sequence[float] | None = None
    """Its learning rate: one number, or one for each of `layers`. None gives each layer a rate
    that suits Adam: 0.03 / √(inputs to a unit), which is about 0.001 for 784."""
    decay: float | Sequence[float] = 0.0
    """Its weight decay, likewise."""
    period: float | Sequence[float] | None = None
    """Its critical period, likewise."""
    supervised = True
    """False if `terms` takes no target."""
    exempt: dict[str, str] = {}  # noqa: RUF012
    """The properties of `testing.check_rule` that do not apply, each with its reason."""
    laps = 1
    """How many epochs `train` runs for each one that it is asked for."""
    budget: tuple[int, int] | None = None
    """If set, `train` runs this many batches of this size in place of epochs, and no scoring."""
    adapt_every = 8
    """Helpers such as `Centre` see one batch in this many."""
    unclocked = ""
    """If the layers need no common clock, why not. The audit shows this as declared."""

    seed = 0
    codec = Codec()
    """The scaling and the labels of the data that the rule first trained on."""
    history: Any = None
    """The `History` of all its training so far."""

    arguments: tuple[tuple[Any, ...], dict[str, Any]]

    def __new__(cls, *args: Any, **kwargs: Any) -> Self:
        rule = super().__new__(cls)
        rule.arguments = args, kwargs  # `train(runs=N)` makes the same rule from other seeds.
        return rule

    def __init__(self, net: Network, seed: int = 0) -> None:
        if not isinstance(net, Network):
            raise TypeError(f"A rule takes a network, such as mlp([784, 10]), not {net!r}.")
        self.net, self.seed = net, whole("seed", seed, 0)
        # A stream of its own: with the network's, equal seeds would make feedback a copy of W.
        self.rng = np.random.default_rng([seed, 1])

    def terms(self, x: Array, target: Array = None) -> list[Term]:
        """What each plastic layer's synapses know about this batch, bottom to top."""
        raise NotImplementedError(f"{self.name} must define terms(self, x, target).")

    def respond(self, x: Array) -> Array:
        """The answer to one block of rows. Override this if it is not the network's output."""
        return self.net(x)

    def predict(self, x: Array) -> Array:
        """Scores for each class, real values or reconstructions: a row for each row of `x`."""
        return self.codec.outputs.undo(self.from_raw(self.respond, x))

    def classify(self, x: Array) -> np.ndarray:
        """The predicted label of each row, as the training data spelt it."""
        classes = self.codec.classes
        if classes is None and (self.codec.fitted or self.reconstructs):
            raise ValueError(f"This {self.name} did not learn to classify. Use predict.")
        classes = np.arange(self.outputs) if classes is None else classes
        return classes[to_host(self.predict(x)[..., : len(classes)].argmax(axis=-1))]

    def from_raw(self, function: Callable[[Array], Array], x: Array) -> Array:
        """`function` of the user's rows, once they are checked and scaled as in training."""

        def scaled(rows: Array) -> Array:
            return function(self.net.cast(self.codec.inputs(self.net.flat(rows))))

        return self.blockwise(scaled, self.codec.read(x))

    def readouts(self, x: Array) -> dict[str, Array]:
        """What `train` scores after each epoch: the prediction under "", and others by name."""
        return {"": self.predict(x)}

    def features(self, x: Array) -> list[Array]:
        """The activity of each layer for `x`, with no dropout and no sight of a label."""
        return self.net.activities(x, learning=False)[1:]

    def as_network(self) -> Network:
        """The chain of layers that makes the prediction, as backprop would train it."""
        if self.outputs != self.net.n_out:
            raise ValueError(f"{self.name} has no output layer for backprop's error to start from.")
        return self.net

    def feedback_pairs(self) -> dict[int, tuple[Array, Array]]:
        """For each layer with a way back, from 1: that matrix, and the one backprop would use."""
        return self.net.mirrored_weights() if self.reconstructs else {}

    def adapt(self, x: Array) -> None:
        """Let the network's helpers adjust. `train` calls this every few batches."""
        self.net.adapt(x)

    def phases(self) -> Sequence["Rule"]:
        """The rules that `train` runs one after another, each for all the epochs."""
        return [self]

    def pace(self, layer: Layer, progress: float) -> float:
        """A factor on the rate of `layer`, when `progress` (0 to 1) of the phase has gone."""
        return 1.0

    @derived
    def layers(self) -> list[Layer]:
        """Every plastic layer: the network's, then any that the rule adds."""
        return find([self.net, self], lambda part: isinstance(part, Layer))

    @derived
    def rates(self) -> list[float]:
        """The default rate of each of `layers`."""
        if self.rate is None:
            return [0.03 / math.sqrt(layer.weight.shape[-2]) for layer in self.layers]
        return np.broadcast_to(self.rate, np.shape(self.rate) or len(self.layers)).tolist()

    @derived
    def outputs(self) -> int:
        """The width of a target and of a prediction."""
        return self.net.n_out

    @derived
    def reconstructor(self) -> Layer | None:
        """The layer that rebuilds the input, if there is one."""
        return self.net.layers[-1] if self.reconstructs else None

    @derived
    def reconstructs(self) -> bool:
        return self.net.reconstructs or not self.supervised

    @derived
    def block(self) -> int:
        """How many rows to evaluate at once, so that memory does not grow with the data."""
        widest = max(max(part.n_in, part.n_out) for part in self.net.parts)
        budget = min(4 * block_size(namespace(self.net.layers[0].weight)), 2**26)
        return max(1, budget // (widest * math.prod(self.net.runs)))

    def blockwise(self, function: Callable[[Array], Array], x: Array, axis: int = 0) -> Array:
        """`function` of the rows along `axis` of `x`, a block at a time, on the device of `x`."""
        xp = namespace(x)
        if x.ndim < 2 or not x.size:
            raise ValueError(
                f"Expected a batch of rows, not shape {x.shape}. For one, pass x[None]."
            )
        size, count, out = self.block, x.shape[axis], None
        for start in range(0, count, size):
            rows = slice(start, start + size)
            block = move(function(x[:, rows] if axis else x[rows]), xp)
            if count <= size:
                return block
            if out is None:
                out = xp.empty((*block.shape[:-2], count, block.shape[-1]), block.dtype)
            out[..., rows, :] = block
        return out

    def to(self, xp: Any) -> Self:
        """Move every array to the module `xp`, NumPy or CuPy, in place."""
        replace_arrays(self, lambda array: move(array, xp))
        return self

    def run(self, index: int) -> Self:
        """A copy of one run, from a rule trained with `runs`."""
        if not self.net.runs:
            raise ValueError("This rule holds a single run. Train with runs=N to get several.")
        single = copy_with(self, lambda array: array[index].copy())
        single.history = self.history and self.history.of_run(index)
        return single

    def remade(self, change: Callable[[Network], Network], seed: int) -> Self:
        """The same call that made this rule, with `change(net)` and another `seed`."""
        args, kwargs = self.arguments
        call = inspect.signature(type(self).__init__).bind(self, *args, **kwargs)
        call.apply_defaults()
        for name, value in call.arguments.items():
            if name == "seed" or isinstance(value, Network):
                call.arguments[name] = seed if name == "seed" else change(value)
        return type(self)(*call.args[1:], **call.kwargs)

    def random(self, rows: int, columns: int) -> Array:
        """A fixed random matrix that keeps the size of a signal sent through it."""
        return self.net.cast(self.rng.normal(0, 1 / math.sqrt(rows), (rows, columns)))

    def use_autoencoder_rates(self) -> None:
        """Defaults for an autoencoder, whose top layer can learn much faster than the others."""
        *hidden, top = self.net.layers
        if all(isinstance(layer, Dense) for layer in self.net.layers):
            self.optimiser = "normalised"
            # Unbounded units can run away, so they go slower.
            rates = [1 if h.activation.bounds[1] <= 1 else 0.3 for h in hidden]
            self.rate = [*rates, 8 if top.activation.steepness <= 0.25 else 1]
        else:
            self.rate = [0.003] * len(hidden) + [0.03]

    def dense_only(self) -> None:
        """Refuse a network with convolutions."""
        for layer in self.net.layers:
            if not isinstance(layer, Dense) or len(layer.shape_out) > 1:
                raise ValueError(
                    f"{self.name} works on dense layers only, not on {layer}. Backprop, "
                    "both feedback alignments, Recirculation, Scoring and stacks take convolutions."
                )

    @derived
    def name(self) -> str:
        return type(self).__name__

    def __repr__(self) -> str:
        args, kwargs = self.arguments
        settings = [repr(value) for value in args if not isinstance(value, Network)]
        settings += [f"{k}={v!r}" for k, v in kwargs.items() if not isinstance(v, Network)]
        return f"{self.name}({', '.join(settings)})\n{self.net}"
