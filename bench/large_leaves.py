"""A quantile forest with large leaves, beside a plain forest of the same trees."""

from functools import partial

import numpy as np

import harness
from bagwood import QuantileForestRegressor, RandomForestRegressor

CASES = ["three binary columns", "max_depth=4"]


def main() -> None:
    given = harness.command_line(__doc__, CASES).parse_args()
    harness.print_header("ms", "rows", "fit", "plain", "three quantiles", "plain predict")
    for name in given.names:
        for rows in (5000, 50_000):
            rng = np.random.default_rng(0)
            X = rng.random((rows, 6))
            y = 3 * X[:, 0] + X[:, 1] + rng.normal(size=rows)
            X, depth = (X, 4) if name == "max_depth=4" else (X[:, :3].round(), None)
            ours = QuantileForestRegressor(max_depth=depth, n_jobs=given.threads, random_state=0)
            plain = RandomForestRegressor(max_depth=depth, n_jobs=given.threads, random_state=0)
            calls = [partial(ours.fit, X, y), partial(plain.fit, X, y)]
            calls += [partial(ours.predict_quantiles, X), partial(plain.predict, X)]
            times = [harness.milliseconds(harness.median_seconds(call, 0.1)) for call in calls]
            harness.print_row(name, f"{rows:,}", *times)


if __name__ == "__main__":
    main()
