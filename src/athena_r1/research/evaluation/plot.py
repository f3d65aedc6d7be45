"""Compared runs: their accuracy by category, how often they mislead, and what they cost."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from athena_r1.research.evaluation.comparison import verdict
from athena_r1.research.plots import figure
from athena_r1.research.stage import Record

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Point = tuple[float, Sequence[float] | None]  # a value and its interval

_MOST_CATEGORIES = 30
_MARKERS = "osD^vP"
_COSTS = {
    "prompt_tokens": "Tokens read",
    "completion_tokens": "Tokens written",
    "elapsed_s": "Seconds",
}


def draw(comparison: Record, path: Path) -> None:
    runs = comparison["runs"]
    counts = {name: part["n"] for name, part in runs[0]["categories"].items()}
    names = sorted(counts, key=lambda name: -counts[name])[:_MOST_CATEGORIES]
    labels = [f"All ({comparison['n']})", *(f"{name[:40]} ({counts[name]})" for name in names)]
    heights = [0.5 + 0.17 * len(runs) * len(labels), 0.3 * len(runs)]
    with figure(path, (8, 1.8 + sum(heights) + 0.4 * len(runs))) as drawn:
        grid = drawn.add_gridspec(2, 1 + len(_COSTS), height_ratios=heights)
        accuracy = drawn.add_subplot(grid[0, :])
        misleading, *costs = (drawn.add_subplot(grid[1, n]) for n in range(grid.ncols))
        for number, run in enumerate(runs):
            parts = [run, *(run["categories"][name] for name in names)]
            shift = 0.7 * (number + 0.5) / len(runs) - 0.35
            shares = [_in_points(part["accuracy"], part["interval"]) for part in parts]
            _plot(accuracy, number, shares, shift, _caption(run))
            _plot(misleading, number, [_in_points(**run["wrong_and_answered"])], number)
            for axes, cost in zip(costs, _COSTS, strict=True):
                if (mean := run["mean"][cost]) is not None:
                    _plot(axes, number, [(mean, run["mean_intervals"][cost])], number)
        accuracy.set_yticks(range(len(labels)), labels)
        accuracy.set(xlim=(0, 100), ylim=(len(labels) - 0.5, -0.5))
        accuracy.set_xlabel("Right, %. Every bar is a 95 % interval")
        titles = ["Not right, yet answered, %", *(f"{name}, mean" for name in _COSTS.values())]
        for axes, title in zip([misleading, *costs], titles, strict=True):
            axes.set(xlim=(0, None), ylim=(len(runs) - 0.5, -0.5), yticks=[])
            axes.set_xlabel(title, fontsize="small")
        drawn.legend(loc="outside upper left", frameon=False, fontsize="small")


def _caption(run: Record) -> str:
    model = Path(run["model"]).name[-40:]
    gain = f"; against the first, {verdict(test)}" if (test := run["against_first"]) else ""
    return f"{run['folder'][-30:]}{gain}\n{model}, scored by {run['mapper'][:60]}"


def _in_points(share: float, interval: Sequence[float]) -> Point:
    return 100 * share, [100 * bound for bound in interval]


def _plot(
    axes: "Axes", run: int, points: Sequence[Point], shift: float, label: str | None = None
) -> None:
    arms = [[abs(x - bounds[end]) if bounds else 0 for x, bounds in points] for end in (0, 1)]
    rows = [row + shift for row in range(len(points))]
    axes.errorbar(
        [x for x, _ in points],
        rows,
        xerr=arms,
        fmt=_MARKERS[run],
        color=f"C{run}",
        capsize=3,
        clip_on=False,
        label=label,
    )
    axes.grid(axis="x", alpha=0.3)
