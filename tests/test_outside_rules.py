"""There is room for the rules that people bring: constraints, decay, traces and new layers."""

import copy
import inspect
import re

import numpy as np
import pytest
from helpers import assert_goes_downhill, assert_same, cross_entropy, deltas, zoo
from outside import Bandit, Blocks, DaleFeedback, SoftHebb

from localrules import (
    SGD,
    Adam,
    Momentum,
    Term,
    Trainer,
    analysis,
    autoencoder,
    mlp,
    one_hot,
    rules,
    save,
    sequential,
    train,
)
from localrules.backend import move, to_host
from localrules.constraints import Bounds, Dale, Mask, UnitNorm
from localrules.datasets import from_arrays
from localrules.layers import Centre, Conv, Dense, Flatten, Homeostasis, MeanPool, Trace
from localrules.network import adapt_helpers
from localrules.testing import check_rule
from localrules.tourbillon import SpikingTourbillon, convert
from localrules.training.optimisers import merged

RNG = np.random.default_rng(0)
LAYERS = [Dense(4), Conv(2, 3), Blocks(2, 3)]


@pytest.mark.parametrize("written", [SoftHebb, Bandit, DaleFeedback])
def test_each_is_short_and_uses_no_private_name(written):
    source = inspect.getsource(written)
    assert len(source.splitlines()) < 25
    assert not re.findall(r"\._(?!_init__)", source)


def test_softhebb_finds_the_clusters_with_weights_of_length_one(blobs):
    check_rule(SoftHebb, examples=5)
    parts = [Centre(), Dense(12, "relu", bias=False), Dense(3, "softmax")]
    rule = SoftHebb(sequential(36, parts))
    assert train(rule, blobs, 100, batch_size=16)["test_accuracy"][-1] > 0.95
    H = rule.net.activities(blobs.x_test)
    winners = np.bincount(H[1].argmax(axis=1), minlength=12) > 10
    assert winners.sum() >= 3
    assert_same([np.linalg.norm(rule.net.layers[0].weight[:, winners], axis=0)], [1], 0.02)
    assert analysis.audit(SoftHebb)["SoftHebb"]["W transport"].verdict == "✓"


def test_a_bandit_learns_digits_from_reward_alone(digits):
    check_rule(Bandit, examples=5)
    assert train(Bandit(mlp([784, 30, 10])), digits, 8)["test_accuracy"][-1] > 0.75


def test_feedback_alignment_learns_digits_under_dales_law(digits):
    rule = DaleFeedback(mlp([784, 50, 50, 10], "relu"))
    assert train(rule, digits, 8)["test_accuracy"][-1] > 0.85
    for layer in rule.net.layers[1:]:
        assert layer.weight[:40].min() >= 0 >= layer.weight[40:].max()


WIRING = RNG.random((36, 8)) < 0.5
HOLDS = {
    "dale": (Dale(0.5), lambda W: W[..., :18, :].min() >= 0 >= W[..., 18:, :].max()),
    "mask": (Mask(WIRING), lambda W: not W[..., ~WIRING].any() and W[..., WIRING].all()),
    "bounds": (Bounds(-0.1, 0.05), lambda W: np.allclose([W.min(), W.max()], [-0.1, 0.05])),
    "norm": (UnitNorm(), lambda W: np.allclose(np.linalg.norm(W, axis=-2), 1)),
    "function": (lambda W: W / abs(W).sum(axis=0), lambda W: np.allclose(abs(W).sum(axis=-2), 1)),
}
OWNERS = {
    "backprop": lambda: rules.Backprop(mlp([36, 8, 3])),
    "recirculation": lambda: rules.Recirculation(autoencoder([36, 8, 36])),
    "asynchronous": lambda: convert(mlp([36, 8, 6, 3]), order="asynchronous"),
}


@pytest.mark.parametrize("runs", [None, 2])
@pytest.mark.parametrize("owner", OWNERS)
@pytest.mark.parametrize("name", HOLDS)
def test_a_constraint_holds_after_training(name, owner, runs, blobs, xp):
    rule, (constraint, holds) = OWNERS[owner](), copy.deepcopy(HOLDS[name])
    rule.net.layers[0].constraint = constraint
    train(rule, blobs, 2, runs=runs, device=xp)
    assert holds(rule.net.layers[0].weight)


