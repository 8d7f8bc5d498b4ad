"""Experiments on a running rule. Each changes one thing in a copy, and watches the updates."""

import copy
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from localrules.activations import Activation, Tanh
from localrules.analysis.plain_network import adapt_all
from localrules.analysis.probe_networks import MakeRule, specimen, suitable
from localrules.backend import Array
from localrules.layers import JointDecay, Term
from localrules.rules import Rule
from localrules.rules.defaults import is_dense
from localrules.rules.prediction import reconstructs
from localrules.state import copy_with


class Log(NamedTuple):
    """The rows that were multiplied into a matrix, and into its transpose."""

    forwards: list[np.ndarray]
    backwards: list[np.ndarray]


class Watched(np.ndarray):
    """A matrix that keeps a `Log`."""

    log: Log | None = None
    forwards: tuple[int, ...] = ()

    def __array_finalize__(self, parent: Any) -> None:
        if isinstance(parent, Watched) and np.may_share_memory(self, parent):
            self.log, self.forwards = parent.log, parent.forwards

    def __array_ufunc__(self, ufunc: Any, method: str, *args: Any, **kwargs: Any) -> Any:
        plain = [np.asarray(arg) if isinstance(arg, Watched) else arg for arg in args]
        if ufunc is np.matmul and args[1] is self and self.log and self.ndim == 2:
            self.log[self.strides != self.forwards].append(np.atleast_2d(plain[0]).copy())
        if "out" in kwargs:
            kwargs["out"] = tuple(map(np.asarray, kwargs["out"]))
        return getattr(ufunc, method)(*plain, **kwargs)


class OtherSlope(Activation):
    """The activation `F`, with a wrong F′."""

    def __init__(self, F: Activation) -> None:
        self.F, self.bounds, self.steepness = F, F.bounds, F.steepness

    def __call__(self, z: Array) -> Array:
        return self.F(z)

    def slope(self, h: Array) -> Array:
        return 2 + h


