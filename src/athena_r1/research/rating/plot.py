"""Three panels for each comparison: preferences, their share, and the difference in score."""

import textwrap
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import SubFigure
from matplotlib.ticker import PercentFormatter

from athena_r1.research.plots import figure
from athena_r1.research.rating.results import title_of, why_no_interval
from athena_r1.research.rating.rubric import CRITERIA
from athena_r1.research.rating.statistics import Comparison, Estimate, Outcome

_OWN, _TIE, _OTHER, _SOFT = "#17566b", "#d5dadc", "#d98e32", "#57656b"
_WIDTH, _ROW_HEIGHT = 12.0, 4.4  # inches


def draw(comparisons: Sequence[Comparison], path: Path) -> None:
    with figure(path, (_WIDTH, _ROW_HEIGHT * len(comparisons))) as drawn:
        grid = drawn.add_gridspec(len(comparisons), 1)
        for number, comparison in enumerate(comparisons):
            _row(drawn.add_subfigure(grid[number]), comparison)


def _row(row: SubFigure, comparison: Comparison) -> None:
    outcomes = list(comparison.criteria.values())
    bars, shares, differences = panels = row.subplots(1, 3, sharey=True, width_ratios=[3, 2, 2])
    row.suptitle(textwrap.fill(title_of(comparison), 110), fontweight="bold")
    row.supxlabel("\n".join(why_no_interval(comparison)), fontsize=8, color=_SOFT)
    bars.set_yticks(range(len(outcomes)), [CRITERIA[key]["name"] for key in comparison.criteria])
    bars.set_ylim(len(outcomes) - 0.4, -0.6)
    _bars(bars, outcomes, textwrap.shorten(comparison.system, 24, placeholder="first system"))
    _points(shares, [outcome.preferred_of_decided for outcome in outcomes], even=0.5)
    shares.set(xlim=(-0.03, 1.03), xlabel="Preferred, without ties (95 % interval)")
    _points(differences, [outcome.difference for outcome in outcomes], even=0)
    differences.set(xlim=(-4.2, 4.2), xlabel="Difference in score (95 % interval)")
    for panel in (bars, shares):
        panel.xaxis.set_major_formatter(PercentFormatter(1))
    for panel in panels:
        panel.spines[["top", "right", "left"]].set_visible(False)
        panel.tick_params(axis="y", length=0)


def _bars(panel: Axes, outcomes: Sequence[Outcome], system: str) -> None:
    counts = np.array([(outcome.wins, outcome.ties, outcome.losses) for outcome in outcomes])
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    starts = shares.cumsum(axis=1) - shares
    for n, (colour, ink) in enumerate([(_OWN, "white"), (_TIE, "black"), (_OTHER, "black")]):
        drawn = panel.barh(range(len(outcomes)), shares[:, n], 0.7, left=starts[:, n], color=colour)
        fitting = [
            str(c) * (s > 0.05) for c, s in zip(counts[:, n], shares[:, n].tolist(), strict=True)
        ]
        panel.bar_label(drawn, fitting, label_type="center", color=ink, fontsize=8)
    panel.set(xlim=(0, 1), xlabel="Share of judged ratings, with counts")
    names = [system, "tie", "other"]
    panel.legend(
        panel.containers, names, ncols=3, loc="lower center", bbox_to_anchor=(0.5, 1), frameon=False
    )


def _points(panel: Axes, estimates: Sequence[Estimate], even: float) -> None:
    """A point without an interval is hollow."""
    panel.axvline(even, color=_SOFT, linewidth=0.8, linestyle="--")
    for y, estimate in enumerate(estimates):
        if estimate.interval:
            panel.plot(estimate.interval, [y, y], color=_OWN)
        if estimate.value is not None:
            face = _OWN if estimate.interval else "white"
            panel.plot(estimate.value, y, "o", color=_OWN, markerfacecolor=face)
