"""The rules that other courses teach, and then every rule's accuracy against its plausibility."""

from localrules.experiments import figures, open_question_figures
from localrules.experiments.experiment import Claim, Experiment, job, rows
from localrules.experiments.stacks import ASYNC
from localrules.experiments.supervised import RIVALS
from localrules.experiments.tourbillon_questions import SPIKING_TOP, TUNED, ours

PEERS = {
    "weight perturbation": ours("weight-perturbation"),
    "node perturbation": ours("node-perturbation"),
    "Kolen-Pollack": ours("kolen-pollack"),
    "sign symmetry": ours("sign-symmetry"),
    "target projection": ours("drtp"),
    "predictive coding": ours("predictive-coding"),
    "Oja": ours("oja"),
}
CONTROLS = {"Oja's frozen twin": ours("oja", frozen=True), "raw pixels": job("linear")}
EVERY = RIVALS | PEERS
EVERY |= {
    "stacked autoencoders": job("stacked-autoencoder"),
    "Tourbillon": job("tourbillon", order=ASYNC),
    "wide Tourbillon": ours("tourbillon-wide"),
    "spiking Tourbillon": SPIKING_TOP,
    "fine-tuned Tourbillon": TUNED["through the decoders"],
}

EXPERIMENTS = {
    "beyond-peers": Experiment(
        "Seven more rules",
        rows("test_accuracy", {"backprop": RIVALS["backprop"]} | PEERS | CONTROLS),
        figures.beside_paper,
        [
            Claim(
                "Oja's features beat their frozen twin and raw pixels.",
                lambda v: v("Oja") > max(map(v, CONTROLS)),
            )
        ],
    ),
    "beyond-plausibility": Experiment(
        "Every rule's error against the objections that its recipe escapes",
        rows("test_accuracy", EVERY),
        open_question_figures.plausibility,
    ),
}
