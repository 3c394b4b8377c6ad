"""The benchmarks' data: Parquet files, the same public sets from OpenML, and synthetic sets."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.datasets import fetch_openml, make_classification, make_friedman1

REGRESSION = {"bike_sharing", "california_housing", "house_sales", "synthetic_regression"}

# Each set's OpenML id, and the columns there that its Parquet file lacks.
_OPENML: dict[str, tuple[int, list[str]]] = {
    "adult": (1590, []),
    "bank_marketing": (1461, ["V12"]),
    "bike_sharing": (42712, []),
    "breast_cancer": (15, []),
    "california_housing": (43939, []),
    "covertype": (1596, []),
    "dna": (40670, []),
    "ecoli": (39, []),
    "electricity": (151, ["date", "day"]),
    "german_credit": (31, []),
    "glass": (41, []),
    "house_sales": (42731, []),
    "ionosphere": (59, []),
    "letter": (6, []),
    "mammography": (310, []),
    "mnist_10k": (554, []),
    "pima": (37, []),
    "satimage": (182, []),
    "segment": (36, []),
    "shuttle": (40685, []),
    "sonar": (40, []),
    "soybean": (42, []),
    "vehicle": (54, []),
    "votes": (56, []),
}


@dataclass(frozen=True)
class Dataset:
    X: NDArray[np.float32]
    y: NDArray[np.float64] | NDArray[np.int64]

    def take(self, rows: NDArray[np.intp]) -> "Dataset":
        return Dataset(self.X[rows], self.y[rows])

    def split(self, train_rows: int, seed: int) -> tuple["Dataset", "Dataset"]:
        order = np.random.default_rng(seed).permutation(len(self.y))
        return self.take(order[:train_rows]), self.take(order[train_rows:])


def is_available(name: str, folder: Path | None) -> bool:
    return folder is not None or name in _OPENML or name.startswith("synthetic")


def load(name: str, folder: Path | None, fill_gaps: bool = True) -> Dataset:
    """As float32, which suits the peers best, with ordinal codes for strings.

    oneDAL takes no NaN, so a missing value becomes its column's median, unless that is off.
    """
    if name.startswith("synthetic"):
        X, y = _synthetic(name)
        return Dataset(X.astype(np.float32), y)
    table, y = load_frame(name, folder)
    for column in table.select_dtypes(exclude="number"):
        codes = pd.factorize(table[column], sort=True)[0]
        table[column] = np.where(codes < 0, np.nan, codes)
    X = np.array(table.to_numpy(np.float32, na_value=np.nan), order="C")
    if fill_gaps and np.isnan(X).any():
        X = np.where(np.isnan(X), np.nanmedian(X, axis=0), X)
    return Dataset(X, y)


def load_frame(name: str, folder: Path | None) -> tuple[pd.DataFrame, NDArray[Any]]:
    """The columns as they are, and values or class numbers."""
    if folder is not None:
        table = pd.read_parquet(folder / f"{name}.parquet")
        target = table.pop("target")
    else:
        number, unused = _OPENML[name]
        table, target = fetch_openml(data_id=number, as_frame=True, return_X_y=True)
        rows = slice(-10_000 if name == "mnist_10k" else 0, None)
        table, target = table.drop(columns=unused).iloc[rows], target.iloc[rows]
    if name in REGRESSION:
        return table, target.to_numpy(float)
    return table, pd.factorize(target, sort=True)[0]


def forest_name(name: str) -> str:
    return f"RandomForest{'Regressor' if name in REGRESSION else 'Classifier'}"


def usual_features(name: str, columns: int) -> int:
    return columns // 3 if name in REGRESSION else int(columns**0.5)


def _synthetic(name: str) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    rows = 125_000  # Four fifths are for training.
    if name == "synthetic_regression":
        return make_friedman1(rows, 20, noise=1, random_state=0)
    return make_classification(rows, 20, n_informative=10, random_state=0)
