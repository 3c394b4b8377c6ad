"""One ensemble from several."""

from collections.abc import Iterable
from copy import deepcopy
from dataclasses import replace
from typing import TypeVar

from sklearn.base import clone

from bagwood._estimators.ensemble import Ensemble
from bagwood._fitting.generic import GenericMembers
from bagwood._fitting.member_list import join
from bagwood._fitting.state import set_state, state_of

AnEnsemble = TypeVar("AnEnsemble", bound=Ensemble)


def merge(models: Iterable[AnEnsemble]) -> AnEnsemble:
    """Make one ensemble with all the members of several.

    Every member has one vote, and treats the categories that it never saw as missing.

    Parameters
    ----------
    models : iterable of fitted forests or bags
        They must have the same columns and classes, and are not changed.

    Returns
    -------
    estimator
        It has the first model's class and parameters, and no out-of-bag results.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from bagwood import RandomForestClassifier, merge
    >>> X, y = load_wine(return_X_y=True)
    >>> parts = [RandomForestClassifier(10, random_state=seed).fit(X, y) for seed in range(3)]
    >>> merge(parts).n_estimators
    30
    """
    parts = list(models)
    if not parts:
        raise ValueError("There are no models to merge.")
    states = []
    for index, part in enumerate(parts):
        name = f"models[{index}]"
        if not isinstance(part, Ensemble):
            raise TypeError(f"{name} is a {type(part).__name__}, not one of bagwood's ensembles.")
        states.append(state := state_of(part))
        if not state.task.can_merge:
            raise TypeError(f"{name} is a {type(part).__name__}, which cannot be merged.")
        states[0].check_same_outputs(state, name)
        own, first = (one.signature.names or one.signature.size for one in (state, states[0]))
        if own != first:
            raise ValueError(f"{name} has other columns than models[0]: {own}, not {first}.")

    whole = join(states, states[0].signature)
    if isinstance(members := whole.members, GenericMembers):  # They can be changed in place.
        copies = deepcopy(members.estimators)
        whole = replace(whole, members=GenericMembers(copies, members.provenance, members.outputs))
    merged: AnEnsemble = clone(parts[0])
    merged.n_estimators = len(whole.members)
    set_state(merged, whole)
    return merged
