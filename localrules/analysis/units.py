"""Instruments that look at units: how selective they are, and how much they are missed."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from localrules.activations import Activation, Softmax
from localrules.analysis.readout import view_of
from localrules.backend import Array
from localrules.layers import Layer
from localrules.rules import Rule
from localrules.training import Task

ROWS = 5000


def hidden(rule: Rule) -> list[Layer]:
    """Every layer but an output layer, which a rule with masks does not have."""
    layers = rule.net.layers
    top = isinstance(layers[-1].activation, Softmax) or not hasattr(rule, "classes")
    return layers[:-1] if top else layers


class Silenced(Activation):
    def __init__(self, activation: Activation, alive: Array) -> None:
        self.activation, self.alive = activation, alive

    def __call__(self, z: Array) -> Array:
        h = self.activation(z)
        return (h.reshape(-1, len(self.alive)) * self.alive).reshape(h.shape)


@dataclass
class Lesions:
    """An instrument: ``lesion25_accuracy`` is the test accuracy with 25% of the units of every
    hidden layer silenced. Nothing relearns or is rescaled. Each is the mean of `draws` choices."""

    percents: Sequence[int] = (25, 50, 75)
    draws: int = 5

    def __call__(self, rule: Rule, task: Task) -> dict[str, float]:
        if task.kind != "classify" or not all(0 <= p <= 100 for p in self.percents):
            raise ValueError("Lesions takes a classifier, and percentages from 0 to 100.")
        rng = np.random.default_rng(0)
        return {
            f"lesion{percent}_accuracy": float(
                np.mean([self.accuracy(rule, task, percent, rng) for _ in range(self.draws)])
            )
            for percent in self.percents
        }

    def accuracy(self, rule: Rule, task: Task, percent: int, rng: np.random.Generator) -> float:
        rule = copy.deepcopy(rule)
        for layer in hidden(rule):
            units = layer.bias.shape[-1]
            alive = rng.permutation(units) >= round(units * percent / 100)
            layer.activation = Silenced(layer.activation, rule.net.cast(alive))
        return float((rule.predict(task.x_test).argmax(axis=-1) == task.y_test).mean())


def selectivity(rule: Rule, task: Task) -> dict[str, float]:
    """Two readings for each hidden layer, from each unit's mean activity μ for each class.

    ``selectivity_layerN`` is the mean of (μ_best − μ_rest) / (μ_best + μ_rest): 0 if a unit treats
    all classes alike, and 1 if it fires for one alone. Activity counts from its lowest value.
    ``mask_layerN_accuracy`` gives each unit +1 for its top third of classes and −1 for its bottom
    third, and then classifies the test rows as the firing-rate rule does.
    """
    (train, test), xp, rows = task.labels, task.xp, task.some_rows(ROWS)
    members = (train[rows][:, None] == xp.arange(int(train.max()) + 1)).astype(task.dtype)
    classes, result = members.shape[1], {}
    for i in range(1, len(hidden(rule)) + 1):
        h, unseen = map(view_of(rule, i), (task.x_train[rows], task.x_test))
        μ = (h - h.min(axis=0)).mT @ members / members.sum(axis=0).clip(1, None)
        best = μ.max(axis=1)
        rest = (μ.sum(axis=1) - best) / (classes - 1)
        rank, third = μ.argsort(axis=1).argsort(axis=1), max(1, round(classes / 3))
        mask = (rank >= classes - third).astype(task.dtype) - (rank < third)
        guess = ((unseen - h.mean(axis=0)) @ mask).argmax(axis=1)
        result[f"selectivity_layer{i}"] = float(((best - rest) / (best + rest + 1e-12)).mean())
        result[f"mask_layer{i}_accuracy"] = float((guess == test).mean())
    return result
