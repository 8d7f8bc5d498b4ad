"""Checks of users' input, with errors that name the cause and the cure."""

from collections.abc import Collection, Sequence
from numbers import Integral

import numpy as np


def known(kind: str, name: str, names: Collection[str]) -> str:
    """`name`, if it is one of `names`."""
    if not isinstance(name, str) or name not in names:
        raise ValueError(f"Unknown {kind} {name!r}. Choose from: {', '.join(names)}.")
    return name


def whole(what: str, value: object, least: int = 1) -> int:
    """`value`, if it is a whole number of at least `least`."""
    if not isinstance(value, Integral) or isinstance(value, bool) or int(value) < least:
        raise ValueError(f"{what} must be a whole number of at least {least}, not {value!r}.")
    return int(value)


def per_layer(what: str, value: float | Sequence[float]) -> float | list[float]:
    """`value`, if it is a number from 0 up or a list of them."""
    values = np.asarray(value, dtype=float)
    if values.ndim > 1 or not (values >= 0).all():
        raise ValueError(f"A {what} is a number from 0 up, or one for each layer, not {value}.")
    return values.tolist()


def fraction(what: str, value: float) -> float:
    if not 0 <= value < 1:
        raise ValueError(f"{what} must be from 0 to below 1, not {value}.")
    return float(value)
