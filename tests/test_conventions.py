"""What was learnt about the data holds at prediction, and in later calls."""

import copy
import unicodedata

import numpy as np
import pandas as pd
import pytest
from helpers import assert_same, zoo

from localrules import SGD, Trainer, autoencoder, load, mlp, recipes, rules, save, train
from localrules.datasets import from_arrays
from localrules.tourbillon import stack

RNG = np.random.default_rng(0)
X = RNG.normal(size=(600, 4))
Y = (X[:, 0] > 0) * 1 + (X[:, 1] > 0)
TREES = np.array(["oak", "elm", "ash"])[Y]
FRAME = pd.DataFrame(X, columns=["age", "mass", "height", "pulse"])


def fitted(y, outputs, output="softmax", x=X, epochs=30, **options):
    rule = rules.Backprop(mlp([np.size(np.asarray(x)[0]), 16, outputs], output=output))
    train(rule, from_arrays(x, y, **options), epochs)
    return rule


@pytest.mark.parametrize("shape", [(), (1,), (2,), (2, 2)], ids=str)
@pytest.mark.parametrize("dtype", ["float32", "float64", "int64"])
def test_predictions_have_the_shape_and_precision_of_the_targets(shape, dtype, tmp_path):
    width, offset = int(np.prod(shape)), 100 if dtype == "float32" else 1.7e9
    y = (offset + 200 * X[:, :width]).reshape(-1, *shape).astype(dtype)
    save(fitted(y, width, "linear", epochs=150), tmp_path / "rule.npz")
    rule = load(tmp_path / "rule.npz")
    answers = rule.predict(X)
    assert (answers.shape, answers.dtype) == (y.shape, dtype.replace("int", "float"))
    assert np.mean((answers - y) ** 2) < 2 * rule.history["test_mse"][-1] < 1000
    train(rule, from_arrays(X, y), 1, runs=2)
    assert rule.predict(X).shape == (2, *y.shape)


def test_a_reconstruction_has_the_shape_and_precision_of_its_input():
    x = 1.7e9 + 20 * X.reshape(-1, 2, 2)
    for rule in rules.Recirculation(autoencoder([4, 8, 4])), stack([4, 8]):
        train(rule, from_arrays(x), 200)
        assert np.mean((rule.predict(x) - x) ** 2) < 40
    assert rule.reconstruct(x).shape == x.shape


def test_whole_numbers_can_be_quantities_or_labels():
    grams, ages = np.round(4000 + 300 * X[:, 0]), np.round(50 + 8 * X[:, 0]).astype(int)
    assert from_arrays(X, grams).outputs == from_arrays(X, ages, task="regress").outputs == 1
    assert abs(fitted(ages, 1, "linear").predict(X) - ages).mean() < 1
    classes = from_arrays(X, ages).outputs
    with pytest.raises(ValueError, match=r"whole numbers.*task='regress'.*task='classify'"):
        fitted(ages, classes, "linear")
    assert "test_accuracy" in fitted(ages, classes, "linear", task="classify").history
    with pytest.raises(ValueError, match="task='classify'"):
        fitted(grams, 3)


@pytest.mark.parametrize("labels", [[False, True], [0, 1], [-1, 1], ["no", "yes"]], ids=str)
def test_one_sigmoid_says_yes_or_no(labels):
    y = np.array(labels)[(X[:, 0] > 0) * 1]
    rule = fitted(y, 1, "sigmoid")
    assert (rule.classify(X) == y).mean() > 0.95 < rule.history["test_accuracy"][-1]
    assert (rule.classify(X).dtype, rule.predict(X).shape) == (y.dtype, y.shape)


def test_sigmoids_give_several_labels_at_once_even_if_a_later_batch_is_one_hot(xp):
    y, rule = (X[:, :3] > 0) * 1, rules.Backprop(mlp([4, 16, 3], output="sigmoid"))
    data = from_arrays(X, y)
    history = train(rule, data, device=xp)
    all_right = (rule.classify(data.x_test) == data.y_test).all(axis=1).mean()
    assert history["test_accuracy"][-1] == pytest.approx(all_right) and all_right > 0.9
    single = y.sum(axis=1) == 1
    train(rule, from_arrays(X[single], y[single]), 1)
    assert rule.classify(X).shape == y.shape


@pytest.mark.parametrize("y", [TREES, Y, Y + 1, 10 * Y], ids=["text", "0", "1", "gaps"])
def test_a_class_may_arrive_later_and_the_others_keep_their_outputs(y):
    rule = fitted(y[Y < 2], 3, x=X[Y < 2])
    before = rule.classify(X[Y < 2])
    train(rule, from_arrays(X, y), 1, optimiser=SGD(0))
    assert (rule.classify(X[Y < 2]) == before).all()
    train(rule, from_arrays(X, y), optimiser=SGD(0.3))
    assert (rule.classify(X) == y).mean() > 0.9
    with pytest.raises(ValueError, match="0 outputs to spare"):
        train(rule, from_arrays(X, np.where(Y, y, np.array(77).astype(y.dtype))))


