"""Where each member came from, which is enough to draw its rows and columns again."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from bagwood import _core, _parameters
from bagwood._data.targets import Targets
from bagwood._fitting.sampling import Sampling
from bagwood._types import Array


@dataclass(frozen=True, eq=False)
class FitSettings:
    """What the members of one call to `fit` have in common."""

    tree_class: str | None = None  # None for generic members, which have no `tree` parameters.
    tree: Mapping[str, Any] = field(default_factory=dict)
    seed: int | None = None  # None if the samples are unknown, and then so is all that follows.
    rows: int = 0
    targets_digest: int = 0
    sampling: Sampling | None = None  # None if every member had every row.
    class_weight: Any = None
    max_features: float | str = 1.0
    replace_features: bool = False
    lacks_weights: bool = False  # The sampling had weights or groups, which were not stored.

    def on(
        self, targets: Targets, sampling: Sampling | None, seed: int | None = None
    ) -> "FitSettings":
        """These settings, for members that are fitted on those targets."""
        rows, digest = len(targets.encoded), targets.digest()
        return replace(self, seed=seed, rows=rows, targets_digest=digest, sampling=sampling)

    def sampler(self) -> _core.Sampler:
        """For settings that are known to have a seed and a sampling."""
        assert self.sampling is not None
        assert self.seed is not None
        return self.sampling.sampler(self.seed)

    def draws_like(self, other: "FitSettings") -> bool:
        return self is other or (
            (self.seed, self.targets_digest) == (other.seed, other.targets_digest)
            and self.sampling is not None
            and other.sampling is not None
            and self.sampling.is_like(other.sampling)
        )

    def without_samples(self) -> "FitSettings":
        return FitSettings(self.tree_class, self.tree)


class Provenance(NamedTuple):
    """One member's settings and its number among the members that share their seed."""

    settings: FitSettings
    number: int = 0
    given_columns: Array | None = None  # They take the place of any that the seed would draw.

    def columns(self, features: int) -> Array | None:
        """The member's columns among the ensemble's. None stands for all of them, in order."""
        settings = self.settings
        if self.given_columns is not None or settings.seed is None:
            return self.given_columns
        amount, repeats = (
            _parameters.feature_amount(settings.max_features),
            settings.replace_features,
        )
        drawn = _core.member_features(features, amount, repeats, settings.seed, self.number)
        return drawn.astype(np.intp) if repeats or len(drawn) < features else None

    def tree_parameters(self) -> dict[str, Any]:
        """The parameters with which a lone tree would grow as this member did."""
        if (seed := self.settings.seed) is None:
            return dict(self.settings.tree)
        return {**self.settings.tree, "random_state": _core.member_seed(seed, self.number)}


class NoSampleError(ValueError, AttributeError):
    """The second base lets hasattr() ask for `estimators_samples_`."""


def known_seed(provenance: Provenance, index: int) -> int:
    """The seed of the sample of `estimators_[index]`."""
    if provenance.settings.seed is None:
        raise NoSampleError(
            f"estimators_[{index}] was fitted elsewhere, or on a shard of the rows, so its sample "
            "is unknown."
        )
    return provenance.settings.seed


def samples(members: Sequence[Provenance]) -> Iterator[Array]:
    """Draw each member's rows again, with repeats."""
    samplers: dict[FitSettings, _core.Sampler] = {}
    for index, member in enumerate(members):
        settings, seed = member.settings, known_seed(member, index)
        if settings.lacks_weights:
            raise NoSampleError(
                "The samples depend on weights or groups, which a file leaves out, as does a "
                "member that is stored on its own."
            )
        if settings.sampling is None:
            yield np.arange(settings.rows, dtype=np.int32)
            continue
        if settings not in samplers:
            samplers[settings] = settings.sampling.sampler(seed)
        yield samplers[settings].draw(member.number).view(np.int32)


# The keys of stored settings. Files and pickles hold them, so they outlast any renaming.
_STORED = (
    "tree_class",
    "tree",
    "seed",
    "rows",
    "targets_digest",
    "class_weight",
    "max_features",
    "replace_features",
    "lacks_weights",
)


def to_plain(members: Sequence[Provenance], *, with_weights: bool) -> list[dict[str, Any]]:
    """Describe runs of members that have the same settings and consecutive numbers."""
    runs: list[dict[str, Any]] = []
    described: dict[FitSettings, dict[str, Any]] = {}
    expected = None
    for settings, number, columns in members:
        if settings not in described:
            described[settings] = _settings_to_plain(settings, with_weights)
        if (settings, number, columns is None) != expected:
            runs.append({"settings": described[settings], "first": number, "count": 0})
        runs[-1]["count"] += 1
        if columns is not None:
            runs[-1].setdefault("columns", []).append(columns)
        expected = settings, number + 1, columns is None
    return runs


def from_plain(runs: list[dict[str, Any]], count: int) -> tuple[Provenance, ...]:
    """Undo to_plain(), for this many members."""
    if sum(run["count"] for run in runs) != count or any(run["count"] < 1 for run in runs):
        raise ValueError("the wrong number of members")
    members: list[Provenance] = []
    built: dict[int, FitSettings] = {}
    for run in runs:
        if (key := id(run["settings"])) not in built:
            built[key] = _settings_from_plain(run["settings"])
        numbers = range(run["first"], run["first"] + run["count"])
        columns = run.get("columns") or [None] * len(numbers)
        members += [Provenance(built[key], *own) for own in zip(numbers, columns, strict=True)]
    return tuple(members)


def _settings_to_plain(settings: FitSettings, with_weights: bool) -> dict[str, Any]:
    plain = {key: getattr(settings, key) for key in _STORED}
    if (sampling := settings.sampling) is not None:
        plain["sampling"] = {"max_samples": sampling.max_samples, "replace": sampling.replace}
        if with_weights:
            plain["sampling"] |= {"weights": sampling.weights, "groups": sampling.groups}
        elif sampling.weights is not None or sampling.groups is not None:
            plain["lacks_weights"] = True
    return plain


def _settings_from_plain(plain: dict[str, Any]) -> FitSettings:
    sampling = Sampling(plain["rows"], **plain["sampling"]) if "sampling" in plain else None
    return FitSettings(sampling=sampling, **{key: plain[key] for key in _STORED if key in plain})
