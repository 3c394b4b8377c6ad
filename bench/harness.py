"""Runs one library at a time, each in a fresh process, and prints Markdown tables."""

import argparse
import importlib
import multiprocessing
import os
import platform
import statistics
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ProcessPoolExecutor
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any, TypeVar

T = TypeVar("T")

PEERS = ["scikit-learn", "oneDAL"]


def command_line(description: str | None, names: Iterable[str]) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("names", nargs="*", default=list(names), help="what to run; all by default")
    parser.add_argument("--data", type=Path, help="a folder of Parquet files; OpenML without it")
    parser.add_argument("--threads", type=int, default=os.cpu_count())
    return parser


def estimator_class(library: str, name: str) -> Any:
    """None if the library lacks the class or is not installed."""
    is_tree = "TreeC" in name or "TreeR" in name
    module = {
        "scikit-learn": "sklearn.tree" if is_tree else "sklearn.ensemble",
        "oneDAL": "sklearnex.ensemble",
        "Snap ML": "snapml",
    }.get(library, "bagwood")
    try:
        return getattr(importlib.import_module(module), name, None)
    except ModuleNotFoundError:
        return None


def ran_as_itself(library: str, model: Any) -> bool:
    """oneDAL's classes quietly call scikit-learn for what they do not support."""
    return library != "oneDAL" or hasattr(model, "_onedal_estimator")


def in_own_process(library: str, threads: int, work: Callable[..., T], *arguments: Any) -> T:
    os.environ["OMP_NUM_THREADS"] = os.environ["RAYON_NUM_THREADS"] = str(threads)
    os.environ["BAGWOOD_ISA"] = "baseline" if library == "bagwood, baseline" else ""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(work, library, threads, *arguments).result()


def seconds(call: Callable[..., Any], *arguments: Any, **keywords: Any) -> float:
    start = time.perf_counter()
    call(*arguments, **keywords)
    return time.perf_counter() - start


def median_seconds(call: Callable[[], Any], budget: float = 0.5, least: int = 3) -> float:
    """Over at least `least` calls and about `budget` seconds; a slow call is made only once."""
    times = [seconds(call)]
    while times[0] < 4 * budget and (len(times) < least or sum(times) < budget):
        times.append(seconds(call))
    return statistics.median(times)


class PeakMemory:
    """How far the resident memory rises above its level when this is made. Linux only."""

    def __init__(self) -> None:
        Path("/proc/self/clear_refs").write_text("5")
        self._start = self._peak()

    @staticmethod
    def _peak() -> float:
        return int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]) / 1024

    def mebibytes(self) -> float:
        return self._peak() - self._start


def print_setting(threads: int, *peers: str) -> None:
    versions = []
    for package in ("bagwood", "scikit-learn", *(peers or ["scikit-learn-intelex"])):
        try:
            versions.append(f"{package} {version(package)}")
        except PackageNotFoundError:
            versions.append(f"no {package}")
    print(f"{', '.join(versions)}; Python {platform.python_version()}; {threads} threads\n")


def print_row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_header(*cells: str) -> None:
    print_row(*cells)
    print("|---" + "|--:" * (len(cells) - 1) + "|")


def mean_and_spread(scores: list[float]) -> str:
    spread = f" ± {statistics.stdev(scores):.4f}" if len(scores) > 1 else ""
    return f"{statistics.mean(scores):.4f}{spread}"


def milliseconds(time_taken: float | None) -> str:
    if time_taken is None:
        return "-"
    return f"{1000 * time_taken:,.{0 if time_taken >= 0.1 else 1 if time_taken >= 0.001 else 2}f}"
