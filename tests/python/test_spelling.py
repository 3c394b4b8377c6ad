"""How a column is spelled changes nothing, or one error names every column that is ambiguous."""

import datetime
import io
import pickle
import threading
from zoneinfo import ZoneInfo

import dask.dataframe
import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.csv
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

import bagwood
import bagwood.dask
from bagwood import DecisionTreeClassifier, DecisionTreeRegressor, RandomForestRegressor, Scorer
from common import assert_same_trees

RNG = np.random.default_rng(0)
AMOUNTS = np.round(RNG.lognormal(7, 2, 120) * RNG.choice([1, 1, -1], 120), 2)
TIMES = pd.Timestamp("2018-11-20") + pd.to_timedelta(RNG.integers(700 * 1440, size=120), "min")
Y = RNG.normal(size=120)
QUICK = settings(max_examples=30, deadline=None, derandomize=True, database=None)

HOLDERS = {
    "pandas": lambda cells: pd.DataFrame({"x": cells}),
    "objects": lambda cells: pd.DataFrame({"x": pd.Series(cells, dtype=object)}),
    "polars": lambda cells: pl.DataFrame({"x": cells}),
    "arrow": lambda cells: pa.table({"x": pa.chunked_array([cells[:7], cells[7:]], pa.string())}),
    "dict": lambda cells: {"x": cells},
    "records": lambda cells: [{"x": cell} for cell in cells],
}


def forest(X, y=Y, **parameters):
    return RandomForestRegressor(4, random_state=0, **parameters).fit(X, y)


def assert_reads_as(texts, clean):
    """In every holder, in training and in prediction, in batches and row by row."""
    texts, clean = list(texts), pd.DataFrame({"x": clean})
    expected = forest(clean)
    for hold in HOLDERS.values():
        model = forest(hold(texts))
        assert_same_trees(model, expected)
        assert_array_equal(model.predict(hold(texts)), expected.predict(clean))
    assert_array_equal(model.predict(clean), expected.predict(clean))
    scorer = pickle.loads(pickle.dumps(Scorer(model)))
    assert_array_equal([scorer.predict_row([text]) for text in texts], expected.predict(clean))


def european(text):
    return text.translate(str.maketrans(",.", ".,"))


@pytest.mark.parametrize(
    "write",
    [
        "{:12.2f} ".format,
        "{:.9e}".format,
        "{:,.2f}".format,
        "${:,.2f}".format,
        "{:.2f}%".format,
        "{:.2f} kg".format,
        "{:.2f}kg".format,
        "{:.2f}yrs".format,
        "{:.2f} sq ft".format,
        lambda x: european(f"{x:.2f}"),
        lambda x: european(f"{x:,.2f} €"),
        lambda x: f"{x:,.2f}".replace(",", "\N{NARROW NO-BREAK SPACE}").replace(
            "-", "\N{MINUS SIGN}"
        ),
        lambda x: f"{x:,.2f}".replace(",", "'"),
        lambda x: f"(£{-x:,.2f})" if x < 0 else f"£{x:,.2f}",
    ],
    ids=lambda write: ascii(write(-1234.5)),
)
def test_numbers_as_people_write_them(write):
    assert_reads_as(map(write, AMOUNTS), AMOUNTS)


@pytest.mark.parametrize("marker", ["?", " ", "NA", "n/a", "-", "null", "#N/A"])
@pytest.mark.parametrize("numbers", [AMOUNTS, np.arange(120) % 7, np.arange(120) * 9])
def test_a_marker_among_numbers_is_missing(marker, numbers):
    is_missing = np.arange(120) % 9 == 4
    texts = np.where(is_missing, marker, numbers.astype(str)).tolist()
    assert_reads_as(texts, np.where(is_missing, np.nan, numbers))


def test_whole_numbers_with_thousands_and_booleans():
    whole = abs(AMOUNTS).astype(int)
    assert_reads_as([f"{number:,}" for number in whole], whole)
    assert_reads_as(["TRUE" if value > 0 else "false" for value in Y], Y > 0)


