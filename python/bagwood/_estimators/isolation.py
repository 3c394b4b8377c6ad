"""Isolation forests."""

from dataclasses import replace
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from bagwood import _core, _parameters
from bagwood._data.signature import Signature, outlier_labels
from bagwood._data.targets import Targets
from bagwood._estimators.ensemble import Ensemble
from bagwood._estimators.extra_tree import ExtraTreeRegressor
from bagwood._estimators.sklearn_bases import OutlierMixin
from bagwood._fitting import catalog
from bagwood._fitting.context import Job
from bagwood._fitting.dataset import Dataset
from bagwood._fitting.members import NativeMembers
from bagwood._fitting.provenance import FitSettings
from bagwood._fitting.sampling import Sampling
from bagwood._fitting.state import FittedState
from bagwood._fitting.task import Regression, Task, Trainer
from bagwood._types import Array, Data, Floats, Seed
from bagwood._warnings import warn

_AUTO_SAMPLES = 256
_AUTO_OFFSET = -0.5


class Isolation(Regression):
    can_merge = False
    has_out_of_bag_score = False
    reads_by_column = False

    def read_targets(self, y: Data, rows: int, *, warn_of_column: bool = False) -> Targets:
        return Targets(np.zeros((rows, 1), np.uint8), [])

    def trainer(self, table: _core.Table, targets: Targets) -> Trainer:
        return lambda options, sampling, _weights, threads, progress: _core.train_isolation(
            table, options, sampling, threads, progress
        )


