"""A tree as boxes and lines."""

import textwrap
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb

from bagwood import _parameters
from bagwood._core import Kind
from bagwood._data.schema import NUMBERS
from bagwood._estimators.tree import Tree
from bagwood._fitting.state import state_of
from bagwood.plot._drawing import MAIN, MUTED, axes, plain, shortened

_MOST_NAMED = 3  # Categories in a box.


def tree(model: Any, *, member: int = 0, max_depth: int | None = 3, ax: Axes | None = None) -> Axes:
    """A tree, or one `member` of an ensemble, down to `max_depth`. Rows that say yes go left."""
    state = state_of(model)
    drawn = model if isinstance(model, Tree) else model.estimators_[member]
    if not isinstance(drawn, Tree):
        raise TypeError(f"The members are {type(drawn).__name__}, not bagwood's trees.")
    if max_depth is not None and _parameters.integer("max_depth", max_depth) < 0:
        _parameters.refuse("max_depth", "None or at least 0", max_depth)
    names = state.column_names()
    if hasattr(model, "estimators_features_"):
        names = names[model.estimators_features_[member]]
    places = _lay_out(drawn.tree_, max_depth)
    width, depth = (max(place[axis] for place in places.values()) + 1 for axis in (0, 1))

    ax = axes(ax, min(max(1.55 * width, 4), 80), min(0.6 + 1.25 * depth, 80))
    ax.set(
        xlim=(-0.55, width - 0.45), ylim=(depth - 0.5, -0.5), xticks=[], yticks=range(int(depth))
    )
    ax.set(xlabel="yes goes left, and no goes right", ylabel="depth")
    ax.spines[:].set_visible(False)
    box = ax.get_window_extent()
    size = min(9, 72 / ax.figure.dpi * min(box.width / width / 10.5, box.height / depth / 8))
    arrays = drawn.tree_
    for node, (x, y) in places.items():
        children = [
            child
            for child in (arrays.children_left[node], arrays.children_right[node])
            if child in places
        ]
        for child in children:
            ax.plot([x, places[child][0]], [y, y + 1], color=MUTED, linewidth=1, zorder=1)
        lines = _question(drawn, node, names) if children else []
        answer, colour = _answer(drawn, node)
        rows = arrays.n_node_samples[node]
        goes_on = ", …" if arrays.children_left[node] >= 0 and not children else ""
        lines += [*answer, f"{rows:,} row{'s' * int(rows != 1)}{goes_on}"]
        style = {"boxstyle": "round", "facecolor": colour, "edgecolor": MUTED}
        ax.text(
            x,
            y,
            "\n".join(lines),
            ha="center",
            va="center",
            fontsize=size,
            bbox=style,
            in_layout=False,
        )
    return ax


def _lay_out(arrays: Any, max_depth: int | None) -> dict[int, tuple[float, int]]:
    """The ends stand side by side, and a parent midway between its children."""
    ends: dict[int, float] = {}
    depths, waiting = {}, [(0, 0)]
    while waiting:
        node, depth = waiting.pop()
        depths[node] = depth
        if arrays.children_left[node] < 0 or depth == max_depth:
            ends[node] = float(len(ends))
        else:
            waiting += [
                (int(side[node]), depth + 1)
                for side in (arrays.children_right, arrays.children_left)
            ]
    for node in sorted(depths.keys() - ends.keys(), reverse=True):
        ends[node] = (ends[arrays.children_left[node]] + ends[arrays.children_right[node]]) / 2
    return {node: (ends[node], depth) for node, depth in depths.items()}


def _number(value: float) -> str:
    return f"{value:,.0f}" if 1e4 <= abs(value) < 1e15 else f"{value:.5g}"


def _question(model: Tree, node: int, names: Any) -> list[str]:
    feature, threshold = model.tree_.feature[node], model.tree_.threshold[node]
    column = state_of(model).signature.schema.get(feature, NUMBERS)
    if column.is_categorical:
        left = [
            f"{one:.15g}" if isinstance(one, float) else one
            for one in model.tree_.left_categories(node)
        ]
        more = f" or {len(left) - _MOST_NAMED:,} more" if len(left) > _MOST_NAMED else ""
        test = f"is {', '.join(left[:_MOST_NAMED]) or 'missing'}{more}"
    elif np.isinf(threshold):
        test = "is known" if threshold > 0 else "is missing"
    elif column.names:
        test = f"≤ {column.names[int(threshold)]}"
    elif column.kind in (Kind.timestamp, Kind.duration):
        seconds = np.timedelta64(int(threshold // 1e9), "s")
        is_date = column.kind == Kind.timestamp
        test = f"≤ {np.datetime64(0, 's') + seconds if is_date else seconds.item()}".replace(
            "T", " "
        )
    else:
        test = f"≤ {threshold:,.1f}" if 1e4 <= abs(threshold) < 1e15 else f"≤ {threshold:.5g}"
    wrapped = textwrap.wrap(f"{test}?", 26, max_lines=3, placeholder="…?", break_on_hyphens=False)
    return [shortened(names[feature], 26), *map(plain, wrapped)]


def _answer(model: Tree, node: int) -> tuple[list[str], Any]:
    """What the node predicts for the first few outputs, and a colour for the first."""
    values = model.tree_.value
    if all_classes := state_of(model).classes:
        best = values[node].argmax(axis=1)
        lines = [
            f"{shortened(classes[place], 12)}: {shares[place]:.0%}"
            for classes, place, shares in zip(all_classes[:3], best, values[node], strict=False)
        ]
        colour, strength = colormaps["tab10"](best[0] % 10), values[node, 0, best[0]] ** 2
    else:
        lines = [_number(value) for value in values[node, :3, 0]]
        low, high = np.quantile(values[:, 0, 0], [0.02, 0.98])
        colour, strength = MAIN, np.clip((values[node, 0, 0] - low) / (high - low or 1), 0, 1)
    return lines, 1 - 0.55 * strength * (1 - np.array(to_rgb(colour)))
