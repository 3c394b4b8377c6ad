import signal

import matplotlib
import pytest

matplotlib.use("Agg")


@pytest.fixture(autouse=True)
def close_figures():
    yield
    import matplotlib.pyplot as plt

    plt.close("all")


@pytest.fixture(autouse=True)
def hear_ctrl_c():
    """A process that a script starts in the background ignores it."""
    signal.signal(signal.SIGINT, signal.default_int_handler)
