"""Reasons to distrust an estimate."""

from collections.abc import Iterator, Mapping, Sequence

from athena_r1.research.cohort.concepts import ExpandedSet
from athena_r1.research.cohort.covariates import Mask, Numbers, Term
from athena_r1.research.cohort.disclosure import Disclosure
from athena_r1.research.cohort.estimation import EVENTS_PER_TERM
from athena_r1.research.cohort.patients import Patients
from athena_r1.research.cohort.results import Result
from athena_r1.research.cohort.study import Comparison, Study

_UNEQUAL_FOLLOW_UP = 0.05  # an odds ratio is biased by about as much
_MANY_SWITCH = 0.1
_MANY_UNKNOWN = 0.2
_HEAVY_WEIGHT = 20
_POOR_OVERLAP = 0.5  # standardised mean difference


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
        at_risk = patients.days_at_risk
        rates = [patients.event[arm].sum() / at_risk[arm].sum() for arm in patients.arms]
        yield (
            f"Follow-up {'is unequal' if is_unequal else 'has no fixed length'}: {first:,.0f} days "
            f"on average if exposed, against {second:,.0f}. An odds ratio ignores time. The crude "
            f"rate ratio, which does not, is {rates[0] / rates[1]:.2f}. Try a shorter follow-up."
        )


def switch_warnings(patients: Patients, cohort: Patients, disclosure: Disclosure) -> Iterator[str]:
    """The share of the unexposed is the whole cohort's, so that all outcomes share one warning."""
    if patients.against_unexposed:
        if patients.censored.any():
            yield (
                f"{_share(cohort.censored[~cohort.exposed], disclosure)} of the unexposed "
                "start the drug during follow-up, which ends it. The rest are weighted to stand "
                "for them, so the odds ratios do not follow from the counts. That holds only if "
                "nothing but the covariates links starting the drug to the outcome."
            )
        return
    for name, arm in zip(("exposed", "comparators"), patients.arms, strict=True):
        switched, size = int((patients.switch_day <= patients.days)[arm].sum()), int(arm.sum())
        if switched > _MANY_SWITCH * size and disclosure.part(switched, size):
            yield (
                f"{switched / size:.0%} of the {name} start the other arm's drug during follow-up. "
                "They stay in their arm, which draws the odds ratio towards 1."
            )


def model_warnings(event: Mask, terms: int, weights: Numbers | None) -> Iterator[str]:
    if min(event.sum(), (~event).sum()) < EVENTS_PER_TERM * (terms + 1):
        yield f"With under {EVENTS_PER_TERM} events for each term, the estimate is fragile."
    if weights is not None and weights.max() > _HEAVY_WEIGHT:
        yield (
            f"So few stay off the drug that some stand for over {_HEAVY_WEIGHT} patients, and the "
            "estimate is fragile. Try a shorter follow-up, or another drug as the comparator."
        )


def covariate_warnings(
    terms: Sequence[Term], used: Sequence[str], study: Study, disclosure: Disclosure
) -> Iterator[str]:
    """`used` are the covariates that were adjusted for."""
    for term in terms:
        if term.marks_unknown and term.covariate in used and term.values.mean() > _MANY_UNKNOWN:
            yield (
                f"{_share(term.values > 0, disclosure)} of the patients have no value of "
                f"{term.covariate} before the index date, so it is only partly adjusted for."
            )
    counted = [name for name in used if name == "utilisation" or name in study.concept_sets]
    if counted and (study.washout_days or 0) < study.lookback_days:
        yield (
            f"The washout is shorter than the {study.lookback_days} days in which "
            f"{', '.join(counted)} is counted, so it is undercounted in the newly observed."
        )


def balance_warnings(patients: Patients, disclosure: Disclosure) -> Iterator[str]:
    """Rows that are withheld count too, since only their names are given."""
    if disclosure.is_small(*(int(arm.sum()) for arm in patients.arms)):
        return
    rows = Disclosure(min_cell=1).balance(patients.terms, patients.exposed)
    known = [row for row in rows if row.exposed is not None]
    if apart := [r.covariate for r in known if r.smd is None or abs(r.smd) > _POOR_OVERLAP]:
        yield f"The arms differ so much that adjustment may not suffice: {'; '.join(apart)}."


def overlap_warnings(comparison: Comparison, sets: Mapping[str, ExpandedSet]) -> Iterator[str]:
    for role, outcome in comparison.analyses():
        own = sets[outcome.name]
        for name in comparison.profile:
            if own.holds(sets[name]):
                yield f"{outcome.name} includes {name}, so everyone in the profile had it before."
        if role != "hypothesis":
            for name in (hypothesis.name for hypothesis in comparison.outcomes):
                if own.holds(sets[name]) or sets[name].holds(own):
                    yield f"The control {outcome.name} overlaps {name}, so it is no check on it."


def control_warnings(results: Sequence[Result]) -> Iterator[str]:
    for role, kind in (("negative_control", "negative"), ("positive_control", "positive")):
        controls = [result for result in results if result.role == role]
        if not controls:
            yield f"No {kind} control was run."
        for control in controls:
            name = f"The {kind} control {control.outcome}"
            if control.interval is None:
                yield f"{name} gave no estimate, so it checks nothing."
            elif control.is_failed_control and kind == "negative":
                yield (
                    f"{name} FAILED: its interval excludes 1. That happens by chance once in 20; "
                    "otherwise bias remains in these estimates."
                )
            elif control.is_failed_control:
                yield f"{name} FAILED: its known effect did not show, so others may be missed too."


def _share(members: Mask, disclosure: Disclosure) -> str:
    if disclosure.part(int(members.sum()), len(members)) is None:
        return "Some"
    share = members.mean()
    return "Under 1%" if share < 0.01 else f"{share:.0%}"
