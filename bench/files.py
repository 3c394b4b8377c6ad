"""The sizes of plain and compressed model files, and the time to open them, beside a pickle."""

import pickle
import tempfile
from pathlib import Path
from statistics import geometric_mean
from typing import Any

import bagwood
import datasets
import harness
from harness import milliseconds, print_header, print_row
from scoring import DEPTHS, MOST_TRAINING_ROWS, SETS


def measure(forest: Any, row: Any, folder: Path) -> dict[str, float]:
    """scikit-learn's forest is imported, so that every file holds the same trees."""
    pickled, plain, small = (folder / name for name in ("pickled", "plain", "small"))
    pickled.write_bytes(pickle.dumps(forest))
    model = bagwood.from_sklearn(forest)
    model.save(plain)
    saving = harness.seconds(model.save, small, compress=True)
    opening = harness.median_seconds(lambda: bagwood.Scorer(small).predict_row(row), 0.2)
    unpickling = harness.median_seconds(lambda: pickle.loads(pickled.read_bytes()), 0.2)
    size = small.stat().st_size
    return {
        "KiB": size / 1024,
        "plain": plain.stat().st_size / size,
        "pickle": pickled.stat().st_size / size,
        "saving": saving,
        "opening": opening,
        "unpickling": unpickling / opening,
    }


def main() -> None:
    arguments = harness.command_line(__doc__, SETS).parse_args()
    print_header(
        "compressed file",
        "KiB",
        "times smaller than the plain file",
        "than the pickle",
        "save, ms",
        "open and score, ms",
        "times faster than unpickling",
    )
    results = []
    with tempfile.TemporaryDirectory() as folder:
        for name in arguments.names:
            data = datasets.load(name, arguments.data)
            train, test = data.split(min(len(data.y) * 4 // 5, MOST_TRAINING_ROWS), seed=0)
            kind = harness.estimator_class("scikit-learn", datasets.forest_name(name))
            features = datasets.usual_features(name, train.X.shape[1])
            for label, depth in DEPTHS.items():
                forest = kind(max_depth=depth, max_features=features, random_state=0)
                forest.set_params(n_jobs=arguments.threads).fit(train.X, train.y)
                results.append(own := measure(forest, test.X[0], Path(folder)))
                print_row(
                    f"{name}, {label}",
                    f"{own['KiB']:,.0f}",
                    *(f"{own[ratio]:.1f}" for ratio in ("plain", "pickle")),
                    milliseconds(own["saving"]),
                    milliseconds(own["opening"]),
                    f"{own['unpickling']:.1f}",
                )
    means = {name: f"**{geometric_mean(own[name] for own in results):.1f}**" for name in results[0]}
    print_row(
        "geometric mean",
        "",
        *(means[ratio] for ratio in ("plain", "pickle")),
        "",
        "",
        means["unpickling"],
    )


if __name__ == "__main__":
    main()
