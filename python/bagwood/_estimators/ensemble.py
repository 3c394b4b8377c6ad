"""What forests and bags share: their members, warm starts and out-of-bag results."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from numbers import Integral
from typing import Any, ClassVar

from bagwood import _parameters
from bagwood._data.signature import Signature
from bagwood._estimators.base_ensemble import BaseEnsemble
from bagwood._estimators.sklearn_bases import MetaEstimatorMixin
from bagwood._fitting import catalog
from bagwood._fitting import columns as _columns
from bagwood._fitting import out_of_bag as _out_of_bag
from bagwood._fitting import provenance as _provenance
from bagwood._fitting.context import Job, context_of
from bagwood._fitting.dataset import Dataset
from bagwood._fitting.growth import Growth
from bagwood._fitting.member_list import MemberList, estimators_of, join
from bagwood._fitting.metrics import Scoring
from bagwood._fitting.provenance import FitSettings
from bagwood._fitting.sampling import Sampling
from bagwood._fitting.state import FittedState, state_of
from bagwood._fitting.weights import member_weights
from bagwood._inspection.training import Training
from bagwood._types import Array, Data, Floats
from bagwood._warnings import warn


class Ensemble(MetaEstimatorMixin, BaseEnsemble):
    """A subclass's `fit` calls `_fit`, and shapes it by the methods that `_fit` calls in turn."""

    # A kind of forest that lacks one of these parameters behaves as with this value.
    bootstrap: bool = True
    max_samples: float | None = None
    oob_score: bool | Scoring = False
    warm_start: bool = False

    estimator_: Any

    _takes_generic_members: ClassVar[bool] = False
    _member_list: MemberList | None = None

    @property
    def estimators_(self) -> list[Any]:
        """The fitted members. Editing or replacing the list changes the ensemble."""
        return self._fitted_list().as_list()

    @estimators_.setter
    def estimators_(self, members: Iterable[Any]) -> None:
        members = members if isinstance(members, list) else list(members)
        if self._member_list is None and members and catalog.is_tree(members[0]):
            first = state_of(members[0])
            if not isinstance(self.__bagwood_task__(), type(first.task)):
                raise TypeError(
                    f"estimators_[0] is a {first.name}, which does not suit this model."
                )
            earlier = self._new_list(replace(first, is_member=False))
        else:
            earlier = self._fitted_list()
        self._adopt(earlier.state_with(members), members)

    @property
    def estimators_samples_(self) -> list[Array]:
        """The rows that each member drew, with repeats. They are drawn again on each access."""
        return list(_provenance.samples(self.__bagwood_state__().members.provenance))

    def predict_members(self, X: Data) -> Floats | list[Floats]:
        """Give every member's own prediction.

        Parameters
        ----------
        X : array, sparse matrix or frame of shape (n_rows, n_features)
            A frame's columns are matched by name, in any order.

        Returns
        -------
        ndarray
            A regressor's has the shape (n_rows, n_members), or (n_rows, n_members, n_outputs). A
            classifier gives probabilities of shape (n_rows, n_members, n_classes), or a list of
            such arrays with several outputs.
        """
        state = self.__bagwood_state__()
        return state.by_output(state.members.each(state.batch(state.match(X))))

    def __getitem__(self, index: int | slice) -> Any:
        return self.estimators_[index]

    def __iter__(self) -> Iterator[Any]:
        return iter(self.estimators_)

    def __bagwood_state__(self) -> FittedState:
        return self._with_parameters(self._fitted_list().state())

    def __bagwood_adopt__(self, state: FittedState) -> None:
        self._adopt(state, None)

    def _adopt(self, state: FittedState, listed: list[Any] | None) -> None:
        state = self._as_own(state)
        members = self._new_list(state)
        if listed is not None:
            members.start_with(listed)
        own = {"_member_list": members, "estimator_": self._unfitted_member()}
        self._publish(self._attributes(state) | own)

    def _new_list(self, state: FittedState) -> MemberList:
        return MemberList(state, takes_generic=self._takes_generic_members)

    def _fitted_list(self) -> MemberList:
        if (members := self._member_list) is None:
            raise self._not_fitted()
        return members

    def _unfitted_member(self) -> Any:
        """The value of `estimator_`."""
        raise NotImplementedError

    def _sampling(self, data: Dataset) -> Sampling | None:
        """How each member's rows are drawn, or None if each gets them all."""
        rows, replace = data.features.rows, bool(self.bootstrap)
        return Sampling(rows, self.max_samples, replace, data.weights, data.groups)

    def _job(self, settings: FitSettings, signature: Signature, data: Dataset) -> Job:
        """The work of fitting the members."""
        weights = member_weights(data.targets, settings.tree) if settings.sampling else data.weights
        task = self.__bagwood_task__()
        return Growth(task, settings, signature, data.features, data.targets, weights)

    def _finish(self, state: FittedState, settings: FitSettings, data: Dataset) -> FittedState:
        """Add what is computed from all the members, those of earlier fits included."""
        if not self.oob_score:
            return state
        _out_of_bag.check_members(state, settings)
        predictions = Training(state, data.features, data.targets).out_of_bag()
        return _out_of_bag.with_results(state, data, predictions, self.oob_score)

    def _check_parameters(self) -> None:
        super()._check_parameters()
        _parameters.flag("warm_start", self.warm_start)
        if not _parameters.flag("bootstrap", self.bootstrap) and self.oob_score:
            raise ValueError("Out of bag estimation only available if bootstrap=True.")

    def _fit(
        self,
        X: Data,
        y: Data,
        sample_weight: Data,
        groups: Data,
        params: dict[str, Any] | None = None,
    ) -> None:
        """Build the new state apart, and assign it last."""
        self._check_parameters()
        task, context, settings = self.__bagwood_task__(), context_of(self), self._settings()
        if settings.tree:
            _parameters.tree_options(settings.tree, task.criteria)  # It is refused before any work.
        kept = self._member_list if self.warm_start else None
        earlier = self.__bagwood_state__() if kept else None
        data = self._read(X, y, sample_weight, groups, settings, earlier)
        data.params.update(params or {})
        known = earlier.signature if earlier else context.signature
        signature = _columns.learn(data.features, data.targets.classes, settings.tree, known)
        sampling = _sharing_arrays(self._sampling(data), earlier)
        settings = settings.on(data.targets, sampling, self._seed(earlier))

        parts = [earlier] if earlier else []
        if numbers := self._numbers_to_add(earlier):
            job = self._job(settings, signature, data)
            if context.share_out:
                shares = context.share_out(job, numbers)
            else:
                shares = [job.run(numbers, self.n_jobs, self.verbose)]
            parts.append(FittedState(task, signature, job.collect(shares, numbers)))
        state = self._as_own(join(parts, signature) if earlier else parts[0])
        state = self._finish(state, settings, data)
        listed = kept.listed() if kept else None
        self._adopt(state, listed and [*listed, *estimators_of(state, len(listed))])

    def _seed(self, earlier: FittedState | None) -> int:
        """A warm start goes on with the same seed, unless an int names another."""
        if earlier and not isinstance(self.random_state, Integral):
            for member in reversed(earlier.members.provenance):
                if member.settings.seed is not None:
                    return member.settings.seed
        return _parameters.seed(self.random_state)

    def _numbers_to_add(self, earlier: FittedState | None) -> range:
        members = earlier.members.provenance if earlier else ()
        if self.n_estimators < len(members):
            raise ValueError(
                f"n_estimators={self.n_estimators} must be larger or equal to "
                f"len(estimators_)={len(members)} when warm_start==True"
            )
        if self.n_estimators == len(members):
            message = "Warm-start fitting without increasing n_estimators does not fit new trees."
            warn(message)
        first = max([len(members), *(member.number + 1 for member in members)])
        return range(first, first + self.n_estimators - len(members))


def _sharing_arrays(sampling: Sampling | None, earlier: FittedState | None) -> Sampling | None:
    last = earlier.members.provenance[-1].settings.sampling if earlier else None
    return sampling.sharing_arrays_with(last) if sampling and last else sampling
