"""Preferences and scores by criterion. Intervals treat the rater as the unit; the tests do not."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from scipy import stats

from athena_r1.research.intervals import wilson
from athena_r1.research.rating.rubric import CRITERIA, SCALE, Rating

MIN_RATERS = 5  # with fewer, resampling them says too little of how raters differ
_RESAMPLES = 10_000
_UPPER = 0.975

Interval = tuple[float, float]


@dataclass(frozen=True)
class Estimate:
    value: float | None = None
    interval: Interval | None = None  # 95 %


@dataclass(frozen=True)
class Scores:
    mean: float | None
    sd: float | None


@dataclass(frozen=True)
class Outcome:
    """One criterion, from the side of the system under study."""

    raters: int
    wins: int
    ties: int
    losses: int
    cannot_judge: int
    preferred: Estimate  # wins, of all that were judged
    preferred_of_decided: Estimate  # wins, without the ties
    sign_p: float | None
    scores: Scores
    other_scores: Scores
    difference: Estimate
    wilcoxon_p: float | None


@dataclass(frozen=True)
class Comparison:
    system: str
    against: list[str]
    n: int
    raters: int
    criteria: dict[str, Outcome]


def comparisons(ratings: Sequence[Rating], systems: Sequence[str]) -> list[Comparison]:
    """The first system against all the others together, then against each if there are several."""
    system, *others = systems
    groups = [others, *([other] for other in others)] if len(others) > 1 else [others]
    return [
        _comparison([r for r in ratings if r.against(system) in group], system, group)
        for group in groups
    ]


def share(raters: Sequence[str], hits: Sequence[bool]) -> Estimate:
    """Wilson's interval, on as many independent ratings as the bootstrap finds these to be worth.

    Percentiles of the bootstrap itself are too narrow for few raters, and have no width at 100 %.
    """
    if not hits:
        return Estimate()
    value, clusters = float(np.mean(hits)), len(set(raters))
    if clusters < MIN_RATERS:
        return Estimate(value)
    spread, variance = value * (1 - value), _variance_by_rater(raters, hits)
    # Where all agree, nothing shows that a rater's second rating adds to the first.
    worth = spread / max(variance, spread / len(hits)) if spread else clusters
    low, high = wilson(value, worth, _t(raters))
    return Estimate(value, (low, high))


def mean_difference(raters: Sequence[str], differences: Sequence[int]) -> Estimate:
    if not differences:
        return Estimate()
    value = float(np.mean(differences))
    if len(set(raters)) < MIN_RATERS or len(set(differences)) == 1:
        return Estimate(value)
    if_independent = float(np.var(differences, ddof=1)) / len(differences)
    half = _t(raters) * math.sqrt(max(_variance_by_rater(raters, differences), if_independent))
    most = float(SCALE[-1] - SCALE[0])
    return Estimate(value, (max(-most, value - half), min(most, value + half)))


def _comparison(ratings: Sequence[Rating], system: str, against: list[str]) -> Comparison:
    outcomes = {criterion: _outcome(ratings, criterion, system) for criterion in CRITERIA}
    return Comparison(system, against, len(ratings), len({r.rater for r in ratings}), outcomes)


def _outcome(ratings: Sequence[Rating], criterion: str, system: str) -> Outcome:
    judged = [(r, verdict) for r in ratings if (verdict := r.verdicts.get(criterion))]
    raters = [rating.rater for rating, _ in judged]
    winners = [rating.winner(verdict) for rating, verdict in judged]
    deciders = [rater for rater, winner in zip(raters, winners, strict=True) if winner]
    won = [winner == system for winner in winners if winner]
    pairs = [rating.scores(verdict, system) for rating, verdict in judged]
    differences = [own - other for own, other in pairs]
    return Outcome(
        raters=len(set(raters)),
        wins=sum(won),
        ties=len(judged) - len(won),
        losses=len(won) - sum(won),
        cannot_judge=len(ratings) - len(judged),
        preferred=share(raters, [winner == system for winner in winners]),
        preferred_of_decided=share(deciders, won),
        sign_p=float(stats.binomtest(sum(won), len(won)).pvalue) if won else None,
        scores=_scores([own for own, _ in pairs]),
        other_scores=_scores([other for _, other in pairs]),
        difference=mean_difference(raters, differences),
        wilcoxon_p=_wilcoxon([difference for difference in differences if difference]),
    )


def _scores(scores: Sequence[int]) -> Scores:
    mean = float(np.mean(scores)) if scores else None
    return Scores(mean, float(np.std(scores, ddof=1)) if len(scores) > 1 else None)


def _wilcoxon(differences: Sequence[int]) -> float | None:
    return float(stats.wilcoxon(differences).pvalue) if differences else None


def _variance_by_rater(raters: Sequence[str], values: Sequence[float]) -> float:
    """Of the mean, when whole raters are drawn again with replacement."""
    _, rater_of, counts = np.unique(raters, return_inverse=True, return_counts=True)
    sums, clusters = np.bincount(rater_of, weights=values), len(counts)
    totals, sizes = (np.einsum("k,kr", x * 1.0, _times_drawn(clusters)) for x in (sums, counts))
    return float((totals / sizes).var()) * clusters / (clusters - 1)


@lru_cache(maxsize=4)
def _times_drawn(clusters: int) -> NDArray[np.float64]:
    """A row for each rater, and a column for each resample."""
    drawn = np.random.default_rng(0).integers(clusters, size=(_RESAMPLES, clusters))
    times = np.zeros((clusters, _RESAMPLES))
    np.add.at(times, (drawn, np.arange(_RESAMPLES)[:, None]), 1)
    return times


def _t(raters: Sequence[str]) -> float:
    """Where a few raters gave most of the ratings, they count as few (Kish's effective number)."""
    _, counts = np.unique(raters, return_counts=True)
    effective = counts.sum() ** 2 / (counts**2).sum()
    return float(stats.t.ppf(_UPPER, max(effective - 1, 1)))