@QUICK
@given(st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=1, max_size=30))
def test_text_gives_the_double_that_python_does(numbers):
    with np.errstate(over="ignore"):
        near = np.unique([np.nextafter(numbers, toward) for toward in (-1e308, numbers, 1e308)])
    tree = DecisionTreeRegressor().fit({"x": near}, np.arange(len(near)))
    for write in (repr, "{:.25e}".format):
        assert_array_equal(tree.predict({"x": list(map(write, near.tolist()))}), range(len(near)))


@pytest.mark.parametrize(
    "form",
    [
        "%d/%m/%Y",
        "%m/%d/%Y",
        "%d.%m.%Y",
        "%Y/%m/%d",
        "%d %b %Y",
        "%B %d, %Y",
        "%d-%b-%y",
        "%d/%m/%y",
        "%m/%d/%y",
        "%a, %d %b %Y",
    ],
)
def test_dates_as_people_write_them(form):
    assert_reads_as(TIMES.strftime(form), TIMES.normalize())
    assert_reads_as(TIMES.strftime(f"{form} %I:%M %p"), TIMES)


def test_months_quarters_weeks_and_clocks():
    for form in ("%Y-%m", "%m/%Y", "%b %Y", "%b-%y"):
        assert_reads_as(TIMES.strftime(form), TIMES.to_period("M"))
    assert_reads_as(TIMES.to_period("Q").astype(str), TIMES.to_period("Q"))
    assert_reads_as(TIMES.strftime("%G-W%V"), TIMES.to_period("W"))
    assert_reads_as(TIMES.strftime("%Y-%m-%dT%H"), TIMES.floor("h"))
    assert_reads_as(map(datetime.datetime.ctime, TIMES.to_pydatetime()), TIMES)
    assert_reads_as(TIMES.strftime("%H:%M"), TIMES.time)
    assert_reads_as((TIMES - TIMES[0]).astype(str), TIMES - TIMES[0])


@QUICK
@given(
    st.lists(
        st.datetimes(datetime.datetime(1700, 1, 1), datetime.datetime(2250, 1, 1)),
        min_size=1,
        max_size=20,
        unique=True,
    )
)
def test_iso_text_is_the_time_that_python_wrote(times):
    tick = datetime.timedelta(microseconds=1)
    near = sorted({time + step * tick for time in times for step in (-1, 0, 1)})
    tree = DecisionTreeRegressor().fit({"x": np.array(near, "M8[us]")}, np.arange(len(near)))
    for cells in (near, [time.isoformat() for time in near]):
        assert_array_equal(tree.predict({"x": cells}), range(len(near)))


def test_the_order_of_day_and_month_is_learned_in_the_fit(tmp_path):
    forest({"x": TIMES.strftime("%d/%m/%Y")}).save(tmp_path / "model")
    for model in (bagwood.load(tmp_path / "model"), Scorer(tmp_path / "model")):
        assert model.predict({"x": ["03/09/2019"]}) == model.predict({"x": ["2019-09-03"]})
        assert model.predict({"x": ["03/09/2019"]}) != model.predict({"x": ["2019-03-09"]})
        with pytest.raises(ValueError, match=r"'x'.*'03/25/2019'.*day first.*row 1"):
            model.predict({"x": ["01/01/2019", "03/25/2019"]})
    with pytest.raises(ValueError, match=r"'x'.*'03/09/2019'.*ISO 8601"):
        forest({"x": TIMES}).predict({"x": ["25/03/2019", "03/09/2019"]})


