"""Fits on a real cluster of two processes."""

import os
import signal
import time
from pathlib import Path

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster
from sklearn.base import clone
from sklearn.linear_model import Ridge, SGDRegressor

import bagwood.dask
from bagwood import (
    BaggingClassifier,
    BaggingRegressor,
    DecisionTreeRegressor,
    QuantileForestRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
)
from common import assert_same_trees, data_for, make, scores_of, table_for

pytestmark = [
    pytest.mark.xdist_group("cluster"),
    pytest.mark.filterwarnings(
        "ignore::ResourceWarning", "ignore::pytest.PytestUnraisableExceptionWarning"
    ),
]


@pytest.fixture(scope="module")
def client():
    settings = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "memory_limit": "2GB"}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **settings) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client


@pytest.mark.parametrize(
    "model",
    [
        make(
            RandomForestClassifier,
            n_estimators=41,
            oob_score=True,
            class_weight="balanced_subsample",
        ),
        make(QuantileForestRegressor, n_estimators=41, oob_score=True),
        make(BaggingClassifier, n_estimators=1, max_features=3),
        make(BaggingRegressor, estimator=Ridge(), n_estimators=41, max_features=3, oob_score=True),
        make(DecisionTreeRegressor),
        make(bagwood.ObliqueForestRegressor, n_estimators=9),
    ],
    ids=range(6),
)
@pytest.mark.parametrize("where", ["cluster", "threads"])
def test_the_same_bits_as_a_local_fit(model, where, client):
    X, y = data_for(model) if isinstance(model, BaggingRegressor) else table_for(model)
    extras = {"sample_weight": 1 + np.arange(len(y)) % 2}
    local, shared = clone(model).fit(X, y, **extras), clone(model)
    assert (
        bagwood.dask.fit(shared, X, y, client=client if where == "cluster" else None, **extras)
        is shared
    )
    np.testing.assert_array_equal(scores_of(shared, X), scores_of(local, X))
    assert vars(shared).keys() == vars(local).keys()
    for name in ("oob_score_", "oob_prediction_", "oob_decision_function_", "estimators_samples_"):
        np.testing.assert_array_equal(getattr(shared, name, 0), getattr(local, name, 0))


def test_a_small_collection_is_the_same_as_its_rows(client):
    X, y = data_for(RandomForestRegressor())
    shared = bagwood.dask.fit(
        make(RandomForestRegressor), da.from_array(X, (70, 2)), da.from_array(y, 33), client=client
    )
    assert_same_trees(shared, make(RandomForestRegressor).fit(X, y))


def test_shards_agree_whatever_the_partitions_hold(client):
    X, y = table_for(RandomForestClassifier(), rows=6000)
    X["town"] = X["town"].astype(object)
    y[np.flatnonzero(y == "w")[0]] = "z"
    order = np.argsort(y[:5000], kind="stable")
    train = X.iloc[order].reset_index(drop=True).assign(y=y[order])
    frame = dd.from_pandas(train, npartitions=7)
    frame = dd.concat([frame, frame[frame["y"] == "none"]])
    model = make(RandomForestClassifier, n_estimators=40)
    bagwood.dask.fit(
        model,
        frame.drop(columns="y"),
        y[order],
        client=client,
        n_shards=3,
        groups=da.arange(5000, chunks=999) // 2,
    )
    local = make(RandomForestClassifier, n_estimators=40).fit(X[:5000], y[:5000])
    assert (len(model), model.n_estimators, model.classes_.tolist()) == (40, 40, list("uvwz"))
    assert model.get_params() == local.get_params()
    assert model.score(X[5000:], y[5000:]) > local.score(X[5000:], y[5000:]) - 0.04
    assert max(tree.tree_.weighted_n_node_samples[0] for tree in model) < 1900


def test_data_too_large_for_a_worker_is_never_gathered(client, monkeypatch):
    X = da.random.default_rng(0).random((40_000, 5), chunks=(4000, 5))
    monkeypatch.setattr(bagwood.dask._cluster.Cluster, "memory", lambda self: 2_000_000)
    model = bagwood.dask.fit(make(RandomForestRegressor), X, X[:, 0], client=client)
    assert {tree.tree_.weighted_n_node_samples[0] for tree in model} == {10_000}
    rows = X[:99].compute()
    assert model.score(rows, rows[:, 0]) > 0.999
    for settings in ({"oob_score": True}, {"n_estimators": 3}):
        with pytest.raises(ValueError, match=f"{next(iter(settings))}.*4 shards"):
            bagwood.dask.fit(make(RandomForestRegressor, **settings), X, X[:, 0], client=client)


