"""A Tourbillon whose units exchange nothing but spikes."""

from collections.abc import Callable
from typing import Any

from localrules.backend import Array
from localrules.build import centred, sequential
from localrules.layers import Dense, Homeostasis, Layer, Spikes, Spiking
from localrules.network import Network
from localrules.noise import Noise
from localrules.rules import Rule
from localrules.state import find, replace
from localrules.tourbillon.stacks import Tourbillon


class SpikingTourbillon(Tourbillon):
    """The spiking twin of a dense `net`, which is left as it is. `options` go to `Tourbillon`.

    Inputs, hinges, decoders and the top all fire `Spikes(ticks)`, in learning and in testing. So
    every pre, post and prediction is made of spike counts. One layer with `top=False` is a single
    circular autoencoder.
    """

    def __init__(
        self, net: Network, seed: int = 0, *, ticks: int = 8, poisson: bool = False, **options: Any
    ) -> None:
        Rule.__init__(self, net, seed)
        self.dense_only()
        self.spikes = Spikes(ticks, poisson=poisson)
        layers = [Dense(layer.n_out, Spiking(self.spikes)) for layer in net.layers]
        for hinge in layers[: len(layers) - options.get("top", True)]:
            hinge.homeostasis = Homeostasis(4.0)  # Long weights lift the signal above the noise.
        parts = [self.spikes, *centred(layers)]
        twin = sequential(net.shape, parts, seed=net.seed, dtype=net.dtype)
        replace(self, lambda part: twin if part is net else part)
        super().__init__(twin, seed, **options)
        self.exempt = dict.fromkeys(["row order", "independent predictions"], "spikes are random")

    def decoder(self, layer: Layer) -> Layer:
        return layer.mirror(layer.activation)

    def blockwise(self, function: Callable[[Array], Array], x: Array, axis: int = 0) -> Array:
        """Answering uses up no random numbers, so the same question gets the same answer."""
        before = {noise: noise.draws for noise in find(self, lambda part: isinstance(part, Noise))}
        answer = super().blockwise(function, x, axis)
        for noise, draws in before.items():
            noise.draws = draws
        return answer

    def spent(self, x: Array) -> Array:
        """How many spikes one prediction takes, inputs and outputs included: (rows, 1)."""
        way_down = [] if self.supervised else self.autoencoders[::-1]
        parts = self.net.parts + [p for net in way_down for p in [*net.steps[-1], net.layers[-1]]]

        def count(h: Array) -> Array:
            total = 0
            for part in parts:
                h = part(h)
                if isinstance(part, Layer | Spikes):
                    total += h.sum(axis=-1, keepdims=True) * self.spikes.ticks
            return total

        return self.from_raw(count, x)
