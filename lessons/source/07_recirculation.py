# %% [markdown]
# # 7. Recirculation
#
# Every rule so far needed labels. Can a network learn from the input alone, with no return path and
# no error signal?
#
# In this lesson you will
#
# - train a circular autoencoder from the change in its own activity;
# - switch off the helpers, and see which of them matter;
# - see why the rule, left alone, unlearns, and cure it;
# - test how much of the credit belongs to the encoder.

# %%
SCALE, DEVICE = "quick", "cpu"  # "full" uses the whole data set, and "cuda" a GPU

# %%
import matplotlib.pyplot as plt
import numpy as np
from checker import check
from widgets import turn

from localrules import autoencoder, datasets, plot, rules, train
from localrules.experiments import recorded, reproduce

digits = datasets.load("mnist-sample" if SCALE == "quick" else "mnist")

# %% [markdown]
# ## Twice round
#
# An autoencoder squeezes its input through a narrow *hinge* and rebuilds it. Bend it into a circle,
# so that the output units *are* the input units, and the reconstruction goes round again. Write
# $H^t$ for activity in the first pass and $H^{t'}$ for a later one. Tourbillon's Eq. 1 is
#
# $$\Delta W_i = \eta \, (H_{i-1}^t)^T \left(H_i^t - H_i^{t'}\right)$$
#
# The first pass saw the real thing, so it serves as the target for the second. For the input units,
# the first pass is the image itself: their post is the image less its first reconstruction. Comparing
# two *reconstructions* instead is an easy slip, and then nothing ties the network to the data.

# %%
net = autoencoder([784, 256, 784], centre=False)
E, D = net.layers
x = digits.x_train[:64]

h = E(x)
rebuilt = D(h)
h_again = E(rebuilt)

encoder, decoder = rules.Recirculation(net).terms(x)
assert np.allclose(encoder.post, h - h_again)
assert np.allclose(decoder.post, x - rebuilt)

# %% [markdown]
# There is no $W^T$ and no $F'$. The decoder's update is the delta rule. The hinge's post is the
# error, carried round by the *encoder's* weights, so this is feedback alignment with a return path
# that the network already had.
#
# ## The helpers
#
# The rule is the equation and nothing more. `autoencoder` adds two local helpers. *Centring*
# subtracts each unit's running mean, so that pre says what is unusual about this image.
# *Homeostasis* holds the length of each hinge unit's weights. Each step is also divided by the power
# of its input. Switch the two helpers off, and narrow the hinge.


# %%
def rebuild(hinge, helpers):
    on = {
        "centre": helpers in ("centring", "both"),
        "homeostasis": helpers in ("homeostasis", "both"),
    }
    rule = rules.Recirculation(autoencoder([784, hinge, 784], **on))
    history = train(rule, digits, 3, device=DEVICE, progress=False)
    return plot.reconstructions({f"MSE {history.cell('test_mse')}": rule}, digits)


turn(rebuild, hinge=[8, 16, 64, 128, 256], helpers=["none", "centring", "both", "homeostasis"])

# %% [markdown]
# ## The rule unlearns
#
# The paper tries only a wide hinge. Make it narrow, train for longer, and something odd happens: the
# error falls, and then climbs again. To judge it we need the best that a linear code of this width can
# do. That is *principal component analysis* (PCA), which keeps the directions in which the images
# vary most.
#
# Below, `forgetting=0` gives the paper's equation alone. The other line is our default. The rate is
# held constant, so that a falling rate cannot hide anything.

# %%
clothes = datasets.load("fashion-mnist-sample")
directions = np.linalg.eigh(np.cov(clothes.x_train.T)).eigenvectors[:, -16:]
centred = clothes.x_test - clothes.x_train.mean(axis=0)
pca = ((centred - centred @ directions @ directions.T) ** 2).mean()

figure, ax = plt.subplots(figsize=(6, 3.4))
for name, forgetting in {"the equation alone": 0, "with forgetting": None}.items():
    rule = rules.Recirculation(autoencoder([784, 16, 784]), forgetting=forgetting)
    history = train(rule, clothes, 60, schedule="constant", device=DEVICE, progress=False)
    ax.plot(range(1, 61), history["test_mse"], label=name)
ax.axhline(pca, color="grey", linestyle=":", label="PCA, 16 components")
ax.set(xlabel="epoch", ylabel="test MSE", ylim=(0, None))
ax.legend(frameon=False)
plt.show()

