import math
from random import Random
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize

from athena_r1.core.errors import InputError
from athena_r1.research.cohort import estimation
from athena_r1.research.cohort.analysis import study_of_ids
from athena_r1.research.cohort.covariates import Term
from athena_r1.research.cohort.records import DataLocation, open_records
from athena_r1.research.cohort.simulation import simulate
from athena_r1.research.cohort.study import ConceptSet
from athena_r1.research.cohort.study_file import read_study
from athena_r1.research.cohort.world import World
from support.omop import (
    BAD_BLEED,
    BLEED,
    DRUG,
    FEMALE,
    GOUT,
    INDEX,
    MALE,
    OTHER,
    SPRAIN,
    Omop,
    cells,
    compared_in,
    findings_in,
    study,
)
from support.shared import SHARED, require

START = [(DRUG, INDEX)]
SETS = study().concept_sets | {
    "arthritis": ConceptSet(concepts=[GOUT, SPRAIN]),
    "bad bleed": ConceptSet(concepts=[BAD_BLEED]),
    "class": ConceptSet(concepts=[DRUG, OTHER]),
}


def test_each_criterion_takes_out_its_own_patients(tmp_path):
    gout = [(GOUT, INDEX)]
    omop = Omop().add(50, START, gout)
    omop.add(1, [*START, (OTHER, INDEX)], gout)
    omop.add(2, [*START, (OTHER, 5)], gout)
    omop.add(4, START, gout, born=9999)
    omop.add(8, START, gout, periods=[(0, 200), (202, 900)])
    omop.add(16, START, [(GOUT, INDEX + 1)])
    omop.add(32, START, [*gout, (BLEED, INDEX)])
    omop.add(64, START, gout, periods=[(0, 100), (20, 30), (90, 200), (201, 900)])
    compared = compared_in(omop.write(tmp_path), study({"profile": "gout"}, min_cell=1))
    assert [step.exposed for step in compared.attrition] == [177, 174, 170, 162, 146]
    assert compared.results[0].exposed_n == 114


def test_only_outcomes_in_the_window_and_the_same_observation_period_count(tmp_path):
    omop = Omop().add(1, START, [(BLEED, INDEX + 1)]).add(2, START, [(BLEED, INDEX + 365)])
    omop.add(4, START, [(BLEED, INDEX + 366)])
    omop.add(8, START, [(BLEED, 600)], periods=[(0, 500), (550, 900)])
    omop.add(16, START, [(BLEED, 600)], died=500)
    (result,) = compared_in(omop.write(tmp_path), study(min_cell=1)).results
    assert (result.exposed_events, result.exposed_n) == (3, 31)


@pytest.mark.parametrize("narrowed", [{"descendants": False}, {"exclude": [BAD_BLEED]}])
def test_descendants_can_be_left_out(tmp_path, narrowed):
    planned = study()
    planned.concept_sets["bleed"] = ConceptSet(concepts=[BLEED], **narrowed)
    omop = Omop().arms().add(7, START, [(BLEED, 500)])
    assert cells(compared_in(omop.write(tmp_path), planned).results[0]) == (7, 67, 0, 60)


def test_covariates_come_only_from_before_the_index_date(tmp_path):
    omop = Omop().arms()
    omop.add(
        20,
        START,
        [(GOUT, INDEX - 1), (SPRAIN, INDEX)],
        visits=[INDEX - 366, INDEX - 365, INDEX - 1, INDEX - 1, INDEX, INDEX + 1],
        statuses=[(1, 10), (2, 20), (3, INDEX)],
    )
    omop.add(30, [(OTHER, INDEX)], statuses=[(4, 10)])
    planned = study(covariates=["utilisation", "socioeconomic", "gout", "sprain"])
    balance = compared_in(omop.write(tmp_path), planned).balance
    assert {row.covariate: row.exposed for row in balance} == {
        "Days with a visit": 0.5,
        "Socioeconomic status 2": 25,
        "Socioeconomic status 4": 0,
        "Socioeconomic status unknown": 75,
        "gout": 25,
        "sprain": 0,
        "Index year": 2011,
    }


def test_covariates_that_the_data_lacks_are_named(tmp_path):
    (Omop().arms().write(tmp_path) / "visit_occurrence.csv").unlink()
    (result,) = compared_in(tmp_path).results
    assert result.adjusted_for == ["age", "sex"]
    assert result.not_adjusted_for == {
        "utilisation": "the data has no table visit_occurrence",
        "socioeconomic": "the data holds no value of it",
    }


