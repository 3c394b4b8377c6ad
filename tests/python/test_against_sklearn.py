"""scikit-learn as the oracle: the same trees where no tie decides, and forests as good."""

import inspect

import numpy as np
import pytest
import sklearn.ensemble
import sklearn.tree
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.base import is_classifier
from sklearn.datasets import load_diabetes, load_digits, make_friedman1
from sklearn.model_selection import train_test_split

import bagwood
from common import ENSEMBLES, ESTIMATORS, data_for

CRITERIA = ["gini", "entropy", "squared_error", "poisson", "absolute_error"]


def peer_of(kind):
    return getattr(sklearn.tree, kind.__name__, None) or getattr(sklearn.ensemble, kind.__name__)


def pair_of_trees(criterion, **parameters):
    is_class = criterion in ("gini", "entropy")
    kind = bagwood.DecisionTreeClassifier if is_class else bagwood.DecisionTreeRegressor
    return (k(criterion=criterion, random_state=0, **parameters) for k in (kind, peer_of(kind)))


def risk(tree, node):
    return tree.impurity[node] * tree.weighted_n_node_samples[node]


def count_equal_nodes(ours, theirs, a=0, b=0):
    """Walks both trees, and stops where they choose different splits that are equally good."""
    assert ours.n_node_samples[a] == theirs.n_node_samples[b]
    np.testing.assert_allclose(ours.value[a], theirs.value[b], rtol=1e-9, atol=1e-12)
    np.testing.assert_allclose(risk(ours, a), risk(theirs, b), rtol=1e-7, atol=1e-9)
    if ours.children_left[a] < 0:
        assert theirs.children_left[b] < 0 or risk(theirs, b) < 1e-9
        return 1
    assert theirs.children_left[b] >= 0
    sides = [(t.children_left[n], t.children_right[n]) for t, n in ((ours, a), (theirs, b))]
    risks = [
        sum(risk(t, child) for child in side) for t, side in zip((ours, theirs), sides, strict=True)
    ]
    np.testing.assert_allclose(*risks, rtol=1e-7, atol=1e-9)
    same = ours.feature[a] == theirs.feature[b] and np.isclose(
        ours.threshold[a], theirs.threshold[b], 1e-6
    )
    if not same or ours.n_node_samples[sides[0][0]] != theirs.n_node_samples[sides[1][0]]:
        return 1
    return 1 + sum(
        count_equal_nodes(ours, theirs, *children) for children in zip(*sides, strict=True)
    )


@settings(max_examples=120, derandomize=True, deadline=None, database=None)
@given(
    criterion=st.sampled_from(CRITERIA),
    seed=st.integers(0, 2**16),
    weighted=st.booleans(),
    outputs=st.sampled_from([1, 1, 2]),
    missing=st.booleans(),
    limits=st.fixed_dictionaries(
        {},
        optional={
            "max_depth": st.integers(1, 6),
            "min_samples_leaf": st.integers(1, 9) | st.just(0.03),
            "min_samples_split": st.integers(2, 30) | st.just(0.1),
            "min_weight_fraction_leaf": st.just(0.0317),
            "min_impurity_decrease": st.just(0.00317),
        },
    ),
)
def test_the_same_tree(criterion, seed, weighted, outputs, missing, limits):
    ours, theirs = pair_of_trees(criterion, **limits)
    X, y = data_for(ours, seed=seed)
    rng = np.random.default_rng(seed)
    y = np.exp(y / 2) if criterion == "poisson" else y
    y = y if outputs == 1 else np.column_stack([y, np.roll(y, 1)])
    if missing:
        X[rng.random(X.shape) < 0.1] = np.nan
    weights = rng.uniform(0.1, 3, len(X)) if weighted else None
    count_equal_nodes(ours.fit(X, y, weights).tree_, theirs.fit(X, y, weights).tree_)


