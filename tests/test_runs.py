"""Many runs at once, and sweeps."""

import json

import numpy as np
import pytest
from helpers import assert_same, zoo
from threadpoolctl import threadpool_info

from localrules import SGD, Adam, Diverged, History, mlp, plot, recipes, rules, train
from localrules.cli import main
from localrules.layers import Dense
from localrules.noise import Noise
from localrules.state import find
from localrules.sweeps import sweep
from localrules.tourbillon import FineTuned, stack
from localrules.training.runs import arrange_runs


@pytest.mark.parametrize("name", zoo())
def test_each_run_matches_the_same_run_made_alone(name, blobs, xp):
    together = zoo(5, "float64")[name]()
    history = train(together, blobs, 2, seed=5, runs=3, device=xp)
    for run in 0, 2:
        alone = zoo(5 + run, "float64")[name]()
        own = train(alone, blobs, 2, seed=5 + run)
        assert_same(find(together.run(run)), find(alone), 1e-6)
        assert history[own.headline][-1][run] == pytest.approx(own[own.headline][-1])
        assert_same([together.predict(blobs.x_test)[run]], [alone.predict(blobs.x_test)], 1e-6)
    assert "±" in repr(history)


@pytest.mark.parametrize("make", [SGD, Adam])
def test_a_list_of_rates_gives_a_run_for_each(blobs, xp, make):
    together, rates = zoo(dtype="float64")["fa"](), [0.001, 0.03]
    train(together, blobs, 2, optimiser=make(), runs=rates, device=xp)
    for run, rate in enumerate(rates):
        alone = zoo(dtype="float64")["fa"]()
        train(alone, blobs, 2, optimiser=make(rate))
        assert_same(find(together.run(run)), find(alone), 1e-6)


def test_one_diverged_run_does_not_spoil_the_rest(blobs, xp):
    together, alone = (rules.Backprop(mlp([36, 8, 3], "relu")) for _ in "ab")
    with pytest.warns(UserWarning, match="Run 1 of Backprop diverged: layer"):
        history = train(together, blobs, 3, optimiser=SGD(), runs=[0.1, 1e12], device=xp)
    expected = train(alone, blobs, 3, optimiser=SGD(0.1))["test_accuracy"]
    assert list(history.diverged) == [1]
    assert history["test_accuracy"][-1].mask.tolist() == [False, True]
    np.testing.assert_allclose(history.mean("test_accuracy"), expected)
    assert np.isfinite(together.predict(blobs.x_test)).all()


def test_if_every_run_diverges_training_stops(blobs):
    with pytest.raises(Diverged), pytest.warns(UserWarning, match="Run 0"):
        train(rules.Backprop(mlp([36, 3])), blobs, optimiser=SGD(1e12), runs=2)


def test_runs_of_a_rule_that_has_learnt_all_start_from_its_weights(blobs):
    rule = rules.Backprop(mlp([36, 8, 3]))
    train(rule, blobs, 1)
    learnt = rule.net.layers[0].weight.copy()
    train(rule, blobs, 1, optimiser=SGD(0), runs=2)
    assert_same(rule.net.layers[0].weight, [learnt, learnt], 0)
    assert train(rule, blobs, 1)["test_accuracy"][-1].shape == (2,)
    with pytest.raises(ValueError, match="already holds 2 runs"):
        train(rule, blobs, runs=3)


def test_a_sweep_gives_each_setting_its_own_run_and_survives_divergence(blobs):
    grid = {"optimiser": [SGD(0.01), SGD(1e12)], "seed": [0, 1]}
    results = sweep("backprop", blobs, grid, hidden=[8], epochs=2, jobs=2)
    assert [bool(history.diverged) for _, history in results] == [False, False, True, True]
    settings, history = results[1]
    alone = recipes.run("backprop", blobs, hidden=[8], epochs=2, **settings)[1]
    assert history["test_accuracy"] == alone["test_accuracy"]


def test_each_worker_has_one_blas_thread():
    def threads(data, seed):
        return History(str({pool["num_threads"] for pool in threadpool_info()}))

    assert {h.name for _, h in sweep(threads, None, {"seed": [0, 1]}, jobs=2)} == {"{1}"}


def pools(rule):
    return [noise.pool for noise in find(rule, lambda part: isinstance(part, Noise))]


@pytest.mark.parametrize("name", zoo())
def test_an_edit_is_kept_in_every_run_and_all_else_still_differs(name):
    edited, plain = zoo()[name](), zoo()[name]()
    first = edited.net.layers[0]
    first.weight *= 0.5
    halved = first.weight.copy()
    arrange_runs(edited, 3, None), arrange_runs(plain, 3, None)
    assert_same(first.weight, [halved] * 3, 0)
    for ours, usual in zip(find(edited), find(plain), strict=True):
        assert ours is first.weight or np.array_equal(ours, usual)
    assert edited.training_state.shared == ["the weights of layer 1"]
    assert plain.training_state.shared == []


