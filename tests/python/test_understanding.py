"""Out-of-bag curves, the check of the training data, and the decomposition of variance."""

import numpy as np
import pytest
import scipy.sparse as sp
from sklearn.base import clone, is_classifier
from sklearn.metrics import mean_absolute_error
from sklearn.neighbors import KNeighborsRegressor

import bagwood
from bagwood import (
    BaggingRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
    oob_curve,
    oob_permutation_importance,
    variance_decomposition,
)
from common import ENSEMBLES, data_for, make, table_for

few_votes = pytest.mark.filterwarnings("ignore:Some inputs do not have OOB")


@few_votes
@pytest.mark.parametrize(
    "model",
    [
        *(make(kind, bootstrap=True, oob_score=True) for kind in ENSEMBLES),
        make(RandomForestClassifier, oob_score=True, voting="hard", min_samples_leaf=5),
        make(RandomForestRegressor, oob_score=mean_absolute_error),
        make(BaggingRegressor, estimator=KNeighborsRegressor(), oob_score=True),
    ],
    ids=range(9),
)
@pytest.mark.parametrize(
    "extras", [{}, {"groups": np.arange(200) // 2, "sample_weight": np.arange(200) % 7 > 0}]
)
def test_the_curve_is_the_score_of_each_smaller_ensemble(model, extras):
    X, y = data_for(model)
    expected = [
        clone(model).set_params(n_estimators=count).fit(X, y, **extras).oob_score_
        for count in (1, 2, 7, 12)
    ]
    np.testing.assert_allclose(
        oob_curve(model.fit(X, y, **extras), X, y)[[0, 1, 6, 11]], expected, atol=1e-12
    )


def test_threads_layouts_and_files_change_nothing(tmp_path):
    X, y = data_for(RandomForestRegressor(), rows=9000, columns=500)
    X[:, 2] += 1e9
    extras = {"sample_weight": 1 + np.arange(len(y)) % 2, "groups": np.arange(len(y)) // 3}
    model = make(RandomForestRegressor, n_estimators=6, max_features=30, n_jobs=1).fit(
        X, y, **extras
    )
    model.save(tmp_path / "model")
    loaded = bagwood.load(tmp_path / "model").set_params(n_jobs=3)
    for function in (
        oob_curve,
        lambda *given, **more: (
            oob_permutation_importance(*given, **more, random_state=0).importances_mean
        ),
    ):
        np.testing.assert_array_equal(
            function(loaded, sp.csr_array(X), y, **extras), found := function(model, X, y)
        )
        with pytest.raises(ValueError, match="weights and groups"):
            function(loaded, X, y)
    assert found.argmax() == 0


@pytest.mark.parametrize("function", [oob_curve, oob_permutation_importance])
def test_other_data_is_refused(function):
    X, y = data_for(RandomForestClassifier())
    model = make(RandomForestClassifier).fit(X, y)
    for other in (
        (X[1:], y[1:]),
        (X[::-1], y[::-1]),
        (X[::-1], y),
        (X + 0.1, y),
        (X, y[::-1]),
        (X, y + 1),
    ):
        with pytest.raises(ValueError, match="not the training data"):
            function(model, *other)
    with pytest.raises(ValueError, match="not the training data"):
        function(model, X, y, groups=np.arange(200) // 2)
    with pytest.raises(ValueError, match="bootstrap=True"):
        function(model.set_params(bootstrap=False).fit(X, y), X, y)


def test_the_formula_matches_the_variance_over_fresh_training_sets():
    probes = data_for(RandomForestRegressor(), rows=300, seed=999)[0]
    correlations = []
    for features in (1, 5):
        model = RandomForestRegressor(40, max_features=features)
        found = variance_decomposition(
            model, *data_for(model, rows=6300), n_splits=20, random_state=0
        )
        fresh = [
            model.set_params(random_state=seed)
            .fit(*data_for(model, rows=found.n_train, seed=seed + 1))
            .predict_members(probes)
            for seed in range(40)
        ]
        observed = [
            np.var(np.array(fresh)[..., :count].mean(axis=2), axis=0, ddof=1).mean()
            for count in (1, 5, 40)
        ]
        np.testing.assert_allclose(found.ensemble_variance([1, 5, 40]), observed, rtol=0.15)
        correlations.append(found.correlation)
    assert 0 < correlations[0] < correlations[1] / 1.5


@pytest.mark.parametrize(
    "model",
    [*map(make, ENSEMBLES), make(BaggingRegressor, estimator=KNeighborsRegressor())],
    ids=range(7),
)
def test_any_ensemble_can_be_decomposed(model):
    X, y = (
        data_for(model)
        if getattr(model, "estimator", None).__class__ is KNeighborsRegressor
        else table_for(model)
    )
    y[0] = "rare" if is_classifier(model) else y[0]
    found = variance_decomposition(model, X, y, random_state=0, groups=np.arange(len(y)) // 2)
    assert 0 < found.ensemble_variance(np.inf) < found.ensemble_variance(2) < found.member_variance
    assert not hasattr(model, "n_features_in_")
