"""The laws of Tourbillon and stacked autoencoders."""

import copy
import dataclasses

import numpy as np
import pytest
from helpers import assert_same, deltas, terms
from hypothesis import given
from hypothesis import strategies as st

from localrules import SGD, Trainer, autoencoder, mlp, rules, sequential, train
from localrules.backend import move
from localrules.datasets import from_arrays
from localrules.layers import Conv, Dense, MaxPool, Upsample
from localrules.state import find
from localrules.testing import problems
from localrules.tourbillon import FineTuned, StackedAutoencoder, Tourbillon, convert, stack

PROBLEMS = problems("classifier") | problems("convolutional")
KINDS = st.sampled_from([(Tourbillon, rules.Recirculation), (StackedAutoencoder, rules.Backprop)])


@given(problem=problems(), kinds=KINDS)
def test_each_autoencoder_learns_alone_from_the_hinge_below(xp, problem, kinds):
    (net, x, target), (outer, inner) = problem, kinds
    rule, H = outer(net), net.activities(x)
    alone = [
        d for a, h in zip(rule.autoencoders, H, strict=False) for d in deltas(inner(a), h, h, xp)
    ]
    assert_same(deltas(rule, x, target, xp)[:-1], alone)


@given(problem=PROBLEMS)
def test_the_top_layer_learns_by_the_delta_rule(xp, problem):
    net, x, target = problem
    top = terms(Tourbillon(net), x, target, xp)[-1]
    assert_same([top.pre, top.post], [net.activities(x).pre[-1], target - net(x)])


@given(problem=PROBLEMS)
def test_an_asynchronous_step_touches_one_autoencoder(xp, problem):
    net, x, _ = problem
    rule = Tourbillon(copy.deepcopy(net), order="asynchronous").to(xp)
    trainer = Trainer(rule, SGD(0), phase=rule.phases()[0])
    pairs = [own.layers for own in rule.autoencoders]
    turns = [[term.layer for term in trainer.step(move(x, xp))] for _ in range(40)]
    assert all(turn in pairs for turn in turns)
    assert all(pair in turns for pair in pairs)


def test_upper_rates_ramp_up_and_the_lowest_does_not(blobs):
    trainer = Trainer(stack([36, 5, 4], order="asynchronous", ramp=0.5), SGD(0.1))
    factors = []
    for _ in range(2):  # With two autoencoders, each gets half an epoch's batches in one epoch.
        for _ in trainer.batches(blobs, 150):
            factors.append([trainer.factor(stage) for stage in trainer.phase.stages])
    assert factors == [[1, 0], [1, 0.5], [1, 1], [1, 1]]


@pytest.mark.parametrize("order", ["sequential", "asynchronous"])
def test_labels_reach_only_the_top_layer(blobs, order):
    wrong = dataclasses.replace(blobs, y_train=blobs.y_train[::-1])
    a, b = (stack([36, 12, 8], 3, order=order) for _ in "ab")
    train(a, blobs, 2), train(b, wrong, 2, labels=0.5)
    assert_same(find(a.autoencoders), find(b.autoencoders), 0)
    assert not np.allclose(a.net.layers[-1].weight, b.net.layers[-1].weight)


def test_sequential_training_finishes_one_autoencoder_before_the_next(blobs):
    def watch(rule, task):
        return {f"w{i}": float(layer.weight.sum()) for i, layer in enumerate(rule.net.layers)}

    history = train(stack([36, 12, 8], 3), blobs, 2, instruments=[watch])
    assert history.phases == ["autoencoder 1"] * 2 + ["autoencoder 2"] * 2 + ["top"] * 2
    moved = [np.flatnonzero(np.diff(history[f"w{i}"])).tolist() for i in range(3)]
    assert moved == [[0], [1, 2], [3, 4]]


@pytest.mark.parametrize("outputs", [None, 3])
def test_a_stack_grows_without_disturbing_what_it_learnt(blobs, outputs):
    rule = stack([36, 16], outputs)
    train(rule, blobs, 10, batch_size=8)
    before, code = copy.deepcopy(rule.autoencoders), rule.encode(blobs.x_test)
    rule.grow(Dense(8))
    history = train(rule, blobs, 10, batch_size=8)
    assert_same(find(rule.autoencoders[0]), find(before), 0)
    assert_same([rule.encode(blobs.x_test, depth=1)], [code], 0)
    assert rule.encode(blobs.x_test).shape == (100, 8)
    assert history["test_accuracy"][-1] > 0.9 if outputs else history["test_mse"][-1] < 0.02


def test_decoding_goes_down_through_every_decoder(blobs):
    rule = stack([36, 16, 8])
    train(rule, blobs, 1)
    (low, high), x = rule.autoencoders, blobs.x_test
    hinge = high(low.activities(x)[1])
    expected = low.layers[1](low.steps[1][0](hinge))
    assert_same([rule.decode(rule.encode(x)), rule.predict(x)], [expected] * 2, 1e-6)
    assert_same([rule.reconstruct(x, depth=1)], [low(x)], 1e-6)


@given(problem=PROBLEMS)
def test_a_twin_has_the_same_cost_at_inference_and_leaves_the_original_alone(problem):
    net, x, target = problem
    before = copy.deepcopy(net)
    twin = convert(net)
    for phase in twin.phases():
        Trainer(twin, SGD(0.1), phase=phase).step(x, target)
    assert [a.weight.shape for a in twin.net.layers] == [b.weight.shape for b in net.layers]
    assert twin.net.parameters == net.parameters
    assert twin.reconstruct(x).shape == x.shape
    assert_same(find(net), find(before), 0)


@pytest.mark.parametrize(
    "net",
    [
        autoencoder([36, 24, 12, 24, 36]),
        mlp([36, 24, 12, 24, 36], output="sigmoid"),
        sequential(
            (6, 6, 1), [Conv(4, 3), MaxPool(), Conv(4, 3), Upsample(), Conv(1, 3, "linear")]
        ),
    ],
)
def test_a_converted_u_net_learns_to_reconstruct(blobs, net):
    history = train(convert(net), blobs, 10, batch_size=8)
    assert history["test_mse"][-1] < 0.9 * blobs.x_test.var()


def test_the_top_layer_learns_a_regression(blobs):
    y_train, y_test = (10.0 * y + 0.5 for y in (blobs.y_train, blobs.y_test))
    data = from_arrays(blobs.x_train, y_train, blobs.x_test, y_test)
    history = train(stack([36, 16], 1, output="linear"), data, 20, batch_size=16)
    assert history["test_mse"][-1] < 0.2 * y_test.var()


@given(problem=problems(depth=(3, 4)) | problems("convolutional"))
def test_fine_tuning_through_decoders_that_are_exact_transposes_is_backprop(xp, problem):
    net, x, target = problem
    rule = FineTuned(net)
    for circle in rule.autoencoders:
        circle.layers[-1].weight[...] = circle.layers[0].transposed()
    rule.tuning.feedback[0] = net.layers[-1].weight.mT
    ours = deltas(rule, x, target, xp)[: len(net.layers)]
    assert_same(ours, deltas(rules.Backprop(net), x, target, xp))


def test_fine_tuning_moves_the_encoders_of_a_grown_stack_and_not_its_decoders(blobs):
    rule = stack([36, 12], 3, kind=FineTuned)
    rule.grow(Dense(8))
    before = copy.deepcopy(rule)
    train(rule.tuning, blobs, 1)
    for old, new in zip(before.autoencoders, rule.autoencoders, strict=True):
        assert not np.allclose(old.layers[0].weight, new.layers[0].weight)
        assert_same([old.layers[1].weight], [new.layers[1].weight], 0)
