"""Times the other options, sparse input, single trees and bags beside the peers that have them."""

import warnings
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
from joblib.externals.loky import get_reusable_executor
from scipy.sparse import csc_array
from sklearn.linear_model import Ridge
from sklearn.metrics import balanced_accuracy_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeRegressor

import datasets
import harness
from harness import PEERS, milliseconds, print_header, print_row


@dataclass(frozen=True)
class Case:
    estimator: str
    dataset: str
    parameters: dict[str, Any] = field(default_factory=dict)
    call: str = "fit"


def classifier(dataset: str = "adult", call: str = "fit", **parameters: Any) -> Case:
    return Case("RandomForestClassifier", dataset, parameters, call)


def regressor(dataset: str = "house_sales", call: str = "fit", **parameters: Any) -> Case:
    return Case("RandomForestRegressor", dataset, {"max_features": 1 / 3} | parameters, call)


CASES = {
    "extra trees, classes": Case("ExtraTreesClassifier", "adult"),
    "extra trees, many classes": Case("ExtraTreesClassifier", "letter"),
    "extra trees, regression": Case("ExtraTreesRegressor", "california_housing"),
    "entropy": classifier(criterion="entropy"),
    "entropy, many classes": classifier("letter", criterion="entropy"),
    "absolute_error": regressor("california_housing", criterion="absolute_error"),
    "poisson": regressor("bike_sharing", criterion="poisson"),
    "all features": regressor(max_features=1.0),
    "min_samples_leaf=5": regressor(min_samples_leaf=5),
    "max_depth=8": classifier(max_depth=8),
    "max_leaf_nodes=256": classifier(max_leaf_nodes=256),
    "ccp_alpha": classifier(ccp_alpha=1e-4),
    "monotonic_cst": regressor("california_housing", monotonic_cst=[0] * 7 + [1, 0]),
    "class_weight, balanced": classifier(class_weight="balanced"),
    "class_weight, balanced_subsample": classifier(class_weight="balanced_subsample"),
    "weights, no bootstrap": classifier(call="weights", bootstrap=False),
    "three outputs, classes": classifier(call="outputs"),
    "three outputs, regression": regressor(call="outputs"),
    "warm_start": classifier(call="warm", warm_start=True),
    "callable oob_score": classifier(oob_score=balanced_accuracy_score),
    "decision_path": classifier(call="paths"),
    "NaN": classifier(call="missing"),
    "sparse": classifier("sms_spam_bow", call="sparse"),
    "sparse, mnist": classifier("mnist_10k", call="sparse"),
    "one tree, classes": Case("DecisionTreeClassifier", "adult"),
    "one tree, regression": Case("DecisionTreeRegressor", "house_sales"),
    "one tree, random splitter": Case(
        "DecisionTreeRegressor", "house_sales", {"splitter": "random"}
    ),
    "one tree, sparse": Case("DecisionTreeClassifier", "sms_spam_bow", call="sparse"),
    "pruning path": Case("DecisionTreeClassifier", "adult", call="pruning"),
    "bag of trees": Case("BaggingClassifier", "adult"),
    "bag of scikit-learn's trees": Case(
        "BaggingRegressor",
        "house_sales",
        {"estimator": DecisionTreeRegressor(), "max_features": 0.5},
    ),
    "bag of Ridge": Case("BaggingRegressor", "house_sales", {"estimator": Ridge()}),
    "bag of pipelines": Case(
        "BaggingClassifier",
        "letter",
        {"estimator": make_pipeline(StandardScaler(), KNeighborsClassifier())},
    ),
}


def arguments_for(case: Case, data: datasets.Dataset) -> tuple[Any, ...]:
    rng = np.random.default_rng(0)
    X, y = data.X, data.y
    if case.call == "weights":
        return X, y, rng.uniform(0.1, 2, len(y))
    if case.call == "missing":
        return np.where(rng.random(X.shape) < 0.1, np.nan, X), y
    if case.call == "outputs":
        others = (
            X[:, :2]
            if case.dataset in datasets.REGRESSION
            else X[:, :2] > np.median(X[:, :2], axis=0)
        )
        return np.ascontiguousarray(X[:, 2:]), np.column_stack([y, others])
    return csc_array(X) if case.call == "sparse" else X, y


def measure(library: str, threads: int, case: Case, data: datasets.Dataset) -> float | None:
    warnings.simplefilter("ignore")
    kind = harness.estimator_class(library, case.estimator)
    if kind is None:
        return None
    arguments = arguments_for(case, data)
    is_ensemble = "n_jobs" in kind().get_params()

    def make(size: int) -> Any:
        size_and_jobs = {"n_estimators": size, "n_jobs": threads} if is_ensemble else {}
        return kind(random_state=0, **case.parameters, **size_and_jobs)

    if not harness.ran_as_itself(library, make(2).fit(*arguments)):
        return None

    def once() -> float:
        model = make(40)
        if case.call == "pruning":
            return harness.seconds(model.cost_complexity_pruning_path, *arguments)
        if case.call == "paths":
            return harness.seconds(model.fit(*arguments).decision_path, data.X[:10_000])
        if case.call == "warm":
            model.fit(*arguments).set_params(n_estimators=80)
        return harness.seconds(model.fit, *arguments)

    times = [once()]
    while len(times) < 5 and sum(times) < 1:
        times.append(once())
    get_reusable_executor().shutdown()  # Or this process would wait for joblib's idle workers.
    return median(times)


def run(name: str, folder: Path | None, threads: int) -> None:
    case = CASES[name]
    if not datasets.is_available(case.dataset, folder):
        print_row(name, f"{case.dataset} needs --data")
        return
    data = datasets.load(case.dataset, folder)
    threads = 1 if case.estimator.startswith("DecisionTree") else threads
    ours, *theirs = (
        harness.in_own_process(library, threads, measure, case, data)
        for library in ["bagwood", *PEERS]
    )
    assert ours is not None
    ratio = min(time for time in theirs if time is not None) / ours
    print_row(name, case.dataset, *map(milliseconds, [ours, *theirs]), f"{ratio:.1f}")


def main() -> None:
    arguments = harness.command_line(__doc__, CASES).parse_args()
    harness.print_setting(arguments.threads)
    print_header("ms", "data", "bagwood", *PEERS, "times the fastest peer")
    for name in arguments.names:
        run(name, arguments.data, arguments.threads)


if __name__ == "__main__":
    main()
