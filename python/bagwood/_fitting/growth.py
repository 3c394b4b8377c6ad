"""Growing trees in the core."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, ClassVar

from bagwood import _core, _parameters
from bagwood._data.features import Features
from bagwood._data.signature import Signature
from bagwood._data.targets import Targets
from bagwood._fitting.members import NativeMembers
from bagwood._fitting.provenance import FitSettings
from bagwood._fitting.task import Progress, Task
from bagwood._fitting.weights import is_preset
from bagwood._types import Floats


@contextmanager
def progress_bar(total: int, verbose: int) -> Iterator[Progress]:
    """Give a function that takes the number of members done so far."""
    if not verbose:
        yield None
        return
    from tqdm.auto import tqdm  # Importing it can warn in a notebook.

    with tqdm(total=total, unit="member") as bar:
        yield lambda done: bar.update(done - bar.n)
        bar.update(total - bar.n)


def forest_options(
    task: Task, tree: Mapping[str, Any], signature: Signature, seed: int, numbers: range
) -> _core.ForestOptions:
    """The core's options for trees that have these parameters and columns."""
    options = _core.ForestOptions()
    options.tree = _parameters.tree_options(tree, task.criteria)
    _core.configure_columns(options, signature.schema)
    options.seed = seed
    options.first_member, options.n_estimators = numbers.start, len(numbers)
    options.date_parts = _parameters.flag("date_parts", tree["date_parts"])
    options.tree.monotonic_cst = _parameters.constraints(
        tree["monotonic_cst"], signature.names, signature.size
    )
    return options


@dataclass
class Growth:
    """The job of growing an ensemble's trees."""

    uses_threads: ClassVar[bool] = True

    task: Task
    settings: FitSettings
    signature: Signature
    features: Features
    targets: Targets
    weights: Floats | None  # Inside the trees, as opposed to the chances of being drawn.
    is_oblique: bool = False

    def __getstate__(self) -> dict[str, Any]:
        """Another process needs only the numbers, and not the frame."""
        return vars(self) | {"features": self.features.encoded()}

    def run(self, numbers: range, n_jobs: Any, verbose: int) -> _core.Forest:
        settings = self.settings
        assert settings.seed is not None
        options = forest_options(self.task, settings.tree, self.signature, settings.seed, numbers)
        options.features_per_tree = _parameters.feature_amount(settings.max_features)
        options.oblique = self.is_oblique
        options.replace_features = settings.replace_features
        options.balance_classes = is_preset(
            settings.class_weight, "balanced_subsample"
        ) or is_preset(settings.tree.get("class_weight"), "balanced")
        sampling = settings.sampling.for_core() if settings.sampling else None
        threads = _parameters.threads(n_jobs)
        with (
            self.features.table(for_training=self.task.reads_by_column) as table,
            progress_bar(len(numbers), verbose) as progress,
        ):
            train = self.task.trainer(table, self.targets)
            return train(options, sampling, self.weights, threads, progress)

    def collect(self, shares: list[_core.Forest], numbers: range) -> NativeMembers:
        forest = shares[0] if len(shares) == 1 else _core.Forest.merge(shares)
        return NativeMembers.numbered(forest, self.settings, numbers.start)
