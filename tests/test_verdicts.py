"""Claims are judged on all their rows, beside strong controls, from three seeds."""

import runpy
from pathlib import Path

import numpy as np
import pytest
from readme_tables import with_tables
from sklearn.linear_model import LogisticRegression

from localrules import analysis, experiments, mlp, recipes, rules, train
from localrules.analysis import readout
from localrules.analysis.logistic import converged_accuracy
from localrules.experiments import store
from localrules.experiments.claims import LOWER, OURS, Case, Claim
from localrules.experiments.experiment import READOUT, Experiment, Row, job
from localrules.experiments.report import Report

ROOT = Path(__file__).parents[1]


def report_of(errors, bars):
    """A claim that a job with these errors, one for each seed, is below each of the bars."""
    row = Row("it", job("linear"), "test_mse")
    runs = [
        {"data": "mnist", "asked_for": "mnist", "diverged": e is None, "scores": {"test_mse": [e]}}
        for e in errors
    ]
    claim = Claim(OURS, "It is low.", LOWER, [Case(f"bar {bar}", row, bar) for bar in bars])
    results = {row.job.name: store.Result(runs)}
    return Report("name", Experiment("Title", [row], claims=[claim]), results, "full")


@pytest.mark.parametrize(
    "bars, word, exceptions",
    [([3, 4], "holds", ""), ([1, 3], "partly", "Not for: bar 1."), ([1], "does not hold", "")],
)
def test_a_verdict_comes_from_every_case(bars, word, exceptions):
    [verdict] = report_of([1, 2, 3], bars).verdicts()
    assert (verdict.word, verdict.exceptions) == (word, exceptions)


def test_a_seed_that_diverged_is_not_dropped_from_a_verdict():
    [verdict] = report_of([1, 1, None], [3]).verdicts()
    assert (verdict.word, verdict.results) == ("does not hold", ["diverged against 3.00"])


def test_the_claim_the_test_and_the_result_are_shown_apart():
    report = report_of([1, 2, 3], [3])
    for text in repr(report), report.markdown():
        assert all(part in text for part in ["It is low.", LOWER.words, "2.00 against 3.00"])


def test_a_spread_is_the_sample_standard_deviation(blobs):
    assert "2.00 ± 1.00" in repr(report_of([1, 2, 3], [3]))
    history = train(rules.Backprop(mlp([36, 2, 3])), blobs, 1, runs=3)
    assert history.spread("test_accuracy") == np.std(history["test_accuracy"][0], ddof=1)


CONTEXT = {
    "tourbillon-fig6": ("frozen", "raw"),  # Figure 4's claims judge these.
    "tourbillon-fig7": ("stack of 3",),
    "tourbillon-figA1": ("rule (c), encoder reversed",),  # Figure A.2 judges it.
    "beyond-spikes": ("no spikes",),
    "beyond-tuning": ("by backprop", "no fine-tuning, frozen", "raw"),
    "beyond-depth": ("backprop",),
    "beyond-selectivity": ("scoring", "firing rate"),
}
"""Rows that are shown for comparison, and that their experiment makes no claim about."""


@pytest.mark.parametrize(
    "name", [name for name in experiments.EXPERIMENTS if name != "beyond-peers"]
)
def test_no_row_is_left_out_of_its_experiments_claims(name):
    experiment = experiments.EXPERIMENTS[name]
    sides = [side for claim in experiment.claims for case in claim.cases for side in case[1:]]
    judged = {side.job.name for side in sides if isinstance(side, Row)}
    left = [row.label for row in experiment.rows if sides and row.job.name not in judged]
    assert [label for label in left if not label.startswith(CONTEXT.get(name, ()))] == []


def test_every_control_that_classifies_has_a_converged_readout_and_its_rivals_labels():
    for experiment in experiments.EXPERIMENTS.values():
        for case in (case for claim in experiment.claims for case in claim.cases):
            other = case.other
            if isinstance(other, Row) and other.key == READOUT and "%" not in case.name[:3]:
                assert other.job.options.get("labels") == case.ours.job.options.get("labels")
    for name in "tourbillon-fig4", "tourbillon-fig5", "tourbillon-table4", "beyond-wide":
        for row, result in experiments.recorded(name).drawn:
            if row.key == "test_accuracy" and ("frozen" in row.label or "raw" in row.label):
                assert len(result.values(READOUT)) == 3


def test_a_readout_converges_on_features_that_are_hard_to_fit():
    rng = np.random.default_rng(0)
    plain, y = rng.normal(size=(3000, 6)), rng.integers(3, size=3000)
    plain[:, -3:] += 2 * np.eye(3)[y]
    mixed = 1e4 + 50 * plain * np.geomspace(1, 0.02, 6) @ np.linalg.qr(rng.normal(size=(6, 6))).Q
    best = LogisticRegression().fit(plain[:2000], y[:2000]).score(plain[2000:], y[2000:])
    assert converged_accuracy(mixed[:2000], y[:2000], mixed[2000:], y[2000:]) > best - 0.015


def test_the_converged_top_sees_the_labels_that_the_rule_saw(blobs, monkeypatch):
    class Noting(rules.Backprop):
        def terms(self, x, target):
            seen.update(row.tobytes() for row in x)
            return super().terms(x, target)

    seen, given = set(), []
    monkeypatch.setattr(readout, "converged_accuracy", lambda x, *_: given.extend(x) or 1.0)
    rule = Noting(mlp([36, 3]))
    train(rule, blobs, 2, labels=0.1, seed=5)
    analysis.measure(rule, blobs, analysis.converged_top)
    assert {row.tobytes() for row in given} == seen and len(seen) == 30


def test_kolen_pollacks_recipe_forgets_its_starting_gap():
    for run in store.read(store.RECORDED / "kolen-pollack_mnist.json"):
        assert max(run["alignment_layer2"], run["alignment_layer3"]) < 5


def test_each_departure_from_hintons_rule_can_be_switched_off(digits):
    hinton = recipes.make("forward-forward", digits, tempting=False).rule
    ours = recipes.make("paired-goodness", digits, paired=False, hard=False).rule
    assert not any(rule.paired or rule.hard or rule.tempting for rule in (hinton, ours))


def test_a_results_file_of_format_1_loads():
    result = store.Result(store.read(ROOT / "tests/saved/results1.json"))
    assert result.values("test_accuracy").tolist() == [0.9236, 0.9234, 0.9231]
    assert result.history().epochs == 5 and not len(result.values(READOUT))


def test_the_results_page_and_the_readme_are_made_from_the_recorded_results():
    page = runpy.run_path(str(ROOT / "data/record_results.py"))["page"]()
    assert (ROOT / "docs/results.md").read_text("utf-8") == page
    readme = (ROOT / "README.md").read_text("utf-8")
    assert with_tables(readme) == readme
