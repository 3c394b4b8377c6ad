"""A model's members behind one interface, and those that are trees in the core."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple, Self

from bagwood import _core
from bagwood._data.features import Features
from bagwood._data.signature import Signature
from bagwood._fitting.provenance import FitSettings, Provenance
from bagwood._types import Floats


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

    @abstractmethod
    def each(self, batch: Batch) -> Floats:
        """Every member's own prediction, as rows by members by width."""

    @abstractmethod
    def out_of_bag(self, batch: Batch) -> Floats:
        """Predict each training row by the members that left it out, or NaN if none did.

        The members must be those of one sampling, numbered from 0.
        """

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

    def each(self, batch: Batch) -> Floats:
        with batch.features.table() as table:
            return self._forest.predict_members(table, batch.features.threads)

    def out_of_bag(self, batch: Batch) -> Floats:
        sampler = self.provenance[-1].settings.sampler()
        with batch.features.table() as table:
            return self._forest.predict_out_of_bag(
                table, sampler, batch.signature.is_hard, batch.features.threads
            )
