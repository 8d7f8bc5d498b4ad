"""Between a user's own units and labels, and the numbers that a network works with."""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from localrules.backend import Array, move, namespace
from localrules.datasets.tables import Columns, by_name, numbers

Bounds = tuple[float, float]
ANYWHERE = (-math.inf, math.inf)


@dataclass
class Scaling:
    """x → (x − shift) / size, with one pair for all the columns or one for each."""

    shift: Any = 0.0
    size: Any = 1.0

    @classmethod
    def fit(cls, x: np.ndarray, bounds: Bounds = ANYWHERE, image: bool = False) -> "Scaling":
        """Pixels go to 0…1 together. Other columns each get mean 0 and spread 1, or else go to
        0…1 if an activation with `bounds` must reach them."""
        low, high = x.min(axis=0).astype(float), x.max(axis=0).astype(float)
        darkest, span = float(low.min()), float(high.max() - low.min())
        alike = np.mean(low == darkest) > 0.9 and np.median(high - low) > span / 4
        if span and (image or (alike and x.shape[1] >= 64)):
            return cls() if darkest >= 0 and 0.5 < darkest + span <= 1 else cls(darkest, span)
        shift, size = low, high - low
        if bounds == ANYWHERE:
            shift, size = x.mean(axis=0, dtype=float), x.std(axis=0, dtype=float)
        # A constant column teaches nothing: keep it near 0 even if it varies later.
        return cls(shift, np.where(high > low, size, np.maximum(abs(low), 1)))

    @property
    def plain(self) -> bool:
        return np.ndim(self.size) == 0 and (self.shift, self.size) == (0, 1)

    def on(self, x: Array) -> list[Array]:
        """`shift` and `size`, on the device of `x`."""
        return [v if np.ndim(v) == 0 else move(v, namespace(x)) for v in (self.shift, self.size)]

    def __call__(self, x: Array) -> Array:
        if self.plain:
            return x
        shift, size = self.on(x)
        return (x - shift) / size

    def undo(self, x: Array) -> Array:
        if self.plain:
            return x
        shift, size = self.on(x)
        return (x * size + shift).astype(x.dtype)

    def all_at_once(self, x: np.ndarray, dtype: np.dtype) -> np.ndarray:
        """A whole data set in `dtype`, with no wider copy on the way."""
        if self.plain:
            return x.astype(dtype, copy=False)
        scaled, rows = np.empty(x.shape, dtype), math.ceil(2**18 / x.shape[1])
        for start in range(0, len(x), rows):
            scaled[start : start + rows] = self(x[start : start + rows])
        return scaled


@dataclass
class Codec:
    """What a network keeps of its training data. Before any training, it changes nothing."""

    host_only = True

    inputs: Scaling = field(default_factory=Scaling)
    outputs: Scaling = field(default_factory=Scaling)
    classes: np.ndarray | None = None
    """The label of each output."""
    columns: Columns = None
    fitted: bool = False
    """True once `inputs` and `columns` are fixed."""
    task: str = ""
    """What `outputs` and `classes` were fixed for: "classify", "regress" or "reconstruct"."""

    def read(self, x: Any) -> Array:
        """New rows, checked and in the training order of columns. Not yet scaled."""
        return numbers("The input", by_name(x, self.columns)) if namespace(x) is np else x

    def class_numbers(self, labels: np.ndarray) -> np.ndarray:
        """The output that stands for each label. Checked here, as a GPU would wrap a bad index."""
        classes = np.asarray(self.classes)
        alike = (labels.dtype.kind == "U") == (classes.dtype.kind == "U")
        known = np.isin(labels, classes) if alike else np.zeros(len(labels), bool)
        if not known.all():
            raise ValueError(
                f"Label {labels[~known][0].item()!r} is out of range: this rule has learnt the "
                f"classes {np.array2string(classes, threshold=12)}. Use those, or make a new rule."
            )
        return np.searchsorted(classes, labels)


def classes_for(labels: np.ndarray, outputs: int) -> np.ndarray:
    """Numbers that fit the outputs stand for themselves. Other labels go in sorted order."""
    if labels.dtype.kind in "iuf" and labels[0] >= 0 and labels[-1] < outputs:
        return np.arange(outputs)
    if len(labels) > outputs:
        raise ValueError(
            f"Label {labels[outputs].item()!r} is out of range: the data has {len(labels)} "
            f"distinct labels, and the network {outputs} outputs. Give it data.outputs of them, "
            "or for a regression one, with output='linear'."
        )
    return labels
