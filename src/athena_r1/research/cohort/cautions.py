"""Where each warning stands on the page: once, at the widest place to which it applies."""

from collections.abc import Sequence

from athena_r1.research.cohort.results import ComparisonResult


def shared_warnings(comparisons: Sequence[ComparisonResult]) -> list[str]:
    """Those that hold for the whole of every comparison, if there are several."""
    first, *others = map(grouped_warnings, comparisons)
    common = (w for w in first if all(each.get(w) == [] for each in (first, *others)))
    return list(common) if others else []


def grouped_warnings(compared: ComparisonResult) -> dict[str, list[str]]:
    """Each with the outcomes that it is about, or with none if it is about every estimate."""
    outcomes: dict[str, list[str]] = {warning: [] for warning in compared.warnings}
    for result in compared.results:
        for warning in result.warnings:
            outcomes.setdefault(warning, []).append(result.outcome)
    estimated = [result.outcome for result in compared.results if result.interval]
    return {warning: [] if names == estimated else names for warning, names in outcomes.items()}
