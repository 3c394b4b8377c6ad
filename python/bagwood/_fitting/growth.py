"""The job of growing some of an ensemble's trees, which can be sent to another process."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from bagwood import _core, _parameters
from bagwood._data import schema as _schema
from bagwood._data.features import Features
from bagwood._data.targets import Targets
from bagwood._fitting.members import Recipe
from bagwood._types import Floats


@contextmanager
def progress_bar(total: int, verbose: int) -> Iterator[Callable[[int], object] | None]:
    """Gives a function that takes the number of members done so far."""
    if not verbose:
        yield None
        return
    from tqdm.auto import tqdm  # Importing it can warn in a notebook.

    with tqdm(total=total, unit="member") as bar:
        yield lambda done: bar.update(done - bar.n)
        bar.update(total - bar.n)


@dataclass
class Growth:
    recipe: Recipe
    features: Features
    targets: Targets
    weights: Floats | None
    balance_classes: bool

    def run(self, numbers: range, n_jobs: Any, verbose: int) -> _core.Forest:
        recipe, targets = self.recipe, self.targets
        options = _core.ForestOptions()
        options.tree = _parameters.tree_options(recipe.template)
        options.seed = recipe.seed
        options.first_member, options.n_estimators = numbers.start, len(numbers)
        options.balance_classes = self.balance_classes
        options.categorical_features = _schema.categorical(self.features.schema)
        options.features_per_tree = _parameters.feature_amount(recipe.max_features)
        options.replace_features = recipe.replace_features
        sampling = recipe.sampling.for_core() if recipe.sampling else None
        threads = _parameters.threads_to_fit(n_jobs)
        with (
            self.features.table(for_training=True) as table,
            progress_bar(len(numbers), verbose) as progress,
        ):
            return _core.train(
                table,
                targets.encoded,
                targets.sizes,
                options,
                sampling,
                self.weights,
                threads,
                progress,
            )
