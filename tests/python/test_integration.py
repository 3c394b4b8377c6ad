"""Inside scikit-learn's other tools."""

import matplotlib
import numpy as np
import pytest
import sklearn
from sklearn.base import is_classifier
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import (
    AdaBoostClassifier,
    AdaBoostRegressor,
    StackingClassifier,
    StackingRegressor,
)
from sklearn.feature_selection import RFE, SelectFromModel
from sklearn.inspection import PartialDependenceDisplay, permutation_importance
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_val_predict, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from bagwood import BaggingRegressor, DecisionTreeRegressor, RandomForestRegressor
from common import ESTIMATORS, FORESTS, TREES, data_for, make

matplotlib.use("agg")


@pytest.mark.parametrize("kind", ESTIMATORS)
def test_as_a_part_of_other_estimators(kind):
    model = make(kind)
    X, y = data_for(model, rows=300, classes=2)
    if is_classifier(model):
        wrappers = [
            CalibratedClassifierCV(model),
            StackingClassifier([("m", model)]),
            AdaBoostClassifier(model, n_estimators=3),
        ]
    else:
        wrappers = [
            StackingRegressor([("m", model)]),
            AdaBoostRegressor(model, n_estimators=3, random_state=0),
        ]
    for wrapper in [*wrappers, make_pipeline(StandardScaler(), model)]:
        assert wrapper.fit(X, y).score(X, y) > 0.7
    assert np.corrcoef(cross_val_predict(model, X, y), y)[0, 1] > 0.3


@pytest.mark.parametrize("kind", ESTIMATORS)
def test_inspection(kind):
    X, y = data_for(kind(), classes=2)
    model = make(kind).fit(X, y)
    assert (
        permutation_importance(model, X, y, n_repeats=2, random_state=0).importances_mean.argmax()
        == 0
    )
    display = PartialDependenceDisplay.from_estimator(model, X, [0], grid_resolution=5)
    matplotlib.pyplot.close(display.figure_)
    curve = display.pd_results[0].average[0]
    assert curve[-1] > curve[0]
    if kind in TREES + FORESTS:
        assert SelectFromModel(model).fit(X, y).get_support()[0]
        assert RFE(model, n_features_to_select=2).fit(X, y).support_[0]


def test_a_search_tunes_a_bags_member():
    X, y = data_for(BaggingRegressor())
    bag = make(BaggingRegressor, estimator=DecisionTreeRegressor())
    search = GridSearchCV(bag, {"estimator__max_depth": [1, 5]}, n_jobs=2).fit(X, y)
    assert search.best_estimator_[0].get_depth() == 5


def test_groups_reach_a_forest_only_on_request():
    X, y = data_for(RandomForestRegressor())
    groups = np.arange(200) // 4

    def draws_groups(forest):
        result = cross_validate(
            forest, X, y, cv=GroupKFold(2), params={"groups": groups}, return_estimator=True
        )
        counts = np.bincount(result["estimator"][0].estimators_samples_[0], minlength=100)
        return (counts.reshape(-1, 4) == counts[::4, None]).all()

    with sklearn.config_context(enable_metadata_routing=True):
        assert not draws_groups(make(RandomForestRegressor))
        assert draws_groups(make(RandomForestRegressor).set_fit_request(groups=True))
