"""The laws of recirculation."""

import numpy as np
import pytest
from helpers import assert_same, deltas, terms
from hypothesis import given
from hypothesis import strategies as st

from localrules import autoencoder, datasets, mlp, rules, train
from localrules.experiments.drift import pca_error
from localrules.rules.forgetting import STRENGTH
from localrules.testing import problems

AUTOENCODERS = problems("autoencoder")
CYCLES = st.integers(1, 3)


@given(problem=AUTOENCODERS, cycles=CYCLES)
def test_the_top_layer_is_backprops(xp, problem, cycles):
    net, x, _ = problem
    ours, exact = rules.Recirculation(net, cycles=cycles), rules.Backprop(net)
    assert_same(deltas(ours, x, x, xp)[-1:], deltas(exact, x, x, xp)[-1:])


@given(problem=AUTOENCODERS, cycles=CYCLES)
def test_a_hidden_post_is_activity_now_less_activity_later(xp, problem, cycles):
    net, x, _ = problem
    later = x
    for _ in range(cycles):
        later = net(later)
    now, then = net.activities(x), net.activities(later)
    found = terms(rules.Recirculation(net, cycles=cycles), x, x, xp)
    assert_same([t.post for t in found[:-1]], [a - b for a, b in zip(now, then, strict=True)][1:-1])
    assert_same([t.pre for t in found], now.pre)


@given(problem=AUTOENCODERS, cycles=CYCLES)
def test_rule_a_less_rule_b_is_rule_c(xp, problem, cycles):
    net, x, _ = problem
    a, b, c = (deltas(rules.Recirculation(net, variant, cycles), x, x, xp) for variant in "abc")
    assert_same([p - q for p, q in zip(a, b, strict=True)], c)


@given(width=st.integers(1, 6), variant=st.sampled_from("abc"), cycles=CYCLES)
def test_a_perfect_reconstruction_is_a_fixed_point(xp, width, variant, cycles):
    net = mlp([width, width + 2, width], "linear", "linear", dtype="float64")
    net.layers[1].weight[...] = np.linalg.pinv(net.layers[0].weight)
    x = np.random.default_rng(0).random((4, width))
    for delta in deltas(rules.Recirculation(net, variant, cycles), x, x, xp):
        assert abs(delta).max() < 1e-9


@given(width=st.integers(1, 6))
def test_a_linear_autoencoder_with_tied_weights_does_backprop(xp, width):
    """The error goes round through the encoder, which then is the decoder's transpose."""
    net = mlp([width, 3, width], "linear", "linear", dtype="float64")
    net.layers[1].weight[...] = net.layers[0].weight.mT
    x = np.random.default_rng(0).random((4, width))
    assert_same(deltas(rules.Recirculation(net), x, x, xp), deltas(rules.Backprop(net), x, x, xp))


@given(problem=AUTOENCODERS)
def test_forgetting_changes_no_pre_or_post_and_is_each_outputs_own_error(xp, problem):
    net, x, _ = problem
    rule, plain = rules.Recirculation(net), rules.Recirculation(net, forgetting=0)
    assert_same(deltas(rule, x, x, xp), deltas(plain, x, x, xp))
    for _ in range(400):
        rule.forgetting.adapt(net, x)
    ours, paper = rule.terms(x), plain.terms(x)
    assert_same([term.post for term in ours], [term.post for term in paper], 0)
    top, hinge = net.layers[-1], min(layer.n_out for layer in net.layers)
    errors = ((x - net(x))[:16] ** 2).mean(axis=0)
    decay = STRENGTH * top.activation.steepness * errors * (top.n_out / hinge) ** 0.75
    assert_same([ours[-1].delta], [paper[-1].delta - decay * top.weight], 1e-6)


@pytest.mark.parametrize("make", [autoencoder, lambda sizes: mlp(sizes, output="sigmoid")])
def test_a_narrow_autoencoder_unlearns_without_forgetting_and_nears_pca_with_it(make):
    data = datasets.load("fashion-mnist-sample")
    without, cured = (rules.Recirculation(make([784, 16, 784]), forgetting=f) for f in (0, None))
    options = {"batch_size": 32, "schedule": "constant"}
    without, cured = (train(rule, data, 40, **options)["test_mse"] for rule in (without, cured))
    assert without[-1] > 1.15 * min(without)
    assert cured[-1] < 1.07 * min(cured) < 1.25 * pca_error(data, 16)
