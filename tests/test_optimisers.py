"""Optimisers, schedules and helpers against their definitions."""

import numpy as np
import pytest
from helpers import assert_same

from localrules import SGD, Adam, Momentum, Term, mlp, rules, sequential
from localrules.backend import move, to_host
from localrules.layers import Centre, Conv, Dense, Dropout, Homeostasis
from localrules.network import adapt_helpers
from localrules.noise import Noise
from localrules.training.schedules import SCHEDULES


def adam(deltas):
    t = len(deltas)
    m = sum(0.1 * 0.9**age * d for age, d in enumerate(deltas[::-1])) / (1 - 0.9**t)
    v = sum(0.001 * 0.999**age * d**2 for age, d in enumerate(deltas[::-1])) / (1 - 0.999**t)
    return m / (np.sqrt(v) + 1e-8)


def momentum(deltas):
    return sum(0.9**age * d for age, d in enumerate(deltas[::-1]))


@pytest.mark.parametrize("make, step", [(SGD, lambda d: d[-1]), (Momentum, momentum), (Adam, adam)])
def test_an_optimiser_matches_its_formula(make, step, xp):
    rng, net = np.random.default_rng(0), mlp([700, 400], dtype="float64")  # Several blocks.
    [layer], optimiser, seen = net.layers, make(0.1, decay=0.5), ([], [])
    weight, bias = layer.weight.copy(), layer.bias.copy()
    rules.Backprop(net).to(xp)
    for _ in range(4):
        pre, post = rng.normal(size=(3, 700)), rng.normal(size=(3, 400))
        optimiser.step([Term(layer, move(pre, xp), move(post, xp))])
        seen[0].append(pre.T @ post / 3), seen[1].append(post.mean(0))
        weight, bias = 0.95 * weight + 0.1 * step(seen[0]), bias + 0.1 * step(seen[1])
    assert_same([layer.weight, layer.bias], [weight, bias], 1e-7)


def test_each_layer_has_its_own_rate_and_its_terms_add_up():
    net, rng = mlp([3, 3, 3], dtype="float64"), np.random.default_rng(0)
    low, high = net.layers
    terms = [Term(layer, *rng.random((2, n, 3))) for layer, n in [(low, 2), (high, 2), (high, 5)]]
    expected = low.weight + terms[0].delta, high.weight + 2 * (terms[1].delta + terms[2].delta)
    SGD([1, 2]).step(terms)
    assert_same([low.weight, high.weight], expected)


def test_a_settling_rate_eases_to_half():
    [layer], optimiser, moves = (
        mlp([1, 1], "linear", "linear", dtype="float64").layers,
        SGD(1, settle=10),
        [],
    )
    for _ in range(200):
        before = layer.weight.item()
        optimiser.step([Term(layer, np.ones((1, 1)), np.ones((1, 1)))])
        moves.append(layer.weight.item() - before)
    assert [moves[0], moves[10], moves[-1]] == pytest.approx([1, 0.75, 0.5], abs=0.01)


@pytest.mark.parametrize("scale", [1e-3, 1, 1e3])
@pytest.mark.parametrize("layer", [Dense(4, "linear"), Conv(2, 3, "linear")])
def test_a_normalised_step_shrinks_the_error_at_any_scale(scale, layer):
    net, rng = sequential((5, 5, 2), [layer], dtype="float64"), np.random.default_rng(0)
    x, target = scale * rng.random((8, 50)), rng.random((8, net.n_out))
    before = ((net(x) - target) ** 2).sum()
    SGD(1, normalise=True).step(rules.Backprop(net).terms(x, target))
    assert ((net(x) - target) ** 2).sum() < 0.9 * before


def test_schedules():
    found = {name: [f(done, 4) for done in (0, 2, 4)] for name, f in SCHEDULES.items()}
    assert found == {
        "constant": [1, 1, 1],
        "linear": [1, 0.5, 0],
        "cosine": [1, 0.5, 0],
        "halving": [1, 0.25, 0.0625],
    }


def test_centring_tracks_the_mean_without_undoing_what_was_learnt():
    net = sequential(3, [Centre(), Dense(2)], dtype="float64")
    x = np.random.default_rng(0).random((9, 3))
    adapt_helpers(net.parts, x)
    assert_same([net.activities(x).pre[0]], [x - x.mean(0)])
    before = net(x)
    adapt_helpers(net.parts, x + 2)
    assert_same([net.parts[0].mean, net(x)], [x.mean(0) + 1, before])


def test_dropout_acts_only_in_learning_and_keeps_the_mean(xp):
    net = rules.Backprop(sequential(500, [Dropout(0.2), Dense(2)])).to(xp).net
    first, second = (to_host(net.activities(xp.ones((400, 500))).pre[0]) for _ in "ab")
    assert set(first.ravel()) == {0, 1.25}
    assert first.mean() == pytest.approx(1, abs=0.01)
    assert abs(np.corrcoef(first.ravel(), second.ravel())[0, 1]) < 0.01
    assert (to_host(net.activities(xp.ones((1, 500)), learning=False).pre[0]) == 1).all()


def test_noise_does_not_repeat_itself():
    noise = Noise(np.random.default_rng(0).random, "float64")
    assert len({noise.like(np.zeros((2, 3)))[0, 0] for _ in range(5000)}) == 5000


def test_homeostasis_holds_length_and_activity():
    net = sequential(20, [Dense(5, "relu", homeostasis=Homeostasis(2.0, 0.1))])
    x = np.random.default_rng(0).normal(size=(1000, 20))
    for _ in range(100):
        adapt_helpers(net.parts, x)
    np.testing.assert_allclose(np.linalg.norm(net.layers[0].weight, axis=0), 2, rtol=1e-5)
    np.testing.assert_allclose((net(x) > 0).mean(0), 0.1, atol=0.01)
