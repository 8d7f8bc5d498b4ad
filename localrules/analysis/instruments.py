"""Instruments: measurements of any rule, for ``train(..., instruments=[...])`` or `measure`."""

import copy
import math

import numpy as np

from localrules.activations import Softmax
from localrules.analysis.plain_network import as_network, features
from localrules.backend import Array, namespace
from localrules.datasets import Dataset
from localrules.rules import Backprop, Rule
from localrules.training import Task
from localrules.training.optimisers import merged
from localrules.training.readings import Instrument, readings

ROWS = 500
"""Instruments look at this many training rows."""


def sample(task: Task) -> tuple[Array, Array]:
    return task.batch(task.some_rows(ROWS))


def angle(a: Array, b: Array) -> float:
    """In degrees: 0 for the same direction, and 90 for unrelated ones or for zero."""
    a, b = a.astype("float64"), b.astype("float64")
    cosine = float((a * b).sum()) / (math.sqrt(float((a * a).sum() * (b * b).sum())) or 1.0)
    return math.degrees(math.acos(np.clip(cosine, -1, 1)))


def update_angles(rule: Rule, task: Task) -> dict[str, float]:
    """``angle_layerN``: between the rule's update and backprop's. Below 90°, it goes downhill."""
    x, target = sample(task)
    # A copy, so that both rules draw the same dropout masks.
    exact = Backprop(copy.deepcopy(as_network(rule))).terms(x, target)
    own = {term.layer: term.delta for term in merged(rule.terms(x, target))}
    pairs = enumerate(zip(rule.net.layers, exact, strict=False), 1)
    return {
        f"angle_layer{i}": angle(own[layer], b.delta) for i, (layer, b) in pairs if layer in own
    }


def alignment(rule: Rule, task: Task) -> dict[str, float]:
    """``alignment_layerN``: the angle between the way back from layer N and the true Wᵀ."""
    pairs = rule.feedback_pairs()
    if not pairs:
        raise ValueError(
            f"{rule.name} shows no feedback or decoder weights to align. "
            "If it has some, list them in its feedback_pairs method."
        )
    return {f"alignment_layer{i}": angle(*pair) for i, pair in pairs.items()}


def activity(rule: Rule, task: Task) -> dict[str, float]:
    """For each layer, ``activity``: the mean of |h|; ``saturated``: the fraction of responses
    within 2% of a bounded activation's ends; ``dead``: the fraction of units that never vary."""
    result = {}
    H = features(rule, sample(task)[0])
    for i, (layer, h) in enumerate(zip(rule.net.layers, H, strict=False), 1):
        low, high = layer.activation.bounds
        if not isinstance(layer.activation, Softmax):
            h = h.reshape(-1, layer.bias.shape[-1])
            ends = abs(h - (low + high) / 2) > 0.48 * (high - low) if high < math.inf else h != h
            result[f"activity_layer{i}"] = float(abs(h).mean())
            result[f"saturated_layer{i}"] = float(ends.mean())
            result[f"dead_layer{i}"] = float((h.max(axis=0) - h.min(axis=0) < 1e-6).mean())
    return result


def measure(rule: Rule, data: Dataset, *instruments: Instrument) -> dict[str, float]:
    """The instruments' readings now, outside training. Several runs give their mean."""
    task = Task(rule, data, namespace(rule.net.layers[0].weight))
    return {key: float(values.mean()) for key, values in readings(rule, task, instruments).items()}
