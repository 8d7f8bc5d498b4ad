"""What the instruments of `localrules.analysis` recorded in a history."""

import re

from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from localrules.plot.curves import draw, finish
from localrules.plot.style import COLOURS, DASHES, OTHERS, axes, new_figure
from localrules.training import History


def by_layer(
    history: History,
    pattern: str = "test_layer{}_accuracy",
    label: str = "",
    ax: Axes | None = None,
) -> Figure:
    """A curve for each layer: each key that is `pattern` with a number for its {}."""
    by_step = history.by_step
    if by_step and any(re.fullmatch(pattern.format(r"\d+"), key) for key in by_step):
        history = by_step  # The finer readings.
    keys = {key: m[1] for key in history if (m := re.fullmatch(pattern.format(r"(\d+)"), key))}
    if not keys:
        raise ValueError(
            f"This history has no {pattern.format('N')}. Pass its instrument to train, as in "
            "train(rule, data, instruments=[analysis.update_angles])."
        )
    figure, ax = axes(ax)
    for i, (key, layer) in enumerate(keys.items()):
        colour = colormaps["viridis"](0.85 * i / max(1, len(keys) - 1))
        draw(
            ax,
            history,
            key,
            f"layer {layer}",
            {"color": colour, "linestyle": DASHES[i % len(DASHES)]},
        )
    finish(ax, label or pattern.replace("_layer{}", "").replace("_", " "))
    return figure


def angles(history: History, pattern: str, label: str, ax: Axes | None) -> Figure:
    figure, ax = axes(ax)
    by_layer(history, pattern, label, ax)
    ax.axhline(90, color="grey", lw=1)
    ax.set_ylim(-3, max(100, ax.get_ylim()[1]))
    return figure


def update_angles(history: History, ax: Axes | None = None) -> Figure:
    """Below the grey line at 90°, an update goes the same way downhill as backprop's."""
    return angles(history, "angle_layer{}", "angle to backprop's update (°)", ax)


def alignment(history: History, ax: Axes | None = None) -> Figure:
    """On the grey line at 90°, the way back is unrelated to the forward weights."""
    return angles(history, "alignment_layer{}", "angle of the way back to Wᵀ (°)", ax)


def activity(history: History) -> Figure:
    figure = new_figure(10, 3)
    labels = {"activity": "mean |h|", "saturated": "fraction saturated", "dead": "fraction dead"}
    for ax, (key, label) in zip(figure.subplots(1, 3), labels.items(), strict=True):
        by_layer(history, key + "_layer{}", label, ax)
        top = max(0.05, ax.get_ylim()[1])
        ax.set_ylim(-0.03 * top, top)
    return figure


def readout(history: History, layer: int = 1, ax: Axes | None = None) -> Figure:
    """A linear readout of one layer, beside its two controls."""
    figure, ax = axes(ax)
    lines = [
        (
            f"readout_layer{layer}",
            f"layer {layer}, learnt",
            COLOURS.get(history.name, OTHERS[0]),
            "-",
        ),
        (f"frozen_layer{layer}", f"layer {layer}, frozen at random", "grey", "--"),
        ("raw", "raw inputs", "grey", ":"),
    ]
    for key, label, colour, dashes in lines:
        draw(ax, history, f"{key}_accuracy", label, {"color": colour, "linestyle": dashes})
    finish(ax, "readout's test accuracy")
    return figure
