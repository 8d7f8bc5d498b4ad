# %% [markdown]
# # 14. Table 1, and a rule of your own
#
# Papers say that their rules are plausible, and code can differ from its paper. How could you check?
#
# In this lesson you will
#
# - measure Tourbillon's Table 1 by experiment;
# - write a new rule, property-test it, and audit it;
# - catch a rule that cheats.

# %%
SCALE, DEVICE = "quick", "cpu"  # "full" uses the whole data set, and "cuda" a GPU

# %%
import numpy as np
from checker import check
from widgets import turn

from localrules import Rule, analysis, datasets, mlp, one_hot, plot, rules, train
from localrules.experiments import reproduce
from localrules.testing import check_rule

digits = datasets.load("mnist-sample" if SCALE == "quick" else "mnist")

# %% [markdown]
# ## An experiment for weight transport
#
# Every rule depends on the weights, through the activity. The question is whether it *also* reads them
# backwards. So find a change $C$ that the forward pass cannot feel, because $\text{pre} \cdot C = 0$.
# With fewer rows than units there is plenty of room for one. If an update moves when we add $C$ to
# $W$, the rule has read $W$ in some other way.

# %%
x, T = digits.x_train[:2], one_hot(digits.y_train[:2])
for make in rules.Backprop, rules.FeedbackAlignment:
    rule = make(mlp([784, 30, 10], dtype="float64"))
    hidden, top = rule.terms(x, T)

    C = np.random.default_rng(0).normal(size=(30, 10))
    C -= np.linalg.pinv(top.pre) @ top.pre @ C  # take out all that pre could feel
    top.layer.weight += C

    moved = not np.allclose(rule.terms(x, T)[0].post, hidden.post)
    assert moved == (analysis.audit(make)[rule.name]["W transport"].verdict == "✗")
    print(rule.name, "reads the weights backwards:", moved)

# %% [markdown]
# The audit has such an experiment for each objection of lesson 2. It swaps in a wrong $F'$, changes
# the labels, fills the upper layers with NaN, and counts the passes. It never looks at a rule's name.
# In the table, ✓ means that the rule escapes the objection, and ≠ marks where we differ from the paper.

# %%
reproduce("tourbillon-table1")

# %% [markdown]
# Some differences are slips in the paper: Eq. 5 has an $F'$, and stacked autoencoders use backprop.
# Tourbillon's equation is local, but we train it with a step that is scaled by the whole layer's input,
# and the audit judges the learner as it is trained. Others are matters of definition.
# Our Forward-Forward takes labels, and its $F'$ is hidden in
# plain sight, since a silent ReLU has $h = 0$. Notice the one column that none escapes: see lesson 17.
#
# ## Your own rule
#
# Here is an idea from Frenkel and others, *direct random target projection*. Direct feedback
# alignment waits for the error $T - H_L$. But the signs of that error are known from $T$ alone, so
# why wait? A rule is a subclass with one method.


# %%
class TargetProjection(Rule):
    def __init__(self, net, seed=0):
        super().__init__(net, seed)
        self.feedback = [self.random(net.n_out, layer.n_out) for layer in net.layers[:-1]]

    def terms(self, x, target):
        H = self.net.activities(x)
        posts = [H.slope(i) * (target @ R) for i, R in enumerate(self.feedback, 1)]
        return H.terms([*posts, H.error(target)])


check_rule(TargetProjection)
analysis.audit(TargetProjection)

# %% [markdown]
# `check_rule` was silent, so the rule kept its contract on many small random networks. Its terms have
# the right shapes, and each layer's update helps on an easy problem. It also gives the same updates
# when many runs train at once, after it is saved and loaded, and on a stand-in for a GPU, and it works
# on convolutions. The audit finds it local and modular, which direct feedback alignment is not. How
# well does it learn? Turn the depth.


# %%
def race(hidden_layers):
    entrants = TargetProjection, rules.DirectFeedbackAlignment, rules.Backprop
    sizes, options = [784, *[100] * hidden_layers, 10], {"device": DEVICE, "progress": False}
    return plot.curves([train(make(mlp(sizes)), digits, 8, **options) for make in entrants])


turn(race, hidden_layers=[1, 2, 3])

# %% [markdown]
# ## Two rules that would fool you
#
# This one trains, because its top layer learns. Its hidden layers never do.


# %%
class Asleep(TargetProjection):
    def terms(self, x, target):
        H = self.net.activities(x)
        posts = [H.slope(i) * (H[i] - H[i]) for i in range(1, len(H) - 1)]  # the same pass twice
        return H.terms([*posts, H.error(target)])


try:
    check_rule(Asleep)
except AssertionError as complaint:
    print(str(complaint).split("x =")[0])

# %% [markdown]
# And this "feedback alignment" does suspiciously well.


# %%
class TooGood(rules.FeedbackAlignment):
    def way_back(self, i):
        return self.net.layers[i - 1].weight.mT


analysis.audit(TooGood)["TooGood"]["W transport"]

# %% [markdown]
# ## Exercises
#
# **1.** Take from `change` the part that the rows of `pre` could feel, so that `pre @ result` is zero.


# %%
def unfelt_change(pre, change):
    return ...


check(unfelt_change)

# %% [markdown]
# <details><summary>Solution</summary>
#
# ```python
# def unfelt_change(pre, change):
#     return change - np.linalg.pinv(pre) @ pre @ change
# ```
#
# </details>

# %% [markdown]
# **2.** *Sign symmetry* sends errors back through only the signs of the weights. Write its feedback
# matrix. Then put it in `TooGood`: does the audit still find transport?


# %%
def sign_feedback(W):
    return ...


check(sign_feedback)

# %% [markdown]
# <details><summary>Solution</summary>
#
# ```python
# def sign_feedback(W):
#     return np.sign(W.mT)
# ```
#
# </details>
