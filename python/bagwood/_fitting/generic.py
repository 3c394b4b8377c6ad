"""Scoring members that are not our trees, in parallel through joblib."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeVar

import numpy as np
from joblib import effective_n_jobs
from scipy.sparse import issparse
from sklearn.utils.parallel import Parallel, delayed

from bagwood._data import frames as _frames
from bagwood._data.features import Features
from bagwood._fitting import provenance as _provenance
from bagwood._fitting.members import Batch, Members
from bagwood._fitting.provenance import Provenance
from bagwood._types import Array, Data, Floats

T = TypeVar("T")
U = TypeVar("U")

# How many numbers a task may return, so that memory does not grow with the members.
_MOST_VALUES_IN_A_TASK = 2**24

# A member that a bag fitted carries its provenance as plain data, so that it can be moved to
# another bag's list. It also shows that the member's classes are positions in the bag's.
_PROVENANCE = "__bagwood_provenance__"


def carried_provenance(member: object) -> Provenance | None:
    plain = getattr(member, _PROVENANCE, None)
    return None if plain is None else _provenance.from_plain(plain, 1)[0]


def mark(member: object, provenance: Provenance) -> None:
    setattr(member, _PROVENANCE, _provenance.to_plain([provenance], with_weights=False))


def scoring_method(classifier: Any, hard: bool) -> str:
    """A vote is what a member predicts, which need not be its most probable class."""
    return "predict_proba" if hasattr(classifier, "predict_proba") and not hard else "predict"


def in_order(
    work: Callable[[Sequence[T]], list[U]], items: Sequence[T], most: int, n_jobs: Any, verbose: int
) -> Iterator[U]:
    """work() over the items, in as few tasks as keep the jobs busy: each task is sent the data."""
    jobs = min(effective_n_jobs(n_jobs), len(items)) or 1
    if jobs == 1 and not verbose:
        for start in range(0, len(items), most):
            yield from work(items[start : start + most])
        return
    size = min(most, -(-len(items) // jobs)) or 1
    tasks = (delayed(work)(items[start : start + size]) for start in range(0, len(items), size))
    for results in Parallel(jobs, verbose=verbose, return_as="generator")(tasks):
        yield from results


def indexable(features: Features) -> Features:
    is_compressed = not issparse(features.data) or features.data.format in ("csr", "csc")
    return features if is_compressed else Features(features.data.tocsr())


class _Call(NamedTuple):
    member: Any
    columns: Array | None
    rows: Array | None


@dataclass
class _Caller:
    """What a worker needs to score members: the data, but not the other members."""

    batch: Batch

    def predictions(self, calls: Sequence[_Call]) -> list[Floats]:
        """Rows by outputs, or rows by the bag's classes."""
        predict = self._probabilities if self.batch.signature.classes else self._values
        nothing = np.empty((0, self.batch.width))
        return [predict(call) if self._rows(call) else nothing for call in calls]

    def decisions(self, calls: Sequence[_Call]) -> list[Floats]:
        """Rows by the bag's classes, with NaN for those that a member did not see."""
        found = []
        for call in calls:
            scores = self._answer(call, "decision_function")
            if len(call.member.classes_) < self.batch.width:
                seen = np.column_stack([-scores, scores]) if scores.ndim == 1 else scores
                scores = np.full((len(seen), self.batch.width), np.nan)
                scores[:, self._positions(call.member, call.member.classes_)] = seen
            found.append(scores)
        return found

    def _rows(self, call: _Call) -> int:
        return self.batch.features.rows if call.rows is None else len(call.rows)

    def _answer(self, call: _Call, method: str) -> Array:
        X = self.batch.features.take_columns(call.columns)
        X = X if call.rows is None else _frames.take_rows(X, call.rows)
        return np.asarray(getattr(call.member, method)(X, **self.batch.params.get(method, {})))

    def _values(self, call: _Call) -> Floats:
        answer = self._answer(call, "predict")
        return np.asarray(answer, np.float64).reshape(len(answer), -1)

    def _probabilities(self, call: _Call) -> Floats:
        member, rows = call.member, self._rows(call)
        probabilities = np.zeros((rows, self.batch.width))
        if _is_constant(member):
            probabilities[:, self._positions(member, member.classes_)] = 1
        elif (method := scoring_method(member, self.batch.signature.is_hard)) == "predict":
            votes = self._positions(member, self._answer(call, method).ravel())
            probabilities[np.arange(rows), votes] = 1
        else:
            probabilities[:, self._positions(member, member.classes_)] = self._answer(call, method)
        return probabilities

    def _positions(self, member: Any, labels: Array) -> Array:
        """Where a member's labels stand in the bag's classes."""
        if hasattr(member, _PROVENANCE):
            return np.asarray(labels).astype(np.intp)
        [classes] = self.batch.signature.classes
        position = {label: index for index, label in enumerate(classes.tolist())}
        try:
            return np.array([position[label] for label in np.asarray(labels).tolist()], np.intp)
        except KeyError as error:
            raise ValueError(f"A member has the class {error}, which the bag lacks.") from None


