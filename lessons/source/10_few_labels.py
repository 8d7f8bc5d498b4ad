# %% [markdown]
# # 10. Few labels, and the controls
#
# A Tourbillon learns its features with no labels, and then classifies digits. But did the features
# help?
#
# In this lesson you will
#
# - put a top layer on a stack, and train it by the delta rule;
# - judge it against two controls that the paper lacks;
# - take away most of its labels.

# %%
SCALE, DEVICE = "quick", "cpu"  # "full" uses the whole data set, and "cuda" a GPU

# %%
import numpy as np
from checker import check
from widgets import turn

from localrules import analysis, autoencoder, datasets, one_hot, plot, rules, train
from localrules.activations import softmax
from localrules.experiments import recorded, reproduce
from localrules.tourbillon import stack

digits = datasets.load("mnist-sample" if SCALE == "quick" else "mnist")

# %% [markdown]
# ## The top layer
#
# Only the last layer ever sees a label. Its pre is the top hinge $h$, and it learns as in lesson 1:
#
# $$\Delta W = \eta \, h^T \left(T - \text{softmax}(hW + b)\right)$$

# %%
tower = stack([784, 256, 64], outputs=10)
x, T = digits.x_train[:64], one_hot(digits.y_train[:64])

h, top = tower.encode(x), tower.net.layers[-1]
by_hand = h.T @ (T - softmax(h @ top.weight + top.bias)) / len(x)

assert np.allclose(tower.terms(x, T)[-1].delta, by_hand, atol=1e-6)

# %% [markdown]
# ## Two controls
#
# An accuracy alone says nothing about features. It needs two others beside it:
#
# - **Raw pixels**: the same kind of top layer with no stack under it. Features should beat no features.
# - **A frozen twin**: the same stack, left at its random start. Learning should beat not learning.
#
# Here they are for one plain autoencoder. Turn its width. The learnt hinge beats its twin when it is
# narrow, but does it ever clearly beat the pixels?


# %%
def readout(hinge):
    rule = rules.Recirculation(autoencoder([784, hinge, 784]))
    probe = analysis.LinearReadout(layer=1)
    return plot.readout(train(rule, digits, 4, instruments=[probe], device=DEVICE, progress=False))


turn(readout, hinge=[16, 32, 64, 128, 256])

# %% [markdown]
# There is a reason. To rebuild its input, an autoencoder does best to stay nearly linear. A linear
# readout of a linear code is just a linear readout of the pixels, with some of them thrown away.
#
# So our classifying stacks push back. Homeostasis keeps the first hinge *sparse*, and dropout on the
# way to its decoder makes each unit carry a whole stroke. Both are local, and neither sees a label.
#
# ## Six classifiers
#
# This is the paper's Figure 4, with the controls in grey. Each stack shows only the epochs of its top
# layer. Given enough epochs, expect backprop and feedback alignment to be far ahead, since their
# features serve the labels.

# %%
reproduce("tourbillon-fig4", SCALE, device=DEVICE)

# %%
recorded("tourbillon-fig4")

# %% [markdown]
# The frozen twin's curve flatters the stack, because the delta rule is slow to fit random features. So
# each diamond shows the same features under a logistic regression that has been run until it converges.
# The stack is still far better than its twin, so recirculation did learn something. But notice
# where raw pixels lie: the accuracy that the paper reports is the accuracy of no features at all. On
# the full data our sparse stack does beat them, by a few points. The sample is too small for that.
#
# ## Fewer labels
#
# Figure 6 trains the top layer on a fraction of the labels. The stack still sees every image. The
# samples are small, so expect a larger drop in the live run than in the recorded one.

# %%
reproduce("tourbillon-fig6", SCALE, device=DEVICE)

# %%
recorded("tourbillon-fig6")

# %% [markdown]
# On the full data the drop is small, and the stack stays above raw pixels. A top layer on 64 features
# has far fewer weights to fit than one on 784 pixels, so it needs fewer labels. But look at the
# control again: raw pixels do not lose much either.

# %% [markdown]
# ## Exercises
#
# **1.** Write the top layer's update, with no bias, as a mean over the batch.


# %%
def delta_rule(h, W, T):
    return ...


check(delta_rule)

# %% [markdown]
# <details><summary>Solution</summary>
#
# ```python
# def delta_rule(h, W, T):
#     return h.T @ (T - softmax(h @ W)) / len(h)
# ```
#
# </details>

# %% [markdown]
# **2.** Near 100%, a point of accuracy is a lot. Given two accuracies as fractions, what share of the
# control's *errors* have the features removed?


# %%
def errors_removed(ours, control):
    return ...


check(errors_removed)

# %% [markdown]
# <details><summary>Solution</summary>
#
# ```python
# def errors_removed(ours, control):
#     return 1 - (1 - ours) / (1 - control)
# ```
#
# </details>