def test_a_mask_can_be_added_to_a_rule_that_already_holds_runs(blobs):
    rule = rules.Backprop(mlp([36, 8, 3]))
    train(rule, blobs, 1, runs=36)  # As many as the mask has rows.
    rule.net.layers[0].constraint = Mask(WIRING)
    train(rule, blobs, 1)
    assert rule.run(1).net.layers[0].constraint.connected.shape == (36, 8)


def test_under_dales_law_each_input_channel_of_a_convolution_has_one_sign():
    net = sequential((5, 5, 4), [Conv(3, 3)])
    net.layers[0].constraint = Dale(0.75)
    SGD().step(rules.Backprop(net).terms(RNG.random((2, 100)), RNG.random((2, 75))))
    kernels = net.layers[0].weight.reshape(9, 4, 3)
    assert kernels[:, :3].min() == kernels[:, 3].max() == 0


def test_a_twin_keeps_constraints_and_missing_biases(blobs):
    net = mlp([36, 8, 3], bias=False)
    net.layers[1].constraint = Bounds(low=0)
    for twin in convert(net), SpikingTourbillon(net):
        train(twin, blobs, 1)
        assert twin.net.layers[1].weight.min() == 0
        assert not any(layer.bias.any() for layer in twin.net.layers)


@pytest.mark.parametrize("name", zoo())
def test_a_layer_with_no_bias_never_gets_one(name, blobs):
    rule = zoo()[name]()
    for layer in rule.net.layers:
        layer.has_bias, layer.homeostasis = False, None
    train(rule, blobs, 2)
    assert not any(layer.bias.any() for layer in rule.net.layers)
    assert rule.net.parameters == sum(layer.weight.size for layer in rule.net.layers)


@pytest.mark.parametrize(
    "make, message",
    [
        (lambda: Dale(2), "share from 0 to 1"),
        (lambda: Bounds(1, 0), "low ≤ high"),
        (lambda: Mask([[0.5]]), "true and false"),
        (lambda: Mask(WIRING)(np.ones((8, 36))), r"\(36, 8\).*\(8, 36\)"),
        (lambda: Trace(Dense(2), 2), "share from 0 to 1"),
        (lambda: Dense(2, bias=False, homeostasis=Homeostasis(1, 0.1)), "Keep the bias"),
    ],
)
def test_bad_settings_are_named(make, message):
    with pytest.raises(ValueError, match=message):
        make()


def test_a_function_as_constraint_cannot_be_saved_and_says_what_can(tmp_path):
    rule = rules.Backprop(mlp([3, 2]))
    rule.net.layers[0].constraint = abs
    with pytest.raises(TypeError, match=r"rule\.net\.layers\.0\.constraint.*Constraint"):
        save(rule, tmp_path / "rule.npz")


@pytest.mark.parametrize("layer", LAYERS, ids=repr)
def test_decay_takes_from_each_weight_in_proportion_to_it(layer):
    [layer] = sequential((4, 4, 1), [layer], dtype="float64").layers
    pre, post, decay = RNG.random((3, 16)), *RNG.random((2, 3, layer.n_out))
    plain = Term(layer, pre, post)
    at_units = decay.reshape(-1, *layer.bias.shape).sum(axis=0)[..., None, :] / 3
    for given, amount in (0.3, 0.3), (decay, at_units):
        term = plain._replace(decay=given)
        assert_same([term.delta], [plain.delta - amount * layer.weight])
        assert_same([term.bias_delta], [plain.bias_delta])
        [both] = merged([plain, term])
        assert_same([both.delta, both.bias_delta], [plain.delta + term.delta, 2 * plain.bias_delta])


