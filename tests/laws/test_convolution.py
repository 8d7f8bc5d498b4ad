"""The laws of convolution, pooling and upsampling."""

import numpy as np
from helpers import assert_same
from hypothesis import given, settings
from hypothesis import strategies as st

from localrules import Term, sequential
from localrules.backend import move, to_host
from localrules.build import connected
from localrules.layers import Conv, MaxPool, MeanPool, Normalise, Upsample, patches
from localrules.state import changed, find, replace
from localrules.testing import convolutions

SHAPES = st.tuples(st.integers(4, 9), st.integers(4, 9), st.integers(1, 3))


def connect(part, shape):
    return connected(shape, [part], np.random.default_rng(0), np.dtype("float64"))[0]


def rows(width, seed=0):
    return np.random.default_rng(seed).normal(size=(3, width))


def unrolled(layer):
    """For each input and output, which entry of the kernels joins them, or −1."""
    k, index = layer.kernel, np.full((*layer.shape_in, *layer.shape_out), -1)
    entries = np.arange(layer.weight.size).reshape(k, k, -1, layer.channels)
    for y, x, i, j in np.ndindex(*layer.shape_out[:2], k, k):
        row, column = y * layer.stride + i - layer.padding, x * layer.stride + j - layer.padding
        if 0 <= row < layer.shape_in[0] and 0 <= column < layer.shape_in[1]:
            index[row, column, :, y, x, :] = entries[i, j]
    return index.reshape(layer.n_in, layer.n_out)


@settings(max_examples=60)
@given(part=convolutions(), shape=SHAPES)
def test_a_convolution_is_the_dense_layer_that_unrolls_it(xp, part, shape):
    layer = connect(part, shape)
    layer.bias += np.arange(layer.channels)
    index, pre, post = unrolled(layer), rows(layer.n_in), rows(layer.n_out, 1)
    W, b = np.append(layer.weight, 0)[index], np.tile(layer.bias, layer.places)
    shared = np.bincount(index.ravel() + 1, (pre.T @ post / 3).ravel(), layer.weight.size + 1)[1:]
    expected = [pre @ W + b, post @ W.T, shared.reshape(layer.weight.shape)]
    replace(layer, changed(find(layer), lambda array: move(array, xp)))
    pre, post = move(pre, xp), move(post, xp)
    found = [layer.drive(pre), layer.back(post, layer.weight.mT), Term(layer, pre, post).delta]
    assert_same(found, expected)


@given(part=convolutions(), shape=SHAPES)
def test_a_mirror_with_transposed_weights_is_the_way_back(part, shape):
    layer = connect(part, shape)
    mirror, post, pre = (
        connect(layer.mirror("linear"), layer.shape_out),
        rows(layer.n_out),
        rows(layer.n_in),
    )
    mirror.weight = layer.transposed()
    assert_same([mirror(post)], [layer.back(post, layer.weight.mT)])
    assert_same([mirror.back(pre, mirror.weight.mT)], [layer.drive(pre)])
    assert_same([(mirror.correlate(post, pre) * mirror.weight).sum()], [(mirror(post) * pre).sum()])


def test_the_size_of_a_block_makes_no_difference(monkeypatch):
    layer = sequential((8, 8, 2), [Conv(3, 3)], dtype="float64").layers[0]
    pre, post = np.tile(rows(layer.n_in), (3, 1))[:7], np.tile(rows(layer.n_out), (3, 1))[:7]
    whole = layer(pre), layer.correlate(pre, post)
    monkeypatch.setattr(patches, "block_size", lambda xp: 500)
    assert_same([layer(pre), layer.correlate(pre, post)], whole)


@given(shape=SHAPES, size=st.integers(1, 3))
def test_pooling_and_upsampling_match_their_definitions(xp, shape, size):
    x = rows(np.prod(shape))
    images, (h, w) = x.reshape(3, *shape), (n // size for n in shape[:2])
    squares = images[:, : h * size, : w * size].reshape(3, h, size, w, size, -1)
    expected = squares.max((2, 4)), squares.mean((2, 4)), images.repeat(size, 1).repeat(size, 2)
    found = [connect(make(size), shape)(move(x, xp)) for make in (MaxPool, MeanPool, Upsample)]
    assert_same(found, [array.reshape(3, -1) for array in expected])


@given(shape=SHAPES, part=st.sampled_from([MaxPool(), MeanPool(3), Upsample(), Normalise()]))
def test_a_step_sends_back_the_slope_of_its_output(xp, shape, part):
    step = connect(part, shape)
    x, nudge, error = rows(step.n_in), 1e-7 * rows(step.n_in, 1), rows(step.n_out, 2)
    back = to_host(step.back(move(error, xp), step.learning(move(x, xp))[1]))
    change = step(x + nudge) - step(x - nudge)
    np.testing.assert_allclose((back * 2 * nudge).sum(), (error * change).sum(), rtol=1e-4)


def test_a_tie_in_max_pooling_sends_the_error_back_once():
    step = connect(MaxPool(), (2, 2, 1))
    assert step.back(np.ones((1, 1)), step.learning(np.ones((1, 4)))[1]).tolist() == [[1, 0, 0, 0]]
