# %% [markdown]
# # 3. Feedback alignment
#
# If the return path cannot copy the weights, what happens if it is simply random?
#
# In this lesson you will
#
# - replace $W^T$ by a fixed random matrix, and see the network learn anyway;
# - measure why: the forward weights turn towards the feedback;
# - skip the layers between with *direct* feedback alignment.

# %%
SCALE, DEVICE = "quick", "cpu"  # "full" uses the whole data set, and "cuda" a GPU

# %%
import numpy as np
from checker import check
from widgets import turn

from localrules import SGD, analysis, datasets, mlp, one_hot, plot, rules, train

digits = datasets.load("mnist-sample" if SCALE == "quick" else "mnist")

# %% [markdown]
# ## One symbol changes
#
# Tourbillon's Eq. 5 is backprop with a matrix $R$ that is drawn once and never learns:
#
# $$B_{i-1} = F'_{i-1} \circ \left(B_i R_i\right)$$

# %%
net = mlp([784, 30, 10])
rule = rules.FeedbackAlignment(net)
x, T = digits.x_train[:64], one_hot(digits.y_train[:64])
H0, H1, H2 = net.activities(x)

[R] = rule.feedback
B1 = (1 - H1**2) * ((T - H2) @ R)

assert np.allclose(rule.terms(x, T)[0].post, B1, atol=1e-6)

# %% [markdown]
# The paper's Table 1 says that this rule needs no $F'$. It is there in the equation, and in the code.
#
# ## Why it works
#
# An update need not be the slope. It only has to lie within 90° of it, and the loss still falls. At
# first $R$ has nothing to do with $W^T$, so expect about 90° for both of these angles.

# %%
rule = rules.FeedbackAlignment(mlp([784, 100, 100, 10]))
instruments = [analysis.update_angles, analysis.alignment]
{key: round(angle) for key, angle in analysis.measure(rule, digits, *instruments).items()}

# %% [markdown]
# The top layer is at 0°, since it uses the delta rule as backprop does. Now train, and keep measuring.

# %%
history = train(rule, digits, 12, optimiser=SGD(0.3), instruments=instruments, device=DEVICE)
plot.update_angles(history)

# %%
plot.alignment(history)

# %% [markdown]
# Both angles fall below 90°, though $R$ never moves. It is $W$ that turns. Random feedback pushes
# a hidden unit to fire for the classes that its row of $R$ favours. The layer above then learns to
# use that unit as evidence for those same classes. So $W^T$ grows to resemble $R$, and the feedback
# becomes good advice.
#
# ## Straight from the top
#
# If any matrix will do, why relay the error at all? Eq. 6 sends the output error directly to each
# hidden layer, and drops $F'$:
#
# $$B_i = (T - H_L) \, R_i$$

# %%
direct = rules.DirectFeedbackAlignment(net)
assert np.allclose(direct.terms(x, T)[0].post, (T - H2) @ direct.feedback[0], atol=1e-6)

# %% [markdown]
# Turn the depth. Relayed feedback passes through one more random matrix for each layer, and direct
# feedback does not. Watch, too, what it costs to drop $F'$: nothing then stops a unit that is already
# saturated from being pushed further. (By default the library softens this with a helper that holds
# each unit's mean activity. We leave it out here, to see the rule alone.)


# %%
def race(hidden_layers):
    sizes = [784, *[64] * hidden_layers, 10]
    entrants = {
        "backprop": rules.Backprop(mlp(sizes)),
        "feedback alignment": rules.FeedbackAlignment(mlp(sizes)),
        "direct, with F′": rules.DirectFeedbackAlignment(mlp(sizes), slope=True),
        "direct, without F′": rules.DirectFeedbackAlignment(mlp(sizes)),
    }
    entrants["direct, without F′"].thresholds = None
    options = {"optimiser": SGD(0.2), "device": DEVICE, "progress": False}
    return plot.curves(
        {name: train(rule, digits, 10, **options) for name, rule in entrants.items()}
    )


turn(race, hidden_layers=[1, 2, 4, 6, 8])

# %% [markdown]
# Both rules answer the first objection, weight transport. Both still need labels, a clock and a
# finished network.

# %% [markdown]
# ## Exercises
#
# **1.** Give the angle between two updates, in degrees. Treat each matrix as one long vector.


# %%
def angle(a, b):
    return ...


check(angle)

# %% [markdown]
# <details><summary>Solution</summary>
#
# ```python
# def angle(a, b):
#     cosine = (a * b).sum() / (np.linalg.norm(a) * np.linalg.norm(b))
#     return np.degrees(np.arccos(cosine))
# ```
#
# </details>

# %% [markdown]
# **2.** Write the post of direct feedback alignment *with* $F'$, for tanh units of activity `h`.


# %%
def direct_post(h, error, R):
    return ...


check(direct_post)

# %% [markdown]
# <details><summary>Solution</summary>
#
# ```python
# def direct_post(h, error, R):
#     return (1 - h**2) * (error @ R)
# ```
#
# </details>
