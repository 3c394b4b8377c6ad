"""Fitting data that no worker can hold: its rows are dealt into shards."""

from dataclasses import replace
from typing import Any

import dask
import numpy as np
from sklearn.base import clone

from bagwood import _parameters
from bagwood._data import frames as _frames
from bagwood._data.signature import Signature
from bagwood._data.targets import read_groups
from bagwood._estimators.bag import Bag
from bagwood._estimators.ensemble import Ensemble
from bagwood._estimators.merging import merge
from bagwood._fitting import catalog
from bagwood._fitting import columns as _columns
from bagwood._fitting.context import FitContext, fitting
from bagwood._fitting.dataset import read_features
from bagwood._fitting.sampling import derive_seed
from bagwood._fitting.state import set_state, state_of, task_of
from bagwood._types import Array, Data
from bagwood.dask import _partitions
from bagwood.dask._cluster import Cluster, as_one_key, own_threads

Rows = dict[str, Data]  # X, y, and whatever else has an entry for each row.


def fit(
    model: object,
    parts: dict[str, list[Any]],
    lengths: dict[str, list[int]],
    others: dict[str, Any],
    shards: int,
    cluster: Cluster,
) -> None:
    """Fit on the partitions of the arguments that have rows. The `others` go to every shard."""
    model = _checked(model, shards)
    if "y" not in parts:
        raise ValueError("This estimator requires y to be passed, but the target y is None.")
    seed = _parameters.seed(model.random_state)
    for name, own in lengths.items():
        if sum(own) != sum(lengths["X"]):
            raise ValueError(f"X has {sum(lengths['X'])} rows, but {name} has {sum(own)}.")
    columns = {
        name: _partitions.aligned(parts[name], lengths[name], lengths["X"]) for name in parts
    }
    partitions = [
        {name: own[index] for name, own in columns.items()}
        for index, rows in enumerate(lengths["X"])
        if rows
    ]
    if not partitions:
        raise ValueError("Found X with 0 sample(s) while a minimum of 1 is required.")

    template = as_one_key(clone(model))
    # A column's kind is judged from all the partitions at once. Each then adds its categories.
    kinds = None
    if tree := _tree_parameters(model):
        samples = cluster.compute(*(dask.delayed(_deciding_rows)(rows["X"]) for rows in partitions))
        kinds = as_one_key(
            _columns.learn(read_features(_partitions.joined([*samples]), 1), [], tree)
        )
    surveys = cluster.compute(
        *(dask.delayed(_survey)(template, rows, kinds) for rows in partitions)
    )
    whole = as_one_key(_context_of_all(surveys))
    dealt = [
        dask.delayed(_deal, nout=shards)(rows, shards, seed, index)
        for index, rows in enumerate(partitions)
    ]

    # Each shard waits for the one before it on its worker, which then holds one at a time.
    workers: list[str | None] = [*cluster.threads()] or [None]
    fitted: list[Any] = []
    for shard in range(shards):
        settings = {
            "n_estimators": (model.n_estimators + shards - 1 - shard) // shards,
            "random_state": derive_seed(seed, "shard", shard),
        }
        pieces = [hands[shard] for hands in dealt]
        before = fitted[shard - len(workers)] if shard >= len(workers) else None
        with cluster.preferring(workers[shard % len(workers)]):
            fitted.append(
                dask.delayed(_fit_shard)(template, whole, settings, others, pieces, before)
            )

    set_state(model, state_of(merge(cluster.compute(*fitted))))


def _checked(model: object, shards: int) -> Ensemble:
    why = f"The data takes {shards} shards"
    if not isinstance(model, Ensemble) or not task_of(model).can_merge:
        raise ValueError(f"{why}, but a {type(model).__name__} needs all the rows in one place.")
    if _parameters.integer("n_estimators", model.n_estimators) < shards:
        _parameters.refuse("n_estimators", f"at least {shards}. {why}", model.n_estimators)
    for name in ("oob_score", "warm_start"):
        if getattr(model, name):
            _parameters.refuse(
                name, f"False. {why}, and no worker has all the rows", getattr(model, name)
            )
    return model


def _deciding_rows(X: Data) -> Data:
    features = read_features(X, 1)
    return _frames.take_rows(features.data, features.deciding_rows())


def _survey(model: Ensemble, rows: Rows, kinds: Signature | None) -> Signature:
    """The categories and classes of one partition."""
    features = read_features(rows["X"], 1)
    targets = task_of(model).read_targets(rows["y"], features.rows)
    return _columns.learn(features, targets.classes, _tree_parameters(model), kinds)


def _tree_parameters(model: Ensemble) -> dict[str, Any]:
    """Those of its trees, or none if its members are other estimators."""
    tree = model.estimator if isinstance(model, Bag) else model
    if tree is None:
        tree = catalog.class_named("DecisionTreeRegressor")()
    elif isinstance(model, Bag):
        tree = catalog.twin_of_tree(tree)
    return dict(tree.get_params()) if tree else {}


def _context_of_all(surveys: tuple[Signature, ...]) -> FitContext:
    outputs = zip(*(survey.classes for survey in surveys), strict=True)
    classes = [np.unique(np.concatenate(output)) for output in outputs]
    return FitContext(signature=_columns.unite(surveys), classes=classes)


def _deal(rows: Rows, shards: int, seed: int, partition: int) -> list[Rows]:
    count = _frames.count_rows(rows["X"])
    if any(_frames.count_rows(data) != count for data in rows.values()):
        raise ValueError("A partition's length changes each time it is computed. Persist the data.")
    _partitions.check_same_order(rows)
    if "groups" in rows:
        hands = _shards_of_groups(rows["groups"], count, shards, seed)
    else:
        random = np.random.RandomState(derive_seed(seed, "deal", partition))
        hands = (random.permutation(count) + partition) % shards
    chosen = (np.flatnonzero(hands == shard) for shard in range(shards))
    return [{name: _frames.take_rows(data, own) for name, data in rows.items()} for own in chosen]


def _shards_of_groups(groups: Data, count: int, shards: int, seed: int) -> Array:
    """A group goes by a hash of its name, so it stays whole whichever partitions hold it."""
    numbers = read_groups(groups, "groups", count)
    assert numbers is not None
    firsts = np.unique(numbers, return_index=True)[1]
    names = [
        [str(int(one) if isinstance(one, float) and one.is_integer() else one) for one in row]
        for row in np.asarray(_frames.take_rows(groups, firsts), object).reshape(len(firsts), -1)
    ]
    return np.array([derive_seed(seed, "group", *name) % shards for name in names])[numbers]


def _fit_shard(
    template: Ensemble,
    whole: FitContext,
    settings: dict[str, int],
    params: dict[str, Any],
    pieces: list[Rows],
    _before: object,
) -> Ensemble:
    model = clone(template).set_params(n_jobs=own_threads(), verbose=0, **settings)
    rows = {name: _partitions.joined([piece[name] for piece in pieces]) for name in pieces[0]}
    if not (_frames.count_rows(rows["X"]) and np.any(rows.get("sample_weight", 1))):
        raise ValueError(
            "A shard got no row that has weight. There are too few such rows, or too few groups, "
            "for this many shards: lower n_shards."
        )
    with fitting(model, whole):
        model.fit(rows.pop("X"), rows.pop("y"), **rows, **params)
    # A sample numbers the rows of its shard, which the user never sees.
    state = state_of(model)
    set_state(model, replace(state, members=state.members.without_samples(state.signature.size)))
    fitted: Ensemble = model
    return fitted
