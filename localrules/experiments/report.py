"""An experiment's outcome: its figure, its numbers beside the paper's, and its verdicts."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from matplotlib import pyplot
from matplotlib.figure import Figure

from localrules.experiments.experiment import Drawn, Experiment, data_title, measure_title
from localrules.experiments.store import Result
from localrules.tables import aligned, markdown

SCALES = {
    "quick": "Quick run on the samples. The published numbers are for the full data.",
    "full": "Run on the full data.",
    "paper": "Run on the full data, with the paper's epochs and rates.",
}


def number(key: str, values: np.ndarray) -> str:
    if not len(values):
        return "diverged"
    style = (
        ".2%" if "accuracy" in key or "neighbours" in key else ",.0f" if values[0] > 100 else ".3g"
    )
    texts = [f"{value:{style}}" for value in (values.mean(), values.std())]
    if "mse" in key:
        digits = 2 - int(np.floor(np.log10(values.mean())))
        texts = [f"{value:.{digits}f}" for value in (values.mean(), values.std())]
    return " ± ".join(texts if values.std() and "seconds" not in key else texts[:1])


@dataclass(repr=False)
class Report:
    """Prints as text, and shows in a notebook as its figure and a table."""

    name: str
    experiment: Experiment
    results: dict[str, Result]
    scale: str
    recorded: bool = False

    @property
    def drawn(self) -> Drawn:
        return [(row, self.results[row.job.name]) for row in self.experiment.rows]

    @cached_property
    def figure(self) -> Figure | None:
        return self.experiment.draw(self.drawn) if self.experiment.draw else None

    def value(self, label: str, data: str = "mnist", key: str | None = None) -> float:
        """The mean over seeds of the first row with this label and data, or NaN if all diverged."""
        for row, result in self.drawn:
            if (row.label, row.job.data) == (label, data) and key in (None, row.key):
                values = result.values(row.key)
                return float(values.mean()) if len(values) else np.nan
        raise KeyError(f"{self.name} has no row {label!r} for {data}.")

    def table(self) -> list[list[str]]:
        if self.experiment.table:
            return self.experiment.table()
        lines = [["Data", "Model", "Measure", "Ours", "Seeds", "Published"]]
        for row, result in self.drawn:
            values = result.values(row.key)
            paper = (
                ""
                if row.paper is None
                else f"{row.paper:.2%}"
                if "accuracy" in row.key
                else f"{row.paper:,}"
            )
            seeds = (
                f"{len(values)} of {len(result.runs)}"
                if result.sound != result.runs
                else len(values)
            )
            ours = [measure_title(row.key), number(row.key, values), str(seeds)]
            lines.append([data_title(result), row.label, *ours, paper])
        return lines if self.drawn else []

    def verdicts(self) -> list[tuple[str, str, str]]:
        """Each claim, its verdict and any caveat. The samples are too small to judge by."""
        judged = self.scale != "quick" or not self.drawn
        return [(c.text, *c.verdict(self.value)) for c in self.experiment.claims if judged]

    @property
    def heading(self) -> str:
        source = "Recorded result on the full data." if self.recorded else SCALES[self.scale]
        own = {row.job.name: result for row, result in self.drawn}.values()
        stored, runs = sum(result.stored for result in own), sum(len(r.runs) for r in own)
        if stored:
            source += f" {stored} of {runs} runs came from the store, made earlier by this code."
        return f"{self.name}: {self.experiment.title}. {source if self.drawn else ''}".strip()

    def save(self, folder: str | Path) -> Path | None:
        """Write the figure, if there is one, into `folder`, and say where."""
        if not self.figure:
            return None
        Path(folder).mkdir(parents=True, exist_ok=True)
        name = f"{self.name}-{self.scale}" if self.drawn else self.name
        path = Path(folder) / f"{name}.png"
        self.figure.savefig(path, dpi=120, bbox_inches="tight")
        pyplot.close(self.figure)
        return path

    def markdown(self) -> str:
        rows = self.table()
        table = markdown(rows).replace("*", r"\*") if rows else ""
        claims = [
            f"- {text} **{verdict.capitalize()}.** {why}".strip()
            for text, verdict, why in self.verdicts()
        ]
        return "\n\n".join(filter(None, [table, "\n".join(claims)]))

    def __repr__(self) -> str:
        lines = aligned(self.table())
        claims = [
            f"{text} → {verdict.capitalize()}. {why}".strip()
            for text, verdict, why in self.verdicts()
        ]
        return "\n".join([self.heading, *lines, *claims])

    def _ipython_display_(self) -> None:
        from IPython.display import Markdown, display

        display(Markdown(f"**{self.heading}**"))
        if self.figure:
            display(self.figure)
        if text := self.markdown():
            display(Markdown(text))
