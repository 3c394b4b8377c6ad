"""Signatures and scorers as release 0.2 stored them (version 2). It needs only NumPy."""

import json
from dataclasses import replace
from typing import Any

from bagwood import _core
from bagwood._data import signature as _signature
from bagwood._data.plain import trees_to_plain
from bagwood._data.schema import EMPTY


class Signature:
    """It stands in for the class that a scorer's pickle names."""


def upgrade_scorer(stored: Any) -> Any:
    """A scorer's pickled state in today's form. Version 2 held two objects."""
    if not isinstance(stored, tuple):
        return stored
    forest, fields = stored[0], vars(stored[1])
    order = ("size", "labels", "schema", "classes", "is_hard")
    signature = _signature.Signature(*(fields[key] for key in order))
    return trees_to_plain(forest, signature) | {"on_unknown": "missing"}


def signature_of(model: _core.Model) -> _signature.Signature:
    """The signature of a file of any version. Version 2 listed its empty columns apart."""
    signature = _signature.Signature.of_model(model)
    with _signature.reading_attachment():
        empty = json.loads(model.attachment(_signature.TYPES) or b"{}").get("empty", ())
        return replace(signature, schema=signature.schema | dict.fromkeys(empty, EMPTY))