@pytest.mark.parametrize("name", ["backprop", "scoring", "tourbillon"])
def test_class_weights_bring_out_a_rare_class_under_any_rule(name):
    x = np.random.default_rng(1).normal(size=(3000, 36))
    y = (np.arange(3000) % 20 == 0) * 1
    x[:, :18] += 0.3 * y[:, None]

    def recall(**options):
        rule = zoo()[name]()
        train(rule, from_arrays(x, y), 3, **options)
        return rule.classify(x[y == 1]).mean()

    plain = recall()
    assert recall(class_weight="balanced") > plain + 0.3 < recall(class_weight={1: 19})


def test_a_weight_sets_how_often_a_class_comes_up_and_stays_with_the_rule():
    rule, data = rules.Backprop(mlp([4, 3])), from_arrays(X, Y)
    train(rule, data, 1, class_weight={0: 0, 2: 3})
    counts = sum(target.sum(axis=0) for _, target in Trainer(rule).batches(data))
    wanted = np.bincount(data.y_train) * [0, 1, 3]
    assert_same([counts], [wanted * counts.sum() / wanted.sum()], 0.05)
    for bad, message in ({"fir": 2}, "names 'fir'"), ("even", "'balanced'"), ({0: -1}, "from 0 up"):
        with pytest.raises(ValueError, match=message):
            train(rule, data, class_weight=bad)


def test_channels_first_is_read_right_or_refused(digits):
    grey = digits.x_train[:300].reshape(-1, 1, 28, 28)
    rule, _ = recipes.run(
        "fa", from_arrays(grey, digits.y_train[:300]), conv=True, hidden=[2], epochs=1
    )
    assert rule.net.shape == (28, 28, 1)
    assert_same([rule.predict(grey)], [rule.predict(digits.x_train[:300])], 0)
    colour = RNG.random((600, 6, 8, 3))
    dense = fitted(Y, 3, x=colour, epochs=1)
    for use in from_arrays, dense.predict:
        with pytest.raises(ValueError, match=r"channels first.*moveaxis"):
            use(np.moveaxis(colour, -1, 1))
    turned = colour.swapaxes(1, 2)
    for use in dense.predict, lambda x: train(dense, from_arrays(x, Y)):
        with pytest.raises(ValueError, match=r"\(8, 6, 3\), but training had \(6, 8, 3\)"):
            use(turned)


@pytest.mark.parametrize("wild", [999999, -9999, 1e30])
@pytest.mark.parametrize("activation", ["tanh", "relu"])
def test_a_wild_cell_does_not_flatten_its_column(wild, activation):
    x, rule = X.copy(), rules.Backprop(mlp([4, 16, 3], activation))
    x[[1, 7], 0] = wild
    assert train(rule, from_arrays(x[:500], Y[:500], x[500:], Y[500:]))["test_accuracy"][-1] > 0.9


def test_a_wild_target_does_not_flatten_the_others_but_counts_in_the_score(xp):
    y, rule = 5 * X[:, 0], rules.Backprop(mlp([4, 16, 1], output="linear"))
    y[1] = 999999
    history = train(rule, from_arrays(X[:500], y[:500], X[500:], y[500:]), device=xp)
    assert history["test_mse"][-1] < 0.5 and history["train_mse"][-1] > 1e9


def test_a_rare_flag_is_not_wild():
    x = np.c_[X, np.arange(600) == 5]
    assert np.ptp(fitted(Y, 3, x=x, epochs=1, x_test=x, y_test=Y).codec.inputs(x)[:, 4]) > 1


@pytest.mark.parametrize("shape", [(-1, 784), (-1, 28, 28)])
@pytest.mark.parametrize("change", ["wild", "inverted", "dim"])
def test_pixels_end_up_the_same_however_they_were_stored(change, shape, digits):
    x, y = digits.x_train[:500], digits.y_train[:500]
    given = {"wild": 255 * x, "inverted": 255 * (1 - x), "dim": 0.8 + 0.1 * x}[change]
    if change == "wild":
        given[3, x[3].argmax()] = 65535
    rule = rules.Backprop(mlp([784, 10]))
    train(rule, from_arrays(given.reshape(shape), y, given.reshape(shape), y), 1)
    assert_same([rule.codec.inputs(given)], [x], 0.01)