def test_the_history_says_what_the_runs_shared(blobs):
    rule = zoo()["fa"]()
    rule.feedback[1] = np.sign(rule.feedback[1])
    assert "in common: rule.feedback.1." in repr(train(rule, blobs, 1, runs=2))


def test_settings_changed_after_a_rule_was_made_are_those_of_every_run(blobs):
    edited = rules.DirectFeedbackAlignment(mlp([36, 8, 3], "relu"), slope=False)
    made = rules.DirectFeedbackAlignment(mlp([36, 8, 3], "relu"), slope=True)
    edited.slope = True
    train(edited, blobs, 1, runs=2), train(made, blobs, 1, runs=2)
    assert_same(find(edited), find(made), 0)
    assert repr(edited) == repr(made)


@pytest.mark.parametrize("name", [name for name, make in zoo().items() if pools(make())])
def test_the_noise_of_a_rule_that_has_learnt_differs_between_its_runs(name, blobs):
    rule = zoo()[name]()
    train(rule, blobs, 1)
    history = train(rule, blobs, 1, runs=2)
    assert all((pool[0] != pool[1]).any() for pool in pools(rule))
    assert "in common: all that was learnt" in repr(history)


def test_the_runs_of_a_rule_that_takes_no_seed_still_differ(blobs):
    class Seedless(rules.FeedbackAlignment):
        def __init__(self, net):
            super().__init__(net)

    own, usual = Seedless(mlp([36, 8, 3])), rules.FeedbackAlignment(mlp([36, 8, 3]))
    train(own, blobs, 1, runs=2), train(usual, blobs, 1, runs=2)
    assert_same(find(own), find(usual), 0)


@pytest.mark.parametrize("options", [{}, {"kind": FineTuned, "noise": 0.1}], ids=str)
def test_the_runs_of_a_grown_stack_differ_in_its_new_layers(options, blobs):
    rule = stack([36, 12], 3, **options)
    rule.grow(Dense(8))
    assert not train(rule, blobs, 1, runs=2, optimiser=SGD(0)).shared
    assert not any(np.allclose(*layer.weight) for layer in rule.layers)


def test_what_cannot_be_copied_into_runs_is_refused_with_the_way_round(blobs):
    class Unseeded(rules.FeedbackAlignment):
        def __init__(self, net):
            super().__init__(net)
            self.feedback = [np.random.default_rng().normal(size=(3, 8))]

    with pytest.raises(ValueError, match=r"rule\.feedback\.0 with no seed.*self\.random"):
        train(Unseeded(mlp([36, 8, 3])), blobs, runs=2)
    rule = rules.FeedbackAlignment(mlp([36, 8, 3]))
    rule.way_back = lambda i: rule.net.layers[i - 1].weight.mT
    with pytest.raises(ValueError, match=r"rule\.way_back is a function.*method of a subclass"):
        train(rule, blobs, runs=2)
    many = rules.Backprop(mlp([36, 8, 3]))
    train(many, blobs, 1, runs=2)
    for make in rules.FeedbackAlignment, rules.KolenPollack:
        with pytest.raises(ValueError, match=r"run\(index\)\.net"):
            train(make(many.net), blobs)


def test_a_search_over_rates_is_shown_rate_by_rate(blobs, capsys):
    rule = zoo()["fa"]()
    train(rule, blobs, 1, optimiser=SGD(), runs=[1e-4, 0.3])
    for history in train(rule, blobs, 2), rule.history:
        low, high = history["test_accuracy"][-1]
        assert "±" not in repr(history) and "at rates 0.0001 | 0.3" in repr(history)
        assert history.cell("test_accuracy") == f"{low:.2%} | {high:.2%}"
        [ax] = plot.curves(history).axes
        assert [line.get_ydata()[-1] for line in ax.lines] == [low, high]
        assert not ax.collections
    main(["train", "linear", "--epochs", "1", "--set", "runs=[1e-6,0.01]", "--json"])
    printed = json.loads(capsys.readouterr().out)
    assert printed["rates"] == [1e-6, 0.01]
    assert printed["test_accuracy"][0] < 0.3 < 0.8 < printed["test_accuracy"][1]


def test_a_rules_rates_may_be_an_array(blobs):
    listed, array = zoo()["fa"](), zoo()["fa"]()
    listed.rate, array.rate = [0.01, 0.02, 0.03], np.array([0.01, 0.02, 0.03])
    train(listed, blobs, 1, runs=2), train(array, blobs, 1, runs=2)
    assert_same(find(array), find(listed), 0)
