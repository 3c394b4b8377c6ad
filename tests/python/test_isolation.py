"""Isolation forests, against scikit-learn's and on tables that it does not take."""

import pickle

import numpy as np
import pandas as pd
import pytest
import sklearn.ensemble
from scipy import sparse
from sklearn.metrics import roc_auc_score

import bagwood
from bagwood import IsolationForest

RNG = np.random.default_rng(0)
X = np.vstack([RNG.normal(size=(950, 4)), RNG.uniform(-5, 5, (50, 4))])


def mean_path(rows):
    others = np.maximum(rows - 1, 1)
    return np.where(rows > 2, 2 * (np.log(others) + np.euler_gamma - others / rows), rows - 1)


def test_the_score_is_the_papers():
    model = IsolationForest(n_estimators=10, max_features=3, random_state=0).fit(X)
    lengths = []
    for tree, columns in zip(model.estimators_, model.estimators_features_, strict=True):
        depths = tree.decision_path(X[:, columns]).sum(axis=1).ravel() - 1
        lengths.append(
            np.ravel(depths) + mean_path(tree.tree_.n_node_samples[tree.apply(X[:, columns])])
        )
        assert (tree.get_depth(), tree.tree_.n_node_samples[0]) == (8, 256)
    expected = -(2 ** -(np.mean(lengths, axis=0) / mean_path(np.array(256))))
    np.testing.assert_allclose(model.score_samples(X), expected)
    total = model.shap_values(X[:5]).sum(axis=1) + model.expected_value_
    np.testing.assert_allclose(-(2**-total), expected[:5])


@pytest.mark.parametrize("options", [{}, {"max_samples": 0.05}, {"max_features": 0.5}])
def test_it_agrees_with_scikit_learn(options):
    holed = np.where(np.random.default_rng(1).random(X.shape) < 0.05, np.nan, X)
    ours, theirs = (
        kind(n_estimators=200, random_state=0, **options).fit(holed).score_samples(holed)
        for kind in (IsolationForest, sklearn.ensemble.IsolationForest)
    )
    assert np.abs(ours - theirs).mean() < 0.012
    is_normal = np.arange(1000) < 950
    assert roc_auc_score(is_normal, ours) > roc_auc_score(is_normal, theirs) - 0.01


def test_the_threshold():
    model = IsolationForest(contamination=0.07, random_state=0).fit(X)
    assert model.offset_ == pytest.approx(np.percentile(model.score_samples(X), 7), abs=1e-14)
    assert (model.predict(X) == -1).sum() == 70
    weights = np.where(np.arange(1000) < 950, 1, 0.1)
    flagged = model.fit(X, sample_weight=weights).predict(X) == -1
    assert np.average(flagged, weights=weights) == pytest.approx(0.07, abs=0.002)
    model.offset_ = -0.6
    expected = np.where(model.score_samples(X) < -0.6, -1, 1)
    np.testing.assert_array_equal(bagwood.Scorer(model).predict(X), expected)


def categories(levels, missing, rows=2000):
    rng = np.random.default_rng(levels)
    names = pd.Series((levels * rng.random(rows) ** 2).astype(int)).map("c{}".format)
    return pd.DataFrame(
        {"name": names.mask(rng.random(rows) < missing), "x": rng.normal(size=rows)}
    )


@pytest.mark.parametrize("missing", [0, 0.6])
@pytest.mark.parametrize("levels", [1, 4, 50, 700])
def test_an_unseen_category_is_at_least_as_anomalous_as_the_rarest(levels, missing, tmp_path):
    frame = categories(levels, missing)
    model = IsolationForest(n_estimators=30, random_state=0).fit(frame)
    counts, rows = frame["name"].value_counts(), frame[:200]
    unseen = model.score_samples(rows.assign(name="new"))
    assert (unseen <= model.score_samples(rows.assign(name=counts.index[-1]))).all()
    commonest = model.score_samples(rows.assign(name=counts.index[0]))
    assert unseen.mean() <= commonest.mean() - (0.03 if levels < 700 else 0)
    if missing and levels < 700:
        assert unseen.mean() < model.score_samples(rows.assign(name=None)).mean() - 0.03
    model.save(path := tmp_path / "model.bagwood")
    for other in (bagwood.Scorer(path), bagwood.load(path), pickle.loads(pickle.dumps(model))):
        np.testing.assert_array_equal(other.score_samples(rows.assign(name="new")), unseen)
    dicts = rows.assign(name="new").to_dict("records")
    scorer = bagwood.Scorer(model)
    np.testing.assert_array_equal(scorer.score_samples(dicts), unseen)
    assert [scorer.predict_row(row) for row in dicts] == np.where(unseen < -0.5, -1, 1).tolist()


def test_an_unseen_code_in_an_array_is_anomalous():
    codes = np.column_stack([np.where(X[:, 0] > 0, np.nan, np.arange(1000) % 3), X[:, 1]])
    model = IsolationForest(categorical_features=[0], random_state=0).fit(codes)
    assert model.predict([[np.nan, 0], [1, 0], [1.5, 0], [7, 0]]).tolist()[2:] == [-1, -1]
    missing, known, unseen = model.score_samples([[np.nan, 0], [1, 0], [7, 0]])
    assert unseen < min(missing, known) - 0.1


def test_one_common_name_among_many_is_not_anomalous():
    frame = categories(1, 0, rows=20_000).assign(name=[f"n{row % 400}" for row in range(20_000)])
    frame.loc[:599, "name"] = "common"
    scores = IsolationForest(random_state=0).fit(frame).score_samples(frame)
    assert scores[:600].mean() > scores[600:].mean()


