"""scikit-learn's own checks of its estimator contract."""

import pytest
from sklearn.utils.estimator_checks import parametrize_with_checks

import bagwood
from common import ENSEMBLES, TREES

ALL_ENSEMBLES = [*ENSEMBLES, bagwood.QuantileForestRegressor]
ALL_ENSEMBLES += [bagwood.ObliqueForestClassifier, bagwood.ObliqueForestRegressor]
BY_CHANCE = "Weights set each row's chance of being drawn. scikit-learn's class fails this too."


def expected_failures(estimator):
    if not getattr(estimator, "bootstrap", False):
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
    assert public == {kind.__name__ for kind in TREES + ALL_ENSEMBLES}