AMBIGUOUS = {
    "stray": ([*map(str, range(119)), "3.0M"], "3.0M"),
    "word": ([*map(str, AMOUNTS[1:]), "twelve"], "twelve"),
    "units": ([f"{number} kg" for number in range(119)] + ["300 g"], "300 g"),
    "comma": ([f"{number + 1},250" for number in range(120)], "1,250"),
    "marks": ([f"{number}.5" for number in range(119)] + ["7,5"], "7,5"),
    "day": ([f"0{1 + number % 9}/11/{1900 + number}" for number in range(120)], "/11/19"),
    "orders": ([*TIMES[1:].strftime("%d/%m/%Y"), "03/25/2019"], "03/25/2019"),
    "year": (TIMES.strftime("%y/%m/%d"), "/"),
    "zone": (TIMES.strftime("%Y-%m-%d %H:%M EST"), "EST"),
    "no date": ([*TIMES[1:].astype(str), "2019-02-30"], "2019-02-30"),
}


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame, pa.table, dict])
def test_one_error_names_every_ambiguous_column(frame):
    X = frame({"fine": Y} | {name: list(cells) for name, (cells, _) in AMBIGUOUS.items()})
    with pytest.raises(ValueError, match="looks like") as caught:
        forest(X)
    lines = str(caught.value).splitlines()
    for line, (name, (_, cell)) in zip(lines, AMBIGUOUS.items(), strict=True):
        assert f"{name!r}" in line
        assert cell in line
        assert "categorical_features" in line
    assert forest(X, categorical_features=list(AMBIGUOUS)).is_categorical_[1:].all()


@pytest.mark.parametrize(
    "write",
    [
        lambda n: f"{n + 1} {['Elm', 'Oak', 'Ash', 'Fir', 'Yew', 'Box'][n % 6]}",
        lambda n: f"{n + 1} Main Street",
        lambda n: f"{n // 6 + 1}{'ABCDEK'[n % 6]}",
        lambda n: f"A{n}",
        lambda n: f"{n}{['st', 'nd', 'rd', 'th'][min(n - 1, 3)]}",
        lambda n: f"{5 * n}-",
        lambda n: f"{2000 + n % 14}-{n % 14 + 1:02}",
        lambda n: f"1.{n % 12}.{n // 12 + 5}",
        lambda n: f"10.0.{n % 7}.{n}",
        lambda n: f"{n % 12 * 5}-{n % 12 * 5 + 4}",
        lambda n: f"{12 * (n % 5)} months",
        lambda n: f"{n:05}" if n else "K1A 0B1",
    ],
    ids=lambda write: write(7),
)
def test_names_that_have_digits_stay_categories(write):
    assert forest({"x": list(map(write, range(120)))}).is_categorical_[0]


def test_digits_are_categories_that_also_have_their_order():
    numbers = np.random.default_rng(0).permutation(50_000)[:1500]
    texts = numbers.astype(str).tolist()
    model = RandomForestRegressor(20, random_state=0).fit({"x": texts[:1000]}, numbers[:1000])
    assert model.is_categorical_[0]
    assert model.score({"x": texts[1000:]}, numbers[1000:]) > 0.99
    assert_array_equal(model.predict({"x": numbers}), model.predict({"x": texts}))


def test_digits_merge_with_other_text():
    codes = np.arange(120) % 40 * 7
    digits, words = (
        codes.astype(str).tolist(),
        [f"A{code}" if code % 2 else str(code) for code in codes],
    )
    parts = forest({"x": digits}, codes + Y), forest({"x": words})
    X = {"x": [*digits, *words, "100", "B", None]}
    expected = (parts[0].predict(X) + parts[1].predict(X)) / 2
    np.testing.assert_allclose(bagwood.merge(parts).predict(X), expected, atol=1e-12)


def named_tree(names, **parameters):
    return DecisionTreeClassifier(**parameters).fit({"x": names}, range(len(names)))


def test_padding_and_case_find_the_one_category():
    tree = named_tree([" Private", "yes", "ÉCOLE", "US", "us", "3", None])
    asked = ["Private", "Yes ", "école", "US ", "us", "3.0", "", "Us", "NA"]
    expected = [0, 1, 2, 3, 4, 5, 6, 6, 6]
    assert tree.predict({"x": asked}).tolist() == expected
    assert [Scorer(tree).predict_row([cell]) for cell in asked] == expected


def test_padding_and_empty_text_in_training():
    clean = RNG.choice(["a", "b", "c d", None], 120)
    padded = [
        RNG.choice(["", " "]) if cell is None else cell.center(RNG.integers(4)) for cell in clean
    ]
    padded[::2] = [cell.replace(" ", "\N{NO-BREAK SPACE}") for cell in padded[::2]]
    assert_same_trees(forest({"x": padded}), forest({"x": clean}))


