"""A pytest plugin that puts bagwood's classes in the place of scikit-learn's."""

from collections import Counter
from fnmatch import fnmatchcase

import pytest
import sklearn.ensemble
import sklearn.tree
from differences import DIFFERENCES

import bagwood

# Only the names that users import. scikit-learn's own modules keep their own classes.
for package in (sklearn.ensemble, sklearn.tree):
    for name in set(bagwood.__all__) & set(package.__all__):
        setattr(package, name, getattr(bagwood, name))


def pytest_collection_modifyitems(items):
    for item in items:
        module = item.module.__name__.rpartition(".")[2]
        names = item.name, item.originalname, f"{module}.{item.name}"
        for reason, patterns in DIFFERENCES.items():
            if any(fnmatchcase(name, pattern) for name in names for pattern in patterns.split()):
                item.add_marker(pytest.mark.xfail(reason=reason, strict=True))
                break


def pytest_terminal_summary(terminalreporter):
    reasons = Counter(report.wasxfail for report in terminalreporter.stats.get("xfailed", []))
    for reason, count in reasons.most_common():
        terminalreporter.write_line(f"{count:5} expected to fail: {reason}")
