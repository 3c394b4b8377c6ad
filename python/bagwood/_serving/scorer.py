"""Scoring in a service. It imports NumPy only."""

import os
from collections.abc import Mapping
from typing import Any, NoReturn

import numpy as np

from bagwood import _core, _parameters
from bagwood._core import Kind
from bagwood._data import cells as _cells
from bagwood._data import frames as _frames
from bagwood._data.features import Features
from bagwood._data.schema import NUMBERS
from bagwood._data.signature import Signature, by_output, predictions
from bagwood._types import Array, Data

_FLOATS = (np.dtype(np.float32), np.dtype(np.float64))


class _Rows:
    """The rows and cells that the core does not read itself."""

    def __init__(self, signature: Signature) -> None:
        self._signature = signature

    def as_list(self, row: Any) -> list[Any]:
        labels, size = self._signature.labels, self._signature.size
        named = _frames.named_cells(row)
        if named is None and (isinstance(row, str | bytes | set) or getattr(row, "ndim", 1) != 1):
            raise ValueError(
                "A row is a 1-D array, a sequence or a dict. For a batch, use predict."
            )
        if named is None and labels and hasattr(row, "iloc") and labels[0] in row:
            named = row  # A series' default index is names too, if they are the model's.
        if labels is not None and named is not None:
            if missing := [label for label in labels if label not in named]:
                raise ValueError(f"The row lacks the columns {missing[:10]}.")
            return [named[label] for label in labels]
        if isinstance(row, Mapping):
            raise ValueError("The model was fitted without column names, so a row is a sequence.")
        is_masked = isinstance(row, np.ndarray) and hasattr(row, "mask")
        cells = row.tolist() if is_masked else list(row)
        if len(cells) != size:
            expected = "" if labels is None or size > 20 else f": {list(labels)}"
            raise ValueError(
                f"The row has {len(cells)} values, but the model has {size} columns{expected}."
            )
        return cells

    def convert(self, position: int, cell: Any) -> float | Array:
        """A number, or an array of one if a float cannot hold it."""
        column = self._signature.schema.get(position, NUMBERS)
        if column.kind == Kind.number and isinstance(cell, np.float32 | np.int32 | np.bool_):
            return float(cell)
        labels = self._signature.labels
        with _cells.naming(labels[position] if labels else position):
            return column.encode(_cells.of_objects([cell]))


