"""What a network learns about its data before its first step: scaling, layout and classes."""

from dataclasses import replace

import numpy as np

from localrules.activations import Softmax
from localrules.backend import to_host
from localrules.build import connected
from localrules.datasets import Dataset
from localrules.datasets.codec import Codec
from localrules.datasets.labels import classes_for, with_newcomers
from localrules.datasets.scaling import ANYWHERE, Scaling
from localrules.datasets.units import Units
from localrules.layers import Layer
from localrules.network import Network
from localrules.noise import draws_undone
from localrules.rules import Rule
from localrules.rules.prediction import reconstructs


def codec_for(rule: Rule, data: Dataset, kind: str) -> Codec:
    """The network's codec, with what it lacks for this task worked out from the training rows.
    What it already has is checked against them."""
    codec = replace(rule.net.codec)
    if not codec.fitted:
        fit_inputs(codec, rule, data, kind)
    elif codec.units:
        codec.units.check("x_train", data.x_train, codec.columns)
    if codec.units and codec.units.pixels:
        codec.units.check("x_test", data.x_test)
    if reconstructs(rule):
        return codec
    if codec.task != kind:
        fit_targets(codec, rule, data, kind)
    elif kind == "regress" and codec.target_units:
        codec.target_units.check("y_train", as_columns(data), codec.target_columns, "target_units")
    if codec.classes is not None and data.classes is not None:
        seen = codec.classes if codec.seen is None else codec.seen
        outputs = 2 if kind == "yes or no" else rule.outputs
        codec.classes = with_newcomers(codec.classes, seen, data.classes, outputs)
        codec.seen = np.union1d(seen, data.classes)
    return codec


def fit_inputs(codec: Codec, rule: Rule, data: Dataset, kind: str) -> None:
    x, image = data.x_train, len(data.shape) > 1 or len(rule.net.shape) > 1
    codec.inputs = scaling(x, rebuilder(rule, kind), data.scale is not False, image)
    pixels = image or (np.ndim(codec.inputs.size) == 0 and x.shape[1] >= 64)
    if data.scale is None and not codec.inputs.plain and has_foreign_weights(rule.net):
        require_own_units(rule.net, x)
        codec.inputs = scaling(x, rebuilder(rule, kind), False)
    codec.inputs.precision = x.dtype.name
    codec.columns, codec.shape, codec.units = data.columns, data.shape, Units.of(x, pixels)
    codec.fitted = True


def fit_targets(codec: Codec, rule: Rule, data: Dataset, kind: str) -> None:
    codec.task, codec.outputs, codec.classes, codec.seen = kind, Scaling(), None, data.classes
    codec.target_shape, codec.target_units = None, None
    codec.target_columns = data.target_columns
    if kind == "reconstruct":
        codec.outputs = codec.inputs
    elif kind == "classify":
        codec.classes = classes_for(np.asarray(data.classes), rule.outputs)
    elif kind == "yes or no":
        labels = np.arange(2) if data.classes is None else data.classes
        codec.classes = np.array([False, True]) if labels.dtype == bool else classes_for(labels, 2)
        codec.target_shape = data.target_shape
    else:
        y, top = as_columns(data), rule.net.layers[-1]
        reachable = top.activation.bounds != ANYWHERE and within(y, top)
        known = data.scale is None and predicts_already(rule, codec, data)
        codec.outputs = scaling(y, top, not (data.scale is False or reachable or known))
        single = np.asarray(data.y_train).dtype == "float32"
        codec.outputs.precision = "float32" if single else "float64"
        codec.target_shape, codec.target_units = data.target_shape, Units.of(y, pixels=False)


def as_columns(data: Dataset) -> np.ndarray:
    return np.asarray(data.y_train, float).reshape(len(data.x_train), -1)


def has_foreign_weights(net: Network) -> bool:
    """Whether the first layer was loaded, or trained by hand, and so may expect certain units.
    Weights that are as their seed drew them, or a multiple of those, expect nothing."""
    parts = net.parts[: len(net.steps[0]) + 1]
    *_, layer = connected(net.shape, parts, np.random.default_rng(net.seed), net.dtype)
    assert isinstance(layer, Layer)
    drawn = layer.weight.ravel()
    now = to_host(net.layers[0].weight).ravel()[: drawn.size]
    return not np.allclose(now, drawn * (now @ drawn) / (drawn @ drawn), atol=1e-6)


def require_own_units(net: Network, x: np.ndarray) -> None:
    """Weights that were learnt from such rows turn them into a drive of moderate size."""
    with draws_undone(net):
        pre = net.activities(x[:: max(1, len(x) // 64)], learning=False).pre[0]
    drive = to_host(net.layers[0].drive(pre))
    size, spread = float(np.median(abs(drive))), float(drive.std(axis=-2).mean())
    saturates = size > 10 and net.layers[0].activation.bounds[1] <= 1
    if saturates or size > 30 or spread < 0.01:
        raise ValueError(
            "This network's weights were set outside train, so its inputs are not scaled. But "
            f"these rows do not seem to suit them: the first layer's drive is about {size:.3g}, "
            f"with a spread of {spread:.3g}. If the weights are only a start, pass scale=True to "
            "from_arrays. To use the rows as they are, pass scale=False."
        )


def predicts_already(rule: Rule, codec: Codec, data: Dataset) -> bool:
    """Whether weights from elsewhere answer in the targets' own units."""
    if not has_foreign_weights(rule.net):
        return False
    rows = slice(None, None, max(1, len(data.x_train) // 256))
    y = as_columns(data)[rows]
    with draws_undone(rule):
        answers = to_host(rule.respond(rule.net.cast(codec.inputs(data.x_train[rows]))))
    return bool(np.mean((answers - y) ** 2) < 2 * y.var(axis=0).mean() or abs(y).max() < 10)


def rebuilder(rule: Rule, kind: str) -> Layer | None:
    """The first layer that has to give the inputs back as its output, if there is one."""
    first = rule.phases()[0].stages[0].rule
    if reconstructs(first):
        return first.net.layers[-1]
    return rule.net.layers[-1] if kind == "reconstruct" else None


def scaling(values: np.ndarray, layer: Layer | None, scale: bool, image: bool = False) -> Scaling:
    """For `values`, which `layer` has to give as its output if there is one."""
    if layer and isinstance(layer.activation, Softmax) and not np.allclose(values.sum(axis=1), 1):
        raise ValueError(
            f"{layer} gives rows that add up to 1, and the targets do not. "
            "For an autoencoder or a regression, pass output='sigmoid' or output='linear'."
        )
    if scale:
        return Scaling.fit(values, layer.activation.bounds if layer else ANYWHERE, image)
    if layer and not within(values, layer):
        low, high = layer.activation.bounds
        raise ValueError(
            f"The targets run from {values.min():g} to {values.max():g}, but {layer} only reaches "
            f"{low:g} to {high:g}. Leave scaling on, or make that activation 'linear'."
        )
    return Scaling()


def within(values: np.ndarray, layer: Layer) -> bool:
    low, high = layer.activation.bounds
    return bool(low <= values.min() and values.max() <= high)