def test_prediction_is_lazy(client):
    X, y = table_for(RandomForestClassifier())
    model = make(RandomForestClassifier).fit(X, y)
    labels, shares = model.predict(X), model.predict_proba(X)
    with client.as_current(), dask.config.set(scheduler=client):
        frame = dd.from_pandas(X, npartitions=3)
        lazy = bagwood.dask.predict(model, frame), bagwood.dask.predict_proba(model, frame)
        spoiled = bagwood.dask.predict(model, frame.drop(columns="town"))
        model.fit(X, y[::-1])
        assert [one.numblocks[0] for one in lazy] == [3, 3]
        np.testing.assert_array_equal(lazy[0].compute(), labels, strict=True)
        np.testing.assert_array_equal(lazy[1].compute(), shares)
        with pytest.raises(ValueError, match="town"):
            spoiled.compute()


@pytest.mark.parametrize("shards", [None, 2])
def test_a_killed_worker_costs_only_time(client, shards, tmp_path):
    class Killer(Ridge):
        """The first to fit after the marker appears kills its own process."""

        def fit(self, X, y, sample_weight=None):
            time.sleep(0.02)
            try:
                Path(marker).unlink()
            except FileNotFoundError:
                return super().fit(X, y, sample_weight)
            os.kill(os.getpid(), signal.SIGKILL)

    marker = str(tmp_path / "marker")
    X, y = data_for(Ridge())

    def fit():
        return bagwood.dask.fit(
            make(BaggingRegressor, estimator=Killer()), X, y, client=client, n_shards=shards
        )

    expected = fit().predict(X)
    Path(marker).touch()
    np.testing.assert_array_equal(fit().predict(X), expected)
    assert not Path(marker).exists()
    client.wait_for_workers(2)


@pytest.fixture
def shuffle_through_files():
    """Dask's default without a client. It gives another order on every run."""
    with dask.config.set({"dataframe.shuffle.method": "disk"}):
        yield


@pytest.mark.usefixtures("shuffle_through_files")
@pytest.mark.parametrize("shards", [None, 2])
@pytest.mark.parametrize(
    "reorder",
    [
        lambda frame: frame.shuffle("key"),
        lambda frame: frame.sort_values("key"),
        lambda frame: frame.merge(dd.from_dict({"key": range(50)}, 4), on="key", broadcast=False),
    ],
    ids=["shuffle", "sort_values", "merge"],
)
def test_columns_of_one_reordered_frame_stay_aligned(reorder, shards):
    rng = np.random.default_rng(0)
    rows = pd.DataFrame({"key": rng.integers(50, size=2000), "a": rng.normal(size=2000)})
    rows = rows.assign(y=rows["a"] > 0, weight=np.where(abs(rows["a"]) > 1, 0.0, 1.0))
    rows["y"] ^= rows["weight"] == 0  # Only the right weights hide these wrong labels.
    frame = reorder(dd.from_pandas(rows, npartitions=4))
    model = make(RandomForestClassifier, n_estimators=4)
    bagwood.dask.fit(
        model, frame[["a"]], frame["y"], n_shards=shards, sample_weight=frame["weight"]
    )
    assert model.score(rows[["a"]], rows["a"] > 0) > 0.99


@pytest.mark.usefixtures("shuffle_through_files")
def test_columns_that_were_persisted_apart_after_a_merge_get_a_warning():
    rows = pd.DataFrame({"key": np.arange(400) % 50, "a": np.arange(400.0), "y": np.arange(400.0)})
    keys = dd.from_dict({"key": range(50)}, 4)
    frame = dd.from_pandas(rows, npartitions=4).merge(keys, on="key", broadcast=False)
    model = make(RandomForestRegressor, n_estimators=4)
    with pytest.warns(UserWarning, match="X and y seem to have been persisted apart"):
        bagwood.dask.fit(model, frame[["a"]].persist(), frame["y"].persist())
    whole = frame.persist()
    assert bagwood.dask.fit(model, whole[["a"]], whole["y"]).score(rows[["a"]], rows["y"]) > 0.99


