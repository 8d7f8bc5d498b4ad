# %% [markdown]
# # 9. Stacking, in order and asynchronously
#
# Recirculation works best with one hidden layer. How can it build a deep network?
#
# In this lesson you will
#
# - stack circular autoencoders into a Tourbillon;
# - train them one after another, and then in no order at all;
# - grow a stack that has already learnt.

# %%
SCALE, DEVICE = "quick", "cpu"  # "full" uses the whole data set, and "cuda" a GPU

# %%
import numpy as np
from checker import check
from widgets import turn

from localrules import datasets, plot, rules, train
from localrules.experiments import recorded, reproduce
from localrules.layers import Dense
from localrules.tourbillon import stack

digits = datasets.load("mnist-sample" if SCALE == "quick" else "mnist")

# %% [markdown]
# ## Wheels on wheels
#
# The hinge of one autoencoder is the input of the next. These are the paper's Eq. 2 and 3:
#
# $$H_1 = E_1(x), \quad \hat x = D_1(H_1), \qquad H_2 = E_2(H_1), \quad \hat H_1 = D_2(H_2)$$
#
# Each wheel turns on its own, and no signal for learning crosses from one to another. The depth of
# the network no longer sets how far a signal has to travel.

# %%
reproduce("tourbillon-fig2")

# %%
tower = stack([784, 256, 128])
low, high = tower.autoencoders
x = digits.x_train[:64]

H1 = low.activities(x)[1]
by_hand = rules.Recirculation(low).terms(x) + rules.Recirculation(high).terms(H1)

for mine, theirs in zip(by_hand, tower.terms(x), strict=True):
    assert np.allclose(mine.delta, theirs.delta)

# %% [markdown]
# ## In order
#
# *Sequential* training finishes each autoencoder before it starts the next. The score is the error
# of going up the whole stack and down again, so expect it to stay high until the last one learns.

# %%
train(tower, digits, 3, device=DEVICE)

# %% [markdown]
# A stack can grow while it is in use, which answers the objection of modularity. We add two more
# wheels, and the older ones stay as they are. Turn the depth, and see what each one loses.

# %%
for units in 64, 16:
    tower.grow(Dense(units))
    train(tower, digits, 5, device=DEVICE)


def from_hinge(depth):
    x = digits.x_test[:10]
    units = tower.encode(x, depth).shape[1]
    return plot.images({"input": x, f"from {units} units": tower.reconstruct(x, depth)})


turn(from_hinge, depth=[1, 2, 3, 4])

# %% [markdown]
# ## In no order
#
# Sequential training needs something to say whose turn it is. Algorithm A.1 does without: for each
# batch, one autoencoder is picked at random, and learns from whatever its input is now. Below, the
# picked wheel is in colour, and the black arrows only carry activity up to it.

# %%
reproduce("tourbillon-figA4")

# %% [markdown]
# An upper wheel now learns from a code that is still changing. So, as the paper advises, its rate
# starts at zero and ramps up. Table 3 compares the two orders at the sizes of Table A.2, with the
# same number of batches for each wheel. Expect the error to grow with depth in both.

# %%
reproduce("tourbillon-tableA2")

# %%
reproduce("tourbillon-table3", SCALE, device=DEVICE)

# %%
recorded("tourbillon-table3")

# %% [markdown]
# For the dense stacks, giving up the order costs little. The convolutional ones end with about three
# times the error, so the claim holds only in part. Notice that the fourth wheel
# adds error although it does not narrow the code: each decoder was trained on its own hinge, and now
# gets an imperfect copy from above.

# %% [markdown]
# ## Exercises
#
# **1.** Send `x` up through a list of encoders, lowest first, and down through the matching decoders.


# %%
def up_and_down(x, encoders, decoders):
    return ...


check(up_and_down)

# %% [markdown]
# <details><summary>Solution</summary>
#
# ```python
# def up_and_down(x, encoders, decoders):
#     for step in [*encoders, *reversed(decoders)]:
#         x = step(x)
#     return x
# ```
#
# </details>

# %% [markdown]
# **2.** Write the factor on an upper wheel's rate. It rises in a straight line from 0, reaches 1 when
# `progress` is `end`, and stays there. `progress` is an array.


# %%
def ramp(progress, end):
    return ...


check(ramp)

# %% [markdown]
# <details><summary>Solution</summary>
#
# ```python
# def ramp(progress, end):
#     return np.minimum(1, progress / end)
# ```
#
# </details>
