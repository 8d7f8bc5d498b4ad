"""Does this data suit this rule, for which task, and with what scaling?"""

from dataclasses import replace
from typing import Any

import numpy as np

from localrules.activations import Softmax
from localrules.datasets import Dataset, from_arrays
from localrules.datasets.codec import ANYWHERE, Codec, Scaling, classes_for
from localrules.layers import Layer
from localrules.rules import Rule
from localrules.rules.prediction import reconstructs


def checked(rule: Rule, data: Dataset) -> Dataset:
    """`data` as it is now, with one-hot targets as labels and the rule's order of columns."""
    if not isinstance(data, Dataset):
        raise TypeError(
            f"Expected a data set, not {type(data).__name__}. "
            "Make one with datasets.load(name) or datasets.from_arrays(...)."
        )
    fresh = from_arrays(data.x_train, data.y_train, data.x_test, data.y_test)
    data = replace(fresh, shape=data.shape, columns=data.columns, scale=data.scale)
    if data.x_train.shape[1] != rule.net.n_in:
        raise ValueError(
            f"The network takes {rule.net.n_in} inputs, but the data has "
            f"{data.x_train.shape[1]} in each row. Make that the network's first size."
        )
    if len(data.shape) > 1 and len(rule.net.shape) > 1 and data.shape[:2] != rule.net.shape[:2]:
        raise ValueError(f"The network takes images of {rule.net.shape}, not {data.shape}.")
    if data.columns and rule.net.codec.columns not in (None, data.columns):
        raise ValueError(f"This rule has learnt the columns {rule.net.codec.columns}. Use those.")
    ys: Any = data.y_train, data.y_test
    if all(y is not None and y.shape[1:] == (rule.outputs,) and is_one_hot(y) for y in ys):
        return replace(data, y_train=ys[0].argmax(axis=1), y_test=ys[1].argmax(axis=1))
    return data


def is_one_hot(y: np.ndarray) -> bool:
    return bool(((y == 0) | (y == 1)).all() and (y.sum(axis=1) == 1).all())


def kind_of_task(rule: Rule, data: Dataset) -> str:
    """A network that was not made as an autoencoder reconstructs if nothing else fits it."""
    softmax = isinstance(rule.net.layers[-1].activation, Softmax)
    by_class = softmax or hasattr(rule, "classes")
    fits_targets = data.outputs and rule.outputs in (1, data.outputs)
    if reconstructs(rule) or (rule.outputs == rule.net.n_in and not (fits_targets or by_class)):
        return "reconstruct"
    if data.y_train is None:
        raise ValueError("This data set has no targets. Give it labels, or train an autoencoder.")
    if data.classes is not None and rule.outputs > 1:
        return "classify"
    if data.y_train.dtype.kind == "U" or (softmax and rule.outputs == 1):
        raise ValueError("To classify, give the network one output for each class: data.outputs.")
    if data.y_train[:1].size != rule.outputs or hasattr(rule, "classes"):
        raise ValueError(
            f"The targets are not class labels: they are real numbers, {data.y_train[:1].size} for "
            f"each row, and {rule.name} gives {rule.outputs} outputs. For a regression, end the "
            "network with one unit for each target, and output='linear'."
        )
    return "regress"


def codec_for(rule: Rule, data: Dataset, kind: str) -> Codec:
    """The network's codec, with what it lacks for this task worked out from the training rows."""
    codec, top = replace(rule.net.codec), rule.net.layers[-1]
    if not codec.fitted:
        image = len(data.shape) > 1 or len(rule.net.shape) > 1
        codec.inputs = scaling(data.x_train, rebuilder(rule, kind), data.scale, image)
        codec.columns, codec.fitted = data.columns, True
    if reconstructs(rule) or codec.task == kind:
        return codec
    codec.task, codec.outputs, codec.classes = kind, Scaling(), None
    if kind == "reconstruct":
        codec.outputs = codec.inputs
    elif kind == "regress":
        y = np.reshape(np.asarray(data.y_train, float), (len(data.x_train), -1))
        reachable = top.activation.bounds != ANYWHERE and within(y, top)
        codec.outputs = scaling(y, top, data.scale and not reachable)
    else:
        codec.classes = classes_for(np.asarray(data.classes), rule.outputs)
    return codec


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
