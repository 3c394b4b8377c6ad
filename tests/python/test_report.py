"""The report: what it says, that users' text stays text, and how a browser lays it out."""

import base64
import html
import json
import re
import shutil
import subprocess
from xml.etree import ElementTree

import numpy as np
import pytest
from sklearn.linear_model import Ridge
from sklearn.metrics import brier_score_loss
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import bagwood
from bagwood import RandomForestClassifier, RandomForestRegressor
from common import data_for, make, table_for

ODD = "<script>alert(1)</script> $a_$\x01"
LONG = "名前" + "x" * 150


@pytest.fixture(scope="module")
def made():
    X, y = table_for(RandomForestClassifier(), classes=2)
    X = X[["amount", "colour", "wait", "count"]].rename(columns={"amount": ODD, "count": LONG})
    y = np.char.add(y, "<b>{{ 7 * 7 }}")
    model = RandomForestClassifier(30, oob_score=True, random_state=0).fit(X, y)
    return model, y, bagwood.report(model, X, y, title="Q&A </title>")


def row_of(page, start):
    [row] = re.findall(rf"<tr><td>{re.escape(html.escape(start))}.*?</tr>", page.html)
    return [html.unescape(re.sub("<.*?>", "", cell)) for cell in row.split("</td><td")]


def number_in(cell):
    return float(cell.partition(">")[2].rstrip("%"))


def test_it_gives_true_scores_beside_a_constants(made):
    model, y, page = made
    brier = brier_score_loss(y == model.classes_[1], model.oob_decision_function_[:, 1])
    for name, expected in {"accuracy": [model.oob_score_, 0.5], "Brier": [brier, 0.25]}.items():
        assert list(map(number_in, row_of(page, name)[1:])) == pytest.approx(expected, abs=1e-3)
    levels, missing = map(number_in, row_of(page, "colour")[2:])
    assert (levels, 2 < missing < 8) == (5, True)


def test_users_text_stays_text_and_nothing_is_fetched(made, tmp_path):
    page = made[2]
    page.save(tmp_path / "report.html")
    text = (tmp_path / "report.html").read_text("utf-8")
    assert page._repr_html_() in text
    assert not re.search(r"<script|<link|url\(|https?:|u<b>|Q&A", text)
    assert html.escape(ODD) in text
    assert "u&lt;b&gt;{{ 7 * 7 }}" in text
    sources = re.findall(r'src="(.*?),(.*?)"', text)
    assert {kind for kind, _ in sources} == {"data:image/svg+xml;base64"}
    pictures = [ElementTree.fromstring(base64.b64decode(data)) for _, data in sources]
    assert sum(ODD[:-1] in "".join(picture.itertext()) for picture in pictures) == 2


@pytest.mark.parametrize(
    "model",
    [
        make_pipeline(StandardScaler(), make(RandomForestRegressor)),
        make(bagwood.BaggingRegressor, estimator=Ridge(), n_estimators=6),
    ],
    ids=["pipeline", "generic"],
)
def test_repeated_rows_do_not_flatter_a_regressor(model):
    X, _ = data_for(RandomForestRegressor(), columns=3)
    X, y = np.tile(X, (2, 1)), np.tile(np.random.default_rng(1).normal(size=200), 2)
    page = bagwood.report(model.fit(X, y), X, y)
    assert "Residuals" in page.html
    assert number_in(row_of(page, "R²")[1]) < 0.05


def test_it_names_a_column_that_was_set_aside():
    X, y = data_for(RandomForestRegressor())
    frame = {"size": X[:, 0], "customer": [f"c{number}" for number in range(200)]}
    page = bagwood.report(make(RandomForestRegressor).fit(frame, y), frame, y)
    assert "set aside as an id" in row_of(page, "customer")[1]
    assert "set aside" not in row_of(page, "size")[1]


def test_too_few_votes_are_told_on_the_page():
    X, y = data_for(RandomForestRegressor())
    model = make(RandomForestRegressor, n_estimators=2).fit(X, y, 1 + np.arange(200) % 5)
    page = bagwood.report(model, X, y)
    assert "without a vote" in page.html
    assert "How well it predicts" not in page.html


MEASURE = """<pre id="found"></pre><script>
const all = (root, selector) => [...root.querySelectorAll(selector)];
onload = () => found.textContent = JSON.stringify(all(document, "iframe").map(frame => {
  const page = frame.contentDocument, images = [...page.images];
  return {
    overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
    broken: images.filter(image => !image.naturalWidth).length,
    narrowest: Math.min(...images.map(image => image.width)),
    columns: new Set(all(page, "section").map(one => one.offsetLeft)).size,
    heading: page.querySelector("h1").textContent,
    outside: all(page, "#host td").map(one => getComputedStyle(one).borderBottomWidth),
  };
}));
</script>"""


def test_a_browser_lays_it_out_wide_narrow_and_in_a_notebook(made, tmp_path):
    if (browser := shutil.which("chromium") or shutil.which("chromium-browser")) is None:
        pytest.skip("chromium is not installed")
    page = made[2]
    notebook = f"<!DOCTYPE html><table id=host><tr><td>a frame</table>{page._repr_html_()}"
    frames = "".join(
        f'<iframe width="{width}" srcdoc="{html.escape(source)}"></iframe>'
        for width, source in ((1200, page.html), (360, page.html), (700, notebook))
    )
    (tmp_path / "frames.html").write_text(f"<meta charset=utf-8>{frames}{MEASURE}", "utf-8")
    flags = ["--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking"]
    command = [browser, *flags, f"--user-data-dir={tmp_path}", "--dump-dom", "frames.html"]
    done = subprocess.run(command, capture_output=True, cwd=tmp_path, timeout=180, check=True)
    [found] = re.findall(r'<pre id="found">(.*?)</pre>', done.stdout.decode())
    wide, narrow, embedded = layouts = json.loads(html.unescape(found))
    for layout in layouts:
        assert (layout["overflow"], layout["broken"], layout["heading"]) == (0, 0, "Q&A </title>")
        assert layout["narrowest"] >= 290
    assert (wide["columns"], narrow["columns"], embedded["outside"]) == (2, 1, ["0px"])
