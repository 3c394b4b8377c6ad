"""Whatever the host program does, the process ends as that program means it to."""

import sys

import pytest

from bagwood import RandomForestRegressor
from common import data_for, make, output_of


@pytest.mark.parametrize("verbose", [0, 1])
def test_python_can_exit_while_daemon_threads_are_in_the_core(verbose):
    program = f"""
        import sys, threading, time
        sys.stderr = open(os.devnull, "w")
        rng = np.random.default_rng(0)
        X, y = rng.random((20_000, 4)), rng.random(20_000)
        forest = bagwood.RandomForestRegressor(4, max_depth=4).fit(X, y)
        long_fit = bagwood.RandomForestRegressor(100_000, max_depth=4, verbose={verbose})

        def repeat(call, *arguments):
            while True:
                call(*arguments)

        class Lingers:
            "Keeps Python exiting until every thread has asked for the GIL."
            def __del__(self, sleep=time.sleep):
                sleep(0.5)

        sys.modules["lingers"] = Lingers()
        for call in [(long_fit.fit, X, y), (forest.predict, X), (forest.shap_values, X)]:
            threading.Thread(target=repeat, args=call, daemon=True).start()
        time.sleep(0.3)
        print("exiting")
    """
    assert output_of(program) == "exiting\n"


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc and forks")
def test_a_thread_that_starts_just_under_the_address_limit_does_not_end_the_process(
    tmp_path, monkeypatch
):
    # The stack of any earlier thread would be used again, and then nothing runs short.
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "1")
    forest = make(RandomForestRegressor, max_depth=2).fit(*data_for(RandomForestRegressor()))
    forest.save(tmp_path / "forest")
    program = """
        import resource
        scorer, page = bagwood.Scorer(sys.argv[1]), os.sysconf("SC_PAGESIZE")
        X = np.zeros((20_000, scorer.n_features_in_))
        scorer.predict(X, n_jobs=1)
        stack = max(resource.getrlimit(resource.RLIMIT_STACK)[0], 2**21)
        statuses = set()
        for spare in [*range(0, 8 * page, page), *range(2**21, 2**21 + 8 * page, page)]:
            if (child := os.fork()) == 0:
                used = int(open("/proc/self/statm").read().split()[0]) * page
                resource.setrlimit(resource.RLIMIT_AS, (used + stack + spare,) * 2)
                try:
                    scorer.predict(X, n_jobs=2)
                except MemoryError:
                    pass
                os._exit(7)
            statuses.add(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
        print(statuses)
    """
    assert output_of(program, tmp_path / "forest") == "{7}\n"
