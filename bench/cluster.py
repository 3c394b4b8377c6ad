"""A fit on Dask workers beside one on local threads, and what sharding costs in test score."""

import tempfile
from pathlib import Path

import numpy as np
from distributed import Client, LocalCluster

import bagwood.dask
import datasets
import harness
import scale
from harness import print_header, print_row, seconds

SHARDS = [1, 2, 4, 10]


def main() -> None:
    arguments = harness.command_line(__doc__, ["speed", "covertype", "flights"]).parse_args()
    workers = arguments.threads
    harness.print_setting(workers, "distributed")
    settings = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=workers, **settings) as cluster, Client(cluster) as client:
        if "speed" in arguments.names:
            with tempfile.TemporaryDirectory() as temporary:
                X, y = map(np.array, scale.synthetic(1_000_000, 50, 2, False, Path(temporary)))
            model = bagwood.RandomForestClassifier(200, n_jobs=workers, random_state=0)
            local, shared = seconds(model.fit, X, y), seconds(bagwood.dask.fit, model, X, y)
            print(f"Threads: {local:.1f} s. Workers: {shared:.1f} s, or {local / shared:.0%}.\n")

        print_header("test accuracy", *(f"n_shards={count}" for count in SHARDS))
        for name in (name for name in arguments.names if name != "speed"):
            X, y = datasets.load_frame(name, arguments.data)
            train, test = np.split(np.random.default_rng(0).permutation(len(y)), [len(y) * 4 // 5])
            model = bagwood.RandomForestClassifier(random_state=0)
            fits = (
                bagwood.dask.fit(model, X.iloc[train], y[train], client=client, n_shards=count)
                for count in SHARDS
            )
            print_row(name, *(f"{fitted.score(X.iloc[test], y[test]):.4f}" for fitted in fits))


if __name__ == "__main__":
    main()
