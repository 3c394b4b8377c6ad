"""Estimators in model files. The core writes the trees and names, and this adds the rest."""

import json
import os
from typing import Any

from bagwood import _core
from bagwood._data import json_values as _json
from bagwood._data.plain import VERSION
from bagwood._fitting import catalog
from bagwood._fitting import provenance as _provenance
from bagwood._fitting.members import NativeMembers
from bagwood._fitting.state import FittedState, set_state, state_of, task_of
from bagwood._released.signatures import signature_of
from bagwood._types import Path

ESTIMATOR = "python.estimator"


def save(model: object, path: Path, compress: bool) -> None:
    state = state_of(model)
    forest = state.forest
    members = _provenance.to_plain(state.members.provenance, with_weights=False)
    record = {
        "version": VERSION,
        "estimator": catalog.describe(model),
        "members": _json.encode(members, "A member's parameter"),
        "results": {name: _json.encode(value, name) for name, value in state.results.items()},
    }
    attachments = state.signature.types() | {ESTIMATOR: json.dumps(record).encode()}
    state.signature.to_model(forest, attachments).save(os.fspath(path), compress)


def restore(saved: _core.Model, record: dict[str, Any]) -> Any:
    """The fitted estimator that a file's record describes."""
    model, forest = catalog.build(record["estimator"]), saved.forest()
    signature = signature_of(saved)
    if hasattr(model, "predict_proba") != bool(signature.classes):
        raise ValueError("an estimator of another kind than its trees")
    provenance = _provenance.from_plain(_json.decode(record["members"]), len(forest))
    if any(member.settings.tree_class not in catalog.TREES for member in provenance):
        raise ValueError("members that are not its trees")
    if not all(name.endswith("_") and not name.startswith("_") for name in record["results"]):
        raise ValueError("results that are not fitted attributes")
    state = FittedState(
        task_of(model),
        signature,
        NativeMembers(forest, provenance),
        results={name: _json.decode(value) for name, value in record["results"].items()},
    )
    set_state(model, state)
    return model
