"""How much of the label a layer makes plain, beside the two controls that give that a meaning."""

from collections.abc import Callable
from dataclasses import dataclass

from localrules.analysis.logistic import converged_accuracy
from localrules.analysis.plain_network import adapt_all, features
from localrules.backend import Array, to_host
from localrules.rules import Rule
from localrules.rules.prediction import in_blocks
from localrules.training import Task
from localrules.training.record import state_of
from localrules.training.seeds import reseeded

WIDEST = 4096


@dataclass
class LinearReadout:
    """An instrument: the test accuracy of a logistic regression on layer number `layer`, from 1.

    It reads ``readout_layerN_accuracy`` and two controls, tuned and fitted in the same way on the
    same rows: ``raw_accuracy`` on the inputs, and ``frozen_layerN_accuracy`` on the rule's
    untrained twin, whose helpers have adjusted to the data. At most `rows` training rows are used.
    """

    layer: int = 1
    rows: int = 10_000

    def __call__(self, rule: Rule, task: Task) -> dict[str, float]:
        widths = [h.shape[-1] for h in features(rule, task.x_train[:1])]
        if not 1 <= self.layer <= len(widths):
            raise ValueError(f"layer must be from 1 to {len(widths)}, not {self.layer}.")
        width = max(widths[self.layer - 1], rule.net.n_in)
        if width > WIDEST:
            raise ValueError(
                f"A readout takes at most {WIDEST} features, not {width}. Pool them first."
            )
        raw = f"raw inputs, {self.rows} rows"
        if raw not in task.notes:  # The same for every epoch and run.
            task.notes[raw] = self.accuracy(task, lambda x: x)
        learnt, frozen = (view_of(own, self.layer) for own in (rule, frozen_twin(rule, task)))
        return {
            f"readout_layer{self.layer}_accuracy": self.accuracy(task, learnt),
            f"frozen_layer{self.layer}_accuracy": self.accuracy(task, frozen),
            "raw_accuracy": task.notes[raw],
        }

    def accuracy(self, task: Task, view: Callable[[Array], Array]) -> float:
        return accuracy_on(task, view, task.some_rows(self.rows))


def converged_top(rule: Rule, task: Task) -> dict[str, float]:
    """An instrument: ``readout_accuracy``, with a logistic regression in place of the top layer.

    It gets what reaches that layer's synapses, and the very rows whose labels the rule has seen.
    """

    def top_input(x: Array) -> Array:
        return rule.net.activities(x, learning=False, top=False).pre[-1]

    rows = task.xp.asarray(state_of(rule).labelled_rows(task.size))
    return {"readout_accuracy": accuracy_on(task, lambda x: in_blocks(rule, top_input, x), rows)}


def accuracy_on(task: Task, view: Callable[[Array], Array], rows: Array) -> float:
    """Fit to `view` of these training `rows`, and score on `view` of the test rows."""
    train, test = task.labels
    splits = view(task.x_train[rows]), train[rows], view(task.x_test), test
    return converged_accuracy(*map(to_host, splits))


def view_of(rule: Rule, layer: int) -> Callable[[Array], Array]:
    """From rows to the activity of layer number `layer`."""
    return lambda x: in_blocks(rule, lambda rows: features(rule, rows)[layer - 1], x)


def frozen_twin(rule: Rule, task: Task) -> Rule:
    twin = reseeded(rule, 0).to(task.xp)
    rows = task.some_rows(4096)
    for start in range(min(64, len(rows))):
        adapt_all(twin, task.batch(rows[start::64])[0])
    return twin
