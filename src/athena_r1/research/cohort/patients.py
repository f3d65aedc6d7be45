"""Those analysed for one outcome, as columns. Other days count from the index date."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from athena_r1.research.cohort.censoring import censoring_weights
from athena_r1.research.cohort.covariates import Mask, Numbers, Term


@dataclass(frozen=True)
class Patients:
    exposed: Mask
    index_day: Numbers  # from 1970
    days: Numbers  # of follow-up
    outcome_day: Numbers  # NaN without one
    switch_day: Numbers  # of the first record of the other arm's drug
    terms: list[Term]  # the study's covariates, and the index year
    against_unexposed: bool

    def at_risk_of(self, outcome_day: Numbers) -> "Patients":
        """Those who had not had this outcome by their index date."""
        kept = ~(outcome_day <= 0)
        return Patients(
            self.exposed[kept],
            self.index_day[kept],
            self.days[kept],
            outcome_day[kept],
            self.switch_day[kept],
            [term.among(kept) for term in self.terms],
            self.against_unexposed,
        )

    @property
    def arms(self) -> tuple[Mask, Mask]:
        return self.exposed, ~self.exposed

    @cached_property
    def censored(self) -> Mask:
        """The unexposed who start the drug while their outcome is still open."""
        if not self.against_unexposed:
            return np.zeros_like(self.exposed)
        return self.switch_day < np.fmin(self.days, self.outcome_day)

    @cached_property
    def event(self) -> Mask:
        return (self.outcome_day <= self.days) & ~self.censored

    @cached_property
    def days_at_risk(self) -> Numbers:
        return np.where(self.censored, self.switch_day, np.fmin(self.days, self.outcome_day))

    def weights(self) -> Numbers | None:
        """Of those who are not censored. None where nobody is."""
        if not self.censored.any():
            return None
        weights, arm = np.ones(len(self.days)), ~self.exposed
        censored, entry = self.censored[arm], self.index_day[arm]
        # A start on the very day that settles the outcome censors nobody.
        last = entry + np.where(censored, self.days_at_risk[arm], self.days_at_risk[arm] - 1)
        terms = [term.among(arm) for term in self.terms]
        weights[arm] = censoring_weights(censored, entry, last, terms)
        return weights[~self.censored]
