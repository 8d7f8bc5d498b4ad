"""What is timed: every rule, small and large, dense and convolutional."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from localrules import SGD, Adam, datasets, mlp, rules, sequential
from localrules.build import dense_layers, with_dropout
from localrules.layers import Conv, Dense, Flatten, MaxPool
from localrules.state import find
from localrules.tourbillon import StackedAutoencoder, Tourbillon
from localrules.training import Optimiser


class Case(NamedTuple):
    make: Callable
    rows: int
    shape: tuple = (784,)
    optimiser: Optimiser = SGD(0.001)
    batch_size: int = 64

    def data(self, rows=None):
        """Pixels that are mostly dark, and a sixth as many test rows."""
        rng, rows = np.random.default_rng(0), rows or self.rows
        x = rng.random((rows + rows // 6, *self.shape), "float32")
        x **= 4
        y = rng.integers(10, size=len(x))
        return datasets.from_arrays(x[:rows], y[:rows], x[rows:], y[rows:], scale=False)


def bare(rule):
    """Without the helpers that a rule adds to its equation, which the PyTorch peers lack."""
    for own in find(rule, lambda part: isinstance(part, rules.Rule)):
        for name, value in vars(own).items():
            if isinstance(value, rules.Helper):
                setattr(own, name, None)
    return rule


def dense(size, hidden, hinges, rows):
    top, alone = [784, *hidden, 10], [784, *hidden]
    makers = {
        "backprop": lambda: rules.Backprop(mlp(top, "relu")),
        "fa": lambda: rules.FeedbackAlignment(mlp(top, "relu")),
        "dfa": lambda: rules.DirectFeedbackAlignment(mlp(top)),
        "dtp": lambda: rules.DifferenceTargetPropagation(mlp(top)),
        "forward-forward": lambda: rules.ForwardForward(mlp(top, "relu")),
        "scoring": lambda: rules.Scoring(mlp(alone, "relu", "relu")),
        "firing-rate": lambda: rules.FiringRate(mlp(alone, "relu", "relu")),
        "recirculation": lambda: rules.Recirculation(mlp([784, hinges[0], 784], output="sigmoid")),
        "tourbillon": lambda: Tourbillon(mlp([784, *hinges, 10])),
        "stacked-autoencoder": lambda: StackedAutoencoder(mlp([784, *hinges, 10])),
    }
    cases = {name: Case(lambda make=make: bare(make()), rows) for name, make in makers.items()}
    dropped = with_dropout(dense_layers(top, "relu", "softmax"), 0.2, 0.2)
    cases["backprop+dropout"] = Case(lambda: rules.Backprop(sequential(784, dropped)), rows)
    cases["backprop+adam"] = Case(makers["backprop"], rows, optimiser=Adam())
    return {f"{name} {size}": case for name, case in cases.items()}


def convolutional(size, shape, channels, rows):
    hidden = [Conv(channels[0], 5, "relu"), MaxPool(), Conv(channels[1], 5, "relu")]
    top = [*hidden, MaxPool(), Flatten(), Dense(10, "softmax")]
    circle = [Conv(channels[2]), Conv(shape[-1], 5, "linear")]
    makers = {
        "backprop": lambda: rules.Backprop(sequential(shape, top)),
        "fa": lambda: rules.FeedbackAlignment(sequential(shape, top)),
        "dfa": lambda: rules.DirectFeedbackAlignment(sequential(shape, top)),
        "scoring": lambda: rules.Scoring(sequential(shape, hidden)),
        "recirculation": lambda: rules.Recirculation(sequential(shape, circle)),
    }
    return {f"{n} conv-{size}": Case(make, rows, shape, SGD(1e-5)) for n, make in makers.items()}


CASES = {
    **dense("small", [100, 100], [64, 32], 12_800),
    **dense("large", [500, 500, 500], [256, 128], 12_800),
    **convolutional("small", (28, 28, 1), (8, 16, 4), 1536),
    **convolutional("large", (32, 32, 3), (32, 64, 3), 768),
}
