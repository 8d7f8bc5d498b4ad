"""A data set: rows to learn from, and rows to test on."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from localrules.checks import known, whole
from localrules.datasets.labels import check_spelling
from localrules.datasets.tables import (
    Columns,
    by_name,
    channels_last,
    column_names,
    numbers,
    targets,
)


@dataclass(frozen=True, repr=False, eq=False)
class Dataset:
    """`x_train` and `x_test` are flat rows, in their own units. `shape` is one row's as given."""

    x_train: np.ndarray
    y_train: np.ndarray | None
    x_test: np.ndarray
    y_test: np.ndarray | None
    shape: tuple[int, ...]
    name: str = "arrays"
    columns: Columns = None
    scale: bool | None = None
    task: str | None = None
    """If the user said so, "classify" or "regress"."""
    target_shape: tuple[int, ...] | None = None
    """Of one row's targets, as they were given."""
    target_columns: Columns = None

    @property
    def classes(self) -> np.ndarray | None:
        """The distinct labels, sorted, unless the targets are absent or are plainly quantities:
        fractions, or whole numbers that mostly differ from row to row."""
        if self.y_train is None or self.y_test is None or self.y_train.ndim > 1:
            return None
        y = np.concatenate([self.y_train, self.y_test])
        labels = np.unique_counts(y).values  # It sorts, which beats the hashing of np.unique.
        if self.task or labels.dtype.kind not in "iuf":
            return None if self.task == "regress" else labels
        return None if (labels % 1).any() or len(labels) > max(20, len(y) / 2) else labels

    @property
    def outputs(self) -> int | None:
        """The number of classes, or of real-valued targets."""
        if self.y_train is None:
            return None
        return self.y_train[:1].size if (classes := self.classes) is None else len(classes)

    def validation(self, fraction: float = 1 / 6) -> "Dataset":
        """For tuning: a fixed, random `fraction` of the training rows replaces the test rows."""
        rows = np.random.default_rng(0).permutation(len(self.x_train))
        held = rows[: max(0, round(fraction * len(rows)))]
        return replace(self.holding_out(held), name=f"{self.name} (validation)")

    def holding_out(self, rows: np.ndarray) -> "Dataset":
        held, x, y = np.isin(np.arange(len(self.x_train)), rows), self.x_train, self.y_train
        if held.all() or not held.any():
            raise ValueError(f"Holding out {len(rows)} of {len(x)} rows leaves one split empty.")
        y_train, y_test = (None, None) if y is None else (y[~held], y[held])
        return replace(self, x_train=x[~held], y_train=y_train, x_test=x[held], y_test=y_test)

    def __repr__(self) -> str:
        sizes = f"{len(self.x_train):,} training and {len(self.x_test):,} test rows"
        return f"Dataset({self.name}: {sizes} of {'×'.join(map(str, self.shape))})"


def from_arrays(
    x_train: ArrayLike,
    y_train: ArrayLike | None = None,
    x_test: ArrayLike | None = None,
    y_test: ArrayLike | None = None,
    *,
    scale: bool | None = None,
    task: str | None = None,
) -> Dataset:
    """Your own data: anything that NumPy can read, pandas frames included, at any scale.

    x is rows, or images with channels last. y is labels of any kind, real-valued targets, or None
    for an autoencoder. With no test rows, a fifth of each class is held out. Whole numbers may be
    labels or quantities: the network's outputs decide, unless `task` is "classify" or "regress".

    `train` works out a scaling from the training rows and keeps it with the network, unless its
    weights came from elsewhere. `scale=True` scales even then, and `scale=False` never does.
    """
    columns, target_columns = column_names(x_train), column_names(y_train)
    x, y, shape = split("train", x_train, y_train)
    if task is not None:
        known("task", task, ["classify", "regress"])
        if y is None or (task == "regress" and y.dtype.kind == "U"):
            raise ValueError(f"task={task!r} needs targets that suit it, but y is {kind(y)}.")
    target_shape = None if y is None else np.shape(y_train)[1:]  # type: ignore[arg-type]
    data = Dataset(x, y, x, y, shape, "arrays", columns, scale, task, target_shape, target_columns)
    if x_test is None and y_test is None:
        data = data.holding_out(every_fifth(data))
    else:
        rows, answers = by_name(x_test, columns), by_name(y_test, target_columns)
        other_x, other_y, other_shape = split("test", rows, answers)
        if other_shape != shape:
            raise ValueError(f"Rows of x_train have shape {shape}, but of x_test {other_shape}.")
        if kind(y) != kind(other_y):
            raise ValueError(
                f"y_train is {kind(y)}, but y_test is {kind(other_y)}. They must match."
            )
        data = replace(data, x_test=other_x, y_test=other_y)
    classes = data.classes
    if classes is not None:
        check_spelling(classes)
    elif target_shape == (1,):  # A column of quantities stays a column, as its predictions will be.
        y_train, y_test = (np.reshape(own, (-1, 1)) for own in (data.y_train, data.y_test))  # type: ignore[arg-type]
        data = replace(data, y_train=y_train, y_test=y_test)
    return data


def split(name: str, rows: Any, answers: Any) -> tuple[np.ndarray, Any, tuple[int, ...]]:
    x = channels_last(f"x_{name}", numbers(f"x_{name}", rows))
    y = None if answers is None else targets(f"y_{name}", answers)
    if y is not None and len(y) != len(x):
        raise ValueError(
            f"x_{name} has {len(x)} rows, but y_{name} has shape {y.shape}. "
            "Give one label, or one row of targets, for each row."
        )
    return x.reshape(len(x), -1), y, x.shape[1:] or (1,)


def kind(y: np.ndarray | None) -> str:
    if y is None:
        return "missing"
    return "text" if y.dtype.kind == "U" else f"numbers, {y[:1].size} for each row"


def every_fifth(data: Dataset) -> np.ndarray:
    """A random fifth of the rows, spread evenly over any classes."""
    rows = np.random.default_rng(0).permutation(len(data.x_train))
    if data.y_train is not None and data.y_train.ndim == 1:
        rows = rows[np.argsort(data.y_train[rows], kind="stable")]
    return rows[min(2, len(rows) - 1) :: 5]


def one_hot(labels: ArrayLike, classes: int = 10, dtype: DTypeLike = "float32") -> np.ndarray:
    """A target for each class number: 1 at its class, and 0 elsewhere."""
    y = numbers("The labels", labels)
    hot = y[..., None] == np.arange(whole("classes", classes))
    if not hot.any(axis=-1).all():
        raise ValueError(
            f"Label {y[~hot.any(axis=-1)][0]:g} is out of range: with {classes} classes, labels "
            f"are whole numbers from 0 to {classes - 1}. Renumber them, or ask for more classes."
        )
    return hot.astype(dtype)
