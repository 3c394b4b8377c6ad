"""Plots of how an ensemble's members are drawn, and of what more of them give."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.ticker import MaxNLocator

from bagwood import _parameters
from bagwood._data import frames as _frames
from bagwood._fitting import provenance as _provenance
from bagwood._fitting.sampling import Sampling
from bagwood._fitting.state import state_of
from bagwood._inspection import curve as _curve
from bagwood._inspection.variance import VarianceDecomposition, variance_decomposition
from bagwood._types import Data, Seed
from bagwood.plot._drawing import axes, legend, plain


def bootstrap(
    source: Any = 30,
    *,
    n_members: int = 12,
    max_rows: int = 60,
    random_state: Seed = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw how often each member drew each row. A white cell is out of bag.

    Parameters
    ----------
    source : fitted ensemble, data or int, default=30
        An ensemble shows its own samples. Data, or a number of rows, gets new ones.
    n_members : int, default=12
        How many members to show, from the first.
    max_rows : int, default=60
        How many rows to show, from the first.
    random_state : int, RandomState or None, default=None
        Fixes new samples.
    ax : matplotlib.axes.Axes, default=None
        Where to draw. None makes a new figure.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> from bagwood import plot
    >>> plot.bootstrap(1000, random_state=0).get_title()
    'A sample leaves out 36% of the rows'
    """
    for name, count in (("n_members", n_members), ("max_rows", max_rows)):
        _parameters.integer(name, count, 1)
    if hasattr(source, "get_params"):
        if not (state := state_of(source)).task.leaves_rows_out:
            raise TypeError(f"plot.bootstrap needs each tree's sample, which {state.name} lacks.")
        provenance = state.members.provenance[:n_members]
        samples, rows = list(_provenance.samples(provenance)), provenance[0].settings.rows
    else:
        is_count = np.isscalar(source)
        rows = _parameters.integer("source", source) if is_count else _frames.count_rows(source)
        sampler = Sampling(rows, None, True).sampler(_parameters.seed(random_state))
        samples = [sampler.draw(member) for member in range(n_members)]
    counts = np.array([np.bincount(sample, minlength=rows) for sample in samples])
    ax = axes(ax, 8, 3.2)
    shades = ListedColormap(["white", "#c6dbef", "#6baed6", "#2171b5", "#08306b"])
    image = ax.imshow(counts[:, :max_rows], cmap=shades, vmin=-0.5, vmax=4.5, aspect="auto")
    bar = ax.figure.colorbar(image, ax=ax, label="times drawn")
    bar.set_ticks(range(5), labels=["0", "1", "2", "3", "4+"])
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_locator(MaxNLocator(integer=True))
    ax.set(
        xlabel="row" if rows <= max_rows else f"row (the first {max_rows} of {rows:,})",
        ylabel="member",
        title=f"A sample leaves out {(counts == 0).mean():.0%} of the rows",
    )
    return ax


def oob_curve(
    source: Any,
    X: Data = None,
    y: Data = None,
    *,
    label: str | None = None,
    ax: Axes | None = None,
    **params: Any,
) -> Axes:
    """Draw the out-of-bag score as members are added.

    Parameters
    ----------
    source : fitted ensemble, or the result of `bagwood.oob_curve`
    X, y : the training data, default=None
        An ensemble needs them.
    label : str, default=None
        The curve's name in a legend, to compare several.
    ax : matplotlib.axes.Axes, default=None
        Where to draw. None makes a new figure.
    **params
        For `bagwood.oob_curve`, such as `scoring`.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from bagwood import RandomForestClassifier, plot
    >>> X, y = load_wine(return_X_y=True)
    >>> plot.oob_curve(RandomForestClassifier().fit(X, y), X, y).get_ylabel()
    'out-of-bag accuracy'
    """
    name = "score"
    if hasattr(source, "get_params"):
        name = _curve.curve_metric(source, params.get("scoring")).name
        source = _curve.oob_curve(source, X, y, **params)
    ax = axes(ax)
    ax.plot(np.arange(1, len(source) + 1), source, label=plain(label) if label else None)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    ax.set(xlabel="members", ylabel=f"out-of-bag {plain(name)}")
    if label:
        legend(ax)
    return ax


def variance(
    source: Any,
    X: Data = None,
    y: Data = None,
    *,
    max_members: int = 200,
    label: str | None = None,
    ax: Axes | None = None,
    **params: Any,
) -> Axes:
    """Draw the variance of an ensemble as members are added, and the floor that correlation sets.

    Parameters
    ----------
    source : ensemble, or the result of `bagwood.variance_decomposition`
        An ensemble need not be fitted.
    X, y : the data, default=None
        An ensemble needs them.
    max_members : int, default=200
        Where the curve ends.
    label : str, default=None
        The curve's name in the legend, to compare several.
    ax : matplotlib.axes.Axes, default=None
        Where to draw. None makes a new figure.
    **params
        For `bagwood.variance_decomposition`.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from bagwood import RandomForestRegressor, plot
    >>> plot.variance(RandomForestRegressor(20), *load_diabetes(return_X_y=True)).get_xlabel()
    'members'
    """
    if not isinstance(source, VarianceDecomposition):
        source = variance_decomposition(source, X, y, **params)
    ax = axes(ax)
    counts = np.arange(1, max_members + 1)
    name = f"\N{GREEK SMALL LETTER RHO} = {source.correlation:.3f}"
    [line] = ax.semilogx(
        counts, source.ensemble_variance(counts), label=f"{plain(label)}: {name}" if label else name
    )
    ax.axhline(source.ensemble_variance(np.inf), color=line.get_color(), linestyle=":")
    ax.xaxis.set_major_formatter("{x:g}")
    ax.autoscale()
    ax.set(
        xlabel="members",
        ylabel=f"variance over training sets of {source.n_train:,} rows",
        ylim=(0, None),
    )
    legend(ax)
    return ax
