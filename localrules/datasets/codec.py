"""Between a user's own units and labels, and the numbers that a network works with."""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from localrules.backend import Array, namespace
from localrules.datasets.scaling import Scaling
from localrules.datasets.tables import Columns, by_name, channels_last, numbers
from localrules.datasets.units import Units


@dataclass(eq=False)
class Codec:
    """What a network keeps of its training data. Before any training, it changes nothing."""

    host_only = True

    inputs: Scaling = field(default_factory=Scaling)
    outputs: Scaling = field(default_factory=Scaling)
    classes: np.ndarray | None = None
    """The label of each output. For yes or no, the label of no and then that of yes."""
    columns: Columns = None
    fitted: bool = False
    """True once `inputs`, `columns`, `shape` and `units` are fixed."""
    task: str = ""
    """What the rest was fixed for: "classify", "yes or no", "regress" or "reconstruct"."""
    shape: tuple[int, ...] | None = None
    """Of one row or image."""
    units: Units | None = None
    seen: np.ndarray | None = None
    """The classes that have been in the data so far. The other outputs are free for new ones."""
    target_shape: tuple[int, ...] | None = None
    """Of one row's targets, as they were given."""
    target_columns: Columns = None
    target_units: Units | None = None

    def read(self, x: Any) -> Array:
        """New rows, checked and in the training order of columns. Not yet scaled."""
        if namespace(x) is not np:
            return x
        x = numbers("The input", by_name(x, self.columns))
        if self.shape is None:
            return x
        width = math.prod(self.shape)
        if x.ndim == 1 and width == 1:
            x = x[:, None]
        if x.ndim > 2 and math.prod(x.shape[1:]) == width:
            self.check_layout("The input", channels_last("The input", x).shape[1:])
            x = x.reshape(len(x), width)
        if self.units and x.shape[1:] == (width,):
            self.units.check("The input", x, self.columns)
        return x

    def check_layout(self, what: str, shape: tuple[int, ...]) -> None:
        """Refuse images that are laid out otherwise than in training. Flat rows always pass."""
        own, given = ([n for n in sides if n > 1] for sides in (self.shape or (), shape))
        if len(own) > 1 and len(given) > 1 and own != given:
            raise ValueError(
                f"{what} has images of {shape}, but training had {self.shape}. Lay them out "
                "alike, with channels last."
            )

    def class_numbers(self, labels: np.ndarray) -> np.ndarray:
        """The output that stands for each label, all of which are among `classes`."""
        classes = np.asarray(self.classes)
        order = np.argsort(classes)
        return order[np.searchsorted(classes, labels, sorter=order)]