def test_na_is_a_category_only_beside_other_missing_values():
    assert named_tree(["NA", "EU", None]).predict({"x": ["NA", None]}).tolist() == [0, 2]
    assert named_tree(["NA", "EU", "AS"]).predict({"x": ["NA", None]}).tolist() == [0, 0]


def test_bands_of_cut_with_a_missing_value(tmp_path):
    X = pd.DataFrame({"x": pd.cut(np.r_[np.nan, np.arange(1, 120)], [0, 30, 60, 120])})
    model = forest(X)
    for rows in (
        X.to_dict("records"),
        pa.Table.from_pandas(X),
        pd.read_csv(io.StringIO(X.to_csv())),
    ):
        assert_array_equal(Scorer(model).predict(rows), model.predict(X))
    tree = DecisionTreeClassifier().fit({"x": range(119)}, X["x"][1:])
    tree.save(tmp_path / "model")
    assert bagwood.load(tmp_path / "model").predict({"x": [5]})[0] == pd.Interval(0, 30)


@pytest.mark.parametrize("ordered", [False, True])
@pytest.mark.parametrize(("fitted", "asked"), [("f4", "f8"), ("f8", "f4")])
def test_fractions_are_the_same_categories_in_either_width(fitted, asked, ordered):
    tree = named_tree(pd.Categorical(np.array([0.1, 0.2, 0.3, np.nan], fitted), ordered=ordered))
    cells = np.array([0.1, 0.2, 0.3, 0.25], asked)
    assert tree.predict({"x": cells}).tolist() == [0, 1, 2, 3]
    assert [Scorer(tree).predict_row(row) for row in cells[:, None]] == [0, 1, 2, 3]


def test_named_text_in_an_array_is_not_parsed():
    for dtype in (object, str):
        X = np.array([["1.1", "1.5"], ["1.10", "1.5"]], dtype)
        tree = DecisionTreeClassifier(categorical_features=[0]).fit(X, [0, 1])
        assert (tree.predict(X).tolist(), tree.is_categorical_.tolist()) == ([0, 1], [True, False])


@pytest.mark.parametrize("zone", ["Europe/Oslo", "America/Santiago"])
def test_times_without_a_zone_are_in_the_models(zone, tmp_path):
    local = pd.date_range("2019-03-01", periods=6000, freq="61min")
    zoned = pd.DatetimeIndex(
        [time.replace(tzinfo=ZoneInfo(zone)) for time in local.to_pydatetime()]
    )
    X = pd.DataFrame({"x": zoned})
    for held in (X, pl.from_pandas(X), pa.Table.from_pandas(X), X.astype(object)):
        DecisionTreeRegressor(random_state=0).fit(held, range(6000)).save(tmp_path / "model")
        scorer = Scorer(tmp_path / "model")
        for cells in (local, local.astype(str), zoned.tz_convert("UTC"), zoned.astype(str)):
            assert_array_equal(scorer.predict({"x": cells}), scorer.predict(X))


def test_text_with_offsets_keeps_its_local_time():
    zoned = TIMES.tz_localize("UTC").tz_convert("Europe/Oslo")
    model = forest({"x": zoned.astype(str)}, zoned.hour)
    assert_same_trees(model, forest({"x": zoned}, zoned.hour))
    expected = model.predict({"x": zoned.astype(str)})
    assert_array_equal(model.predict({"x": zoned}), expected)
    assert_array_equal([Scorer(model).predict_row([str(time)]) for time in zoned], expected)
    for cells in (TIMES, zoned.tz_convert("UTC")):
        with pytest.raises(ValueError, match=r"'x'.*offset"):
            model.predict(pd.DataFrame({"x": cells[:3]}))


@pytest.mark.parametrize(
    "read",
    [
        lambda text: pd.read_csv(io.StringIO(text), header=None),
        lambda text: pl.read_csv(text.encode(), has_header=False),
        lambda text: pyarrow.csv.read_csv(
            io.BytesIO(text.encode()), pyarrow.csv.ReadOptions(autogenerate_column_names=True)
        ),
    ],
)
def test_default_labels_cannot_tell_an_extra_column(read):
    tree = DecisionTreeRegressor().fit(read("1,2,3\n4,5,6\n"), [0, 1])
    with pytest.raises(ValueError, match="only positions"):
        tree.predict(read("77,1,2,3\n"))


