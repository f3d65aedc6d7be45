"""A study's results: lines for a program, a table for a person, and the export."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from athena_r1.core.rows import write_rows
from athena_r1.research.rating.rubric import CRITERIA
from athena_r1.research.rating.statistics import MIN_RATERS, Comparison, Estimate, Outcome
from athena_r1.research.rating.study import Study

_COLUMNS = (
    *("rater", "case", "question", "system", "other", "system_side", "criterion"),
    *("preferred", "system_score", "other_score", "comment", "saved_at"),
)
_UNCLUSTERED = (
    "The P values count every rating as independent. Ratings by one rater are alike, so these "
    "tests overstate certainty: go by the intervals, which are clustered by rater."
)
_TOO_FEW = (
    f"Too few raters for an interval where none is shown: it needs {MIN_RATERS} who judged that "
    "criterion (for the share without ties, who chose a side)."
)
_NO_SPREAD = "A difference that is the same in every rating has no interval."


def title_of(comparison: Comparison) -> str:
    counts = f"{_counted(comparison.n, 'rating')} by {_counted(comparison.raters, 'rater')}"
    return f"{comparison.system} against {', '.join(comparison.against)}: {counts}"


def cautions(comparison: Comparison) -> list[str]:
    return [*why_no_interval(comparison), _UNCLUSTERED] if comparison.n else []


def why_no_interval(comparison: Comparison) -> list[str]:
    judged = [outcome for outcome in comparison.criteria.values() if outcome.raters]
    too_few = any(o.preferred_of_decided.interval is None for o in judged)
    no_spread = any(o.raters >= MIN_RATERS and o.difference.interval is None for o in judged)
    return [*[_TOO_FEW] * too_few, *[_NO_SPREAD] * no_spread]


def line_of(comparison: Comparison) -> dict[str, Any]:
    accuracy = comparison.criteria["accuracy_of_content"].preferred.value
    return {**asdict(comparison), "accuracy": accuracy, "cautions": cautions(comparison)}


def table_of(comparison: Comparison) -> str:
    if not comparison.n:
        return f"{title_of(comparison)}\n"
    named = [(CRITERIA[key]["name"], outcome) for key, outcome in comparison.criteria.items()]
    preferences = _aligned(
        ["Preference", "Win/tie/loss", "Not judged", "Preferred, %", "Without ties, %", "Sign P"],
        *([name, *_preference_cells(outcome)] for name, outcome in named),
    )
    scores = _aligned(
        ["Score, 1 to 5", "First system", "Other", "Difference", "Wilcoxon P"],
        *([name, *_score_cells(outcome)] for name, outcome in named),
    )
    notes = "\n".join(["Brackets hold 95 % intervals.", *cautions(comparison)])
    return f"{title_of(comparison)}\n\n{preferences}\n\n{scores}\n\n{notes}\n"


def export(study: Study, path: Path) -> None:
    """A row for each criterion of each rating."""
    write_rows(path, _COLUMNS, _rows(study))


def _rows(study: Study) -> Iterator[list[object]]:
    system = study.systems[0]
    for rating in study.ratings():
        side = "A" if rating.a == system else "B"
        about = [rating.rater, rating.case, study.cases[rating.case].question]
        about += [system, rating.against(system), side]
        for criterion, verdict in rating.verdicts.items():
            said: list[object] = ["cannot judge", "", ""]
            if verdict:
                preferred = {None: "tie", system: "system"}.get(rating.winner(verdict), "other")
                said = [preferred, *rating.scores(verdict, system)]
            yield [*about, criterion, *said, rating.comment, rating.saved_at]


def _preference_cells(outcome: Outcome) -> list[str]:
    return [
        f"{outcome.wins}/{outcome.ties}/{outcome.losses}",
        str(outcome.cannot_judge),
        _estimate(outcome.preferred, ".0f", 100),
        _estimate(outcome.preferred_of_decided, ".0f", 100),
        _number(outcome.sign_p, ".2g"),
    ]


def _score_cells(outcome: Outcome) -> list[str]:
    both = (outcome.scores, outcome.other_scores)
    return [
        *(_number(s.mean, ".2f") + ("" if s.sd is None else f" ± {s.sd:.2f}") for s in both),
        _estimate(outcome.difference, "+.2f"),
        _number(outcome.wilcoxon_p, ".2g"),
    ]


def _estimate(estimate: Estimate, form: str, scale: int = 1) -> str:
    if estimate.value is None:
        return "-"
    ends = ", ".join(format(end * scale, form) for end in estimate.interval or ())
    return format(estimate.value * scale, form) + (f" [{ends}]" if ends else "")


def _number(value: float | None, form: str) -> str:
    return "-" if value is None else format(value, form)


def _aligned(*rows: Sequence[str]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
