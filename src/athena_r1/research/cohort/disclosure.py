"""Withholds small counts, and the figures from which they could be worked out."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from athena_r1.research.cohort.covariates import Mask, Term


@dataclass(frozen=True)
class Balance:
    """Means, or percentages. All three figures are None where they are withheld."""

    covariate: str
    is_share: bool = False
    exposed: float | None = None
    comparator: float | None = None
    smd: float | None = None  # also None where neither arm varies, and they differ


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

    def balance(self, terms: Sequence[Term], exposed: Mask) -> list[Balance]:
        """A covariate is shown whole or not at all, since its categories add up."""
        rows = []
        for covariate, grouped in groupby(terms, lambda term: term.covariate):
            group = list(grouped)
            if any(self._reveals([t.among(arm) for t in group]) for arm in (exposed, ~exposed)):
                rows.append(Balance(covariate))
            else:
                rows += [_compared(term, exposed) for term in group]
        return rows

    def _reveals(self, terms: Sequence[Term]) -> bool:
        """A mean, like a percentage, gives away how few differ from the usual value."""
        size = len(terms[0].values)
        in_no_category = size - sum(int(term.values.sum()) for term in terms if term.is_share)
        unusual = [int(term.unusual().sum()) for term in terms]
        is_unknown = not all(term.known().any() for term in terms)
        return is_unknown or self.is_small(size, in_no_category, *unusual)


def _compared(term: Term, exposed: Mask) -> Balance:
    first, second = (term.values[arm & term.known()] for arm in (exposed, ~exposed))
    difference, spread = first.mean() - second.mean(), np.sqrt((first.var() + second.var()) / 2)
    smd = round(float(difference / spread), 2) + 0.0 if spread else None if difference else 0.0
    scale = 100 if term.is_share else 1
    of_exposed, of_others = (round(float(arm.mean()) * scale, 1) for arm in (first, second))
    return Balance(term.label, term.is_share, of_exposed, of_others, smd)
