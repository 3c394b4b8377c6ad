"""Runs the tests of trees and their ensembles that ship with scikit-learn, on bagwood's classes.

    python tests/upstream/run.py [pytest's options]

It fails if a test fails that differences.py does not list, or passes although it is listed.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

MODULES = [
    "sklearn.ensemble.tests.test_bagging",
    "sklearn.ensemble.tests.test_forest",
    "sklearn.ensemble.tests.test_iforest",
    "sklearn.tree.tests.test_monotonic_tree",
    "sklearn.tree.tests.test_tree",
]

if __name__ == "__main__":
    # Away from the project, so that its pytest settings do not apply.
    with tempfile.TemporaryDirectory() as folder:
        code = f"import sys, pytest; sys.path.insert(0, {str(Path(__file__).resolve().parent)!r}); "
        options = [
            "-q",
            "-p",
            "swap",
            "-p",
            "no:cacheprovider",
            *sys.argv[1:],
            "--pyargs",
            *MODULES,
        ]
        command = [sys.executable, "-c", code + "sys.exit(pytest.main())", *options]
        sys.exit(subprocess.run(command, cwd=folder, check=False).returncode)
