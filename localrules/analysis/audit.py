"""Tourbillon's Table 1, measured on the running code."""

import html
from collections.abc import Mapping

from localrules import rules
from localrules.analysis.criteria import CRITERIA, Finding
from localrules.analysis.probes import Bench
from localrules.analysis.specimens import MakeRule
from localrules.rules import Rule
from localrules.tourbillon import (
    FineTuned,
    SpikingTourbillon,
    StackedAutoencoder,
    Tourbillon,
    WideTourbillon,
)

OURS: dict[str, MakeRule] = {
    "backprop": rules.Backprop,
    "fa": rules.FeedbackAlignment,
    "dfa": rules.DirectFeedbackAlignment,
    "dtp": rules.DifferenceTargetPropagation,
    "stacked-autoencoder": StackedAutoencoder,
    "forward-forward": rules.ForwardForward,
    "tourbillon": lambda net: Tourbillon(net, order="asynchronous"),
    "recirculation": rules.Recirculation,
    "firing-rate": rules.FiringRate,
    "scoring": rules.Scoring,
    "tourbillon-wide": WideTourbillon,
    "spiking": SpikingTourbillon,
    "fine-tuned": FineTuned,
    "weight-perturbation": rules.WeightPerturbation,
    "node-perturbation": rules.NodePerturbation,
    "kolen-pollack": rules.KolenPollack,
    "sign-symmetry": rules.SignSymmetry,
    "drtp": rules.DirectRandomTargetProjection,
    "predictive-coding": rules.PredictiveCoding,
    "oja": rules.Oja,
}

# What the paper claims, in the order of CRITERIA. It is shown beside findings, and decides none.
PAPER = {
    "backprop": "✗✗✗✗✗✗✗✗",
    "fa": "✓✓✗✗✗✗✗✗",
    "dfa": "✓✓◐✗✗✗✓✗",
    "dtp": "◐✗✗✗◐✗✓✗",
    "stacked-autoencoder": "✓✓◐✗✓✗✓◐",
    "forward-forward": "✓✓✓✗◐✗✓✗",
    "tourbillon": "✓✓✓✓◐✗✓✓",
}
MARKS = "✓ escapes the objection, ◐ in part, ✗ does not; * is declared by the rule, not measured."
CLAIMS = "\nIn brackets is the claim of the paper's Table 1, and ≠ marks where we find otherwise."


class Audit(dict[str, dict[str, Finding]]):
    """``audit[rule][criterion]`` is a `Finding`. Prints as a table, and then the evidence."""

    def __init__(
        self, findings: Mapping[str, dict[str, Finding]], claims: Mapping[str, str]
    ) -> None:
        super().__init__(findings)
        self.claims = {name: dict(zip(CRITERIA, row, strict=True)) for name, row in claims.items()}

    @property
    def legend(self) -> str:
        return MARKS + CLAIMS * bool(self.claims)

    def cell(self, name: str, criterion: str) -> str:
        finding, claim = self[name][criterion], self.claims.get(name, {}).get(criterion)
        beside = f" ({claim}){' ≠' * (claim != finding.verdict)}" if claim else ""
        return f"{finding.verdict}{'*' * finding.declared}{beside}"

    def rows(self) -> list[list[str]]:
        return [
            ["", *CRITERIA],
            *([name, *(self.cell(name, c) for c in CRITERIA)] for name in self),
        ]

    def table(self) -> str:
        widths = [max(map(len, column)) for column in zip(*self.rows(), strict=True)]
        return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in self.rows())

    def __repr__(self) -> str:
        lines = [self.table(), "", self.legend]
        for name, findings in self.items():
            lines += ["", name, *(f"  {f.verdict} {c}: {f.evidence}" for c, f in findings.items())]
        return "\n".join(lines)

    def _repr_html_(self) -> str:
        def line(tag: str, cells: list[str]) -> str:
            return f"<tr>{''.join(f'<{tag}>{html.escape(cell)}</{tag}>' for cell in cells)}</tr>"

        head, *body = self.rows()
        page = [f"<table>{line('th', head)}{''.join(line('td', row) for row in body)}</table>"]
        page.append(f"<p>{self.legend}</p>")
        for name, findings in self.items():
            items = [html.escape(f"{f.verdict} {c}: {f.evidence}") for c, f in findings.items()]
            title = f"<summary>Evidence for {html.escape(name)}</summary>"
            page.append(f"<details>{title}{'<br>'.join(items)}</details>")
        return "\n".join(page)


def audit(subjects: MakeRule | Rule | Mapping[str, MakeRule | Rule] | None = None) -> Audit:
    """Find by experiment which objections to backprop a rule escapes. By default, all of ours.

    A subject is a function from a network to a rule, such as its class, or else a rule, which is
    made again with the same settings. Experiments run on a small tanh network of four layers.
    """
    if subjects is None:
        return Audit({name: examine(make)[1] for name, make in OURS.items()}, PAPER)
    if isinstance(subjects, Mapping):
        findings = {str(name): examine(subject)[1] for name, subject in subjects.items()}
    else:
        findings = dict([examine(subjects)])
    return Audit(findings, {name: PAPER[name] for name in findings if name in PAPER})


def examine(subject: MakeRule | Rule) -> tuple[str, dict[str, Finding]]:
    if isinstance(subject, Rule):
        return examine(lambda net: subject.remade(lambda _: net, subject.seed))
    bench = Bench(subject)
    return bench.rule.name, {name: experiment(bench) for name, experiment in CRITERIA.items()}
