"""What every estimator shares: parameters in, and one fitted state out."""

from copy import copy
from dataclasses import replace
from functools import lru_cache
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
from sklearn.exceptions import NotFittedError
from sklearn.utils import Tags

from bagwood import _core, _parameters
from bagwood._data.plain import VERSION, check_version
from bagwood._estimators.sklearn_bases import BaseEstimator, ClassifierMixin, RegressorMixin
from bagwood._exchange import files as _files
from bagwood._exchange import pickles as _pickles
from bagwood._fitting.catalog import public
from bagwood._fitting.state import FittedState
from bagwood._fitting.task import Classification, Regression, Task
from bagwood._inspection import shapley as _shapley
from bagwood._released.estimators import upgrade_pickle
from bagwood._types import Array, Data, Floats, Path, Seed
from bagwood._warnings import warn

if TYPE_CHECKING:
    import onnx
    import shap
    import sklearn.base

# Attributes that are made from the state, and that a pickle therefore leaves out.
_NOT_PICKLED = ("_state", "_member_list", "estimator_", "tree_")


def _flags(size: int, positions: list[int]) -> Array:
    flags = np.zeros(size, bool)
    if positions:
        flags[positions] = True
    return flags


@public
class Estimator(BaseEstimator):
    """The base of all of bagwood's estimators, for annotations and `isinstance`.

    Threads may predict with one estimator at once. While it is fitted again, they get the answers
    of the earlier model, and a fit that fails leaves that model whole.

    Attributes
    ----------
    n_features_in_ : int
        The number of columns in the training data.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Their names. It exists only after a fit on a frame whose column names are all strings.
    is_categorical_ : ndarray of shape (n_features_in_,), or None
        Which columns are split as categories, or None if none is.
    is_id_ : ndarray of shape (n_features_in_,)
        Which of the columns were set aside as ids, since nearly every record has its own value.
    n_outputs_ : int
        The number of columns in the training target.

    Examples
    --------
    >>> import bagwood
    >>> isinstance(bagwood.RandomForestRegressor(), bagwood.Estimator)
    True
    """

    random_state: Seed
    n_features_in_: int
    feature_names_in_: Array
    is_categorical_: Array | None
    is_id_: Array
    n_outputs_: int

    _has_one_output: ClassVar[bool] = False
    _state: FittedState | None = None

    def predict(self, X: Data) -> Array:
        """Predict each row's value or class.

        Parameters
        ----------
        X : array, sparse matrix or frame of shape (n_rows, n_features)
            A frame's columns are matched by name, in any order.

        Returns
        -------
        ndarray of shape (n_rows,), or (n_rows, n_outputs) with several outputs
            A classifier gives the most probable class, and a tie goes to the first.
        """
        return self.__bagwood_state__().predict(X)

    def save(self, path: Path, compress: bool = False) -> None:
        """Write the model to one file, for `bagwood.load`, `Scorer`, C++ and C.

        The file is replaced in one step, so a failure leaves the earlier one whole. It has no
        results for single rows (out-of-bag arrays, weights, groups) and no callables.

        Parameters
        ----------
        path : str or path-like
            Where to write. The usual suffix is ".bagwood".
        compress : bool, default=False
            Write a file that is several times smaller and loses nothing. It takes longer to write
            and to open, and `Scorer` cannot map it. Every reader recognises it by itself.
        """
        _files.save(self, path, _parameters.flag("compress", compress))

    def to_sklearn(self) -> "sklearn.base.BaseEstimator":
        """Convert the model to scikit-learn's class, for tools such as `plot_tree` and `shap`.

        A column of categories or dates, or one whose splits need more than float32, is refused by
        name.

        Returns
        -------
        sklearn.base.BaseEstimator
            A fitted model that predicts the same for rows that float32 can hold.
        """
        from bagwood._exchange.to_sklearn import to_sklearn  # It imports much of scikit-learn.

        return to_sklearn(self)

    def to_onnx(self) -> "onnx.ModelProto":
        """Convert the model to ONNX. It needs bagwood's extra `onnx`.

        What the graph could not compute exactly is refused, by the name of the column or of the
        kind of model.

        Returns
        -------
        onnx.ModelProto
            It gives `prediction`, and a classifier's `probabilities`. A model of plain numbers
            takes one float64 matrix, `X`. One with categories or dates takes a vector for each
            column, under its name: text as strings, times as int64 nanoseconds, and the rest as
            float64.
        """
        from bagwood._exchange.to_onnx import to_onnx

        return to_onnx(self.__bagwood_state__())

    def shap_values(self, X: Data, background: Data = None) -> Floats | list[Floats]:
        """Tell how much each column moves each prediction, as exact Shapley values.

        A call with a few rows keeps the unpacked trees, in at most 256 MiB, so that later ones are
        several times as quick.

        Parameters
        ----------
        X : array, sparse matrix or frame of shape (n_rows, n_features)
            The rows to explain.
        background : array, sparse matrix or frame, default=None
            Rows to compare with, such as 100 of the training rows. A row's values then add up from
            their mean prediction. With None they add up from `expected_value_`, and are the
            path-dependent values that `shap.TreeExplainer` gives.

        Returns
        -------
        ndarray of shape (n_rows, n_features)
            Its columns are those of X, in their order, and one that the model lacks gets 0. It has
            a last axis of classes or outputs if there are several. A classifier with several
            outputs gives a list of such arrays.
        """
        state = self.__bagwood_state__()
        return state.by_output(_shapley.shap_values(state, X, background))

    def shap_interaction_values(self, X: Data) -> Floats | list[Floats]:
        """Divide each path-dependent SHAP value into a main effect and interactions.

        Parameters
        ----------
        X : array, sparse matrix or frame of shape (n_rows, n_features)
            The rows to explain.

        Returns
        -------
        ndarray of shape (n_rows, n_features, n_features)
            Each pair of the columns of X has half of its interaction on either side of the
            diagonal, and the sums over either axis are `shap_values`. Classes and outputs are as
            there.
        """
        state = self.__bagwood_state__()
        return state.by_output(_shapley.interaction_values(state, X))

    def explain(self, X: Data, background: Data = None, *, label: Any = None) -> "shap.Explanation":
        """Give SHAP values in the form that shap's plots take. It needs bagwood's extra `shap`.

        Parameters
        ----------
        X : array, sparse matrix or frame of shape (n_rows, n_features)
            The rows to explain.
        background : array, sparse matrix or frame, default=None
            As for `shap_values`.
        label : a class, default=None
            The class to explain. None is the second of two classes, and all of more than two. A
            self-tuning forest that gives scores for two classes is explained in log-odds.

        Returns
        -------
        shap.Explanation
            It has the columns' names, the base values, and the rows with their categories' names.
            Its shape is (n_rows, n_features), with a last axis for several classes or outputs.
        """
        return _shapley.explanation(self.__bagwood_state__(), X, background, label)

    @property
    def expected_value_(self) -> Floats | list[Floats]:
        """The prediction when no feature is known: a value for each class or output."""
        state = self.__bagwood_state__()
        try:
            expected = _shapley.expected_value(state)
        except (TypeError, _core.InvalidParameterError) as error:  # The model has no SHAP values.
            raise AttributeError(str(error)) from None
        return state.by_output(expected) if state.classes else expected

    def __bagwood_task__(self) -> Task:
        raise NotImplementedError

    def __bagwood_state__(self) -> FittedState:
        if (state := self._state) is None:
            raise self._not_fitted()
        return state

    def __bagwood_adopt__(self, state: FittedState) -> None:
        self._publish(self._attributes(self._as_own(state)))

    def _as_own(self, state: FittedState) -> FittedState:
        """The state, with the parts that follow the estimator that holds it."""
        task, name = self.__bagwood_task__(), type(self).__name__
        is_own = (task, name) == (state.task, state.name)
        return state if is_own else replace(state, task=task, name=name)

    def _not_fitted(self) -> Exception:
        error: Exception = NotFittedError(
            f"This {type(self).__name__} instance is not fitted yet. Call 'fit' with "
            "appropriate arguments before using this estimator."
        )
        return error

    def _attributes(self, state: FittedState) -> dict[str, Any]:
        """The attributes that the estimator has with this state."""
        size, categorical = state.signature.size, state.signature.categorical()
        ids = state.forest.shape().id_columns if state.is_native else []
        names = {} if state.feature_names is None else {"feature_names_in_": state.feature_names}
        return {
            "_state": state,
            "n_features_in_": size,
            "n_outputs_": state.outputs,
            "is_categorical_": _flags(size, categorical) if categorical else None,
            "is_id_": _flags(size, ids),
            **names,
            **state.results,
            **state.row_results,
        }

    def _publish(self, attributes: dict[str, Any]) -> None:
        """Replace the fitted attributes in one assignment, so that no thread sees a mixture."""
        kept, earlier = dict(vars(self)), self._state
        for name in (
            ("feature_names_in_", *earlier.results, *earlier.row_results) if earlier else ()
        ):
            kept.pop(name, None)
        self.__dict__ = kept | attributes

    def _keep_parameters(self, arguments: dict[str, Any]) -> None:
        """Store a constructor's arguments, given its locals()."""
        for name, value in arguments.items():
            if name != "self":
                object.__setattr__(self, name, value)  # A subclass's own is for fitted attributes.

    @classmethod
    @lru_cache
    def _get_param_names(cls) -> list[str]:
        # scikit-learn would inspect the constructor in every clone, which slows a small search.
        return super()._get_param_names()

    def _get_fitted_attr_html(self, doc_link: str = "") -> Any:
        # A notebook shows what this finds. scikit-learn's own would evaluate every property, and
        # so unpack all the trees and draw all the samples.
        shown = type(type(self).__name__, (BaseEstimator,), {"__doc__": self.__doc__, **vars(self)})
        return shown()._get_fitted_attr_html(doc_link)  # noqa: SLF001 (scikit-learn's own)

    def __sklearn_is_fitted__(self) -> bool:
        return self._state is not None

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.allow_nan = True
        tags.target_tags.multi_output = not self._has_one_output
        return tags

    def __copy__(self) -> Self:
        """Share the state, where the default would pack and unpack it."""
        twin = object.__new__(type(self))
        vars(twin).update(vars(self))
        return twin

    def __getstate__(self) -> dict[str, Any]:
        own = copy(self)  # A refit on another thread does not reach it.
        attributes = {name: value for name, value in vars(own).items() if name not in _NOT_PICKLED}
        fitted = None
        if own.__sklearn_is_fitted__():
            state = own.__bagwood_state__()
            # Users delete the results for single rows to leave them out.
            kept = {name: value for name, value in state.row_results.items() if name in attributes}
            fitted = _pickles.to_plain(replace(state, row_results=kept))
        # Earlier releases look for the version under this key, and so can refuse politely.
        return {"_state_version": VERSION, "attributes": attributes, "fitted": fitted}

    def __setstate__(self, stored: dict[str, Any]) -> None:
        check_version(stored["_state_version"])
        if stored["_state_version"] < 3:
            upgrade_pickle(self, stored)
            return
        vars(self).update(stored["attributes"])
        if stored["fitted"] is not None:
            self.__bagwood_adopt__(_pickles.from_plain(stored["fitted"], self.__bagwood_task__()))
            vars(self).update(stored["attributes"])


