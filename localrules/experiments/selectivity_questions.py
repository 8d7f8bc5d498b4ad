"""Neuron Selectivity's open questions: lesions, masks that learn, depth, and backprop's units."""

from localrules.analysis import Lesions, selectivity
from localrules.experiments import figures, open_question_figures
from localrules.experiments.experiment import Claim, Experiment, Row, ahead, rows
from localrules.experiments.jobs import Job

RULES = {"backprop": "backprop", "scoring": "scoring", "firing rate": "firing-rate"}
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
    for label in ("scoring", "firing rate")
    for kind, options in [("fixed", {}), ("learnt", {"learn_masks": True})]
}


def at_depth(label: str, depth: int) -> Row:
    """A layer with a mask hears nothing from above, so one deep run holds every shallower one."""
    if label == "backprop":
        return Row(f"{label}, {depth}", plain(label, (128,) * depth), "test_accuracy")
    deepest = plain(RULES[label], (128,) * DEPTHS[-1])
    return Row(f"{label}, {depth}", deepest, f"test_layer{depth}_accuracy")


EXPERIMENTS = {
    "beyond-lesions": Experiment(
        "Accuracy as a share of each hidden layer's units is removed",
        [
            Row(f"{label}, {p}%", one, f"lesion{p}_accuracy" if p else "test_accuracy")
            for label, one in THREE.items()
            for p in (0, *PERCENTS)
        ],
        open_question_figures.lines("units removed (%)"),
        [
            Claim(
                f"With half its units gone, {label} beats backprop (by 5 points).",
                ahead(f"{label}, 50%", "backprop, 50%", 0.05),
            )
            for label in ("scoring", "firing rate")
        ],
    ),
    "beyond-masks": Experiment(
        "Masks that learn",
        rows("test_accuracy", MASKS),
        figures.beside_paper,
        [
            Claim(
                f"Learning the masks improves {label} (by 0.1 points).",
                ahead(f"{label}, learnt masks", f"{label}, fixed masks", 0.001),
            )
            for label in ("scoring", "firing rate")
        ],
    ),
    "beyond-depth": Experiment(
        "Accuracy against the number of hidden layers, of 128 units each",
        [at_depth(label, depth) for label in RULES for depth in DEPTHS],
        open_question_figures.lines("hidden layers", as_error=True),
        [
            Claim(
                "A second layer helps both selectivity rules (by 0.1 points).",
                lambda v: all(v(f"{r}, 2") > v(f"{r}, 1") + 0.001 for r in list(RULES)[1:]),
            ),
            Claim(
                "Going from 4 layers to 8 helps one of them (by 0.1 points).",
                lambda v: any(v(f"{r}, 8") > v(f"{r}, 4") + 0.001 for r in list(RULES)[1:]),
            ),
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
                "Backprop's top hidden layer becomes more selective than a random one (by 0.05).",
                ahead("backprop, layer 3", "frozen random, layer 3", 0.05),
                ahead("scoring, layer 3", "backprop, layer 3", 0.05),
                "Less so than under scoring.",
            )
        ],
    ),
}