def test_the_unexposed_gain_no_immortal_time_when_the_outcome_kills(tmp_path):
    random, omop = Random(1), Omop()
    for _ in range(12_000):
        death, start = (1 + int(random.expovariate(1 / mean)) for mean in (1500, 3000))
        end = min(death, 3000)
        omop.add(1, [(DRUG, start)] * (start < end), [(BLEED, death)], periods=[(0, end)])
    (result,) = compared_in(omop.write(tmp_path), study({"comparator": "unexposed"})).results
    assert result.exposed_events > 400
    assert 0.85 < result.crude_or < 1.15


def test_nobody_is_an_unexposed_comparator_on_a_day_when_they_are_not_observed(tmp_path):
    omop = Omop().add(20, START).add(30).add(40, periods=[(0, INDEX - 1)])
    planned = study({"comparator": "unexposed"}, washout_days=None)
    assert cells(compared_in(omop.write(tmp_path), planned).results[0]) == (0, 20, 0, 30)


def test_unequal_follow_up_is_warned_of_with_a_rate_ratio(tmp_path):
    omop = Omop().arms(comparator=(10, 10)).add(50, [(OTHER, INDEX)], periods=[(0, INDEX + 100)])
    (result,) = compared_in(omop.write(tmp_path)).results
    rate_ratio = (20 / (20 * 30 + 40 * 365)) / (10 / (10 * 30 + 50 * 100))
    assert "Follow-up is unequal: 365 days on average if exposed, against 144" in result.warnings[0]
    assert f"is {rate_ratio:.2f}." in result.warnings[0]


@pytest.mark.parametrize(
    ("exposed", "comparator", "reason"),
    [
        ((20, 60), (0, 0), "Empty cohort: no patient is left in the comparator arm."),
        ((0, 0), (0, 0), "Empty cohort: no patient is left in either arm."),
        ((0, 60), (10, 60), "Zero events in the exposed arm."),
        ((60, 60), (10, 60), "Separation: nobody in the exposed arm is free of the outcome."),
    ],
)
def test_an_empty_cell_gives_a_reason_and_no_number(tmp_path, exposed, comparator, reason):
    (result,) = compared_in(Omop().arms(exposed, comparator).write(tmp_path)).results
    assert result.reason == reason
    assert {result.crude_or, result.adjusted_or, result.interval, result.p_holm} == {None}


def test_no_exposed_patient_is_an_empty_cohort_against_the_unexposed_too(tmp_path):
    compared = compared_in(Omop().add(20).write(tmp_path), study({"comparator": "unexposed"}))
    assert compared.results[0].reason.startswith("Empty cohort")


@pytest.mark.parametrize("men_without", [0, 20])
def test_a_covariate_that_separates_gives_a_reason_and_no_number(tmp_path, men_without):
    omop = Omop()
    for drug in (DRUG, OTHER):
        omop.add(20, [(drug, INDEX)], [(BLEED, 500)], sex=MALE)
        omop.add(men_without, [(drug, INDEX)], sex=MALE).add(30, [(drug, INDEX)], sex=FEMALE)
    (result,) = compared_in(omop.write(tmp_path)).results
    assert result.reason.startswith("Separation: ") and "sex" in result.reason
    assert (result.adjusted_or, result.interval) == (None, None)


def test_a_handful_of_unknown_sex_without_events_is_no_separation(tmp_path):
    (result,) = compared_in(Omop().arms().add(2, START, sex=8551).write(tmp_path)).results
    assert result.adjusted_or == pytest.approx(20 / 42 / (10 / 50), rel=0.05)


def test_a_covariate_that_is_the_exposure_or_a_fit_cut_short_gives_no_number(monkeypatch):
    exposed, event = np.arange(90) < 45, np.arange(90) % 4 == 0
    with pytest.raises(estimation.NoEstimateError, match="who took which drug"):
        estimation.adjusted(exposed, event, [Term("sex", "Female", exposed * 1.0)])
    monkeypatch.setattr(estimation, "_ITERATIONS", 1)
    with pytest.raises(estimation.NoEstimateError, match="did not converge"):
        estimation.adjusted(exposed, event, [])


def test_holm_counts_the_tests_that_gave_no_estimate():
    assert estimation.holm([0.01, None, 0.04]) == [pytest.approx(0.03), None, pytest.approx(0.08)]


