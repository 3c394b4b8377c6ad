"""Every plot draws, on given axes too, with labels that stay text."""

from itertools import combinations

import matplotlib.pyplot as plt
import numpy as np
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
    if name in ("members", "tree", "importance", "impurity"):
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
