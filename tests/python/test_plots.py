"""Every plot draws, on given axes too, with labels that stay text."""

from itertools import combinations

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
import sklearn.tree
from matplotlib.cbook import is_math_text
from matplotlib.text import Text

import bagwood
from bagwood import QuantileForestRegressor, RandomForestClassifier, plot
from common import data_for, make, table_for

ODD = r"cost_$\bad{$"

PLOTS = {
    "bootstrap": lambda model, X, y, **ax: plot.bootstrap(model, **ax),
    "new samples": lambda model, X, y, **ax: plot.bootstrap(X, **ax),
    "members": lambda model, X, y, **ax: plot.members(model, X, y, feature=ODD, **ax),
    "by prediction": lambda model, X, y, **ax: plot.members(model, X, **ax),
    "by category": lambda model, X, y, **ax: plot.members(model, X, feature="colour", **ax),
    "tree": lambda model, X, y, **ax: plot.tree(model, member=1, max_depth=4, **ax),
    "curve": plot.oob_curve,
    "importance": plot.importance,
    "impurity": lambda model, X, y, **ax: plot.importance(model, **ax),
    "variance": lambda model, X, y, **ax: plot.variance(model, X, y, label=ODD, **ax),
    "calibration": plot.calibration,
    "dependence": lambda model, X, y, **ax: plot.partial_dependence(
        model, X, ODD, kind="both", **ax
    ),
    "levels": lambda model, X, y, **ax: plot.partial_dependence(model, X, "colour", **ax),
    "map": lambda model, X, y, **ax: plot.partial_dependence(model, X, ["colour", "when"], **ax),
    "interval": lambda model, X, y, **ax: plot.interval(model, X, y, feature="when", **ax),
}


def texts_of(ax):
    ax.figure.canvas.draw()
    return [text.get_text() for text in ax.findobj(Text)]


@pytest.mark.parametrize("name", PLOTS)
@pytest.mark.parametrize("given", [False, True])
def test_a_plot_is_labelled_in_plain_text(name, given):
    kind = RandomForestClassifier if given and name != "interval" else QuantileForestRegressor
    X, y = table_for(kind())
    X = X.rename(columns={"amount": ODD})
    y = np.char.add(y, "$^^$") if kind is RandomForestClassifier else y
    own = {"ax": plt.subplots()[1]} if given else {}
    ax = PLOTS[name](kind(12, random_state=0).fit(X, y), X, y, **own)
    assert own.get("ax", ax) is ax
    assert ax.get_xlabel()
    assert ax.get_ylabel()
    assert not [text for text in texts_of(ax) if is_math_text(text) and "mathdefault" not in text]
    if name in ("members", "tree", "importance", "impurity", "dependence"):
        assert any(ODD in text.replace(r"\$", "$") for text in texts_of(ax))


def test_many_columns_and_deep_trees_stay_readable():
    X, y = data_for(RandomForestClassifier(), rows=2000, columns=100)
    model = make(RandomForestClassifier).fit(X, y)
    assert plot.importance(model, X, y).get_yticklabels()[-1].get_text() == "x0"
    for ax, labels in (
        (plot.tree(model), lambda ax: ax.texts),
        (plot.importance(model, max_features=None), lambda ax: ax.get_yticklabels()),
    ):
        ax.figure.canvas.draw()
        boxes = [text.get_window_extent() for text in labels(ax)]
        assert len(boxes) >= 11
        assert not any(first.overlaps(second) for first, second in combinations(boxes, 2))
        assert min(text.get_fontsize() for text in labels(ax)) >= 7


def test_plot_tree_takes_an_export():
    tree = bagwood.DecisionTreeClassifier(max_depth=2).fit(*data_for(RandomForestClassifier()))
    assert sum("gini" in box.get_text() for box in sklearn.tree.plot_tree(tree.to_sklearn())) == 7


def question_of(X, y):
    tree = bagwood.DecisionTreeRegressor(max_depth=1, date_parts=False).fit(
        pd.DataFrame({"x": X}), y
    )
    return plot.tree(tree).texts[0].get_text().splitlines()[1:3]


@pytest.mark.parametrize(("y", "side"), [([0, 1, 0], "left"), ([0, 1, 1], "right")])
def test_a_tree_says_where_missing_values_go(y, side):
    assert question_of([1, 2, np.nan], y) == ["≤ 1.5?", f"missing goes {side}"]


@pytest.mark.parametrize("step", ["1D", "2D", "7D"])
def test_a_tree_splits_dates_between_days(step):
    days = pd.date_range("2019-03-01", periods=200, freq=step)
    question, _ = question_of(days, np.arange(200) > 120)
    assert days[120] <= pd.Timestamp(question.strip("≤ ?")) < days[121]
    assert ":" not in question


@pytest.mark.parametrize("sign", [1, -1])
def test_a_tree_names_the_short_side_of_a_category_split(sign):
    letters = np.repeat(list("abcdefghij"), 20)
    assert question_of(letters, sign * (letters == "e"))[0] in ("is e?", "is not e?")


def test_members_stand_along_the_columns_own_order_in_few_marks():
    X, y = table_for(QuantileForestRegressor(), rows=3000)
    model = make(bagwood.RandomForestRegressor, n_estimators=3).fit(X, y)
    ax = plot.members(model, X, y, feature="size")
    assert [text.get_text() for text in ax.get_xticklabels()] == ["small", "medium", "large"]
    means = pd.Series(y).groupby(X["size"], observed=True).mean()
    np.testing.assert_allclose(ax.lines[-1].get_ydata(), means)
    for feature in (None, "amount"):
        assert len(plot.members(model, X, y, feature=feature).lines[0].get_xdata()) <= 80
    ax = plot.members(model.fit(X[["when"]], y), X[["when"]])
    assert (ax.get_xlabel(), ax.lines[0].get_xdata().dtype.kind) == ("when", "M")


def test_calibration_never_flatters_the_training_rows():
    X, _ = data_for(RandomForestClassifier(), rows=2000)
    y = np.random.default_rng(1).random(2000) < 0.5
    model = RandomForestClassifier(20, random_state=0).fit(X[:1000], y[:1000])
    for rows, title in (
        (slice(1000), "1,000 out-of-bag rows"),
        (slice(1000, None), "1,000 rows, taken to be held out"),
    ):
        ax = plot.calibration(model, X[rows], y[rows], n_bins=4)
        assert ax.get_title() == title
        np.testing.assert_allclose(ax.lines[-1].get_ydata(), 0.5, atol=0.1)
    model.set_params(class_weight="balanced").fit(X, X[:, 0] > 2.3)
    with pytest.raises(ValueError, match="of class True without a vote"):
        plot.calibration(model, X, X[:, 0] > 2.3)


def test_bootstrap_draws_only_the_samples_that_it_shows(monkeypatch):
    model = make(RandomForestClassifier, n_estimators=50).fit(*data_for(RandomForestClassifier()))
    drawn, draw = [], bagwood._core.Sampler.draw
    monkeypatch.setattr(
        bagwood._core.Sampler, "draw", lambda *own: drawn.append(own[1]) or draw(*own)
    )
    plot.bootstrap(model, n_members=3)
    assert drawn == [0, 1, 2]
