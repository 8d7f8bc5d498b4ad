"""Tourbillon's open questions: useful features, spikes and fine-tuning."""

from localrules.experiments import figures, open_question_figures
from localrules.experiments.experiment import Claim, Experiment, Row, Values, ahead, job, rows
from localrules.experiments.jobs import Job
from localrules.rules import Rule
from localrules.tourbillon import SpikingTourbillon
from localrules.training import Task

FEW = ", 10% of labels"
TARGETS = {("mnist", ""): 0.991, ("mnist", FEW): 0.982, ("fashion-mnist", ""): 0.915}
TARGETS |= {("cifar10", ""): 0.72}
RESHAPED = {"fashion-mnist": (32, 256), "cifar10": (96, 512)}
"""Widths for a random network with no narrow hinge, which would throw away much of its input."""


def ours(recipe: str, data: str = "mnist", **options: object) -> Job:
    return Job(recipe, data, options, in_paper=False)


def wide_rows(data: str, few: str) -> list[Row]:
    labels = {"labels": 0.1} if few else {}
    jobs = {
        f"learnt{few}": ours("tourbillon-wide", data, **labels),
        f"frozen twin{few}": ours("tourbillon-wide", data, frozen=True, **labels),
        f"frozen and retuned{few}": ours("tourbillon-wide", data, retuned=True, **labels),
    }
    if units := RESHAPED.get(data):
        jobs["frozen and reshaped"] = ours(
            "tourbillon-wide", data, retuned=True, units=units, narrow=0
        )
    jobs[f"raw pixels{few}"] = job("linear", data, **labels)
    return rows("test_accuracy", jobs, [0.92 if data == "mnist" else None])


def errors_removed(v: Values, control: str, data: str, few: str) -> float:
    return 1 - (1 - v(f"learnt{few}", data)) / (1 - v(control + few, data))


def wide_claims(data: str, few: str) -> list[Claim]:
    title = {"mnist": "MNIST", "fashion-mnist": "Fashion", "cifar10": "CIFAR-10"}[data] + few
    return [
        Claim(
            f"{title}: recirculated features reach {TARGETS[data, few]:.1%}.",
            lambda v: v(f"learnt{few}", data) >= TARGETS[data, few],
        ),
        Claim(
            f"{title}: they make 15% fewer errors than the frozen twin, with the same settings.",
            lambda v: errors_removed(v, "frozen twin", data, few) >= 0.15,
        ),
        Claim(
            f"{title}: they still do when the twin's helpers are tuned for it.",
            lambda v: errors_removed(v, "frozen and retuned", data, few) >= 0.15,
        ),
    ]


def spikes(rule: Rule, task: Task) -> dict[str, float]:
    assert isinstance(rule, SpikingTourbillon)
    return {"spikes": float(rule.spent(task.x_test).mean())}


def spiking(**options: object) -> Job:
    return Job("spiking", "mnist", options, in_paper=False, instruments=(spikes,))


SPIKING = {"integrate and fire, 1 tick": spiking(ticks=1)}
SPIKING |= {f"integrate and fire, {n} ticks": spiking(ticks=n) for n in (2, 4, 8, 32)}
SPIKING |= {f"frozen encoder, {n} ticks": spiking(ticks=n, frozen=True) for n in (2, 4, 8, 32)}
SPIKING |= {f"Poisson, {n} ticks": spiking(ticks=n, poisson=True) for n in (4, 8, 16)}
SPIKING_TOP = ours("spiking", top=True, ticks=16)
CLASSIFIERS = {
    "spiking classifier": SPIKING_TOP,
    "frozen spiking classifier": ours("spiking", top=True, ticks=16, frozen=True),
    "raw pixels": job("linear"),
}
TUNED = {
    "through the decoders": ours("fine-tuned"),
    "through random feedback": ours("fine-tuned", feedback="random"),
    "by backprop": ours("fine-tuned", feedback="backprop"),
    "random feedback, no recirculation": ours("fine-tuned", feedback="random", frozen=True),
    "no fine-tuning": ours("tourbillon", hidden=(256, 128)),
    "no fine-tuning, frozen stack": ours("tourbillon", hidden=(256, 128), frozen=True),
    "raw pixels": job("linear"),
}

EXPERIMENTS = {
    "beyond-wide": Experiment(
        "Features learnt by recirculation alone, under one delta-rule layer",
        [row for setting in TARGETS for row in wide_rows(*setting)],
        open_question_figures.bars,
        [claim for setting in TARGETS for claim in wide_claims(*setting)],
    ),
    "beyond-spikes": Experiment(
        "A circular autoencoder whose units exchange only spikes",
        [
            *(
                Row(label, one, key)
                for label, one in SPIKING.items()
                for key in ("test_mse", "spikes")
            ),
            Row("no spikes", job("recirculation"), "test_mse", 0.009),
            *rows("test_accuracy", CLASSIFIERS),
        ],
        open_question_figures.spikes,
        [
            Claim(
                "With 4 ticks, spikes reach the paper's error without them, 0.0090.",
                lambda v: v("integrate and fire, 4 ticks") <= 0.009,
                lambda v: v("integrate and fire, 4 ticks") > 2 * v("no spikes"),
                "That is over twice our own error without spikes.",
            ),
            Claim(
                "The spiking encoder learns something.",
                lambda v: v("integrate and fire, 8 ticks") < 0.9 * v("frozen encoder, 8 ticks"),
            ),
            Claim(
                "The spiking classifier beats raw pixels.",
                ahead("spiking classifier", "raw pixels", 0),
            ),
        ],
    ),
    "beyond-tuning": Experiment(
        "Fine-tuning a 784-256-128 stack",
        rows("test_accuracy", TUNED),
        figures.beside_paper,
        [
            Claim(
                "Fine-tuning through the learnt decoders reaches 97.5%.",
                lambda v: v("through the decoders") >= 0.975,
            ),
            Claim(
                "Decoders carry the error better than random matrices (by 0.1 points).",
                ahead("through the decoders", "through random feedback", 0.001),
            ),
            Claim(
                "Recirculating first helps (by 0.1 points).",
                ahead("through random feedback", "random feedback, no recirculation", 0.001),
            ),
        ],
    ),
}
