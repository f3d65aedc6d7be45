"""Findings in words, alike on the terminal, the page and the plot."""

from collections.abc import Iterator

from athena_r1.research.cohort.estimation import ALPHA
from athena_r1.research.cohort.results import ComparisonResult, Result
from athena_r1.research.cohort.study import UNEXPOSED, Study

ROLES = {
    "hypothesis": "Hypothesis",
    "positive_control": "Positive control",
    "negative_control": "Negative control",
}
# What the drug's label says of an outcome: in short, and explained.
LABEL_STATES = {
    "listed": ("the drug's label lists it", "A passage of the label names it as an effect."),
    "related": (
        "the drug's label has only a related mention",
        "The label has it only in near or broader words, as a risk factor, or denied.",
    ),
    "not_listed": (
        "not listed in the drug's label",
        "None of the wordings searched for occurs in the labels that were read. Another form's "
        "label may differ.",
    ),
    "not_checked": (
        "drug label not checked",
        "The drug's FDA label was not searched for this outcome, so it may or may not be a known "
        "effect. Only “cohort hypothesize” searches labels, and only those that it finds. The "
        "estimate does not depend on it.",
    ),
    "unavailable": (
        "drug label unavailable",
        "The source of labels failed, so this outcome may or may not be a known effect.",
    ),
}


def count(number: int | None) -> str:
    return "suppressed" if number is None else f"{number:,}"


def ratio(value: float | None, interval: tuple[float, float] | None) -> str:
    if value is None or interval is None:
        return "no estimate"
    return f"{value:.2f} ({interval[0]:.2f} to {interval[1]:.2f})"


def p_value(p: float | None) -> str:
    return "" if p is None else "< 0.001" if p < 0.001 else f"{p:.3f}"


def verdict(result: Result) -> str:
    """Of a hypothesis."""
    if result.p_holm is None or result.adjusted_or is None:
        return result.reason or ""
    if result.p_holm >= ALPHA:
        return "No association was shown, which does not prove that there is none."
    return f"Associated with {'higher' if result.adjusted_or > 1 else 'lower'} odds."


def failure(compared: ComparisonResult, result: Result) -> str:
    """What belongs beside an estimate, if it is of a failed control or rests on one."""
    if result.role != "hypothesis":
        return "Control FAILED" if result.is_failed_control else ""
    failed = {control.role for control in compared.controls if control.is_failed_control}
    kinds = " and ".join(sorted(role.removesuffix("_control") for role in failed))
    return f"{kinds.capitalize()} control failed" if kinds and result.interval else ""


def adjustment(result: Result) -> str:
    done = f"Adjusted for {', '.join(result.adjusted_for) or 'nothing'}."
    left = (f"Not adjusted for {name}: {why}." for name, why in result.not_adjusted_for.items())
    return " ".join([*([done] if result.interval else []), *left])


def design(study: Study) -> str:
    washout = (
        "no washout, and no need to be observed on that day"
        if study.washout_days is None
        else f"a washout of {study.washout_days} days"
    )
    follow_up = f"for {study.follow_up_days} days, or " if study.follow_up_days else ""
    return (
        f"New users, from their first ever record of the drug, with {washout}. Those with the "
        f"outcome on or before that day are excluded. Outcomes count from the next day, {follow_up}"
        "to the end of that observation period. "
    ) + " ".join(dict.fromkeys(_switching(study)))


def _switching(study: Study) -> Iterator[str]:
    for comparison in study.comparisons:
        if comparison.comparator == UNEXPOSED:
            yield (
                "Each unexposed patient is dealt the index date of an exposed one at random (seed "
                f"{study.seed}), and must meet the same criteria on that day. If they start the "
                "drug their follow-up ends, and the rest are weighted to stand for them."
            )
        else:
            yield "Of two drugs, patients stay with the one that they began."


def summary(compared: ComparisonResult, result: Result, simulated: bool) -> str:
    mark = "SIMULATED: " if simulated else ""
    lines = [
        f"{mark}{result.outcome}; {compared.title}",
        f"Events: {count(result.exposed_events)} of {count(result.exposed_n)}, against "
        f"{count(result.comparator_events)} of {count(result.comparator_n)}",
    ]
    if result.crude_or:
        lines.append(f"Crude odds ratio: {ratio(result.crude_or, result.crude_interval)}")
    if result.adjusted_or:
        estimate = ratio(result.adjusted_or, result.interval)
        lines.append(f"Adjusted odds ratio: {estimate}; Holm's p {p_value(result.p_holm)}")
    lines += filter(None, [verdict(result), adjustment(result)])
    lines += result.evidence if simulated else []  # what was planted
    lines += [f"Warning: {warning}" for warning in (*result.warnings, *compared.warnings)]
    return "\n  ".join(lines) + "\n"
