"""Neuron Selectivity's experiments, and the rival rules of Tourbillon's appendix."""

from localrules.experiments import figures
from localrules.experiments.claims import REACHES, Case, Claim, behind_by_at_most
from localrules.experiments.experiment import Experiment, Row, accuracy, job, rows
from localrules.experiments.jobs import Job

BACKPROP, FIRING_RATE, SCORING = (
    Job(recipe, "mnist", selectivity=True) for recipe in ("backprop", "firing-rate", "scoring")
)
PAIR = {"backprop": BACKPROP, "firing rate": FIRING_RATE}
RIVALS = {
    "backprop": BACKPROP,
    "feedback alignment": job("fa"),
    "direct feedback alignment": job("dfa"),
    "target propagation": job("dtp"),
    "Forward-Forward": job("forward-forward"),
    "scoring": SCORING,
    "firing rate": FIRING_RATE,
    "paired goodness": job("paired-goodness"),
    "raw pixels": job("linear"),
}
LAYERS = [Row(f"layer {i}", SCORING, f"test_layer{i}_accuracy", 0.98) for i in (1, 2, 3)]

EXPERIMENTS = {
    "selectivity-fig4": Experiment(
        "Backprop and the firing-rate rule",
        [*rows("test_accuracy", PAIR, [0.983, 0.957]), *rows("train_accuracy", PAIR, [1.0, 0.965])],
        figures.errors,
        [
            Claim(
                "Selectivity's abstract",
                "Backprop reaches 1.7% error, and the firing-rate rule 4.3%.",
                REACHES,
                [
                    Case("backprop", accuracy(BACKPROP), 0.983),
                    Case("firing rate", accuracy(FIRING_RATE), 0.957),
                ],
            )
        ],
    ),
    "selectivity-fig5": Experiment(
        "The scoring rule, layer by layer",
        [
            *LAYERS,
            *(Row(f"layer {i}", SCORING, f"train_layer{i}_accuracy", 1.0) for i in (1, 2, 3)),
            Row("backprop", BACKPROP, "test_accuracy", 0.983),
        ],
        figures.errors,
        [
            Claim(
                "Selectivity, Figure 5",
                "Each layer of the scoring rule reaches 2.0% error.",
                REACHES,
                [Case(row.label, row, row.paper) for row in LAYERS],
            ),
            Claim(
                "Selectivity, Figure 5",
                "Scoring's top layer is within 0.3 points of backprop.",
                behind_by_at_most(0.3),
                [Case("layer 3", LAYERS[-1], accuracy(BACKPROP))],
            ),
        ],
    ),
    "rules": Experiment(
        "Every rule that learns from labels",
        rows("test_accuracy", RIVALS, [0.983, 0.9815, 0.9855, 0.9817, 0.9855, 0.98, 0.957]),
        figures.beside_paper,
    ),
    "long-run": Experiment(
        "Recirculation for the paper's 100 epochs",
        [
            Row(
                f"{n} epochs",
                Job("recirculation", data, {"epochs": n}, keeps_epochs=True),
                "test_mse",
                p,
            )
            for data, paper in [("mnist", 0.0090), ("fashion-mnist", 0.0123)]
            for n, p in [(10, None), (100, paper)]
        ],
        figures.beside_paper,
    ),
}
