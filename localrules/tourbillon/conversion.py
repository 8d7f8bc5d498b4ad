"""Make a Tourbillon: from sizes, or as the twin of a network (Algorithm A.2)."""

import copy
from collections.abc import Sequence
from typing import Any

from numpy.typing import DTypeLike

from localrules.activations import ReLU, Softmax
from localrules.build import centred, mlp, sequential
from localrules.layers import Centre, Dense, Dropout, Homeostasis, Layer
from localrules.network import Network
from localrules.tourbillon.stacks import Tourbillon


def convert(
    net: Network, *, top: bool = True, kind: type[Tourbillon] = Tourbillon, **options: Any
) -> Tourbillon:
    """The Tourbillon twin of `net`, which is left as it is. `options` go to `Tourbillon`.

    The twin has the same layers, and so the same parameters and products at inference, plus a
    subtraction for each centred input. It starts from the network's seed, not from its weights,
    so nothing that backprop learnt leaks in. Its hinges get `Homeostasis`. In a dense classifier
    the first is also sparse and noisy, which makes its code more than a rotation of the pixels.
    """
    parts = [copy.copy(part) for part in net.parts if not isinstance(part, Centre | Dropout)]
    layers = [part for part in parts if isinstance(part, Layer)]
    sparse = top and isinstance(layers[-1].activation, Softmax) and isinstance(layers[0], Dense)
    for hinge in layers[:-1] if top else layers:
        relu = isinstance(hinge.activation, ReLU)
        if sparse and hinge is layers[0]:
            helper = Homeostasis(0.5, 0.4 if relu else 0.1)
        else:
            helper = Homeostasis(0.5 if isinstance(hinge, Dense) else 0.3, 0.9 if relu else None)
        if not hinge.has_bias:  # There is no threshold to move.
            helper = Homeostasis(helper.length)
        hinge.homeostasis = hinge.homeostasis or helper
    twin = sequential(
        net.shape, centred(parts), seed=net.seed, dtype=net.dtype, reconstructs=net.reconstructs
    )
    # Dropout leaves about 48 units to rebuild the input from: a narrow hinge has few to spare.
    dropout = min(0.75, max(0.25, 1 - 48 / twin.layers[0].n_out))
    helpers = {"dropout": dropout, "decay": 0.001} if sparse else {}
    return kind(twin, top=top, **{"seed": net.seed, **helpers, **options})


def stack(
    sizes: Sequence[int],
    outputs: int | None = None,
    *,
    activation: str = "tanh",
    output: str = "softmax",
    seed: int = 0,
    dtype: DTypeLike = "float32",
    **options: Any,
) -> Tourbillon:
    """A dense stack: `sizes` are the input and each hinge, and `outputs` adds a top layer."""
    if outputs is None:
        return convert(mlp(sizes, activation, activation, seed, dtype), top=False, **options)
    return convert(mlp([*sizes, outputs], activation, output, seed, dtype), **options)
