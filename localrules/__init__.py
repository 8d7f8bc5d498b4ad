"""Learning rules that a brain could run, with explicit pre- and post-synaptic terms."""

import importlib
from typing import TYPE_CHECKING, Any

from localrules import constraints, datasets, layers, rules
from localrules.build import autoencoder, mlp, sequential
from localrules.datasets import one_hot
from localrules.layers import Term
from localrules.network import Network
from localrules.rules import Rule
from localrules.training import SGD, Adam, Diverged, History, Momentum, Trainer, train

if TYPE_CHECKING:
    from localrules.saving import load, save

__version__ = "0.1.0"
__all__ = [
    "SGD",
    "Adam",
    "Diverged",
    "History",
    "Momentum",
    "Network",
    "Rule",
    "Term",
    "Trainer",
    "autoencoder",
    "constraints",
    "datasets",
    "layers",
    "load",
    "mlp",
    "one_hot",
    "rules",
    "save",
    "sequential",
    "tourbillon",
    "train",
]
ON_FIRST_USE = (
    "analysis",
    "experiments",
    "plot",
    "recipes",
    "saving",
    "sweeps",
    "testing",
    "tourbillon",
)


def __getattr__(name: str) -> Any:
    """Load the heavier parts on first use, so that the import stays quick."""
    if name in ON_FIRST_USE:
        return importlib.import_module(f"localrules.{name}")
    if name in ("load", "save"):
        return getattr(importlib.import_module("localrules.saving"), name)
    raise AttributeError(f"module 'localrules' has no attribute {name!r}")
