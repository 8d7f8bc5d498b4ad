"""Tourbillon's experiments on stacks that classify, beside their rivals and their controls."""

from localrules.experiments import figures
from localrules.experiments.autoencoders import rival_claims, rivals
from localrules.experiments.claims import OURS, REACHES, Case, Claim, ahead_by, behind_by_at_most
from localrules.experiments.experiment import (
    Experiment,
    accuracy,
    job,
    readouts,
    rows,
    with_both_readouts,
)
from localrules.experiments.jobs import Job
from localrules.experiments.stacks import ASYNC

TOURBILLONS = ["Tourbillon, sequential", "Tourbillon, asynchronous", "Tourbillon, 10% of labels"]


def classifiers(data: str) -> dict[str, Job]:
    shape = {"hidden": (3, 3), "conv": True} if data == "cifar10" else {"hidden": (256, 128, 64)}
    return {
        "backprop": Job("backprop", data, shape),
        "Tourbillon, sequential": job("tourbillon", data),
        "Tourbillon, asynchronous": job("tourbillon", data, order=ASYNC),
        "Tourbillon, 10% of labels": job("tourbillon", data, order=ASYNC, labels=0.1),
        "feedback alignment": Job("fa", data, shape),
        "stacked autoencoders": job("stacked-autoencoder", data),
        "frozen random stack": job("tourbillon", data, order=ASYNC, frozen=True),
        "raw pixels": job("linear", data),
        "frozen random stack, 10% of labels": job(
            "tourbillon", data, order=ASYNC, frozen=True, labels=0.1
        ),
        "raw pixels, 10% of labels": job("linear", data, labels=0.1),
    }


def each_tourbillon(jobs: dict[str, Job], other: str | float) -> list[Case]:
    bar = accuracy(jobs[other]) if isinstance(other, str) else other
    return [Case(short(label), accuracy(jobs[label]), bar) for label in TOURBILLONS]


def short(label: str) -> str:
    return label.removeprefix("Tourbillon, ")


def control_claims(jobs: dict[str, Job]) -> list[Claim]:
    """Each Tourbillon meets a control that has seen the same labels."""
    claims = []
    for control, words in ("frozen random stack", "random ones"), ("raw pixels", "raw pixels"):
        cases = []
        for label in TOURBILLONS:
            few = ", 10% of labels" if "labels" in label else ""
            cases += with_both_readouts(short(label), jobs[label], jobs[control + few])
        claims.append(Claim(OURS, f"The stack's features beat {words}.", ahead_by(1), cases))
    return claims


def labelled(fraction: float) -> Job:
    return Job(
        "tourbillon", "mnist", {"order": ASYNC} | ({"labels": fraction} if fraction < 1 else {})
    )


MNIST, CIFAR = classifiers("mnist"), classifiers("cifar10")
FRACTIONS = {f"{share:.0%} of labels": labelled(share) for share in (1, 0.5, 0.25, 0.1)}
FRACTIONS |= {label: one for label, one in MNIST.items() if label.startswith(("frozen", "raw"))}

EXPERIMENTS = {
    "tourbillon-fig4": Experiment(
        "Six classifiers on MNIST, and their controls",
        [*rows("test_accuracy", MNIST, [0.99, 0.92, 0.92, 0.92]), *readouts(MNIST)],
        figures.train_and_test,
        [
            Claim(
                "Tourbillon §4.2", "Tourbillon reaches 92%.", REACHES, each_tourbillon(MNIST, 0.92)
            ),
            Claim(
                "Tourbillon §4.2",
                "Tourbillon matches stacked autoencoders.",
                behind_by_at_most(1),
                each_tourbillon(MNIST, "stacked autoencoders"),
            ),
            Claim(
                "Tourbillon's abstract",
                "On MNIST, Tourbillon performs comparably to backprop.",
                behind_by_at_most(3),
                each_tourbillon(MNIST, "backprop"),
            ),
            Claim(
                "Tourbillon §A.3",
                "On MNIST, Tourbillon performs comparably to feedback alignment.",
                behind_by_at_most(3),
                each_tourbillon(MNIST, "feedback alignment"),
            ),
            *control_claims(MNIST),
        ],
    ),
    "tourbillon-fig5": Experiment(
        "Convolutional autoencoders and classifiers",
        [*rivals("cifar10", epochs=3), *rows("test_accuracy", CIFAR), *readouts(CIFAR)],
        figures.train_and_test,
        [
            *rival_claims(["cifar10"], epochs=3),
            Claim(
                "Tourbillon §4.2",
                "With convolutions, Tourbillon performs comparably to backprop.",
                behind_by_at_most(3),
                each_tourbillon(CIFAR, "backprop"),
                "The authors' revised figure has about 39% against 48%.",
            ),
            Claim(
                "Tourbillon §4.2",
                "With convolutions, Tourbillon beats feedback alignment.",
                ahead_by(0.5),
                each_tourbillon(CIFAR, "feedback alignment"),
                "The authors' revised figure has about 39% against 45%.",
            ),
            Claim(
                "Tourbillon §4.2",
                "With convolutions, Tourbillon beats stacked autoencoders.",
                ahead_by(0.5),
                each_tourbillon(CIFAR, "stacked autoencoders"),
            ),
            *control_claims(CIFAR),
        ],
    ),
    "tourbillon-fig6": Experiment(
        "Tourbillon with few labels",
        [*rows("test_accuracy", FRACTIONS), *readouts(FRACTIONS)],
        figures.train_and_test,
        [
            Claim(
                "Tourbillon §4.3",
                "Accuracy is unchanged with fewer labels, down to 10%.",
                behind_by_at_most(0.5),
                [
                    case
                    for share in (0.5, 0.25, 0.1)
                    for case in with_both_readouts(f"{share:.0%}", labelled(share), labelled(1))
                ],
            )
        ],
    ),
}
