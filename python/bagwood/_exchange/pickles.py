"""A fitted state as plain data: dicts, lists, numbers, text, bytes and arrays."""

from typing import Any

from bagwood import _core
from bagwood._data.plain import signature_from_plain, signature_to_plain
from bagwood._fitting import provenance as _provenance
from bagwood._fitting.generic import GenericMembers
from bagwood._fitting.members import Members, NativeMembers
from bagwood._fitting.state import FittedState
from bagwood._fitting.task import Task


def to_plain(state: FittedState) -> dict[str, Any]:
    """Generic members stay as they are, and so do the column names and the classes."""
    members = state.members
    plain = {
        "signature": signature_to_plain(state.signature),
        # A tree on its own has no need of its ensemble's weights, which may be far larger.
        "provenance": _provenance.to_plain(members.provenance, with_weights=not state.is_member),
        "results": dict(state.results),
        "row_results": dict(state.row_results),
        "is_member": state.is_member,
    }
    if isinstance(members, GenericMembers):
        return plain | {"estimators": list(members.estimators), "outputs": members.outputs}
    return plain | {"trees": members.forest.to_bytes()}


def from_plain(plain: dict[str, Any], task: Task) -> FittedState:
    members: Members
    if "trees" in plain:
        forest = _core.Forest(plain["trees"])
        members = NativeMembers(forest, _provenance.from_plain(plain["provenance"], len(forest)))
    else:
        provenance = _provenance.from_plain(plain["provenance"], len(plain["estimators"]))
        members = GenericMembers(plain["estimators"], provenance, plain["outputs"])
    return FittedState(
        task,
        signature_from_plain(plain["signature"]),
        members,
        plain["results"],
        plain["row_results"],
        plain["is_member"],
    )
