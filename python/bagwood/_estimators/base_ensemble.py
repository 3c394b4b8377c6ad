"""What every estimator of many members shares: the checks and the reading that start its fit."""

from collections.abc import Iterable
from dataclasses import replace
from typing import ClassVar

from bagwood import _core, _parameters
from bagwood._data.targets import Targets, read_groups
from bagwood._estimators.base import Estimator, TreeParameters
from bagwood._fitting import catalog
from bagwood._fitting.context import context_of
from bagwood._fitting.dataset import Dataset, read_features, with_classes
from bagwood._fitting.metrics import Scoring, metric_for
from bagwood._fitting.out_of_bag import check_targets
from bagwood._fitting.provenance import FitSettings
from bagwood._fitting.state import FittedState
from bagwood._fitting.weights import ensemble_weights
from bagwood._types import Data

TREE_PARAMETERS = tuple(TreeParameters.__annotations__)
_IS_HARD = {"soft": False, "hard": True}


class BaseEnsemble(Estimator):
    """`Ensemble` adds a list of the members. Kinds whose trees work only together have none."""

    # Groups meant for a cross-validator reach `fit` only on request.
    __metadata_request__fit: ClassVar = {"groups": False}

    n_estimators: int
    n_jobs: int | None
    verbose: int
    oob_score_: float

    _tree: ClassVar[type[Estimator]]  # The class that describes each of its trees.

    def __len__(self) -> int:
        return len(self.__bagwood_state__().members)

    def __bool__(self) -> bool:
        return True

    def __bagwood_state__(self) -> FittedState:
        return self._with_parameters(super().__bagwood_state__())

    def _as_own(self, state: FittedState) -> FittedState:
        return self._with_parameters(super()._as_own(state))

    def _with_parameters(self, state: FittedState) -> FittedState:
        """Apply the parameters that act at prediction, which may have changed since the fit."""
        is_hard, n_jobs, verbose = self._is_hard(), self.n_jobs, self.verbose
        if (is_hard, n_jobs, verbose) == (state.signature.is_hard, state.n_jobs, state.verbose):
            return state
        signature = state.signature.voting(is_hard=is_hard)
        return replace(state, signature=signature, n_jobs=n_jobs, verbose=verbose)

    def _is_hard(self) -> bool:
        return _parameters.choice("voting", getattr(self, "voting", "soft"), _IS_HARD)

    def _oob_scoring(self) -> bool | Scoring:
        """The checked `oob_score`, which is False for a kind of forest that lacks it."""
        scoring: bool | Scoring = getattr(self, "oob_score", False)
        if not (callable(scoring) or isinstance(scoring, str)):
            return _parameters.flag("oob_score", scoring)
        metric_for(scoring, self.__bagwood_task__(), "oob_score")
        return scoring

    def _check_parameters(self) -> None:
        _parameters.integer("n_estimators", self.n_estimators, 1, _core.MAX_TREES)
        _parameters.integer("verbose", self.verbose, 0)
        _parameters.threads(self.n_jobs)
        self._is_hard()
        self._oob_scoring()

    def _check_targets(self, targets: Targets) -> None:
        if targets.outputs > 1 and self._has_one_output:
            raise ValueError(
                f"y has {targets.outputs} columns, but {type(self).__name__} takes one output, as "
                "a 1d array. Fit one model for each, as sklearn.multioutput does."
            )
        if self._oob_scoring():
            check_targets(targets)

    def _settings(self) -> FitSettings:
        """The settings that follow from the parameters alone."""
        return self._tree_settings(TREE_PARAMETERS, getattr(self, "class_weight", None))

    def _tree_settings(self, names: Iterable[str], class_weight: object) -> FitSettings:
        """Pass these parameters to the trees. One that the estimator lacks keeps their default."""
        own = {name: getattr(self, name) for name in names if hasattr(self, name)}
        return catalog.tree_settings(self._tree(**own), class_weight)

    def _read(
        self,
        X: Data,
        y: Data,
        sample_weight: Data,
        groups: Data,
        settings: FitSettings,
        earlier: FittedState | None = None,
    ) -> Dataset:
        """Read the arguments of `fit`. A warm start must suit the `earlier` state."""
        features = read_features(X, self.n_jobs)
        targets = self.__bagwood_task__().read_targets(y, features.rows, warn_of_column=True)
        if earlier:
            if features.columns != earlier.signature.size:
                raise ValueError(
                    f"X has {features.columns} features, but {earlier.name} is expecting "
                    f"{earlier.signature.size} features as input for a warm start."
                )
            features = earlier.match(features.data)
            if targets.outputs != earlier.outputs:
                raise ValueError("The model has other outputs than the y of this warm start.")
        classes = earlier.classes if earlier else context_of(self).classes
        if classes is not None:
            targets = with_classes(targets, classes, "the y of this warm start")
        self._check_targets(targets)
        weights = ensemble_weights(targets, sample_weight, settings.class_weight, settings.tree)
        return Dataset(features, targets, weights, read_groups(groups, "groups", features.rows))
