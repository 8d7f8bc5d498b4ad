"""Stacks of autoencoders, their two training orders, and conversion."""

from localrules.tourbillon.conversion import convert, stack
from localrules.tourbillon.spiking import SpikingTourbillon
from localrules.tourbillon.stacks import StackedAutoencoder, Tourbillon
from localrules.tourbillon.tuning import FineTuned
from localrules.tourbillon.wide import WideTourbillon

__all__ = [
    "FineTuned",
    "SpikingTourbillon",
    "StackedAutoencoder",
    "Tourbillon",
    "WideTourbillon",
    "convert",
    "stack",
]
