"""Homeostasis: each unit keeps the strength of its own synapses, and its own activity, steady."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from localrules.backend import Array
from localrules.constraints import lengths

if TYPE_CHECKING:
    from localrules.layers.layer import Layer


@dataclass(frozen=True)
class Homeostasis:
    """Each unit scales its weights to `length`. Given an `activity`, it also moves its threshold
    until it fires for that fraction of its inputs.

    Under recirculation an encoder's weights creep up until its units saturate, and a network that
    only has to reconstruct turns linear. The first setting stops one, and the second the other.
    """

    length: float = 1.0
    activity: float | None = None

    def __post_init__(self) -> None:
        if not self.length > 0 or not (self.activity is None or 0 < self.activity < 1):
            raise ValueError(f"{self} needs a length above 0, and an activity between 0 and 1.")

    def adjust(self, layer: Layer, x: Array) -> None:
        """Take one step for `layer`, whose input is the batch `x`."""
        layer.weight *= self.length / lengths(layer.weight)
        layer.constrain()
        if self.activity:
            fired = (layer(x) > 0).astype(x.dtype)
            layer.bias += self.activity - layer.total(fired) / (x.shape[-2] * layer.places)

    def __repr__(self) -> str:
        settings = f"{self.length}, {self.activity}" if self.activity else self.length
        return f"Homeostasis({settings})"
