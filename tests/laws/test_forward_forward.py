"""The laws of Forward-Forward."""

import copy

import numpy as np
from helpers import assert_goes_downhill, assert_same, deltas, terms
from hypothesis import given
from hypothesis import strategies as st

from localrules import mlp
from localrules.backend import move, to_host
from localrules.rules import ForwardForward
from localrules.rules.forward_forward import LABEL
from localrules.testing import problems

PROBLEMS = problems("hidden", classes=10) | problems("classifier")


def negatives(rule, x, target):
    """The wrong labels that the rule is about to draw: the pre of its last term."""
    return to_host(copy.deepcopy(rule).terms(x, target)[-1].pre) / LABEL


def goodnesses(rule, x, label):
    """Written out afresh: Σ h² − threshold in each hidden layer, normalised on the way up."""
    h, result = x, []
    for layer in rule.hidden:
        pre = h / np.sqrt((h * h).mean(axis=1, keepdims=True) + 1e-12) if result else h
        z = pre @ layer.weight + layer.bias
        h = layer.activation(
            z if result else z + LABEL * label @ rule.label.weight + rule.label.bias
        )
        result.append(
            (h * h).sum(axis=1) - h.shape[1] * (1 if repr(layer.activation) == "relu" else 0.3)
        )
    return result


@given(problem=PROBLEMS, paired=st.booleans(), sharpness=st.sampled_from([1.0, 0.3]))
def test_each_layer_follows_the_slope_of_its_own_loss(xp, problem, paired, sharpness):
    net, x, target = problem
    rule = ForwardForward(net, paired=paired, sharpness=sharpness)
    wrong, found = negatives(rule, x, target), deltas(rule, x, target, xp)

    def loss(i):
        p, n = (sharpness * goodnesses(rule, x, label)[i] for label in (target, wrong))
        return np.logaddexp(0, [n - p] if paired else [-p, n]).sum(axis=0).mean()

    for i, layer in enumerate(rule.hidden):
        assert_goes_downhill(lambda i=i: loss(i), layer.weight, found[i])
    assert_goes_downhill(lambda: loss(0), rule.label.weight, found[-1])


@given(problem=problems("hidden", classes=10, rows=(30, 30)) | problems(rows=(30, 30)))
def test_a_negative_label_is_never_the_true_one(xp, problem):
    net, x, target = problem
    wrong = negatives(ForwardForward(net).to(xp), move(x, xp), move(target, xp))
    assert (wrong.sum(axis=1) == 1).all()
    assert not (wrong * target).any()


@given(problem=problems("hidden", classes=10))
def test_the_prediction_tries_every_label(xp, problem):
    net, x, _ = problem
    rule = ForwardForward(net)
    expected = np.stack([sum(goodnesses(rule, x, label)) for label in np.eye(10)], axis=1)
    assert_same([rule.to(xp).predict(x)], [expected])


@given(problem=PROBLEMS)
def test_as_printed_every_unit_of_a_layer_gets_the_same_post_and_it_is_never_negative(xp, problem):
    net, x, target = problem
    post = to_host(terms(ForwardForward(net, printed=True), x, target, xp)[0].post)
    assert (post >= 0).all()
    assert (post == post[:, :1]).all()


def test_tempting_negatives_are_the_wrong_labels_that_the_first_layer_finds_good(blobs):
    rule = ForwardForward(mlp([36, 8, 8], "relu", "relu"), classes=3, tempting=True)
    rule.label.weight[...] = [[1], [9], [5]]
    negatives = rule.terms(blobs.x_test[:3], np.eye(3))[-1].pre
    assert negatives.argmax(axis=1).tolist() == [1, 2, 1]
