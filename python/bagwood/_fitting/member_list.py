"""An ensemble's members as a list of estimators, which users may edit."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from bagwood._data.signature import Signature
from bagwood._fitting import catalog
from bagwood._fitting import columns as _columns
from bagwood._fitting.generic import GenericMembers, carried_provenance
from bagwood._fitting.members import Members, NativeMembers
from bagwood._fitting.provenance import FitSettings, Provenance
from bagwood._fitting.state import FittedState, set_state, state_of, task_of

# Replaced whenever a tree is fitted again. Until then, no list needs to look inside its trees.
_last_refit = object()


def note_refit() -> None:
    global _last_refit
    _last_refit = object()


class _Snapshot(NamedTuple):
    """A state, and what the list held when the state was made from it."""

    state: FittedState
    listed: list[Any] | None = None  # The list that users have.
    members: list[Any] | None = None  # A copy of it.
    fits: list[object] | None = None
    last_refit: object = None


class MemberList:
    """The list behind `estimators_`, made when first asked for, and the state that follows it."""

    def __init__(self, state: FittedState, *, takes_generic: bool) -> None:
        self._snapshot = _Snapshot(state)
        self._takes_generic = takes_generic

    def as_list(self) -> list[Any]:
        if (listed := self._snapshot.listed) is None:
            self.start_with(listed := estimators_of(self._snapshot.state))
        return listed

    def listed(self) -> list[Any] | None:
        return self._snapshot.listed

    def start_with(self, listed: list[Any]) -> None:
        """Use this list, which holds the state's own members."""
        self._snapshot = _Snapshot(self._snapshot.state, listed, [*listed], _fits(listed))

    def state(self) -> FittedState:
        """The state, after any edit of the list or refit of a tree in it."""
        snapshot, last_refit = self._snapshot, _last_refit
        if (listed := snapshot.listed) is None:
            return snapshot.state
        if snapshot.last_refit is not last_refit or listed != snapshot.members:
            members = [*listed]
            state = self.state_with(members)
            self._snapshot = snapshot = _Snapshot(
                state, listed, members, _fits(members), last_refit
            )
        return snapshot.state

    def state_with(self, members: list[Any]) -> FittedState:
        """The state that the model would have with these members."""
        state = self._snapshot.state
        if _fits(members) == self._snapshot.fits:
            return state
        if not members:
            raise ValueError("estimators_ is empty.")
        if state.is_native and not state.forest.is_mean_of_trees:
            raise ValueError(
                f"The trees of {state.name} work only as fitted, and cannot be edited."
            )
        for index, member in enumerate(members):
            name = f"estimators_[{index}]"
            if catalog.is_tree(member):
                _check_tree(state_of(member), name, state)
            elif not self._takes_generic:
                raise TypeError(f"{name} is a {type(member).__name__}, not one of bagwood's trees.")
        earlier = state.members.estimators if isinstance(state.members, GenericMembers) else ()
        known = dict(zip(map(id, earlier), state.members.provenance, strict=False))
        made, signature = members_of_list(members, state.signature, state.outputs, known)
        return replace(state, signature=signature, members=made)


def _fits(members: list[Any]) -> list[object]:
    """What changes when a member is replaced, or when a tree is fitted again."""
    return [state_of(one).members if catalog.is_tree(one) else id(one) for one in members]


def estimators_of(state: FittedState, first: int = 0) -> list[Any]:
    """The members from the `first` on, as estimators. Trees are made anew."""
    if isinstance(state.members, GenericMembers):
        return list(state.members.estimators[first:])
    return [tree_of(state, index) for index in range(first, len(state.members))]


def tree_of(state: FittedState, index: int) -> Any:
    """One of an ensemble's trees as a fitted estimator."""
    provenance = state.members.provenance[index]
    tree = catalog.class_named(str(provenance.settings.tree_class))(**provenance.tree_parameters())
    set_state(tree, state.member(index, task_of(tree)))
    return tree


def members_of_list(
    members: list[Any], signature: Signature, outputs: int, known: Mapping[int, Provenance]
) -> tuple[Members, Signature]:
    """Gather estimators as members, with the signature that their categories need.

    `known` has, by their ids, the provenance of generic members, in more detail than they carry.
    """
    trees = {id(one): state_of(one) for one in members if _is_native(one)}
    provenance = [
        trees[id(one)].members.provenance[0]
        if id(one) in trees
        else known.get(id(one)) or carried_provenance(one) or Provenance(FitSettings())
        for one in members
    ]
    if not all(id(one) in trees for one in members):
        return GenericMembers(members, provenance, outputs), signature
    parts = [_on_all_columns(trees[id(one)], signature) for one in members]
    forest, united = _columns.merge(parts, signature)
    return NativeMembers(forest, provenance), united


def _is_native(member: object) -> bool:
    return catalog.is_tree(member) and carried_provenance(member) is None


def join(states: Sequence[FittedState], signature: Signature) -> FittedState:
    """The members of ensembles that have this signature's columns and classes, with no results."""
    first = states[0]
    provenance = [member for state in states for member in state.members.provenance]
    if all(state.is_native for state in states):
        parts = [(state.forest, state.signature) for state in states]
        forest, signature = _columns.merge(parts, signature)
        return FittedState(first.task, signature, NativeMembers(forest, provenance))
    estimators = [member for state in states for member in estimators_of(state)]
    members = GenericMembers(estimators, provenance, first.outputs)
    return FittedState(first.task, signature, members)


def _check_tree(tree: FittedState, name: str, ensemble: FittedState) -> None:
    ensemble.check_same_outputs(tree, name)
    own, whole = tree.signature, ensemble.signature
    given = tree.members.provenance[0].given_columns
    columns = range(whole.size) if given is None else given.tolist()
    if own.size != len(columns) or max(columns) >= whole.size:
        raise ValueError(f"{name} was fitted on other columns than the model's {whole.size}.")
    if own.names and whole.names and own.names != tuple(whole.names[i] for i in columns):
        raise ValueError(f"{name} has the columns {own.names}, but the model has {whole.names}.")


def _on_all_columns(tree: FittedState, whole: Signature) -> _columns.Trees:
    if (columns := tree.members.provenance[0].given_columns) is None:
        return tree.forest, tree.signature
    return _columns.widen(tree.forest, tree.signature, columns, whole)
