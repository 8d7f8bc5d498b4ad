# %% [markdown]
# # 8. Three rules, STDP and collapse
#
# A synapse sees two passes. Which one should it take as pre?
#
# In this lesson you will
#
# - derive the three recirculation rules, and the identity that links them;
# - relate post to spike-timing-dependent plasticity (STDP);
# - see an autoencoder collapse to the mean, and say why.

# %%
SCALE, DEVICE = "quick", "cpu"  # "full" uses the whole data set, and "cuda" a GPU

# %%
import numpy as np
from checker import check
from matplotlib import pyplot as plt
from widgets import turn

from localrules import autoencoder, datasets, rules
from localrules.experiments import recorded, reproduce

digits = datasets.load("mnist-sample" if SCALE == "quick" else "mnist")

# %% [markdown]
# ## Three choices of pre
#
# All three rules of Tourbillon's Eq. 9 share the post $H_i^t - H_i^{t'}$.
#
# | Rule | pre |
# |---|---|
# | (a) | $H_{i-1}^t$, the first pass |
# | (b) | $H_{i-1}^{t'}$, the later pass |
# | (c) | $H_{i-1}^t - H_{i-1}^{t'}$, their difference |
#
# As printed, (c) subtracts the activities of two different layers, which need not even be the same
# size. We follow the paper's prose. An update is linear in pre, so (a) − (b) = (c).

# %%
net = autoencoder([784, 64, 784], centre=False, dtype="float64")
E, D = net.layers
x = digits.x_train[:64]
rebuilt = D(E(x))
by_hand = (x - rebuilt).T @ (E(x) - E(rebuilt)) / len(x)

a, b, c = (rules.Recirculation(net, variant).terms(x)[0].delta for variant in "abc")
assert np.allclose(c, by_hand)
assert np.allclose(a - b, c)

# %% [markdown]
# ## The link to STDP
#
# In STDP, a synapse grows if its input spikes just *before* its neuron does, and shrinks if just
# after. Take an input spike at time 0. If the neuron's rate is rising then, more of its spikes fall
# after than before, and the synapse grows. So on average STDP gives pre × *the change in* post.
#
# That is the shape of rules (a) and (b), with one catch. Their post is earlier less later, so a
# rising rate *weakens* the synapse: it is STDP with its sign reversed. Turn the trend of the rate.


# %%
def stdp(trend):
    t = np.linspace(-60, 60, 400)
    window, rate = np.sign(t) * np.exp(-abs(t) / 15), 1 + trend * t / 60
    figure, ax = plt.subplots(figsize=(6.5, 3.2))
    ax.plot(t, window, color="0.5", label="STDP window")
    ax.plot(t, rate, color="#0072B2", label="the neuron's rate")
    ax.fill_between(t, window * rate, color="#D55E00", alpha=0.4, label="their product")
    ax.set(xlabel="time after the input's spike (ms)", ylabel="relative size", ylim=(-1.2, 2.1))
    ax.set_title(f"net change under STDP: {(window * rate).mean():+.3f}")
    ax.legend(frameon=False, loc="lower right")
    return figure


turn(stdp, trend=[-1, 0, 0.5, 0.75, 1])

# %% [markdown]
# Rule (c) takes a change at both ends, and the paper finds that attractive. But look at the encoder
# under (c). With $e = x - \hat x$, its post is about $eW$, so $\Delta W \approx e^T e \, W$. That can
# only *grow* the weights, along the directions of the error. And the decoder no longer follows the
# delta rule, so nothing pulls the reconstruction towards the image.
#
# ## What happens
#
# The paper's Figure A.1 shows (c) doing as well as (a), and more smoothly, in the best run of three.
# From the argument above, expect something else. We add (b), and (c) with the encoder's sign reversed.

# %%
reproduce("tourbillon-figA1", SCALE, device=DEVICE)

# %%
recorded("tourbillon-figA1")

# %% [markdown]
# Rule (b) learns, less well than (a). Rule (c) hardly learns for us, with the rates that suit (a):
# its error stays much nearer to that of always answering with the mean image than to (a)'s. The
# paper's Figure A.2 reports a failure of this kind, and calls it mode collapse.

# %%
reproduce("tourbillon-figA2", SCALE, device=DEVICE)

# %%
recorded("tourbillon-figA2")

# %% [markdown]
# Notice the two kinds of failure. In one, the output is a distorted image, often of the wrong thing.
# In the other, every input gives nearly the same blur. Which one you get depends on the length of
# the run and on the encoder's sign. The blur is the paper's picture. Under (c) only the biases, whose
# pre is always 1, still follow the delta rule, and the best that a bias can do is the mean.

# %% [markdown]
# ## Exercises
#
# **1.** Write rule (c)'s update, as a mean over the batch. `now` and `later` are the activities below.


# %%
def rule_c(now, later, post):
    return ...


check(rule_c)

# %% [markdown]
# <details><summary>Solution</summary>
#
# ```python
# def rule_c(now, later, post):
#     return (now - later).T @ post / len(post)
# ```
#
# </details>

# %% [markdown]
# **2.** Detect a collapse. Take each pixel's variance across the reconstructions `out`, average over the
# pixels, and divide by the same measure of the inputs. It is 0 when every output is the same.


# %%
def collapse_score(x, out):
    return ...


check(collapse_score)

# %% [markdown]
# <details><summary>Solution</summary>
#
# ```python
# def collapse_score(x, out):
#     return out.var(axis=0).mean() / x.var(axis=0).mean()
# ```
#
# </details>
