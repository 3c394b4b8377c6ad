"""A model's members behind one interface, and those that are trees in the core."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple, Self

import numpy as np

from bagwood import _core
from bagwood._data.features import Features
from bagwood._data.signature import Signature, labels_at, predictions
from bagwood._fitting import provenance as _provenance
from bagwood._fitting.provenance import FitSettings, Provenance
from bagwood._types import Array, Floats


class Batch(NamedTuple):
    """Rows to score, and how to score them."""

    features: Features
    signature: Signature
    width: int  # Of a prediction: each output's value, or all the probabilities side by side.
    n_jobs: Any
    verbose: int
    params: Mapping[str, Mapping[str, Any]]  # For generic members, by the name of their method.


class Members(ABC):
    """Fitted members, which never change once they are made."""

    def __init__(self, provenance: Sequence[Provenance], outputs: int) -> None:
        self.provenance = tuple(provenance)
        self.outputs = outputs

    def __len__(self) -> int:
        return len(self.provenance)

    @property
    def forest(self) -> _core.Forest:
        """All the trees, on the model's columns."""
        raise TypeError("This needs every member to be one of bagwood's trees.")

    def feature_importances(self, threads: int) -> Floats:
        return self.forest.feature_importances(threads)

    @abstractmethod
    def with_provenance(self, provenance: Sequence[Provenance]) -> "Members":
        """The same members, said to come from elsewhere."""

    @abstractmethod
    def average(self, batch: Batch) -> Floats:
        """The model's prediction, as rows by width."""

    def predict(self, batch: Batch) -> Array:
        """The values, or the most probable classes, as users get them."""
        return predictions(self.average(batch), batch.signature.classes)

    @abstractmethod
    def each(self, batch: Batch) -> Floats:
        """Every member's own prediction, as rows by members by width."""

    @abstractmethod
    def each_on(self, batch: Batch, rows: Sequence[Array]) -> Iterator[Floats]:
        """Each member's prediction or vote for its own choice of the rows."""

    def out_of_bag(self, batch: Batch) -> Floats:
        """Predict each training row by the members that left it out, or NaN if none did.

        The members must be those of one sampling, numbered from 0.
        """
        [means] = self.running_means(batch, list(_provenance.samples(self.provenance)), each=False)
        return means

    def running_means(self, batch: Batch, samples: list[Array], *, each: bool) -> Iterator[Floats]:
        """The out-of-bag predictions after each member, or only after the last."""
        count = batch.features.rows
        left_out = [np.flatnonzero(np.bincount(sample, minlength=count) == 0) for sample in samples]
        total, votes = np.zeros((count, batch.width)), np.zeros((count, 1))
        for rows, prediction in zip(left_out, self.each_on(batch, left_out), strict=True):
            total[rows] += prediction
            votes[rows] += 1
            if each or rows is left_out[-1]:
                yield total / np.where(votes > 0, votes, np.nan)

    def without_samples(self, features: int) -> "Members":
        """The same members, which keep their columns but no longer tell their rows."""
        stripped = cache(FitSettings.without_samples)
        return self.with_provenance(
            [
                Provenance(stripped(member.settings), index, member.columns(features))
                for index, member in enumerate(self.provenance)
            ]
        )


class NativeMembers(Members):
    """Trees that the core holds and scores as one forest."""

    def __init__(self, forest: _core.Forest, provenance: Sequence[Provenance]) -> None:
        super().__init__(provenance, forest.shape().outputs)
        self._forest = forest
        self._importances: Floats | None = None

    @classmethod
    def numbered(cls, forest: _core.Forest, settings: FitSettings, first: int = 0) -> Self:
        """The trees of one fit, whose numbers run on from `first`."""
        return cls(forest, [Provenance(settings, first + index) for index in range(len(forest))])

    @property
    def forest(self) -> _core.Forest:
        return self._forest

    def feature_importances(self, threads: int) -> Floats:
        if self._importances is None:
            self._importances = super().feature_importances(threads)
        return self._importances.copy()

    def with_provenance(self, provenance: Sequence[Provenance]) -> Members:
        return NativeMembers(self._forest, provenance)

    def average(self, batch: Batch) -> Floats:
        with batch.features.table() as table:
            return self._forest.predict(table, batch.signature.is_hard, batch.features.threads)

    def predict(self, batch: Batch) -> Array:
        signature = batch.signature
        if not signature.classes:
            return super().predict(batch)
        with batch.features.table() as table:
            indices = self._forest.predict_classes(table, signature.is_hard, batch.features.threads)
        return labels_at(indices, signature.classes)

    def each(self, batch: Batch) -> Floats:
        with batch.features.table() as table:
            return self._forest.predict_members(table, batch.features.threads)

    def each_on(self, batch: Batch, rows: Sequence[Array]) -> Iterator[Floats]:
        with batch.features.table() as table:
            for index, own in enumerate(rows):
                tree = self._forest.member(index)
                yield tree.predict(table, batch.signature.is_hard, batch.features.threads)[own]

    def out_of_bag(self, batch: Batch) -> Floats:
        settings = self.provenance[-1].settings
        assert settings.sampling is not None
        assert settings.seed is not None
        sampler = settings.sampling.sampler(settings.seed)
        with batch.features.table() as table:
            return self._forest.predict_out_of_bag(
                table, sampler, batch.signature.is_hard, batch.features.threads
            )