def test_default_labels_in_a_row():
    scorer = Scorer(DecisionTreeRegressor().fit(pd.DataFrame(np.eye(2)), [0, 1]))
    assert scorer.predict_row({"id": 77, 0: 0, 1: 1}) == 1
    with pytest.raises(ValueError, match="only positions"):
        scorer.predict_row({0: 77, 1: 0, 2: 1})


@pytest.mark.parametrize(
    "labels",
    [
        pa.chunked_array(
            [pa.array(part).dictionary_encode() for part in (["a", "b"], ["b", None])]
        ),
        pl.Series(["a", "b", "b", None], dtype=pl.Categorical),
        pl.Series([1, 2, 2, None], dtype=pl.Int128),
        pa.array(["a", "b", "b", None], pa.string_view()),
        pd.array([1, 2, 2, None]),
        pd.array(["a", "b", "b", None], pd.ArrowDtype(pa.string_view())),
        pa.array([1, 2, 2, None], pa.run_end_encoded(pa.int32(), pa.int64())),
        ["a", "b", "b", ""],
    ],
    ids=range(8),
)
def test_labels_and_groups_are_read_as_columns_are(labels):
    X = np.arange(4)[:, None]
    with pytest.raises(ValueError, match="y contains NaN at row 3"):
        DecisionTreeClassifier().fit(X, labels)
    with pytest.raises(ValueError, match="groups contains NaN at row 3"):
        RandomForestRegressor(2).fit(X, range(4), groups=labels)
    assert DecisionTreeClassifier().fit(X[:3], labels[:3]).predict(X[:3]).tolist() in (
        ["a", "b", "b"],
        [1, 2, 2],
    )


def test_targets_and_weights_are_read_as_columns_are():
    X, weights = {"x": Y}, np.arange(120) % 3
    expected = RandomForestRegressor(4, random_state=0).fit(X, AMOUNTS, weights)
    model = RandomForestRegressor(4, random_state=0)
    model.fit(X, [f"${y:,.2f}" for y in AMOUNTS], pl.Series(weights, dtype=pl.Int128))
    assert_same_trees(model, expected)
    with pytest.raises(ValueError, match=r"y is not numeric.*'a'"):
        model.fit(X, ["a"] * 120)


def test_a_relation_and_a_batch_are_tables():
    X, y = pa.table({"x": AMOUNTS, "day": TIMES}), pa.record_batch({"a": Y, "b": -Y})
    assert_same_trees(forest(duckdb.from_arrow(X), y), forest(X, np.c_[Y, -Y]))


def test_arrow_tables_with_other_dictionaries():
    names = [f"name {number}" for number in range(200)]
    parts = [
        pa.Table.from_pandas(pd.DataFrame({"x": pd.Categorical(half)}))
        for half in (names[:100], names[100:])
    ]
    y = np.arange(200) % 7
    assert_same_trees(forest(pa.concat_tables(parts), y), forest({"x": names}, y))


def test_a_large_frame_needs_no_python_thread(monkeypatch):
    monkeypatch.setattr(threading.Thread, "start", lambda _: pytest.fail("It started a thread"))
    codes = np.arange(30_000) % 5
    X = pd.DataFrame({"a": np.array(list("abcde"))[codes], "b": np.array(list("vwxyz"))[codes]})
    assert RandomForestRegressor(2, n_jobs=2).fit(X, codes).score(X, codes) == 1


def column_of(kind, rng, rows):
    values = {
        "float": lambda: np.round(rng.normal(size=rows) * 100, 3),
        "int": lambda: rng.integers(-5, 500, rows),
        "bool": lambda: rng.random(rows) < 0.5,
        "word": lambda: rng.choice(["a", "B", "c d", "é", "x,y"], rows),
        "name": lambda: np.char.add("n", rng.integers(45, size=rows).astype(str)),
        "date": lambda: np.datetime64("2020-01-01") + rng.integers(900, size=rows),
        "time": lambda: np.datetime64("2020-01-01T00:00:00") + rng.integers(10**7, size=rows),
    }[kind]()
    return pd.Series(values).convert_dtypes().mask(rng.random(rows) < rng.choice([0, 0.2]))


