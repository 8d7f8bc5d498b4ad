"""What training measured."""

import copy
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from localrules.tables import aligned


class History(dict[str, list[Any]]):
    """One value for each epoch under each key, such as ``history["test_accuracy"][-1]``.

    After ``train(..., runs=N)`` a value is an array with one entry for each run. A run that
    diverged is masked from then on, and `diverged` says why. An epoch in which a key was not
    measured holds NaN.
    """

    host_only = True
    failed = ""
    """In a sweep, the error that ended this run."""

    def __init__(
        self, name: str = "", rates: Sequence[float] | None = None, shared: Sequence[str] = ()
    ) -> None:
        super().__init__()
        self.name = name
        self.phases: list[str] = []
        """The phase that each epoch belonged to."""
        self.rates = list(rates) if rates else None
        """Each run's rate, if the runs are a search over rates. They are then shown one by one."""
        self.shared = list(shared)
        """What the runs started with in common, which makes their spread smaller than seeds'."""
        self.by_step: History | None = None
        """What instruments read with `measure_every`. Its key "step" counts the rule's steps."""
        self.diverged: dict[int, str] = {}
        self.interrupted = False

    def record(self, phase: str, values: dict[str, Any]) -> None:
        for key in [*self, *(key for key in values if key not in self)]:
            self[key] = [*self.column(key), values.get(key, math.nan)]
        self.phases = [*self.phases, phase]

    def record_step(self, phase: str, step: int, values: dict[str, Any]) -> None:
        earlier = self.by_step
        self.by_step = History(self.name, self.rates) if earlier is None else earlier.copy()
        self.by_step.record(phase, {"step": step} | values)

    def column(self, key: str) -> list[Any]:
        return self.get(key, [math.nan] * self.epochs)

    def copy(self) -> "History":
        """Recording in the copy leaves this one as it is."""
        return copy.copy(self)

    def after(self, earlier: "History | None") -> "History":
        """Both histories as one."""
        if earlier is None:
            return self
        whole = self.copy()
        whole.clear()
        whole.phases = earlier.phases + self.phases
        for key in [*earlier, *(key for key in self if key not in earlier)]:
            whole[key] = earlier.column(key) + self.column(key)
        if "seconds" in earlier and "seconds" in self:
            since_start = [earlier["seconds"][-1] + seconds for seconds in self["seconds"]]
            whole["seconds"] = earlier["seconds"] + since_start
        whole.by_step = earlier.by_step
        if self.by_step is not None:
            whole.by_step = self.by_step.after(earlier.by_step)
        return whole

    def of_run(self, index: int) -> "History":
        """One run's history, but for any epochs in which it had diverged."""
        single = History(self.name)
        for epoch, phase in enumerate(self.phases):
            values = {key: np.ma.ravel(column[epoch]) for key, column in self.items()}
            own = {key: runs[index if len(runs) > 1 else 0] for key, runs in values.items()}
            if not any(value is np.ma.masked for value in own.values()):
                single.record(phase, {key: value.item() for key, value in own.items()})
        if self.by_step is not None:
            single.by_step = self.by_step.of_run(index)
        return single

    @property
    def epochs(self) -> int:
        return len(self.phases)

    @property
    def headline(self) -> str:
        """The key of the main test score."""
        return "test_accuracy" if "test_accuracy" in self else "test_mse"

    def mean(self, key: str) -> np.ndarray:
        """The mean over runs, for each epoch."""
        return np.array([np.ma.mean(value) for value in self[key]])

    def spread(self, key: str) -> np.ndarray:
        """The sample standard deviation over runs, for each epoch."""
        return np.array([sample_deviation(value) for value in self[key]])

    def cell(self, key: str, epoch: int = -1) -> str:
        """One value as text: for seeds the mean ± the spread, and for rates each run's own."""
        value = self[key][epoch]
        style = {"seconds": ".1f", "step": "d"}.get(key, ".2%" if "accuracy" in key else ".4g")
        if np.ndim(value) == 0:
            return "–" if math.isnan(value) else f"{value:{style}}"
        if self.rates or np.size(value) == 1:
            return " | ".join("–" if run is np.ma.masked else f"{run:{style}}" for run in value)
        return f"{np.ma.mean(value):{style}} ± {sample_deviation(value):{style}}"

    def __missing__(self, key: str) -> list[Any]:
        if self.failed:
            raise KeyError(f"This history has no {key!r}, as its run failed. {self.failed}")
        raise KeyError(f"This history has no {key!r}. It has: {', '.join(self) or 'no epoch'}.")

    def __repr__(self) -> str:
        shown = [i for i in range(self.epochs) if i < 3 or i >= self.epochs - 7]
        columns = [] if "step" in self else [["epoch", *(str(i + 1) for i in shown)]]
        if len(set(self.phases)) > 1:
            columns.append(["phase", *(self.phases[i] for i in shown)])
        columns += [[key, *(self.cell(key, i) for i in shown)] for key in self]
        lines = aligned(list(zip(*columns, strict=True)), str.rjust)
        if len(shown) < self.epochs:
            lines.insert(4, "    ⋮")
        title = f"History of {self.name}"
        if self.rates:
            title += f", at rates {' | '.join(f'{rate:g}' for rate in self.rates)}"
        if self.interrupted:
            title += ", interrupted"
        if self.failed:
            lines.append(f"It failed. {self.failed}")
        if self.shared:
            lines.append(f"The runs started with this in common: {', '.join(self.shared)}.")
        return "\n".join([title, *lines, *self.diverged.values()])

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(repr(self))


def sample_deviation(values: Any) -> float:
    """The standard deviation with n − 1 below the line, or 0 for a single value."""
    return float(np.ma.std(values, ddof=1)) if np.ma.count(values) > 1 else 0.0
