"""Model files keep the model, survive failures, and say what is wrong with them."""

import datetime
import errno
import os
import pickle
import sys
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
import sklearn.tree
from sklearn.linear_model import Ridge

import bagwood
from bagwood import FormatError, RandomForestClassifier, RandomForestRegressor, Scorer, load
from common import (
    BAGS,
    ENSEMBLES,
    ESTIMATORS,
    assert_same_trees,
    data_for,
    make,
    output_of,
    scores_of,
    table_for,
)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model é.bagwood"


def round_trip(model, path):
    model.save(path)
    return load(path)


@pytest.mark.parametrize("kind", ESTIMATORS)
@pytest.mark.parametrize("data", [data_for, table_for])
def test_a_loaded_model_is_the_saved_one(kind, data, path):
    X, y = data(kind())
    model = make(kind, max_features=0.6).fit(X, y)
    loaded = round_trip(model, path)
    assert type(loaded) is kind
    assert loaded.get_params() == model.get_params()
    assert_same_trees(loaded, model)
    np.testing.assert_array_equal(scores_of(loaded, X), scores_of(model, X))
    for name in (
        "classes_",
        "feature_names_in_",
        "is_categorical_",
        "feature_importances_",
        "estimators_features_",
        "estimators_samples_",
    ):
        np.testing.assert_array_equal(getattr(loaded, name, 0), getattr(model, name, 0), name)
    first = path.read_bytes()
    loaded.save(path)
    assert path.read_bytes() == first


@pytest.mark.parametrize("kind", ENSEMBLES)
def test_a_warm_start_goes_on_after_a_file(kind, path):
    X, y = table_for(kind())
    loaded = round_trip(make(kind, warm_start=True).fit(X, y), path)
    assert_same_trees(
        loaded.set_params(n_estimators=20).fit(X, y), make(kind, n_estimators=20).fit(X, y)
    )


