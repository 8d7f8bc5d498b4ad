"""The training state: one record of all that training remembers. It is saved with the rule."""

from __future__ import annotations

import copy
import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from localrules.backend import Array
from localrules.checks import whole
from localrules.datasets.labels import ClassWeight, checked_weights
from localrules.layers import Layer
from localrules.network import Network
from localrules.rules import Rule
from localrules.rules.phases import Phase
from localrules.training.default_optimiser import copy_of
from localrules.training.history import History
from localrules.training.optimisers import Memory, Optimiser

LABELLED = "every phase that sees targets"


@dataclass(eq=False)
class Progress:
    """How far one phase has come, over all calls, and what its optimiser remembers."""

    memories: list[Memory]
    steps: int = 0
    epochs: float = 0
    turns: np.random.Generator = field(default_factory=lambda: np.random.default_rng([0, 1]))
    """Picks a stage for each batch. All the runs share the turns, as they step together."""


@dataclass(eq=False)
class Run:
    """What sets one run apart from the others."""

    seed_offset: int = 0
    """It is the run with every seed raised by this much."""
    rate: float | None = None
    """In a search over rates, its largest rate."""
    diverged: str = ""
    """If it has diverged, the reason. It then learns no more."""
    shuffler: np.random.Generator | None = None
    """Draws the order of each epoch."""
    rankings: dict[str, np.random.Generator] = field(default_factory=dict)
    """Each draws one fixed ranking of the rows. A fraction of the labels is the top of it."""

    def next_order(
        self, seed: int, ranking: str, size: int, fraction: float, weights: np.ndarray | None = None
    ) -> np.ndarray:
        """A fixed `fraction` of the rows, repeated to fill an epoch, in a new order. With
        `weights`, each comes up in proportion to its weight, which suits any rule."""
        if self.shuffler is None:
            self.shuffler = np.random.default_rng([seed + self.seed_offset, 2])
        if ranking in self.rankings:
            ranked = copy.deepcopy(self.rankings[ranking]).permutation(size)
        else:
            self.rankings[ranking] = copy.deepcopy(self.shuffler)
            ranked = self.shuffler.permutation(size)
        rows = ranked[: math.ceil(fraction * size)]
        if weights is not None:
            rows = self.shuffler.permutation(rows)
            ends = np.cumsum(weights[rows])
            evenly = (np.arange(size) + self.shuffler.random()) * ends[-1] / size
            rows = rows[np.searchsorted(ends[:-1], evenly, side="right")]
        return self.shuffler.permutation(np.resize(rows, size))


@dataclass(eq=False, repr=False)
class Call:
    """A call of `train` that has not finished: what it was asked for, and where it stands."""

    asked: dict[str, Any]
    history: History
    phase: int = 0
    epoch: int = 0
    """How many epochs of that phase it has finished."""


