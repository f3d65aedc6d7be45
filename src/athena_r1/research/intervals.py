"""The interval of a share."""

from math import sqrt
from statistics import NormalDist

Z95 = NormalDist().inv_cdf(0.975)


def wilson(share: float, n: float, quantile: float = Z95) -> list[float]:
    """The score interval, which holds for small samples and near 0 and 1."""
    centre = share * n + quantile**2 / 2
    spread = quantile * sqrt(share * (1 - share) * n + quantile**2 / 4)
    low, high = ((centre + sign * spread) / (n + quantile**2) for sign in (-1, 1))
    return [0.0 if share == 0 else low, 1.0 if share == 1 else high]
