"""The intervals of a share and of a mean."""

from collections.abc import Sequence
from math import sqrt
from statistics import NormalDist, fmean, stdev

Z95 = NormalDist().inv_cdf(0.975)


def wilson(share: float, n: float, quantile: float = Z95) -> list[float]:
    """The score interval, which holds for small samples and near 0 and 1."""
    centre = share * n + quantile**2 / 2
    spread = quantile * sqrt(share * (1 - share) * n + quantile**2 / 4)
    low, high = ((centre + sign * spread) / (n + quantile**2) for sign in (-1, 1))
    return [0.0 if share == 0 else low, 1.0 if share == 1 else high]


def mean_interval(costs: Sequence[float]) -> list[float] | None:
    """By the normal approximation, which is too narrow under about 30 values."""
    if len(costs) < 2:
        return None
    mean, spread = fmean(costs), Z95 * stdev(costs) / sqrt(len(costs))
    return [max(0.0, mean - spread), mean + spread]
