"""The parts of a network: their forward passes, and ΔW from a term."""

from localrules.layers.base import Part, Step
from localrules.layers.columns import Columns, Windows
from localrules.layers.conv import Conv
from localrules.layers.helpers import Centre, Dropout, Normalise
from localrules.layers.homeostasis import Homeostasis
from localrules.layers.layer import Dense, Layer, Term
from localrules.layers.plasticity import JointDecay, Trace
from localrules.layers.resize import Flatten, MaxPool, MeanPool, Upsample
from localrules.layers.soft_pool import SoftPool
from localrules.layers.spikes import Spikes, Spiking
from localrules.layers.whitening import Contrast, Whiten

__all__ = [
    "Centre",
    "Columns",
    "Contrast",
    "Conv",
    "Dense",
    "Dropout",
    "Flatten",
    "Homeostasis",
    "JointDecay",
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
    "Trace",
    "Upsample",
    "Whiten",
    "Windows",
]
