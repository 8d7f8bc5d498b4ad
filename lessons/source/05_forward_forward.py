# %% [markdown]
# # 5. Forward-Forward
#
# Can a network learn with nothing at all travelling backwards?
#
# In this lesson you will
#
# - give each layer a loss of its own, from two forward passes;
# - see why each layer's input has to be normalised;
# - compare all the rules so far on the full data.

# %%
SCALE, DEVICE = "quick", "cpu"  # "full" uses the whole data set, and "cuda" a GPU

# %%
import numpy as np
from checker import check
from matplotlib import pyplot as plt
from widgets import turn

from localrules import Adam, datasets, mlp, one_hot, plot, rules, train
from localrules.experiments import recorded, reproduce

digits = datasets.load("mnist-sample" if SCALE == "quick" else "mnist")

# %% [markdown]
# ## Loud for the truth
#
# In Hinton's *The Forward-Forward Algorithm*, the label goes in with the image. An image with its
# true label is *positive* data, and with a wrong one it is *negative*. Each layer tries to be loud
# for the first and quiet for the second. Its *goodness* $g$ says how loud it is, and $\sigma(g)$ is
# its belief that the data is positive:
#
# $$g = \sum_k h_k^2 - \text{width}, \qquad \text{post}^+ = 2\,\sigma(-g^+)\,h^+, \qquad \text{post}^- = -2\,\sigma(g^-)\,h^-$$
#
# Those posts are the slope of that layer's own cross-entropy, for ReLUs. Each is the unit's own
# activity, times one number that says how wrong the layer was.
#
# A layer could cheat by reading the loudness of the layer below. So its input is scaled to a fixed
# size first, which leaves only the pattern. Here is the second layer, by hand.

# %%
net = mlp([784, 40, 30], "relu", "relu")
rule = rules.ForwardForward(net, sharpness=1)
x, T = digits.x_train[:64], one_hot(digits.y_train[:64])
(_, H1), _ = rule.passes(x, learning=False)(T)  # the positive pass

pre = H1 / np.sqrt((H1**2).mean(axis=1, keepdims=True))
h = net.layers[1](pre)
g = (h**2).sum(axis=1, keepdims=True) - 30
post = 2 * h / (1 + np.exp(g))

assert np.allclose(rule.terms(x, T)[2].post, post, atol=1e-4)
rule.terms(x, T)

# %% [markdown]
# Each layer has two terms, positive and negative. The last pair belongs to the synapses that bring
# the label in.
#
# ## Training
#
# To classify, the network tries all ten labels and picks the one with the most goodness. It never
# sees the true one. We train three versions:
#
# - Hinton's loss;
# - a *paired* loss, which only asks that $g^+$ exceed $g^-$ for the same image;
# - Tourbillon's Eq. 8 as printed, whose post is $\|H^+ - H^-\|^2$. That is one number for the whole
#   layer, and it is never negative. Expect it to stay near chance.

# %%
versions = {
    "Hinton's loss": {},
    "paired loss": {"paired": True},
    "Eq. 8 as printed": {"printed": True},
}
trained, histories = {}, {}
for name, options in versions.items():
    net = mlp([784, 200, 200], "relu", "relu")
    trained[name] = rules.ForwardForward(net, sharpness=0.1, **options)
    histories[name] = train(trained[name], digits, 8, optimiser=Adam(0.003), device=DEVICE)
plot.curves(histories)

# %% [markdown]
# Look inside. Turn to another test image, and see the goodness that each label earns.


# %%
def goodness(image):
    scores = trained["paired loss"].predict(digits.x_test[image][None])[0]
    figure, (left, right) = plt.subplots(
        1, 2, figsize=(7, 2.4), width_ratios=[1, 3], layout="tight"
    )
    left.imshow(digits.x_test[image].reshape(28, 28), cmap="gray_r")
    left.set_axis_off()
    right.bar(range(10), scores - scores.mean(), color=plot.COLOURS["ForwardForward"])
    right.set(xticks=range(10), xlabel="label tried", ylabel="goodness above the mean")
    return figure


turn(goodness, image=list(range(20)))

# %% [markdown]
# ## Where we stand
#
# Tourbillon's Figure 1 sets the rules side by side. Follow the dashed arrows: the two on the right
# need a way back, and the two on the left do not. Recirculation comes in lesson 7.

# %%
reproduce("tourbillon-fig1")

# %% [markdown]
# Here is every rule that learns from labels, with its tuned recipe. The published numbers come from
# each rule's own literature, often with larger networks. Notice how little accuracy it costs, on
# digits, to give up the exact slope. In the row "Forward-Forward", the first layer favours the wrong labels
# that it finds good, which teach far more than a label drawn evenly. "Paired goodness" does
# better still, but is not local: its loss needs both passes at once, and its top layer picks the wrong
# label. The two selectivity rules are next.

# %%
recorded("rules")

# %% [markdown]
# ## Exercises
#
# **1.** Scale each row of `h` so that the mean of its squares is 1.


# %%
def normalise(h):
    return ...


check(normalise)

# %% [markdown]
# <details><summary>Solution</summary>
#
# ```python
# def normalise(h):
#     return h / np.sqrt((h**2).mean(axis=1, keepdims=True))
# ```
#
# </details>

# %% [markdown]
# **2.** A true label among the negatives would teach the opposite of the truth. Given `offsets` from 1
# to 9, make a label from 0 to 9 for each row that cannot be the true one.


# %%
def wrong_labels(labels, offsets):
    return ...


check(wrong_labels)

# %% [markdown]
# <details><summary>Solution</summary>
#
# ```python
# def wrong_labels(labels, offsets):
#     return (labels + offsets) % 10
# ```
#
# </details>
