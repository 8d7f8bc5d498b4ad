"""What `checker` knows of each exercise. Spoilers!

Each entry is the test's arguments (a tuple is the shape of a random array), the right answer, and
advice for the usual mistakes.
"""

import numpy as np

from localrules.activations import softmax

ROWS = np.array([[1.0, 0, -1, 1], [0, -1, 1, 1], [-1, 1, 0, -1]])
BITS = np.array([[1.0, 0, 0], [0, 1, 0], [1, 0, 0], [0, 0, 1]])


def cosine(a, b):
    return (a * b).sum() / np.sqrt((a * a).sum() * (b * b).sum())


def correlate(image, kernel):
    return np.einsum(
        "yxij,ij->yx", np.lib.stride_tricks.sliding_window_view(image, kernel.shape), kernel
    )


def nearest(distances, own=np.inf):
    return (distances + np.diag([own] * len(distances))).argmin(axis=1)


def layer_weights(sizes):
    return np.dot(sizes[:-1], sizes[1:])


EXERCISES = {
    "weight_change": (
        [(5, 4), (5, 3)],
        lambda pre, post: pre.T @ post / 5,
        {"That is the sum over the batch. Take the mean.": lambda pre, post: pre.T @ post},
    ),
    "bias_change": (
        [(5, 3)],
        lambda post: post.mean(0),
        {"Average over the rows of the batch, not over the units.": lambda post: post.mean(1)},
    ),
    "hidden_post": (
        [(5, 4), (4, 3), (5, 3)],
        lambda h, W, post: (h > 0) * (post @ W.T),
        {
            "F′ is missing: a silent ReLU passes no error.": lambda h, W, post: post @ W.T,
            "That is tanh's slope. These units are ReLUs.": lambda h, W, p: (1 - h**2) * (p @ W.T),
        },
    ),
    "numerical_slope": (
        [np.exp, 0.5, 0.1],
        lambda f, w, e: (f(w + e) - f(w - e)) / (2 * e),
        {
            "Step to both sides of w.": lambda f, w, e: (f(w + e) - f(w)) / e,
            "The two points are 2ε apart.": lambda f, w, e: (f(w + e) - f(w - e)) / e,
        },
    ),
    "angle": (
        [(4, 3), (4, 3)],
        lambda a, b: np.degrees(np.arccos(cosine(a, b))),
        {
            "That is the cosine. Now take the angle.": cosine,
            "That is in radians. Give degrees.": lambda a, b: np.arccos(cosine(a, b)),
        },
    ),
    "direct_post": (
        [(5, 4), (5, 3), (3, 4)],
        lambda h, error, R: (1 - h**2) * (error @ R),
        {"That is Eq. 6 as it stands. Multiply by F′.": lambda h, error, R: error @ R},
    ),
    "difference_target": (
        [(5, 4), (5, 4), (5, 4), np.tanh],
        lambda h, above, target, G: h + G(target) - G(above),
        {
            "That has no difference correction.": lambda h, above, target, G: G(target),
            "G is not linear: apply it twice, then subtract.": lambda h, a, t, G: h + G(t - a),
            "That is the change. Add it to h.": lambda h, a, t, G: G(t) - G(a),
        },
    ),
    "inverse_post": (
        [(5, 4), np.tanh, np.sin],
        lambda h, F, G: h - G(F(h)),
        {"Go up with F first, then down with G.": lambda h, F, G: h - F(G(h))},
    ),
    "normalise": (
        [(5, 4)],
        lambda h: h / np.sqrt((h**2).mean(1, keepdims=True)),
        {
            "That mixes the rows. Normalise each row alone.": lambda h: h / np.sqrt((h**2).mean()),
            "That gives length 1. Use the mean.": lambda h: h / np.linalg.norm(h, axis=1)[:, None],
        },
    ),
    "wrong_labels": (
        [np.array([0, 3, 9, 7]), np.array([1, 9, 4, 2])],
        lambda labels, offsets: (labels + offsets) % 10,
        {"Some of those are past 9. Wrap round.": lambda labels, offsets: labels + offsets},
    ),
    "firing_post": (
        [np.array([[0.2, 0.5, 0.3, 0.9], [0, 0, 0.9, 0.7], [2, 0, 1, 0]]), ROWS],
        lambda h, role: 1.0 * ((role > 0) & (h < 0.8)) - ((role < 0) & (h > 0)),
        {
            "A unit that already does its job should get 0.": lambda h, role: role,
            "A silent anti-selective unit gets 0.": lambda h, role: role * ((role < 0) | (h < 0.8)),
        },
    ),
    "vote": (
        [(5, 3), ROWS],
        lambda h, M: (h @ M).argmax(1),
        {"Those are the scores. Pick the largest in each row.": lambda h, M: h @ M},
    ),
    "recirculation_posts": (
        [(5, 4), np.tanh, np.sin],
        lambda x, E, D: [E(x) - E(D(E(x))), x - D(E(x))],
        {
            "The output's post compares the input itself with the first reconstruction.": (
                lambda x, E, D: [E(x) - E(D(E(x))), D(E(x)) - D(E(D(E(x))))]
            )
        },
    ),
    "mean_image_error": (
        [(5, 4)],
        lambda x: x.var(0).mean(),
        {"Each pixel has a mean of its own.": lambda x: x.var()},
    ),
    "rule_c": (
        [(5, 4), (5, 4), (5, 3)],
        lambda now, later, post: (now - later).T @ post / 5,
        {
            "That is rule (a).": lambda now, later, post: now.T @ post / 5,
            "That is rule (b).": lambda now, later, post: later.T @ post / 5,
        },
    ),
    "collapse_score": (
        [(5, 4), (5, 4)],
        lambda x, out: out.var(0).mean() / x.var(0).mean(),
        {"Take each pixel's variance across the images.": lambda x, out: out.var() / x.var()},
    ),
    "up_and_down": (
        [(5, 4), [np.tanh, np.exp], [np.sin, np.sqrt]],
        lambda x, E, D: D[0](D[1](E[1](E[0](x)))),
        {
            "Come down through the highest decoder first.": lambda x, E, D: np.sqrt(
                np.sin(E[1](E[0](x)))
            )
        },
    ),
    "ramp": (
        [np.array([0, 0.1, 0.25, 0.8]), 0.25],
        lambda progress, end: np.minimum(1, progress / end),
        {"It should stop rising at 1.": lambda progress, end: progress / end},
    ),
    "delta_rule": (
        [(4, 5), (5, 3), BITS],
        lambda h, W, T: h.T @ (T - softmax(h @ W)) / 4,
        {"The output needs its softmax.": lambda h, W, T: h.T @ (T - h @ W) / 4},
    ),
    "errors_removed": (
        [0.94, 0.92],
        lambda ours, control: (ours - control) / (1 - control),
        {
            "That is the gain in accuracy. Divide by the control's error.": lambda a, b: a - b,
            "That is the share of errors left.": lambda a, b: (1 - a) / (1 - b),
        },
    ),
    "nearest_neighbour": (
        [(6, 3)],
        lambda x: nearest(((x[:, None] - x) ** 2).sum(-1)),
        {"Each row is nearest to itself. Leave that out.": lambda x: np.arange(6)},
    ),
    "agreement": (
        [np.array([0, 0, 1, 1, 2]), np.array([1, 0, 3, 4, 3])],
        lambda labels, neighbour: (labels[neighbour] == labels).mean(),
        {"Compare labels with labels, not with row numbers.": lambda y, n: (y == n).mean()},
    ),
    "output_size": (
        [np.array([28, 32, 7]), 5, 2, 1],
        lambda n, k, s, p: (n + 2 * p - k) // s + 1,
        {
            "There is padding on both sides.": lambda n, k, s, p: (n + p - k) // s + 1,
            "Count the kernel's first place too.": lambda n, k, s, p: (n + 2 * p - k) // s,
        },
    ),
    "kernel_change": (
        [(6, 6), (4, 4)],
        correlate,
        {"Sum over the places; do not average.": lambda pre, post: correlate(pre, post) / 16},
    ),
    "parameters": (
        [[784, 256, 784]],
        lambda sizes: layer_weights(sizes) + sum(sizes[1:]),
        {
            "The biases are missing.": layer_weights,
            "That is the paper's count: each bias twice.": lambda s: (
                layer_weights(s) + 2 * sum(s[1:])
            ),
            "The input has no biases.": lambda s: layer_weights(s) + sum(s),
        },
    ),
    "decoder_shapes": (
        [[784, 256, 64, 10]],
        lambda sizes: [(256, 784), (64, 256)],
        {"The top layer has no decoder.": lambda sizes: [(256, 784), (64, 256), (10, 64)]},
    ),
    "unfelt_change": (
        [(2, 5), (5, 3)],
        lambda pre, change: change - np.linalg.pinv(pre) @ pre @ change,
        {"That is the part that pre feels. Subtract it.": lambda p, c: np.linalg.pinv(p) @ p @ c},
    ),
    "sign_feedback": (
        [(4, 3)],
        lambda W: np.sign(W.T),
        {"That is backprop. Keep only the signs.": lambda W: W.T},
    ),
    "stacked_delta": (
        [(2, 5, 4), (2, 5, 3)],
        lambda pre, post: pre.mT @ post / 5,
        {"len() counts the runs. The batch is axis −2.": lambda pre, post: pre.mT @ post / 2},
    ),
    "clip_without_waiting": (
        [(5, 3)],
        lambda post: post * (post > 0),
        {"Keep the positive entries.": lambda post: post * (post < 0)},
    ),
    "contrast": (
        [(4, 9), 0.1],
        lambda w, floor: (w - w.mean(1)[:, None]) / np.sqrt(w.var(1)[:, None] + floor),
        {"Work along each row.": lambda w, floor: (w - w.mean(0)) / np.sqrt(w.var(0) + floor)},
    ),
    "lateral_change": (
        [(5, 3), (3, 3)],
        lambda x, M: np.eye(3) - (x @ M).T @ (x @ M) / 5,
        {"Use the outputs y, not the inputs.": lambda x, M: np.eye(3) - x.T @ x / 5},
    ),
    "spike_count": (
        [np.array([0.1, 0.9, 0.5]), np.array([0.3, 0.3, 0.05]), 8],
        lambda charge, rate, ticks: np.floor(charge + ticks * rate),
        {"A count is a whole number. Round down.": lambda c, rate, ticks: c + ticks * rate},
    ),
    "poisson_variance": (
        [np.array([0.1, 0.5]), 8],
        lambda rate, ticks: rate * (1 - rate) / ticks,
        {"That is the variance of the count.": lambda rate, ticks: rate * (1 - rate) * ticks},
    ),
    "selectivity_index": (
        [np.array([[4.0, 1, 1], [2, 2, 2], [0, 3, 0]])],
        lambda means: [0.6, 0, 1],
        {"Leave the best class out of the rest.": lambda means: [1 / 3, 0, 0.5]},
    ),
    "lesioned_drive": (
        [(5, 4), np.array([1, 0, 1, 0]), (4, 3)],
        lambda h, alive, W: (h * alive) @ W,
        {"Nothing is scaled up, as it is in dropout.": lambda h, alive, W: 2 * (h * alive) @ W},
    ),
    "perturbation_post": (
        [(5, 3), (5,), (5,), 0.1],
        lambda nudge, loss, nudged, sigma: nudge * (loss - nudged)[:, None] / sigma**2,
        {
            "Divide by σ twice: the nudge holds a σ too.": lambda n, a, b, s: (
                n * (a - b)[:, None] / s
            )
        },
    ),
    "oja_change": (
        [(5, 4), (4, 2)],
        lambda x, W: (x - x @ W @ W.T).T @ (x @ W) / 5,
        {"That is Hebb's rule. Add the forgetting.": lambda x, W: x.T @ (x @ W) / 5},
    ),
}