def test_controls_that_fail_are_warned_of(tmp_path):
    omop = Omop().arms().add(40, START, [(SPRAIN, 500)]).add(6, [(OTHER, INDEX)], [(SPRAIN, 500)])
    omop.add(8, START, [(GOUT, 500)]).add(8, [(OTHER, INDEX)], [(GOUT, 500)])
    planned = study({"negative_controls": "sprain", "positive_controls": "gout"})
    compared = compared_in(omop.write(tmp_path), planned)
    assert [warning.partition(":")[0] for warning in compared.warnings] == [
        "The negative control sprain FAILED",
        "The positive control gout FAILED",
    ]
    assert compared.results[0].p_holm == compared.results[0].p_value


@pytest.mark.parametrize(
    ("id", "message"), [(99, "99 is not in"), (GOUT, "not a drug"), (98, "not a standard")]
)
def test_a_concept_that_could_match_no_record_is_refused(tmp_path, id, message):
    planned, omop = study(), Omop().arms()
    planned.concept_sets["drug"] = ConceptSet(concepts=[id])
    omop.rows["concept"].append((98, "a source code", "Drug", "", "NDC"))
    with pytest.raises(InputError, match=message):
        compared_in(omop.write(tmp_path), planned)


def test_holm_spans_the_comparisons(tmp_path):
    planned = study()
    planned.comparisons += study({"comparator": "unexposed"}).comparisons
    first, _ = findings_in(Omop().arms().write(tmp_path), planned).comparisons
    assert first.results[0].p_holm == pytest.approx(2 * first.results[0].p_value)


def test_a_status_that_most_or_all_get_after_the_index_date_is_said_to_be_missing(tmp_path):
    omop = Omop().arms().add(10, START, statuses=[(1, 1500)])
    (result,) = compared_in(omop.write(tmp_path)).results
    assert "nobody has a value" in result.not_adjusted_for["socioeconomic"]
    for drug in (DRUG, OTHER):
        for conditions in ([], [(BLEED, 500)]):
            omop.add(5, [(drug, INDEX)], conditions, statuses=[(1, 5)])
    (result,) = compared_in(omop.write(tmp_path)).results
    assert "87% of the patients have no value of socioeconomic" in " ".join(result.warnings)


@pytest.mark.parametrize(("washout", "is_warned"), [(0, True), (365, False)])
def test_a_lookback_longer_than_the_washout_is_warned_of(tmp_path, washout, is_warned):
    omop = Omop().arms().add(20, START, visits=[300]).add(9, START, [(BLEED, 500)], visits=[300])
    (result,) = compared_in(omop.write(tmp_path), study(washout_days=washout)).results
    assert ("utilisation is counted" in " ".join(result.warnings)) == is_warned


def test_an_outcome_that_holds_the_profile_is_named_and_leaves_the_balance_to_the_next(tmp_path):
    planned = study({"profile": "gout", "outcomes": ["arthritis", "bleed"]}, concept_sets=SETS)
    omop = Omop().add(20, START, [(GOUT, 5)]).add(20, [(OTHER, INDEX)], [(GOUT, 5)])
    compared = compared_in(omop.write(tmp_path), planned)
    assert compared.warnings[0].startswith("arthritis includes gout")
    assert (compared.balance_outcome, compared.balance[0].covariate) == ("bleed", "Age, years")


def test_a_control_that_descends_from_the_outcome_is_warned_of(tmp_path):
    planned = study({"negative_controls": "bad bleed"}, concept_sets=SETS)
    compared = compared_in(Omop().arms().write(tmp_path), planned)
    assert compared.warnings[0].startswith("The control bad bleed overlaps bleed")


def test_a_comparator_that_holds_the_exposure_is_refused(tmp_path):
    planned = study({"comparator": "class"}, concept_sets=SETS)
    with pytest.raises(InputError, match="class includes drug"):
        compared_in(Omop().arms().write(tmp_path), planned)


def test_an_open_end_and_a_concept_without_ancestry_are_remarked_on(tmp_path):
    omop = Omop().arms().add(1, periods=[(0, 2_000_000)])
    open_end, ancestry = findings_in(omop.write(tmp_path)).remarks
    assert "end in the future" in open_end
    assert "no row for quorafen (20), so" in ancestry


