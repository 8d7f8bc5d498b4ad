"""A figure or table as data: its rows, its claims, and how to draw it."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

from matplotlib.figure import Figure

from localrules.experiments.jobs import Job
from localrules.experiments.store import Result

SETS = ["mnist", "fashion-mnist", "cifar10"]
JPEG_COPY = "1ffe6de97948e6e0"
"""The fingerprint of the re-encoded CIFAR-10 on which the recorded results were measured."""

HOLDS, CAVEAT, FAILS = "holds", "holds with a caveat", "does not hold"


class Row(NamedTuple):
    """One number: `key` of a job's result, beside the paper's."""

    label: str
    job: Job
    key: str
    paper: float | None = None


Values: TypeAlias = Callable[..., float]
"""``v(label, data="mnist")`` is the mean over seeds of the first row with that label and data."""


class Claim(NamedTuple):
    """What the paper says, and a test of it. `caveat` is shown if `unless` is true."""

    text: str
    test: Callable[[Values], bool]
    unless: Callable[[Values], bool] = lambda v: False
    caveat: str = ""

    def verdict(self, v: Values) -> tuple[str, str]:
        if not self.test(v):
            return FAILS, ""
        return (CAVEAT, self.caveat) if self.unless(v) else (HOLDS, "")


def ahead(label: str, other: str, margin: float) -> Callable[[Values], bool]:
    """The test that one row's value exceeds another's by `margin`."""
    return lambda v: v(label) > v(other) + margin


Drawn: TypeAlias = Sequence[tuple[Row, Result]]


class Experiment(NamedTuple):
    title: str
    rows: Sequence[Row] = ()
    draw: Callable[[Drawn], Figure] | None = None
    claims: Sequence[Claim] = ()
    table: Callable[[], list[list[str]]] | None = None
    """For a table that needs no training."""


def job(recipe: str, data: str = "mnist", **options: Any) -> Job:
    return Job(recipe, data, options)


def rows(key: str, jobs: Mapping[str, Job], paper: Sequence[float | None] = ()) -> list[Row]:
    """A row for each labelled job. `paper` holds the published numbers of the first ones."""
    published = [*paper, *[None] * len(jobs)]
    return [
        Row(label, one, key, p) for (label, one), p in zip(jobs.items(), published, strict=False)
    ]


def data_title(result: Result) -> str:
    run = result.runs[0]
    if run["data"] == "cifar10":
        return "CIFAR-10" + " (JPEG copy)" * (run["fingerprint"] == JPEG_COPY)
    title = "MNIST" if run["data"].startswith("mnist") else "Fashion"
    sample = " sample" * run["data"].endswith("-sample")
    return title + sample + ", in place of CIFAR-10" * (run["asked_for"] == "cifar10")


def measure_title(key: str) -> str:
    if "neighbours" in key:
        return "neighbours of the same class"
    words = re.sub(r"_layer\d+", "", re.sub(r"lesion\d+", "test", key)).replace("_", " ")
    return words.replace("mse", "MSE").replace("cpu seconds", "CPU seconds an epoch")
