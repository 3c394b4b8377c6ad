"""What the plots share."""

import re

import matplotlib.pyplot as plt
from matplotlib.axes import Axes

MAIN = "#2171b5"
ACCENT = "#d94801"
MUTED = "#969696"


def axes(given: Axes | None, width: float = 7, height: float = 4.2) -> Axes:
    return (
        given
        if given is not None
        else plt.subplots(figsize=(width, height), layout="constrained")[1]
    )


def plain(text: object) -> str:
    """Users' text, so that Matplotlib takes none of it for mathematics."""
    if plt.rcParams["text.usetex"]:
        return re.sub(r"[\\$_%&#{}^~]", lambda found: rf"\symbol{{{ord(found[0])}}}", str(text))
    return str(text).replace("$", r"\$") if plt.rcParams["text.parse_math"] else str(text)


def shortened(text: object, most: int) -> str:
    whole = str(text)
    return plain(whole if len(whole) <= most else whole[: most - 1] + "…")
