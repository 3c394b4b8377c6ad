"""SHAP values, as arrays and as the shap package's Explanation."""

from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from bagwood import _core, _parameters
from bagwood._data import frames as _frames
from bagwood._data.features import Features
from bagwood._fitting.state import FittedState
from bagwood._inspection.columns import ReadColumn, has_names
from bagwood._serving.column_order import given_names, in_given_order
from bagwood._types import Array, Data, Floats


def shap_values(state: FittedState, X: Data, background: Data) -> Floats:
    """Rows by the columns of X by width."""
    state.require_trees("shap_values")
    return _values(state, state.match(X), given_names(X), background)


def interaction_values(state: FittedState, X: Data) -> Floats:
    """Rows by the columns of X, twice, by width."""
    state.require_trees("shap_interaction_values")
    with state.match(X).table() as table:
        hard = state.signature.is_hard
        values = _core.shap_interaction_values(state.forest, table, hard, state.threads)
    return in_given_order(values, state.signature.names, given_names(X), axes=(1, 2))


def expected_value(state: FittedState, background: Data = None) -> Floats:
    """What the values add up from, for each number of a prediction."""
    with _table_or_none(state, background) as others:
        return _core.expected_value(state.forest, others, state.signature.is_hard, state.threads)


def explanation(state: FittedState, X: Data, background: Data, label: Any) -> Any:
    try:
        from shap import Explanation
    except ModuleNotFoundError as error:
        error.add_note("explain needs the extra `shap`: pip install 'bagwood[shap]'")
        raise

    state.require_trees("explain")
    outputs = _chosen_outputs(state, label)
    features, given = state.match(X), given_names(X)
    values = _values(state, features, given, background)
    bases = np.tile(expected_value(state, background), (features.rows, 1))
    if state.forest.kind_name == "softmax" and state.sizes == [2]:  # One score alone says little.
        values, bases = values - values[..., ::-1], bases - bases[..., ::-1]
    names = given or state.column_names().tolist()
    data = _data(state, features, given)
    every_class = [str(one) for classes in state.classes for one in classes.tolist()]
    return Explanation(
        values[..., outputs],
        bases[..., outputs],
        data,
        display_data=np.frompyfunc(_for_display, 1, 1)(data) if data.dtype == object else None,
        feature_names=list(map(str, names)),
        output_names=(every_class or None) if isinstance(outputs, slice) else None,
    )


def class_position(state: FittedState, label: Any) -> int:
    """Where a class stands in the prediction of a classifier with one output."""
    if len(state.classes) != 1:
        _parameters.refuse("label", "None, unless the model has one set of classes", label)
    classes: list[Any] = state.classes[0].tolist()
    if label not in classes:
        _parameters.refuse("label", f"one of {classes}", label)
    return classes.index(label)


def _chosen_outputs(state: FittedState, label: Any) -> int | slice:
    if label is not None:
        return class_position(state, label)
    return -1 if state.outputs == 1 and state.sizes[0] <= 2 else slice(None)


@contextmanager
def _table_or_none(state: FittedState, X: Data) -> Iterator[_core.Table | None]:
    if X is None:
        yield None
        return
    with state.match(X).table() as table:
        yield table


def _values(
    state: FittedState, features: Features, given: Sequence[Hashable] | None, background: Data
) -> Floats:
    with features.table() as table, _table_or_none(state, background) as others:
        hard = state.signature.is_hard
        values = _core.shap_values(state.forest, table, others, hard, state.threads)
    return in_given_order(values, state.signature.names, given)


def _data(state: FittedState, features: Features, given: Sequence[Hashable] | None) -> Array:
    """The cells of X: floats, or objects if any is a name or a time. Unused columns are NaN."""
    if _frames.is_sparse(features.data):
        return np.asarray(features.data.toarray())
    if state.signature.takes_as_is(features.data):
        return np.array(features.data, np.float64)
    columns = [ReadColumn.of(state, features, position) for position in range(features.columns)]
    are_numbers = not any(column.is_time or has_names(column.reading) for column in columns)
    data = np.empty((features.rows, len(columns) + 1), np.float64 if are_numbers else object)
    data[:, -1] = np.nan
    for position, column in enumerate(columns):
        data[:, position] = column.as_floats() if are_numbers else column.as_user_values()
    if given is None or state.signature.names is None:
        return data[:, :-1]
    position_of = {name: index for index, name in enumerate(state.signature.names)}
    return data[:, [position_of.get(name, -1) for name in given]]


def _for_display(value: Any) -> Any:
    """shap's plots pass text to Matplotlib, which takes a pair of dollar signs for mathematics."""
    if isinstance(value, np.datetime64):
        return str(np.datetime_as_string(value, unit="auto")).replace("T", " ")
    if isinstance(value, np.timedelta64):
        return str(value.astype("m8[us]").item())
    return value.replace("$", r"\$") if isinstance(value, str) and value.count("$") > 1 else value
