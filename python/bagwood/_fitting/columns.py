"""What fitting, merging and taking members apart do to a model's columns."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from bagwood import _core, _parameters
from bagwood._data import schema as _schema
from bagwood._data.features import Features
from bagwood._data.schema import EMPTY, NUMBERS
from bagwood._data.signature import Signature
from bagwood._types import Array

# Trees, with the signature by which their columns are encoded.
Trees = tuple[_core.Forest, Signature]


def learn(
    features: Features,
    classes: list[Array],
    tree: Mapping[str, Any],
    known: Signature | None = None,
) -> Signature:
    """Learn how to read the columns for trees with these parameters, or for none if it is empty.

    A column that is `known` keeps its kind, and can only gain categories.
    """
    names = known.names if known else features.names
    if not tree:
        return Signature(features.columns, names, known.schema if known else {}, classes, False)
    named = _parameters.categorical_positions(tree["categorical_features"], names, features.columns)
    features.learn(named, known.schema if known else None)
    signature = Signature(features.columns, names, features.schema, classes, False)
    directions = _parameters.constraints(tree["monotonic_cst"], names, features.columns)
    for position in signature.categorical():
        if any(directions[position : position + 1]):
            raise _core.InvalidParameterError(
                "Categorical features cannot have monotonic constraints, but monotonic_cst "
                f"has one for column {names[position] if names else position!r}."
            )
    return signature


def unite(signatures: Sequence[Signature]) -> Signature:
    """The first signature, with the categories of them all."""
    schema = _schema.unite([signature.schema for signature in signatures], signatures[0].names)
    return replace(signatures[0], schema=schema)


def merge(parts: Sequence[Trees], first: Signature) -> Trees:
    """One forest of all the trees, with a signature that extends `first`."""
    united = unite([first, *(signature for _, signature in parts)])
    forests = [_schema.recode(forest, own.schema, united.schema) for forest, own in parts]
    return _core.Forest.merge(forests), united


def narrow(forest: _core.Forest, signature: Signature, columns: Array) -> Trees:
    """Renumber the features of trees that use only these columns, to take just those."""
    chosen = columns.tolist()
    positions = np.full(signature.size, len(chosen))
    positions[columns] = np.arange(len(chosen))
    own = enumerate(signature.schema.get(column, NUMBERS) for column in chosen)
    names = signature.names if len(set(chosen)) == len(chosen) else None
    return forest.move_features(positions.tolist(), len(chosen)), replace(
        signature,
        size=len(chosen),
        names=names and tuple(names[column] for column in chosen),
        schema={position: column for position, column in own if column != NUMBERS},
    )


def widen(forest: _core.Forest, own: Signature, columns: Array, whole: Signature) -> Trees:
    """Undo narrow(): the trees take all the columns of `whole`."""
    chosen = columns.tolist()
    schema = dict.fromkeys(whole.schema.keys() - chosen, EMPTY)
    schema |= {chosen[position]: column for position, column in own.schema.items()}
    return forest.move_features(chosen, whole.size), replace(whole, schema=schema)
