"""Fails if a file depends on a layer that is not below its own. See docs/architecture.md.

    python scripts/check_layers.py [ROOT]

It covers the C++ sources, the public headers, and Python's imports, also those inside functions.
Files may not depend on each other in a cycle either, and finding no files is a failure too.
"""

import ast
import re
import sys
from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

# From the bottom up. A layer may use only those on earlier lines. Each public header is a layer.
CPP_LAYERS = """
    error.hpp execution.hpp time_zone.hpp table.hpp weights.hpp arrow_abi.hpp bagwood.h
    base derived.hpp sampler.hpp raw_table.hpp
    forest.hpp sampling
    score.hpp inspect.hpp query.hpp schema.hpp
    model train.hpp flat_tree.hpp model.hpp
    data compress explain.hpp honest.hpp survival.hpp isolation.hpp auto_forest.hpp
    split score schema quantiles.hpp
    kinds explain bagwood.hpp
    io strategies
    grow
    train
    tune
"""
PYTHON_LAYERS = """
    _types _warnings
    _core
    _threads
    _parameters
    _data
    _released/signatures
    _serving
    _fitting
    _exchange _inspection
    _released
    _estimators
    plot dask
    _report
    _api
    __init__
"""

Graph = dict[Path, set[Path]]


def cpp_graph(root: Path) -> Graph:
    sources, headers = root / "cpp/src", root / "cpp/include"
    return {
        path: {
            (headers if name.startswith("bagwood/") else sources) / name
            for name in re.findall(r'#include "(.+)"', path.read_text())
        }
        for path in [*sources.glob("*/*.*"), *headers.glob("bagwood/*")]
    }


def cpp_layer(path: Path) -> str:
    return path.name if path.parent.name == "bagwood" else path.parent.name


def imported_names(path: Path) -> Iterator[str]:
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):  # ruff refuses relative imports.
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def python_graph(root: Path) -> Graph:
    modules = {
        ".".join(path.relative_to(root / "python").with_suffix("").parts).removesuffix(
            ".__init__"
        ): path
        for path in (root / "python/bagwood").rglob("*.py*")
        if path.suffix in (".py", ".pyi")
    }
    return {
        path: {
            modules.get(name) or modules[name.rpartition(".")[0]]
            for name in imported_names(path)
            if name.partition(".")[0] == "bagwood"
        }
        for path in modules.values()
    }


def python_layer(path: Path) -> str:
    """A module's package, unless the module is listed by itself."""
    module = path.as_posix().rpartition("python/bagwood/")[2].partition(".")[0]
    return module if module in PYTHON_LAYERS.split() else module.partition("/")[0]


def faults(graph: Graph, layers: str, layer_of) -> Iterator[str]:
    heights = {
        layer: height for height, line in enumerate(layers.splitlines()) for layer in line.split()
    }
    for layer in heights.keys() - set(map(layer_of, graph)):
        yield f"Found no files in the layer {layer}"
    for path, used in sorted(graph.items()):
        own = layer_of(path)
        if own not in heights:
            yield f"{path} is in no layer"
            continue
        for other in sorted(used):
            is_below = heights.get(layer_of(other), len(layers)) < heights[own]
            if layer_of(other) != own and not is_below:
                yield f"{path} uses {other}, which is not below it"
            elif "include" in path.parts[-3:] and "include" not in other.parts[-3:]:
                yield f"{path} is public, but uses {other}"
    try:
        TopologicalSorter(graph).prepare()
    except CycleError as error:
        yield "A cycle: " + " <- ".join(map(str, error.args[1]))


if __name__ == "__main__":
    root = Path(*sys.argv[1:])
    found = [
        *faults(cpp_graph(root), CPP_LAYERS, cpp_layer),
        *faults(python_graph(root), PYTHON_LAYERS, python_layer),
    ]
    sys.exit("\n".join(found) or None)
