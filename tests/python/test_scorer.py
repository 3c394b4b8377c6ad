"""The scorer gives the estimator's bits, however the rows come."""

import pickle
from concurrent.futures import ThreadPoolExecutor
from types import MappingProxyType

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from sklearn.base import is_classifier
from sklearn.exceptions import NotFittedError

from bagwood import DecisionTreeClassifier, RandomForestClassifier, RandomForestRegressor, Scorer
from common import ESTIMATORS, data_for, make, output_of, scores_of, table_for


def methods_of(scorer, model):
    if is_classifier(model):
        return scorer.predict_proba, scorer.predict_proba_row
    return scorer.predict, scorer.predict_row


@pytest.mark.parametrize("kind", ESTIMATORS)
def test_any_batch_size_and_source(kind, tmp_path):
    X, y = data_for(kind(), classes=6)
    X[::7, 1] = np.nan
    X[:, 2] += 1e9
    model = make(kind, **({"n_estimators": 150} if hasattr(kind, "estimators_") else {})).fit(
        X[::2], y[::2]
    )
    expected = scores_of(model, X)
    model.save(path := tmp_path / "model")
    sources = Scorer(model), Scorer(path), Scorer(str(path), mmap=True), Scorer(path.read_bytes())
    for scorer in (*sources, pickle.loads(pickle.dumps(sources[2]))):
        batch, one = methods_of(scorer, model)
        for size in (0, 1, 2, 8, 9, 100, 200):
            np.testing.assert_array_equal(batch(X[:size], n_jobs=2), expected[:size])
        np.testing.assert_array_equal(batch(sp.csr_array(X[:1])), expected[:1])
        for form in (
            np.asarray,
            np.ndarray.tolist,
            tuple,
            pd.Series,
            lambda row: row.astype(">f8"),
        ):
            np.testing.assert_array_equal([one(form(row)) for row in X[:15]], expected[:15])
        assert [scorer.predict_row(row) for row in np.asfortranarray(X)] == model.predict(
            X
        ).tolist()


@pytest.mark.parametrize("kind", [RandomForestClassifier, RandomForestRegressor])
def test_rows_of_raw_values(kind, tmp_path):
    X, y = table_for(kind())
    model = make(kind).fit(X, y)
    model.save(tmp_path / "model")
    batch, one = methods_of(Scorer(tmp_path / "model"), model)
    X = X.assign(colour=X["colour"].replace("red", "never seen"), extra=1).iloc[:60, ::-1]
    expected = scores_of(model, X)
    records = X.to_dict("records")
    as_json = [
        row | {"when": None if pd.isna(row["when"]) else row["when"].isoformat()} for row in records
    ]
    for rows in (
        records,
        as_json,
        map(MappingProxyType, records),
        (row for _, row in X.iterrows()),
        X.iloc[:, :0:-1].to_numpy(),
    ):
        np.testing.assert_array_equal(list(map(one, rows)), expected)
    for rows in (X, records, X.iloc[:, :0:-1].to_numpy().tolist()):
        np.testing.assert_array_equal(batch(rows), expected)


def test_a_row_keeps_large_integers_apart_and_reads_masks():
    X = np.array([[2**60], [2**60 + 1], [2**63 - 1]])
    scorer = Scorer(DecisionTreeClassifier().fit(X, [0, 1, 2]))
    assert [scorer.predict_row(row) for row in (*X, *X.tolist())] == [0, 1, 2] * 2
    scorer = Scorer(DecisionTreeClassifier().fit([[1], [np.nan]], [0, 1]))
    assert scorer.predict_row(np.ma.masked_array([1.0], [True])) == 1


def test_very_wide_rows():
    X, y = data_for(RandomForestRegressor(), rows=30, columns=9000)
    model = make(RandomForestRegressor, max_features="sqrt").fit(X, y)
    assert list(map(Scorer(model).predict_row, X)) == model.predict(X).tolist()


GOOD = {"age": 30, "town": "Oslo"}


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ([30], r"1 values.*2 columns: \['age', 'town'\]"),
        ({"town": "Oslo"}, r"lacks the columns \['age'\]"),
        (GOOD | {"age": np.inf}, "infinity.*'age'"),
        (GOOD | {"age": "thirty"}, "'age'.*text such as 'thirty'"),
        (GOOD | {"age": "30 kg"}, "'age'.*text"),
        (GOOD | {"age": [30]}, "'age'.*single values"),
        (GOOD | {"age": 10**400}, "'age'.*too large"),
        (GOOD | {"town": 3}, "'town'.*numbers"),
        (np.zeros((1, 2)), "1-D"),
        (pd.DataFrame([GOOD]), "1-D"),
    ],
)
def test_a_bad_row_is_explained(row, message):
    model = DecisionTreeClassifier().fit(
        pd.DataFrame({"age": [20, 40], "town": ["Oslo", "Rome"]}), [0, 1]
    )
    with pytest.raises(ValueError, match=message):
        Scorer(model).predict_row(row)


