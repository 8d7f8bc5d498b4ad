"""The laws of the rules that other courses teach."""

import copy

import numpy as np
import pytest
from helpers import assert_goes_downhill, assert_same, cross_entropy, deltas, terms
from hypothesis import given, settings
from hypothesis import strategies as st

from localrules import SGD, Adam, Momentum, mlp, rules, sequential, train
from localrules.analysis.instruments import angle
from localrules.backend import move, to_host
from localrules.datasets import from_arrays, one_hot
from localrules.layers import Centre, Dense, Dropout
from localrules.testing import problems

CLASSIFIERS = problems("classifier") | problems("convolutional")
SMOOTH = problems(activations=["tanh"], width=(2, 4), depth=(2, 3), rows=(1, 1))
PERTURBATIONS = pytest.mark.parametrize("make", [rules.NodePerturbation, rules.WeightPerturbation])


@PERTURBATIONS
@settings(max_examples=5)
@given(problem=SMOOTH)
def test_a_perturbation_is_backprop_on_average(xp, make, problem):
    net, x, target = problem
    many = [np.repeat(rows, 20_000, axis=0) for rows in (x, target)]
    exact = deltas(rules.Backprop(net), x, target, xp)
    both = [np.concatenate(own, axis=None) for own in (deltas(make(net), *many, xp), exact)]
    assert np.linalg.norm(both[0] - both[1]) < 0.15 * np.linalg.norm(both[1])


@given(problem=SMOOTH)
def test_weight_perturbation_rewards_a_real_change_of_the_weights(xp, problem):
    net, x, target = problem
    rule, nudged = rules.WeightPerturbation(net), copy.deepcopy(net)
    own = terms(rule, x, target, xp)
    reward = abs(to_host(own[0].post)).max()
    for layer, term in zip(nudged.layers, own, strict=True):
        layer.weight += rule.size * to_host(term.delta) / reward
        layer.bias += rule.size * to_host(term.bias_delta) / reward
    fall = cross_entropy(target, net(x)) - cross_entropy(target, nudged(x))
    assert fall / rule.size == pytest.approx(reward, abs=0.02)


@PERTURBATIONS
def test_dropout_is_the_same_in_both_passes_of_a_perturbation(make, blobs):
    net = sequential(36, [Dropout(0.5), Dense(4), Dense(3, "softmax")], dtype="float64")
    [first, _] = make(net, size=1e-8).terms(blobs.x_test, one_hot(blobs.y_test, 3))
    assert abs(first.post).max() < 1000  # Another mask would be put down to the nudge: about 1e8.


@given(problem=CLASSIFIERS, forgetting=st.sampled_from([0.0, 0.5]))
def test_kolen_pollack_shrinks_the_gap_to_the_transpose_by_forgetting(xp, problem, forgetting):
    net, x, target = problem
    rule = rules.KolenPollack(copy.deepcopy(net), forgetting=forgetting).to(xp)
    before = [to_host(R - exact) for R, exact in rule.feedback_pairs().values()]
    SGD(0.2).step(rule.terms(move(x, xp), move(target, xp)))
    after = [R - exact for R, exact in rule.feedback_pairs().values()]
    assert_same(after, [gap * (1 - 0.2 * forgetting) for gap in before])


@pytest.mark.parametrize("optimiser", [None, SGD(1), Momentum(0.1), Adam(0.005)], ids=repr)
def test_kolen_pollack_closes_the_gap_under_any_optimiser(optimiser, digits):
    rule = rules.KolenPollack(mlp([784, 16, 10]))
    before = np.linalg.norm(np.subtract(*rule.feedback_pairs()[2]))
    train(rule, digits, 5, optimiser=optimiser)
    assert np.linalg.norm(np.subtract(*rule.feedback_pairs()[2])) < 0.98 * before


@given(problem=CLASSIFIERS)
def test_sign_symmetry_is_backprop_when_signs_are_all_that_the_weights_hold(xp, problem):
    net, x, target = problem
    rule = rules.SignSymmetry(net)
    for R, exact in rule.feedback_pairs().values():
        assert (R * exact > 0).all()
        assert np.ptp(abs(R)) == 0
    for layer in net.layers:
        layer.weight[...] = np.sign(layer.weight) / np.sqrt(len(layer.weight))
    assert_same(deltas(rule, x, target, xp), deltas(rules.Backprop(net), x, target, xp))


