"""Survival curves."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from bagwood import _core, _parameters
from bagwood._data import frames as _frames
from bagwood._data.times import read_times
from bagwood._fitting.state import state_of
from bagwood._types import Data
from bagwood.plot._drawing import axes, shortened

_MOST_STEPS = 1000


def survival(
    model: Any,
    X: Data,
    times: Data = None,
    *,
    labels: Data = None,
    max_rows: int = 10,
    ax: Axes | None = None,
) -> Axes:
    """Draw the predicted survival curves of some rows.

    Parameters
    ----------
    model : RandomSurvivalForest
        A fitted model.
    X : array, sparse matrix or frame of shape (n_rows, n_features)
        The rows, each of which gets a curve.
    times : array-like of shape (n_times,), default=None
        Where the curves step. None is from 0 to the last training event.
    labels : array-like of shape (n_rows,), default=None
        The curves' names. None takes a pandas frame's index, or else numbers the rows.
    max_rows : int, default=10
        Only this many of the first rows are drawn.
    ax : matplotlib.axes.Axes, default=None
        Where to draw. None makes a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes, with a line for each row.

    Examples
    --------
    >>> import bagwood
    >>> X, y = [[0], [0], [0], [1], [1], [1]], [(True, time) for time in range(1, 7)]
    >>> model = bagwood.RandomSurvivalForest(bootstrap=False).fit(X, y)
    >>> len(bagwood.plot.survival(model, [[0], [1]], labels=["treated", "untreated"]).lines)
    2
    """
    state = state_of(model)
    if not hasattr(model, "predict_survival"):
        raise TypeError(f"plot.survival needs a RandomSurvivalForest, got a {state.name}.")
    _parameters.integer("max_rows", max_rows, 1)
    rows, unit = _frames.count_rows(X), state.results.get("time_unit_")
    if labels is None:
        has_index = _frames.library_of(X) == "pandas"
        labels = [f"row {name}" for name in (X.index if has_index else range(rows))[:max_rows]]
    elif len(labels) != rows:
        _parameters.refuse("labels", f"a name for each of the {rows} rows of X", labels)
    if times is None:
        steps = np.append(0, _core.event_times(state.forest))
        times = steps[np.linspace(0, len(steps) - 1, min(len(steps), _MOST_STEPS)).astype(int)]
    along = np.sort(read_times(times, takes_durations=unit is not None))
    shown = X if rows <= max_rows else _frames.take_rows(X, np.arange(max_rows))
    curves = model.predict_survival(shown, along)

    ax = axes(ax)
    names = [shortened(label, 40) for label in list(labels)[:max_rows]]
    lines = [ax.step(along, curve, where="post")[0] for curve in curves]
    ax.legend(lines, names, frameon=False)
    ax.set(xlabel=unit or "time", ylabel="chance of no event yet", ylim=(0, 1.02))
    if rows > max_rows:
        ax.set_title(f"The first {max_rows} of {rows:,} rows")
    return ax