def test_misuse_is_explained():
    model = make(RandomForestRegressor).fit(pd.DataFrame({"a": [0, 1]}), [0, 1])
    scorer = Scorer(model)
    with pytest.raises(AttributeError, match="immutable"):
        scorer.anything = 1
    with pytest.raises(AttributeError, match="regressor"):
        scorer.predict_proba_row([0])
    with pytest.raises(ValueError, match=r"infinity at row 1, column 0 \('a'\)"):
        scorer.predict(np.array([[0], [np.inf]]))
    with pytest.raises(ValueError, match="source"):
        Scorer(3)
    with pytest.raises(ValueError, match="mmap"):
        Scorer(model, mmap=True)
    with pytest.raises(NotFittedError):
        Scorer(RandomForestRegressor())


def test_it_keeps_the_model_that_it_opened(tmp_path):
    X, y = data_for(RandomForestRegressor())
    model = make(RandomForestRegressor).fit(X, y)
    expected = model.predict(X)
    model.save(path := tmp_path / "model")
    from_model, mapped = Scorer(model), Scorer(path, mmap=True)
    model.save(path)
    owning = Scorer(path)
    model.fit(X, -y).save(tmp_path / "other")
    path.write_bytes((tmp_path / "other").read_bytes())
    for scorer in (from_model, mapped, owning):
        np.testing.assert_array_equal(scorer.predict(X), expected)


def test_threads_share_one():
    X, y = table_for(RandomForestRegressor())
    model = make(RandomForestRegressor).fit(X, y)
    scorer, records = Scorer(model), X.to_dict("records")
    with ThreadPoolExecutor(4) as pool:
        batches = pool.map(scorer.predict, [X] * 8)
        np.testing.assert_array_equal(
            [list(pool.map(scorer.predict_row, records)), *batches], [model.predict(X)] * 9
        )


def test_a_service_imports_only_numpy(tmp_path):
    X = pd.DataFrame(
        {"size": [1, 9], "colour": ["red", "green"], "day": pd.to_datetime(["2024-01-01"] * 2)}
    )
    DecisionTreeClassifier().fit(X, ["cherry", "melon"]).save(tmp_path / "model")
    program = """
        scorer = bagwood.Scorer(sys.argv[1])
        print(scorer.predict_row({"size": 9, "colour": "green", "day": "2025-01-01"}))
        print(*scorer.predict([[1, "red", None]]))
        print(*{"sklearn", "scipy", "pandas", "narwhals", "joblib", "tqdm"} & set(sys.modules))
    """
    assert output_of(program, tmp_path / "model") == "melon\ncherry\n\n"


def test_a_row_that_has_names_is_matched_by_them():
    X = pd.DataFrame({"a": [0.0, 1.0], "b": [1.0, 0.0]})
    scorer = Scorer(DecisionTreeClassifier().fit(X, [5, 7]))
    backwards = X[["b", "a"]]
    for rows in (list(backwards.itertuples()), list(backwards.to_records())):
        assert [scorer.predict_row(row) for row in rows] == [5, 7]
        assert scorer.predict(rows).tolist() == [5, 7]


@pytest.mark.parametrize("trees", [1, 2, 7, 40, 130])
@pytest.mark.parametrize(
    "options", [{}, {"min_samples_leaf": 3}, {"max_depth": 2}, {"voting": "hard"}]
)
@pytest.mark.parametrize("classes", [(2,), (5,), (3, 2)])
def test_the_class_is_the_first_of_the_most_probable(trees, options, classes):
    """Half of the rows are easy, and settle early. The others are noise, and often tie."""
    random = np.random.default_rng(trees)
    X = random.integers(0, 60, size=(3000, 4)).astype(float)
    noise = random.integers(0, 60, size=len(X))
    y = np.where(X[:, 0] < 30, X[:, 1] // 20, noise)[:, None] % classes
    X[::9, 2] = np.nan
    for categorical, form in ([], np.asarray), ([], sp.csr_array), ([1], np.asarray):
        model = RandomForestClassifier(
            trees, categorical_features=categorical or None, random_state=0, n_jobs=2, **options
        ).fit(X[:500], y[:500].squeeze())
        shares = model.predict_proba(X)
        expected = [one.argmax(axis=1) for one in (shares if len(classes) > 1 else [shares])]
        expected = np.column_stack(expected).squeeze()
        for size in (0, 3, 20, len(X)):
            np.testing.assert_array_equal(model.predict(form(X)[:size]), expected[:size])
            np.testing.assert_array_equal(Scorer(model).predict(form(X)[:size]), expected[:size])


def test_a_row_of_many_categories_scores_as_in_a_batch():
    """Before its shortcuts are built and after, and with more trees than walk together."""
    random = np.random.default_rng(0)
    X = random.integers(0, [200, 50, 6, 1000], size=(700, 4)).astype(float)
    y = X[:, 0] % 7 + X[:, 1] % 3 + X[:, 2] % 2 + X[:, 3] / 500
    X[random.random(X.shape) < 0.1] = np.nan
    model = RandomForestRegressor(150, max_features=2, categorical_features=[0, 1, 2])
    model.set_params(random_state=0).fit(X[:500], y[:500])
    X[::11, :3] = 999  # Unseen.
    scorer = pickle.loads(pickle.dumps(Scorer(model)))
    np.testing.assert_array_equal([scorer.predict_row(row) for row in X], model.predict(X))
