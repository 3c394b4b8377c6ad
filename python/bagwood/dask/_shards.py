"""Fitting data that no worker can hold: its rows are dealt into shards."""

import zlib
from typing import Any

import dask
import numpy as np
from sklearn.base import clone

from bagwood import _core, _parameters
from bagwood._data import cells as _cells
from bagwood._data import frames as _frames
from bagwood._data import schema as _schema
from bagwood._data import values as _values
from bagwood._data.features import Features
from bagwood._data.schema import Columns
from bagwood._data.targets import read_targets
from bagwood._estimators.bagging import Bagging
from bagwood._estimators.base import Model
from bagwood._estimators.ensemble import Ensemble, merge
from bagwood._fitting.members import Members, Origin, Recipe
from bagwood._types import Array, Data
from bagwood.dask import _partitions
from bagwood.dask._cluster import Cluster, as_one_key, own_threads

Rows = dict[str, Data]  # X, y, and whatever else has an entry for each row.
Agreement = tuple[Columns, list[Array]]

_PER_ROW = ("sample_weight", "groups")


def fit(
    model: Model,
    parts: list[Any],
    lengths: list[int],
    y: Data,
    params: dict[str, Any],
    shards: int,
    cluster: Cluster,
) -> Ensemble:
    model = _checked(model, shards)
    seed = _parameters.seed(model.random_state)
    per_row = {"y": y} | {name: params[name] for name in _PER_ROW if params.get(name) is not None}
    others = {name: value for name, value in params.items() if name not in _PER_ROW}
    columns = {"X": parts} | {
        name: _partitions.aligned(data, name, lengths, cluster) for name, data in per_row.items()
    }
    partitions = [
        {name: own[index] for name, own in columns.items()}
        for index, rows in enumerate(lengths)
        if rows
    ]
    if not partitions:
        raise ValueError("Found X with 0 sample(s) while a minimum of 1 is required.")

    template = as_one_key(clone(model))
    surveys = cluster.compute([dask.delayed(_survey)(template, rows) for rows in partitions])
    agreed = as_one_key(_agree(surveys))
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
            "random_state": _core.member_seed(seed, shard),
        }
        pieces = [hands[shard] for hands in dealt]
        before = fitted[shard - len(workers)] if shard >= len(workers) else None
        with cluster.preferring(workers[shard % len(workers)]):
            fitted.append(
                dask.delayed(_fit_shard)(template, agreed, settings, others, pieces, before)
            )

    whole = merge(cluster.compute(fitted))
    parameters = model.get_params(deep=False)
    model.__dict__ = vars(whole) | parameters
    return model


def _checked(model: Model, shards: int) -> Ensemble:
    why = f"The data takes {shards} shards"
    if not isinstance(model, Ensemble) or not model._can_merge:
        raise ValueError(f"{why}, but a {type(model).__name__} needs all the rows in one place.")
    model._check_parameters()
    if model.n_estimators < shards:
        _parameters.refuse("n_estimators", f"at least {shards}. {why}", model.n_estimators)
    for name in ("oob_score", "warm_start"):
        if getattr(model, name):
            _parameters.refuse(
                name, f"False. {why}, and no worker has all the rows", getattr(model, name)
            )
    return model


def _survey(model: Ensemble, rows: Rows) -> tuple[Any, Columns, list[Array]]:
    features = Features(rows["X"])
    features.check_trainable()
    tree = model._as_core_tree(model._member()) if isinstance(model, Bagging) else model
    if tree is not None:
        model._learn_columns(features, tree)
    targets = read_targets(
        rows["y"], features.rows, classifies=model._classifies, warn_of_column=False
    )
    return features.labels, features.schema, targets.classes


def _agree(surveys: list[tuple[Any, Columns, list[Array]]]) -> Agreement:
    labels, schemas, classes = zip(*surveys, strict=True)
    return (
        _schema.unite(schemas, labels[0]),
        [np.unique(np.concatenate(output)) for output in zip(*classes, strict=True)],
    )


def _deal(rows: Rows, shards: int, seed: int, partition: int) -> list[Rows]:
    """A group stays in one shard, so it goes by a hash of its name."""
    if "groups" in rows:
        groups = _cells.of_objects(np.asarray(rows["groups"]).tolist())
        keys = [zlib.crc32(str(_values.as_text(group)).encode()) for group in groups.distinct]
        hands = np.array([_core.member_seed(seed, key) % shards for key in keys])[groups.codes]
    else:
        random = np.random.RandomState(_core.member_seed(seed + 1, partition))
        hands = (random.permutation(_frames.count_rows(rows["X"])) + partition) % shards
    chosen = (np.flatnonzero(hands == shard) for shard in range(shards))
    return [{name: _frames.take_rows(data, own) for name, data in rows.items()} for own in chosen]


def _fit_shard(
    template: Ensemble,
    agreed: Agreement,
    settings: dict[str, int],
    params: dict[str, Any],
    pieces: list[Rows],
    _before: object,
) -> Ensemble:
    model: Ensemble = clone(template).set_params(n_jobs=own_threads(), verbose=0, **settings)
    model._agreed = agreed
    model.fit(
        **{name: _partitions.joined([piece[name] for piece in pieces]) for name in pieces[0]},
        **params,
    )
    members = model._current()
    if members.forest is not None and (origin := members.origins[0]) is not None:
        # A sample numbers the rows of its shard, which the user never sees.
        recipe = Recipe.of_given(origin.recipe.template, members.columns(model.n_features_in_))
        model._members = Members(
            members.forest, [Origin(recipe, number) for number in range(len(members))]
        )
    return model
