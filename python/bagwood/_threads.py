"""How many threads a call may use, when the program runs other pools of threads too."""

import os
import sys
import threading
from functools import cache

from bagwood import _core


def default_threads() -> int:
    """One inside a joblib worker, and otherwise 0, which the core reads as all that it may use."""
    active_backend = getattr(sys.modules.get("joblib.parallel"), "get_active_backend", None)
    if active_backend is None or not active_backend()[0].nesting_level:
        return 0
    # joblib gives each of its worker processes a share of the cores, through this variable.
    has_share = "OMP_NUM_THREADS" in os.environ
    return 0 if has_share and threading.current_thread() is threading.main_thread() else 1


def register_with_threadpoolctl() -> None:
    """Let `threadpool_limits` reach the core. A program that only scores need not import it."""
    if hasattr(sys.modules.get("threadpoolctl"), "threadpool_limits"):
        _register()


@cache
def _register() -> None:
    import threadpoolctl

    class Controller(threadpoolctl.LibController):
        user_api = internal_api = "bagwood"
        filename_prefixes = ("_core",)
        check_symbols = ("bagwood_set_threads",)

        def get_num_threads(self) -> int:
            return _core.available_threads()

        def set_num_threads(self, num_threads: int) -> None:
            self.dynlib.bagwood_set_threads(num_threads)

        def get_version(self) -> str:
            return _core.__version__

    threadpoolctl.register(Controller)
