"""What other seeds would have drawn for a rule.

Only a rule's constructor knows how its arrays come from a seed. So it is called again to make a
twin. The twin never takes the rule's place: it lends arrays, or stands beside it as a control.
"""

import inspect
from collections.abc import Callable
from typing import Any

import numpy as np

from localrules.backend import Array, to_host
from localrules.build import sequential
from localrules.network import Network
from localrules.rules import Rule
from localrules.state import Path, arrays_by_path, spelt, walk


def twin(rule: Rule, change: Callable[[Network], Network], offset: int = 0) -> Rule:
    """What the call that made `rule` gives with `change(net)`, and the seed raised by `offset`."""
    kind, (args, kwargs) = type(rule), rule._arguments
    call = inspect.signature(kind.__init__).bind(rule, *args, **kwargs)
    call.apply_defaults()
    networks: dict[int, Network] = {}

    def changed(value: Any) -> Any:
        if isinstance(value, Network):
            if id(value) not in networks:
                networks[id(value)] = change(value)
            return networks[id(value)]
        return twin(value, changed, offset) if isinstance(value, Rule) else value

    takes_seed = "seed" in call.arguments
    if takes_seed:
        call.arguments["seed"] = getattr(rule, "seed", call.arguments["seed"]) + offset
    args = tuple(map(changed, call.args[1:]))
    kwargs = {name: changed(value) for name, value in call.kwargs.items()}
    other = kind.__new__(kind, *args, **kwargs)
    if not takes_seed:  # Then the offset goes straight to `Rule.__init__`, and so to `self.rng`.
        other._seed_offset = offset
    kind.__init__(other, *args, **kwargs)
    return other


def reseeded(rule: Rule, offset: int) -> Rule:
    """The rule as it would have been made with every seed raised by `offset`."""

    def redrawn(net: Network) -> Network:
        seed, reconstructs = net.seed + offset, net.reconstructs
        return sequential(
            net.shape, net.parts, seed=seed, dtype=net.dtype, reconstructs=reconstructs
        )

    return twin(rule, redrawn, offset)


def as_drawn(rule: Rule, arrays: dict[Path, Array]) -> set[Path]:
    """The paths of those of the rule's `arrays` that are still what its seeds drew."""
    drawn = arrays_by_path(reseeded(rule, 0))
    return {path for path, array in arrays.items() if equal(array, drawn.get(path))}


def equal(first: Array, second: Array | None) -> bool:
    return second is not None and np.array_equal(to_host(first), to_host(second))


def require_copyable(rule: Rule, purpose: str) -> None:
    """Refuse a rule that holds a function with a link to a network. No copy can follow that."""
    for path, function in walk(rule):
        if not inspect.isfunction(function) or len(path) > 2:
            continue
        links = inspect.getclosurevars(function)
        for name, value in {**links.nonlocals, **links.globals}.items():
            if any(part is layer for _, part in walk(value) for layer in rule.layers):
                raise ValueError(
                    f"Cannot copy {rule.name} {purpose}: rule.{spelt(path)} is a function that "
                    f"reads {name!r}, and a copy would go on reading the original. Write it as a "
                    "method of a subclass, which reads self."
                )
