"""The columns that matter most, as bars."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from bagwood._fitting.state import state_of
from bagwood._inspection.importance import oob_permutation_importance
from bagwood._types import Data
from bagwood.plot._drawing import MAIN, axes, plain, shortened


def importance(
    source: Any,
    X: Data = None,
    y: Data = None,
    *,
    max_features: int | None = 20,
    ax: Axes | None = None,
    **params: Any,
) -> Axes:
    """Draw the most important columns, with error bars of 1.96 standard errors.

    Parameters
    ----------
    source : fitted model, or the result of `bagwood.oob_permutation_importance`
    X, y : the training data, default=None
        Without them, a model shows its `feature_importances_`, which have no error bars.
    max_features : int or None, default=20
        How many columns to show. None is all.
    ax : matplotlib.axes.Axes, default=None
        Where to draw. None makes a new figure.
    **params
        For `bagwood.oob_permutation_importance`, such as `scoring` and `features`.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from bagwood import RandomForestClassifier, plot
    >>> X, y = load_iris(return_X_y=True, as_frame=True)
    >>> ax = plot.importance(RandomForestClassifier().fit(X, y), X, y)
    >>> ax.get_yticklabels()[-1].get_text()[:5]
    'petal'
    """
    if hasattr(source, "get_params") and X is None:
        means, errors, names = source.feature_importances_, None, state_of(source).column_names()
        meaning = "share of the decrease in impurity"
    else:
        if hasattr(source, "get_params"):
            source = oob_permutation_importance(source, X, y, **params)
        means, errors, names = source.importances_mean, source.importances_std, source.feature_names
        measure = plain(getattr(source, "measure", "fall in score"))
        meaning = f"{measure} when shuffled\n(bars: ±1.96 standard errors, 95%)"
    shown = np.argsort(-means, kind="stable")[:max_features][::-1]
    ax = axes(ax, 7, 1.4 + 0.24 * len(shown))
    spread = None if errors is None else 1.96 * errors[shown]
    ax.barh(range(len(shown)), means[shown], xerr=spread, color=MAIN, error_kw={"linewidth": 1})
    ax.set_yticks(range(len(shown)), [shortened(names[index], 36) for index in shown])
    ax.axvline(0, color="black", linewidth=0.8)
    ax.locator_params(axis="x", nbins=5)
    title = (
        "column" if len(shown) == len(means) else f"the top {len(shown)} of {len(means):,} columns"
    )
    ax.set(xlabel=meaning, ylabel=title, ylim=(-0.7, len(shown) - 0.3))
    return ax
