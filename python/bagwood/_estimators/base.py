"""What every estimator shares: its columns and classes, and predictions from averages."""

import warnings
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.exceptions import NotFittedError
from sklearn.utils import Tags

from bagwood import _core, _parameters
from bagwood._core import FormatError
from bagwood._data import schema as _schema
from bagwood._data.features import Features
from bagwood._data.schema import Columns
from bagwood._data.signature import Signature, by_output, predictions
from bagwood._data.targets import Targets, read_targets
from bagwood._types import Array, Data, Floats, Path

# The version of the Python state in a pickle. The trees' bytes have their own.
_STATE_VERSION = 2

_SCHEMA = (
    "n_features_in_",
    "n_outputs_",
    "classes_",
    "n_classes_",
    "_labels",
    "_columns",
    "is_categorical_",
)


class Model(BaseEstimator):
    _classifies = False
    _labels: tuple[Hashable, ...] | None
    _columns: Columns
    n_features_in_: int
    n_outputs_: int

    def _average(self, X: Data, method: str, params: dict[str, Any]) -> Floats:
        """Rows by width: each output's value, or all the outputs' probabilities side by side."""
        raise NotImplementedError

    def _trees(self) -> _core.Forest:
        """All of them, on the model's own columns."""
        raise NotImplementedError

    def _is_hard(self) -> bool:
        return False

    def _threads(self) -> int:
        return _parameters.threads(getattr(self, "n_jobs", None))

    def save(self, path: Path) -> None:
        """Write the model to one file, for `bagwood.load`, `Scorer`, C++ and C.

        The file is replaced in one step, so a failure leaves the earlier one whole. It has no
        results for single rows (out-of-bag arrays, weights, groups) and no callables.
        """
        from bagwood._exchange.files import save

        save(self, path)

    def to_sklearn(self) -> Any:
        """The model as scikit-learn's own class, for tools such as `plot_tree` and `shap`.

        It predicts the same for rows that float32 can hold. A column of categories or dates, or
        one whose splits need more than float32, is refused by name.
        """
        from bagwood._exchange.sklearn import to_sklearn

        return to_sklearn(self)

    def to_onnx(self) -> Any:
        """The model as an `onnx.ModelProto`, which takes a float64 matrix.

        Its outputs are the prediction, and then a classifier's probabilities. A column of
        categories or dates, or one whose splits need more than float64, is refused by name.
        """
        from bagwood._exchange.onnx import to_onnx

        return to_onnx(self)

    def shap_values(self, X: Data) -> Any:
        """How much each feature moves each prediction away from `expected_value_`.

        These are exact, path-dependent Shapley values, as `shap.TreeExplainer` gives them.

        Returns
        -------
        An array of shape (n_rows, n_features), with a last axis of classes or outputs if there are
        several. A classifier with several outputs gives a list of them.
        """
        with self._match(X).table() as table:
            values = _core.shap_values(self._trees(), table, self._is_hard(), self._threads())
        return self._by_output(values)

    @property
    def expected_value_(self) -> Any:
        """The prediction when no feature is known: a value for each class or output."""
        try:
            forest = self._trees()
        except TypeError as error:
            raise AttributeError(str(error)) from None
        expected = _core.expected_value(forest, self._is_hard(), self._threads())
        return self._by_output(expected) if self._classifies else expected

    def __sklearn_is_fitted__(self) -> bool:
        return "n_outputs_" in vars(self)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.allow_nan = tags.target_tags.multi_output = True
        return tags

    def __getstate__(self) -> dict[str, Any]:
        return {**super().__getstate__(), "_state_version": _STATE_VERSION}

    def __setstate__(self, state: dict[str, Any]) -> None:
        state = dict(state)
        if (version := state.pop("_state_version")) > _STATE_VERSION:
            raise FormatError("The model was pickled by a newer release. Upgrade bagwood.")
        if version == 1 and "n_outputs_" in state:
            state["_columns"] = {}  # They were all numbers.
        super().__setstate__(state)

    def _keep_parameters(self, arguments: dict[str, Any]) -> None:
        """For a constructor, with its locals()."""
        for name, value in arguments.items():
            if name != "self":
                setattr(self, name, value)

    def _check_fitted(self) -> None:
        if not self.__sklearn_is_fitted__():
            raise NotFittedError(
                f"This {type(self).__name__} instance is not fitted yet. Call 'fit' with "
                "appropriate arguments before using this estimator."
            )

    @contextmanager
    def _all_or_nothing(self) -> Iterator[None]:
        """A fit that fails leaves the earlier model, if it rebinds attributes and mutates none."""
        before = dict(vars(self))
        try:
            yield
        except BaseException:
            self.__dict__ = before
            raise

    def _read_training_data(
        self, X: Data, y: Data, *, warn_of_column: bool
    ) -> tuple[Features, Targets]:
        features = Features(X)
        features.check_trainable()
        features.threads = _parameters.threads_to_fit(getattr(self, "n_jobs", None))
        targets = read_targets(
            y, features.rows, classifies=self._classifies, warn_of_column=warn_of_column
        )
        return features, targets

    def _learn_columns(self, features: Features, tree: Any, known: Columns | None = None) -> None:
        named = tree.categorical_features
        features.learn(
            _parameters.categorical_positions(named, features.labels, features.columns), known
        )
        for position in (
            _schema.categorical(features.schema) if tree.monotonic_cst is not None else ()
        ):
            if np.ravel(tree.monotonic_cst)[position : position + 1].any():
                label = features.labels[position] if features.labels else position
                raise _core.InvalidParameterError(
                    "Categorical features cannot have monotonic constraints, but monotonic_cst "
                    f"has one for column {label!r}."
                )

    def _learn_schema(self, features: Features, targets: Targets) -> None:
        signature = Signature(
            features.columns, features.labels, features.schema, targets.classes, False
        )
        self._set_signature(signature, targets.outputs)

    def _signature(self) -> Signature:
        self._trees()  # An edit of the members can add categories.
        return Signature(
            self.n_features_in_, self._labels, self._columns, self._classes, self._is_hard()
        )

    def _set_signature(self, signature: Signature, outputs: int) -> None:
        self.n_features_in_ = signature.size
        self._labels = labels = signature.labels
        self._set_columns(signature.schema)
        self.__dict__.pop("feature_names_in_", None)
        if labels is not None and all(isinstance(label, str) for label in labels):
            self.feature_names_in_ = np.array(labels, dtype=object)
        if self._classifies:
            sizes = [len(classes) for classes in signature.classes]
            self.classes_: Any = signature.classes[0] if outputs == 1 else signature.classes
            self.n_classes_: Any = sizes[0] if outputs == 1 else sizes
        self.n_outputs_ = outputs

    def _set_columns(self, columns: Columns) -> None:
        self._columns = columns
        self.is_categorical_: Array | None = None
        if categorical := _schema.categorical(columns):
            self.is_categorical_ = np.isin(np.arange(self.n_features_in_), categorical)

    def _column_names(self) -> Array:
        labels = self._labels or [f"x{position}" for position in range(self.n_features_in_)]
        return np.fromiter(labels, object, len(labels))

    def _copy_schema(self, other: "Model") -> None:
        self.__dict__.update({name: vars(other)[name] for name in _SCHEMA if name in vars(other)})

    @property
    def _classes(self) -> list[Array]:
        """For each output; empty for a regressor."""
        if not self._classifies:
            return []
        return [self.classes_] if self.n_outputs_ == 1 else list(self.classes_)

    def _check_same_outputs(self, classes: list[Array], outputs: int, other: str) -> None:
        if outputs != self.n_outputs_ or len(classes) != len(self._classes):
            raise ValueError(f"The model has other outputs than {other}.")
        for own, theirs in zip(self._classes, classes, strict=True):
            if own is not theirs and own.tolist() != theirs.tolist():
                raise ValueError(f"The model has the classes {own}, but {other} has {theirs}.")

    def _match(self, X: Data) -> Features:
        """X with the columns that the model was fitted on, in their order."""
        self._check_fitted()
        name = type(self).__name__
        features = Features.matching(X, self._labels, self.n_features_in_, self._columns, name)
        features.threads = self._threads()
        if self._labels is None and features.names is not None:
            message = f"X has feature names, but {name} was fitted without feature names"
            warnings.warn(message, UserWarning, stacklevel=4)
        if (
            features.labels is None
            and "feature_names_in_" in vars(self)
            and not (isinstance(X, list | tuple) and not X)
        ):
            message = (
                f"X does not have valid feature names, but {name} was fitted with feature names"
            )
            warnings.warn(message, UserWarning, stacklevel=4)
        return features

    def _by_output(self, side_by_side: Floats) -> Any:
        return by_output(side_by_side, self._classes)