class Classifier(ClassifierMixin, Estimator):
    classes_: Any
    n_classes_: Any

    def predict_proba(self, X: Data) -> Floats | list[Floats]:
        """Predict each row's probability of each class.

        Parameters
        ----------
        X : array, sparse matrix or frame of shape (n_rows, n_features)
            A frame's columns are matched by name, in any order.

        Returns
        -------
        ndarray of shape (n_rows, n_classes)
            The columns are in the order of `classes_`. Several outputs give a list of arrays.
        """
        state = self.__bagwood_state__()
        return state.by_output(state.average(X))

    def predict_log_proba(self, X: Data) -> Floats | list[Floats]:
        """Predict the natural logarithm of each row's probability of each class.

        Parameters
        ----------
        X : array, sparse matrix or frame of shape (n_rows, n_features)
            A frame's columns are matched by name, in any order.

        Returns
        -------
        ndarray of shape (n_rows, n_classes)
            It is -inf where the probability is 0. Several outputs give a list of arrays.
        """
        state = self.__bagwood_state__()
        with np.errstate(divide="ignore"):
            return state.by_output(np.log(state.average(X)))

    def __bagwood_task__(self) -> Task:
        return Classification()

    def _attributes(self, state: FittedState) -> dict[str, Any]:
        classes, sizes = state.classes, state.sizes
        return super()._attributes(state) | {
            "classes_": classes[0] if len(classes) == 1 else list(classes),
            "n_classes_": sizes[0] if len(sizes) == 1 else list(sizes),
        }

    if not TYPE_CHECKING:  # mypy would take it to allow any attribute.

        def __setattr__(self, name: str, value: Any) -> None:
            """As in scikit-learn, assigning to `classes_` renames the classes."""
            if name == "classes_" and self.__sklearn_is_fitted__():
                state = self.__bagwood_state__()
                classes = list(map(np.asarray, [value] if state.outputs == 1 else value))
                if list(map(len, classes)) == state.sizes:
                    signature = replace(state.signature, classes=classes)
                    self.__bagwood_adopt__(replace(state, signature=signature))
            super().__setattr__(name, value)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = not self._has_one_output
        return tags


class Regressor(RegressorMixin, Estimator):
    def __bagwood_task__(self) -> Task:
        return Regression()

    def _keep_parameters(self, arguments: dict[str, Any]) -> None:
        if isinstance(name := arguments.get("criterion"), str) and name == "friedman_mse":
            message = (
                'criterion="friedman_mse" is "squared_error", and scikit-learn is dropping it.'
            )
            warn(message, FutureWarning)
            arguments = arguments | {"criterion": "squared_error"}
        super()._keep_parameters(arguments)


class TreeParameters:
    """The types of the parameters that trees and forests share."""

    criterion: str
    max_depth: int | None
    min_samples_split: float
    min_samples_leaf: float
    min_weight_fraction_leaf: float
    max_features: float | str | None
    max_leaf_nodes: int | None
    min_impurity_decrease: float
    ccp_alpha: float
    monotonic_cst: Data
    categorical_features: Any
    date_parts: bool
