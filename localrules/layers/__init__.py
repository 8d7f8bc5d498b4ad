"""The parts of a network: their forward passes, and ΔW from a term."""

from localrules.layers.base import Layer, Part, Step
from localrules.layers.columns import Columns, Windows
from localrules.layers.conv import Conv
from localrules.layers.dense import Dense
from localrules.layers.helpers import Centre, Dropout, Normalise
from localrules.layers.homeostasis import Homeostasis
from localrules.layers.resize import Flatten, MaxPool, MeanPool, Upsample
from localrules.layers.retina import Contrast, SoftPool, Whiten
from localrules.layers.spikes import Spikes, Spiking
from localrules.layers.term import Term

__all__ = [
    "Centre",
    "Columns",
    "Contrast",
    "Conv",
    "Dense",
    "Dropout",
    "Flatten",
    "Homeostasis",
    "Layer",
    "MaxPool",
    "MeanPool",
    "Normalise",
    "Part",
    "SoftPool",
    "Spikes",
    "Spiking",
    "Step",
    "Term",
    "Upsample",
    "Whiten",
    "Windows",
]