def test_a_category_too_rare_for_any_sample_is_an_outlier():
    frame = categories(3, 0, rows=50_000)
    frame.loc[:19, "name"] = "rare"
    model = IsolationForest(contamination=0.001, random_state=0).fit(frame)
    assert (model.predict(frame[:20]) == -1).all()


@pytest.mark.parametrize("repeats", [1, 4])
def test_a_column_of_ids_changes_little(repeats):
    frame = pd.DataFrame(X, columns=list("abcd"))
    named = frame.assign(id=[f"p{row // repeats}" for row in range(1000)])
    plain = IsolationForest(random_state=0).fit(frame).score_samples(frame)
    model = IsolationForest(random_state=0).fit(named)
    assert model.is_id_.tolist() == [False] * 4 + [True]
    with_ids = model.score_samples(named.assign(id="new"))
    assert np.abs(plain - with_ids).mean() < 0.015


def test_dates_and_digits():
    rng = np.random.default_rng(0)
    days = pd.bdate_range("2024-01-01", periods=250).repeat(8)
    logins = pd.DataFrame({"at": days + pd.to_timedelta(rng.normal(13, 2, 2000), "h")})
    asked = pd.DataFrame({"at": ["2024-06-12 13:00", "2024-06-12 03:00", "1970-01-15 13:00"]})
    usual, night, ancient = IsolationForest(random_state=0).fit(logins).score_samples(asked)
    assert max(night, ancient) < usual - 0.04
    amounts = pd.DataFrame({"amount": rng.normal(5000, 900, 500).astype(int).astype(str)})
    model = IsolationForest(random_state=0).fit(amounts)
    assert model.predict(pd.DataFrame({"amount": ["5017", "90000"]})).tolist() == [1, -1]


def test_large_integers_stay_apart():
    values = 2**60 + np.append(np.arange(200) % 10, 100)[:, None]
    assert IsolationForest(random_state=0).fit(values).score_samples(values).argmin() == 200


def test_sparse_rows_warm_starts_and_threads_change_nothing():
    dense = np.column_stack([np.where(X > 0.5, X, 0), np.zeros(1000)])
    options = {"contamination": 0.1, "random_state": 0}
    expected = IsolationForest(n_jobs=1, **options).fit(dense).decision_function(dense)
    model = IsolationForest(n_estimators=40, warm_start=True, **options)
    model.fit(sparse.csc_array(dense)).set_params(n_estimators=100).fit(sparse.csr_array(dense))
    np.testing.assert_array_equal(model.decision_function(sparse.csr_array(dense)), expected)


def test_a_warm_start_learns_new_categories():
    first, second = categories(3, 0), categories(40, 0.3)
    model = IsolationForest(n_estimators=20, warm_start=True, random_state=0).fit(first)
    earlier = model.predict_members(second)
    model.set_params(n_estimators=40).fit(second)
    np.testing.assert_array_equal(model.predict_members(second)[:, :20], earlier)


def test_weights_and_groups_choose_the_samples():
    kept = np.arange(1000) % 5 == 0
    model = IsolationForest(n_estimators=5, contamination=0.1, random_state=0)
    expected = model.fit(X[kept]).decision_function(X)
    np.testing.assert_array_equal(model.fit(X, sample_weight=kept).decision_function(X), expected)
    assert model.max_samples_ == 200
    groups = np.arange(1000) // 4
    model.set_params(max_samples=30).fit(X, groups=groups)
    for tree, rows in zip(model, model.estimators_samples_, strict=True):
        assert set(np.bincount(groups[rows])) == {0, 4}
        assert tree.tree_.n_node_samples[0] == len(rows) == 120


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("contamination", 0),
        ("contamination", 0.6),
        ("contamination", "low"),
        ("max_samples", 0),
        ("max_samples", 1.5),
        ("max_samples", None),
        ("max_features", 5),
        ("max_features", "sqrt"),
    ],
)
def test_a_bad_parameter_is_named(name, value):
    with pytest.raises(ValueError, match=name):
        IsolationForest(**{name: value}).fit(X)


def test_unsupported_calls_and_data_are_refused_by_name():
    model = IsolationForest(n_estimators=1, max_samples=2, random_state=0)
    with pytest.raises(ValueError, match="infinity at row 1000, column 2"):
        model.fit(np.vstack([X, [0, 0, np.inf, 0]]))
    model.fit(X)
    with pytest.raises(TypeError, match="IsolationForest"):
        bagwood.merge([model, model])
    calls = [model.to_sklearn, model.to_onnx, lambda: bagwood.oob_curve(model, X, None)]
    for call in calls:
        with pytest.raises((TypeError, ValueError), match=r"(?i)isolation"):
            call()


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(
    "layout",
    [np.asarray, np.asfortranarray, lambda X: X[:, ::2], lambda X: X[::-1], sparse.csr_array],
)
def test_infinity_is_found_in_any_layout(dtype, layout):
    model = IsolationForest(n_estimators=1, max_samples=2, random_state=0)
    for row, column, value in [
        (0, 0, np.inf),
        (1023, 4, -np.inf),
        (1024, 2, np.inf),
        (-1, 4, np.inf),
    ]:
        cells = np.full((2501, 5), np.finfo(dtype).max, dtype)
        cells[7] = np.nan
        model.fit(layout(cells))
        cells[row, column] = value
        with pytest.raises(ValueError, match="infinity"):
            model.fit(layout(cells))


def test_training_sends_missing_whole_numbers_where_scoring_does():
    cells = pd.array([None if row % 5 == 0 else 2**60 + row for row in range(200)], "Int64")
    frame = pd.DataFrame({"serial": cells})
    for tree in IsolationForest(n_estimators=10, random_state=0).fit(frame).estimators_:
        passing = np.ravel(tree.decision_path(frame).sum(axis=0))
        np.testing.assert_array_equal(passing, tree.tree_.n_node_samples)
