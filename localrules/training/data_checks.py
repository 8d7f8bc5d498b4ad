"""Does this data suit this rule, and for which task?"""

from dataclasses import replace
from typing import Any

import numpy as np

from localrules.activations import Sigmoid, Softmax
from localrules.datasets import Dataset, from_arrays
from localrules.datasets.codec import Codec
from localrules.datasets.tables import positions
from localrules.rules import Rule
from localrules.rules.prediction import reconstructs

MOST_CODES = 20
"""With no softmax on top, more distinct whole numbers than this may be quantities."""


def checked(rule: Rule, data: Dataset) -> Dataset:
    """`data` as it is now, with one-hot targets as labels and the rule's order of columns."""
    if not isinstance(data, Dataset):
        raise TypeError(
            f"Expected a data set, not {type(data).__name__}. "
            "Make one with datasets.load(name) or datasets.from_arrays(...)."
        )
    arrays = "x_train", "y_train", "x_test", "y_test"
    fresh = from_arrays(*(getattr(data, name) for name in arrays), task=data.task)
    data = replace(data, **{name: getattr(fresh, name) for name in arrays})
    data = in_training_order(data, rule.net.codec)
    if data.x_train.shape[1] != rule.net.n_in:
        raise ValueError(
            f"The network takes {rule.net.n_in} inputs, but the data has "
            f"{data.x_train.shape[1]} in each row. Make that the network's first size."
        )
    if len(data.shape) > 1 and len(rule.net.shape) > 1 and data.shape[:2] != rule.net.shape[:2]:
        raise ValueError(f"The network takes images of {rule.net.shape}, not {data.shape}.")
    rule.net.codec.check_layout("The data", data.shape)
    ys: Any = data.y_train, data.y_test
    one_hot = all(y is not None and y.shape[1:] == (rule.outputs,) and is_one_hot(y) for y in ys)
    if one_hot and data.task != "regress" and rule.net.codec.task in ("", "classify"):
        return replace(data, y_train=ys[0].argmax(1), y_test=ys[1].argmax(1), task="classify")
    return data


def in_training_order(data: Dataset, codec: Codec) -> Dataset:
    """Named columns, of inputs and of targets, are matched to those that the network has learnt."""
    if data.columns and codec.columns and data.columns != codec.columns:
        order = positions(data.columns, codec.columns)
        x_train, x_test = data.x_train[:, order], data.x_test[:, order]
        data = replace(data, x_train=x_train, x_test=x_test, shape=(len(order),))
        data = replace(data, columns=codec.columns)
    own, learnt = data.target_columns, codec.target_columns
    if own and learnt and own != learnt and len(own) > 1:
        y_train, y_test = (
            np.asarray(y)[:, positions(own, learnt)] for y in (data.y_train, data.y_test)
        )
        data = replace(data, y_train=y_train, y_test=y_test, target_columns=learnt)
    return data


def is_one_hot(y: np.ndarray) -> bool:
    return bool(y.shape[1] > 1 and np.isin(y, [0, 1]).all() and (y.sum(axis=1) == 1).all())


def kind_of_task(rule: Rule, data: Dataset) -> str:
    """A network that was not made as an autoencoder reconstructs if nothing else fits it."""
    softmax = isinstance(rule.net.layers[-1].activation, Softmax)
    by_class = softmax or hasattr(rule, "classes")
    fits_targets = data.outputs and rule.outputs in (1, data.outputs)
    if reconstructs(rule):
        return "reconstruct"
    labelled = rule.net.codec.task == "classify" and data.classes is not None
    if rule.outputs == rule.net.n_in and not (fits_targets or by_class or labelled):
        return "reconstruct"
    if data.y_train is None:
        raise ValueError("This data set has no targets. Give it labels, or train an autoencoder.")
    if not by_class and asks_yes_or_no(rule, data):
        return "yes or no"
    if data.classes is not None and rule.outputs > 1:
        if not by_class and not data.task:
            refuse_quantities(data.classes)
        return "classify"
    if data.y_train.dtype.kind == "U" or data.task == "classify" or (softmax and rule.outputs == 1):
        raise ValueError(
            "To classify, give the network one output for each class: data.outputs. For yes or "
            "no, one output with output='sigmoid' will do too. A regression needs output='linear'."
        )
    if data.y_train[:1].size != rule.outputs or hasattr(rule, "classes"):
        raise ValueError(
            f"The targets are not class labels: they are quantities, {data.y_train[:1].size} for "
            f"each row, and {rule.name} gives {rule.outputs} outputs. For a regression, end the "
            "network with one unit for each target, and output='linear'. If they are labels "
            "after all, pass task='classify' to from_arrays."
        )
    return "regress"


def asks_yes_or_no(rule: Rule, data: Dataset) -> bool:
    """Whether each output is a sigmoid whose target takes just two values."""
    top, learnt = rule.net.layers[-1].activation, rule.net.codec.task
    if not isinstance(top, Sigmoid) or "regress" in (data.task, learnt):
        return False
    ys: Any = data.y_train, data.y_test
    if ys[0].ndim > 1:
        return ys[0].shape[1] == rule.outputs and all(np.isin(y, [0, 1]).all() for y in ys)
    classes = data.classes
    return rule.outputs == 1 and classes is not None and (len(classes) <= 2 or bool(learnt))


def refuse_quantities(labels: np.ndarray) -> None:
    counted = labels.dtype.kind not in "iuf" or labels[-1] <= len(labels)
    if len(labels) > MOST_CODES and not counted:
        raise ValueError(
            f"The targets are {len(labels)} different whole numbers, from {labels[0]:g} to "
            f"{labels[-1]:g}. For a regression, give the network one output, or pass "
            "task='regress' to from_arrays. If they are labels, pass task='classify'."
        )
