"""A rule works wherever the library takes it: in many runs, in a file, and on convolutions."""

import copy
import json

import numpy as np

from localrules.analysis.probe_networks import MakeRule
from localrules.backend import Array
from localrules.build import sequential
from localrules.layers import Conv, Dense, Flatten, MaxPool, Part
from localrules.rules import Rule
from localrules.saving.graph import Reader, Writer
from localrules.saving.kinds import name_of
from localrules.testing.properties import require_close, shapes, updates
from localrules.training.runs import arrange_runs

RUNS = 3


def many_runs(rule: Rule, x: Array, target: Array) -> None:
    """Under runs=N, each run gets the update that it would get alone."""
    rng = np.random.default_rng(0)
    arrange_runs(rule, RUNS, None)
    for layer in rule.net.layers:  # Nothing that is the same in every run can hide a mix-up.
        layer.weight *= rng.uniform(0.8, 1.2, layer.weight.shape)
        layer.bias += layer.has_bias * rng.uniform(0, 0.2, layer.bias.shape)
    xs = np.stack([x ** (1 + run) for run in range(RUNS)])
    targets = xs if np.array_equal(x, target) else np.stack([target] * RUNS)
    cure = (
        "Runs add an axis in front of every array. Use .mT for .T, layer.drive(pre) for "
        "pre @ W + b, x.shape[-2] for len(x), and negative axes in each sum or mean"
    )
    try:
        together = updates(rule, xs, targets)
    except (ValueError, IndexError) as error:
        raise AssertionError(f"It raised {type(error).__name__}: {error}. {cure}.") from error
    for run in range(RUNS):
        alone = updates(rule.run(run), xs[run], targets[run])
        for own, every in zip(alone, together, strict=True):
            require_close(own, every[run], f"{cure}. Run {run}'s update differs from its own")


def saving(rule: Rule, x: Array, target: Array) -> None:
    """The rule can be saved, and gives the same updates once it is loaded."""
    rule.terms(x, target)  # Some rules make their state when they first need it.
    writer = Writer(rule)
    reader = Reader(copy.deepcopy(writer.arrays))
    reader.kinds[str(name_of(type(rule)))] = type(rule)  # Not a later class with the same name.
    loaded = reader.read(json.loads(json.dumps(writer.graph)))
    for before, after in zip(updates(rule, x, target), updates(loaded, x, target), strict=True):
        require_close(before, after, "Saving and loading changed an update")


def on_convolutions(make_rule: MakeRule, kind: str) -> Rule | None:
    """The rule on a small convolutional network, or None if it says that it takes none."""
    tops: dict[str, list[Part]] = {
        "classifier": [MaxPool(), Conv(2, 3), Flatten(), Dense(3, "softmax")],
        "hidden": [MaxPool(), Conv(2, 3)],
        "autoencoder": [Conv(1, 3, "sigmoid")],
    }
    parts = [Conv(3, 3), *tops[kind]]
    net = sequential((6, 6, 1), parts, dtype="float64", reconstructs=kind == "autoencoder")
    try:
        return make_rule(net)
    except ValueError:
        return None


def convolutions(rule: Rule, x: Array, target: Array) -> None:
    """The rule works on convolutions, or its constructor says that it does not."""
    try:
        shapes(rule, x, target)
        updates(rule, x, target)
    except (ValueError, AssertionError) as error:
        raise AssertionError(
            f"{error}\nOnly a layer knows how to use its weights: send errors down with H.back, "
            "and inputs up with layer.drive. If the rule is for dense layers alone, call "
            "rules.require_dense(self) in its __init__."
        ) from error