READERS = [
    lambda text: pd.read_csv(io.BytesIO(text)),
    lambda text: pd.read_csv(io.BytesIO(text), engine="pyarrow", dtype_backend="pyarrow"),
    lambda text: pd.read_csv(io.BytesIO(text), keep_default_na=False).astype(object),
    lambda text: pl.read_csv(text),
    lambda text: pl.read_csv(text, try_parse_dates=True),
    lambda text: pyarrow.csv.read_csv(io.BytesIO(text)),
]


@settings(QUICK, max_examples=15)
@given(
    st.lists(
        st.sampled_from(["float", "int", "bool", "word", "name", "date", "time"]),
        min_size=2,
        max_size=5,
    ),
    st.integers(0, 2**31),
)
def test_neither_the_reader_nor_the_order_of_columns_matters(kinds, seed):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame({f"{kind} {at}": column_of(kind, rng, 120) for at, kind in enumerate(kinds)})
    X.loc[0, X.columns.str.startswith("int")] = -1  # Digits alone would be codes, as text.
    model = forest(X)
    expected, shuffled = model.predict(X), X[rng.permutation(X.columns)]
    for read in READERS:
        assert_same_trees(forest(read(X.to_csv(index=False).encode())), model)
        rows = read(shuffled.to_csv(index=False).encode())
        assert_array_equal(model.predict(rows), expected)
        assert_array_equal(model.predict(rows[:3]), expected[:3])
    assert_array_equal(model.predict({name: X[name].values for name in shuffled}), expected)
    assert_array_equal(list(map(Scorer(model).predict_row, shuffled.to_dict("records"))), expected)


@pytest.mark.parametrize(
    ("known", "unknown"),
    [
        (["a", "b"], "c"),
        (["01", "02"], "03"),
        (pd.Categorical([1, 2]), 3),
        (pd.Categorical(["a", "b"], ordered=True), "c"),
    ],
)
def test_a_scorer_can_refuse_unknown_categories(known, unknown):
    tree = named_tree(known)
    scorer = pickle.loads(pickle.dumps(Scorer(tree, on_unknown="raise")))
    fine = {"x": [*known, None, ""]}
    assert_array_equal(scorer.predict(fine), tree.predict(fine))
    with pytest.raises(ValueError, match=f"'x'.*{unknown}.*never saw"):
        scorer.predict_row({"x": unknown})
    for rows in ({"x": [known[0], unknown]}, [{"x": known[0]}, {"x": unknown}]):
        with pytest.raises(ValueError, match=f"'x'.*{unknown}.*never saw.*row 1"):
            scorer.predict(rows)
    with pytest.raises(ValueError, match="on_unknown"):
        Scorer(tree, on_unknown="ignore")


def test_dask_judges_whole_columns():
    rows = np.arange(120)
    X = pd.DataFrame(
        {
            # Only the last partition tells the day from the month, or has a marker or a letter.
            "day": [f"{1 + row // 5:02}/{1 + row % 5:02}/2020" for row in rows],
            "count": [*map(str, rows[:-1]), "?"],
            "code": [*(f"{row % 7}" for row in rows[:-1]), "A"],
        }
    )
    parts = dask.dataframe.from_pandas(X, npartitions=3)
    model = bagwood.dask.fit(RandomForestRegressor(4, random_state=0), parts, Y, n_shards=2)
    assert model.is_categorical_.tolist() == forest(X).is_categorical_.tolist() == [0, 0, 1]
    parsed = X.assign(day=pd.to_datetime(X["day"], format="%d/%m/%Y"), count=[*rows[:-1], None])
    assert_array_equal(bagwood.dask.predict(model, parts).compute(), model.predict(parsed))
    stray = parts.assign(count=parts["count"].replace("?", "3.0M"))
    with pytest.raises(ValueError, match=r"'count'.*3\.0M"):
        bagwood.dask.fit(RandomForestRegressor(4), stray, Y, n_shards=2)
