"""The project's own checks fail when they should."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


def layer_faults(root):
    command = [sys.executable, ROOT / "scripts/check_layers.py", root]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert bool(done.returncode) == bool(done.stderr)
    return done.stderr


def test_the_layer_check_fails_when_it_finds_no_files(tmp_path):
    assert "Found no files" in layer_faults(tmp_path)


@pytest.mark.parametrize(
    ("path", "addition", "fault"),
    [
        ("cpp/src/base/bits.hpp", '#include "grow/grower.hpp"', "not below it"),
        ("cpp/src/base/bits.hpp", '#include "bagwood/train.hpp"', "not below it"),
        ("cpp/include/bagwood/error.hpp", '#include "bagwood/model.hpp"', "not below it"),
        ("cpp/include/bagwood/model.hpp", '#include "base/bits.hpp"', "is public"),
        ("cpp/include/bagwood/new.hpp", "", "in no layer"),
        ("python/bagwood/_data/new.py", "def f():\n    from bagwood import plot", "not below it"),
        ("python/bagwood/_data/new.py", "import bagwood._data.new", "A cycle"),
    ],
)
def test_the_layer_check_finds_a_dependency_that_points_the_wrong_way(
    tmp_path, path, addition, fault
):
    for folder in ("cpp", "python/bagwood"):
        shutil.copytree(ROOT / folder, tmp_path / folder, ignore=shutil.ignore_patterns("*.so"))
    assert not layer_faults(tmp_path)
    with (tmp_path / path).open("a") as file:
        file.write(f"\n{addition}\n")
    assert fault in layer_faults(tmp_path)
