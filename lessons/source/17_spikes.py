# %% [markdown]
# # 17. A spiking Tourbillon
#
# Neurons send spikes, not real numbers. It is the one column of Table 1 that the paper leaves empty.
# What does it cost to fill it?
#
# In this lesson you will
#
# - turn a rate into spikes in two ways;
# - write recirculation as a sum over pairs of spikes, as in STDP;
# - trade error against the spikes spent.

# %%
SCALE, DEVICE = "quick", "cpu"  # "full" uses the whole data set, and "cuda" a GPU

# %%
import matplotlib.pyplot as plt
import numpy as np
from checker import check
from widgets import turn

from localrules import analysis, datasets, mlp, plot, recipes
from localrules.experiments import recorded
from localrules.layers import Spikes
from localrules.tourbillon import SpikingTourbillon

digits = datasets.load("mnist-sample" if SCALE == "quick" else "mnist")

# %% [markdown]
# ## From a rate to spikes
#
# A pass now lasts $K$ ticks. A *Poisson* unit tosses a coin at each tick. An *integrate-and-fire* unit
# adds its rate to a charge, which starts at random, and fires whenever the charge reaches 1. Both get
# the rate right on average. But look at how much the second one's counts agree.


# %%
def neurons(ticks, poisson=False):
    spikes = Spikes(ticks, poisson=poisson)
    spikes.connect((1,), np.random.default_rng(0), np.dtype(float))
    return spikes


figure, panels = plt.subplots(1, 2, figsize=(9, 2.6), sharey=True)
for ax, poisson in zip(panels, [True, False], strict=True):
    trains = np.hstack(neurons(30, poisson).trains(np.full((8, 1), 0.2)))
    ax.eventplot([np.flatnonzero(train) for train in trains], color="black", linelengths=0.7)
    ax.set(xlabel="tick", title="Poisson" if poisson else "integrate and fire")
panels[0].set_ylabel("trial, at rate 0.2")
plt.show()
# %% [markdown]
# ## Recirculation as STDP
#
# A unit's activity is its count divided by $K$. So pre × post is a sum over *pairs* of spikes:
#
# $$\text{pre} \cdot (H^t - H^{t'}) = \frac{1}{K^2} \sum_{\text{pairs}} \begin{cases} +1 & \text{if the unit's spike is in the first pass} \\ -1 & \text{if it is in the second} \end{cases}$$
#
# A synapse can therefore learn from spike times alone. Let us count the pairs, and average their
# effect by the time between the two spikes.

# %%
K, fire = 8, neurons(8)
rng = np.random.default_rng(0)
pre, first, second = (np.hstack(fire.trains(rng.random((500, 1)))) for _ in range(3))
post, sign = np.hstack([first, second]), np.repeat([1, -1], K)

pairs = np.einsum("ni,nj->ij", pre, post)  # the input fired at tick i, and the unit at tick j
by_rates = (pre.mean(axis=1) * (first.mean(axis=1) - second.mean(axis=1))).sum()
assert np.isclose((pairs * sign).sum() / K**2, by_rates)

figure, ax = plt.subplots(figsize=(6.5, 3.2))
for rule, start, colour in ("(a)", 0, "#D55E00"), ("(b)", K, "#0072B2"):
    lag = np.arange(2 * K) - (start + np.arange(K))[:, None]  # (b) takes pre from the second pass
    effect = [(pairs * sign)[lag == d].sum() / pairs[lag == d].sum() for d in np.unique(lag)]
    ax.plot(np.unique(lag), effect, "o-", ms=3, color=colour, label=f"rule {rule}")
ax.axhline(0, color="0.7", lw=0.8)
ax.set(xlabel="the unit's spike, in ticks after the input's", ylabel="mean change for one pair")
ax.legend(frameon=False)
plt.show()

# %% [markdown]
# Rule (b) weakens a synapse whose input fires *before* its unit, and strengthens it if well after. That is
# the STDP window of lesson 8, upside down. Rule (a) has the same shape, one pass later. Neither is
# quite STDP: the sign depends on which pass a spike is in, so the synapse still needs a clock.
#
# ## Error against spikes
#
# Here every input, hinge and output unit spikes, in learning and in testing. Turn the ticks.


# %%
def rebuilt(ticks):
    rule, _ = recipes.run("spiking", digits, ticks=ticks, device=DEVICE, progress=False)
    return plot.reconstructions({f"{rule.spent(digits.x_test).mean():.0f} spikes": rule}, digits)


turn(rebuilt, ticks=[1, 2, 4, 8, 32])

# %%
recorded("beyond-spikes")

# %% [markdown]
# Four ticks pass the paper's figure for real numbers, and a Poisson unit needs about twice as many. The
# spiking *classifier* is another matter: like the paper's own, it does not beat raw pixels. The audit
# finds the spikes by itself.

# %%
analysis.audit(SpikingTourbillon(mlp([784, 256, 10]), order="asynchronous"))

# %% [markdown]
# ## Exercises
#
# **1.** An integrate-and-fire unit starts with `charge`, from 0 to 1, and gains `rate` at each of `ticks`
# ticks. How many times does it fire?


# %%
def spike_count(charge, rate, ticks):
    return ...


check(spike_count)

# %% [markdown]
# <details><summary>Solution</summary>
#
# ```python
# def spike_count(charge, rate, ticks):
#     return np.floor(charge + ticks * rate)
# ```
#
# </details>

# %% [markdown]
# **2.** What is the variance of a Poisson unit's activity, count / `ticks`? It is the least MSE that such
# an output can have.


# %%
def poisson_variance(rate, ticks):
    return ...


check(poisson_variance)

# %% [markdown]
# <details><summary>Solution</summary>
#
# ```python
# def poisson_variance(rate, ticks):
#     return rate * (1 - rate) / ticks
# ```
#
# </details>
