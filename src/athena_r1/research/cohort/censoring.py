"""Weights by which the comparators who stay off the drug stand in for those who start it.

Keeping the starters would count events on the drug as unexposed. Merely dropping them would keep
the early events of would-be starters and lose their quiet time. So each of the others is weighted
by one over their chance of not having started by the day on which their outcome was settled.
That chance runs in calendar time, since a dealt index date means nothing to a prescriber.
"""

import warnings
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from statsmodels.genmod.families import Poisson
from statsmodels.genmod.generalized_linear_model import GLM

from athena_r1.research.cohort.covariates import Mask, Numbers, Term
from athena_r1.research.cohort.estimation import EVENTS_PER_TERM, standardised, usable_terms

_ROUNDS = 2  # of fitting the hazard's level and its covariates in turn, which tends to Cox's model


def censoring_weights(
    started: Mask, entry: Numbers, last: Numbers, terms: Sequence[Term]
) -> Numbers:
    """0 for those who started. A start counts after the day `entry`, and up to the day `last`."""
    spans = (np.array([entry, last]) - entry.min()).astype(np.intp)
    hazard = _cumulative_hazard(started, spans, np.ones(len(started)))
    at_risk = hazard > 0
    terms = usable_terms([term.among(at_risk) for term in terms], started[at_risk])
    if terms and started.sum() >= EVENTS_PER_TERM * len(terms):
        design = np.column_stack([np.ones(at_risk.sum()), *map(standardised, terms)])
        relative = np.ones(len(started))
        for _ in range(_ROUNDS):
            baseline = (hazard / relative)[at_risk]
            relative[at_risk] = _relative_hazards(started[at_risk], design, baseline)
            hazard = _cumulative_hazard(started, spans, relative)
    return np.exp(hazard, where=~started, out=np.zeros(len(started)))


def _cumulative_hazard(started: Mask, spans: NDArray[np.intp], relative: Numbers) -> Numbers:
    """Each patient's, over their span. Where all are alike, it is Kaplan and Meier's."""
    entry, last = spans
    size = last.max() + 1

    def at_risk_on(days: NDArray[np.intp], values: Numbers | None) -> Numbers:
        ending = np.bincount(last, values, size) - np.bincount(entry, values, size)
        return np.cumsum(ending[::-1], dtype=float)[::-1][days]

    days, starts = np.unique(last[started], return_counts=True)
    left, daily = at_risk_on(days, None), np.zeros(size)
    staying = np.maximum(left - starts, 0.5)  # keeps the hazard finite if the last ones all start
    daily[days] = np.log(left / staying) * left / at_risk_on(days, relative)
    cumulative = np.cumsum(daily)
    return np.asarray((cumulative[last] - cumulative[entry]) * relative)


def _relative_hazards(started: Mask, design: Numbers, baseline: Numbers) -> Numbers:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # a group in which nobody starts rightly gets no hazard
        fit = GLM(started * 1.0, design, Poisson(), exposure=baseline, hasconst=True).fit()
    return np.asarray(np.exp(design @ fit.params))
