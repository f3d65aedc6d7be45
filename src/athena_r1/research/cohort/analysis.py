"""Runs a study. Rows of patients end here: what leaves is `Findings`."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from itertools import permutations

import numpy as np

from athena_r1.core.errors import InputError
from athena_r1.research.cohort import diagnostics, estimation
from athena_r1.research.cohort.cohorts import build_cohort, outcome_days, per_patient
from athena_r1.research.cohort.concepts import ExpandedSet, expand, named_concepts
from athena_r1.research.cohort.covariates import Term, load_covariates, terms_of
from athena_r1.research.cohort.disclosure import Disclosure
from athena_r1.research.cohort.estimation import NoEstimateError
from athena_r1.research.cohort.history import is_simulated, load_history
from athena_r1.research.cohort.patients import Patients
from athena_r1.research.cohort.records import Records
from athena_r1.research.cohort.results import ComparisonResult, Findings, Result
from athena_r1.research.cohort.study import (
    UNEXPOSED,
    Comparison,
    ConceptSet,
    Outcome,
    Role,
    Study,
)


def study_of_ids(records: Records, exposure: int, comparator: int | None, outcome: int) -> Study:
    """Everyone exposed, followed for as long as they are observed."""
    ids = [id for id in (exposure, comparator, outcome) if id is not None]
    if len(set(ids)) < len(ids):
        raise InputError("--exposure, --comparator and --outcome must be different concepts.")
    names = {id: str(concept) for id, concept in named_concepts(records, ids).items()}
    comparison = Comparison(
        exposure=names[exposure],
        comparator=UNEXPOSED if comparator is None else names[comparator],
        outcomes=[Outcome(name=names[outcome])],
    )
    return Study(
        washout_days=0 if comparator is None else None,
        follow_up_days=None,
        comparisons=[comparison],
        concept_sets={name: ConceptSet(concepts=[id]) for id, name in names.items()},
    )


def run_study(
    records: Records, study: Study, on_step: Callable[[str], None] = lambda step: None
) -> Findings:
    on_step("Reading the records")
    sets = expand(records, study.used_sets())
    _require_drugs(study, sets)
    remarks = load_history(records, sets)
    disclosure = Disclosure(study.min_cell)
    analysis = _Analysis(records, study, sets, load_covariates(records, study), disclosure)
    comparisons = []
    for comparison in study.comparisons:
        on_step(f"Comparing {comparison.exposure} with {comparison.comparator}")
        comparisons.append(analysis.compare(comparison))
    disclosure.withhold_steps(comparisons)
    hypotheses = [result for compared in comparisons for result in compared.hypotheses]
    for result, p in zip(hypotheses, estimation.holm([r.p_value for r in hypotheses]), strict=True):
        result.p_holm = p
    return Findings(study, sets, comparisons, [*remarks, *records.remarks()], is_simulated(records))


def _require_drugs(study: Study, sets: Mapping[str, ExpandedSet]) -> None:
    for name in (name for comparison in study.comparisons for name in comparison.drugs()):
        if others := [concept for concept in sets[name].named if concept.domain != "Drug"]:
            raise InputError(f"{others[0]} is not a drug, so it is no exposure or comparator.")
    for comparison in study.comparisons:
        for whole, part in permutations(comparison.drugs(), 2):
            if sets[whole].holds(sets[part]):
                raise InputError(
                    f"{whole} includes {part}, so nobody could start the one without the other. "
                    "In a study file, put its id under the wider set's `exclude`."
                )


@dataclass(frozen=True)
class _Analysis:
    records: Records
    study: Study
    sets: Mapping[str, ExpandedSet]
    lacking: dict[str, str]
    disclosure: Disclosure

    def compare(self, comparison: Comparison) -> ComparisonResult:
        compared = ComparisonResult(comparison, build_cohort(self.records, self.study, comparison))
        compared.warnings += diagnostics.overlap_warnings(comparison, self.sets)
        cohort = self._cohort(comparison)
        for role, outcome in comparison.analyses():
            patients = cohort.at_risk_of(outcome_days(self.records, outcome.name).to_numpy())
            if not compared.balance and all(arm.any() for arm in patients.arms):
                compared.balance = self.disclosure.balance(patients.terms, patients.exposed)
                compared.balance_outcome = outcome.name
                compared.warnings += diagnostics.balance_warnings(patients, self.disclosure)
            compared.results.append(self._analyse(role, outcome, patients, cohort))
        self.disclosure.withhold_sizes(compared)
        compared.warnings += diagnostics.control_warnings(compared.results)
        return compared

    def _cohort(self, comparison: Comparison) -> Patients:
        """Everyone in the comparison, before any outcome is looked at."""
        described = dict.fromkeys([*self.study.covariates, "index_year"])
        covariates = [name for name in described if name not in self.lacking]
        terms = terms_of(self.records, covariates, self.study.lookback_days)
        cohort = per_patient(
            self.records, "exposed, epoch(index_date) / 86400, days::DOUBLE, switch_day::DOUBLE"
        )
        exposed, index_day, days, switch_day = (cohort[column].to_numpy() for column in cohort)
        no_outcome = np.full(len(days), np.nan)
        is_unexposed = comparison.comparator == UNEXPOSED
        return Patients(exposed, index_day, days, no_outcome, switch_day, terms, is_unexposed)

    def _analyse(
        self, role: Role, outcome: Outcome, patients: Patients, cohort: Patients
    ) -> Result:
        sizes = [int(arm.sum()) for arm in patients.arms]
        events = [int(patients.event[arm].sum()) for arm in patients.arms]
        result = Result(
            role,
            outcome.name,
            outcome.label,
            outcome.evidence,
            exposed_n=self.disclosure.count(sizes[0]),
            exposed_events=self.disclosure.part(events[0], sizes[0]),
            comparator_n=self.disclosure.count(sizes[1]),
            comparator_events=self.disclosure.part(events[1], sizes[1]),
            not_adjusted_for=dict(self.lacking),
        )
        try:
            followed = [int((arm & ~patients.censored).sum()) for arm in patients.arms]
            self._require_four_cells(followed, events)
            self._estimate(result, patients, cohort)
        except NoEstimateError as error:
            result.reason = str(error)
        return result

    def _require_four_cells(self, sizes: list[int], events: list[int]) -> None:
        others = [size - count for size, count in zip(sizes, events, strict=True)]
        if arms := _arms_with_none(*sizes):
            raise NoEstimateError(f"Empty cohort: no patient is left in {arms}.")
        if not self.disclosure.is_small(*sizes):
            if arms := _arms_with_none(*events):
                raise NoEstimateError(f"Zero events in {arms}.")
            if arms := _arms_with_none(*others):
                raise NoEstimateError(f"Separation: nobody in {arms} is free of the outcome.")
        if self.disclosure.is_small(*events, *others):
            raise NoEstimateError(
                f"Suppressed: a count is below {self.disclosure.min_cell}, and an odds ratio would "
                "give it away."
            )

    def _estimate(self, result: Result, patients: Patients, cohort: Patients) -> None:
        followed, weights = ~patients.censored, patients.weights()
        exposed, event = patients.exposed[followed], patients.event[followed]
        crude = estimation.crude(exposed, event, weights)
        result.crude_or, result.crude_interval = crude.odds_ratio, crude.interval
        result.exposed_mean_days, result.comparator_mean_days = (
            round(float(np.mean(patients.days[arm]))) for arm in patients.arms
        )
        result.warnings += diagnostics.follow_up_warnings(patients, self.study, self.disclosure)
        result.warnings += diagnostics.switch_warnings(patients, cohort, self.disclosure)
        wanted = [t.among(followed) for t in patients.terms if t.covariate in self.study.covariates]
        terms = estimation.usable_terms(wanted, event)
        used = list(dict.fromkeys(term.covariate for term in terms))
        for name in self.study.covariates:
            if name not in used:
                result.not_adjusted_for.setdefault(name, _why_unused(name, wanted))
        fit = estimation.adjusted(exposed, event, terms, weights)
        result.adjusted_or, result.interval = fit.odds_ratio, fit.interval
        result.p_value, result.adjusted_for = fit.p_value, used
        result.warnings += diagnostics.covariate_warnings(wanted, used, self.study, self.disclosure)
        result.warnings += diagnostics.model_warnings(event, len(terms), weights)


def _arms_with_none(exposed: int, comparator: int) -> str | None:
    if exposed:
        return None if comparator else "the comparator arm"
    return "the exposed arm" if comparator else "either arm"


def _why_unused(covariate: str, terms: list[Term]) -> str:
    if any(t.covariate == covariate and t.marks_unknown and t.values.all() for t in terms):
        return "nobody has a value of it before the index date"
    return "it hardly varies, or repeats another"