@pytest.mark.parametrize(
    "slip", ["Érable", "érable ", " érable", unicodedata.normalize("NFD", "érable")], ids=ascii
)
def test_labels_that_differ_only_in_spelling_are_named(slip):
    y = np.array(["érable", "elm", "oak"], "U9")[Y]
    with pytest.raises(ValueError, match=r"rable.*rable.*differ only by"):
        from_arrays(X, [slip, *y[1:]])
    with pytest.raises(ValueError, match="differ only by"):
        train(fitted(y, 4, epochs=1), from_arrays(X, np.where(Y, y, slip)))


def with_gap(gap, dtype):
    frame = FRAME.round().astype({"mass": dtype})
    frame.loc[5, "mass"] = gap
    return frame


@pytest.mark.parametrize(
    "x, y, where",
    [
        (with_gap(np.nan, float), Y, "row 5, column 'mass'"),
        (with_gap(np.inf, float)[2:], Y[2:], r"row 3 \(index 5\), column 'mass'"),
        (with_gap(pd.NA, "Int64"), Y, "'mass'.*row 5|row 5.*'mass'"),
        (with_gap("?", object), Y, r"column 'mass' is not: row 5 is '\?'"),
        (np.ma.masked_equal(X, X[5, 1]), Y, "row 5, column 1"),
        (X, with_gap(np.nan, float), "y_train.*row 5, column 'mass'"),
        (X, ["oak", np.nan, *TREES[2:]], "row 1 is nan"),
        (X, ["oak", " ", *TREES[2:]], "blank in row 1"),
    ],
)
def test_a_gap_is_named_by_its_column_and_row(x, y, where):
    with pytest.raises(ValueError, match=where):
        from_arrays(x, y)


def test_later_columns_of_inputs_and_targets_are_matched_by_name():
    y = pd.DataFrame({"low": X[:, 0], "high": 100 + X[:, 1]})
    x_turned, y_turned = FRAME.iloc[:, ::-1], y.iloc[:, ::-1]
    assert_same([from_arrays(FRAME, y, x_turned, y_turned).y_test], [y.to_numpy()], 0)
    rule = fitted(y, 2, "linear", x=FRAME, epochs=1)
    twin = copy.deepcopy(rule)
    train(rule, from_arrays(FRAME, y), 1), train(twin, from_arrays(x_turned, y_turned), 1)
    assert_same([twin.predict(x_turned)], [rule.predict(FRAME)], 0)


def test_later_rows_in_other_units_are_refused(digits):
    images = rules.Backprop(mlp([784, 10]))
    train(images, digits, 1)
    with pytest.raises(ValueError, match=r"pixels from 0 to 25.*ran from 0 to"):
        images.classify(255 * digits.x_test[:1])
    assert images.classify(0 * digits.x_test[:1]).shape == (1,)
    with pytest.raises(ValueError, match="x_test has pixels from 0 to"):
        train(
            rules.Backprop(mlp([784, 10])),
            from_arrays(255 * digits.x_train, digits.y_train, digits.x_test, digits.y_test),
        )
    table = fitted(70 + X[:, 0], 1, "linear", x=FRAME + 70, epochs=1)
    grams = (FRAME + 70) * [1, 1000, 1, 1]
    with pytest.raises(ValueError, match="column 'mass'"):
        table.predict(grams)
    with pytest.raises(ValueError, match="y_train has values around"):
        train(table, from_arrays(FRAME + 70, 70_000 + X[:, 0]))
    table.codec.units = None
    assert table.predict(grams).shape == (600,)


@pytest.mark.parametrize("outputs, output", [(3, "softmax"), (1, "linear")])
def test_weights_from_elsewhere_keep_the_units_that_they_were_learnt_in(outputs, output):
    x, y = 3 * X + 2, Y if outputs > 1 else 20 + 5 * X[:, 0]
    source, net = (mlp([4, 16, outputs], output=output) for _ in "ab")
    train(rules.Backprop(source), from_arrays(x, y, scale=False), 30)
    for layer, other in zip(net.layers, source.layers, strict=True):
        layer.weight[...], layer.bias[...] = other.weight, other.bias
    rule = rules.FeedbackAlignment(net)
    train(rule, from_arrays(x, y), 1, optimiser=SGD(0))
    assert_same([rule.predict(x).reshape(600, -1)], [source(x)], 1e-5)


def test_a_start_of_your_own_on_raw_rows_is_never_left_to_fail_quietly():
    x, halved, own = 1e4 * X, mlp([4, 16, 3]), mlp([4, 16, 3])
    halved.layers[0].weight *= 0.5
    own.layers[0].weight[...] = RNG.uniform(-0.5, 0.5, (4, 16))
    with pytest.raises(ValueError, match=r"scale=True.*scale=False"):
        train(rules.Backprop(own), from_arrays(x, Y))
    for net, scale in (halved, None), (own, True):
        history = train(rules.Backprop(net), from_arrays(x, Y, scale=scale))
        assert history["test_accuracy"][-1] > 0.9
