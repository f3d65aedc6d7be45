"""Odds ratios, or the reason why there is none."""

import math
import warnings
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from statsmodels.discrete.discrete_model import Logit
from statsmodels.genmod.families import Binomial
from statsmodels.genmod.generalized_linear_model import GLM
from statsmodels.stats.contingency_tables import Table2x2
from statsmodels.stats.multitest import multipletests

from athena_r1.research.cohort.covariates import Mask, Numbers, Term

ALPHA = 0.05
EVENTS_PER_TERM = 10
_ITERATIONS = 30
# Under separation Newton's method adds about one to some log odds at each step, without end.
_CERTAIN_LOG_ODDS = 15
_RUNAWAY_ERROR = 20  # of a standardised coefficient
_REDUNDANT = 1e-7
_RARE_SHARE = 0.1
_EXPECTED_BY_CHANCE = 3  # where fewer are expected, none is seen more than once in 20


class NoEstimateError(Exception):
    """Its message is the reason, for the reader."""


@dataclass(frozen=True)
class Estimate:
    odds_ratio: float
    interval: tuple[float, float]
    p_value: float


def crude(exposed: Mask, event: Mask, weights: Numbers | None = None) -> Estimate:
    """With Woolf's interval, unless weighted. No cell may be empty."""
    if weights is not None:
        return adjusted(exposed, event, [], weights)
    table = Table2x2([[(arm & event).sum(), (arm & ~event).sum()] for arm in (exposed, ~exposed)])
    low, high = map(float, table.oddsratio_confint(ALPHA))
    return Estimate(float(table.oddsratio), (low, high), float(table.oddsratio_pvalue()))


def usable_terms(terms: Sequence[Term], event: Mask) -> list[Term]:
    """Those that can be estimated, and say something that the earlier ones do not."""
    kept: list[Term] = []
    basis: list[Numbers] = []
    for term in terms:
        if term.is_reference or _is_too_rare(term, event):
            continue
        rest = _residual(standardised(term), basis)
        if rest.var() > _REDUNDANT:
            kept.append(term)
            basis.append(rest / rest.std())
    return kept


def adjusted(
    exposed: Mask, event: Mask, terms: Sequence[Term], weights: Numbers | None = None
) -> Estimate:
    """Maximum likelihood, with Wald's interval: if weighted, from the sandwich variance."""
    design = np.column_stack([np.ones(len(event)), exposed, *map(standardised, terms)])
    if np.linalg.matrix_rank(design.T @ design, tol=_REDUNDANT * 10) < design.shape[1]:
        raise NoEstimateError("Separation: the covariates tell exactly who took which drug.")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # what they warn of is examined below
        try:
            fit = Logit(event * 1.0, design, check_rank=False).fit(maxiter=_ITERATIONS, disp=False)
        except np.linalg.LinAlgError:
            raise NoEstimateError(_separation([])) from None
        errors = fit.bse
    is_runaway = ~(errors < _RUNAWAY_ERROR)
    if not fit.mle_retvals["converged"] or is_runaway.any():
        if np.abs(design @ fit.params).max() < _CERTAIN_LOG_ODDS:
            raise NoEstimateError("The regression did not converge.")
        suspects = [term.covariate for term, bad in zip(terms, is_runaway[2:], strict=True) if bad]
        raise NoEstimateError(_separation(suspects))
    # Weights neither make nor mend separation, and a sandwich variance would hide it.
    if weights is not None:
        model = GLM(event * 1.0, design, Binomial(), var_weights=weights, hasconst=True)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            fit = model.fit(start_params=fit.params, cov_type="HC0")
    low, high = map(math.exp, fit.conf_int(ALPHA)[1])
    return Estimate(math.exp(fit.params[1]), (low, high), float(fit.pvalues[1]))


def holm(p_values: Sequence[float | None]) -> list[float | None]:
    """A test that gave no estimate was still planned, so it counts."""
    planned = [1.0 if p is None else p for p in p_values]
    corrected = multipletests(planned, method="holm")[1]
    return [None if p is None else float(c) for p, c in zip(p_values, corrected, strict=True)]


def standardised(term: Term) -> Numbers:
    """An unknown value takes the mean. Another term marks it as unknown."""
    values = np.log1p(term.values) if term.is_count else term.values
    known = values[term.known()]
    if not len(known) or known.min() == known.max():
        return np.zeros(len(values))
    return np.asarray(np.nan_to_num((values - known.mean()) / known.std()))


def _is_too_rare(term: Term, event: Mask) -> bool:
    """A handful who differ from the rest may all fare alike by chance, which is no separation."""
    theirs = event[term.unusual()]
    if len(theirs) > _RARE_SHARE * len(event) or 0 < theirs.sum() < len(theirs):
        return False
    other_fate = ~event if theirs.any() else event
    return bool(len(theirs) * other_fate.mean() < _EXPECTED_BY_CHANCE)


def _separation(covariates: Sequence[str]) -> str:
    named = " or ".join(dict.fromkeys(covariates)) or "a covariate"
    return f"Separation: {named} predicts the outcome perfectly in some patients."


def _residual(column: Numbers, basis: Sequence[Numbers]) -> Numbers:
    for earlier in basis:
        column = column - earlier * (column @ earlier) / len(column)
    return column
