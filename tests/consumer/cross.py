"""Checks that models cross between Python and the built programs of this folder, both ways.

python tests/consumer/cross.py BUILD_FOLDER
"""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd

import bagwood

programs = Path(sys.argv[1]).resolve()
from_cpp, from_python = programs / "from_cpp.bagwood", programs / "from_python.bagwood"
subprocess.run([programs / "train", from_cpp], check=True)
X = pd.DataFrame({"colour": ["red", "green", "red", "green"] * 9, "grams": [4, 6, 170, 190] * 9})
bagwood.RandomForestClassifier(random_state=0).fit(
    X, ["cherry", "grape", "apple", "apple"] * 9
).save(from_python)

row = {"grams": 5, "colour": "red"}
for path in (from_cpp, from_python):
    expected = bagwood.load(path).predict_proba(pd.DataFrame([row]))[0, 1]
    assert bagwood.Scorer(path).predict_row(row) == "cherry"
    for program in ("score", "score_from_c"):
        fruit, probability = subprocess.check_output([programs / program, path], text=True).split()
        assert (fruit, float(probability)) == ("cherry", expected)

oblique = programs / "oblique.bagwood"
printed = subprocess.check_output([programs / "train_oblique", oblique], text=True)
points = pd.DataFrame(np.loadtxt(printed.splitlines()), columns=["x", "y", "above"])
for model in (bagwood.load(oblique), bagwood.Scorer(oblique)):
    np.testing.assert_array_equal(model.predict_proba(points[["y", "x"]])[:, 1], points["above"])
    assert np.mean((model.predict(points[["x", "y"]]) == "above") == (points.x > points.y)) > 0.95
