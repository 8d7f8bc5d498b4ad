"""Does a rule learn, and does each of its layers help? A short training on an easy problem."""

import copy

import numpy as np

from localrules.build import autoencoder, centred, sequential
from localrules.datasets import one_hot
from localrules.layers import Dense
from localrules.network import Network
from localrules.rules import Rule
from localrules.rules.prediction import reconstructs
from localrules.testing.properties import label, require
from localrules.training import Trainer
from localrules.training.default_optimiser import copy_of

INPUTS, STEPS, BATCH = 24, 300, 32
CLEARLY = 0.1
"""A gap in the score that chance does not explain."""


def network(kind: str, easy: bool = False) -> Network:
    """A narrow network shows each layer's worth. But some sound rules, such as those that learn
    with no labels, need the `easy` one: more units, and centred inputs."""
    if kind == "autoencoder":
        return autoencoder([INPUTS, 16 if easy else 4, INPUTS])
    hidden = [Dense(24 if easy else 8) for _ in range(2)]
    parts = hidden if kind == "hidden" else [*hidden, Dense(4, "softmax")]
    return sequential(INPUTS, centred(parts) if easy else parts)


def clusters(rule: Rule, seed: int, rows: int) -> tuple[np.ndarray, np.ndarray]:
    """Noisy copies of a few patterns of numbers from 0 to 1, and their targets."""
    classes = 4 if reconstructs(rule) else min(4, rule.outputs)
    patterns = np.random.default_rng(0).random((classes, INPUTS)) < 0.4
    rng = np.random.default_rng([seed, 1])
    labels = rng.integers(classes, size=rows)
    x = (
        (0.6 * patterns[labels] + rng.normal(0.1, 0.25, (rows, INPUTS)))
        .clip(0, 1)
        .astype("float32")
    )
    return x, x if reconstructs(rule) else one_hot(labels, rule.outputs)


def score_after_training(rule: Rule, layer: int = 0, factor: float = 1.0) -> float:
    """A copy's score, when the rate of that `layer` is multiplied by `factor`. Guessing scores 0,
    and a perfect answer 1."""
    rule = copy.deepcopy(rule)
    xs, targets = (array.reshape(STEPS, BATCH, -1) for array in clusters(rule, 0, STEPS * BATCH))
    for phase in rule.phases():
        trainer = Trainer(rule, phase=phase)
        rates = np.broadcast_to(trainer.optimiser.rate, len(rule.layers)).tolist()
        rates[layer] *= factor
        trainer.optimiser = copy_of(trainer.optimiser, rate=rates)
        for step, (x, target) in enumerate(zip(xs, targets, strict=True)):
            trainer.rate_factor, trainer.progress.epochs = 1 - step / STEPS, step / 10
            trainer.step(x, target)
    x, target = clusters(rule, 1, 1000)
    answers = rule.respond(x)
    if not np.isfinite(answers).all():
        return 0.0
    if reconstructs(rule):
        return max(0.0, float(1 - np.mean((answers - x) ** 2) / x.var(axis=0).mean()))
    chance = target.mean(axis=0).max()
    right = np.mean(answers.argmax(axis=1) == target.argmax(axis=1))
    return max(0.0, float((right - chance) / (1 - chance)))


def each_layer_helps(rule: Rule, x: np.ndarray, target: np.ndarray) -> None:
    """With its own optimiser the rule learns an easy problem, and no layer holds it back."""
    if reconstructs(rule) and rule.outputs != INPUTS:
        return  # It gives no answer that could be scored.
    score = score_after_training(rule)
    if score > 1 - CLEARLY:
        return
    scale = "Guessing scores 0, and a perfect answer 1."
    for i, layer in reversed(list(enumerate(rule.net.layers))):
        reversed_score = score_after_training(rule, i, -1)
        require(
            reversed_score < score + 2 * CLEARLY,
            f"The update of {label(rule, layer)} has the wrong sign: the rule scores {score:.2f}, "
            f"and {reversed_score:.2f} with it reversed. ΔW is added to W, so an error is "
            f"target − output, not output − target. {scale}",
        )
    for i, layer in enumerate(rule.net.layers):
        frozen_score = score_after_training(rule, i, 0)
        require(
            frozen_score < score + 2 * CLEARLY,
            f"The update of {label(rule, layer)} does harm: the rule scores {score:.2f}, and "
            f"{frozen_score:.2f} with that layer frozen. Check its post, and its rate. {scale}",
        )
    require(
        score > CLEARLY,
        f"After {STEPS} steps it scores {score:.2f}. {scale} ΔW is added to W, so check that each "
        "error is target − output, not output − target. Then check the rule's default rate.",
    )
