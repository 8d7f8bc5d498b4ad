# %% [markdown]
# # 16. Features that earn their keep
#
# In lesson 10 a Tourbillon barely beat raw pixels. Can recirculation learn features that are worth
# having, still with no labels, no $F'$ and no transposed weights?
#
# In this lesson you will
#
# - turn each small window of an image into a circular autoencoder;
# - see sparse activity turn random filters into stroke detectors;
# - judge the features against a control that fights back.

# %%
SCALE, DEVICE = "quick", "cpu"  # "full" uses the whole data set, and "cuda" a GPU

# %%
import numpy as np
from checker import check
from widgets import turn

from localrules import datasets, plot, recipes, sequential, train
from localrules.experiments import recorded
from localrules.layers import Columns, Contrast, Dense, Homeostasis, SoftPool, Whiten, Windows
from localrules.tourbillon import WideTourbillon

digits = datasets.load("mnist-sample" if SCALE == "quick" else "mnist")
few = datasets.from_arrays(digits.x_train[:500], digits.y_train[:500], digits.x_test, digits.y_test)

# %% [markdown]
# ## One stage
#
# | Part | What it does |
# |---|---|
# | `Windows` | gives each place of the image the pixels around it |
# | `Contrast` | takes out each window's brightness, and evens out its contrast |
# | `Whiten` | lets inputs that vary together inhibit each other |
# | `Columns` | the hinge: the same ReLUs at every place, each held to fire seldom |
# | `SoftPool` | averages over nearby places, so that a small shift changes little |
#
# Only `Columns` has a rule, and it is lesson 7's. The window $x$ goes round once, and comes back as
# $\hat x$:
#
# $$\Delta W = \eta \, x^T \left(F(xW + b) - F(\hat x W + b)\right)$$


# %%
def one_stage(activity):
    hinge = Columns(30, "relu", homeostasis=Homeostasis(1, activity))
    parts = [Windows(7), Contrast(0.3), Whiten(1), hinge, SoftPool(3), Dense(10, "softmax")]
    return WideTourbillon(sequential((28, 28), parts), batches=400)


[stage] = one_stage(0.05).stages
encoder, decoder = stage.net.layers
x = stage.encode(digits.x_train[:1]).reshape(-1, 49)  # one row for each window

h = np.maximum(x @ encoder.weight, 0)
h_later = np.maximum(h @ decoder.weight @ encoder.weight, 0)

assert np.allclose(stage.terms(digits.x_train[:1])[0].delta, x.T @ (h - h_later), atol=0.01)

# %% [markdown]
# ## Sparse units become detectors
#
# A unit that fires half the time can be one coordinate of any code, so it has little reason to change.
# A unit that may fire for one window in twenty must pick a pattern that rebuilds those windows well.
# Turn the share of windows for which each unit fires, and look at the filters.


# %%
def filters(activity):
    rule = one_stage(activity)
    train(rule, few, 1, device=DEVICE, progress=False)
    return plot.weights(rule, shape=(7, 7))


turn(filters, activity=[0.02, 0.05, 0.5])

# %% [markdown]
# ## Two stages, and their controls
#
# The recipe `tourbillon-wide` stacks two such stages, so the second sees strokes and learns their
# arrangements. On clothes and photos, a linear hinge of a few units sits between them. It learns which
# units of the first stage fire together, and merges them. Here is a small network for digits, beside
# its frozen twin and raw pixels.

# %%
options = {"device": DEVICE, "progress": False, "epochs": 6}
small = {"units": (24, 96), "batches": 400} if SCALE == "quick" else {}
runs = {
    "learnt": recipes.run("tourbillon-wide", digits, **small, **options)[1],
    "frozen twin": recipes.run("tourbillon-wide", digits, frozen=True, **small, **options)[1],
    "raw pixels": recipes.run("linear", digits, **options)[1],
}
plot.curves(runs)

# %% [markdown]
# That twin has a handicap. Its helpers were tuned for the *learnt* network, and random filters prefer
# others: less whitening, and more activity. So the recorded result has a second twin, with those two
# settings tuned for it on the validation split. A third control may also change its shape, and drops
# the narrow hinge.

# %%
recorded("beyond-wide")

# %% [markdown]
# Notice how much of the gain over raw pixels the random networks get too. Windows, thresholds and
# pooling do most of the work. Learning adds most on digits, whose strokes are a few clear patterns. On
# clothes and photos it removes a quarter of the first twin's errors, but only a tenth of the retuned
# twin's. Always tune the control.

# %% [markdown]
# ## Exercises
#
# **1.** Write `Contrast` for rows that are windows: subtract each row's mean, and divide by the square root
# of its variance plus `floor`.


# %%
def contrast(windows, floor):
    return ...


check(contrast)

# %% [markdown]
# <details><summary>Solution</summary>
#
# ```python
# def contrast(windows, floor):
#     centred = windows - windows.mean(axis=1, keepdims=True)
#     return centred / np.sqrt(windows.var(axis=1, keepdims=True) + floor)
# ```
#
# </details>

# %% [markdown]
# **2.** Whitening learns too: $\Delta M = I - y^T y / n$, for $n$ rows of output $y = xM$. Write it. When
# is it zero?


# %%
def lateral_change(x, M):
    return ...


check(lateral_change)

# %% [markdown]
# <details><summary>Solution</summary>
#
# ```python
# def lateral_change(x, M):
#     y = x @ M
#     return np.eye(len(M)) - y.T @ y / len(y)
# ```
#
# </details>
