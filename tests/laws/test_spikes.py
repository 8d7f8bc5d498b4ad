"""The laws of spikes, and of the Tourbillon that uses them."""

import copy

import numpy as np
import pytest
from helpers import assert_same, terms
from hypothesis import given
from hypothesis import strategies as st

from localrules import mlp, rules, train
from localrules.backend import to_host
from localrules.layers import Dense, Spikes
from localrules.testing import problems
from localrules.tourbillon import SpikingTourbillon

TICKS = st.sampled_from([1, 2, 5, 16])


def connected(ticks, poisson=False):
    spikes = Spikes(ticks, poisson=poisson)
    spikes.connect((5,), np.random.default_rng(0), np.dtype("float32"))
    return spikes


@given(ticks=TICKS, poisson=st.booleans())
def test_a_count_is_the_sum_of_a_train_of_ones_and_zeros_and_its_mean_is_the_rate(ticks, poisson):
    rate, spikes = np.tile(np.float32([0, 0.1, 0.5, 0.93, 1]), (4000, 1)), connected(ticks, poisson)
    trains, counts = np.array(copy.deepcopy(spikes).trains(rate)), spikes(rate)
    assert set(trains.flat) == {0, 1}
    assert_same([trains.mean(axis=0)], [counts], 1e-6)
    assert_same([counts.mean(axis=0)], [rate[0]], 0.03)
    assert (counts[:, [0, -1]] == [0, 1]).all()


def test_integrating_is_less_noisy_than_tossing_coins():
    rate = np.full((4000, 5), 0.3, "float32")
    assert connected(16, poisson=True)(rate).var() == pytest.approx(0.3 * 0.7 / 16, rel=0.1)
    assert connected(16)(rate).var() <= 0.25 / 16**2


@given(problem=problems(), ticks=TICKS, top=st.booleans())
def test_every_pre_post_and_prediction_is_a_count_of_spikes(xp, problem, ticks, top):
    net, x, target = problem
    rule = SpikingTourbillon(net, ticks=ticks, top=top)
    signals = [to_host(end) for term in terms(rule, x, target, xp) for end in term[1:]]
    for signal in [*signals, rule.predict(x)]:
        assert_same([ticks * signal], [(ticks * signal).round()])


@given(problem=problems(depth=(1, 1), rows=(1, 1)), variant=st.sampled_from("ab"))
def test_recirculation_is_a_sum_over_pairs_of_spikes(problem, variant):
    """As in STDP: each pair of a pre and a post spike moves the weight, by a sign that is + if
    post fired in the first pass, and − if in the second."""
    net, x, _ = problem
    [circle] = SpikingTourbillon(net, ticks=4, top=False).autoencoders
    term = rules.Recirculation(copy.deepcopy(circle), variant).terms(x)[0]
    first = circle.activities(x)
    second = circle.activities(first[-1])
    fire = connected(4).trains
    pre = [x] * 4 if variant == "a" else fire(second[0])
    posts = [*fire(first[1]), *(-spike for spike in fire(second[1]))]
    assert_same([term.delta], [sum(a.T @ b for a in pre for b in posts) / 16], 1e-6)


def test_the_spikes_spent_are_those_of_the_input_the_hinge_and_the_output(blobs):
    net = mlp([36, 12], output="tanh")
    rule = SpikingTourbillon(net, ticks=4, top=False)
    train(rule, blobs, 2)
    twin, x = copy.deepcopy(rule), blobs.x_test
    H = twin.autoencoders[0].activities(twin.net.parts[0](x))
    assert_same([rule.spent(x)[:, 0]], [4 * sum(h.sum(axis=1) for h in H)])
    assert [repr(part) for part in net.parts] == [repr(Dense(12))]
