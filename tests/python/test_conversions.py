"""Models from and to scikit-learn, and to ONNX, against those libraries themselves."""

import numpy as np
import pandas as pd
import pytest
import sklearn.ensemble
import sklearn.tree
import treelite
from sklearn.base import is_classifier
from sklearn.linear_model import Ridge

import bagwood
from bagwood import (
    DecisionTreeClassifier,
    RandomForestClassifier,
    RandomForestRegressor,
    Scorer,
    from_sklearn,
)
from common import BAGS, ENSEMBLES, ESTIMATORS, FORESTS, TREES, data_for, make, scores_of, trees_of
from onnx_runs import run_onnx

has_categories = pytest.mark.skipif(
    "categorical_features" not in sklearn.tree.DecisionTreeRegressor().get_params(),
    reason="needs scikit-learn 1.10",
)


def theirs(kind, **parameters):
    home = sklearn.tree if kind in TREES else sklearn.ensemble
    return getattr(home, kind.__name__)(
        random_state=0, **({"n_estimators": 8} if kind in ENSEMBLES else {}) | parameters
    )


def with_missing(X, seed=0):
    return np.where(np.random.default_rng(seed).random(X.shape) < 0.1, np.nan, X)


def around_thresholds(model, X):
    """Rows whose cells lie at thresholds, at the floats beside them, and between those."""
    rng = np.random.default_rng(0)
    thresholds = np.concatenate([tree.threshold for tree in trees_of(model)])
    cells = rng.choice(thresholds[np.isfinite(thresholds)], (4000, X.shape[1]))
    floats = cells.astype(np.float32)
    between = floats + np.spacing(floats).astype(float) * rng.choice(
        [-1, -0.5, 0, 0.5, 1], cells.shape
    )
    cells = np.where(rng.random(cells.shape) < 0.3, cells, between)
    return with_missing(np.nextafter(cells, cells + rng.integers(-1, 2, cells.shape)))


def assert_same_answers(first, second, X):
    np.testing.assert_allclose(scores_of(first, X), scores_of(second, X), rtol=0, atol=1e-12)


@pytest.mark.parametrize("kind", ESTIMATORS)
def test_an_import_predicts_what_the_original_does(kind, tmp_path):
    X, y = data_for(kind(), columns=3)
    settings = (
        {"max_features": 2, "bootstrap_features": True} if kind in BAGS else {"max_leaf_nodes": 30}
    )
    original = theirs(kind, **settings).fit(with_missing(X), y)
    model = from_sklearn(original)
    model.save(tmp_path / "model")
    rows = around_thresholds(original, X)
    assert type(model) is kind
    for other in (model, bagwood.load(tmp_path / "model"), model.to_sklearn()):
        assert_same_answers(other, original, rows)
    np.testing.assert_allclose(run_onnx(model, rows)[-1], scores_of(original, rows), atol=1e-12)
    assert [Scorer(model).predict_row(row) for row in rows[:99]] == model.predict(
        rows[:99]
    ).tolist()
    if kind in BAGS:
        np.testing.assert_array_equal(model.estimators_features_, original.estimators_features_)
    else:
        np.testing.assert_allclose(model.feature_importances_, original.feature_importances_)


def test_an_import_merges_with_a_forest_that_does_not_round():
    X, y = data_for(RandomForestRegressor(), columns=3)
    original, own = (
        theirs(RandomForestRegressor).fit(X, y),
        make(RandomForestRegressor, n_estimators=8).fit(X, y),
    )
    rows = around_thresholds(original, X)
    merged = bagwood.merge([from_sklearn(original), own])
    np.testing.assert_allclose(
        merged.predict(rows), (original.predict(rows) + own.predict(rows)) / 2, atol=1e-12
    )


@pytest.mark.parametrize(
    "settings", [{"criterion": "absolute_error"}, {"monotonic_cst": [1, 0, -1, 0, 0]}, {}]
)
def test_an_import_keeps_the_inner_nodes(settings):
    X, y = data_for(RandomForestRegressor())
    original = sklearn.tree.DecisionTreeRegressor(max_depth=5, **settings).fit(X, y)
    for name in ("value", "impurity", "n_node_samples"):
        np.testing.assert_allclose(
            getattr(from_sklearn(original).tree_, name), getattr(original.tree_, name), atol=1e-12
        )


@has_categories
@pytest.mark.filterwarnings("ignore:X does not have valid feature names")  # From their own fit.
@pytest.mark.parametrize("kind", TREES + FORESTS)
def test_an_import_keeps_categories(kind, tmp_path):
    rng = np.random.default_rng(0)
    few, many, codes = (rng.integers(count, size=900) for count in (6, 120, 9))
    X = pd.DataFrame(
        {
            "few": few.astype(str),
            "x": rng.random(900),
            "many": [f"m{i}" for i in many],
            "codes": codes * 10,
        }
    )
    X = X.mask(rng.random(X.shape) < 0.05)
    y = (few % 2 + many % 3 + codes % 2 + rng.random(900) > 2.5).astype(int)
    original = theirs(kind, categorical_features=["few", "many", "codes"]).fit(X[:300], y[:300])
    from_sklearn(original).save(tmp_path / "model")
    model = bagwood.load(tmp_path / "model")
    assert_same_answers(model, original, X)
    assert [Scorer(model).predict_row(row) for row in X.to_dict("records")] == model.predict(
        X
    ).tolist()


