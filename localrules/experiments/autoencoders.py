"""Tourbillon's experiments on one autoencoder."""

from localrules.experiments import figures
from localrules.experiments.experiment import SETS, Claim, Experiment, Row, job, rows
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


def cell(shape: str, cycles: int) -> str:
    return f"size {1 if shape == 'shallow' else 3}, {cycles} cycle{'s' * (cycles > 1)}"


def variants(data: str) -> list[Row]:
    jobs = {
        "rule (a)": job("recirculation", data),
        "rule (b)": job("recirculation", data, variant="b"),
        "rule (c)": job("recirculation", data, variant="c"),
        "rule (c), encoder reversed": job("recirculation", data, variant="c", reverse=True),
    }
    return rows("test_mse", jobs)


def rival_claims(sets: list[str]) -> list[Claim]:
    return [
        Claim(
            "Recirculation reconstructs better than feedback alignment.",
            lambda v: all(v("recirculation", d) < v("feedback alignment", d) for d in sets),
        ),
        Claim(
            "Recirculation's error is very close to backprop's, or better.",
            lambda v: all(v("recirculation", d) < 1.25 * v("backprop", d) for d in sets),
            lambda v: any(v("frozen encoder", d) < TABLE_2[d, "shallow"][0] for d in sets),
            "A random encoder that never learns already beats the paper's error.",
        ),
    ]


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
            Row(cell(shape, cycles), circle(data, shape, cycles), "test_mse", paper)
            for (data, shape), published in TABLE_2.items()
            for cycles, paper in enumerate(published, 1)
        ],
        figures.beside_paper,
        [
            Claim(
                "One hidden layer reconstructs better than three.",
                lambda v: all(v(cell("shallow", 1), d) < v(cell("deep", 1), d) for d in SETS),
                lambda v: True,
                "The deeper dense network also has a quarter of the hinge units.",
            ),
            Claim(
                "One cycle is as good as more (to within 10%).",
                lambda v: all(
                    v(cell("shallow", 1), d) < 1.1 * v(cell("shallow", n), d)
                    for d in SETS
                    for n in (2, 3)
                ),
            ),
        ],
    ),
    "tourbillon-figA1": Experiment(
        "The three recirculation rules",
        [row for data in DENSE for row in variants(data)],
        figures.train_and_test,
        [
            Claim(
                "Rule (b) learns, but less well than rule (a).",
                lambda v: all(v("rule (a)", d) < v("rule (b)", d) < 0.05 for d in DENSE),
            ),
            Claim(
                "Rule (c) performs like rule (a).",
                lambda v: all(v("rule (c)", d) < 2 * v("rule (a)", d) for d in DENSE),
            ),
        ],
    ),
    "tourbillon-figA2": Experiment(
        "Mode collapse under rule (c)",
        [row for data in DENSE for row in variants(data)[2:]],
        figures.pictures,
        [
            Claim(
                "Rule (c) collapses to the mean image, whose error is 0.06 to 0.09.",
                lambda v: (
                    0.05 < v("rule (c)") < 0.1 or 0.05 < v("rule (c), encoder reversed") < 0.1
                ),
                lambda v: not 0.05 < v("rule (c)") < 0.1,
                "With our helpers it gives distorted images, and collapses only with the encoder's "
                "sign reversed.",
            )
        ],
    ),
    "tourbillon-figA3": Experiment(
        "Reconstructions by three rules", rivals("mnist"), figures.pictures
    ),
}
