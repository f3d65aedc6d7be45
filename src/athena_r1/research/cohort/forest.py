"""The forest plot: a heading for each comparison, and a row for each of its outcomes."""

from pathlib import Path
from textwrap import shorten
from typing import TYPE_CHECKING

from matplotlib.ticker import FixedLocator, NullLocator, StrMethodFormatter

from athena_r1.research import plots
from athena_r1.research.cohort import wording
from athena_r1.research.cohort.results import SIMULATED, Findings, Result
from athena_r1.research.cohort.scale import LEAST_RANGE, TICKS

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MARKS = {
    "hypothesis": ("s", "#14532d"),
    "positive_control": ("^", "#6b21a8"),
    "negative_control": ("v", "#1e3a8a"),
}
_RED = "#b91c1c"
_FAILURE_AT = 0.45  # of the last panel's width
_ROW_INCHES = 0.27
_MOST_INCHES = 200


def draw_forest(findings: Findings, path: Path) -> None:
    rows = sum(len(compared.results) + 1 for compared in findings.comparisons)
    with plots.figure(path, (12, min(1.7 + _ROW_INCHES * rows, _MOST_INCHES))) as figure:
        names, axes, figures = figure.subplots(1, 3, sharey=True, width_ratios=(5, 4, 5))
        row = 0
        for compared in findings.comparisons:
            title = shorten(compared.title, 110, placeholder="…")
            figure.text(
                0,
                row,
                title,
                transform=names.transData,
                weight="bold",
                va="center",
                in_layout=False,
                backgroundcolor="white",
            )
            for below, result in enumerate(compared.results, 1):
                _draw_row(names, axes, figures, row + below, result)
                if failure := wording.failure(compared, result):
                    figures.text(
                        _FAILURE_AT, row + below, failure, va="center", color=_RED, weight="bold"
                    )
            row += len(compared.results) + 1
        figures.set_title("Adjusted odds ratio (95 % interval)", loc="left", size=10)
        names.axis("off")
        figures.axis("off")
        names.set_ylim(rows - 0.4, -0.6)
        _draw_scale(axes)
        if findings.simulated:
            figure.suptitle(SIMULATED, color=_RED, weight="bold", size=11)
        figure.supxlabel("Grey rings are crude odds ratios. Association is not cause.", size=9)


def _draw_row(names: "Axes", axes: "Axes", figures: "Axes", row: int, result: Result) -> None:
    marker, colour = _MARKS[result.role]
    role = "" if result.role == "hypothesis" else f" ({wording.ROLES[result.role].lower()})"
    name = shorten(result.outcome, 55 - len(role), placeholder="…") + role
    names.text(0.03, row, name, va="center", color=colour)
    why = (result.reason or "").partition(":")[0].rstrip(".")
    text = shorten(why, 34, placeholder="…") or wording.ratio(result.adjusted_or, result.interval)
    figures.text(0, row, text, va="center", color=colour)
    if result.crude_or:
        axes.plot(result.crude_or, row, "o", color="grey", fillstyle="none", markersize=10)
    if result.adjusted_or and result.interval:
        axes.plot(result.interval, (row, row), color=colour)
        axes.plot(result.adjusted_or, row, marker, color=colour)


def _draw_scale(axes: "Axes") -> None:
    axes.axvline(1, color="black", linewidth=0.8, linestyle="--")
    axes.plot(LEAST_RANGE, (0, 0), alpha=0)
    axes.set_xscale("log")
    axes.xaxis.set_major_locator(FixedLocator(TICKS))
    axes.xaxis.set_minor_locator(NullLocator())
    axes.xaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
    axes.set_xlabel("Adjusted odds ratio, with 95 % interval")
    axes.set_yticks([])
    axes.spines[["left", "right", "top"]].set_visible(False)
