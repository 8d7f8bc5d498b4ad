"""Tourbillon's experiments on converted networks, and its table of what each model costs."""

from localrules.experiments import figures
from localrules.experiments.claims import (
    OURS,
    SAME,
    Case,
    Claim,
    Test,
    ahead_by,
    behind_by_at_most,
    error_within,
)
from localrules.experiments.classifiers import CIFAR, MNIST, labelled
from localrules.experiments.experiment import (
    SETS,
    Experiment,
    Row,
    accuracy,
    job,
    mse,
    readouts,
    rows,
    with_both_readouts,
)
from localrules.experiments.jobs import Job


def costs(label: str, one: Job, seconds: float, parameters: int) -> list[Row]:
    return [Row(label, one, "parameters", parameters), Row(label, one, "cpu_seconds", seconds)]


def parameters(one: Job) -> Row:
    return Row("", one, "parameters")


TWINS = {
    "U-Net, backprop": job("backprop-autoencoder", shape="u-net"),
    "U-Net, converted": job("converted-u-net"),
}
CONV_TWINS = {label: Job(one.recipe, "cifar10", one.options) for label, one in TWINS.items()}
DENSE_TWINS = {
    "784-256-64-10, backprop": job("backprop", hidden=(256, 64)),
    "784-256-64-10, converted": job("converted"),
    "784-256-64-10, frozen random": job("converted", frozen=True),
    "raw pixels": job("linear"),
}
SEQUENTIAL = "Tourbillon, sequential"
ORIGINAL, CONVERTED, FROZEN, RAW = DENSE_TWINS.values()
U_NETS = {"U-Net, MNIST": list(TWINS.values()), "U-Net, CIFAR-10": list(CONV_TWINS.values())}
COSTS = [
    *costs("§4.1 backprop", job("backprop-autoencoder"), 3.95, 403_488),
    *costs("§4.1 feedback alignment", job("fa-autoencoder"), 4.05, 403_488),
    *costs("§4.1 recirculation", job("recirculation"), 4.21, 403_488),
    *costs("§4.1 backprop", job("backprop-autoencoder", "cifar10", epochs=3), 2.40, 244),
    *costs("§4.1 feedback alignment", job("fa-autoencoder", "cifar10", epochs=3), 2.44, 244),
    *costs("§4.1 recirculation", job("recirculation", "cifar10", epochs=3), 2.59, 462),
    *costs("§4.2 backprop", MNIST["backprop"], 5.90, 49_220),
    *costs("§4.2 feedback alignment", MNIST["feedback alignment"], 6.17, 49_220),
    *costs("§4.2 stacked autoencoders", MNIST["stacked autoencoders"], 6.20, 981_250),
    *costs("§4.2 sequential", MNIST[SEQUENTIAL], 6.29, 981_250),
    *costs("§4.2 and §4.3 asynchronous", labelled(1), 7.01, 981_250),
    *costs("§4.2 backprop", CIFAR["backprop"], 3.66, 720),
    *costs("§4.2 feedback alignment", CIFAR["feedback alignment"], 3.66, 720),
    *costs("§4.2 stacked autoencoders", CIFAR["stacked autoencoders"], 3.81, 1380),
    *costs("§4.2 sequential", CIFAR[SEQUENTIAL], 3.94, 1380),
    *costs("§4.2 and §4.3 asynchronous", CIFAR["Tourbillon, asynchronous"], 4.19, 1380),
    *costs("§4.4 U-Net", TWINS["U-Net, backprop"], 5.12, 327_100),
    *costs("§4.4 U-Net, converted", TWINS["U-Net, converted"], 6.71, 654_200),
    *costs("§4.4 U-Net", CONV_TWINS["U-Net, backprop"], 3.35, 630),
    *costs("§4.4 U-Net, converted", CONV_TWINS["U-Net, converted"], 3.88, 1260),
    *costs("§4.4 dense", DENSE_TWINS["784-256-64-10, backprop"], 5.88, 49_220),
    *costs("§4.4 dense, converted", DENSE_TWINS["784-256-64-10, converted"], 7.01, 981_250),
]

EXPERIMENTS = {
    "tourbillon-table4": Experiment(
        "Networks trained by backprop, and their Tourbillon twins",
        [
            *rows("test_mse", TWINS, [0.0031, 0.0113]),
            *rows("train_mse", TWINS, [0.0031, 0.0111]),
            *rows("test_mse", CONV_TWINS, [0.0026, 0.0783]),
            *rows("train_mse", CONV_TWINS, [0.0024, 0.0733]),
            *rows("test_accuracy", DENSE_TWINS, [0.9882, 0.9418]),
            *rows("train_accuracy", dict(list(DENSE_TWINS.items())[:2]), [0.9896, 0.9479]),
            *readouts(DENSE_TWINS),
        ],
        figures.beside_paper,
        [
            Claim(
                "Tourbillon §4.4",
                "Conversion costs a classifier about 5 points: 94% against 99%.",
                behind_by_at_most(5),
                [Case("784-256-64-10", accuracy(CONVERTED), accuracy(ORIGINAL))],
            ),
            Claim(
                "Tourbillon §4.4",
                "A converted network keeps the original's function.",
                error_within(25),
                [Case(name, mse(twin), mse(first)) for name, (first, twin) in U_NETS.items()],
            ),
            Claim(
                OURS,
                "The converted classifier beats its controls.",
                ahead_by(1),
                [
                    *with_both_readouts("frozen twin", CONVERTED, FROZEN),
                    *with_both_readouts("raw pixels", CONVERTED, RAW),
                ],
            ),
        ],
    ),
    "tourbillon-tableA3": Experiment(
        "The parameters of each model, and its time for an epoch (the paper's is on a GPU)",
        COSTS,
        claims=[
            Claim(
                "Tourbillon, Table A.3",
                "The models have the parameters that the table lists.",
                SAME,
                [
                    Case(f"{SETS[row.job.data]}, {row.label}", row, row.paper)
                    for row in COSTS
                    if row.key == "parameters"
                ],
            ),
            Claim(
                "Tourbillon §4.4",
                "A twin has roughly twice the parameters while it learns.",
                Test(
                    "It has 1.5 to 2.5 times as many.", lambda twin, own: 1.5 <= twin / own <= 2.5
                ),
                [
                    Case(name, parameters(twin), parameters(first))
                    for name, (first, twin) in (U_NETS | {"dense": [ORIGINAL, CONVERTED]}).items()
                ],
            ),
        ],
    ),
}