class Scorer:
    """Scores rows with a model of trees, to the same bits as the estimator.

    It is immutable, and threads may share it.

    Parameters
    ----------
    source : path, bytes or fitted model
        A file that `save` wrote, in Python or C++, or its contents, or an estimator.
    mmap : bool, default=False
        Map the file, so that processes share one copy. It may then be replaced, as `save` does,
        but must not be changed in place. By default the scorer owns its memory.

    Examples
    --------
    >>> import pandas as pd
    >>> from bagwood import DecisionTreeClassifier, Scorer
    >>> X = pd.DataFrame({"size": [1, 1, 9, 9], "colour": ["red", "green", "red", "green"]})
    >>> scorer = Scorer(DecisionTreeClassifier().fit(X, ["cherry", "pea", "apple", "melon"]))
    >>> scorer.predict_row({"colour": "green", "size": 8})
    np.str_('melon')
    """

    __slots__ = ("__weakref__", "_forest", "_is_simple", "_model", "_row", "_signature")
    _forest: _core.Forest
    _is_simple: bool
    _model: _core.Model
    _row: _core.RowScorer
    _signature: Signature

    def __init__(self, source: Any, *, mmap: bool = False) -> None:
        if isinstance(source, str | os.PathLike):
            model = _core.Model.load(source, mmap)
        elif mmap:
            _parameters.refuse("mmap", "False unless the source is a path", mmap)
        elif isinstance(source, bytes | bytearray | memoryview):
            model = _core.Model.from_bytes(bytes(source))
        elif hasattr(type(source), "__bagwood_state__"):
            state = source.__bagwood_state__()
            return self._start(state.signature.to_model(state.forest, {}), state.signature)
        else:
            expected = "a path, bytes or a fitted bagwood model (see from_sklearn)"
            _parameters.refuse("source", expected, type(source))
        self._start(model, Signature.of_model(model))

    def _start(self, model: _core.Model, signature: Signature) -> None:
        lookups: list[Any] = [None] * signature.size
        for position, column in signature.schema.items():
            if column.kind != Kind.number:
                lookups[position] = column.kind == Kind.text and column.places
        classes = list(signature.classes[0]) if signature.classes else []
        rows, forest = _Rows(signature), model.forest()
        state = {
            "_model": model,
            "_forest": forest,
            "_signature": signature,
            "_is_simple": forest.shape().outputs == 1,
            "_row": _core.RowScorer(
                model, signature.labels or (), lookups, classes, rows.as_list, rows.convert
            ),
        }
        for name, value in state.items():
            object.__setattr__(self, name, value)

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise AttributeError("A Scorer is immutable.")

    def __getstate__(self) -> tuple[_core.Forest, Signature]:
        return self._forest, self._signature

    def __setstate__(self, state: tuple[_core.Forest, Signature]) -> None:
        self._start(state[1].to_model(state[0], {}), state[1])

    def __repr__(self) -> str:
        return f"<bagwood.Scorer of {len(self._forest)} trees on {self.n_features_in_} columns>"

    @property
    def n_features_in_(self) -> int:
        """The number of columns."""
        return self._signature.size

    @property
    def feature_names_in_(self) -> Array:
        """The columns' labels, if the model was fitted on a frame."""
        if (labels := self._signature.labels) is None:
            raise AttributeError("The model was fitted without column names.")
        return np.fromiter(labels, object, len(labels))

    @property
    def classes_(self) -> Any:
        """A classifier's labels, in the order of its probabilities; a list with several outputs."""
        classes = [own.copy() for own in self._classes()]
        return classes[0] if len(classes) == 1 else classes

    def predict(self, X: Data, n_jobs: int | None = None) -> Array:
        """Each row's value or class, for a matrix, a frame, a dict of columns or a list of rows."""
        return predictions(self._scores(X, n_jobs), self._signature.classes)

    def predict_proba(self, X: Data, n_jobs: int | None = None) -> Any:
        """Probabilities of shape (n_rows, n_classes), or a list of them with several outputs."""
        classes = self._classes()
        return by_output(self._scores(X, n_jobs), classes)

    def predict_row(self, row: Any) -> Any:
        """The value or class of a 1-D array, a sequence or a dict by column name."""
        if self._is_simple:
            return self._row.prediction(row)
        return predictions(self._row.scores(row)[None], self._signature.classes)[0]

    def predict_proba_row(self, row: Any) -> Any:
        """One row's probabilities, of shape (n_classes,); a list of them with several outputs."""
        if self._is_simple and self._signature.classes:
            return self._row.scores(row)
        classes = self._classes()
        return by_output(self._row.scores(row), classes)

    def _classes(self) -> list[Array]:
        if not self._signature.classes:
            raise AttributeError("The model is a regressor, so it has no classes or probabilities.")
        return self._signature.classes

    def _scores(self, X: Data, n_jobs: int | None) -> Array:
        signature = self._signature
        threads = 0 if n_jobs is None else _parameters.threads(n_jobs)
        is_ready = type(X) is np.ndarray and X.dtype in _FLOATS and not signature.schema
        if is_ready and X.shape[1:] == (signature.size,):
            return self._model.predict(X, threads)
        if isinstance(X, list | tuple) and X and isinstance(X[0], Mapping):
            return np.array([self._row.scores(row) for row in X])
        features = Features.matching(
            X, signature.labels, signature.size, signature.schema, "Scorer"
        )
        features.threads = threads
        with features.table() as table:
            return self._forest.predict(table, signature.is_hard, threads)