def test_other_models_are_refused():
    with pytest.raises(TypeError, match="Ridge"):
        from_sklearn(sklearn.ensemble.BaggingRegressor(Ridge()).fit(np.eye(3), [1, 2, 3]))
    with pytest.raises(TypeError, match="GradientBoostingRegressor"):
        from_sklearn(sklearn.ensemble.GradientBoostingRegressor())
    with pytest.raises(ValueError, match="not fitted"):
        from_sklearn(sklearn.ensemble.RandomForestRegressor())


@pytest.mark.parametrize("kind", ESTIMATORS)
@pytest.mark.parametrize("classes", [1, 2, 5])
def test_exports_predict_what_the_model_does(kind, classes):
    X, y = data_for(kind(), classes=classes)
    y = np.array(list("vwxyz"))[y] if is_classifier(kind()) else y
    model = make(kind, max_features="third", **({} if kind in BAGS else {"min_samples_leaf": 3}))
    model.fit(with_missing(X), y)
    rows = around_thresholds(model, X) if classes > 1 else X
    floats = rows.astype(np.float32)
    exported = model.to_sklearn()
    assert type(exported) is type(theirs(kind))
    assert_same_answers(exported, model, floats)
    outputs = run_onnx(model, rows)
    np.testing.assert_allclose(outputs[-1], scores_of(model, rows), rtol=0, atol=1e-12)
    if is_classifier(model):
        assert exported.classes_.tolist() == model.classes_.tolist()
        assert outputs[0].tolist() == model.classes_[outputs[1].argmax(axis=1)].tolist()


@pytest.mark.parametrize("kind", [RandomForestClassifier, RandomForestRegressor])
def test_several_outputs_and_hard_votes_cross_over(kind):
    X, y = data_for(kind())
    model = make(kind, min_samples_leaf=4, **({"voting": "hard"} if is_classifier(kind()) else {}))
    model.fit(X, np.c_[y, y > 0])
    exported = model.to_sklearn()
    for found in (exported.predict(X), from_sklearn(exported).predict(X), run_onnx(model, X)[0]):
        np.testing.assert_allclose(found, model.predict(X), atol=1e-12)


def test_a_constant_stays_exact():
    X, _ = data_for(RandomForestRegressor())
    model = RandomForestRegressor(300).fit(X, np.full(len(X), 1_000_001))
    for found in (model.predict(X), model.to_sklearn().predict(X), run_onnx(model, X)[0]):
        assert found.tolist() == [1_000_001] * len(X)


def test_scikit_learns_tools_take_an_export():
    X, y = data_for(RandomForestClassifier())
    frame = pd.DataFrame(X, columns=list("abcde"))
    model = make(RandomForestClassifier, max_depth=3).fit(frame, y)
    exported = model.to_sklearn()
    np.testing.assert_allclose(exported.feature_importances_, model.feature_importances_)
    assert f"feature_{model[0].tree_.feature[0]} <=" in sklearn.tree.export_text(exported[0])
    assert sklearn.tree.export_graphviz(exported[0]).count("gini") == model[0].tree_.node_count
    found = treelite.gtil.predict(treelite.sklearn.import_model(exported), X)
    np.testing.assert_allclose(found[:, 0], model.predict_proba(frame))
    assert exported.fit(frame, y).score(frame, y) > 0.6


@pytest.mark.parametrize(
    ("cells", "refused_by"),
    [
        (["a", "b"], {"to_sklearn"}),
        (pd.to_datetime(["2024-01-01", "2025-01-01"]), {"to_sklearn"}),
        ([2**60, 2**60 + 1], {"to_sklearn", "to_onnx"}),
        ([20240131, 20240132], {"to_sklearn"}),
    ],
)
def test_a_column_that_an_export_would_change_is_named(cells, refused_by):
    X = pd.DataFrame({"x": [0, 0], "odd one": cells})
    model = DecisionTreeClassifier().fit(X, [0, 1])
    for method in refused_by:
        with pytest.raises(ValueError, match="'odd one'"):
            getattr(model, method)()
    if "to_onnx" not in refused_by:
        assert run_onnx(model, X)[0].tolist() == [0, 1]


def test_one_split_between_codes_that_float32_merges_is_enough_to_refuse_a_column():
    rng = np.random.default_rng(0)
    codes = np.r_[np.repeat([20240132, 20240133], 1000), np.arange(1000)]
    X = pd.DataFrame({"code": codes})
    model = bagwood.DecisionTreeRegressor().fit(X, 9 * (codes == 20240133) + rng.random(3000))
    assert model.tree_.node_count > 1000
    with pytest.raises(ValueError, match="'code' has splits between values that float32"):
        model.to_sklearn()


def test_neighbours_that_float32_merges_by_chance_are_not_refused():
    rng = np.random.default_rng(0)
    X = 10 + rng.random((3000, 2))
    model = make(RandomForestRegressor).fit(X, rng.random(3000))
    assert any((tree.threshold.astype("f") != tree.threshold).any() for tree in trees_of(model))
    np.testing.assert_allclose(model.to_sklearn().predict(X), model.predict(X.astype("f")))
