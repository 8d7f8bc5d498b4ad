"""The README's tables. Each figure is a row of a recorded experiment, which its label links to."""

import re

from localrules import experiments
from localrules.experiments.experiment import READOUT, SETS
from localrules.experiments.tourbillon_questions import TARGETS, wide_jobs
from localrules.tables import markdown

ACCURACY = "test_accuracy"
PAPERS = [
    ("One circular autoencoder, MNIST, MSE", "tourbillon-fig3", "recirculation", "mnist"),
    ("The same, Fashion-MNIST", "tourbillon-fig3", "recirculation", "fashion-mnist"),
    ("A stack of three, MNIST, MSE", "tourbillon-table3", "depth 3, asynchronous", "mnist"),
    ("One autoencoder of spikes, MSE", "beyond-spikes", "integrate and fire, 4 ticks", "mnist"),
    ("Tourbillon, MNIST error", "tourbillon-fig4", "Tourbillon, asynchronous", "mnist"),
    ("Its strongest control, raw pixels", "tourbillon-fig4", "raw pixels", "mnist", READOUT),
    ("Its frozen twin", "tourbillon-fig4", "frozen random stack", "mnist", READOUT),
    ("Scoring, MNIST error", "rules", "scoring", "mnist"),
    ("Firing rate, MNIST error", "rules", "firing rate", "mnist"),
    ("Backprop, MNIST error", "rules", "backprop", "mnist"),
]


def link(text, name):
    return f"[{text}](docs/results.md#{name.lower()})"


def shown(key, value):
    return f"{1 - value:.1%}" if "accuracy" in key else f"{value:.4f}"


def paper_line(text, name, label, data, key=None):
    report = experiments.recorded(name)
    row = report.row(label, data, key)
    published = shown(row.key, row.paper) if row.paper else ""
    return [link(text, name), shown(row.key, report.value(label, data, key)), published]


def wide_line(data, few):
    """The learnt features keep their own top layer. A control gets the better of its two."""
    report = experiments.recorded("beyond-wide")

    def best(word):
        labels = [label for label in wide_jobs(data, few) if word in label]
        return max(report.value(own, data, key) for own in labels for key in (ACCURACY, READOUT))

    values = report.value(f"learnt{few}", data, ACCURACY), best("frozen"), best("raw")
    title = SETS[data] + " (JPEG copy)" * (data == "cifar10") + few
    return [link(title, "beyond-wide"), *(f"{100 * value:.1f}" for value in values)]


def with_tables(readme):
    """`readme`, with each table that starts with one of these headers made afresh."""
    tables = [
        [["", "Ours", "Paper"], *(paper_line(*line) for line in PAPERS)],
        [
            ["Test accuracy, %", "Learnt", "The best random network", "Raw pixels"],
            *(wide_line(*setting) for setting in TARGETS),
        ],
    ]
    for table in map(markdown, tables):
        header = re.escape(table.splitlines()[0])
        readme, count = re.subn(rf"{header}(\n\|.*)*", lambda _, table=table: table, readme)
        if count != 1:
            raise ValueError(f"The README needs one table that starts as this does:\n{table}")
    return readme
