# %% [markdown]
# # 19. Seven more rules, and the whole picture
#
# Other courses teach other rules. Do they all fit pre × post? And which rule of all is best?
#
# In this lesson you will
#
# - learn with no way back at all, by trial and error;
# - meet three ways to make the way back, and one that needs only the label;
# - set every rule's accuracy against its measured plausibility.

# %%
SCALE, DEVICE = "quick", "cpu"  # "full" uses the whole data set, and "cuda" a GPU

# %%
import matplotlib.pyplot as plt
import numpy as np
from checker import check
from widgets import turn

from localrules import SGD, analysis, datasets, mlp, one_hot, plot, rules, train
from localrules.experiments import recorded

digits = datasets.load("mnist-sample" if SCALE == "quick" else "mnist")

# %% [markdown]
# | Rule | post | pre |
# |---|---|---|
# | Node perturbation | its own random nudge × the fall in the loss | activity |
# | Weight perturbation | the same | a random sign |
# | Kolen-Pollack | backprop's, through a matrix $R$ that learns | activity |
# | Sign symmetry | backprop's, through $\text{sign}(W^T)$ | activity |
# | Target projection (lesson 14) | $F' \circ (T R)$ | activity |
# | Predictive coding | $F' \circ$ its own surprise, once the activity has settled | settled activity |
# | Oja | its own activity $y$ | activity; the weights also decay |
#
# ## Trial and error
#
# Nudge every unit by $\pm\sigma$, and broadcast one number: how far the loss fell. On average that is
# backprop's update. But each unit also takes the credit for every other unit's luck. Turn the width.


# %%
def noise(units):
    net, trials = mlp([784, units, 10]), [1, 10, 100, 1000, 5000]
    x, T = digits.x_train[:1], one_hot(digits.y_train[:1], 10)
    exact = rules.Backprop(net).terms(x, T)[0].delta
    figure, ax = plt.subplots(figsize=(6, 3.2))
    for make in rules.NodePerturbation, rules.WeightPerturbation:
        guesses = [make(net).terms(x.repeat(n, 0), T.repeat(n, 0))[0].delta for n in trials]
        cosines = [np.vdot(g, exact) / np.linalg.norm(g) / np.linalg.norm(exact) for g in guesses]
        ax.semilogx(trials, np.degrees(np.arccos(cosines)), "o-", label=make.__name__)
    ax.set(xlabel="trials on one image", ylabel="angle to backprop (degrees)", ylim=(0, 95))
    ax.legend(frameon=False)
    return figure


turn(noise, units=[3, 10, 30, 100, 300])

# %% [markdown]
# ## A way back that learns
#
# Kolen-Pollack gives $R$ the same update as $W$, with pre and post swapped, and lets both decay. The
# updates cancel in $W^T - R$, so only the decay is left, and the two meet without any copying.

# %%
ways = [
    rules.KolenPollack(mlp([784, 100, 10]), forgetting=0.03),
    rules.SignSymmetry(mlp([784, 100, 10])),
    rules.FeedbackAlignment(mlp([784, 100, 10])),
]
options = {"instruments": [analysis.alignment], "device": DEVICE, "progress": False}
options["optimiser"] = SGD(0.3)
plot.curves([train(rule, digits, 10, **options) for rule in ways], "alignment_layer2")

# %% [markdown]
# ## Oja's rule is recirculation's cousin
#
# $$\Delta W = \eta \, (x - y W^T)^T y$$
#
# That is the delta rule of a decoder tied to the encoder. In the library it is Hebb's term, pre × post,
# with a `decay`: a part of ΔW that is proportional to W. That forgetting keeps the weights finite.

# %%
oja = rules.Oja(mlp([784, 5], output="linear"), top=False)
x, W = digits.x_train[:64], oja.net.layers[0].weight
[term] = oja.terms(x)
y = x @ W

assert np.allclose(term.forgetting, W @ y.T @ y / 64, atol=1e-5)
assert np.allclose(term.delta, (x - y @ W.T).T @ y / 64, atol=1e-5)

# %%
recorded("beyond-peers")

# %% [markdown]
# Sign symmetry, Kolen-Pollack and predictive coding come close to backprop, because they come close to
# its update. The perturbations pay for their noise: weight perturbation does not even reach raw pixels.

# %% [markdown]
# ## Exercises
#
# **1.** Write node perturbation's post. `nudge` is (batch, units), with entries ±`sigma`, and each
# loss is (batch,).


# %%
def perturbation_post(nudge, loss, nudged_loss, sigma):
    return ...


check(perturbation_post)

# %% [markdown]
# <details><summary>Solution</summary>
#
# ```python
# def perturbation_post(nudge, loss, nudged_loss, sigma):
#     return nudge * (loss - nudged_loss)[:, None] / sigma**2
# ```
#
# </details>

# %% [markdown]
# **2.** Write Oja's rule for a layer of linear units, as a mean over the batch.


# %%
def oja_change(x, W):
    return ...


check(oja_change)

# %% [markdown]
# <details><summary>Solution</summary>
#
# ```python
# def oja_change(x, W):
#     y = x @ W
#     return (x - y @ W.T).T @ y / len(x)
# ```
#
# </details>

# %% [markdown]
# ## The whole picture
#
# Each dot is a recipe. Across is the number of lesson 2's objections that the audit finds it escapes,
# with a half for one that it escapes in part. Up is better accuracy.
#
# Read it with care. The count gives each objection the same weight, and you may not. The networks
# differ in size. And the wide Tourbillon is the only one that knows its input is an image: it shares
# its weights between places, which a brain could not do. The audit marks that as only partly local, but
# half a point may be too small a price. What the picture does show is that accuracy need not fall as the
# objections are met, and that no rule here meets them all. `analysis.audit()` lists each dot's marks.

# %%
recorded("beyond-plausibility").figure