# %% [markdown]
# Why? Take linear units, with encoder $W$ and decoder $V$. The hinge is $h = xW$ on the first pass, and
# $h' = hVW$ on the second. The delta rule soon makes $V$ the best decoder for $W$. But the best
# reconstruction agrees with the image in everything that the hinge can see, so $VW = I$ and $h' = h$.
# The encoder's post is then zero, *whatever the encoder is*. Nothing pulls it towards a good code, so
# the small pushes that come from tanh and the sigmoid add up, and it drifts away.
#
# Now let the decoder's weights decay by $\lambda$. It rebuilds a little too weakly, so $h'$ always falls
# short of $h$, and the encoder's post points along $h$ itself. That is Hebb's rule, which turns weights
# towards the principal components. Check both claims on a random encoder.

# %%
x = centred.astype(float)
W = np.random.default_rng(0).normal(size=(784, 16)) / 28
h = x @ W

for decay in 0, 0.01:
    V = np.linalg.solve(h.T @ h / len(x) + decay * np.eye(16), h.T @ x / len(x))  # where V settles
    post = h - h @ V @ W
    print(
        f"decay {decay}: mean |post| {abs(post).mean():.4f}, mean post × h {(post * h).mean():.4f}"
    )

# %% [markdown]
# Too much decay blurs the picture, and a wide hinge, which leaves little error, can afford less of it.
# So each output unit $k$ sets the decay of its own synapses from its own recent squared error:
#
# $$\lambda_k = 0.016 \left(\frac{\text{outputs}}{\text{hinge units}}\right)^{3/4} \overline{(x_k - \hat{x}_k)^2}$$
#
# The bar is a running mean, and the two constants were chosen on a validation split. This helper is called
# `Forgetting`. It is local, and it is not in the paper. With it, a narrow
# autoencoder comes close to PCA or beats it, and stays there for 100 epochs of the full data
# (see `docs/results.md`). It can beat PCA because its sigmoid is not linear.
#
# ## Against backprop
#
# The paper's Figure 3 trains one network by three rules. We add the control that it lacks: an encoder
# frozen at random, under a decoder that learns. Expect recirculation to stay close to backprop. The
# question is how far behind the control is.

# %%
reproduce("tourbillon-fig3", SCALE, device=DEVICE)

# %%
recorded("tourbillon-fig3")

# %% [markdown]
# Learning the encoder helps, but most of the work is the decoder's: 256 random views of an image
# already hold most of it. Figure A.3 shows why errors this small are hard to tell apart by eye.

# %%
reproduce("tourbillon-figA3", SCALE, device=DEVICE)

# %%
recorded("tourbillon-figA3")

# %% [markdown]
# ## More layers, more laps
#
# Table A.1 gives the sizes, and Table 2 tries each with $t'$ one, two or three passes after $t$. A
# longer wait asks each neuron to remember for longer, so the paper hopes that one pass is enough.

# %%
reproduce("tourbillon-tableA1")

# %%
reproduce("tourbillon-table2", SCALE, device=DEVICE)

# %%
recorded("tourbillon-table2")

# %% [markdown]
# Notice that neither more layers nor more cycles help the dense networks. So the most local choice,
# one hidden layer and one extra pass, is also the best. The deep convolutional network is the exception:
# it does best with two cycles. Lesson 9 gets depth in another way.

# %% [markdown]
# ## Exercises
#
# **1.** Given the functions `E` and `D`, return both posts as a list: the hinge's, then the output's.


# %%
def recirculation_posts(x, E, D):
    return ...


check(recirculation_posts)

# %% [markdown]
# <details><summary>Solution</summary>
#
# ```python
# def recirculation_posts(x, E, D):
#     rebuilt = D(E(x))
#     return [E(x) - E(rebuilt), x - rebuilt]
# ```
#
# </details>

# %% [markdown]
# **2.** An error means little without a baseline. Give the mean squared error of a network that ignores
# its input, and always answers with the mean of the rows of `x`.


# %%
def mean_image_error(x):
    return ...


check(mean_image_error)

# %% [markdown]
# <details><summary>Solution</summary>
#
# ```python
# def mean_image_error(x):
#     return ((x - x.mean(axis=0)) ** 2).mean()
# ```
#
# </details>
