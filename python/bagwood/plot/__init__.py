"""Pictures of models. They need bagwood's extra `plot`.

Each function draws on `ax`, or on a new figure, and returns the Axes.
"""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.ticker import MaxNLocator

from bagwood import _parameters
from bagwood._data.features import Features
from bagwood._fitting import provenance as _provenance
from bagwood._fitting.sampling import Sampling
from bagwood._fitting.state import FittedState, state_of, task_of
from bagwood._inspection import out_of_bag as _explain
from bagwood._inspection.variance import VarianceDecomposition, variance_decomposition
from bagwood._types import Data, Seed
from bagwood.plot._drawing import ACCENT, MAIN, axes, plain, shortened
from bagwood.plot._tree import tree

__all__ = ["bootstrap", "importance", "interval", "members", "oob_curve", "tree", "variance"]


def bootstrap(
    source: Any = 30,
    *,
    n_members: int = 12,
    max_rows: int = 60,
    random_state: Seed = None,
    ax: Axes | None = None,
) -> Axes:
    """How often each member drew each row. A white cell is out of bag.

    `source` is a fitted ensemble, or data or a number of rows from which to draw new samples.
    """
    if hasattr(source, "get_params"):
        provenance = state_of(source).members.provenance[:n_members]
        samples, rows = list(_provenance.samples(provenance)), provenance[0].settings.rows
    else:
        rows = _parameters.integer("source", source) if np.ndim(source) == 0 else len(source)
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


def members(
    model: Any,
    X: Data,
    y: Data = None,
    *,
    feature: Any = None,
    label: Any = None,
    max_members: int = 50,
    ax: Axes | None = None,
) -> Axes:
    """Each member's prediction for the rows of X, and the ensemble's.

    With one column, or a `feature` (a name or position), the rows stand along it, and otherwise in
    the order of their predictions. A classifier shows the probability of `label`, by default its
    last class.
    """
    state = state_of(model)
    _refuse_several_outputs(state)
    each, truth, name = model.predict_members(X), None if y is None else np.ravel(y), "prediction"
    if state.classes:
        classes = model.classes_.tolist()
        if label is not None and label not in classes:
            _parameters.refuse("label", f"one of {classes}", label)
        place = -1 if label is None else classes.index(label)
        each, name = each[..., place], f"probability of {plain(classes[place])}"
        truth = None if truth is None else truth == model.classes_[place]
        mean = model.predict_proba(X)[:, place]
    else:
        mean = model.predict(X)
    along, order, axis = _along(model, X, feature, mean)
    ax = axes(ax)
    if truth is not None:
        ax.plot(along, truth[order], ".", color="black", markersize=3, alpha=0.5, label="observed")
    is_curve = model.n_features_in_ == 1
    style: dict[str, Any] = (
        {"linewidth": 0.6} if is_curve else {"linestyle": "", "marker": ".", "markersize": 2}
    )
    ax.plot(along, each[order, :max_members], color=MAIN, alpha=0.25, zorder=1, **style)[
        0
    ].set_label("members")
    is_line = is_curve or feature is None
    ax.plot(
        along, mean[order], "-" if is_line else ".", color=ACCENT, linewidth=2, label="ensemble"
    )
    ax.set(xlabel=axis, ylabel=name)
    ax.legend(markerscale=3)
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
    """The out-of-bag score as members are added.

    `source` is what `bagwood.oob_curve` gave, or a model, with the arguments for that function.
    """
    name = "score"
    if hasattr(source, "get_params"):
        if not callable(getattr(source, "oob_score", None)):
            name = task_of(source).score_name
        source = _explain.oob_curve(source, X, y, **params)
    ax = axes(ax)
    ax.plot(np.arange(1, len(source) + 1), source, label=plain(label) if label else None)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    ax.set(xlabel="members", ylabel=f"out-of-bag {name}")
    if label:
        ax.legend()
    return ax


