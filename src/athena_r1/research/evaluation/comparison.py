"""Two runs on the questions that they share: a paired test, and a plot."""

from collections import Counter
from collections.abc import Sequence
from math import sqrt
from pathlib import Path

from scipy.stats import binomtest

from athena_r1.core.errors import InputError
from athena_r1.research.evaluation.scores import Run, accuracy, by_category
from athena_r1.research.intervals import Z95
from athena_r1.research.plots import figure
from athena_r1.research.questions.question import Question
from athena_r1.research.stage import Record

_MOST_CATEGORIES_DRAWN = 30
_SERIES = (("First", -0.15, "o"), ("Second", 0.15, "s"))


def compare_runs(first_folder: Path, second_folder: Path) -> Record:
    """`difference` is the second run's accuracy less the first's."""
    first, second = Run.read(first_folder), Run.read(second_folder)
    shared = _shared(first, second)
    runs = [
        {
            "folder": str(folder),
            "model": run.recipe["model"],
            "mapper": run.recipe["mapper"],
            **accuracy(map(run.is_right, shared)),
            "failed": sum(run.outcome(question) == "failed" for question in shared),
            "unpaired": len(run.questions) - len(shared),
            "categories": {
                name: accuracy(map(run.is_right, group))
                for name, group in by_category(shared).items()
            },
        }
        for folder, run in ((first_folder, first), (second_folder, second))
    ]
    pairs = Counter((first.is_right(question), second.is_right(question)) for question in shared)
    return {
        **paired_test(pairs[True, False], pairs[False, True], len(shared)),
        "runs": runs,
        "differing_settings": {
            name: [value, second.recipe[name]]
            for name, value in first.recipe.items()
            if second.recipe.get(name, value) != value and name != "questions"
        },
    }


def paired_test(only_first: int, only_second: int, n: int) -> Record:
    """McNemar's exact test, with Agresti and Min's 95 % interval of the difference."""
    discordant, gain = only_first + only_second, only_second - only_first
    spread = Z95 * sqrt(discordant + 1 - gain**2 / (n + 2))
    return {
        "n": n,
        "difference": gain / n,
        "interval": [max(-1, (gain - spread) / (n + 2)), min(1, (gain + spread) / (n + 2))],
        "p_value": float(binomtest(only_first, discordant).pvalue) if discordant else 1.0,
        "only_first": only_first,
        "only_second": only_second,
    }


def draw(comparison: Record, path: Path) -> None:
    runs = comparison["runs"]
    counts = {name: part["n"] for name, part in runs[0]["categories"].items()}
    names = sorted(counts, key=lambda name: -counts[name])[:_MOST_CATEGORIES_DRAWN]
    labels = [f"All ({comparison['n']})", *(f"{name[:40]} ({counts[name]})" for name in names)]
    with figure(path, (8, 2.2 + 0.45 * len(labels))) as drawn:
        axes = drawn.subplots()
        for run, (place, offset, marker) in zip(runs, _SERIES, strict=True):
            parts = [run, *(run["categories"][name] for name in names)]
            axes.errorbar(
                [100 * part["accuracy"] for part in parts],
                [row + offset for row in range(len(parts))],
                xerr=_arms(parts),
                fmt=marker,
                capsize=3,
                clip_on=False,
                label=f"{place}, {run['folder'][-30:]}: {run['model'][-40:]}\n"
                f"Mapper: {run['mapper'][:60]}",
            )
        axes.set_yticks(range(len(labels)), labels)
        axes.set(xlim=(0, 100), ylim=(len(labels) - 0.5, -0.5))
        axes.set_xlabel("Accuracy, % (95 % interval)")
        axes.set_title(verdict(comparison), fontsize="medium")
        axes.grid(axis="x", alpha=0.3)
        drawn.legend(loc="outside lower center", frameon=False, fontsize="small")


def verdict(comparison: Record) -> str:
    low, high = (100 * bound for bound in comparison["interval"])
    return (
        f"Second less first: {100 * comparison['difference']:+.1f} points "
        f"({low:+.1f} to {high:+.1f}), p = {comparison['p_value']:.2g}"
    )


def _arms(parts: Sequence[Record]) -> list[list[float]]:
    return [[100 * abs(p["accuracy"] - p["interval"][end]) for p in parts] for end in (0, 1)]


def _shared(first: Run, second: Run) -> list[Question]:
    """Options may stand in another order."""
    theirs = {question.id: question for question in second.questions}
    shared = [question for question in first.questions if question.id in theirs]
    if not shared:
        raise InputError("The two runs have no question's id in common, so nothing can be paired.")
    for question in shared:
        if _content(question) != _content(theirs[question.id]):
            raise InputError(
                f"The id {question.id!r} is a different question in each run, so they cannot be "
                "paired. Run both on the same file."
            )
    return shared


def _content(question: Question) -> tuple[object, ...]:
    """In our BrandPC and GenericPC sets, one question names its product in two ways."""
    options = question.options
    subject = question.set_ids if question.benchmark and question.set_ids else question.question
    return subject, sorted(options.values()), options[question.correct_answer]
