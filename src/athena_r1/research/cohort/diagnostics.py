"""Reasons to distrust an estimate."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from athena_r1.research.cohort.covariates import Mask, Numbers, Term
from athena_r1.research.cohort.disclosure import Balance, Disclosure
from athena_r1.research.cohort.results import Result
from athena_r1.research.cohort.study import Study

_UNEQUAL_FOLLOW_UP = 0.05  # an odds ratio is biased by about as much
_MANY_SWITCH = 0.1
_EVENTS_PER_TERM = 10
_POOR_OVERLAP = 0.5  # standardised mean difference


@dataclass(frozen=True)
class Patients:
    """Those analysed for one outcome. Days count from the index date."""

    exposed: Mask
    days: Numbers  # of follow-up
    outcome_day: Numbers  # NaN without one
    switch_day: Numbers  # of the first record of the other arm's drug
    terms: list[Term]

    @property
    def event(self) -> Mask:
        return self.outcome_day <= self.days

    @property
    def arms(self) -> tuple[Mask, Mask]:
        return self.exposed, ~self.exposed


def follow_up_warnings(patients: Patients, study: Study, disclosure: Disclosure) -> Iterator[str]:
    """For patients none of whose four cells is small."""
    total = len(patients.days)
    if unobserved := int((patients.days == 0).sum()):
        count = disclosure.part(unobserved, total)
        yield (
            f"{f'{count:,}' if count else 'Some'} patients are not observed after their index "
            "date, and count as having no event. Any washout, even of 0 days, leaves them out."
        )
    first, second = (patients.days[arm].mean() for arm in patients.arms)
    is_unequal = abs(first / second - 1) > _UNEQUAL_FOLLOW_UP
    if is_unequal or study.follow_up_days is None:
        at_risk = np.fmin(patients.days, patients.outcome_day)
        rates = [patients.event[arm].sum() / at_risk[arm].sum() for arm in patients.arms]
        yield (
            f"Follow-up {'is unequal' if is_unequal else 'has no fixed length'}: {first:,.0f} days "
            f"on average if exposed, against {second:,.0f}. An odds ratio ignores time. The crude "
            f"rate ratio, which does not, is {rates[0] / rates[1]:.2f}. Try a shorter follow-up."
        )
    for name, arm in zip(("exposed", "comparators"), patients.arms, strict=True):
        switched, size = int((patients.switch_day <= patients.days)[arm].sum()), int(arm.sum())
        if switched > _MANY_SWITCH * size and disclosure.part(switched, size):
            yield (
                f"{switched / size:.0%} of the {name} start the other arm's drug during follow-up. "
                "They stay in their arm, which draws the odds ratio towards 1."
            )


def model_warnings(event: Mask, terms: int) -> Iterator[str]:
    if min(event.sum(), (~event).sum()) < _EVENTS_PER_TERM * (terms + 1):
        yield f"With under {_EVENTS_PER_TERM} events for each term, the estimate is fragile."


def balance_warnings(balance: Sequence[Balance]) -> Iterator[str]:
    shown = [row for row in balance if row.exposed is not None]
    if apart := [r.covariate for r in shown if r.smd is None or abs(r.smd) > _POOR_OVERLAP]:
        yield f"The arms differ so much that adjustment may not suffice: {'; '.join(apart)}."


def control_warnings(results: Sequence[Result]) -> Iterator[str]:
    for role, kind in (("negative_control", "negative"), ("positive_control", "positive")):
        controls = [result for result in results if result.role == role]
        if not controls:
            yield f"No {kind} control was run."
        for control in controls:
            name = f"The {kind} control {control.outcome}"
            if control.interval is None:
                yield f"{name} gave no estimate, so it checks nothing."
            elif kind == "negative" and not control.interval[0] <= 1 <= control.interval[1]:
                yield (
                    f"{name} FAILED: its interval excludes 1. That happens by chance once in 20; "
                    "otherwise bias remains in these estimates."
                )
            elif kind == "positive" and control.interval[0] <= 1:
                yield f"{name} FAILED: its known effect did not show, so others may be missed too."
