"""Scoring in a service. It imports NumPy only."""

import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from typing import Any, Literal, NoReturn

import numpy as np

from bagwood import _core, _parameters, _threads
from bagwood._data.plain import trees_from_plain, trees_to_plain
from bagwood._data.signature import Signature, by_output, labels_at, outlier_labels, predictions
from bagwood._data.times import read_times
from bagwood._data.values import simplify
from bagwood._released.signatures import signature_of, upgrade_scorer
from bagwood._serving import rows as _rows
from bagwood._serving.column_order import given_names, in_given_order
from bagwood._types import Array, Data, Floats

# Up to this many dicts are scored sooner one by one than as a table.
_FEW_DICTS = 64


def _is_few_dicts(X: Data) -> bool:
    return isinstance(X, (list, tuple)) and 0 < len(X) <= _FEW_DICTS and isinstance(X[0], Mapping)


class Scorer:
    """A fitted model that only predicts, for use in a service.

    Its predictions are identical to the estimator's. It needs only NumPy, it is immutable, and
    threads may share it.

    Parameters
    ----------
    source : path, bytes or fitted model
        A file that `save` wrote, in Python or C++, or its contents, or an estimator.
    mmap : bool, default=False
        Map the file, so that processes share one copy. It may then be replaced, as `save` does,
        but must not be changed in place. By default the scorer owns its memory.
    on_unknown : {"missing", "raise"}, default="missing"
        What becomes of a category that training did not have: it is a missing value, or a
        `ValueError` gives its column and value.

    Attributes
    ----------
    n_features_in_ : int
        The number of columns.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        The columns' names, if the model was fitted on a frame.
    classes_ : ndarray of shape (n_classes,), or a list of them
        A classifier's labels.

    Examples
    --------
    >>> import pandas as pd
    >>> from bagwood import DecisionTreeClassifier, Scorer
    >>> X = pd.DataFrame({"size": [1, 1, 9, 9], "colour": ["red", "green", "red", "green"]})
    >>> scorer = Scorer(DecisionTreeClassifier().fit(X, ["cherry", "pea", "apple", "melon"]))
    >>> print(scorer.predict_row({"colour": "green", "size": 8}))
    melon
    """

    __module__ = "bagwood"  # Pickles name it as users do.

    _forest: _core.Forest
    _is_simple: bool
    _model: _core.Model
    _offset: float | None  # An isolation forest's threshold.
    _on_unknown: str
    _row: _core.RowScorer
    _signature: Signature

    def __init__(
        self,
        source: Any,
        *,
        mmap: bool = False,
        on_unknown: Literal["missing", "raise"] = "missing",
    ) -> None:
        _parameters.choice("on_unknown", on_unknown, dict.fromkeys(["missing", "raise"]))
        if isinstance(source, str | os.PathLike):
            model = _core.Model.load(source, mmap)
        elif mmap:
            _parameters.refuse("mmap", "False unless the source is a path", mmap)
        elif isinstance(source, bytes | bytearray | memoryview):
            model = _core.Model.from_bytes(bytes(source))
        elif hasattr(type(source), "__bagwood_state__"):
            state = source.__bagwood_state__()
            return self._start(state.forest, state.signature, on_unknown)
        else:
            expected = "a path, bytes or a fitted bagwood model (see from_sklearn)"
            _parameters.refuse("source", expected, type(source))
        self._start(model.forest(), signature_of(model), on_unknown)

    def _start(self, forest: _core.Forest, signature: Signature, on_unknown: str) -> None:
        _threads.register_with_threadpoolctl()
        model = signature.to_model(forest, {})
        if on_unknown == "raise":
            model = model.refusing_unknown()
        row = _core.RowScorer(
            model,
            signature.names or (),
            list(signature.classes[0]) if signature.classes else [],
            partial(_rows.as_list, signature),
            simplify,
            partial(_rows.blame, signature),
        )
        offset = _core.outlier_threshold(forest) if forest.kind_name == "isolation" else None
        vars(self).update(
            _model=model,
            _forest=forest,
            _signature=signature,
            _on_unknown=on_unknown,
            _is_simple=forest.shape().outputs == 1 and offset is None,
            _offset=offset,
            _row=row,
        )

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise AttributeError("A Scorer is immutable.")

    def __getstate__(self) -> dict[str, Any]:
        return trees_to_plain(self._forest, self._signature) | {"on_unknown": self._on_unknown}

    def __setstate__(self, state: Any) -> None:
        state = upgrade_scorer(state)
        self._start(*trees_from_plain(state), state["on_unknown"])

    def __repr__(self) -> str:
        return f"<bagwood.Scorer of {len(self._forest)} trees on {self.n_features_in_} columns>"

    @property
    def n_features_in_(self) -> int:
        """The number of columns."""
        return self._signature.size

    @property
    def feature_names_in_(self) -> Array:
        """The columns' names, if the model was fitted on a frame."""
        if (names := self._signature.names) is None:
            raise AttributeError("The model was fitted without column names.")
        return np.fromiter(names, object, len(names))

    @property
    def classes_(self) -> Any:
        """A classifier's labels, in the order of its probabilities; a list with several outputs."""
        classes = [own.copy() for own in self._classes()]
        return classes[0] if len(classes) == 1 else classes

    def predict(self, X: Data, n_jobs: int | None = None) -> Array:
        """Predict each row's value or class. An isolation forest gives -1 for an outlier, else 1.

        Parameters
        ----------
        X : array, sparse matrix, frame, dict of columns, or list of rows
            Columns that have names are matched by them.
        n_jobs : int, default=None
            The most threads to use. None lets a large batch use every core.

        Returns
        -------
        ndarray of shape (n_rows,), or (n_rows, n_outputs) with several outputs
        """
        if not (classes := self._signature.classes) or _is_few_dicts(X):
            return self._predictions(self._scores(X, n_jobs))
        return labels_at(self._run(self._forest.predict_classes, X, n_jobs), classes)

    def predict_proba(self, X: Data, n_jobs: int | None = None) -> Any:
        """Predict the probability of each class for each row.

        Parameters
        ----------
        X : array, sparse matrix, frame, dict of columns, or list of rows
            Columns that have names are matched by them.
        n_jobs : int, default=None
            The most threads to use. None lets a large batch use every core.

        Returns
        -------
        ndarray of shape (n_rows, n_classes), or a list of them with several outputs
            The columns are in the order of `classes_`.
        """
        classes = self._classes()
        return by_output(self._scores(X, n_jobs), classes)

    def predict_row(self, row: Any) -> Any:
        """Predict one row's value or class, in a few microseconds.

        Parameters
        ----------
        row : 1-D array, sequence, dict, named tuple or series
            Its cells may be numbers, text, dates or None. If it has names, they are matched.

        Returns
        -------
        float or class, or an ndarray of shape (n_outputs,) with several outputs
        """
        if self._is_simple:
            return self._row.prediction(row)
        return self._predictions(self._row.scores(row)[None])[0]

    def predict_proba_row(self, row: Any) -> Any:
        """Predict the probability of each class for one row.

        Parameters
        ----------
        row : 1-D array, sequence, dict, named tuple or series
            Its cells may be numbers, text, dates or None. If it has names, they are matched.

        Returns
        -------
        ndarray of shape (n_classes,), or a list of them with several outputs
        """
        if self._is_simple and self._signature.classes:
            return self._row.scores(row)
        classes = self._classes()
        return by_output(self._row.scores(row), classes)

    def predict_quantiles(
        self, X: Data, quantiles: Any = (0.05, 0.5, 0.95), n_jobs: int | None = None
    ) -> Floats:
        """Predict quantiles of each row's target, as the `QuantileForestRegressor` would.

        Parameters
        ----------
        X : array, sparse matrix, frame, dict of columns, or list of rows
            Columns that have names are matched by them.
        quantiles : float or array-like of shape (n_quantiles,), default=(0.05, 0.5, 0.95)
            The levels, from 0 to 1.
        n_jobs : int, default=None
            The most threads to use. None lets a large batch use every core.

        Returns
        -------
        ndarray of shape (n_rows, n_quantiles)
        """
        return self._query(X, "quantiles", _parameters.reals("quantiles", quantiles), n_jobs)

    def predict_interval(self, X: Data, coverage: float = 0.9, n_jobs: int | None = None) -> Floats:
        """Predict an interval for each row's target, as the `QuantileForestRegressor` would.

        Parameters
        ----------
        X : array, sparse matrix, frame, dict of columns, or list of rows
            Columns that have names are matched by them.
        coverage : float, default=0.9
            The share of new targets that the intervals hold.
        n_jobs : int, default=None
            The most threads to use. None lets a large batch use every core.

        Returns
        -------
        ndarray of shape (n_rows, 2)
            The lower and upper ends.
        """
        return self._query(X, "interval", [_parameters.real("coverage", coverage)], n_jobs)

    def predict_std(self, X: Data, n_jobs: int | None = None) -> Floats:
        """Estimate each prediction's standard error, as the honest or causal forest would.

        Parameters
        ----------
        X : array, sparse matrix, frame, dict of columns, or list of rows
            Columns that have names are matched by them.
        n_jobs : int, default=None
            The most threads to use. None lets a large batch use every core.

        Returns
        -------
        ndarray of shape (n_rows,)
        """
        return self._query(X, "std", [], n_jobs)[:, 0]

    def shap_values(self, X: Data, background: Data = None, n_jobs: int | None = None) -> Any:
        """Tell how much each column moves each prediction, as the estimator's method does.

        A call with a few rows keeps the unpacked trees, in at most 256 MiB, so that later ones are
        several times as quick.

        Parameters
        ----------
        X : array, sparse matrix, frame, dict of columns, or list of rows
            One row is a list of one.
        background : rows in any of those forms, default=None
            Rows to compare with. With None, the values add up from `expected_value_`.
        n_jobs : int, default=None
            The most threads to use. By default a large batch uses every core.

        Returns
        -------
        ndarray of shape (n_rows, n_features), with a last axis for several classes or outputs
            Its columns are those of X, in their order, and one that the model lacks gets 0.
        """
        signature = self._signature
        with self._table(X, n_jobs) as (table, threads), ExitStack() as stack:
            others = None
            if background is not None:
                others, _ = stack.enter_context(self._table(background, n_jobs))
            values = _core.shap_values(self._forest, table, others, signature.is_hard, threads)
        values = in_given_order(values, signature.names, given_names(X))
        return by_output(values, signature.classes)

    @property
    def expected_value_(self) -> Any:
        """The prediction when no feature is known: a value for each class or output."""
        signature, threads = self._signature, _parameters.threads(None)
        try:
            expected = _core.expected_value(self._forest, None, signature.is_hard, threads)
        except _core.InvalidParameterError as error:  # The model has no SHAP values.
            raise AttributeError(str(error)) from None
        return by_output(expected, signature.classes) if signature.classes else expected

    def predict_survival(self, X: Data, times: Any, n_jobs: int | None = None) -> Floats:
        """Predict each row's chance of no event by each time, as the survival forest would.

        Parameters
        ----------
        X : array, sparse matrix, frame, dict of columns, or list of rows
            Columns that have names are matched by them.
        times : float or array-like of shape (n_times,)
            Numbers in the unit of the training times, which is days if those were durations.
        n_jobs : int, default=None
            The most threads to use. None lets a large batch use every core.

        Returns
        -------
        ndarray of shape (n_rows, n_times)
        """
        return self._query(X, "survival", read_times(times, takes_durations=False), n_jobs)

    def predict_cumulative_hazard(self, X: Data, times: Any, n_jobs: int | None = None) -> Floats:
        """Predict the hazard that each row builds up by each time, as the survival forest would.

        Parameters
        ----------
        X : array, sparse matrix, frame, dict of columns, or list of rows
            Columns that have names are matched by them.
        times : float or array-like of shape (n_times,)
            Numbers in the unit of the training times, which is days if those were durations.
        n_jobs : int, default=None
            The most threads to use. None lets a large batch use every core.

        Returns
        -------
        ndarray of shape (n_rows, n_times)
        """
        return self._query(X, "cumulative_hazard", read_times(times, takes_durations=False), n_jobs)

    def score_samples(self, X: Data, n_jobs: int | None = None) -> Floats:
        """Compute how normal each row is, as the `IsolationForest` would.

        Parameters
        ----------
        X : array, sparse matrix, frame, dict of columns, or list of rows
            Columns that have names are matched by them.
        n_jobs : int, default=None
            The most threads to use. None lets a large batch use every core.

        Returns
        -------
        ndarray of shape (n_rows,)
            From -1 for the most anomalous toward 0.
        """
        self._require_outliers("score_samples")
        return self._scores(X, n_jobs)[:, 0]

    def decision_function(self, X: Data, n_jobs: int | None = None) -> Floats:
        """Compute each row's score less the threshold, as the `IsolationForest` would.

        Parameters
        ----------
        X : array, sparse matrix, frame, dict of columns, or list of rows
            Columns that have names are matched by them.
        n_jobs : int, default=None
            The most threads to use. None lets a large batch use every core.

        Returns
        -------
        ndarray of shape (n_rows,)
            It is negative for an outlier.
        """
        offset = self._require_outliers("decision_function")
        return self._scores(X, n_jobs)[:, 0] - offset

    def _require_outliers(self, call: str) -> float:
        """The score below which a row is an outlier."""
        if self._offset is None:
            kind = self._forest.kind_name
            raise ValueError(f"{call} is not supported by this kind of forest ({kind!r}).")
        return self._offset

    def _predictions(self, scores: Floats) -> Array:
        if self._offset is None:
            return predictions(scores, self._signature.classes)
        return outlier_labels(scores[:, 0] - self._offset)

    def _query(self, X: Data, output: str, arguments: list[float], n_jobs: int | None) -> Floats:
        """A further output by its name. A kind of forest that lacks it raises ValueError."""
        with self._table(X, n_jobs) as (table, threads):
            return self._forest.query(table, output, arguments, threads)

    def _classes(self) -> list[Array]:
        if not self._signature.classes:
            raise AttributeError("The model is a regressor, so it has no classes or probabilities.")
        return self._signature.classes

    @contextmanager
    def _table(self, X: Data, n_jobs: int | None) -> Iterator[tuple[_core.Table, int]]:
        """Any batch as the core's table, and the threads to use on it."""
        features = self._signature.match(X, "Scorer")
        features.threads = _parameters.threads(n_jobs)
        features.refuses_unknown = self._on_unknown == "raise"
        with features.table() as table:
            self._model.check_categories(table)
            yield table, features.threads

    def _scores(self, X: Data, n_jobs: int | None) -> Array:
        if _is_few_dicts(X):
            with suppress(ValueError):  # As a table, the error gives the row's number.
                return np.array([self._row.scores(row) for row in X])
        return self._run(self._forest.predict, X, n_jobs)

    def _run(self, predict: Callable[..., Array], X: Data, n_jobs: int | None) -> Array:
        signature = self._signature
        if signature.takes_as_is(X):
            try:
                return predict(X, signature.is_hard, _parameters.threads(n_jobs, len(X)))
            except ValueError:  # As a table, the error gives the column's name.
                pass
        with self._table(X, n_jobs) as (table, threads):
            return predict(table, signature.is_hard, threads)
