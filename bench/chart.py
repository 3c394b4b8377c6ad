"""Draws the README's chart from the first two tables of docs/benchmarks.md."""

from pathlib import Path

import matplotlib.pyplot as plt

DOCS = Path(__file__).resolve().parents[1] / "docs"
MOST_SHOWN = 12


def ratios(call: str) -> dict[str, float]:
    page = (DOCS / "benchmarks.md").read_text()
    table = page[page.index(f"| {call}, ms |") :].partition("\n\n")[0]
    rows = [line.split("|") for line in table.splitlines()[2:-1]]
    return {row[1].strip(): float(row[-3]) for row in rows}


if __name__ == "__main__":
    names = sorted(fit := ratios("fit"), key=fit.__getitem__)
    figure, axes = plt.subplots(1, 2, figsize=(9, 4.6), sharey=True, layout="constrained")
    for ax, call in zip(axes, ("fit", "predict"), strict=True):
        values = list(map(ratios(call).__getitem__, names))
        bars = ax.barh(names, [min(value, MOST_SHOWN) for value in values], color="#2171b5")
        labels = [f"{value:.1f}" + (" (cut)" if value > MOST_SHOWN else "") for value in values]
        ax.bar_label(bars, labels, padding=3, fontsize=8)
        ax.axvline(1, color="black", linewidth=0.8)
        ax.set(title=call, xlim=(0, MOST_SHOWN + 2.5), xlabel="times as fast as the fastest peer")
        ax.spines[["top", "right"]].set_visible(False)
    figure.savefig(DOCS / "images" / "speed.png", dpi=100)