def test_results_for_single_rows_and_callables_stay_out(path):
    X, y = data_for(RandomForestRegressor(), rows=20_000)
    weights = np.random.default_rng(0).random(len(y)) + 1
    model = make(RandomForestRegressor, n_estimators=40, max_depth=2, oob_score=lambda a, b: 0.5)
    loaded = round_trip(model.fit(X, y, weights, groups=np.arange(len(y)) // 2), path)
    assert path.stat().st_size < 20_000
    assert (loaded.oob_score, loaded.oob_score_) == (False, 0.5)
    assert not hasattr(loaded, "oob_prediction_")
    with pytest.raises(ValueError, match="weights or groups"):
        _ = loaded.estimators_samples_


@pytest.mark.parametrize(
    "classes",
    [
        np.array(["no", "yes"]),
        np.array(["01", "1"]),
        np.array([b"no", b"\xff"]),
        np.array([" ", "a\0b\U0001f333"], object),
        np.array([False, True]),
        np.array([3, 2**64 - 1], np.uint64),
        np.array([-1, 2], np.float32),
        np.array(["2024-01-01", "2025-01-01"], "datetime64[D]"),
        np.array([datetime.date(2024, 1, 1), datetime.date(2025, 1, 1)]),
        np.array([Decimal(1), Decimal(2)]),
    ],
    ids=range(10),
)
def test_classes_keep_their_type(classes, path):
    X, codes = data_for(RandomForestClassifier(), classes=2)
    model = make(RandomForestClassifier, class_weight={classes[0]: 2, classes[1]: 1}).fit(
        X, classes[codes]
    )
    loaded = round_trip(model, path)
    assert loaded.class_weight == model.class_weight
    for found in (loaded.predict(X), Scorer(path).predict(X)):
        assert found.dtype == classes.dtype
        assert found.tolist() == model.predict(X).tolist()


@pytest.mark.parametrize(
    "labels",
    [[2, 0, 1], [("x", 1), ("x", 2), ("y", 1)], ["a", 1, 2.5], pd.date_range("2024", periods=3)],
)
def test_labels_keep_their_type(labels, path):
    X, y = data_for(RandomForestRegressor(), columns=3)
    frame = pd.DataFrame(X, columns=labels)
    model = make(RandomForestRegressor).fit(frame, y)
    np.testing.assert_array_equal(
        round_trip(model, path).predict(frame.iloc[:, ::-1]), model.predict(X)
    )


def test_several_outputs_and_hard_votes(path):
    X, y = data_for(RandomForestClassifier())
    model = make(RandomForestClassifier, voting="hard", min_samples_leaf=5).fit(X, np.c_[y, y > 0])
    scorer, loaded = Scorer(model), round_trip(model, path)
    for other in (loaded, scorer, Scorer(path)):
        np.testing.assert_array_equal(other.predict(X), model.predict(X))
        np.testing.assert_array_equal(
            np.hstack(other.predict_proba(X)), np.hstack(model.predict_proba(X))
        )
    np.testing.assert_array_equal(scorer.predict_row(X[3]), model.predict(X)[3])
    np.testing.assert_array_equal(scorer.predict_proba_row(X[3])[1], model.predict_proba(X)[1][3])


@pytest.mark.parametrize("kind", BAGS)
def test_edited_and_merged_members_are_saved(kind, path):
    X, y = data_for(kind())
    tree = getattr(sklearn.tree, kind.__name__.replace("Bagging", "DecisionTree"))(max_depth=4)
    model = bagwood.merge(
        make(kind, estimator=tree, max_features=3, random_state=seed).fit(X, y) for seed in range(2)
    )
    model.estimators_ = [*model.estimators_[::3], getattr(bagwood, type(tree).__name__)().fit(X, y)]
    loaded = round_trip(model, path)
    assert_same_trees(loaded, model)
    assert type(loaded.estimator) is type(tree)
    np.testing.assert_array_equal(scores_of(loaded, X), scores_of(model, X))


def test_other_members_are_refused(path):
    with pytest.raises(TypeError, match="bagwood's trees"):
        bagwood.BaggingRegressor(Ridge()).fit(np.eye(3), [1, 2, 3]).save(path)
    assert not path.exists()


@pytest.mark.parametrize("opener", [load, Scorer, lambda path: Scorer(path, mmap=True)])
def test_what_is_wrong_with_a_file_is_said(opener, path):
    make(RandomForestClassifier, n_estimators=2, max_depth=2).fit(
        *table_for(RandomForestClassifier())
    ).save(path)
    whole = path.read_bytes()
    for at in [*range(48), *range(48, len(whole), 37)]:
        for spoiled in (whole[:at], whole[:at] + bytes([whole[at] ^ 4]) + whole[at + 1 :]):
            path.write_bytes(spoiled)
            with pytest.raises(FormatError, match="damaged"):
                opener(path)
    for content, message in (
        (pickle.dumps([1]), "not a bagwood model"),
        (whole[:8] + b"\x63" + whole[9:], "version 99.*newer"),
    ):
        path.write_bytes(content)
        with pytest.raises(FormatError, match=message):
            opener(path)
    with pytest.raises(FileNotFoundError, match="absent"):
        opener(path.parent / "absent")
    with pytest.raises(IsADirectoryError):
        opener(path.parent)


@pytest.mark.parametrize(
    "text", [b"{", b"[]", b'{"class": "eval", "parameters": {}}', b"[" * 100_000], ids=range(4)
)
@pytest.mark.parametrize("name", ["python.estimator", "python.types"])
def test_nonsense_with_a_valid_checksum_is_damage(name, text, path):
    model = make(RandomForestRegressor).fit(np.eye(3), [1, 2, 3])
    state = model.__bagwood_state__()
    state.signature.to_model(state.forest, {name: text}).save(path)
    with pytest.raises(FormatError, match="damaged"):
        load(path)


@pytest.mark.skipif(sys.platform != "linux", reason="limits the size of files")
@pytest.mark.parametrize("on_limit", ["SIG_IGN", "SIG_DFL"])
def test_a_full_disk_or_a_death_leaves_the_earlier_file(on_limit, path):
    path.write_bytes(b"earlier")
    program = f"""
        import resource, signal
        model = bagwood.RandomForestRegressor().fit(np.eye(50), np.arange(50))
        if os.fork() == 0:
            signal.signal(signal.SIGXFSZ, signal.{on_limit})
            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
            resource.setrlimit(resource.RLIMIT_FSIZE, (5000, 5000))
            try:
                model.save(sys.argv[1])
            except OSError as error:
                os._exit(error.errno)
        print(os.waitstatus_to_exitcode(os.wait()[1]))
    """
    status = int(output_of(program, path))
    assert path.read_bytes() == b"earlier"
    if on_limit == "SIG_IGN":
        assert (status, list(path.parent.iterdir())) == (errno.EFBIG, [path])
    else:
        assert status < 0


def test_saving_keeps_links_and_permissions(path):
    path.write_bytes(b"earlier")
    path.chmod(0o640)
    link = path.with_name("link")
    link.symlink_to(path)
    model = make(RandomForestRegressor).fit(np.eye(3), [1, 2, 3])
    model.save(os.fspath(link))
    assert link.is_symlink()
    assert (len(load(path)), path.stat().st_mode & 0o777) == (12, 0o640)
    with pytest.raises(FileNotFoundError):
        model.save(path.parent / "absent" / "model")
    with pytest.raises(IsADirectoryError):
        model.save(path.parent)
