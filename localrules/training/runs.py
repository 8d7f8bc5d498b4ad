"""Turn one rule into many runs: one for each seed, or one for each learning rate."""

import copy
from collections.abc import Sequence

import numpy as np

from localrules.backend import Array, namespace, to_host
from localrules.checks import whole
from localrules.layers import Layer
from localrules.noise import Noise
from localrules.rules import Rule
from localrules.rules.runs import arrays_of_runs, declare_runs
from localrules.state import Path, arrays_by_path, changed, find, replace, spelt
from localrules.training.record import Run, state_of
from localrules.training.seeds import as_drawn, equal, require_copyable, reseeded


def count_and_rates(runs: int | Sequence[float]) -> tuple[int, list[float] | None]:
    """What `train`'s `runs` asks for."""
    if np.ndim(runs) == 0:
        return whole("runs", runs), None
    rates = np.asarray(runs, float).ravel().tolist()
    if not rates or not all(0 < rate < np.inf for rate in rates):
        raise ValueError(f"runs is a count or a list of learning rates above 0, not {runs}.")
    return len(rates), rates


def arrange_runs(rule: Rule, count: int, rates: list[float] | None) -> None:
    """See that `rule` holds `count` runs, each with its own rate if there are `rates`."""
    state = state_of(rule)
    if not rule.net.runs:
        multiply(rule, [0] * count if rates else list(range(count)))
    elif rule.net.runs != (count,):
        raise ValueError(
            f"This rule already holds {rule.net.runs[0]} runs, not {count}. "
            "Leave runs out to go on with them, or pick one with rule.run(index)."
        )
    if rates:
        for run, rate in zip(state.runs, rates, strict=True):
            if rate != run.rate:  # A run that diverged gets another chance at another rate.
                run.rate, run.diverged = rate, ""


def multiply(rule: Rule, offsets: list[int]) -> None:
    """Give each of the rule's arrays a leading axis, with a run for each offset from its seeds.

    An array that is still as its seed drew it is drawn afresh for each run. One that was edited is
    the caller's choice, so every run starts from it. So do all the arrays of a rule that has
    learnt, since they have grown to fit each other. Noise always differs.
    """
    require_copyable(rule, "into runs")
    state, arrays = state_of(rule), arrays_of_runs(rule)
    learnt = bool(state.history) or any(own.steps for own in state.phases.values())
    fresh = as_drawn(rule, arrays) if any(offsets) and not learnt else set()
    twins = [arrays_by_path(reseeded(rule, offset)) if fresh else {} for offset in offsets]
    pools = {id(noise.pool) for noise in find(rule, lambda part: isinstance(part, Noise))}
    paths = {id(array): path for path, array in reversed(arrays.items())}
    edited: list[Path] = []

    def stacked(array: Array) -> Array:
        path, own = paths[id(array)], to_host(array)
        if path in fresh:
            runs = [to_host(drawn[path]) for drawn in twins]
        elif id(array) in pools:
            runs = [np.random.default_rng([k, 3]).permutation(own) if k else own for k in offsets]
        else:
            runs = [own] * len(offsets)
            edited.append(path)
        return namespace(array).asarray(np.ascontiguousarray(np.stack(runs)))

    new = changed(find(arrays), stacked)
    if any(offsets) and learnt:
        state.shared = ["all that was learnt before"]
    elif any(offsets):
        state.shared = seeded_among(rule, edited, arrays)
    replace(rule, new)
    declare_runs(rule, (len(offsets),))
    state.runs = [branch(state.runs[0], offset) for offset in offsets]


def branch(run: Run, offset: int) -> Run:
    """A run that goes on from `run`. Another seed means another order, but the same labels."""
    other = copy.deepcopy(run)
    if offset:
        other.seed_offset, other.shuffler = offset, None
    return other


def seeded_among(rule: Rule, edited: list[Path], arrays: dict[Path, Array]) -> list[str]:
    """The names of those `edited` arrays that a seed would have decided."""
    if not edited:
        return []
    first, again, other = (arrays_by_path(reseeded(rule, offset)) for offset in (0, 0, 1))
    layers: list[Layer] = rule.layers
    names = {id(layer.weight): f"the weights of layer {i}" for i, layer in enumerate(layers, 1)}
    shared = []
    for path in edited:
        name = names.get(id(arrays[path]), f"rule.{spelt(path)}")
        if path in first and not equal(first[path], again[path]):
            raise ValueError(
                f"{rule.name} draws {name} with no seed, so runs cannot stand for seeds. "
                "Draw it with self.random or self.rng."
            )
        if path in first and not equal(first[path], other.get(path)):
            shared.append(name)
    return shared