def independent_fit(tables, exposure, comparator, outcome, washout, follow_up, covariates):
    """For one period a patient and nobody on both drugs, with pandas and BFGS."""

    def first(table, concept, date, id):
        rows = tables[table]
        ancestry = tables["concept_ancestor"]
        family = ancestry.descendant_concept_id[ancestry.ancestor_concept_id == id]
        return pd.to_datetime(rows[rows[concept].isin(family)].groupby("person_id")[date].min())

    starts = [
        first("drug_exposure", "drug_concept_id", "drug_exposure_start_date", drug)
        .to_frame("start")
        .assign(exposed=int(drug == exposure))
        for drug in (exposure, comparator)
    ]
    people = pd.concat(starts).join(tables["person"].set_index("person_id"))
    people = people.join(tables["observation_period"].set_index("person_id"))
    onset = first("condition_occurrence", "condition_concept_id", "condition_start_date", outcome)
    wait = (onset.reindex(people.index) - people.start).dt.days
    before = (people.start - pd.to_datetime(people.observation_period_start_date)).dt.days
    after = (pd.to_datetime(people.observation_period_end_date) - people.start).dt.days
    people["event"] = wait <= after.clip(upper=follow_up)
    people = people[~(wait <= 0) & (washout is None or (before >= washout) & (after > 0))]
    visits = tables["visit_occurrence"].join(people.start, on="person_id", how="inner")
    visits = visits[
        (visits.start - pd.to_datetime(visits.visit_start_date)).dt.days.between(1, 365)
    ]
    days = (
        visits.groupby("person_id").visit_start_date.nunique().reindex(people.index, fill_value=0)
    )
    status = tables["observation"].groupby("person_id").value_as_number.last().reindex(people.index)
    columns = {
        "age": (people.start.dt.year - people.year_of_birth - 50) / 10,
        "sex": people.gender_concept_id == FEMALE,
        "utilisation": np.log1p(days),
        "socioeconomic": pd.get_dummies(status, drop_first=True),
    }
    x = np.column_stack([np.ones(len(people)), people.exposed, *map(columns.get, covariates)])
    y = people.event.to_numpy(float)
    fit = minimize(
        lambda b: np.sum(np.logaddexp(0, x @ b) - y * (x @ b)),
        np.zeros(x.shape[1]),
        jac=lambda b: x.T @ (1 / (1 + np.exp(-x @ b)) - y),
    )
    risk = 1 / (1 + np.exp(-x @ fit.x))
    error = math.sqrt(np.linalg.inv(x.T * risk * (1 - risk) @ x)[1, 1])
    return [math.exp(fit.x[1] + z * error) for z in (0, -1.959964, 1.959964)]


@pytest.mark.parametrize(
    ("washout", "expected"), [(None, (355, 1844, 124, 850)), (0, (355, 1800, 124, 830))]
)
def test_eunomia_gives_the_reference_counts_and_agrees_with_an_independent_fit(washout, expected):
    path, ids = (
        require(SHARED / "data/ehr/eunomia-gibleed-omop-5.3.zip"),
        (1118084, 1124300, 192671),
    )
    with open_records(DataLocation(str(path))) as records:
        planned = study_of_ids(records, *ids).model_copy(update={"washout_days": washout})
    (result,) = compared_in(path, planned).results
    assert cells(result) == expected
    assert round(result.crude_or, 3) == (1.396 if washout is None else 1.399)
    with ZipFile(path) as archive:
        tables = {
            name: pd.read_csv(archive.open(f"{name}.csv")).rename(columns=str.lower)
            for name in Omop().rows.keys() - {"death"}
        }
    expected = independent_fit(tables, *ids, washout, None, ["age", "sex"])
    assert [result.adjusted_or, *result.interval] == pytest.approx(expected, rel=1e-5)


def test_simulated_effects_are_recovered_where_the_crude_ratio_is_biased(tmp_path):
    comparison = {"exposure": "a", "comparator": "b", "profile": [], "positive_controls": {}}
    world = World({}, [], [comparison | {"outcomes": {"effect": 1.8, "null": 1.0}}])
    planned = read_study(simulate(world, tmp_path, 110_000, 0, "parquet"))
    effect, null = compared_in(tmp_path, planned).results
    assert effect.interval[0] < 1.8 < effect.interval[1] < effect.crude_interval[0]
    assert null.interval[0] < 1 < null.interval[1] < null.crude_interval[0]
    tables = {path.stem: pd.read_parquet(path) for path in tmp_path.glob("*.parquet")}
    ids = [world.ids[name] for name in ("a", "b", "effect")]
    expected = independent_fit(tables, *ids, 365, 365, planned.covariates)
    assert [effect.adjusted_or, *effect.interval] == pytest.approx(expected, rel=1e-5)
