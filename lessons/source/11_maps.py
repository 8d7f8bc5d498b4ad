# %% [markdown]
# # 11. What does the stack see?
#
# A map of a network's code shows the classes in tidy clusters, though it never saw a label. What
# does that prove?
#
# In this lesson you will
#
# - read a t-SNE map;
# - put a number on what the map suggests;
# - hold that number against the controls.

# %%
SCALE, DEVICE = "quick", "cpu"  # "full" uses the whole data set, and "cuda" a GPU

# %%
import numpy as np
from checker import check
from matplotlib import pyplot as plt
from sklearn.manifold import TSNE
from widgets import turn

from localrules import datasets, recipes
from localrules.experiments import recorded, reproduce
from localrules.experiments.stored_pictures import neighbours

digits = datasets.load("mnist-sample" if SCALE == "quick" else "mnist")

# %% [markdown]
# ## A number for a picture
#
# t-SNE places points on a page so that near neighbours stay near. The sizes of its clusters and the
# gaps between them mean little. So what a map really shows is whether an image's neighbours share its
# class, and we can measure that directly. With $N(n)$ the ten rows nearest to row $n$:
#
# $$\text{agreement} = \text{mean over } n \text{, and over } m \in N(n) \text{, of } \left[y_m = y_n\right]$$

# %%
x, y = digits.x_test[:500], digits.y_test[:500]

distances = np.array([((x - row) ** 2).sum(axis=1) for row in x])
nearest = distances.argsort(axis=1)[:, 1:11]  # the very nearest is the row itself
by_hand = (y[nearest] == y[:, None]).mean()

assert abs(neighbours(x, y) - by_hand) < 0.001
print(f"raw pixels: {by_hand:.1%}")

# %% [markdown]
# ## Climbing the stack
#
# Train a stack, and map each hinge. Depth 0 is the raw pixels. Before you turn it, guess how much
# tidier the top will look.

# %%
tower, _ = recipes.run("tourbillon", digits, epochs=4, device=DEVICE)


def chart(depth):
    code = tower.encode(x, depth) if depth else x
    points = TSNE(random_state=0, max_iter=400).fit_transform(code)
    figure, ax = plt.subplots(figsize=(5.5, 4.2))
    for digit in range(10):
        ax.scatter(*points[y == digit].T, marker=f"${digit}$", s=36, lw=0.3)
    ax.set(xticks=[], yticks=[], xlabel="t-SNE 1", ylabel="t-SNE 2")
    ax.set_title(f"depth {depth}: agreement {neighbours(code, y):.1%}")
    return figure


turn(chart, depth=[0, 1, 2, 3])

# %% [markdown]
# ## The paper's Figure 7
#
# Three data sets, and below them images rebuilt from the top of a stack. Expect clear clusters for
# digits, overlapping ones for clothes, and hardly any for photographs. No sample of CIFAR-10 ships
# with the course, so the live run gives its network clothes instead.

# %%
reproduce("tourbillon-fig7", SCALE, device=DEVICE)

# %%
recorded("tourbillon-fig7")

# %% [markdown]
# Now read the table. The raw pixels group the classes about as well as the hinge does. The clusters
# were in the data before the network saw it. What the stack has done is to keep them in far fewer
# numbers, which its frozen twin does less well. That is worth having, but the map alone could not
# have told you which story was true.

# %% [markdown]
# ## Exercises
#
# **1.** For each row of `x`, give the index of the nearest *other* row.


# %%
def nearest_neighbour(x):
    return ...


check(nearest_neighbour)

# %% [markdown]
# <details><summary>Solution</summary>
#
# ```python
# def nearest_neighbour(x):
#     distances = ((x[:, None] - x) ** 2).sum(axis=-1)
#     np.fill_diagonal(distances, np.inf)
#     return distances.argmin(axis=1)
# ```
#
# </details>

# %% [markdown]
# **2.** Given those indices, what fraction of the rows have the same label as their neighbour?


# %%
def agreement(labels, neighbour):
    return ...


check(agreement)

# %% [markdown]
# <details><summary>Solution</summary>
#
# ```python
# def agreement(labels, neighbour):
#     return (labels[neighbour] == labels).mean()
# ```
#
# </details>