class Classifier(ClassifierMixin, Model):
    _classifies = True

    def predict(self, X: Data) -> Array:
        """The most probable class of each row, and of each output. A tie goes to the first."""
        return self._predict(X, {})

    def predict_proba(self, X: Data) -> Any:
        """Probabilities of shape (n_rows, n_classes), or a list of them with several outputs."""
        return self._by_output(self._average(X, "predict_proba", {}))

    def predict_log_proba(self, X: Data) -> Any:
        """The logarithm of `predict_proba`."""
        return self._predict_log_proba(X, {})

    def _predict(self, X: Data, params: dict[str, Any]) -> Array:
        return predictions(self._average(X, "predict", params), self._classes)

    def _predict_log_proba(self, X: Data, params: dict[str, Any]) -> Any:
        with np.errstate(divide="ignore"):
            return self._by_output(np.log(self._average(X, "predict_log_proba", params)))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
        return tags


class Regressor(RegressorMixin, Model):
    def _keep_parameters(self, arguments: dict[str, Any]) -> None:
        if isinstance(name := arguments.get("criterion"), str) and name == "friedman_mse":
            message = (
                'criterion="friedman_mse" is "squared_error", and scikit-learn is dropping it.'
            )
            warnings.warn(message, FutureWarning, stacklevel=3)
            arguments = arguments | {"criterion": "squared_error"}
        super()._keep_parameters(arguments)

    def predict(self, X: Data) -> Floats:
        """Predictions of shape (n_rows,), or (n_rows, n_outputs) with several outputs."""
        return np.asarray(self._by_output(self._average(X, "predict", {})))
