"""Fitting and scoring members that are not our trees, in parallel through joblib."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import numpy as np
from joblib import effective_n_jobs
from scipy.sparse import issparse
from sklearn.base import clone
from sklearn.utils.parallel import Parallel, delayed

from bagwood import _core
from bagwood._data import frames as _frames
from bagwood._data.features import Features
from bagwood._fitting.members import Recipe, badge_of, is_tree
from bagwood._types import Array, Data, Floats

T = TypeVar("T")
U = TypeVar("U")

# How many numbers a task may return, so that memory does not grow with the members.
_MOST_CELLS_IN_A_TASK = 2**24


def scoring_method(classifier: Any, hard: bool) -> str:
    """A vote is what a member predicts, which need not be its most probable class."""
    return "predict_proba" if hasattr(classifier, "predict_proba") and not hard else "predict"


def _in_order(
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


def _indexable(features: Features) -> Features:
    is_compressed = not issparse(features.data) or features.data.format in ("csr", "csc")
    return features if is_compressed else Features(features.data.tocsr())


@dataclass
class Fit:
    """Classifiers are given each label's place in the bag's classes, as scikit-learn gives them."""

    recipe: Recipe
    features: Features
    y: Array
    params: dict[str, Any]
    takes_weights: bool

    def run(self, numbers: range, n_jobs: Any, verbose: int) -> list[Any]:
        self.features = _indexable(self.features)
        return list(_in_order(self._fit_some, numbers, len(numbers) or 1, n_jobs, verbose))

    def _fit_some(self, numbers: Sequence[int]) -> list[Any]:
        recipe = self.recipe
        assert recipe.sampling is not None
        sampler = recipe.sampling.sampler(recipe.seed)
        factors = sampler.weights_within_groups()
        if factors.size and not self.takes_weights:
            raise ValueError(
                "sample_weight varies within a group, which needs members that take sample_weight."
            )
        seeds = [
            name
            for name in recipe.template.get_params()
            if name.rpartition("__")[2] == "random_state"
        ]
        members = []
        for number in numbers:
            member = clone(recipe.template)
            seed = _core.member_seed(recipe.seed, number)
            if seeds:
                member.set_params(
                    **{
                        name: _core.member_seed(seed, i) >> 1
                        for i, name in enumerate(sorted(seeds))
                    }
                )
            X = self.features.take_columns(recipe.columns(number, self.features.columns))
            rows = sampler.draw(number).astype(np.intp)
            if self.takes_weights:
                counts = np.bincount(rows, minlength=recipe.rows)
                weights = counts * factors if factors.size else counts
                member.fit(X, self.y, **{**self.params, "sample_weight": weights})
            else:
                params = {name: self._sample_of(value, rows) for name, value in self.params.items()}
                member.fit(_frames.take_rows(X, rows), self.y[rows], **params)
            members.append(member)
        return members

    def _sample_of(self, value: Any, rows: Array) -> Any:
        has_rows = isinstance(value, list | tuple) or len(getattr(value, "shape", ())) > 0
        is_per_row = has_rows and _frames.count_rows(value) == self.recipe.rows
        return _frames.take_rows(value, rows) if is_per_row else value


@dataclass
class _Question:
    """What a worker needs to score members: the data, but not the other members."""

    features: Features
    classes: Array | None
    params: dict[str, dict[str, Any]]
    hard: bool = False

    def ask(self, member: Any, method: str, rows: Array | None = None) -> Any:
        badge = badge_of(member)
        X = self.features.take_columns(badge.columns if badge else None)
        X = X if rows is None else _frames.take_rows(X, rows)
        return np.asarray(getattr(member, method)(X, **self.params.get(method, {})))

    def places(self, member: Any, labels: Array) -> Array:
        """Where a member's labels stand in the bag's classes."""
        assert self.classes is not None
        if badge_of(member) and not is_tree(member):
            return np.asarray(labels).astype(np.intp)
        place = {label: index for index, label in enumerate(self.classes.tolist())}
        try:
            return np.array([place[label] for label in np.asarray(labels).tolist()], np.intp)
        except KeyError as error:
            raise ValueError(f"A member has the class {error}, which the bag lacks.") from None

    def prediction(self, member: Any, rows: Array | None = None) -> Floats:
        """Rows by outputs, or rows by the bag's classes."""
        method = "predict" if self.classes is None else scoring_method(member, self.hard)
        answer = self.ask(member, method, rows)
        if self.classes is None:
            return np.asarray(answer, np.float64).reshape(len(answer), -1)
        probabilities = np.zeros((len(answer), len(self.classes)))
        if method == "predict":
            probabilities[np.arange(len(answer)), self.places(member, answer.ravel())] = 1
        else:
            probabilities[:, self.places(member, member.classes_)] = answer
        return probabilities

    def predictions(self, members: Sequence[Any]) -> list[Floats]:
        return [self.prediction(member) for member in members]

    def left_out(self, tasks: Sequence[tuple[Any, Array]]) -> list[Floats | None]:
        return [self.prediction(member, rows) if rows.size else None for member, rows in tasks]

    def decisions(self, members: Sequence[Any]) -> list[Floats]:
        """NaN for the classes that a member did not see."""
        assert self.classes is not None
        found = []
        for member in members:
            scores = self.ask(member, "decision_function")
            if len(member.classes_) < len(self.classes):
                seen = np.column_stack([-scores, scores]) if scores.ndim == 1 else scores
                scores = np.full((len(seen), len(self.classes)), np.nan)
                scores[:, self.places(member, member.classes_)] = seen
            found.append(scores)
        return found