@dataclass(eq=False)
class TrainingState:
    """Set ``rule.training_state = None`` to keep the weights and forget all of this."""

    runs: list[Run]
    optimiser: Optimiser | None = None
    """The one that was last asked for, or None for the rule's own."""
    seed: int = 0
    labels: float = 1.0
    class_weight: ClassWeight = field(default_factory=dict)
    phases: dict[str, Progress] = field(default_factory=dict)
    shared: list[str] = field(default_factory=list)
    """What the runs had in common at their start, though other seeds would have changed it."""
    past: History | None = None
    """The history of all the calls before `call`."""
    call: Call | None = None

    @property
    def history(self) -> History | None:
        return self.call.history.after(self.past) if self.call else self.past

    def end_call(self) -> None:
        self.past, self.call = self.history, None

    def choose(
        self,
        rule: Rule,
        optimiser: Optimiser | None,
        seed: int | None,
        labels: float | None,
        class_weight: ClassWeight | None = None,
    ) -> None:
        """Take up these settings. One that is None stays as it was."""
        if not isinstance(optimiser, Optimiser | None):
            raise TypeError(f"optimiser must be like SGD(0.1) or Adam(0.001), not {optimiser!r}.")
        if labels is not None and not 0 < labels <= 1:
            raise ValueError(f"labels is a fraction above 0 and at most 1, not {labels}.")
        if seed is not None:
            whole("seed", seed, 0)
        if class_weight is not None:
            self.class_weight = checked_weights(class_weight)
        if optimiser:
            optimiser.check_fits(len(rule.layers))
            if len(self.runs) == 1 and repr(optimiser) != repr(self.optimiser):
                self.runs[0].rate = None  # A run taken from a search gets the new rate.
            self.optimiser = copy_of(optimiser)
        elif self.optimiser:
            self.optimiser.check_fits(len(rule.layers))
        if labels is not None:
            self.labels = float(labels)
        if seed is not None and seed != self.seed:
            self.seed = int(seed)
            for run in self.runs:
                run.shuffler = None

    def progress_in(self, phase: Phase, layers: list[Layer]) -> Progress:
        """The phase's record. It starts afresh if the phase has other layers than it had."""
        own = list(dict.fromkeys(layer for stage in phase.stages for layer in stage.rule.layers))
        progress = self.phases.get(phase.name)
        if progress is None or [memory.layer for memory in progress.memories] != own:
            progress = self.phases[phase.name] = Progress([Memory(layer, 0) for layer in own])
        for memory in progress.memories:
            memory.position = layers.index(memory.layer)
        return progress

    def has_trained(self, layer: Layer) -> bool:
        return any(
            (progress.steps or progress.epochs) and memory.layer is layer
            for progress in self.phases.values()
            for memory in progress.memories
        )

    def forget_all_but(self, layers: list[Layer]) -> None:
        """The rule's layers have changed. Drop the phases that trained others, and what no longer
        fits: an unfinished call, and an optimiser with settings for each of the old layers."""
        for name, progress in list(self.phases.items()):
            if any(memory.layer not in layers for memory in progress.memories):
                del self.phases[name]
        if self.optimiser and any(isinstance(s, list) for s in self.optimiser.settings.values()):
            self.optimiser = None
        self.end_call()

    def next_orders(self, phase: Phase, size: int, weights: np.ndarray | None) -> list[np.ndarray]:
        """For each run, the rows of its next epoch."""
        if any(stage.sees_target for stage in phase.stages):
            return [
                run.next_order(self.seed, LABELLED, size, self.labels, weights) for run in self.runs
            ]
        return [run.next_order(self.seed, phase.name, size, 1) for run in self.runs]

    def labelled_rows(self, size: int) -> np.ndarray:
        """Which of `size` training rows the first run may see the targets of."""
        run = copy.deepcopy(self.runs[0])
        return np.unique(run.next_order(self.seed, LABELLED, size, self.labels))

    @property
    def rates(self) -> list[float] | None:
        """Each run's rate, if this is a search over rates."""
        return [run.rate for run in self.runs if run.rate is not None] or None

    def run_factors(self, optimiser: Optimiser, net: Network) -> Array:
        """Each run's factor on the optimiser's rates, which makes the largest its own."""
        largest = float(np.max(optimiser.rate))
        if not self.rates or not largest:
            return 1.0
        return net.cast(np.reshape(self.rates, (*net.runs, 1, 1)) / largest)

    def keep_run(self, index: int) -> int:
        """Forget the other runs, and give this one's offset from the seeds."""
        run, offset = self.runs[index], self.runs[index].seed_offset
        self.runs, self.shared, self.seed = [run], [], self.seed + offset
        run.seed_offset, run.diverged = 0, ""
        self.end_call()
        self.past = None if self.past is None else self.past.of_run(index)
        return offset


def state_of(rule: Rule) -> TrainingState:
    """The rule's record, which is made the first time that it is needed."""
    if not isinstance(rule, Rule):
        raise TypeError(f"Training takes a rule, such as Backprop(net), not {type(rule).__name__}.")
    if rule.training_state is None:
        if any(layer.runs != rule.net.runs for layer in rule.layers):
            raise ValueError(
                f"The network holds {rule.net.runs[0]} runs, but the layers that {rule.name} adds "
                "hold one. Give it the network of a single run: rule.run(index).net."
            )
        rule.training_state = TrainingState([Run(k) for k in range(math.prod(rule.net.runs))])
    return rule.training_state
