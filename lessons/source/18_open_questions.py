# %% [markdown]
# # 18. The papers' open questions
#
# Both papers end with things to try. Some of the answers are no. Why are those worth having?
#
# In this lesson you will
#
# - fine-tune a stack through its own decoders;
# - remove units, let masks learn, and add layers;
# - ask whether backprop's units become selective unasked.

# %%
SCALE, DEVICE = "quick", "cpu"  # "full" uses the whole data set, and "cuda" a GPU

# %%
import matplotlib.pyplot as plt
import numpy as np
from checker import check
from widgets import turn

from localrules import analysis, datasets, one_hot, recipes
from localrules.experiments import recorded
from localrules.tourbillon import FineTuned, stack

digits = datasets.load("mnist-sample" if SCALE == "quick" else "mnist")

# %% [markdown]
# ## Fine-tuning through the decoders
#
# Feedback alignment needs a way back, and a Tourbillon has already learnt one: each decoder $D_i$.
#
# $$B_{i-1} = F' \circ (B_i D_i)$$
#
# The top layer has no decoder, so its error takes one step through a random matrix $R$.

# %%
tower = stack([784, 64, 32], outputs=10, kind=FineTuned)
x, T = digits.x_train[:64], one_hot(digits.y_train[:64])
H, [R], D = tower.net.activities(x), tower.tuning.feedback, tower.autoencoders[1].layers[-1].weight

B2 = (1 - H[2] ** 2) * ((T - H[3]) @ R)
B1 = (1 - H[1] ** 2) * (B2 @ D)

assert np.allclose(tower.terms(x, T)[0].post, B1, atol=1e-6)

# %%
recorded("beyond-tuning")

# %% [markdown]
# Fine-tuning nearly halves the errors. But the controls take the credit away from the decoders: random
# matrices do as well, even with no recirculation first. The gain comes from the labels. And it costs
# the stack its locality, and brings $F'$ back.
#
# ## Removing units
#
# Neuron Selectivity hopes that its rules make sturdier networks. All three rules get the same network,
# with no dropout on hidden units, since dropout is a rehearsal for this very test. Turn the share of
# each layer that falls silent.

# %%
options = {"hidden": (128, 128, 128), "plain": True, "device": DEVICE, "progress": False}
trained = {n: recipes.run(n, digits, **options)[0] for n in ["backprop", "scoring", "firing-rate"]}


def remove(percent):
    found = [analysis.measure(r, digits, analysis.Lesions([percent])) for r in trained.values()]
    figure, ax = plt.subplots(figsize=(6, 1.8))
    ax.barh(list(trained), [100 * f[f"lesion{percent}_accuracy"] for f in found], color="0.5")
    ax.set(xlim=(0, 100), xlabel=f"test accuracy (%), with {percent}% of the units removed")
    return figure


turn(remove, percent=[0, 25, 50, 75, 90])

# %%
recorded("beyond-lesions")

# %% [markdown]
# All three fall fast. Scoring keeps more than backprop only at 75%, where both are of little use.
# The live networks are smaller and have one seed, so their order may differ.
#
# ## Masks that learn
#
# With `learn_masks=True`, each mask learns its own layer's error by the delta rule.

# %%
recorded("beyond-masks")

# %% [markdown]
# It helps scoring, where masks and weights then lower the same loss. The firing-rate rule has no such
# loss, and does worse. There is a price too: a unit now reads a plastic matrix backwards, which is
# weight transport across one layer.
#
# ## Depth

# %%
recorded("beyond-depth")

# %% [markdown]
# A second layer helps every rule. Past four, none gains. A layer with a mask never hears what the
# layers above need, and in these eight epochs scoring's top layers fall behind its second.
#
# ## Does backprop make selective units?
#
# Take a unit's mean activity for each class. Its *selectivity* compares its best class with the rest.
# We can also read a mask from those means, +1 for its three best classes and −1 for its three worst,
# and classify with it.

# %%
recorded("beyond-selectivity")

# %% [markdown]
# Yes: about as selective as the firing-rate rule's, and a mask read from backprop's top hidden layer
# classifies nearly as well as one read from scoring's. Notice that random units are far from zero. The
# number would mean little without them.

# %% [markdown]
# ## Exercises
#
# **1.** `means` is (units, classes). Give each unit's (best − rest) / (best + rest), where rest is the mean
# of its other classes.


# %%
def selectivity_index(means):
    return ...


check(selectivity_index)

# %% [markdown]
# <details><summary>Solution</summary>
#
# ```python
# def selectivity_index(means):
#     best = means.max(axis=1)
#     rest = (means.sum(axis=1) - best) / (means.shape[1] - 1)
#     return (best - rest) / (best + rest)
# ```
#
# </details>

# %% [markdown]
# **2.** `alive` holds a 1 or a 0 for each unit of `h`. What drive does the next layer get through `W`?


# %%
def lesioned_drive(h, alive, W):
    return ...


check(lesioned_drive)

# %% [markdown]
# <details><summary>Solution</summary>
#
# ```python
# def lesioned_drive(h, alive, W):
#     return (h * alive) @ W
# ```
#
# </details>