def importance(
    source: Any,
    X: Data = None,
    y: Data = None,
    *,
    max_features: int | None = 20,
    ax: Axes | None = None,
    **params: Any,
) -> Axes:
    """The most important columns, with bars of two standard errors.

    `source` is what `oob_permutation_importance` gave, or a model, with the arguments for that
    function. A model with no data shows its `feature_importances_`.
    """
    if hasattr(source, "get_params") and X is None:
        means, errors, names = source.feature_importances_, None, state_of(source).column_names()
        meaning = "share of the decrease in impurity"
    else:
        if hasattr(source, "get_params"):
            source = _explain.oob_permutation_importance(source, X, y, **params)
        means, errors, names = source.importances_mean, source.importances_std, source.feature_names
        meaning = "fall in a tree's out-of-bag score when shuffled"
    shown = np.argsort(-means, kind="stable")[:max_features][::-1]
    ax = axes(ax, 7, 1.3 + 0.24 * len(shown))
    spread = None if errors is None else 2 * errors[shown]
    ax.barh(range(len(shown)), means[shown], xerr=spread, color=MAIN, error_kw={"linewidth": 1})
    ax.set_yticks(range(len(shown)), [shortened(names[place], 40) for place in shown])
    ax.axvline(0, color="black", linewidth=0.8)
    ax.set(
        xlabel=meaning,
        ylabel="column"
        if len(shown) == len(means)
        else f"the top {len(shown)} of {len(means)} columns",
        ylim=(-0.7, len(shown) - 0.3),
    )
    return ax


def interval(
    model: Any,
    X: Data,
    y: Data = None,
    *,
    coverage: float = 0.9,
    feature: Any = None,
    max_rows: int = 300,
    ax: Axes | None = None,
) -> Axes:
    """A `QuantileForestRegressor`'s intervals, with the rows placed as in `members`.

    At most `max_rows` are drawn, evenly spaced. The title counts them all.
    """
    (low, high), mean = model.predict_interval(X, coverage).T, model.predict(X)
    along, order, axis = _along(model, X, feature, mean)
    shown = slice(None, None, -(-len(order) // max_rows) or 1)
    along, rows = along[shown], order[shown]
    ax = axes(ax)
    band = f"{100 * coverage:g}% interval"
    if model.n_features_in_ == 1:
        ax.fill_between(
            along, low[rows], high[rows], color=MAIN, alpha=0.3, linewidth=0, label=band
        )
    else:
        ax.vlines(along, low[rows], high[rows], color=MAIN, alpha=0.35, label=band)
    is_line = model.n_features_in_ == 1 or feature is None
    ax.plot(along, mean[rows], "-" if is_line else "_", color=MAIN, label="prediction")
    if y is not None:
        truth = np.ravel(y)
        is_covered = (low <= truth) & (truth <= high)
        for chosen, colour, name in (
            (is_covered, "black", "inside"),
            (~is_covered, ACCENT, "outside"),
        ):
            ax.plot(
                along[chosen[rows]],
                truth[rows][chosen[rows]],
                ".",
                color=colour,
                markersize=4,
                label=name,
            )
        ax.set_title(f"The intervals hold {is_covered.mean():.1%} of {len(truth):,} rows")
    ax.set(xlabel=axis, ylabel=plain(getattr(y, "name", None) or "target"))
    ax.legend()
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
    """The variance of an ensemble as members are added, and the floor that correlation sets.

    `source` is what `variance_decomposition` gave, or an estimator, with the arguments for that.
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
    ax.legend()
    return ax


def _refuse_several_outputs(state: FittedState) -> None:
    if state.outputs > 1:
        raise ValueError(f"This plot is for one output, but the model has {state.outputs}.")


def _along(model: Any, X: Data, feature: Any, predictions: Any) -> tuple[Any, Any, str]:
    """The rows' places on the horizontal axis, the rows in that order, and the axis's label."""
    state = state_of(model)
    if feature is None and (model.n_features_in_ > 1 or state.signature.schema):
        order = np.argsort(predictions, kind="stable")
        return np.arange(len(order)), order, "rows, in the order of their predictions"
    names = state.column_names().tolist()
    position = names.index(feature) if feature in names else feature or 0
    if position not in range(len(names)):
        _parameters.refuse("feature", "the name or position of a column", feature)
    features = Features.matching(X, state.signature.labels, len(names), {}, "the model")
    values = np.asarray(features.take_columns(np.array([position]))).ravel()
    if state.signature.schema.get(position) and state.signature.schema[position].names:
        values = np.array([plain(value) for value in values])
    order = np.argsort(values, kind="stable")
    return values[order], order, plain(names[position])
