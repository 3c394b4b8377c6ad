"""Running work on a Dask client's workers, or on Dask's current scheduler."""

import warnings
from concurrent.futures import CancelledError
from contextlib import AbstractContextManager, nullcontext, suppress
from typing import Any
from uuid import uuid4

import dask
import numpy as np
from dask.delayed import Delayed
from distributed import Client, as_completed, get_worker
from distributed.system import MEMORY_LIMIT

from bagwood._fitting.context import Job
from bagwood._fitting.growth import progress_bar

# A new worker may import pandas on one thread, and scikit-learn fails on another if it looks then.
with suppress(ImportError):
    import pandas  # noqa: F401

_MOST_SENDINGS = 4


def own_threads() -> int | None:
    """For a task that has its worker to itself."""
    try:
        return int(get_worker().state.nthreads)
    except ValueError:
        return None


def as_one_key(value: Any) -> Any:
    """Dask neither looks inside it nor hashes it."""
    return dask.delayed(value, name=f"bagwood-{uuid4().hex}", traverse=False)


def _itself(value: Any) -> Any:
    return value


def _run_share(job: Job, numbers: range) -> Any:
    return job.run(numbers, own_threads() if job.uses_threads else 1, 0)


class Cluster:
    def __init__(self, client: Client | None) -> None:
        current = getattr(dask.base.get_scheduler(), "__self__", None)
        self._client = client or (current if isinstance(current, Client) else None)

    def threads(self) -> dict[str, int]:
        """Each worker's, by its address."""
        if self._client is None:
            return {}
        self._client.wait_for_workers(1)
        return dict(self._client.nthreads())

    def memory(self) -> int:
        """The least that a worker has."""
        if not self.threads():
            return int(MEMORY_LIMIT)
        assert self._client is not None
        workers = self._client.scheduler_info(n_workers=-1)["workers"].values()
        return int(min(worker["memory_limit"] or MEMORY_LIMIT for worker in workers))

    def compute(self, *tasks: Any) -> tuple[Any, ...]:
        """Compute in one pass, in which the tasks share whatever they have in common."""
        return tuple(dask.compute(*tasks, scheduler=self._client, optimize_graph=False))

    def shared(self, value: Any) -> Any:
        """An argument for many tasks, which goes to each worker once and outlives any of them."""
        if self._client is None:
            return as_one_key(value)
        with warnings.catch_warnings():
            # Dask would have it scattered, but what is scattered dies with its workers.
            warnings.filterwarnings("ignore", "Sending large graph")
            future = self._client.submit(_itself, value, pure=False)
        # The graph itself must hold the future. As an argument, Dask 2025.4 would let it go.
        key = f"bagwood-{uuid4().hex}"
        return Delayed(key, {key: future})

    def preferring(self, worker: str | None) -> AbstractContextManager[Any]:
        return (
            dask.annotate(workers=[worker], allow_other_workers=True) if worker else nullcontext()
        )

    def share_out(self, job: Job, numbers: range, verbose: int) -> list[Any]:
        """Trees take one task on each worker, which encodes the data once for all its threads."""
        if self._client is None:
            return [*self.compute(dask.delayed(_run_share)(as_one_key(job), as_one_key(numbers)))]
        threads = list(self.threads().items())
        if not job.uses_threads:
            threads = [(worker, 1) for worker, count in threads for _ in range(count)]
        so_far = np.cumsum([0, *(count for _, count in threads)])
        ends = (so_far * len(numbers) // so_far[-1]).tolist()
        shares = {
            numbers[start:end]: worker
            for (worker, _), start, end in zip(threads, ends, ends[1:], strict=False)
            if start < end
        }

        results: dict[range, Any] = {}
        with progress_bar(len(numbers), verbose) as progress:
            # Dask reruns a dead worker's tasks, unless it had the last copy of the data.
            for sendings_left in reversed(range(_MOST_SENDINGS)):
                try:
                    for share, result in self._run(
                        job, {one: shares[one] for one in shares if one not in results}
                    ):
                        results[share] = result
                        if progress:
                            progress(sum(map(len, results)))
                    break
                except (CancelledError, ConnectionError):
                    if not sendings_left:
                        raise
        return [results[share] for share in shares]

    def _run(self, job: Job, shares: dict[range, str]) -> Any:
        assert self._client is not None
        self._client.wait_for_workers(1)
        [sent] = self._client.scatter([job], broadcast=True, hash=False)
        futures = {
            self._client.submit(
                _run_share, sent, share, workers=[worker], allow_other_workers=True, pure=False
            ): share
            for share, worker in shares.items()
        }
        for future in as_completed(futures, loop=self._client.loop):
            yield futures[future], future.result()
