"""The papers' figures, tables and open questions: ``reproduce("tourbillon-table2")``."""

from collections.abc import Sequence

from localrules.backend import Device, module_for
from localrules.checks import known
from localrules.experiments import (
    autoencoders,
    classifiers,
    conversion,
    descriptions,
    selectivity_questions,
    stacks,
    store,
    supervised,
    survey,
    tourbillon_questions,
)
from localrules.experiments.jobs import SEEDS, loaded
from localrules.experiments.report import Report

UNSORTED = stacks.EXPERIMENTS | autoencoders.EXPERIMENTS | descriptions.EXPERIMENTS
UNSORTED |= classifiers.EXPERIMENTS | conversion.EXPERIMENTS | supervised.EXPERIMENTS
EXPERIMENTS = {
    name: UNSORTED[name]
    for start in ("tourbillon", "selectivity", "rules", "long-run")
    for name in sorted(UNSORTED)
    if name.startswith(start)
}
EXPERIMENTS |= (
    tourbillon_questions.EXPERIMENTS | selectivity_questions.EXPERIMENTS | survey.EXPERIMENTS
)


def reproduce(name: str, scale: str = "quick", *, device: Device = "cpu", jobs: int = -1) -> Report:
    """Run one experiment. Finished runs are stored and reused, so an interrupted call resumes.

    scale  "quick": the samples, in seconds. "full": the full data, three seeds, our recipes.
           "paper": the full data, five seeds, the paper's epochs and rates.
    jobs   how many runs go at once on the CPU: −1 for one on each core
    """
    return reproduce_all([name], scale, device=device, jobs=jobs)[0]


def reproduce_all(
    names: Sequence[str] = tuple(EXPERIMENTS),
    scale: str = "quick",
    *,
    device: Device = "cpu",
    jobs: int = -1,
) -> list[Report]:
    """Several experiments, with the runs that they share made once."""
    chosen = {name: EXPERIMENTS[known("experiment", name, EXPERIMENTS)] for name in names}
    wanted = [row.job for experiment in chosen.values() for row in experiment.rows]
    known("scale", scale, SEEDS)
    module_for(device)
    for data in sorted({job.data_name(scale) for job in wanted}):
        loaded(data)  # A missing set is reported now, not an hour in.
    results = store.run(wanted, scale, device, jobs if device == "cpu" else 1)
    return [Report(name, experiment, results, scale) for name, experiment in chosen.items()]


def recorded(name: str) -> Report:
    """The `full` result that ships with the package. It needs no data and no training."""
    experiment = EXPERIMENTS[known("experiment", name, EXPERIMENTS)]
    return Report(
        name, experiment, store.recorded(row.job for row in experiment.rows), "full", True
    )
