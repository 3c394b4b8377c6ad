"""scikit-learn's own checks of its estimator contract."""

import numpy as np
import pytest
from sklearn.utils.estimator_checks import parametrize_with_checks

import bagwood
from common import ENSEMBLES, TREES

ALL_ENSEMBLES = [*ENSEMBLES, bagwood.QuantileForestRegressor, bagwood.HonestForestRegressor]
ALL_ENSEMBLES += [bagwood.ObliqueForestClassifier, bagwood.ObliqueForestRegressor]
AUTO_FORESTS = [bagwood.AutoForestClassifier, bagwood.AutoForestRegressor]
ALL_ENSEMBLES += AUTO_FORESTS
ALL_ENSEMBLES += [bagwood.IsolationForest]
BY_CHANCE = "Repeating a row changes the draws. scikit-learn's forests fail this too."


class CausalForest(bagwood.CausalForest):
    """The checks give no treatment, so rows take turns."""

    def fit(self, X, y, sample_weight=None):
        rows = X.shape[0] if hasattr(X, "shape") else len(np.asarray(X))
        return super().fit(X, y, sample_weight, treatment=np.arange(rows) % 2)


class RandomSurvivalForest(bagwood.RandomSurvivalForest):
    """The checks give one column as y, so it becomes the times of events."""

    def fit(self, X, y, sample_weight=None):
        return super().fit(X, as_events(y), sample_weight)

    def score(self, X, y):
        return super().score(X, as_events(y))


def as_events(y):
    return None if y is None else [(True, abs(float(time))) for time in np.asarray(y)]


ALL_ENSEMBLES += [CausalForest, RandomSurvivalForest]


def expected_failures(estimator):
    always_draws = hasattr(estimator, "predict_std") or type(estimator) in AUTO_FORESTS
    is_isolation = isinstance(estimator, bagwood.IsolationForest)
    if not (is_isolation or getattr(estimator, "bootstrap", always_draws)):
        return {}
    return {
        "check_sample_weight_equivalence_on_dense_data": BY_CHANCE,
        "check_sample_weight_equivalence_on_sparse_data": BY_CHANCE,
    }


@pytest.mark.filterwarnings("ignore")
@parametrize_with_checks(
    [tree() for tree in TREES] + [ensemble(n_estimators=10) for ensemble in ALL_ENSEMBLES],
    expected_failed_checks=expected_failures,
    xfail_strict=True,
)
def test_check(estimator, check):
    check(estimator)


def test_every_public_estimator_is_checked():
    public = {name for name in bagwood.__all__ if hasattr(getattr(bagwood, name), "fit")}
    assert public == {kind.__name__ for kind in [*TREES, *ALL_ENSEMBLES]}
