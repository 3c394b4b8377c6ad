"""Translates parameters into the core's options. Types are checked here, and ranges there."""

from collections.abc import Hashable, Mapping, Sequence
from math import inf
from numbers import Integral, Real
from typing import Any, NoReturn, TypeVar

import numpy as np

from bagwood._core import Amount, Criterion, InvalidParameterError, Splitter, TreeOptions
from bagwood._threads import default_threads

T = TypeVar("T")

# Python's own types come first, since asking an abstract class takes several times as long.
_INTEGERS = (int, Integral)
_REALS = (float, int, Real)
_FLAGS = (bool, np.bool_)
_SPLITTERS = {"best": Splitter.best, "random": Splitter.random}
_FEATURE_RULES = {"sqrt": Amount.sqrt(), "log2": Amount.log2(), "third": Amount.third()}


def refuse(name: str, expected: str, value: object) -> NoReturn:
    raise InvalidParameterError(f"The '{name}' parameter must be {expected}, got {value!r}")


def integer(name: str, value: Any, least: float = -inf, most: float = inf) -> int:
    """The range is for a number that the core does not check itself."""
    if not isinstance(value, _INTEGERS):
        refuse(name, "an int", value)
    if not least <= (number := int(value)) <= most:
        refuse(name, f"at least {least}" if most == inf else f"from {least} to {most}", value)
    return number if abs(number) < 2**62 else 2**62 if number > 0 else -(2**62)


def real(name: str, value: Any) -> float:
    if not isinstance(value, _REALS):
        refuse(name, "a number", value)
    return float(value)


def reals(name: str, values: Any) -> list[float]:
    """One number, or an array-like of them."""
    return [real(name, value) for value in np.ravel(values).tolist()]


def flag(name: str, value: Any) -> bool:
    if not isinstance(value, _FLAGS):
        refuse(name, "True or False", value)
    return bool(value)


def choice(name: str, value: Any, options: Mapping[str, T]) -> T:
    if not isinstance(value, str) or value not in options:
        refuse(name, f"one of {list(options)}", value)
    return options[value]


def amount(name: str, value: Any) -> Amount:
    """An int is a count, a float is a fraction, and None is all."""
    if isinstance(value, _INTEGERS):
        return Amount.count(integer(name, value))
    return Amount.fraction(1 if value is None else real(name, value))


def feature_amount(value: Any) -> Amount:
    if isinstance(value, str):
        return choice("max_features", value, _FEATURE_RULES)
    return amount("max_features", value)


def threads(n_jobs: Any, rows: float = inf) -> int:
    """Asking joblib for the default takes longer than scoring a few `rows` on one thread."""
    if n_jobs is None:
        return 1 if rows <= 8 else default_threads()
    count = n_jobs if type(n_jobs) is int else integer("n_jobs", n_jobs)
    if count == 0:
        refuse("n_jobs", "None or an int other than 0", n_jobs)
    return count if abs(count) < 2**16 else 2**16 if count > 0 else -(2**16)


def seed(random_state: Any) -> int:
    if random_state is None or isinstance(random_state, np.random.RandomState):
        return int((random_state or np.random).randint(2**32, dtype=np.uint32))
    if not isinstance(random_state, _INTEGERS) or not 0 <= int(random_state) < 2**32:
        refuse("random_state", "None, a RandomState or an int from 0 to 2**32 - 1", random_state)
    return int(random_state)


def tree_options(tree: Mapping[str, Any], criteria: Mapping[str, Criterion]) -> TreeOptions:
    """The core's options for a tree with these parameters, but for those that name columns."""
    options = TreeOptions()
    options.criterion = choice("criterion", tree["criterion"], criteria)
    options.splitter = choice("splitter", tree["splitter"], _SPLITTERS)
    options.max_features = feature_amount(tree["max_features"])
    for name in ("max_depth", "max_leaf_nodes"):
        if tree[name] is not None:
            setattr(options, name, integer(name, tree[name]))
    for name in ("min_samples_split", "min_samples_leaf"):
        if tree[name] is None:
            refuse(name, "an int or a float", None)
        setattr(options, name, amount(name, tree[name]))
    for name in ("min_weight_fraction_leaf", "min_impurity_decrease", "ccp_alpha"):
        setattr(options, name, real(name, tree[name]))
    return options


def categorical_positions(
    named: Any, names: Sequence[Hashable] | None, size: int
) -> list[int] | None:
    """The columns that `categorical_features` names; None if it turns categories off."""
    name = "categorical_features"
    if named is None or (isinstance(named, str) and named == "from_dtype"):
        return None if named is None else []
    if isinstance(named, str) or not hasattr(named, "__iter__"):
        refuse(name, "'from_dtype', None, or an array-like of names, indices or flags", named)
    items = list(named)
    if items and all(isinstance(item, _FLAGS) for item in items):
        if len(items) != size:
            refuse(name, f"for all the columns (a boolean mask must have shape ({size},))", named)
        return [position for position, item in enumerate(items) if item]
    if all(isinstance(item, Integral) for item in items):
        if not all(0 <= item < size for item in items):
            refuse(name, "in [0, n_features - 1] where it holds indices", named)
        return list(map(int, items))
    known = {one: position for position, one in enumerate(names or ())}
    if not all(
        isinstance(item, str) or (isinstance(item, Hashable) and item in known) for item in items
    ):
        refuse(name, "a choice of columns (it must be an array-like of bool, int or str)", named)
    if unknown := [item for item in items if item not in known]:
        refuse(name, "names of the columns of X", unknown)
    return [known[item] for item in items]


def constraints(monotonic_cst: Any, names: Sequence[Hashable] | None, size: int) -> list[int]:
    """Each column's direction, or none. The keys of a dict are names, or an array's positions."""
    if monotonic_cst is None:
        return []
    directions = monotonic_cst
    if isinstance(monotonic_cst, Mapping):
        known: dict[Hashable, int] = {one: at for at, one in enumerate(names or range(size))}
        if unknown := [key for key in monotonic_cst if key not in known]:
            refuse("monotonic_cst", "a dict whose keys are columns of X", unknown)
        by_position = {known[key]: direction for key, direction in monotonic_cst.items()}
        directions = [by_position.get(position, 0) for position in range(size)]
    array = np.asarray(directions, dtype=object)
    is_direction = (isinstance(one, Real | np.bool_) and one in (-1, 0, 1) for one in array.flat)
    if array.ndim != 1 or not array.size or not all(is_direction):
        raise InvalidParameterError(
            "monotonic_cst must be None or an array-like of -1, 0 or 1, or a dict of those by "
            f"column, but got {monotonic_cst!r}"
        )
    return [int(direction) for direction in array]
