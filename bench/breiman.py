"""Test errors of one tree, bagged trees and a forest on the data sets of Breiman's papers.

The published figures are from "Bagging predictors" (1996) and "Random forests" (2001), as
secondary sources give them.
"""

from statistics import mean
from typing import Any

import datasets
import harness
from datasets import Dataset
from harness import print_header, print_row

# In percent: one tree, bagged trees, the forest.
PUBLISHED: dict[str, tuple[float | None, ...]] = {
    "glass": (30.4, 23.6, 20.6),
    "breast_cancer": (5.9, 3.7, 2.9),
    "pima": (25.3, 23.9, 24.2),
    "sonar": (None, None, 15.9),
    "ionosphere": (11.2, 7.9, 7.1),
    "vehicle": (None, None, 25.8),
    "votes": (None, None, 4.1),
    "soybean": (None, None, None),
    "letter": (12.6, 6.4, 3.5),
    "satimage": (14.8, 10.3, 8.6),
    "dna": (6.2, 5.0, None),
    "german_credit": (None, None, 24.4),
    "segment": (None, None, 2.1),
    "ecoli": (None, None, 12.8),
}

# These train on their first rows. The others hold out a random tenth, again and again.
FIXED_SPLITS = {"letter": 15_000, "satimage": 4_435, "dna": 2_000}


def errors(
    library: str, data: Dataset, fixed: int | None, repeats: int, threads: int
) -> list[float]:
    rows = len(data.y)
    models: list[tuple[str, dict[str, Any]]] = [
        ("DecisionTreeClassifier", {}),
        ("BaggingClassifier", {"n_estimators": 50}),
        ("RandomForestClassifier", {"n_estimators": 100}),
    ]
    found: list[list[float]] = [[] for _ in models]
    for seed in range(3 if fixed else repeats):
        if fixed:
            train, test = (
                Dataset(data.X[:fixed], data.y[:fixed]),
                Dataset(data.X[fixed:], data.y[fixed:]),
            )
        else:
            train, test = data.split(rows - rows // 10, seed)
        for (name, parameters), kept in zip(models, found, strict=True):
            model = harness.estimator_class(library, name)(random_state=seed, **parameters)
            if parameters and fixed:
                model.set_params(n_jobs=threads)
            kept.append(100 * (1 - model.fit(train.X, train.y).score(test.X, test.y)))
    return [mean(kept) for kept in found]


def main() -> None:
    parser = harness.command_line(__doc__, PUBLISHED)
    parser.add_argument("--repeats", type=int, default=100)
    arguments = parser.parse_args()
    harness.print_setting(arguments.threads)
    print("Each cell is bagwood / scikit-learn / published.\n")
    print_header("test error, %", "one tree", "50 bagged trees", "forest of 100")
    for name in arguments.names:
        data = datasets.load(name, arguments.data, fill_gaps=False)
        measured = [
            errors(library, data, FIXED_SPLITS.get(name), arguments.repeats, arguments.threads)
            for library in ("bagwood", "scikit-learn")
        ]
        cells = zip(*measured, PUBLISHED[name], strict=True)
        print_row(
            name, *(" / ".join("-" if e is None else f"{e:.1f}" for e in cell) for cell in cells)
        )


if __name__ == "__main__":
    main()
