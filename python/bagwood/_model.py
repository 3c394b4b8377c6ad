"""What every estimator shares: its columns and classes, and predictions from averages."""

import warnings
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.exceptions import NotFittedError
from sklearn.utils import Tags

from bagwood._core import FormatError
from bagwood._features import Features
from bagwood._targets import Targets, read_targets
from bagwood._types import Array, Data, Floats

# The version of the Python state in a pickle. The trees' bytes have their own.
_STATE_VERSION = 1

_SCHEMA = ("n_features_in_", "n_outputs_", "classes_", "n_classes_", "_labels", "is_categorical_")


class Model(BaseEstimator):
    _classifies = False
    _labels: tuple[Hashable, ...] | None
    n_features_in_: int
    n_outputs_: int

    def _average(self, X: Data, method: str, params: dict[str, Any]) -> Floats:
        """Rows by width: each output's value, or all the outputs' probabilities side by side."""
        raise NotImplementedError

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
        if state.pop("_state_version") > _STATE_VERSION:
            raise FormatError("The model was pickled by a newer release. Upgrade bagwood.")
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
        targets = read_targets(
            y, features.rows, classifies=self._classifies, warn_of_column=warn_of_column
        )
        return features, targets

    def _learn_schema(self, features: Features, targets: Targets) -> None:
        self.n_features_in_ = features.columns
        self.is_categorical_ = None
        self._labels = features.labels
        self.__dict__.pop("feature_names_in_", None)
        if (names := features.names) is not None:
            self.feature_names_in_ = names
        if self._classifies:
            self.classes_: Any = targets.classes[0] if targets.outputs == 1 else targets.classes
            self.n_classes_: Any = targets.sizes[0] if targets.outputs == 1 else targets.sizes
        self.n_outputs_ = targets.outputs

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
        if isinstance(X, list | tuple) and not X:
            return Features(np.empty((0, self.n_features_in_)))
        features = Features(X)
        name = type(self).__name__
        if self._labels is not None:
            features = features.in_order_of(self._labels)
        elif features.names is not None:
            message = f"X has feature names, but {name} was fitted without feature names"
            warnings.warn(message, UserWarning, stacklevel=4)
        if features.labels is None and "feature_names_in_" in vars(self):
            message = (
                f"X does not have valid feature names, but {name} was fitted with feature names"
            )
            warnings.warn(message, UserWarning, stacklevel=4)
        if features.columns != self.n_features_in_:
            raise ValueError(
                f"X has {features.columns} features, but {name} is expecting "
                f"{self.n_features_in_} features as input."
            )
        return features

    def _by_output(self, side_by_side: Floats) -> Any:
        """As users get it: split into a list for a classifier, with one output unwrapped."""
        if not self._classifies:
            return side_by_side[..., 0] if self.n_outputs_ == 1 else side_by_side
        if self.n_outputs_ == 1:
            return side_by_side
        return np.split(side_by_side, np.cumsum(self.n_classes_)[:-1], axis=-1)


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
        probabilities = self._by_output(self._average(X, "predict", params))
        if self.n_outputs_ == 1:
            return np.asarray(self.classes_.take(probabilities.argmax(axis=1)))
        columns = [
            classes.take(output.argmax(axis=1))
            for classes, output in zip(self.classes_, probabilities, strict=True)
        ]
        is_mixed = len({column.dtype.kind for column in columns}) > 1
        return np.stack(columns, axis=1, dtype=object if is_mixed else None)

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
