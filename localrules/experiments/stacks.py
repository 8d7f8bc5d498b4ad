"""Tourbillon's experiments on stacks with no top layer: what they rebuild, and how they group."""

from localrules.experiments import figures
from localrules.experiments.claims import HIGHER, OURS, Case, Claim, Test, ahead_by, error_within
from localrules.experiments.experiment import SETS, Experiment, Row, job, mse
from localrules.experiments.jobs import Job

ASYNC = "asynchronous"
TABLE_3 = {
    ("mnist", "sequential"): (0.009, 0.026, 0.027),
    ("mnist", ASYNC): (0.009, 0.019, 0.025),
    ("fashion-mnist", "sequential"): (0.013, 0.031, 0.032),
    ("fashion-mnist", ASYNC): (0.014, 0.029, 0.042),
    ("cifar10", "sequential"): (0.023, 0.046),
    ("cifar10", ASYNC): (0.034, 0.074),
}
DEPTHS = [(data, depth) for data in SETS for depth in range(2, 2 + len(TABLE_3[data, ASYNC]))]


def stack(data: str, depth: int, order: str = "sequential") -> Job:
    return job("stack", data, depth=depth, order=order)


def grouping(data: str) -> list[Row]:
    learnt, frozen = (job("tourbillon", data, order=ASYNC, **own) for own in ({}, {"frozen": True}))
    return [
        Row("top hinge", learnt, "neighbours"),
        Row("frozen random stack", frozen, "neighbours"),
        Row("raw pixels", learnt, "raw_neighbours"),
    ]


EXPERIMENTS = {
    "tourbillon-table3": Experiment(
        "Stacks of two to four autoencoders, trained in both orders",
        [
            Row(f"depth {depth}, {order}", stack(data, depth, order), "test_mse", paper)
            for (data, order), published in TABLE_3.items()
            for depth, paper in enumerate(published, 2)
        ],
        figures.beside_paper,
        [
            Claim(
                "Tourbillon §4.2",
                "Asynchronous training reaches the same error as sequential training.",
                error_within(10),
                [
                    Case(
                        f"{SETS[data]}, depth {n}", mse(stack(data, n, ASYNC)), mse(stack(data, n))
                    )
                    for data, n in DEPTHS
                ],
                "Both orders get the same number of batches.",
            ),
            Claim(
                "Tourbillon §4.2",
                "The error grows with the depth of the stack.",
                HIGHER,
                [
                    Case(
                        f"{SETS[data]}, {order}, depth {n} against {n - 1}",
                        mse(stack(data, n, order)),
                        mse(stack(data, n - 1, order)),
                    )
                    for data, n in DEPTHS
                    for order in ("sequential", ASYNC)
                    if n > 2
                ],
            ),
        ],
    ),
    "tourbillon-fig7": Experiment(
        "t-SNE maps of the top hinge, and reconstructions by a stack",
        [
            *(row for data in SETS for row in grouping(data)),
            *(Row("stack of 3", stack(data, 3), "test_mse") for data in ["mnist", "fashion-mnist"]),
        ],
        figures.maps,
        [
            Claim(
                "Tourbillon §4.2",
                "Without labels, the stack groups each class together.",
                Test("Most of a row's 10 nearest neighbours share its class.", lambda a, b: a > b),
                [Case(title, grouping(data)[0], 0.5) for data, title in SETS.items()],
            ),
            Claim(
                OURS,
                "It groups the classes better than its controls do.",
                Test("The share is higher, by 2 points or more.", ahead_by(2).passes),
                [
                    Case(f"{title}, {control.label}", grouping(data)[0], control)
                    for data, title in SETS.items()
                    for control in grouping(data)[1:]
                ],
            ),
        ],
    ),
}
