"""Rules and a layer as a user would write them: from the manual alone, with no private name."""

import math

from localrules import SGD, Rule, Term, constraints, rules
from localrules.activations import softmax
from localrules.backend import namespace
from localrules.layers import Layer, Trace
from localrules.noise import Noise


class SoftHebb(Rule):
    """ΔW = y (x − u w), with u the drive and y its softmax, negated for all but the winner."""

    optimiser = SGD(0.1)

    def terms(self, x, target):
        H, terms = self.net.activities(x), []
        *hidden, top = self.net.layers
        for layer, pre in zip(hidden, H.pre, strict=False):
            u = layer.drive(pre)
            y = softmax(u)
            y = namespace(u).where(u == u.max(axis=-1, keepdims=True), y, -y)
            terms.append(Term(layer, pre, y, decay=y * u, moves_bias=False))
        return [*terms, Term(top, H.pre[-1], H.error(target))]


class Bandit(Rule):
    """It picks a class, and hears only whether it was right. ΔW = (reward − expected) × trace."""

    rate, exempt = 0.01, {"row order": "it picks its actions at random"}

    def __init__(self, net, seed=0):
        super().__init__(net, seed)
        self.gumbel = Noise(lambda n: self.rng.gumbel(size=n), net.dtype)
        self.feedback = [self.random(net.n_out, layer.n_out) for layer in net.layers[:-1]]
        self.traces = [Trace(layer, keep=0.2) for layer in net.layers]

    def terms(self, x, target):
        H = self.net.activities(x)
        draw = namespace(x).log(H[-1]) + self.gumbel.like(H[-1])
        action = (draw == draw.max(axis=-1, keepdims=True)).astype(x.dtype)
        reward = (action * target).sum(axis=-1, keepdims=True)
        surprise = reward - reward.mean(axis=-2, keepdims=True)
        tried = action - H[-1]
        posts = [H.slope(i) * (tried @ R) for i, R in enumerate(self.feedback, 1)] + [tried]
        ends = zip(self.traces, H.pre, posts, strict=True)
        return [trace.update(pre, post, surprise) for trace, pre, post in ends]


class DaleFeedback(rules.FeedbackAlignment):
    """Feedback alignment in which each hidden neuron only excites or only inhibits."""

    def __init__(self, net, seed=0):
        super().__init__(net, seed)
        dale = constraints.Dale(0.8)
        for layer in net.layers[1:]:
            layer.constraint = dale
        self.feedback = [dale(R.mT).mT for R in self.feedback]


class Blocks(Layer):
    """Cuts its input into `count` blocks, each with `units` units. W has three axes."""

    def __init__(self, count, units, activation="tanh"):
        super().__init__(activation)
        self.count, self.units = count, units

    def connect(self, shape, rng, dtype):
        self.shape_in, self.shape_out = shape, (self.count * self.units,)
        self.draw((self.count, math.prod(shape) // self.count, self.units), rng, dtype)

    def split(self, rows):
        return rows.reshape(*rows.shape[:-1], self.count, -1).swapaxes(-3, -2)

    def join(self, blocks):
        rows = blocks.swapaxes(-3, -2)
        return rows.reshape(*rows.shape[:-2], -1)

    def drive(self, pre):
        return self.join(self.split(pre) @ self.weight + self.bias[..., None, :])

    def back(self, post, feedback):
        return self.join(self.split(post) @ feedback)

    def correlate(self, pre, post):
        return self.split(pre).mT @ self.split(post)
