"""Being a good guest: memory, the GIL, signals and forks."""

import signal
import sys
import threading
import time

import numpy as np
import pytest
from joblib import Parallel, delayed
from threadpoolctl import threadpool_limits

import bagwood
from bagwood import RandomForestRegressor
from common import data_for, make, output_of

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc or forks")


@linux_only
def test_running_out_of_memory_in_a_worker_is_a_memory_error():
    program = """
        import resource
        rng = np.random.default_rng(0)
        X, y = rng.random((100_000, 2)), rng.random(100_000)
        forest = bagwood.RandomForestRegressor(2, n_jobs=4).fit(X, y)
        before = forest.predict(X[:9])
        used = int(open("/proc/self/statm").read().split()[0]) * os.sysconf("SC_PAGESIZE")
        resource.setrlimit(resource.RLIMIT_AS, (used + 150_000_000,) * 2)
        for trees in (200, 100_000):
            try:
                forest.set_params(n_estimators=trees).fit(X, y)
            except MemoryError as error:
                print("n_estimators" in str(error), (forest.predict(X[:9]) == before).all())
    """
    assert output_of(program) == "False True\nTrue True\n"


def test_a_request_past_a_limit_or_past_memory_is_refused():
    forest = make(RandomForestRegressor).fit([[0], [1]], [0, 1])
    with pytest.raises(MemoryError, match=r"result would take about .* MiB"):
        forest.predict_members(np.broadcast_to(0.0, (10**12, 1)))
    for shape, message in (((2**31, 1), "samples; the limit"), ((1, 2**28), "features; the limit")):
        with pytest.raises(ValueError, match=message):
            forest.fit(np.broadcast_to(0.0, shape), np.broadcast_to(0.0, shape[:1]))


def test_ctrl_c_stops_one_tree_a_prediction_and_an_explanation():
    X, y = data_for(RandomForestRegressor(), rows=2000)
    forest = make(RandomForestRegressor, n_estimators=2000, max_features=1).fit(X, y)
    rows = np.broadcast_to(X[0], (20_000_000, 5))
    chain = np.arange(1_000_000.0)
    calls = (  # Each takes minutes, if left alone.
        lambda: bagwood.DecisionTreeRegressor().fit(chain[:, None], chain % 2),
        lambda: forest.predict(rows),
        lambda: forest.shap_values(rows[:100_000]),
        lambda: bagwood.oob_permutation_importance(forest, X, y, n_repeats=10_000),
    )
    for call in calls:
        timer = threading.Timer(0.3, signal.raise_signal, [signal.SIGINT])
        timer.start()
        with pytest.raises(KeyboardInterrupt):
            call()
        timer.join()


@pytest.mark.parametrize("backend", ["loky", "threading"])
def test_joblibs_workers_do_not_each_take_every_core(backend):
    program = f"""
        from joblib import Parallel, delayed
        def threads():
            from bagwood import _parameters, available_threads
            return _parameters.threads(None) or available_threads()
        parallel = Parallel(bagwood.available_threads(), "{backend}")
        print(max(parallel(delayed(threads)() for _ in range(4))))
    """
    assert output_of(program) == "1\n"


@pytest.mark.skipif(bagwood.available_threads() < 2, reason="needs two cores")
@linux_only
@pytest.mark.parametrize("limit", ["none", "threadpoolctl", "joblib"])
def test_predictions_start_no_thread_under_a_limit_of_one(limit, monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)  # Starting a Dask cluster sets it.
    X, y = data_for(RandomForestRegressor())
    forest, rows = make(RandomForestRegressor).fit(X, y), np.tile(X, (300, 1))

    def share_of_other_threads(model):
        own, whole = time.thread_time(), time.process_time()
        model.predict(rows)
        return 1 - (time.thread_time() - own) / (time.process_time() - whole)

    for model in (forest, bagwood.Scorer(forest)):
        if limit == "none":
            assert any(share_of_other_threads(model) > 0.15 for _ in range(500))
        elif limit == "joblib":
            task = delayed(share_of_other_threads)(model)
            assert np.median([Parallel(2, "threading")([task]) for _ in range(9)]) < 0.15
        else:
            with threadpool_limits(1):
                assert np.median([share_of_other_threads(model) for _ in range(9)]) < 0.15
    assert bagwood.available_threads() >= 2


@linux_only
def test_a_forked_child_can_use_threads_again():
    program = """
        rng = np.random.default_rng(0)
        X, y = rng.random((5000, 4)), rng.random(5000)
        forest = bagwood.RandomForestRegressor(8, n_jobs=2, random_state=0)
        fit = lambda: forest.fit(X, y).predict(X)
        expected = fit()
        if (child := os.fork()) == 0:
            os._exit(7 if (fit() == expected).all() else 1)
        print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
    """
    assert output_of(program) == "7\n"


def test_another_thread_runs_during_a_fit_and_can_interrupt_it():
    X, y = data_for(RandomForestRegressor(), rows=50_000)
    forest = make(RandomForestRegressor, n_estimators=1).fit(X, y)
    before = forest.predict(X[:9])

    def interrupt_soon():
        time.sleep(0.3)
        signal.raise_signal(signal.SIGINT)

    thread = threading.Thread(target=interrupt_soon)
    thread.start()
    with pytest.raises(KeyboardInterrupt):
        forest.set_params(n_estimators=100_000, max_depth=6).fit(X, y)  # Minutes, if left alone.
    thread.join()
    np.testing.assert_array_equal(forest.predict(X[:9]), before)


def test_omp_num_threads_limits_the_default(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    assert bagwood.available_threads() == 1


def test_verbose_shows_progress(capsys):
    make(RandomForestRegressor, verbose=1).fit(*data_for(RandomForestRegressor()))
    assert "12/12" in capsys.readouterr().err
