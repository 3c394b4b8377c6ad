"""Fails if a C++ layer includes one that is not below it. docs/architecture.md has the picture."""

import re
import sys
from pathlib import Path

FOUNDATIONS = {"base", "model", "data", "sampling"}
MAY_INCLUDE = {
    "base": set(),
    "model": {"base"},
    "data": {"base", "model"},
    "sampling": {"base"},
    "score": {"base", "model", "data"},
    "io": {"base", "model"},
    "split": FOUNDATIONS,
    "grow": FOUNDATIONS | {"split"},
    "explain": FOUNDATIONS | {"score", "io"},
    "train": FOUNDATIONS | {"split", "score", "grow", "explain"},
}

faults = [
    f"{path} includes {layer}/"
    for path in sorted(Path("cpp/src").glob("*/*"))
    for layer in re.findall(r'#include "(\w+)/', path.read_text())
    if layer not in MAY_INCLUDE[path.parent.name] | {path.parent.name, "bagwood"}
]
sys.exit("\n".join(faults) or None)
