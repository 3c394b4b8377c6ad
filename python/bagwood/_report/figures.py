"""A report's pictures: the library's plots as SVG images, made without pyplot's windows."""

import base64
import io
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import matplotlib.style
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from bagwood import plot
from bagwood._inspection.training import Training
from bagwood._types import Floats
from bagwood.plot._calibration import draw_calibration
from bagwood.plot._dependence import draw_dependence
from bagwood.plot._drawing import ACCENT, MAIN, abbreviate, legend

_WIDTH = 4.6  # In inches, so that the text can still be read on a phone.
_STYLE = {
    "svg.fonttype": "none",
    "svg.hashsalt": "bagwood",
    "axes.spines.top": False,
    "axes.spines.right": False,
}


class Image(NamedTuple):
    source: str  # A data URL. As an image, an SVG can neither run nor fetch anything.
    description: str


@contextmanager
def _drawing(height: float = 3.2) -> Iterator[Axes]:
    with matplotlib.style.context(["default", _STYLE]):
        yield Figure((_WIDTH, height), layout="constrained").subplots()


def _image(ax: Axes, description: str) -> Image:
    svg = io.BytesIO()
    figure: Any = ax.figure
    figure.savefig(svg, format="svg", metadata={"Date": None})
    return Image(
        f"data:image/svg+xml;base64,{base64.b64encode(svg.getvalue()).decode()}", description
    )


def calibration(training: Training, predictions: Floats) -> Image:
    with _drawing() as ax:
        draw_calibration(ax, training.state, training.targets, predictions, None, 10)
        return _image(ax, "Observed shares against predicted probabilities")


def residuals(training: Training, predictions: Floats) -> Image:
    rows = np.flatnonzero(~np.isnan(predictions[:, 0]))
    rows = rows[np.argsort(predictions[rows, 0], kind="stable")]
    predicted, errors = predictions[rows, 0], (training.targets.encoded - predictions)[rows, 0]
    bins = np.array_split(np.arange(len(rows)), int(np.clip(len(rows) // 40, 1, 25)))
    centres = [predicted[own].mean() for own in bins]
    low, high = np.transpose([np.quantile(errors[own], [0.05, 0.95]) for own in bins])
    with _drawing() as ax:
        ax.fill_between(centres, low, high, color=MAIN, alpha=0.25, linewidth=0, label="middle 90%")
        ax.axhline(0, color="black", linewidth=0.8)
        ax.plot(centres, [errors[own].mean() for own in bins], ".-", color=ACCENT, label="mean")
        ax.set(xlabel="prediction", ylabel="observed less predicted")
        abbreviate(ax.xaxis)
        abbreviate(ax.yaxis)
        legend(ax, frameon=False)
        return _image(ax, "Residuals against predictions")


def curve(scores: Floats, name: str) -> Image:
    """The first few members are left off, since their poor scores would flatten the rest."""
    with _drawing() as ax:
        plot.oob_curve(np.where(np.arange(len(scores)) < len(scores) // 10, np.nan, scores), ax=ax)
        ax.set_ylabel(f"out-of-bag {name}")
        return _image(ax, f"The out-of-bag {name} as members are added")


def importance(found: Any) -> Image:
    with _drawing(1.2 + 0.22 * min(len(found.feature_names), 20)) as ax:
        plot.importance(found, ax=ax)
        ax.set(xlabel="importance", ylabel=ax.get_ylabel() if len(found.feature_names) > 20 else "")
        return _image(ax, found.measure)


def effect(training: Training, position: int) -> Image:
    name = training.names[position]
    with _drawing() as ax:
        state, features = training.state, training.features
        draw_dependence(
            ax, state, features, {position: name}, resolution=50, max_rows=2000, most_levels=12
        )
        return _image(ax, f"The mean prediction for each value of {name}")
