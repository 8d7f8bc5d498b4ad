"""How much of the label a layer makes plain, beside the two controls that give that a meaning."""

from collections.abc import Callable
from dataclasses import dataclass

from localrules.activations import softmax
from localrules.analysis.plain_network import adapt_all, features
from localrules.backend import Array, namespace
from localrules.rules import Rule
from localrules.rules.prediction import in_blocks
from localrules.training import Task
from localrules.training.seeds import reseeded

WIDEST = 4096


@dataclass
class LinearReadout:
    """An instrument: the test accuracy of a softmax fitted to layer number `layer`, from 1.

    It reads ``readout_layerN_accuracy`` and two controls, fitted in the same way to the same rows:
    ``raw_accuracy`` on the inputs, and ``frozen_layerN_accuracy`` on the rule's untrained twin,
    whose helpers have adjusted to the data. At most `rows` training rows are used.
    """

    layer: int = 1
    rows: int = 10_000

    def __call__(self, rule: Rule, task: Task) -> dict[str, float]:
        depth = len(features(rule, task.x_train[:1]))
        if not 1 <= self.layer <= depth:
            raise ValueError(f"layer must be from 1 to {depth}, not {self.layer}.")
        raw = f"raw inputs, {self.rows} rows"
        if raw not in task.notes:  # The same for every epoch and run.
            task.notes[raw] = self.accuracy(task, lambda x: x)
        return {
            f"readout_layer{self.layer}_accuracy": self.accuracy(task, view_of(rule, self.layer)),
            f"frozen_layer{self.layer}_accuracy": self.accuracy(
                task, view_of(frozen_twin(rule, task), self.layer)
            ),
            "raw_accuracy": task.notes[raw],
        }

    def accuracy(self, task: Task, view: Callable[[Array], Array]) -> float:
        train, test = task.labels
        rows = task.some_rows(self.rows)
        classify = fit(view(task.x_train[rows]), train[rows], int(train.max()) + 1)
        blocks = [slice(start, start + 2000) for start in range(0, len(test), 2000)]
        return sum(int((classify(view(task.x_test[b])) == test[b]).sum()) for b in blocks) / len(
            test
        )


def view_of(rule: Rule, layer: int) -> Callable[[Array], Array]:
    """From rows to the activity of layer number `layer`."""
    return lambda x: in_blocks(rule, lambda rows: features(rule, rows)[layer - 1], x)


def frozen_twin(rule: Rule, task: Task) -> Rule:
    twin = reseeded(rule, 0).to(task.xp)
    rows = task.some_rows(4096)
    for start in range(min(64, len(rows))):
        adapt_all(twin, task.batch(rows[start::64])[0])
    return twin


def fit(features: Array, labels: Array, classes: int) -> Callable[[Array], Array]:
    """Logistic regression with a light ridge. Whitened steps suit features of any scale."""
    xp, (rows, width) = namespace(features), features.shape
    if width > WIDEST:
        raise ValueError(
            f"A readout takes at most {WIDEST} features, not {width}. Pool them first."
        )
    mean = features.mean(axis=0)
    centred = features - mean
    power, axes = xp.linalg.eigh(centred.mT @ centred / rows)
    ridge = 0.2 * power.sum() / rows + 1e-12
    sizes = xp.concatenate([abs(power) + 10 * ridge, xp.ones(1, features.dtype)])
    whiten, penalty = axes / xp.sqrt(sizes[:-1]), (ridge / sizes)[:, None]
    penalty[-1] = 0  # The bias goes free.
    white = xp.concatenate([centred @ whiten, xp.ones((rows, 1), features.dtype)], axis=1)
    target = (labels[:, None] == xp.arange(classes)).astype(features.dtype)
    weight = velocity = xp.zeros((width + 1, classes), features.dtype)
    for _ in range(60):
        ahead = weight + 0.85 * velocity
        downhill = white.mT @ (target - softmax(white @ ahead)) / rows - penalty * ahead
        velocity = 0.85 * velocity + 2 * downhill
        weight = weight + velocity
    return lambda new: ((new - mean) @ (whiten @ weight[:-1]) + weight[-1]).argmax(axis=-1)