@given(problem=CLASSIFIERS)
def test_target_projection_climbs_each_layers_overlap_with_its_projected_target(xp, problem):
    net, x, target = problem
    rule = rules.DirectRandomTargetProjection(net)
    hidden = zip(net.layers, rule.feedback, deltas(rule, x, target, xp), strict=False)
    for i, (layer, R, delta) in enumerate(hidden, 1):

        def loss(i=i, R=R):
            return -(net.activities(x)[i] * (target @ R)).sum() / len(x)

        assert_goes_downhill(loss, layer.weight, delta)


def energy(net, terms, target):
    X = [to_host(term.pre) for term in terms]
    hidden = zip(net.layers, X, X[1:], strict=False)
    surprise = sum(((above - layer(below)) ** 2).sum() for layer, below, above in hidden)
    return surprise / 2 / len(target) + cross_entropy(target, net.layers[-1](X[-1]))


@given(problem=problems(activations=["tanh", "sigmoid"]))
def test_predictive_coding_lowers_one_energy_by_settling_and_by_learning(xp, problem):
    net, x, target = problem
    settled = [terms(rules.PredictiveCoding(net, steps=n), x, target, xp) for n in (1, 4, 16)]
    energies = [cross_entropy(target, net(x)), *(energy(net, own, target) for own in settled)]
    assert (np.diff(energies) < 0).all()
    last = settled[-1]
    for layer, term in zip(net.layers, last, strict=True):
        assert_goes_downhill(lambda: energy(net, last, target), layer.weight, to_host(term.delta))


@settings(max_examples=5)
@given(problem=problems(activations=["tanh"]))
def test_predictive_coding_with_a_faint_pull_settles_on_backprop(xp, problem):
    net, x, target = problem
    rule = rules.PredictiveCoding(net, steps=600, speed=0.1, pull=1e-6)
    ours = [1e6 * delta for delta in deltas(rule, x, target, xp)]
    assert_same(ours, deltas(rules.Backprop(net), x, target, xp), 1e-3)


@given(problem=problems("hidden", width=(1, 5)))
def test_ojas_term_is_his_equation_and_leaves_the_bias(xp, problem):
    net, x, _ = problem
    H = net.activities(x)
    for i, term in enumerate(terms(rules.Oja(net, top=False), x, x, xp)):
        y, W = H[i + 1], net.layers[i].weight
        assert_same([term.delta], [(H[i].T @ y - W @ y.T @ y) / len(x)])
        assert abs(to_host(term.bias_delta)).max() < 1e-12


@pytest.mark.parametrize("units", [1, 3])
def test_ojas_linear_units_become_a_basis_for_the_principal_subspace(units, xp):
    x = np.random.default_rng(0).normal(size=(2000, 6)) * [4, 3, 2, 0.5, 0.3, 0.1] + 5
    net = sequential(6, [Centre(), Dense(units, "linear")])
    train(rules.Oja(net, top=False), from_arrays(x, None, x, None, scale=False), 30, device=xp)
    W = net.layers[0].weight
    assert angle(W @ W.T, np.diag(1.0 * (np.arange(6) < units))) < 6
    assert_same([W.T @ W], [np.eye(units)], 0.02)


def test_bad_settings_are_named():
    with pytest.raises(ValueError, match="size is the σ"):
        rules.NodePerturbation(mlp([4, 2]), size=0)
    with pytest.raises(ValueError, match="speed and pull"):
        rules.PredictiveCoding(mlp([4, 2]), speed=-1)
    with pytest.raises(ValueError, match="top=False"):
        rules.Oja(mlp([4, 1], output="linear"))


@pytest.mark.parametrize("activation", ["tanh", "relu"])
@pytest.mark.parametrize("epochs", [0, 5])
def test_predictive_coding_settles_by_default(activation, epochs, digits):
    net = mlp([784, 30, 30, 10], activation)
    if epochs:
        train(rules.Backprop(net), digits, epochs)
    batch = digits.x_test[:64], one_hot(digits.y_test[:64])
    usual, patient = (rules.PredictiveCoding(net, **own) for own in ({}, {"steps": 1000}))
    for ours, settled in zip(usual.terms(*batch), patient.terms(*batch), strict=True):
        share = 0.25 if activation == "relu" else 0.1  # A unit at a ReLU's kink never quite rests.
        assert np.linalg.norm(ours.delta - settled.delta) < share * np.linalg.norm(settled.delta)


def test_predictive_coding_slows_down_where_its_speed_would_blow_it_up(blobs):
    net = mlp([36, 8, 8, 3], "relu")
    net.layers[1].weight *= 10
    x, target = blobs.x_test, one_hot(blobs.y_test, 3)
    settled = rules.PredictiveCoding(net).terms(x, target)
    assert energy(net, settled, target) < cross_entropy(target, net(x))
