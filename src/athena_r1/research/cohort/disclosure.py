"""Withholds small counts, and the figures from which they could be worked out."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from athena_r1.research.cohort.cohorts import Step
from athena_r1.research.cohort.covariates import Mask, Term
from athena_r1.research.cohort.results import Balance, ComparisonResult

_WITHHELD_SIZE = (
    "Counts and the crude odds ratio are withheld: beside another outcome's, they would show how "
    "few patients had an outcome before the index date."
)


@dataclass(frozen=True)
class Disclosure:
    min_cell: int

    def is_small(self, *counts: int) -> bool:
        return any(0 < count < self.min_cell for count in counts)

    def count(self, count: int) -> int | None:
        return None if self.is_small(count) else count

    def part(self, count: int, total: int) -> int | None:
        return None if self.is_small(count, total - count) else count

    def hidden_sizes(self, cohort: int, analysed: Sequence[int]) -> set[int]:
        """Of an arm's sizes for each outcome. Beside one that lost nobody to prior outcomes, one
        that lost a few would show how few. Whichever kind comes first is kept."""
        clashing = [size for size in analysed if cohort - size < self.min_cell]
        return {size for size in clashing if (size == cohort) != (clashing[0] == cohort)}

    def hidden_steps(self, steps: Sequence[int], analysed: Iterable[int]) -> set[int]:
        """Of an arm's falling counts, those that lie just above a later count that is shown.

        `analysed` are the arm's sizes for each outcome, which all follow from the last step.
        """
        shown, hidden = {0, *analysed}, set()
        for count in reversed(steps):
            if self.is_small(*(count - later for later in shown)):
                hidden.add(count)
            else:
                shown.add(count)
        return hidden

    def withhold_sizes(self, compared: ComparisonResult) -> None:
        results, cohort = compared.results, compared.attrition[-1]
        exposed = self.hidden_sizes(cohort.exposed or 0, [n for r in results if (n := r.exposed_n)])
        others = self.hidden_sizes(
            cohort.comparator or 0, [n for r in results if (n := r.comparator_n)]
        )
        for result in results:
            if result.exposed_n in exposed or result.comparator_n in others:
                result.crude_or = result.crude_interval = None
                result.warnings.append(_WITHHELD_SIZE)
            if result.exposed_n in exposed:
                result.exposed_n = result.exposed_events = None
            if result.comparator_n in others:
                result.comparator_n = result.comparator_events = None

    def withhold_steps(self, comparisons: Sequence[ComparisonResult]) -> None:
        """Comparisons can share their first steps, so what one withholds, all do."""
        hidden: set[int] = set()
        for compared in comparisons:
            steps, results = compared.attrition, compared.results
            hidden |= self.hidden_steps(
                [step.exposed or 0 for step in steps], (r.exposed_n or 0 for r in results)
            )
            hidden |= self.hidden_steps(
                [step.comparator or 0 for step in steps], (r.comparator_n or 0 for r in results)
            )
        for compared in comparisons:
            compared.attrition = [
                Step(s.criterion, *(None if n in hidden else n for n in (s.exposed, s.comparator)))
                for s in compared.attrition
            ]

    def balance(self, terms: Sequence[Term], exposed: Mask) -> list[Balance]:
        rows = []
        for _, grouped in groupby(terms, lambda term: term.covariate):
            group = list(grouped)
            shown = self._showable(group, (exposed, ~exposed))
            rows += [_compared(t, exposed) if t.label in shown else Balance(t.label) for t in group]
        return rows

    def _showable(self, terms: Sequence[Term], arms: tuple[Mask, Mask]) -> set[str]:
        """Of one covariate. Its categories add up, so those left out must not be few either."""
        safe = [term for term in terms if not any(self._reveals(term.among(arm)) for arm in arms)]
        shares = sorted((t for t in safe if t.is_share), key=lambda term: term.values.sum())
        while shares and self.is_small(*(_in_none_of(shares, arm) for arm in arms)):
            del shares[0]
        return {term.label for term in (*shares, *(t for t in safe if not t.is_share))}

    def _reveals(self, term: Term) -> bool:
        """A mean, like a percentage, gives away how few differ from the usual value."""
        known = int(term.known().sum())
        return not known or self.is_small(known, int(term.unusual().sum()))


def _in_none_of(categories: Sequence[Term], arm: Mask) -> int:
    return int(arm.sum() - sum(term.values[arm].sum() for term in categories))


def _compared(term: Term, exposed: Mask) -> Balance:
    first, second = (term.values[arm & term.known()] for arm in (exposed, ~exposed))
    difference, spread = first.mean() - second.mean(), np.sqrt((first.var() + second.var()) / 2)
    smd = round(float(difference / spread), 2) + 0.0 if spread else None if difference else 0.0
    scale = 100 if term.is_share else 1
    of_exposed, of_others = (round(float(arm.mean()) * scale, 1) for arm in (first, second))
    return Balance(term.label, term.is_share, of_exposed, of_others, smd)
