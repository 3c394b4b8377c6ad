"""Checks that text and Arrow batches give Python's predictions, bit for bit, through C.

python tests/consumer/raw_rows.py BUILD_FOLDER
"""

import csv
import ctypes
import sys
from pathlib import Path
from uuid import UUID

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa

import bagwood

folder = Path(sys.argv[1]).resolve()
plugin = ctypes.CDLL(str(folder / "score_batches.so"))
for function in (plugin.score_stream, plugin.score_text, plugin.classify_text):
    function.restype = ctypes.c_char_p
pointer_in = ctypes.pythonapi.PyCapsule_GetPointer
pointer_in.restype, pointer_in.argtypes = ctypes.c_void_p, [ctypes.py_object, ctypes.c_char_p]

rng, rows = np.random.default_rng(0), 3000
times = pd.Timestamp("2023-01-01") + pd.to_timedelta(rng.integers(10**10, size=rows), "ms")
X = pd.DataFrame(
    {
        "price": np.round(rng.lognormal(size=rows), 2),
        "id": pd.array(2**60 + rng.integers(50, size=rows)),
        "member": pd.array(rng.random(rows) < 0.5),
        "colour": rng.choice(["red", "grün", "a long name, for a view"], rows),
        "shop": pd.Categorical(np.char.add("shop ", rng.integers(60, size=rows).astype(str))),
        "postcode": [f"{code:05}" for code in rng.integers(40, size=rows) * 500],
        "customer": [UUID(int=7**44 * int(code)) for code in rng.integers(20, size=rows)],
        "day": times.date,
        "paid": times.tz_localize("UTC").tz_convert("Europe/Oslo"),
        "wait": pd.to_timedelta(rng.integers(10**6, size=rows), "s"),
    }
)
X = X.mask(rng.random(X.shape) < 0.05)
forest = bagwood.RandomForestRegressor(10, max_features=0.3, random_state=0)
forest.fit(X[:2000], rng.normal(size=2000)).save(model := folder / "raw_rows.bagwood")
values = forest.predict(X)


def check(name, expected, score, *arguments):
    found = np.full(expected.shape, -1, expected.dtype)
    error = score(bytes(model), *arguments, ctypes.c_void_p(found.ctypes.data))
    assert error is None, f"{name}: {error}"
    np.testing.assert_array_equal(found, expected, name)


backwards = X.iloc[:, ::-1].assign(unused=[[1]] * rows)
table = pa.Table.from_pandas(backwards)
assert table["customer"].type == pa.uuid()
for name, source in {
    "pyarrow": pa.Table.from_batches(table.to_batches(701)),
    "Polars": pl.from_pandas(backwards.astype({"customer": "string"})),
    "DuckDB": duckdb.from_arrow(table).project("* replace (price::decimal(9, 2) as price)"),
}.items():
    stream = source.__arrow_c_stream__()
    pointer = ctypes.c_void_p(pointer_in(stream, b"arrow_array_stream"))
    check(name, values, plugin.score_stream, pointer)

lines = X.to_csv(header=False, index=False).splitlines()
cells = [cell.encode() for row in csv.reader(lines) for cell in row]
text = (ctypes.c_char_p * len(cells))(*cells), ctypes.c_size_t(rows)
check("text", values, plugin.score_text, *text)
assert b"regressor" in plugin.classify_text(bytes(model), *text, (ctypes.c_int64 * rows)())

# A smooth target, on which a self-tuned classifier boosts, and so ends in a softmax.
amount = np.log(X["price"].fillna(1)) + (X["colour"] == "red") + rng.normal(scale=0.3, size=rows)
amount = amount.to_numpy(float)
tuned = bagwood.AutoForestRegressor(random_state=0).fit(X[:1000], amount[:1000])
tuned.save(model)
check("self-tuned values", tuned.predict(X), plugin.score_text, *text)

labels = np.digitize(amount, [-0.3, 0.8])
for kind, name in (
    (bagwood.RandomForestClassifier, "plain"),
    (bagwood.AutoForestClassifier, "softmax"),
):
    classifier = kind(random_state=0).fit(X[:1000], labels[:1000])
    assert classifier.__bagwood_state__().forest.kind_name == name
    classifier.save(model)
    probabilities = classifier.predict_proba(X)
    check(f"{name} probabilities", probabilities, plugin.score_text, *text)
    check(f"{name} classes", probabilities.argmax(axis=1), plugin.classify_text, *text)
