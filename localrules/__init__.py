"""Learning rules that a brain could run, with explicit pre- and post-synaptic terms."""

import importlib
from types import ModuleType

from localrules import constraints, datasets, layers, rules
from localrules.build import autoencoder, mlp, sequential
from localrules.datasets import one_hot
from localrules.layers import Term
from localrules.network import Network
from localrules.rules import Rule
from localrules.saving import load, save
from localrules.training import SGD, Adam, Diverged, History, Momentum, Trainer, train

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


def __getattr__(name: str) -> ModuleType:
    """Load the heavier parts on first use, so that the import stays quick."""
    if name in ("analysis", "experiments", "plot", "recipes", "sweeps", "testing", "tourbillon"):
        return importlib.import_module(f"localrules.{name}")
    raise AttributeError(f"module 'localrules' has no attribute {name!r}")
