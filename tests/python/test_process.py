"""Being a good guest: memory, the GIL, signals and forks."""

import signal
import sys
import threading
import time

import numpy as np
import pytest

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
        try:
            forest.set_params(n_estimators=5000).fit(X, y)
        except MemoryError:
            print("refused", (forest.predict(X[:9]) == before).all())
    """
    assert output_of(program) == "refused True\n"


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