def _is_constant(classifier: Any) -> bool:
    return len(getattr(classifier, "classes_", ())) == 1


class GenericMembers(Members):
    """Any estimators. Sums run in the members' order, whatever the number of jobs."""

    def __init__(
        self, estimators: Sequence[Any], provenance: Sequence[Provenance], outputs: int
    ) -> None:
        super().__init__(provenance, outputs)
        self.estimators = tuple(estimators)

    def with_provenance(self, provenance: Sequence[Provenance]) -> Members:
        for member, own in zip(self.estimators, provenance, strict=True):
            if hasattr(member, _PROVENANCE):
                mark(member, own)
        return GenericMembers(self.estimators, provenance, self.outputs)

    def average(self, batch: Batch) -> Floats:
        total = np.zeros((batch.features.rows, batch.width))
        for prediction in self._each_on(batch, [None] * len(self)):
            total += prediction
        return total / len(self)

    def each(self, batch: Batch) -> Floats:
        soft = batch._replace(signature=batch.signature.voting(is_hard=False))
        return np.stack(list(self._each_on(soft, [None] * len(self))), axis=1)

    def _each_on(self, batch: Batch, rows: Sequence[Array | None]) -> Iterator[Floats]:
        return _run(_caller(batch).predictions, self._calls(batch, rows), batch)

    def out_of_bag(self, batch: Batch) -> Floats:
        [means] = self.running_means(batch, list(_provenance.samples(self.provenance)), each=False)
        return means

    def running_means(self, batch: Batch, samples: list[Array], *, each: bool) -> Iterator[Floats]:
        """The out-of-bag predictions after each member, or only after the last."""
        count = batch.features.rows
        left_out = [np.flatnonzero(np.bincount(sample, minlength=count) == 0) for sample in samples]
        total, votes = np.zeros((count, batch.width)), np.zeros((count, 1))
        for rows, prediction in zip(left_out, self._each_on(batch, left_out), strict=True):
            total[rows] += prediction
            votes[rows] += 1
            if each or rows is left_out[-1]:
                yield total / np.where(votes > 0, votes, np.nan)

    def decision_function(self, batch: Batch) -> Floats:
        """The mean decision. A class is scored by the members that saw it and some other class."""
        calls = [
            call for call in self._calls(batch, [None] * len(self)) if not _is_constant(call.member)
        ]
        if not (calls and batch.features.rows):
            shares = self.average(batch)
            return shares[:, 1] - shares[:, 0] if batch.width == 2 else shares
        total: Data = 0
        votes: Data = 0
        for scores in _run(_caller(batch).decisions, calls, batch):
            seen = ~np.isnan(scores)
            total, votes = total + np.where(seen, scores, 0), votes + seen
        return np.asarray(np.where(votes > 0, total / np.maximum(votes, 1), -np.inf))

    def _calls(self, batch: Batch, rows: Sequence[Array | None]) -> list[_Call]:
        columns = (member.columns(batch.signature.size) for member in self.provenance)
        return list(map(_Call, self.estimators, columns, rows))


def _caller(batch: Batch) -> _Caller:
    return _Caller(batch._replace(features=indexable(batch.features)))


def _run(
    work: Callable[[Sequence[_Call]], list[Floats]], calls: list[_Call], batch: Batch
) -> Iterator[Floats]:
    most = max(1, _MOST_VALUES_IN_A_TASK // max(1, batch.features.rows * batch.width))
    return in_order(work, calls, most, batch.n_jobs, batch.verbose)
