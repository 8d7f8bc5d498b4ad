"""One contract for every rule, ours or yours."""

import copy
from collections.abc import Callable, Collection

import hypothesis
import numpy as np
from hypothesis import strategies as st

from localrules.analysis.probe_networks import MakeRule, suitable
from localrules.checks import known
from localrules.rules import Rule
from localrules.rules.prediction import reconstructs
from localrules.testing.properties import PROPERTIES
from localrules.testing.strategies import batches, networks, targets


def check_rule(make_rule: MakeRule, *, exempt: Collection[str] = (), examples: int = 25) -> None:
    """Check `make_rule(net)` on small random networks. Raises `AssertionError` if it is broken.

    The networks are classifiers, or else the first kind that `make_rule` does not refuse with a
    `ValueError`: hidden layers alone, then autoencoders. `exempt` names properties to skip, on top
    of those in the rule's own `exempt`. The examples are the same each time.
    """
    kind, specimen = suitable(make_rule)
    skipped = {known("property", name, PROPERTIES) for name in [*exempt, *specimen.exempt]}
    names = [name for name in PROPERTIES if name not in skipped]
    # A few units or rows can all fall silent by chance. So this one property gets more of both.
    lively = [name for name in names if name == "hidden layers learn"]
    small = networks(kind, dtypes=["float64", "float32"])
    search(make_rule, [name for name in names if name not in lively], small, (1, 5), examples)
    search(make_rule, lively, networks(kind, width=(12, 14)), (8, 8), max(1, examples // 5))


def search(
    make_rule: MakeRule,
    names: list[str],
    nets: st.SearchStrategy,
    rows: tuple[int, int],
    count: int,
) -> None:
    @hypothesis.settings(
        max_examples=count,
        deadline=None,
        derandomize=True,
        database=None,
        report_multiple_bugs=False,
        phases=[hypothesis.Phase.generate, hypothesis.Phase.shrink],
        suppress_health_check=list(hypothesis.HealthCheck),
    )
    @hypothesis.given(st.data())
    def holds(data: st.DataObject) -> None:
        rule = make_rule(data.draw(nets))
        x = data.draw(batches(rule.net, rows))
        target = x.copy() if reconstructs(rule) else data.draw(targets(x, rule.outputs))
        for name in names:
            check(name, PROPERTIES[name], rule, x, target)

    try:
        holds()
    except AssertionError as error:
        # Hypothesis appends its own account of the example, which ours replaces.
        raise AssertionError(str(error)) from error.__cause__


def check(
    name: str, holds: Callable[..., None], rule: Rule, x: np.ndarray, target: np.ndarray
) -> None:
    try:
        with np.errstate(all="ignore"):
            holds(*copy.deepcopy((rule, x, target)))
    except Exception as error:
        failed = isinstance(error, AssertionError)
        finding = error if failed else f"It raised {type(error).__name__}: {error}"
        with np.printoptions(precision=2, threshold=40):
            message = (
                f"{rule.name} breaks the property {name!r}: {holds.__doc__}\n{finding}\n\n"
                f"A small example:\n{rule.net}\nx =\n{x}\ntarget =\n{target}"
            )
        raise AssertionError(message) from (error.__cause__ if failed else error)
