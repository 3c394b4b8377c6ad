"""How Dask and the study of variance direct one call to an ensemble's `fit`.

They call the public method, so that a subclass's own `fit` and its further arguments still apply.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, ClassVar, Protocol

from bagwood._data.signature import Signature
from bagwood._fitting.members import Members
from bagwood._types import Array


class Job(Protocol):
    """The fitting of any range of an ensemble's members, which can be sent to another process."""

    uses_threads: ClassVar[bool]

    def run(self, numbers: range, n_jobs: Any, verbose: int) -> Any: ...
    def collect(self, shares: list[Any], numbers: range) -> Members: ...


@dataclass(frozen=True)
class FitContext:
    # Runs a job on parts of the numbers, and gives the results in order.
    share_out: Callable[[Job, range], list[Any]] | None = None

    # The columns and classes of the whole data, where the fit sees a part of it.
    signature: Signature | None = None
    classes: list[Array] | None = None


_CURRENT: ContextVar[tuple[object, FitContext] | None] = ContextVar("fit_context", default=None)


@contextmanager
def fitting(model: object, context: FitContext) -> Iterator[None]:
    """Apply a context to this one estimator, on this thread."""
    token = _CURRENT.set((model, context))
    try:
        yield
    finally:
        _CURRENT.reset(token)


def context_of(model: object) -> FitContext:
    current = _CURRENT.get()
    return current[1] if current and current[0] is model else FitContext()
