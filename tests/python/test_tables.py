"""A table gives the same model and answers however it is held, or an error that names a column."""

import datetime
import io
from decimal import Decimal
from functools import partial

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn.linear_model import Ridge

import bagwood
from bagwood import DecisionTreeClassifier, DecisionTreeRegressor, RandomForestRegressor
from common import assert_same_trees, data_for, make, table_for

SIZES = ["small", "medium", "large"]


def as_polars(X):
    return pl.from_pandas(X).with_columns(pl.col("size").cast(pl.String).cast(pl.Enum(SIZES)))


def as_objects(X):
    return X.astype({name: object for name in X if name != "size"})


HOLDERS = {
    "polars": as_polars,
    "arrow": pa.Table.from_pandas,
    "arrow in chunks": lambda X: pa.concat_tables(
        map(
            pa.Table.from_pandas,
            (
                X[:99],
                X[99:].assign(
                    town=X["town"].cat.reorder_categories(X["town"].cat.categories[::-1])
                ),
            ),
        )
    ),
    "pandas on arrow": lambda X: pa.Table.from_pandas(X).to_pandas(types_mapper=pd.ArrowDtype),
    "objects": as_objects,
    "None for gaps": lambda X: as_objects(X).apply(
        lambda one: one if one.name == "size" else one.where(one.notna(), None)
    ),
    "floats": lambda X: X.astype({"count": float, "flag": "Float32"}),
    "strings": lambda X: X.astype({"town": "string", "colour": "category"}),
    "unused categories": lambda X: X.assign(town=X["town"].cat.add_categories(["a", "z"])),
    "other units": lambda X: X.astype({"when": "datetime64[ns]", "wait": "timedelta64[ms]"}),
    "a time zone": lambda X: X.assign(when=X["when"].dt.tz_localize("UTC")),
    "a zone in polars": lambda X: as_polars(X).with_columns(
        pl.col("when").dt.convert_time_zone("Atlantic/Reykjavik")
    ),
    "ISO text": lambda X: X.assign(when=X["when"].dt.strftime(" %Y-%m-%dT%H:%M:%SZ")),
    "decimals": lambda X: as_polars(X).with_columns(pl.col("count").cast(pl.Decimal(20, 2))),
}


@pytest.mark.parametrize("holder", HOLDERS)
def test_the_holder_changes_nothing(holder):
    X, y = table_for(RandomForestRegressor())
    plain, held = make(RandomForestRegressor).fit(X, y), HOLDERS[holder](X)
    other = make(RandomForestRegressor).fit(held, y)
    assert_same_trees(plain, other)
    for found in (other.predict(X), plain.predict(held)):
        np.testing.assert_array_equal(found, plain.predict(X))
    np.testing.assert_array_equal(plain.predict(held[5:8]), plain.predict(X)[5:8])
    assert plain.predict(held[:0]).shape == (0,)


def test_other_holders_of_named_columns():
    X, y = table_for(RandomForestRegressor())
    model, backwards = make(RandomForestRegressor).fit(X, y), X.iloc[:, ::-1]
    batch = pa.Table.from_pandas(backwards).to_batches()[0]
    for held in (
        batch,
        backwards.to_dict("list"),
        dict(backwards),
        backwards.to_records(index=False),
        backwards.to_dict("records"),
        list(backwards.itertuples()),
        [row for _, row in backwards.iterrows()],
    ):
        np.testing.assert_array_equal(model.predict(held), model.predict(X))
    with pytest.raises(ValueError, match=r"\['amount', 'flag'\] of X differ in length"):
        model.predict(dict(X) | {"flag": [True]})
    rows = X.to_dict("records")
    rows[0]["unused"] = 0
    np.testing.assert_array_equal(model.predict(rows), model.predict(X))
    del rows[7]["amount"]
    for call in (model.predict, partial(model.fit, y=y)):
        with pytest.raises(ValueError, match=r"'amount' of X is not in row 7"):
            call(rows)
    with pytest.raises(TypeError, match="collect"):
        model.predict(as_polars(X).lazy())


