"""Runs a study. Rows of patients end here: what leaves is `Findings`."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from athena_r1.core.errors import InputError
from athena_r1.research.cohort import diagnostics, estimation
from athena_r1.research.cohort.cohorts import Step, build_cohort, outcome_days, per_patient
from athena_r1.research.cohort.concepts import Expanded, expand, named_concepts
from athena_r1.research.cohort.covariates import load_covariates, terms_of
from athena_r1.research.cohort.diagnostics import Patients
from athena_r1.research.cohort.disclosure import Disclosure
from athena_r1.research.cohort.estimation import NoEstimateError
from athena_r1.research.cohort.history import is_simulated, load_history
from athena_r1.research.cohort.records import Records
from athena_r1.research.cohort.results import Compared, Findings, Result
from athena_r1.research.cohort.study import (
    UNEXPOSED,
    Comparison,
    ConceptSet,
    Outcome,
    Role,
    Study,
)

_ARMS = ("exposed", "comparator")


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
    analyst = _Analyst(records, study, load_covariates(records, study), Disclosure(study.min_cell))
    comparisons = []
    for comparison in study.comparisons:
        on_step(f"Comparing {comparison.exposure} with {comparison.comparator}")
        comparisons.append(analyst.compare(comparison))
    analyst.withhold_steps(comparisons)
    hypotheses = [result for compared in comparisons for result in compared.hypotheses]
    for result, p in zip(hypotheses, estimation.holm([r.p_value for r in hypotheses]), strict=True):
        result.p_holm = p
    return Findings(study, sets, comparisons, remarks, is_simulated(records))


def _require_drugs(study: Study, sets: Mapping[str, Expanded]) -> None:
    for name in (name for comparison in study.comparisons for name in comparison.drugs()):
        if others := [concept for concept in sets[name].named if concept.domain != "Drug"]:
            raise InputError(f"{others[0]} is not a drug, so it is no exposure or comparator.")


@dataclass(frozen=True)
class _Analyst:
    records: Records
    study: Study
    lacking: dict[str, str]
    disclosure: Disclosure

    def compare(self, comparison: Comparison) -> Compared:
        compared = Compared(
            comparison, build_cohort(self.records, self.study, comparison), [], [], []
        )
        for role, outcome, patients in self._populations(comparison):
            if not compared.results and all(arm.any() for arm in patients.arms):
                compared.balance = self.disclosure.balance(patients.terms, patients.exposed)
            compared.results.append(self._analyse(role, outcome, patients))
        self._withhold_sizes(compared)
        compared.warnings += diagnostics.control_warnings(compared.results)
        compared.warnings += diagnostics.balance_warnings(compared.balance)
        return compared

    def withhold_steps(self, comparisons: list[Compared]) -> None:
        """Comparisons can share their first steps, so what one withholds, all do."""
        hidden: set[int] = set()
        for compared in comparisons:
            for arm in _ARMS:
                steps = [getattr(step, arm) for step in compared.attrition]
                sizes = [getattr(result, f"{arm}_n") or 0 for result in compared.results]
                hidden |= self.disclosure.hidden_steps(steps, sizes)
        for compared in comparisons:
            compared.attrition = [
                Step(s.criterion, *(None if n in hidden else n for n in (s.exposed, s.comparator)))
                for s in compared.attrition
            ]

    def _withhold_sizes(self, compared: Compared) -> None:
        for arm in _ARMS:
            sized = [(r, size) for r in compared.results if (size := getattr(r, f"{arm}_n"))]
            cohort = getattr(compared.attrition[-1], arm)
            hidden = self.disclosure.hidden_sizes(cohort, [size for _, size in sized])
            for result in (result for result, size in sized if size in hidden):
                for figure in (f"{arm}_n", f"{arm}_events", "crude_or", "crude_interval"):
                    setattr(result, figure, None)

    def _populations(self, comparison: Comparison) -> Iterator[tuple[Role, Outcome, Patients]]:
        covariates = [name for name in self.study.covariates if name not in self.lacking]
        terms = terms_of(self.records, covariates, self.study.lookback_days)
        cohort = per_patient(self.records, "exposed, days::DOUBLE, switch_day::DOUBLE")
        exposed, days, switch_day = (cohort[column].to_numpy() for column in cohort)
        for role, outcome in comparison.analyses():
            day = outcome_days(self.records, outcome.name).to_numpy()
            kept = ~(day <= 0)
            among = [term.among(kept) for term in terms]
            yield (
                role,
                outcome,
                Patients(exposed[kept], days[kept], day[kept], switch_day[kept], among),
            )

    def _analyse(self, role: Role, outcome: Outcome, patients: Patients) -> Result:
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
            self._require_four_cells(sizes, events)
            self._estimate(result, patients)
        except NoEstimateError as error:
            result.reason = str(error)
        return result

    def _require_four_cells(self, sizes: list[int], events: list[int]) -> None:
        def arms_where(*holds: bool) -> str:
            named = [arm for arm, held in zip(_ARMS, holds, strict=True) if held]
            return f"the {named[0]} arm" if len(named) == 1 else "either arm" * len(named[:1])

        others = [size - count for size, count in zip(sizes, events, strict=True)]
        if arms := arms_where(*(size == 0 for size in sizes)):
            raise NoEstimateError(f"Empty cohort: no patient is left in {arms}.")
        if not self.disclosure.is_small(*sizes):
            if arms := arms_where(*(count == 0 for count in events)):
                raise NoEstimateError(f"Zero events in {arms}.")
            if arms := arms_where(*(count == 0 for count in others)):
                raise NoEstimateError(f"Separation: nobody in {arms} is free of the outcome.")
        if self.disclosure.is_small(*events, *others):
            raise NoEstimateError(
                f"Suppressed: a count is below {self.disclosure.min_cell}, and an odds ratio would "
                "give it away."
            )

    def _estimate(self, result: Result, patients: Patients) -> None:
        exposed, event = patients.exposed, patients.event
        crude = estimation.crude(exposed, event)
        result.crude_or, result.crude_interval = crude.odds_ratio, crude.interval
        result.exposed_days, result.comparator_days = (
            round(float(np.mean(patients.days[arm]))) for arm in patients.arms
        )
        result.warnings += diagnostics.follow_up_warnings(patients, self.study, self.disclosure)
        terms = estimation.usable_terms(patients.terms, event)
        used = {term.covariate for term in terms}
        for name in self.study.covariates:
            if name not in used:
                result.not_adjusted_for.setdefault(name, "it hardly varies, or repeats another")
        fit = estimation.adjusted(exposed, event, terms)
        result.adjusted_or, result.interval = fit.odds_ratio, fit.interval
        result.p_value = fit.p_value
        result.adjusted_for = [name for name in self.study.covariates if name in used]
        result.warnings += diagnostics.model_warnings(event, len(terms))
