"""Runs on the questions that they share, each against the first by a paired test."""

from collections import Counter
from collections.abc import Sequence
from math import sqrt
from pathlib import Path

from scipy.stats import binomtest

from athena_r1.core.errors import InputError
from athena_r1.research.evaluation.scores import Run
from athena_r1.research.intervals import Z95
from athena_r1.research.questions.question import Question
from athena_r1.research.stage import Record

MOST_RUNS = 6


def compare_runs(*folders: Path) -> Record:
    """`difference` is the second run's accuracy less the first's."""
    if len(folders) > MOST_RUNS:
        raise InputError(f"Compare at most {MOST_RUNS} runs at once.")
    first, *others = all_runs = [Run.read(folder) for folder in folders]
    shared = first.questions
    for other in others:
        shared = _shared(shared, other)
    runs = [
        {
            "folder": str(folder),
            "model": run.recipe["model"],
            "mapper": run.recipe["mapper"],
            **run.figures(shared),
            "failed": sum(run.outcome(question) == "failed" for question in shared),
            "unpaired": len(run.questions) - len(shared),
            "against_first": None if run is first else _against(first, run, shared),
        }
        for folder, run in zip(folders, all_runs, strict=True)
    ]
    return {**runs[1]["against_first"], "runs": runs}


def _against(first: Run, other: Run, shared: Sequence[Question]) -> Record:
    pairs = Counter((first.is_right(question), other.is_right(question)) for question in shared)
    return {
        **paired_test(pairs[True, False], pairs[False, True], len(shared)),
        "differing_settings": {
            name: [value, other.recipe[name]]
            for name, value in first.recipe.items()
            if other.recipe.get(name, value) != value and name != "questions"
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


def verdict(test: Record) -> str:
    low, high = (100 * bound for bound in test["interval"])
    return (
        f"{100 * test['difference']:+.1f} points ({low:+.1f} to {high:+.1f}), "
        f"p = {test['p_value']:.2g}"
    )


def _shared(ours: Sequence[Question], other: Run) -> list[Question]:
    """Options may stand in another order."""
    theirs = {question.id: question for question in other.questions}
    shared = [question for question in ours if question.id in theirs]
    if not shared:
        raise InputError("The runs have no question's id in common, so nothing can be paired.")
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
    return subject, sorted(options.values()), options.get(question.correct_answer)
