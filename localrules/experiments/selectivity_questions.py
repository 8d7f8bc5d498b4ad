"""Neuron Selectivity's open questions: lesions, masks that learn, depth, and backprop's units."""

from localrules.analysis import Lesions, selectivity
from localrules.experiments import figures, open_question_figures
from localrules.experiments.claims import OURS, Case, Claim, Test, ahead_by
from localrules.experiments.experiment import Experiment, Row, accuracy, rows
from localrules.experiments.jobs import Job

RULES = {"backprop": "backprop", "scoring": "scoring", "firing rate": "firing-rate"}
SELECTIVE = ["scoring", "firing rate"]
OUTLOOK = "Selectivity's outlook"
PERCENTS, DEPTHS, LAYERS = (25, 50, 75), (1, 2, 4, 8), (1, 2, 3)


def plain(recipe: str, hidden: tuple[int, ...], **options: object) -> Job:
    """One network for every rule, with no dropout on hidden units, which would rehearse lesions."""
    options = {"hidden": hidden, "plain": True, "epochs": 8, **options}
    tools = (Lesions(PERCENTS), selectivity) if len(hidden) == 3 else ()
    return Job(recipe, "mnist", options, in_paper=False, instruments=tools)


SHAPE = (256, 256, 256)
THREE = {label: plain(recipe, SHAPE) for label, recipe in RULES.items()}
FOUR = THREE | {"frozen random": plain("backprop", SHAPE, frozen=True)}
MASKS = {
    f"{label}, {kind} masks": plain(RULES[label], SHAPE, **options)
    for label in SELECTIVE
    for kind, options in [("fixed", {}), ("learnt", {"learn_masks": True})]
}


def at_depth(label: str, depth: int) -> Row:
    """A layer with a mask hears nothing from above, so one deep run holds every shallower one."""
    if label == "backprop":
        return Row(f"{label}, {depth}", plain(label, (128,) * depth), "test_accuracy")
    deepest = plain(RULES[label], (128,) * DEPTHS[-1])
    return Row(f"{label}, {depth}", deepest, f"test_layer{depth}_accuracy")


def lesioned(label: str, percent: int) -> Row:
    key = f"lesion{percent}_accuracy" if percent else "test_accuracy"
    return Row(f"{label}, {percent}%", THREE[label], key)


def index(label: str, layer: int) -> Row:
    return Row(f"{label}, layer {layer}", FOUR[label], f"selectivity_layer{layer}")


EXPERIMENTS = {
    "beyond-lesions": Experiment(
        "Accuracy as a share of each hidden layer's units is removed",
        [lesioned(label, percent) for label in THREE for percent in (0, *PERCENTS)],
        open_question_figures.lines("units removed (%)"),
        [
            Claim(
                OUTLOOK,
                f"The {label} rule may be more robust than backprop.",
                ahead_by(5),
                [
                    Case(f"{p}% removed", lesioned(label, p), lesioned("backprop", p))
                    for p in PERCENTS
                ],
            )
            for label in SELECTIVE
        ],
    ),
    "beyond-masks": Experiment(
        "Masks that learn",
        rows("test_accuracy", MASKS),
        figures.beside_paper,
        [
            Claim(
                OUTLOOK,
                "Learning the masks may improve both rules.",
                ahead_by(0.1),
                [
                    Case(
                        label,
                        accuracy(MASKS[f"{label}, learnt masks"]),
                        accuracy(MASKS[f"{label}, fixed masks"]),
                    )
                    for label in SELECTIVE
                ],
            )
        ],
    ),
    "beyond-depth": Experiment(
        "Accuracy against the number of hidden layers, of 128 units each",
        [at_depth(label, depth) for label in RULES for depth in DEPTHS],
        open_question_figures.lines("hidden layers", as_error=True),
        [
            Claim(
                OURS,
                "Twice the layers help a selectivity rule.",
                ahead_by(0.1),
                [
                    Case(
                        f"{label}, {n} against {n // 2}",
                        at_depth(label, n),
                        at_depth(label, n // 2),
                    )
                    for label in SELECTIVE
                    for n in DEPTHS[1:]
                ],
            )
        ],
    ),
    "beyond-selectivity": Experiment(
        "How selective each rule's units become, and how well a mask read from them classifies",
        [
            Row(f"{label}, layer {i}", one, key.format(i))
            for key in ("selectivity_layer{}", "mask_layer{}_accuracy")
            for label, one in FOUR.items()
            for i in LAYERS
        ],
        open_question_figures.lines("hidden layer"),
        [
            Claim(
                OURS,
                "Backprop's units become more selective than random ones.",
                Test("The index is higher, by 0.05 or more.", lambda a, b: a >= b + 0.05),
                [
                    Case(f"layer {i}", index("backprop", i), index("frozen random", i))
                    for i in LAYERS
                ],
            )
        ],
    ),
}