@pytest.mark.parametrize("criterion", CRITERIA)
@pytest.mark.parametrize(
    "limit",
    [{}, {"max_leaf_nodes": 9}, {"ccp_alpha": 0.01}, {"monotonic_cst": [1, 0, -1, 0, 0]}],
    ids=str,
)
def test_the_same_predictions_importances_and_paths(criterion, limit):
    ours, theirs = pair_of_trees(criterion, min_samples_leaf=15, max_depth=4, **limit)
    X, y = data_for(ours, rows=600, classes=2)
    y = np.exp(y / 2) if criterion == "poisson" else y
    if is_classifier(ours):
        y = np.where(np.random.default_rng(0).random(600) < 0.2, 1 - y, y)
    weights = np.random.default_rng(1).uniform(0.5, 2, len(X))
    ours.fit(X, y, weights)
    theirs.fit(X, y, weights)
    new = data_for(ours, seed=1)[0]
    np.testing.assert_allclose(ours.predict(new), theirs.predict(new), rtol=1e-9)
    np.testing.assert_allclose(ours.feature_importances_, theirs.feature_importances_, atol=1e-9)
    assert (ours.get_depth(), ours.get_n_leaves()) == (theirs.get_depth(), theirs.get_n_leaves())
    if "max_leaf_nodes" not in limit:  # There scikit-learn numbers the nodes as they were made.
        assert count_equal_nodes(ours.tree_, theirs.tree_) == ours.tree_.node_count
        np.testing.assert_array_equal(ours.apply(new), theirs.apply(new))
        assert (ours.decision_path(new) != theirs.decision_path(new)).nnz == 0


@pytest.mark.parametrize("criterion", ["squared_error", "poisson"])
def test_the_same_pruning_path(criterion):
    ours, theirs = pair_of_trees(criterion, min_samples_leaf=4)
    X, y = data_for(ours)
    found, expected = (tree.cost_complexity_pruning_path(X, np.exp(y)) for tree in (ours, theirs))
    np.testing.assert_allclose(found.ccp_alphas, expected.ccp_alphas, rtol=1e-6)
    np.testing.assert_allclose(found.impurities, expected.impurities, rtol=1e-6)


@pytest.mark.parametrize("kind", ENSEMBLES)
def test_ensembles_score_alike_within_noise(kind):
    if is_classifier(kind()):
        X, y = load_digits(return_X_y=True)
        order = np.random.default_rng(0).permutation(len(y))
        X, y = X[order], y[order]
    else:
        X, y = make_friedman1(1800, noise=1, random_state=0)
    scores = {}
    for library in (kind, peer_of(kind)):
        models = [
            library(n_estimators=30, bootstrap=True, oob_score=True, random_state=seed).fit(
                X[:400], y[:400]
            )
            for seed in range(6)
        ]
        scores[library] = np.array([(m.score(X[400:], y[400:]), m.oob_score_) for m in models])
    ours, theirs = scores.values()
    error = np.sqrt((ours.var(axis=0, ddof=1) + theirs.var(axis=0, ddof=1)) / 6)
    assert (abs(ours.mean(axis=0) - theirs.mean(axis=0)) < 4 * error).all()


@pytest.mark.parametrize("kind", ESTIMATORS)
def test_the_same_parameters_methods_and_attributes(kind):
    ours, theirs = (inspect.signature(k).parameters for k in (kind, peer_of(kind)))
    assert set(ours) - set(theirs) <= {"voting", "categorical_features", "date_parts"}
    for name, parameter in theirs.items():
        assert ours[name].kind == parameter.kind
        assert name == "categorical_features" or ours[name].default == parameter.default

    extra = {"bootstrap": True, "oob_score": True, "n_estimators": 40} if kind in ENSEMBLES else {}
    ours, theirs = (
        k(random_state=0, **extra).fit(*data_for(kind())) for k in (kind, peer_of(kind))
    )
    public = {name for name in dir(theirs) if not name.startswith("_") and hasattr(theirs, name)}
    inherited_but_unused = {"class_weight", "estimator_params"}
    assert {name for name in public if not hasattr(ours, name)} <= inherited_but_unused


def test_a_bags_scores_in_and_out_of_bag_are_scikit_learns_over_many_seeds():
    """Its test_oob_score_regression bounds their gap for one seed, which a tenth of seeds miss."""
    X, X_test, y, y_test = train_test_split(*load_diabetes(return_X_y=True), random_state=0)

    def scores(kind, seeds):
        bags = (
            kind(None, 50, oob_score=True, random_state=seed).fit(X, y) for seed in range(seeds)
        )
        return np.array([(bag.oob_score_, bag.score(X_test, y_test)) for bag in bags])

    ours = scores(bagwood.BaggingRegressor, 100)
    theirs = scores(sklearn.ensemble.BaggingRegressor, 12)
    standard_error = ours.std(axis=0) * np.sqrt(1 / len(ours) + 1 / len(theirs))
    assert (abs(ours.mean(axis=0) - theirs.mean(axis=0)) < 3 * standard_error).all()