@pytest.mark.usefixtures("shuffle_through_files")
@pytest.mark.parametrize("shards", [None, 2])
def test_rows_that_dask_would_put_in_different_orders_are_refused(shards):
    rows = pd.DataFrame({"key": np.arange(40) % 7, "a": np.arange(40.0), "y": np.arange(40)})
    frame, model = dd.from_pandas(rows, npartitions=2).shuffle("key"), make(RandomForestRegressor)
    for y in (frame["y"].values, rows["y"]):
        with pytest.raises(ValueError, match="X and y would not have their rows in one order"):
            bagwood.dask.fit(model, frame[["a"]].values, y, n_shards=shards)
    X, y = dd.from_pandas(rows, 1), dd.from_pandas(rows["a"][::-1], 1, sort=False)
    with pytest.raises(ValueError, match="X and y have the same index in different orders"):
        bagwood.dask.fit(model, X, y, n_shards=shards)


def test_partitions_with_their_own_categories_are_gathered_as_categories():
    X = pd.DataFrame({"code": np.arange(60) // 10})
    parts = [dask.delayed(X[start : start + 20].astype("category")) for start in (0, 20, 40)]
    frame = dd.from_delayed(parts, dd.utils.clear_known_categories(parts[0].compute()[:0]))
    model = bagwood.dask.fit(make(DecisionTreeRegressor), frame, X["code"] % 2)
    assert (model.is_categorical_.tolist(), model.get_n_leaves()) == ([True], 2)


def test_no_two_shards_share_a_stream_of_features():
    X, y = data_for(RandomForestRegressor())
    model = bagwood.dask.fit(
        make(BaggingRegressor, estimator=SGDRegressor(tol=9), n_estimators=100), X, y, n_shards=10
    )
    assert len({member.random_state for member in model}) == 100
    X = np.tile(np.arange(200.0)[:, None], 5000)  # A root's feature then shows just its stream.
    forest = make(RandomForestRegressor, n_estimators=100, max_features=1, max_depth=1)
    bagwood.dask.fit(forest, X, y, n_shards=10)
    assert len({tree.tree_.feature[0] for tree in forest}) > 95


@pytest.mark.parametrize("member", [None, Ridge()])
def test_a_sharded_bag_does_not_give_samples_in_a_shards_numbering(member):
    X, y = data_for(BaggingRegressor())
    bag = make(BaggingRegressor, estimator=member, max_features=2)
    bagwood.dask.fit(bag, X, y, n_shards=2)
    other = make(BaggingRegressor).fit(X, y)
    other.estimators_ = bag.estimators_
    np.testing.assert_array_equal(other.predict(X), bag.predict(X))
    for model in (bag, other):
        with pytest.raises(ValueError, match="shard"):
            _ = model.estimators_samples_


@pytest.mark.parametrize("extra", [{"groups": np.zeros(200)}, {"sample_weight": np.eye(200)[0]}])
def test_a_shard_with_nothing_to_fit_is_explained(extra):
    model = make(RandomForestRegressor)
    with pytest.raises(ValueError, match="lower n_shards"):
        bagwood.dask.fit(model, *data_for(model), n_shards=2, **extra)


def test_a_subclass_keeps_its_own_fit():
    class Negated(RandomForestRegressor):
        def fit(self, X, y):
            return super().fit(X, -y)

    X, y = data_for(RandomForestRegressor())
    for shards in (1, 2):
        assert bagwood.dask.fit(Negated(12), X, y, n_shards=shards).score(X, -y) > 0.6


def test_a_lazy_prediction_outlives_the_workers(client):
    X, y = data_for(RandomForestRegressor())
    model = make(RandomForestRegressor).fit(X, y)
    with client.as_current(), dask.config.set(scheduler=client):
        lazy = bagwood.dask.predict(model, da.from_array(X, (50, -1)))
    client.compute(lazy).result(timeout=60)
    for process in client.run(os.getpid).values():
        os.kill(process, signal.SIGKILL)
    np.testing.assert_array_equal(client.compute(lazy).result(timeout=60), model.predict(X))
