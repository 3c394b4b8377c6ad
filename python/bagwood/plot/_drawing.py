"""What the plots share."""

import re
from collections.abc import Sequence
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.ticker import FuncFormatter, MaxNLocator

from bagwood._fitting.state import FittedState
from bagwood._inspection.columns import ReadColumn, readable
from bagwood._inspection.shapley import class_position
from bagwood._types import Array

MAIN = "#2171b5"
ACCENT = "#d94801"
MUTED = "#969696"

MOST_LEVELS = 20  # Categories along an axis.

_SECONDS_IN = {"days": 86_400, "hours": 3_600, "minutes": 60, "seconds": 1}


def axes(given: Axes | None, width: float = 7, height: float = 4.2) -> Axes:
    if given is not None:
        return given
    return plt.subplots(figsize=(width, height), layout="constrained")[1]


def plain(text: object) -> str:
    """Users' text on one line, so that Matplotlib takes none of it for mathematics."""
    line = re.sub(r"[\x00-\x1f\x7f\ud800-\udfff\ufffe\uffff]", " ", str(text))
    if plt.rcParams["text.usetex"]:
        return re.sub(r"[\\$_%&#{}^~]", lambda found: rf"\symbol{{{ord(found[0])}}}", line)
    return line.replace("$", r"\$") if plt.rcParams["text.parse_math"] else line


def shortened(text: object, most: int) -> str:
    """Long names often differ only at one end, so it is the middle that goes."""
    whole, tail = str(text), most // 3
    return plain(whole if len(whole) <= most else f"{whole[: most - tail - 1]}…{whole[-tail:]}")


def legend(ax: Axes, **style: Any) -> None:
    """Matplotlib would leave out a user's label that starts with an underscore."""
    handles = [one for one in (*ax.lines, *ax.collections) if str(one.get_label())[:6] != "_child"]
    handles = [one for one in handles if one.get_label() != "_nolegend_"]
    drawn = ax.legend(handles, [" "] * len(handles), **style)
    for text, handle in zip(drawn.get_texts(), handles, strict=True):
        text.set_text(str(handle.get_label()))


def shown_output(state: FittedState, label: Any) -> tuple[int, str]:
    """Which number of a prediction to draw, and its name. A classifier's default is the last."""
    if state.outputs > 1:
        raise ValueError(f"This plot is for one output, but the model has {state.outputs}.")
    if label is None and not state.classes:
        return 0, "prediction"
    position = -1 if label is None else class_position(state, label)
    return position, f"probability of {shortened(state.classes[0][position], 30)}"


def commonest_levels(column: ReadColumn, most: int = MOST_LEVELS) -> Array:
    """The cells of the most frequent categories, in the column's own order."""
    levels, counts = np.unique(column.known, return_counts=True)
    return np.asarray(levels[np.sort(np.argsort(-counts, kind="stable")[:most])])


def level_names(column: ReadColumn, levels: Array) -> list[str]:
    names = readable(column.reading, levels).tolist()
    return [f"{name:.15g}" if isinstance(name, float) else shortened(name, 24) for name in names]


def column_title(column: ReadColumn, name: object, levels: Array | None = None) -> str:
    """A column's name, with its unit of time, or with how many of its categories are shown."""
    title = shortened(name, 50)
    if column.is_duration:
        return f"{title} ({_unit_of(column)})"
    if levels is not None and (count := len(np.unique(column.known))) > len(levels):
        return f"{title} ({len(levels)} commonest of {count:,})"
    return title


def coordinates(column: ReadColumn, cells: Array) -> Array:
    """Ordered cells as Matplotlib takes them."""
    if column.is_duration:
        return cells / (1e9 * _SECONDS_IN[_unit_of(column)])
    return readable(column.reading, cells) if column.is_time else cells.astype(np.float64)


def format_axis(axis: Axis, column: ReadColumn) -> None:
    """Give an axis of an ordered column ticks that do not run into each other."""
    if column.is_time and not column.is_duration:
        locator = AutoDateLocator(minticks=3, maxticks=7)  # type: ignore[no-untyped-call]
        axis.set_major_locator(locator)
        axis.set_major_formatter(ConciseDateFormatter(locator))  # type: ignore[no-untyped-call]
    else:
        axis.set_major_locator(MaxNLocator(5, steps=[1, 2, 2.5, 5, 10]))
        abbreviate(axis)


def abbreviate(axis: Axis) -> None:
    """Write large numbers as 200k and 1.5M, and not as an exponent in a corner."""
    low, high = axis.get_data_interval()
    if 5e4 <= high - low < 1e12 and max(abs(low), abs(high)) < 100 * (high - low):
        axis.set_major_formatter(FuncFormatter(_short_number))


def name_ticks(ax: Axes, names: Sequence[str]) -> None:
    """Put names at 0, 1, 2 and so on along the bottom, slanted if they would touch."""
    room = ax.get_window_extent().width / ax.figure.dpi * 11  # In letters.
    is_tight = max(map(len, names)) * len(names) > room
    style: dict[str, Any] = {"rotation": 40, "ha": "right", "rotation_mode": "anchor"}
    ax.set_xticks(range(len(names)), names, **(style if is_tight else {}))


def _short_number(value: float, _position: int) -> str:
    for size, suffix in ((1e9, "bn"), (1e6, "M"), (1e3, "k")):
        if abs(value) >= size:
            return f"{value / size:g}{suffix}"
    return f"{value:g}"


def _unit_of(column: ReadColumn) -> str:
    longest = np.abs(column.known / 1e9).max(initial=0)
    return next((unit for unit, size in _SECONDS_IN.items() if longest >= 3 * size), "seconds")