@catalog.public
class IsolationForest(OutlierMixin, Ensemble):
    """Random cuts that find outliers, as the rows that few cuts set apart (Liu et al., 2008).

    It has the parameters, methods and attributes of scikit-learn's class, and also takes text,
    dates and missing values. Rare categories are anomalous, and one that training never had is at
    least as anomalous as the rarest that it had.

    Parameters
    ----------
    n_estimators : int, default=100
        The number of trees.
    max_samples : "auto", int or float, default="auto"
        The rows, or groups, that each tree draws. A float is a fraction of them, and "auto" is 256
        or all, whichever is fewer.
    contamination : "auto" or float, default="auto"
        The share of the training rows to call outliers, above 0 and up to 0.5. With "auto", an
        outlier is a row whose score is below -0.5.
    max_features : int or float, default=1.0
        The columns that each tree draws. A float is a fraction of them.
    bootstrap : bool, default=False
        Whether each tree's rows are drawn with replacement.
    n_jobs : int or None, default=None
        The threads to use. None and -1 are every core that the process may use, and -2 is all but
        one. Results do not depend on it.
    random_state : int, RandomState or None, default=None
        The seed. An int gives the same model on every machine and for any `n_jobs`.
    verbose : int, default=0
        Above 0, report progress.
    warm_start : bool, default=False
        Keep the trees that are there, and add more up to `n_estimators`.
    categorical_features : "from_dtype", array-like or None, default="from_dtype"
        Text and unordered categories are cut by how common they are. Names, indices or a mask add
        other columns, such as integer codes. With None, no column is, and text is refused.
    date_parts : bool, default=True
        Whether a date column can also be cut by its weekday, month, day of the month, day of the
        year and time of day.

    Attributes
    ----------
    offset_ : float
        The score below which a row is an outlier. Assigning to it moves that threshold.
    max_samples_ : int
        The number of rows, or groups, that each tree drew.
    estimators_ : list of ExtraTreeRegressor
        The fitted members. Each predicts a row's path length, as a share of the mean length.
    estimator_ : ExtraTreeRegressor
        An unfitted member.
    estimators_samples_ : list of ndarray
        The rows that each member drew.
    estimators_features_ : list of ndarray
        The columns that each member drew.
    n_features_in_ : int
        The number of columns in the training data.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Their names, after a fit on a frame whose column names are all strings.
    is_categorical_ : ndarray of shape (n_features_in_,), or None
        Which columns are cut as categories, or None if none is.
    is_id_ : ndarray of shape (n_features_in_,)
        Which of the columns were set aside as ids, since all their many categories are rare.
    n_outputs_ : int
        It is 1.
    expected_value_ : ndarray of shape (1,)
        The path length from which `shap_values` start. They explain the members' mean path length,
        so a negative value makes a row more anomalous.

    Examples
    --------
    >>> import numpy as np, pandas as pd
    >>> from bagwood import IsolationForest
    >>> X = pd.DataFrame({"kg": np.random.default_rng(0).normal(70, 9, 500), "unit": "ward"})
    >>> model = IsolationForest(contamination=0.05, random_state=0).fit(X)
    >>> model.predict(pd.DataFrame({"kg": [72, 720, 72], "unit": ["ward", "ward", "lobby"]}))
    array([ 1, -1, -1])
    """

    max_samples: Any
    contamination: float | str
    max_features: float
    categorical_features: Any
    date_parts: bool
    offset_: float
    max_samples_: int

    _has_one_output = True

    def __init__(
        self,
        *,
        n_estimators: int = 100,
        max_samples: float | str = "auto",
        contamination: float | str = "auto",
        max_features: float = 1.0,
        bootstrap: bool = False,
        n_jobs: int | None = None,
        random_state: Seed = None,
        verbose: int = 0,
        warm_start: bool = False,
        categorical_features: Any = "from_dtype",
        date_parts: bool = True,
    ) -> None:
        self._keep_parameters(locals())

    def fit(
        self, X: Data, y: Data = None, sample_weight: Data = None, *, groups: Data = None
    ) -> Self:
        """Grow the trees, and set the threshold for outliers.

        Parameters
        ----------
        X : array, sparse matrix or frame of shape (n_rows, n_features)
            Numbers, text, categories, dates and durations. Any value may be missing.
        y : object, default=None
            It is ignored.
        sample_weight : array-like of shape (n_rows,), default=None
            Each row's chance of being drawn, and its weight in `contamination`. A row of weight 0
            is as good as absent.
        groups : array-like of shape (n_rows,), default=None
            Rows with one value are drawn together.

        Returns
        -------
        self
            The fitted estimator.
        """
        self._fit(X, None, sample_weight, groups)
        return self

    def predict(self, X: Data) -> Array:
        """Tell whether each row is an inlier or an outlier.

        Parameters
        ----------
        X : array, sparse matrix or frame of shape (n_rows, n_features)
            A frame's columns are matched by name, in any order.

        Returns
        -------
        ndarray of shape (n_rows,)
            1 for an inlier, and -1 for an outlier.
        """
        return outlier_labels(self.decision_function(X))

    def decision_function(self, X: Data) -> Floats:
        """Compute each row's score less `offset_`.

        Parameters
        ----------
        X : array, sparse matrix or frame of shape (n_rows, n_features)
            A frame's columns are matched by name, in any order.

        Returns
        -------
        ndarray of shape (n_rows,)
            It is negative for an outlier.
        """
        return self.__bagwood_state__().query(X, "decision", [])[:, 0]

    def score_samples(self, X: Data) -> Floats:
        """Compute how normal each row is.

        Parameters
        ----------
        X : array, sparse matrix or frame of shape (n_rows, n_features)
            A frame's columns are matched by name, in any order.

        Returns
        -------
        ndarray of shape (n_rows,)
            From -1 for the most anomalous toward 0. A row with paths of mean length has -0.5.
        """
        return self.__bagwood_state__().average(X)[:, 0]

    @property
    def estimators_features_(self) -> list[Array]:
        """The columns that each member drew."""
        return self.__bagwood_state__().member_columns()

    def __bagwood_task__(self) -> Task:
        return Isolation()

    if not TYPE_CHECKING:  # mypy would take it to allow any attribute.

        def __setattr__(self, name: str, value: Any) -> None:
            """As in scikit-learn, assigning to `offset_` moves the threshold."""
            if name == "offset_" and self.__sklearn_is_fitted__():
                state = self.__bagwood_state__()
                forest = _core.with_outlier_threshold(state.forest, _parameters.real(name, value))
                self.__bagwood_adopt__(_with_forest(state, forest))
            super().__setattr__(name, value)

    def _attributes(self, state: FittedState) -> dict[str, Any]:
        return super()._attributes(state) | {"offset_": _core.outlier_threshold(state.forest)}

    def _unfitted_member(self) -> ExtraTreeRegressor:
        named, parts = self.categorical_features, self.date_parts
        return ExtraTreeRegressor(max_features=1, categorical_features=named, date_parts=parts)

    def _check_parameters(self) -> None:
        super()._check_parameters()
        share, size = self.contamination, self.max_samples
        if not (_is_auto(share) or (isinstance(share, Real) and 0 < float(share) <= 0.5)):
            _parameters.refuse("contamination", "'auto' or a float in the range (0.0, 0.5]", share)
        most = np.inf if isinstance(size, Integral) else 1
        if not (_is_auto(size) or (isinstance(size, Real) and 0 < float(size) <= most)):
            expected = "'auto', an int of at least 1 or a float in the range (0.0, 1.0]"
            _parameters.refuse("max_samples", expected, size)
        _parameters.real("max_features", self.max_features)

    def _settings(self) -> FitSettings:
        settings = catalog.tree_settings(self._unfitted_member())
        return replace(settings, max_features=self.max_features)

    def _sampling(self, data: Dataset) -> Sampling:
        rows, groups = data.features.rows, data.groups
        present = np.ones(rows, bool) if data.weights is None else data.weights != 0
        units = int(np.count_nonzero(present if groups is None else np.bincount(groups[present])))
        if _is_auto(self.max_samples):
            size = _AUTO_SAMPLES
        elif not isinstance(self.max_samples, Integral):
            size = int(self.max_samples * units)
        elif (size := int(self.max_samples)) > units:
            message = (
                f"max_samples is {size}, but there are only {units} "
                f"{'rows' if groups is None else 'groups'} to draw from, so max_samples will be "
                "set to n_samples for estimation."
            )
            warn(message)
        return Sampling(rows, max(min(size, units), 1), bool(self.bootstrap), data.weights, groups)

    def _job(self, settings: FitSettings, signature: Signature, data: Dataset) -> Job:
        if data.groups is None:  # The core sets this limit by itself, and the members show it.
            depth = max(_draws(settings) - 1, 1).bit_length()
            settings = replace(settings, tree={**settings.tree, "max_depth": depth})
        # Ordered categories are cut as the others are, so that an unseen one is anomalous too.
        ordered = {
            position: _core.Column(column.kind, True, column.names)
            for position, column in signature.schema.items()
            if column.kind == _core.Kind.text and not column.is_categorical
        }
        return super()._job(settings, replace(signature, schema=signature.schema | ordered), data)

    def _finish(self, state: FittedState, settings: FitSettings, data: Dataset) -> FittedState:
        if isinstance(self.contamination, str):
            forest = _core.with_outlier_threshold(state.forest, _AUTO_OFFSET)
        else:
            with data.features.table() as table:
                forest = _core.fit_outlier_threshold(
                    state.forest, table, float(self.contamination), data.weights, state.threads
                )
        if (signature := state.signature).schema:  # The core's model knows how its trees read them.
            signature = replace(signature, schema=signature.to_model(forest, {}).columns())
        results = {"max_samples_": _draws(settings)}
        return replace(_with_forest(state, forest), signature=signature, results=results)


def _is_auto(value: object) -> bool:
    return isinstance(value, str) and value == "auto"


def _draws(settings: FitSettings) -> int:
    assert settings.sampling is not None
    return int(settings.sampling.max_samples or 0)


def _with_forest(state: FittedState, forest: _core.Forest) -> FittedState:
    return replace(state, members=NativeMembers(forest, state.members.provenance))