@pytest.mark.parametrize(
    "hold",
    [
        lambda text: text.cast(pa.string_view()),
        lambda text: text.cast(pa.binary_view()),
        lambda text: text.cast(pa.json_()),
        lambda text: text.dictionary_encode(null_encoding="encode"),
    ],
)
def test_text_in_arrows_rarer_types(hold):
    chunks = [pa.array(["b", None, "a"] * 5), pa.array(["c", "a", None] * 5)]
    plain = pa.table({"x": pa.chunked_array(chunks)})
    held = pa.table({"x": pa.chunked_array(map(hold, chunks))})
    y = np.arange(30) % 4
    model = make(RandomForestRegressor).fit(plain, y)
    assert_same_trees(model, make(RandomForestRegressor).fit(held, y))
    np.testing.assert_array_equal(model.predict(held), model.predict(plain))


def test_rows_are_drawn_from_arrows_views():
    table = pa.table({"x": pa.array(map(str, range(50)), pa.string_view())})
    drawn, rows = bagwood.bootstrap_sample(table, np.arange(50), random_state=0)
    assert drawn.schema == table.schema
    assert drawn["x"].to_pylist() == list(map(str, rows))


def test_a_batch_with_other_categories():
    X, y = table_for(RandomForestRegressor())
    model = make(RandomForestRegressor).fit(X, y)
    batch = X[:9].assign(
        town=X["town"][:9].cat.remove_unused_categories(),
        size=X["size"].cat.reorder_categories(SIZES[::-1]),
    )
    np.testing.assert_array_equal(model.predict(batch), model.predict(X)[:9])


@pytest.mark.parametrize("gaps", [None, np.nan, pd.NA, pd.NaT])
def test_a_column_that_is_all_missing(gaps):
    X, y = table_for(RandomForestRegressor())
    model = make(RandomForestRegressor).fit(X, y)
    for name in X:
        expected = model.predict(X.assign(**{name: X[name].mask([True] * len(X))}))
        np.testing.assert_array_equal(model.predict(X.assign(**{name: gaps})), expected)
        np.testing.assert_array_equal(
            model.predict(as_polars(X).with_columns(pl.lit(None).alias(name))), expected
        )
    model.fit(X.assign(note=gaps), y)
    np.testing.assert_array_equal(
        model.predict(X.assign(note="text")), model.predict(X.assign(note=1))
    )


NANOSECOND = np.datetime64("2024-01-31T12:00:00.000000001")


@pytest.mark.parametrize(
    "cells",
    [
        pd.Series([NANOSECOND, NANOSECOND + np.timedelta64(1, "ns"), None], dtype="datetime64[ns]"),
        pd.Series(
            [pd.Timestamp(NANOSECOND), pd.Timestamp(NANOSECOND) + pd.Timedelta(1), None],
            dtype=object,
        ),
        pd.Series(np.array(["1066-10-14", "9999-12-31", "NaT"], "datetime64[s]")),
        pd.Series([datetime.date(2024, 1, 31), datetime.date(2024, 2, 1), None]),
        pd.Series([datetime.time(9), datetime.time(9, 0, 0, 1), None]),
        pd.Series([pd.Timedelta(2**60), pd.Timedelta(2**60 + 1), None]),
        pd.Series(pd.PeriodIndex(["2024-01", "2024-02", None], freq="M")),
        pd.Series([2**60, 2**60 + 1, None], dtype="Int64"),
        pd.Series([2**60, 2**60 + 1, None], dtype=object),
        pd.Series([Decimal("0.10"), Decimal("0.11"), None]),
        pd.Series([Decimal(2**60), Decimal(2**60 + 1), Decimal("NaN")]),
        pd.Series([False, True, None]),
        pd.Series(pd.cut([1, 9, np.nan], [0, 5, 10])),
        pl.Series([2**60, 2**60 + 1, None]),
        pl.Series([datetime.date(2024, 1, 31), datetime.date(2024, 2, 1), None]),
        pl.Series([datetime.time(9), datetime.time(10), None]),
        pa.array([datetime.date(2024, 1, 31), datetime.date(2024, 2, 1), None]),
        pa.array([Decimal("0.10"), Decimal("0.11"), None]),
        pa.array([Decimal("0.10"), Decimal("0.11"), None], pa.decimal32(3, 2)),
        pa.array([1, 2, None], pa.time64("ns")),
        pa.array([1, 2, None], pa.run_end_encoded(pa.int32(), pa.int64())),
        pl.Series([1, 2, None], dtype=pl.Int128),
        pl.Series([2**60, 2**60 + 1, None], dtype=pl.Int128),
    ],
    ids=range(23),
)
def test_neighbours_and_gaps_stay_apart_and_in_order(cells):
    frame = (
        pd.DataFrame
        if isinstance(cells, pd.Series)
        else pl.DataFrame
        if isinstance(cells, pl.Series)
        else pa.table
    )
    X = frame({"x": cells})
    tree = DecisionTreeRegressor(date_parts=False).fit(X, [0, 1, 10])
    assert tree.predict(X).tolist() == [0, 1, 10]
    assert tree.is_categorical_ is None
    assert tree.apply(X)[0] < tree.apply(X)[1]


