"""The manual's examples run, and say what the manual says."""

import re
import subprocess
import sys
from pathlib import Path

DOCS = Path(__file__).parents[2] / "docs"


def pictures_on(page):
    return set(re.findall(r"images/(\w+\.png)", (DOCS / page).read_text()))


def run(name, *arguments, warnings="error"):
    command = [sys.executable, "-W", warnings, DOCS / "examples" / name, *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def test_quick_start():
    held_out, out_of_bag = map(float, re.findall(r"\d\.\d+", run("quick_start.py")))
    assert min(held_out, out_of_bag) > 0.95


def test_diabetes(tmp_path):
    tree, *ensembles = (
        float(re.findall(r"-?\d\.\d+", line)[-1])
        for line in run("diabetes.py", tmp_path).splitlines()
    )
    assert min(ensembles) > max(tree + 0.2, 0.25)
    assert pictures_on("averaging.md") | pictures_on("intervals.md") == {
        path.name for path in tmp_path.iterdir()
    }


def test_loans(tmp_path):
    run("loans.py", tmp_path, warnings="default")  # The shap package gives some.
    made = {path.with_suffix(".png").name for path in tmp_path.iterdir()}
    assert made == pictures_on("understanding.md")


def test_bagging_lesson(tmp_path):
    page = (DOCS / "bagging.md").read_text()
    for line in run("bagging_lesson.py", tmp_path).splitlines():
        assert line in page
    assert {path.name for path in tmp_path.iterdir()} == set(re.findall(r"images/(\w+\.png)", page))
