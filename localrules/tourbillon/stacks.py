"""Tourbillon: a stack of circular autoencoders, with a top layer that learns by the delta rule."""

from collections.abc import Sequence

from localrules.activations import Activation, Softmax
from localrules.backend import Array, namespace
from localrules.build import connected
from localrules.checks import known
from localrules.datasets.codec import Codec
from localrules.layers import Centre, Dense, Dropout, Layer, Part, Step, Term
from localrules.layers.resize import Resize
from localrules.network import Network
from localrules.rules import Backprop, Recirculation, Rule
from localrules.state import replace
from localrules.tourbillon.phases import Asynchronous, Stage


class Tourbillon(Rule):
    """Trains `net` in place: each layer is the encoder of its own circular autoencoder.

    With `top=True` the last layer instead learns the task's target by the delta rule: as printed,
    Algorithm A.2 gives it no reason to do the network's job. With `top=False` there are no labels,
    and the prediction is the reconstruction. `order` is "sequential" or "asynchronous".

    `pixels` is the activation of the lowest decoder: by default a sigmoid if it is dense, and
    else linear. `dropout` silences hinge units on their way to that decoder.
    `decay` shrinks the weights of the upper autoencoders, which turns their encoders towards the
    directions in which their input varies most.
    """

    top_laps = 1
    """The top layer's epochs for each epoch of an autoencoder."""

    def __init__(
        self,
        net: Network,
        seed: int = 0,
        *,
        top: bool = True,
        order: str = "sequential",
        ramp: float = 0.25,
        pixels: str | Activation | None = None,
        dropout: float = 0.0,
        decay: float = 0.0,
    ) -> None:
        super().__init__(net, seed)
        self.order = known("order", order, ["sequential", "asynchronous"])
        self.pixels = pixels or ("sigmoid" if isinstance(net.layers[0], Dense) else "linear")
        self.ramp, self.dropout, self.decay, self.supervised = ramp, dropout, decay, top
        if dropout:
            self.exempt = {"row order": "dropout silences units at random"}
        if order == "asynchronous":
            self.unclocked = "each autoencoder takes its turn at random"
        self.learnt = 0
        """How many autoencoders, from the bottom, sequential training leaves alone."""
        self.stages = [self.stage(layer) for layer in net.layers[: len(net.layers) - top]]
        if not self.stages:
            raise ValueError(
                f"{self.name} needs a layer below its top. Add one, or pass top=False."
            )

    def learner(self, autoencoder: Network) -> Rule:
        """The rule inside each autoencoder."""
        return Recirculation(autoencoder)

    def decoder(self, layer: Layer) -> Layer:
        return layer.mirror(self.pixels if layer is self.net.layers[0] else "linear")

    def split(self, layer: Layer) -> tuple[list[Part], list[Part]]:
        """The parts that feed `layer`, pooling included, and then its own helpers and itself."""
        parts, end = self.net.parts, self.net.parts.index(layer)
        start = max((i + 1 for i in range(end) if isinstance(parts[i], Layer | Resize)), default=0)
        return parts[:start], parts[start : end + 1]

    def stage(self, layer: Layer) -> Stage:
        if isinstance(layer.activation, Softmax):
            raise ValueError("A softmax cannot be a hinge. Keep top=True, or leave that layer out.")
        level, (below, encoder) = self.net.layers.index(layer), self.split(layer)
        noise = [Dropout(self.dropout)] if self.dropout and not level else []
        decoder = [Centre(), *noise, self.decoder(layer)]
        decoder = connected(layer.shape_out, decoder, self.rng, self.net.dtype)
        rule = self.learner(Network([*encoder, *decoder], reconstructs=True))
        rule.decay = self.decay if level else 0.0
        return Stage(below, rule, f"autoencoder {level + 1}")

    def top(self) -> list[Stage]:
        """The top layer's phase, if there is one. Backprop in a single layer is the delta rule."""
        below, own = self.split(self.net.layers[-1])
        rule = Backprop(Network(own))
        rule.rate = 0.03
        if isinstance(own[-1], Dense):
            rule.optimiser, rule.rate = "normalised momentum", 0.5 / own[-1].activation.steepness
        stage = Stage(below, rule, "top")
        stage.laps = self.top_laps
        return [stage] if self.supervised else []

    def phases(self) -> Sequence[Rule]:
        if self.order == "asynchronous":
            return [Asynchronous(self.stages, self.ramp), *self.top()]
        return [*self.stages[self.learnt :], *self.top()]

    def terms(self, x: Array, target: Array = None) -> list[Term]:
        """Each encoder and decoder's term, then the top's. `train` uses one stage at a time."""
        x = self.net.rows(x)
        target = x if target is None and self.net.reconstructs else target
        return [term for stage in [*self.stages, *self.top()] for term in stage.terms(x, target)]

    def adapt(self, x: Array) -> None:
        for stage in [*self.stages, *self.top()]:
            stage.adapt(self.net.rows(x))

    @property
    def autoencoders(self) -> list[Network]:
        return [stage.net for stage in self.stages]

    def encode(self, x: Array, depth: int | None = None) -> Array:
        """The hinge of autoencoder number `depth`, by default the highest."""
        return self.from_raw(self.encoder(depth), x)

    def decode(self, code: Array, depth: int | None = None) -> Array:
        """From that hinge down to the input, through every decoder on the way."""
        code = Codec().read(code)
        axis = int(bool(self.net.runs) and code.ndim == 3)
        return self.codec.inputs.undo(self.blockwise(lambda h: self.down(h, depth), code, axis))

    def reconstruct(self, x: Array, depth: int | None = None) -> Array:
        there_and_back = self.from_raw(lambda rows: self.down(self.encoder(depth)(rows), depth), x)
        return self.codec.inputs.undo(there_and_back)

    def encoder(self, depth: int | None = None) -> Network:
        hinge = self.up_to(depth)[-1].net.layers[0]
        return Network(self.net.parts[: self.net.parts.index(hinge) + 1])

    def down(self, h: Array, depth: int | None = None) -> Array:
        for stage in reversed(self.up_to(depth)):
            h = Network([*stage.net.steps[-1], stage.net.layers[-1]])(h)
            for part in reversed(stage.below):
                if not isinstance(part, Step):
                    break
                h = part.undo(h)
        return h

    def up_to(self, depth: int | None) -> list[Stage]:
        if depth is not None and not 1 <= depth <= len(self.stages):
            raise ValueError(f"depth must be from 1 to {len(self.stages)}, not {depth}.")
        return self.stages[:depth]

    def respond(self, x: Array) -> Array:
        return self.net(x) if self.supervised else self.down(self.encoder()(x))

    def readouts(self, x: Array) -> dict[str, Array]:
        if not self.supervised:
            return {"": self.predict(x)}
        code = self.encoder()(x)
        top = Network(self.net.parts[len(self.encoder().parts) :])
        return {"": top(code), "reconstruction": self.down(code)}

    def feedback_pairs(self) -> dict[int, tuple[Array, Array]]:
        return {i: net.mirrored_weights()[1] for i, net in enumerate(self.autoencoders, 1)}

    @property
    def outputs(self) -> int:
        return self.net.n_out if self.supervised else self.net.n_in

    @property
    def reconstructor(self) -> Layer:
        return self.stages[0].net.layers[-1]

    def grow(self, *parts: Part) -> None:
        """Put an autoencoder on the stack: `parts` are any fixed steps, then its encoder.

        Sequential training then leaves the older ones alone. A top layer starts afresh.
        """
        if self.net.runs:
            raise ValueError("A stack of several runs cannot grow. Pick one with .run(index).")
        if [part for part in parts if isinstance(part, Layer)] != list(parts[-1:]) or not parts:
            raise ValueError("Give any fixed steps and then one layer, as in grow(Dense(64)).")
        hinge = self.stages[-1].net.layers[0]
        end = self.net.parts.index(hinge) + 1
        added = connected(
            hinge.shape_out, [*parts, *self.net.parts[end:]], self.rng, self.net.dtype
        )
        old, new = (
            self.net,
            Network(self.net.parts[:end] + added, self.net.seed, self.net.reconstructs),
        )
        replace(self, lambda part: new if part is old else part)
        self.learnt = len(self.stages)
        self.stages.append(self.stage(self.net.layers[self.learnt]))
        self.to(namespace(hinge.weight))


class StackedAutoencoder(Tourbillon):
    """Tourbillon §A.1.3: the same stack, with backprop inside each autoencoder.

    The paper's Table 1 credits it with no weight transport, though §A.1.3 says that it needs it.
    """

    def learner(self, autoencoder: Network) -> Rule:
        return Backprop(autoencoder)