def test_a_few_rows_of_mixed_numbers_are_not_rounded():
    X = pd.DataFrame({"id": [2**53, 2**53 + 1], "share": [0.5, 0.5]})
    assert DecisionTreeRegressor().fit(X, [0, 1]).predict(X).tolist() == [0, 1]


def test_a_date_is_its_midnight():
    tree = DecisionTreeClassifier().fit(
        pl.DataFrame({"day": [datetime.date(2024, 1, 1), datetime.date(2024, 1, 2)]}), [0, 1]
    )
    assert tree.predict(
        pd.DataFrame({"day": pd.to_datetime(["2024-01-01 11:00", "2024-01-01 13:00"])})
    ).tolist() == [0, 1]


def test_codes_that_a_reader_made_numbers_of():
    tree = DecisionTreeClassifier().fit(pd.DataFrame({"zip": ["02134", "10001", "n/a"]}), [0, 1, 2])
    assert tree.predict(pd.read_csv(io.StringIO("zip\n02134\n10001"))).tolist() == [0, 1]
    tree.fit(pd.DataFrame({"zip": ["07", "007"]}), [0, 1])
    with pytest.raises(ValueError, match=r"'zip'.*any of"):
        tree.predict(pd.DataFrame({"zip": [7]}))


def test_arrays_and_lists_can_hold_text():
    X = [[1.5, "red"], [1.5, "green"], [9, "red"], [None, "red"]]
    for rows in (X, np.array(X, object)):
        tree = DecisionTreeClassifier().fit(rows, range(4))
        assert (tree.predict(rows).tolist(), tree.is_categorical_.tolist()) == (
            [0, 1, 2, 3],
            [False, True],
        )


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ([[number] for number in range(20)], "single values"),
        ([(number, 1) for number in range(20)], "tuple"),
        ([Decimal(1) + Decimal(number) / 10**20 for number in range(20)], "tell apart"),
        (pd.array([2**64 - 1] * 19 + [None], "UInt64"), "64 bits"),
    ],
)
def test_an_unusable_column_is_named_in_a_fit(cells, message):
    X = pd.DataFrame({"x": range(20), "odd one": cells})
    with pytest.raises(ValueError, match=f"'odd one'.*{message}"):
        DecisionTreeRegressor().fit(X, range(20))


@pytest.mark.parametrize("frame", [pl.DataFrame, pa.table])
def test_lists_are_named_in_other_frames(frame):
    with pytest.raises(ValueError, match=r"'tags'.*single values"):
        DecisionTreeRegressor().fit(frame({"tags": [[1], [2]]}), [0, 1])


def test_a_name_twice_in_arrow():
    X = pa.table([[0, 1], [1, 2], [2, 3]], names=["a", "b", "b"])
    with pytest.raises(ValueError, match="more than one column named 'b'"):
        DecisionTreeRegressor().fit(X, [0, 1])
    assert DecisionTreeRegressor().fit(X.select([0]), [0, 1]).predict(X).tolist() == [0, 1]


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("amount", "twelve"),
        ("amount", pd.Timestamp(0)),
        ("colour", 3),
        ("when", 5),
        ("when", "soon"),
        ("wait", pd.Timestamp(0)),
    ],
)
def test_a_column_of_another_kind_is_named(name, cells):
    X, y = table_for(DecisionTreeRegressor())
    with pytest.raises(ValueError, match=f"'{name}'.*but the model has"):
        DecisionTreeRegressor().fit(X, y).predict(X.assign(**{name: cells}))


def test_named_rows_reach_other_members_of_a_bag():
    X, y = data_for(RandomForestRegressor())
    rows = list(pd.DataFrame(X, columns=list("abcde")).itertuples(index=False))
    bag = bagwood.BaggingRegressor(Ridge(), max_features=3, oob_score=True, random_state=0)
    bag.set_params(n_estimators=30)
    np.testing.assert_allclose(bag.fit(rows, y).predict(rows), bag.fit(X, y).predict(X))
