"""A tree as boxes and lines."""

import textwrap
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb

from bagwood import _parameters
from bagwood._estimators.ensemble import Ensemble
from bagwood._estimators.tree import Tree
from bagwood._fitting.member_list import tree_of
from bagwood._fitting.state import state_of
from bagwood._inspection.questions import Questions
from bagwood._inspection.tree_arrays import TreeArrays
from bagwood._types import Array
from bagwood.plot._drawing import MAIN, MUTED, axes, plain, shortened


def tree(model: Any, *, member: int = 0, max_depth: int | None = 3, ax: Axes | None = None) -> Axes:
    """Draw the top of a tree. Yes goes left, and each box says where missing values go.

    Parameters
    ----------
    model : fitted tree, or ensemble of trees
    member : int, default=0
        Which of an ensemble's trees to draw.
    max_depth : int or None, default=3
        The most questions on a path. None draws the whole tree.
    ax : matplotlib.axes.Axes, default=None
        Where to draw. None makes a new figure, of a size to suit the tree.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> from bagwood import DecisionTreeRegressor, plot
    >>> model = DecisionTreeRegressor().fit({"age": [20, 40]}, [1, 3])
    >>> plot.tree(model).texts[0].get_text().splitlines()[:2]
    ['age', '≤ 30?']
    """
    names = state_of(model).column_names()
    if isinstance(model, Tree):
        drawn = model
    elif isinstance(model, Ensemble):
        drawn = model.estimators_[member]
    else:
        drawn = tree_of(state_of(model), member)
    if not isinstance(drawn, Tree):
        raise TypeError(f"The members are {type(drawn).__name__}, not bagwood's trees.")
    if max_depth is not None and _parameters.integer("max_depth", max_depth) < 0:
        _parameters.refuse("max_depth", "None or at least 0", max_depth)
    if hasattr(model, "estimators_features_"):
        names = names[model.estimators_features_[member]]
    state, nodes = state_of(drawn), drawn.tree_
    questions = Questions(nodes, state.signature, names)
    positions = _lay_out(nodes, max_depth)
    width, depth = (max(position[axis] for position in positions.values()) + 1 for axis in (0, 1))

    ax = axes(ax, min(max(1.55 * width, 4), 80), min(0.6 + 1.4 * depth, 80))
    ax.set(
        xlim=(-0.55, width - 0.45), ylim=(depth - 0.5, -0.5), xticks=[], yticks=range(int(depth))
    )
    ax.set(xlabel="yes goes left, and no goes right", ylabel="depth")
    ax.spines[:].set_visible(False)
    box = ax.get_window_extent()
    size = min(9, 72 / ax.figure.dpi * min(box.width / width / 10.5, box.height / depth / 9))
    value_range = np.quantile(nodes.value[:, 0, 0], [0.02, 0.98])
    for node, (x, y) in positions.items():
        children = [nodes.children_left[node], nodes.children_right[node]]
        is_open, lines = children[0] in positions, []
        for child in children if is_open else ():
            ax.plot([x, positions[child][0]], [y, y + 1], color=MUTED, linewidth=1, zorder=1)
        if is_open:
            subject, test = questions.of(node)
            wrapped = textwrap.wrap(
                f"{test}?", 26, max_lines=3, placeholder="…?", break_on_hyphens=False
            )
            side = "left" if nodes.missing_go_to_left[node] else "right"
            lines = [
                *(shortened(line, 26) for line in subject.split("\n")),
                *map(plain, wrapped),
                f"missing goes {side}",
            ]
        answer, colour = _answer(nodes.value[node], state.classes, value_range)
        rows = nodes.n_node_samples[node]
        goes_on = ", …" if children[0] >= 0 and not is_open else ""
        text = "\n".join([*lines, *answer, f"{rows:,} row{'s' * int(rows != 1)}{goes_on}"])
        style = {"boxstyle": "round", "facecolor": colour, "edgecolor": MUTED}
        ax.text(x, y, text, ha="center", va="center", fontsize=size, bbox=style, in_layout=False)
    return ax


def _lay_out(nodes: TreeArrays, max_depth: int | None) -> dict[int, tuple[float, int]]:
    """The ends stand side by side, and a parent midway between its children."""
    across: dict[int, float] = {}
    depths, waiting = {}, [(0, 0)]
    while waiting:
        node, depth = waiting.pop()
        depths[node] = depth
        if nodes.children_left[node] < 0 or depth == max_depth:
            across[node] = float(len(across))
        else:
            sides = nodes.children_right, nodes.children_left
            waiting += [(int(side[node]), depth + 1) for side in sides]
    for node in sorted(depths.keys() - across.keys(), reverse=True):
        across[node] = (across[nodes.children_left[node]] + across[nodes.children_right[node]]) / 2
    return {node: (across[node], depth) for node, depth in depths.items()}


def _answer(values: Array, classes: list[Array], value_range: Array) -> tuple[list[str], Array]:
    """What a node predicts for the first few outputs, and a colour for the first."""
    if classes:
        best = values.argmax(axis=1)
        lines = [
            f"{shortened(labels[index], 16)}: {shares[index]:.0%}"
            for labels, index, shares in zip(classes[:3], best, values, strict=False)
        ]
        colour, strength = colormaps["tab10"](best[0] % 10), values[0, best[0]] ** 2
    else:
        lines = [f"{one:,.0f}" if 1e4 <= abs(one) < 1e15 else f"{one:.5g}" for one in values[:3, 0]]
        low, high = value_range
        colour, strength = MAIN, (values[0, 0] - low) / (high - low or 1)
    return lines, 1 - 0.55 * np.clip(strength, 0, 1) * (1 - np.array(to_rgb(colour)))
