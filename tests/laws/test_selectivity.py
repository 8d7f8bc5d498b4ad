"""The laws of the two selectivity rules."""

import numpy as np
from helpers import assert_goes_downhill, assert_same, cross_entropy, deltas, terms
from hypothesis import given
from hypothesis import strategies as st

from localrules import Network, mlp, rules, train
from localrules.activations import softmax
from localrules.backend import to_host
from localrules.rules import FiringRate, Scoring
from localrules.testing import problems

HIDDEN = problems("hidden", classes=10)


@given(problem=HIDDEN | problems("convolutional", classes=10), scale=st.sampled_from([1.0, 0.2]))
def test_scoring_follows_the_slope_of_each_layers_own_loss(xp, problem, scale):
    net, x, target = problem
    net = Network(net.parts[:-2]) if len(net.shape) == 3 else net  # Without the softmax.
    rule = Scoring(net, scale=scale)
    for i, delta in enumerate(deltas(rule, x, target, xp)):

        def loss(i=i):
            return cross_entropy(target, softmax(scale * net.activities(x)[i + 1] @ rule.masks[i]))

        assert_goes_downhill(loss, net.layers[i].weight, scale * delta)


@given(problem=HIDDEN, make=st.sampled_from([FiringRate, Scoring]))
def test_an_agnostic_unit_never_learns(xp, problem, make):
    net, x, target = problem
    rule = make(net)
    for mask in rule.masks:
        mask[0] = 0
    assert not any(delta[:, 0].any() for delta in deltas(rule, x, target, xp))


@given(problem=HIDDEN)
def test_firing_rate_is_the_papers_decision_tree(xp, problem):
    net, x, target = problem
    rule = FiringRate(net)
    layers = zip(terms(rule, x, target, xp), net.activities(x)[1:], rule.masks, strict=True)
    for term, h, mask in layers:
        for (row, unit), post in np.ndenumerate(to_host(term.post)):
            role, rate = mask[unit, target[row].argmax()], h[row, unit]
            assert post == (1 if role == 1 and rate < 0.8 else -1 if role == -1 and rate > 0 else 0)


@given(problem=HIDDEN, make=st.sampled_from([FiringRate, Scoring]))
def test_every_layer_predicts_the_largest_entry_of_its_masked_activity(problem, make):
    net, x, _ = problem
    rule = make(net)
    readouts = rule.readouts(x)
    for i, (h, mask) in enumerate(zip(net.activities(x)[1:], rule.masks, strict=True), 1):
        assert mask.shape == (h.shape[1], 10)
        assert set(mask.ravel()) <= {-1, 0, 1}
        chosen = (h @ mask)[np.arange(len(x)), readouts[f"layer{i}"].argmax(axis=1)]
        np.testing.assert_allclose(chosen, (h @ mask).max(axis=1))
    np.testing.assert_array_equal(rule.predict(x), readouts[f"layer{i}"])


@given(problem=problems("hidden", classes=4))
def test_a_mask_that_learns_follows_the_slope_of_its_layers_cross_entropy(xp, problem):
    net, x, target = problem
    rule, depth = rules.Scoring(net, 4, learn_masks=True), len(net.layers)
    ours = deltas(rule, x, target, xp)
    assert_same(ours[:depth], deltas(rules.Scoring(net, 4), x, target, xp))
    for i, (mask, delta) in enumerate(zip(rule.masks, ours[depth:], strict=True)):
        assert_goes_downhill(
            lambda i=i: cross_entropy(target, rule.layer_scores(x)[i]), mask, delta
        )


def test_masks_learn_only_when_asked_and_in_every_run(blobs, xp):
    for learn in False, True:
        rule = rules.FiringRate(mlp([36, 12], output="relu"), 3, learn_masks=learn)
        train(rule, blobs, 1, runs=2, device=xp)
        assert [bool((mask % 1).any()) for mask in rule.masks[0]] == [learn, learn]
