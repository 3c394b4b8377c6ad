"""From one tree to a tuned bag to a forest, on the diabetes table of Efron and others (2004).

python docs/examples/diabetes.py FOLDER_FOR_THE_PICTURES
"""

import sys
from pathlib import Path

from sklearn.datasets import load_diabetes
from sklearn.model_selection import train_test_split

import bagwood
from bagwood import plot

folder = Path(sys.argv[1])
X, y = load_diabetes(return_X_y=True, as_frame=True, scaled=False)
X["sex"] = X["sex"].map({1: "first", 2: "second"})  # The source does not say which is which.
X_train, X_test, y_train, y_test = train_test_split(X, y.rename("progression"), random_state=1)


def save(ax, name):
    ax.figure.savefig(folder / f"{name}.png", dpi=80)


# A fully grown tree fits its own rows, and little else.
tree = bagwood.DecisionTreeRegressor(random_state=0).fit(X_train, y_train)
print(f"one tree: R² {tree.score(X_test, y_test):.2f} on held-out rows")
save(plot.tree(tree), "tree")

# Out-of-bag rows tune a bag with no cross-validation.
bags = [
    bagwood.BaggingRegressor(
        bagwood.DecisionTreeRegressor(min_samples_leaf=leaf), 300, oob_score=True, random_state=0
    ).fit(X_train, y_train)
    for leaf in (1, 5, 10, 20, 40)
]
bag = max(bags, key=lambda bag: bag.oob_score_)
leaf = bag.estimator.min_samples_leaf
print(f"the best bag has leaves of {leaf} rows, and {bag.oob_score_:.2f} out of bag:", end=" ")
print(f"{bag.score(X_test, y_test):.2f} held out")

# A forest also offers each split only a third of the columns, so its trees agree less.
forest = bagwood.QuantileForestRegressor(
    300, max_features="third", min_samples_leaf=leaf, oob_score=True, random_state=0
).fit(X_train, y_train)
print(f"forest: {forest.oob_score_:.2f} out of bag, {forest.score(X_test, y_test):.2f} held out")

curves = variances = None
for name, model in (("bag", bag), ("forest", forest)):
    curves = plot.oob_curve(model, X_train, y_train, label=name, ax=curves)
    variances = plot.variance(model, X, y, random_state=0, label=name, ax=variances)
save(curves, "oob_curve")
save(variances, "variance")
save(plot.interval(forest, X_test, y_test), "interval")