class Pinned(Tanh):
    """tanh, but the first half of the units jump to `value` the first time that it runs."""

    def __init__(self, value: float) -> None:
        self.values = [value]

    def __call__(self, z: Array) -> Array:
        h = np.tanh(z)
        if self.values:
            h[..., : h.shape[-1] // 2] = self.values.pop()
        return h


def update_of(term: Term) -> Array:
    """The term's ΔW, with its decay worked out for weights of 1. A synapse that decays reads only
    its own weight, which is not transport. But the size of the decay is a signal like any other."""
    if term.decay is None or isinstance(term.decay, JointDecay):
        return term.delta
    ones = copy.copy(term.layer)
    ones.weight = np.ones(term.layer.weight.shape)
    return term._replace(layer=ones).delta


Edit: TypeAlias = Callable[[Rule], object]


class Bench:
    """A rule with one small batch, and the updates that it gives when nothing is changed."""

    def __init__(self, rule: Rule, ways: Sequence[Callable[[], Rule]]) -> None:
        """Each of `ways` gives a rule like `rule`. The first that always does is used."""
        self.rule, self.rng, self.depth = rule, np.random.default_rng(0), len(rule.net.layers)
        self.x = self.rng.random((2, rule.net.n_in))
        self.target = self.x if reconstructs(rule) else np.eye(2, rule.outputs)
        for fresh in ways:
            self.fresh: Callable[[], Rule] = fresh
            self.baseline = self.updates()
            if not any(self.changes()):
                return
        raise ValueError(
            f"{self.rule.name} gives other updates, or NaN, each time that it is asked, so no "
            "experiment can be read. Draw its random numbers from self.rng or a Noise."
        )

    @classmethod
    def for_rule(cls, rule: Rule) -> "Bench":
        return cls(rule, [lambda: copy.deepcopy(rule)])

    @classmethod
    def for_maker(cls, make_rule: MakeRule) -> "Bench":
        # Making the rule anew keeps any link through a function, which a copy would cut.
        # But a rule that draws its matrices with no seed repeats itself only as a copy.
        kind, rule = suitable(make_rule)
        return cls(rule, [lambda: make_rule(specimen(kind)), lambda: copy.deepcopy(rule)])

    def edited(self, edit: Edit | None = None, adapt: bool = True) -> Rule:
        rule = self.fresh()
        for layer in rule.layers:
            # Either would spread an edit over all of a unit's weights.
            layer.homeostasis = layer.constraint = None
        if edit:
            edit(rule)
        if adapt:
            adapt_all(rule, self.x)
        return rule

    def terms(self, edit: Edit | None = None, target: Array = None) -> list[list[Term]]:
        """The terms of each plastic layer, from a fresh rule after `edit`."""
        with np.errstate(all="ignore"):
            rule = self.edited(edit)
            terms = rule.terms(self.x, self.target if target is None else target)
        return [[term for term in terms if term.layer is layer] for layer in rule.layers]

    def updates(self, edit: Edit | None = None, target: Array = None) -> Any:
        return [sum(map(update_of, terms)) for terms in self.terms(edit, target)]

    def changes(self, edit: Edit | None = None, target: Array = None) -> list[bool]:
        """Whether the update of each of the network's layers moves by more than rounding."""
        pairs = zip(self.baseline, self.updates(edit, target)[: self.depth], strict=False)
        return [not np.linalg.norm(new - old) <= 1e-7 * np.linalg.norm(old) for old, new in pairs]

    def products(self, phase: int | None = None) -> tuple[list[Log], int]:
        """Each plastic layer's log, and the number of products with the rule's other matrices: in
        one `phase`'s terms, or else in all that makes an update, the helpers' passes included."""
        logs: dict[int, Log] = defaultdict(lambda: Log([], []))

        def watch(array: np.ndarray) -> Watched:
            watched = array.copy().view(Watched)
            watched.log, watched.forwards = logs[id(array)], watched.strides
            return watched

        rule = self.edited(adapt=False)
        spy = copy_with(rule, watch)
        adapt_all(spy, self.x)
        for log in logs.values() if phase is not None else []:
            log.forwards.clear()
            log.backwards.clear()
        learner = spy if phase is None else spy.phases()[phase].stages[0]
        for term in learner.terms(self.x, self.target):
            update_of(term)  # A decay may have products of its own.
        own = [logs.pop(id(layer.weight), Log([], [])) for layer in rule.layers]
        return own, sum(len(log.forwards + log.backwards) for log in logs.values())

    def output(self, edit: Edit | None = None) -> Array:
        """The answer that the error is worked out from: with dropout on, as it is in `terms`."""
        rule = self.edited(edit)
        if type(rule).respond is Rule.respond:
            return rule.net.activities(self.x)[-1]
        return rule.respond(self.x)

    def rows_felt(self) -> list[list[np.ndarray]]:
        """For each plastic layer, all the rows that reach its synapses. None for a convolution."""
        own = zip(self.rule.layers, self.products()[0], self.terms(), strict=True)
        return [
            log.forwards + [term.pre for term in terms] if is_dense(layer) else []
            for layer, log, terms in own
        ]

    def first_post(self, activation: Tanh) -> np.ndarray:
        """The first layer's post in its first term, when that layer has `activation`."""
        rule = self.edited()
        first = rule.net.layers[0]
        first.activation = activation
        return next((t.post for t in rule.terms(self.x, self.target) if t.layer is first), self.x)

    def shift(self, i: int, unfelt_by: Sequence[np.ndarray] = ()) -> Edit:
        """An edit that changes layer i's weights at random, but not the drive of `unfelt_by`."""
        change = self.rng.normal(0, 0.2, self.rule.layers[i].weight.shape)
        if unfelt_by:
            rows = np.concatenate(unfelt_by)
            change -= np.linalg.pinv(rows, 1e-12) @ (rows @ change)

        def edit(rule: Rule) -> None:
            rule.layers[i].weight += change

        return edit
