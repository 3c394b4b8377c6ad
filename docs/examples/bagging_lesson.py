"""The code of docs/bagging.md. It needs pandas and matplotlib.

python docs/examples/bagging_lesson.py [folder for the figures]
"""

import sys
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, PolynomialFeatures

from bagwood import BaggingRegressor, DecisionTreeRegressor, bootstrap_sample

folder = Path(sys.argv[1] if len(sys.argv) > 1 else ".")


def curve(x):
    return x**3 - 0.5 * (x + 1) ** 2


def noisy_points(seed):
    rng = np.random.default_rng(seed)
    x = rng.uniform(-3, 3, 30)
    return pd.DataFrame({"x": x, "y": curve(x) + rng.normal(0, 4, 30)})


points = noisy_points(0)
grid = pd.DataFrame({"x": np.linspace(points.x.min(), points.x.max(), 400)})


def distance_from_curve(prediction, x=grid.x):
    return np.sqrt(np.mean((prediction - curve(x)) ** 2))


def start_plot(ax, title):
    ax.plot(grid.x, curve(grid.x), "--", color="0.4", label="true curve")
    ax.scatter(points.x, points.y, s=14, color="black", zorder=3, label="data")
    ax.set(title=title, xlabel="x", ylabel="y", ylim=(-42, 32))


def show(name, title, prediction, members=(), faintness=0.08):
    figure, ax = plt.subplots(figsize=(6.4, 3.8), layout="constrained")
    start_plot(ax, title)
    for index, member in enumerate(members):
        ax.plot(grid.x, member, color="C0", alpha=faintness, label=None if index else "members")
    ax.plot(grid.x, prediction, color="C1", linewidth=2.5, label="prediction")
    for handle in ax.legend(loc="lower right").legend_handles:
        handle.set_alpha(1)
    figure.savefig(folder / f"{name}.png")
    print(f"{title}: {distance_from_curve(prediction):.2f} from the true curve")


# One tree follows the noise.
tree = DecisionTreeRegressor(max_depth=3).fit(points[["x"]], points.y)
show("one_tree", "One tree of depth 3", tree.predict(grid))

# A bootstrap sample repeats some rows and lacks others.
samples = [bootstrap_sample(points, random_state=seed) for seed in range(3)]
figure, axes = plt.subplots(1, 3, figsize=(10, 3.4), sharey=True, layout="constrained")
for number, (ax, sample) in enumerate(zip(axes, samples, strict=True), start=1):
    times = sample.index.value_counts()
    start_plot(ax, f"Sample {number}: {len(times)} of the 30 rows")
    drawn = points.loc[times.index]
    ax.scatter(drawn.x, drawn.y, s=70 * times, alpha=0.4, label="drawn; larger if repeated")
    ax.label_outer()
axes[0].legend(loc="upper left")
figure.savefig(folder / "samples.png")

rows = bootstrap_sample(np.arange(1_000_000), random_state=0)
print(f"A sample of a million rows holds {len(np.unique(rows)) / len(rows):.1%} of them")

# Bagging by hand: a tree for each sample, and their mean.
three = [DecisionTreeRegressor(max_depth=3).fit(s[["x"]], s.y).predict(grid) for s in samples]
show("by_hand", "Three trees, averaged by hand", np.mean(three, axis=0), three, faintness=0.6)

# The same with a hundred members, and then with members that are not trees.
polynomial = make_pipeline(MinMaxScaler(), PolynomialFeatures(4), Ridge(alpha=1e-10))
for name, member in {
    "trees": DecisionTreeRegressor(max_depth=3),
    "polynomials": polynomial,
}.items():
    bag = BaggingRegressor(member, n_estimators=100, random_state=0).fit(points[["x"]], points.y)
    show(f"bagged_{name}", f"100 bagged {name}", bag.predict(grid), bag.predict_members(grid).T)
alone = polynomial.fit(points[["x"]], points.y).predict(grid)
print(f"One polynomial: {distance_from_curve(alone):.2f} from the true curve")


# One data set can be lucky, so the comparison is repeated on many.
class Polynomial(RegressorMixin, BaseEstimator):
    """The pipeline's least-squares fit, without the checks that would take most of the time."""

    def fit(self, X, y):
        self.coefficients_ = np.linalg.lstsq(np.vander(X[:, 0], 5), y, rcond=None)[0]
        return self

    def predict(self, X):
        return np.polyval(self.coefficients_, X[:, 0])


def distances_alone_and_bagged(member, seed):
    data = noisy_points(seed)
    X, y = data[["x"]].to_numpy(), data.y.to_numpy()
    xs = np.linspace(X.min(), X.max(), 400)
    models = member, BaggingRegressor(member, n_estimators=100, random_state=seed)
    return [distance_from_curve(model.fit(X, y).predict(xs[:, None]), xs) for model in models]


figure, axes = plt.subplots(1, 2, figsize=(8, 4), layout="constrained")
members = {"Trees": DecisionTreeRegressor(max_depth=3), "Polynomials": Polynomial()}
for ax, (name, member) in zip(axes, members.items(), strict=True):
    alone, bagged = np.array([distances_alone_and_bagged(member, seed) for seed in range(200)]).T
    ax.axline((1, 1), (2, 2), color="0.4", linestyle="--", label="no change")
    ax.scatter(alone, bagged, s=10, alpha=0.6, label="one data set")
    ax.set(title=name, xlabel="distance of one model", ylabel="distance of 100 bagged")
    ax.set(xlim=(0, 7), ylim=(0, max(7, bagged.max() + 0.3)))
    wins = (bagged < alone).mean()
    print(f"| {name} | {alone.mean():.2f} | {bagged.mean():.2f} | {wins:.0%} |")
axes[0].legend(loc="upper left")
figure.savefig(folder / "many_data_sets.png")

# The bootstrap on its own: how far might the mean of these 30 values be off?
means = [bootstrap_sample(points.y, random_state=seed).mean() for seed in range(2000)]
low, high = np.percentile(means, [2.5, 97.5])
print(f"The mean of y is {points.y.mean():.1f}, with a 95% interval from {low:.1f} to {high:.1f}")
print(f"Its standard error is {np.std(means):.2f}; the textbook formula gives {points.y.sem():.2f}")