class Panel:
    """Members that score one X. Sums run in the members' order, whatever the number of jobs."""

    def __init__(
        self,
        members: list[Any],
        features: Features,
        classes: Array | None,
        width: int,
        params: dict[str, dict[str, Any]],
        n_jobs: Any,
        verbose: int,
    ) -> None:
        self._members = members
        self._question = _Question(_indexable(features), classes, params)
        self._shape = features.rows, width
        most = max(1, _MOST_CELLS_IN_A_TASK // max(1, features.rows * width))
        self._how = most, n_jobs, verbose

    def each(self, hard: bool = False) -> Iterator[Floats]:
        if self._shape[0] == 0:
            return (np.empty(self._shape) for _ in self._members)
        return _in_order(replace(self._question, hard=hard).predictions, self._members, *self._how)

    def average(self, hard: bool) -> Floats:
        total = np.zeros(self._shape)
        for prediction in self.each(hard):
            total += prediction
        return total / len(self._members)

    def out_of_bag(self, samples: list[Array], hard: bool, each: bool = False) -> Iterator[Floats]:
        """The means after the last member, or after each."""
        count = self._shape[0]
        left_out = [np.flatnonzero(np.bincount(sample, minlength=count) == 0) for sample in samples]
        tasks = list(zip(self._members, left_out, strict=True))
        total, votes = np.zeros(self._shape), np.zeros((count, 1))
        predictions = _in_order(replace(self._question, hard=hard).left_out, tasks, *self._how)
        for rows, prediction in zip(left_out, predictions, strict=True):
            if prediction is not None:
                total[rows] += prediction
                votes[rows] += 1
            if each or rows is left_out[-1]:
                yield total / np.where(votes > 0, votes, np.nan)

    def decision_function(self) -> Floats:
        rows, classes = self._shape
        if rows == 0:
            return np.empty(0 if classes == 2 else self._shape)
        total: Data = 0
        votes: Data = 0
        for scores in _in_order(self._question.decisions, self._members, *self._how):
            seen = ~np.isnan(scores)
            total, votes = total + np.where(seen, scores, 0), votes + seen
        return np.asarray(np.where(votes > 0, total / np.maximum(votes, 1), -np.inf))