@pytest.mark.parametrize("optimiser", [SGD(0.01), Momentum(0.001), Adam(0.01)], ids=repr)
def test_ojas_weights_settle_at_length_one_under_any_optimiser(optimiser):
    x = np.random.default_rng(0).normal(size=(1000, 4)) * [3, 1, 1, 0.5]
    rule = rules.Oja(mlp([4, 1], output="linear"), top=False)
    train(rule, from_arrays(x, scale=False), 40, optimiser=optimiser)
    assert_same([abs(rule.net.layers[0].weight[:, 0])], [[1, 0, 0, 0]], 0.05)


@pytest.mark.parametrize("layer", LAYERS, ids=repr)
def test_a_trace_is_a_fading_sum_for_each_row_and_a_third_factor_weighs_it(layer, xp):
    net = sequential((4, 4, 1), [layer], dtype="float64")
    pres, posts = RNG.random((3, 5, 16)), RNG.random((3, 5, net.n_out))
    reward = RNG.normal(size=(5, 1))
    past = [Term(net.layers[0], pres[t], 0.5 ** (2 - t) * reward * posts[t]) for t in range(3)]
    expected = [sum(term.delta for term in past), sum(term.bias_delta for term in past)]
    trace = Trace(rules.Backprop(net).to(xp).net.layers[0], keep=0.5)
    for pre, post in zip(pres, posts, strict=True):
        term = trace.update(move(pre, xp), move(post, xp), move(reward, xp))
    assert_same([term.delta, term.bias_delta], expected)


def test_a_trace_bridges_a_late_reward():
    """The reward for each choice comes a step later, when the input is blank."""

    def accuracy(keep):
        rng, [layer] = np.random.default_rng(0), mlp([2, 2], bias=False).layers
        trace, optimiser, right = Trace(layer, keep), SGD(1), []
        for _ in range(100):
            x = one_hot(rng.integers(2, size=32), 2)
            action = one_hot(rng.random(32) < layer(x)[:, 1], 2)
            reward = (action * x).sum(axis=1, keepdims=True)
            trace.reset()
            trace.update(x, action - layer(x), 0 * reward)
            optimiser.step([trace.update(0 * x, 0 * action, reward - 0.5)])
            right.append(reward.mean())
        return np.mean(right[-20:])

    assert accuracy(keep=0.9) > 0.9 > 0.7 > accuracy(keep=0)


def test_a_layer_of_your_own_with_three_axes_is_one_run_and_follows_the_slope(xp):
    net = sequential(12, [Dense(8), Blocks(2, 3), Dense(2, "softmax")], dtype="float64")
    x, target = RNG.random((3, 12)), one_hot([0, 1, 1], 2, float)
    for layer, delta in zip(net.layers, deltas(rules.Backprop(net), x, target, xp), strict=True):
        assert_goes_downhill(lambda: cross_entropy(target, net(x)), layer.weight, delta)
    alone = sequential(12, [Blocks(2, 3)])
    assert (alone.runs, alone.parameters) == ((), 2 * 6 * 3 + 6)


def test_a_layer_of_your_own_takes_a_rate_for_each_run(blobs):
    def make():
        return zoo(dtype="float64")["own layer"]()

    together, alone = make(), make()
    train(together, blobs, 1, optimiser=SGD(normalise=True, decay=0.1), runs=[0.1, 0.5])
    train(alone, blobs, 1, optimiser=SGD(0.5, normalise=True, decay=0.1))
    assert_same([together.net.layers[0].weight[1]], [alone.net.layers[0].weight])


def test_centring_before_a_pool_leaves_what_was_learnt():
    net = sequential((4, 4, 2), [Centre(), MeanPool(), Flatten(), Dense(2)], dtype="float64")
    x = RNG.random((5, 32))
    adapt_helpers(net.parts, x)
    before = net(x)
    adapt_helpers(net.parts, x + 2)
    assert_same([net(x)], [before])


def test_a_step_applies_constraints_even_at_a_rate_of_zero(xp):
    rule = rules.Backprop(mlp([3, 2])).to(xp)
    rule.net.layers[0].constraint = Bounds(low=0)
    Trainer(rule, SGD(0)).step(np.ones((1, 3)), one_hot([0], 2))
    assert to_host(rule.net.layers[0].weight).min() == 0
