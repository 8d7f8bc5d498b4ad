"""Recipes for the rules that other courses and libraries teach."""

from localrules import rules
from localrules.datasets import Dataset
from localrules.recipes.classifiers import FAST, HIDDEN, Sizes, network
from localrules.recipes.setup import Setup
from localrules.training import SGD, Adam

# The noise of a perturbation grows with the network, so these two do best on small ones.


def weight_perturbation(data: Dataset, seed: int, hidden: Sizes = (16,)) -> Setup:
    rule = rules.WeightPerturbation(network(data, seed, hidden, (0, 0)), seed)
    return Setup(rule, epochs=100, batch_size=128, optimiser=Adam(0.003))


def node_perturbation(data: Dataset, seed: int, hidden: Sizes = (64,)) -> Setup:
    rule = rules.NodePerturbation(network(data, seed, hidden, (0, 0)), seed)
    return Setup(rule, epochs=80, batch_size=128, optimiser=Adam(0.002))


def kolen_pollack(data: Dataset, seed: int, hidden: Sizes = (256, 256)) -> Setup:
    rule = rules.KolenPollack(network(data, seed, hidden), seed, forgetting=0.0007)
    # The gap between R and Wᵀ shrinks by exp(−forgetting × the sum of all the rates): here 50-fold.
    return Setup(rule, epochs=40, optimiser=SGD(0.3))


def sign_symmetry(data: Dataset, seed: int, hidden: Sizes = HIDDEN) -> Setup:
    return Setup(rules.SignSymmetry(network(data, seed, hidden), seed), epochs=15, **FAST)


def drtp(data: Dataset, seed: int, hidden: Sizes = (500,)) -> Setup:
    rule = rules.DirectRandomTargetProjection(network(data, seed, hidden, (0.1, 0), "tanh"), seed)
    return Setup(rule, epochs=20, batch_size=128, optimiser=Adam(0.02))


def predictive_coding(data: Dataset, seed: int, hidden: Sizes = (300, 100)) -> Setup:
    return Setup(rules.PredictiveCoding(network(data, seed, hidden), seed), epochs=15, **FAST)


def oja(data: Dataset, seed: int, hidden: Sizes = (500,), frozen: bool = False) -> Setup:
    """`frozen` is the control: only the top layer learns."""
    rule = rules.Oja(network(data, seed, hidden, (0, 0)), seed)
    rule.rate = [0 if frozen else 0.3] * len(hidden) + [20]
    return Setup(rule, epochs=8)
