"""Threads that share a model. On a free-threaded Python they truly run at once."""

import sysconfig
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest

from bagwood import RandomForestClassifier, Scorer
from common import output_of


@pytest.fixture(scope="module")
def fitted():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {
            "x": rng.random(200),
            "colour": rng.choice(["red", "green", "blue"], 200),
            "day": [f"2024-03-{day:02}" for day in rng.integers(1, 29, 200)],
        }
    )
    return RandomForestClassifier(10, random_state=0).fit(X, rng.integers(3, size=200)), X


@pytest.mark.skipif(not sysconfig.get_config_var("Py_GIL_DISABLED"), reason="needs free threading")
def test_importing_leaves_the_gil_off():
    assert output_of("bagwood.Scorer; print(sys._is_gil_enabled())").strip() == "False"


def test_threads_share_a_new_scorer_and_its_model(fitted):
    model, X = fitted
    expected, rows = model.predict_proba(X), X.to_dict("records")
    for _ in range(3):
        scorer = Scorer(model)  # What it builds on first use is built under contention.
        calls = [
            lambda own=scorer: [own.predict_proba_row(row) for row in rows],
            lambda own=scorer: [own.predict_proba_row(list(row.values())) for row in rows],
            lambda own=scorer: own.predict_proba(rows),
            lambda: model.predict_proba(pd.DataFrame(rows)),
        ]
        with ThreadPoolExecutor(8) as pool:
            for found in pool.map(lambda call: call(), 2 * calls):
                np.testing.assert_array_equal(found, expected)


@pytest.mark.parametrize("keys", [range(3), ["x", "colour", "day"]])
def test_a_row_that_another_thread_changes_crashes_nothing(fitted, keys):
    scorer, cells = Scorer(fitted[0]), [0.5, "red", "2024-03-05"]
    row = list(cells) if keys[0] == 0 else dict(zip(keys, cells, strict=True))
    expected = scorer.predict_proba_row(row).tolist()

    def rewrite():
        for _ in range(20_000):  # With equal cells that are new objects, so the old ones are freed.
            row[keys[0]], row[keys[1]] = float("0.5"), "".join(["r", "ed"])

    with ThreadPoolExecutor(1) as pool:
        writer = pool.submit(rewrite)
        while not writer.done():
            assert scorer.predict_proba_row(row).tolist() == expected
