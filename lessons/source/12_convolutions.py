# %% [markdown]
# # 12. Convolutions
#
# A convolution uses the same few weights all over an image. Does a rule have to be rewritten for that?
#
# In this lesson you will
#
# - see that a convolution's update is still pre × post, summed over places;
# - train a convolutional autoencoder with the very same rule;
# - check that convolutional feedback alignment really uses its random kernels.

# %%
SCALE, DEVICE = "quick", "cpu"  # "full" uses the whole data set, and "cuda" a GPU

# %%
from contextlib import suppress

import numpy as np
from checker import check
from widgets import turn

from localrules import Term, datasets, plot, rules, sequential, train
from localrules.experiments import recorded, reproduce
from localrules.layers import Centre, Conv, Dense, Homeostasis

source = datasets.load("fashion-mnist-sample" if SCALE == "quick" else "fashion-mnist")
with suppress(FileNotFoundError):
    source = datasets.load("cifar10")  # if you have run `localrules fetch cifar10`
print("This lesson is running on", source.name)

rows = 1000 if SCALE == "quick" else None
images = [x.reshape(-1, *source.shape) for x in (source.x_train[:rows], source.x_test[:300])]
data = datasets.from_arrays(images[0], None, images[1], None)

# %% [markdown]
# ## One weight, many synapses
#
# Weight $(i, j)$ of a kernel joins pixel $(y+i, x+j)$ to output $(y, x)$, at every place $(y, x)$. Each
# place is a synapse with its own pre and post, and the shared weight takes the sum of their updates:
#
# $$\Delta W_{ij} = \eta \sum_{y, x} \text{pre}_{y+i,\,x+j} \; \text{post}_{y,\,x}$$

# %%
rng = np.random.default_rng(0)
pre, post = rng.random((8, 8)), rng.random((6, 6))

by_hand = [[(pre[i : i + 6, j : j + 6] * post).sum() for j in range(3)] for i in range(3)]

[layer] = sequential((8, 8, 1), [Conv(1, kernel=3, padding=0)], dtype="float64").layers
term = Term(layer, pre.reshape(1, -1), post.reshape(1, -1))
assert np.allclose(term.delta.reshape(3, 3), by_hand)

# %% [markdown]
# The layer does that sum, so a rule never needs to know. But be honest about it: the sum is not
# local. Synapses far apart would have to agree on one weight, and no brain is known to do that.
#
# ## The same rule
#
# Here is recirculation, unchanged, on two convolutions. With a stride of 1 the hinge is at least as
# large as the image, as in the paper, so the network only has to learn to copy. Turn the stride to
# make it compress.


# %%
def rebuild(stride):
    encoder = sequential(
        data.shape, [Conv(4, 5, stride=stride, homeostasis=Homeostasis(0.3))]
    ).layers[0]
    parts = [Centre(), encoder, Centre(), encoder.mirror("linear")]
    rule = rules.Recirculation(sequential(data.shape, parts))
    history = train(rule, data, 4, batch_size=16, device=DEVICE, progress=False)
    return plot.reconstructions({f"MSE {history.cell('test_mse')}": rule}, data)


turn(rebuild, stride=[1, 2, 4])

# %% [markdown]
# ## Is the feedback really random?
#
# It is easy to write a convolutional feedback alignment that sends errors through the true kernels by
# mistake, and is backprop under another name. The code published with the paper does. Here is a test
# that cannot be fooled: silence the random kernels, and the first layer must stop learning.

# %%
rule = rules.FeedbackAlignment(sequential(data.shape, [Conv(4), Conv(4), Dense(10, "softmax")]))
x, T = data.x_train[:10], np.eye(10)
print("with its random kernels:", abs(rule.terms(x, T)[0].delta).max())
rule.feedback[0][...] = 0
print("with them silenced:     ", abs(rule.terms(x, T)[0].delta).max())

# %% [markdown]
# ## The paper's Figure 5
#
# Autoencoders are above, and classifiers below. The networks have three channels, as in the paper,
# and none of them narrows the image. So expect tiny reconstruction errors, and features that are
# little more than the pixels. The live run uses the Fashion sample. The recorded one used a copy of
# CIFAR-10 that had been through JPEG, which is smoother than the original and easier to rebuild.

# %%
reproduce("tourbillon-fig5", SCALE, device=DEVICE)

# %%
recorded("tourbillon-fig5")

# %% [markdown]
# In the recorded run, the frozen encoder is far behind: a small decoder cannot undo a random kernel, so
# the encoder's learning matters. Among the classifiers, compare each stack with the grey controls
# before you compare it with backprop. The stacks are level with raw pixels, while backprop, given ten
# epochs, gets well beyond them.

# %% [markdown]
# ## Exercises
#
# **1.** How wide is the output, for an input of width `n`, with `padding` zeros on each side?


# %%
def output_size(n, kernel, stride, padding):
    return ...


check(output_size)

# %% [markdown]
# <details><summary>Solution</summary>
#
# ```python
# def output_size(n, kernel, stride, padding):
#     return (n + 2 * padding - kernel) // stride + 1
# ```
#
# </details>

# %% [markdown]
# **2.** Write a kernel's update for any square `pre` and `post`, with stride 1 and no padding.


# %%
def kernel_change(pre, post):
    return ...


check(kernel_change)

# %% [markdown]
# <details><summary>Solution</summary>
#
# ```python
# def kernel_change(pre, post):
#     n, k = len(post), len(pre) - len(post) + 1
#     return [[(pre[i : i + n, j : j + n] * post).sum() for j in range(k)] for i in range(k)]
# ```
#
# </details>
