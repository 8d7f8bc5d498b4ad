"""Tourbillon's experiments on one autoencoder."""

from localrules.experiments import figures
from localrules.experiments.claims import HIGHER, LOWER, OURS, Case, Claim, Test, error_within
from localrules.experiments.experiment import SETS, Experiment, Row, job, mse, rows
from localrules.experiments.jobs import Job

DENSE = ["mnist", "fashion-mnist"]
TABLE_2 = {
    ("mnist", "shallow"): (0.0090, 0.0093, 0.0099),
    ("mnist", "deep"): (0.0151, 0.0154, 0.0165),
    ("fashion-mnist", "shallow"): (0.0123, 0.0124, 0.0132),
    ("fashion-mnist", "deep"): (0.0204, 0.0198, 0.0204),
    ("cifar10", "shallow"): (0.0013, 0.0012, 0.0014),
    ("cifar10", "deep"): (0.0324, 0.0323, 0.0381),
}


def rivals(data: str, **options: int) -> list[Row]:
    jobs = {
        "recirculation": job("recirculation", data, **options),
        "backprop": job("backprop-autoencoder", data, **options),
        "feedback alignment": job("fa-autoencoder", data, **options),
        "frozen encoder": job("recirculation", data, frozen=True, **options),
    }
    return rows("test_mse", jobs, TABLE_2[data, "shallow"][:1])


def circle(data: str, shape: str, cycles: int) -> Job:
    """Defaults are left out, so that figures share the run."""
    options = {"shape": shape, "cycles": cycles}
    return Job("recirculation", data, {k: v for k, v in options.items() if v not in ("shallow", 1)})


def cycles(count: int) -> str:
    return f"{count} cycle{'s' * (count > 1)}"


def cell(shape: str, count: int) -> str:
    return f"size {1 if shape == 'shallow' else 3}, {cycles(count)}"


def variants(data: str) -> list[Row]:
    jobs = {
        "rule (a)": job("recirculation", data),
        "rule (b)": job("recirculation", data, variant="b"),
        "rule (c)": job("recirculation", data, variant="c"),
        "rule (c), encoder reversed": job("recirculation", data, variant="c", reverse=True),
    }
    return rows("test_mse", jobs)


def rival_claims(sets: list[str], **options: int) -> list[Claim]:
    def against(other: int) -> list[Case]:
        each = {data: rivals(data, **options) for data in sets}
        return [Case(SETS[data], own[0], own[other]) for data, own in each.items()]

    return [
        Claim("Tourbillon §4.1", "Recirculation beats feedback alignment.", LOWER, against(2)),
        Claim(
            "Tourbillon §4.1",
            "Recirculation's error is very close to backprop's.",
            error_within(10),
            against(1),
            "The paper says 0.001%.",
        ),
        Claim(OURS, "Recirculation beats an encoder that never learns.", LOWER, against(3)),
        Claim(
            OURS,
            "It takes a learnt encoder to reach the paper's error.",
            HIGHER,
            [
                Case(SETS[data], rivals(data, **options)[3], TABLE_2[data, "shallow"][0])
                for data in sets
            ],
            "That is, the frozen encoder's against the published one.",
        ),
    ]


def against_rule_a(variant: int) -> list[Case]:
    return [Case(SETS[data], variants(data)[variant], variants(data)[0]) for data in DENSE]


MEAN_IMAGE = {"mnist": 0.0675, "fashion-mnist": 0.0866}
"""The test MSE of answering every input with the mean training image."""

EXPERIMENTS = {
    "tourbillon-fig3": Experiment(
        "One autoencoder, trained by three rules",
        [row for data in DENSE for row in rivals(data)],
        figures.train_and_test,
        rival_claims(DENSE),
    ),
    "tourbillon-table2": Experiment(
        "Autoencoders of two sizes, with one to three cycles",
        [
            Row(cell(shape, n), circle(data, shape, n), "test_mse", paper)
            for (data, shape), published in TABLE_2.items()
            for n, paper in enumerate(published, 1)
        ],
        figures.beside_paper,
        [
            Claim(
                "Tourbillon §4.1",
                "One hidden layer reconstructs better than three.",
                LOWER,
                [
                    Case(
                        f"{title}, {cycles(n)}",
                        mse(circle(data, "shallow", n)),
                        mse(circle(data, "deep", n)),
                    )
                    for data, title in SETS.items()
                    for n in (1, 2, 3)
                ],
                "The deeper dense network also has a quarter of the hinge units.",
            ),
            Claim(
                "Tourbillon §4.1",
                "One cycle is as good as more.",
                error_within(10),
                [
                    Case(
                        f"{SETS[data]}, {cell(shape, n)}",
                        mse(circle(data, shape, 1)),
                        mse(circle(data, shape, n)),
                    )
                    for data, shape in TABLE_2
                    for n in (2, 3)
                ],
            ),
        ],
    ),
    "tourbillon-figA1": Experiment(
        "The three recirculation rules",
        [row for data in DENSE for row in variants(data)],
        figures.train_and_test,
        [
            Claim(
                "Tourbillon §A.2.1",
                "Rule (b) learns.",
                Test("The error is under half of the mean image's.", lambda b, mean: b < mean / 2),
                [Case(SETS[data], variants(data)[1], MEAN_IMAGE[data]) for data in DENSE],
            ),
            Claim(
                "Tourbillon §A.2.1", "Rule (b) does worse than rule (a).", HIGHER, against_rule_a(1)
            ),
            Claim(
                "Tourbillon §A.2.1",
                "Rule (c) performs like rule (a).",
                error_within(100),
                against_rule_a(2),
                "It was run only at rule (a)'s rates.",
            ),
        ],
    ),
    "tourbillon-figA2": Experiment(
        "Mode collapse under rule (c)",
        [row for data in DENSE for row in variants(data)[2:]],
        figures.pictures,
        [
            Claim(
                "Tourbillon §A.2.1",
                "Rule (c) collapses to the mean image.",
                Test(
                    "The error is within 5% of the mean image's.",
                    lambda c, mean: abs(c / mean - 1) <= 0.05,
                ),
                [
                    Case(f"{SETS[data]}, {row.label}", row, MEAN_IMAGE[data])
                    for data in DENSE
                    for row in variants(data)[2:]
                ],
            )
        ],
    ),
    "tourbillon-figA3": Experiment(
        "Reconstructions by three rules", rivals("mnist"), figures.pictures
    ),
}
