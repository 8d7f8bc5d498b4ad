"""The rules that other courses teach, and then every rule's accuracy against its plausibility."""

from localrules.analysis import alignment
from localrules.experiments import figures, open_question_figures
from localrules.experiments.claims import OURS, Claim, ahead_by
from localrules.experiments.experiment import (
    Experiment,
    Row,
    job,
    readouts,
    rows,
    with_both_readouts,
)
from localrules.experiments.jobs import Job
from localrules.experiments.stacks import ASYNC
from localrules.experiments.supervised import RIVALS
from localrules.experiments.tourbillon_questions import SPIKING_TOP, TUNED, ours

KOLEN_POLLACK = Job("kolen-pollack", "mnist", in_paper=False, instruments=(alignment,))
PEERS = {
    "weight perturbation": ours("weight-perturbation"),
    "node perturbation": ours("node-perturbation"),
    "Kolen-Pollack": KOLEN_POLLACK,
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
        [
            *rows("test_accuracy", {"backprop": RIVALS["backprop"]} | PEERS | CONTROLS),
            *readouts(PEERS | CONTROLS),
            *(
                Row(f"Kolen-Pollack, layer {i}", KOLEN_POLLACK, f"alignment_layer{i}")
                for i in (2, 3)
            ),
        ],
        figures.beside_paper,
        [
            Claim(
                OURS,
                "Oja's features beat their controls.",
                ahead_by(0.5),
                [
                    case
                    for label, control in CONTROLS.items()
                    for case in with_both_readouts(label, PEERS["Oja"], control)
                ],
            )
        ],
    ),
    "beyond-plausibility": Experiment(
        "Every rule's error against the objections that its recipe escapes",
        rows("test_accuracy", EVERY),
        open_question_figures.plausibility,
    ),
}
