"""The logarithmic axis of the forest plot. The page draws its own, so that it fits a phone."""

import math
from dataclasses import dataclass
from typing import Self

from athena_r1.research.cohort.results import Findings

TICKS = (0.01, 0.1, 0.25, 0.5, 1, 2, 4, 10, 100)
LEAST_RANGE = (0.5, 2)
_MARGIN = 5  # per cent of the width
_NARROWEST_STEP = 9  # per cent between two ticks, so that their figures fit on a phone


@dataclass(frozen=True)
class Scale:
    low: float
    high: float

    @classmethod
    def of(cls, findings: Findings) -> Self:
        results = [result for compared in findings.comparisons for result in compared.results]
        ratios = [end for result in results for end in result.interval or ()]
        ratios += [*LEAST_RANGE, *(result.crude_or for result in results if result.crude_or)]
        return cls(min(ratios), max(ratios))

    def at(self, ratio: float) -> float:
        """In per cent of the width."""
        share = math.log(ratio / self.low) / math.log(self.high / self.low)
        return round(_MARGIN + share * (100 - 2 * _MARGIN), 1)

    def ticks(self) -> list[float]:
        kept: list[float] = []
        for tick in sorted(TICKS, key=lambda tick: abs(math.log(tick))):
            has_room = all(abs(self.at(tick) - self.at(one)) >= _NARROWEST_STEP for one in kept)
            if has_room and self.low <= tick <= self.high:
                kept.append(tick)
        return sorted(kept)
