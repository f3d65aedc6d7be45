import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from athena_r1.research.cohort import estimation
from athena_r1.research.cohort.censoring import censoring_weights
from athena_r1.research.cohort.patients import Patients
from support.omop import BLEED, DRUG, FEMALE, MALE, Omop, cells, compared_in, day, study

UNEXPOSED = {"comparator": "unexposed"}


def test_events_on_the_drug_do_not_count_among_the_unexposed(tmp_path):
    omop = Omop().add(100, conditions=[(BLEED, 730)]).add(900)
    for start in range(400, 700, 3):
        omop.add(2, [(DRUG, start)], [(BLEED, 730)]).add(8, [(DRUG, start)])
    (result,) = compared_in(omop.write(tmp_path), study(UNEXPOSED)).results
    assert cells(result)[:3] == (200, 1000, 100) and result.comparator_n > 1400
    assert result.crude_or == pytest.approx(2.25, rel=0.03)
    assert result.adjusted_or == pytest.approx(2.25, rel=0.03)
    assert "% of the unexposed start the drug" in result.warnings[0]


def test_an_event_is_unexposed_up_to_the_first_day_of_the_drug():
    onsets, none = np.array([49, 50, 51, np.nan]), np.zeros(4, bool)
    patients = Patients(
        none, np.zeros(4), np.full(4, 365), onsets, np.full(4, 50), [], against_unexposed=True
    )
    assert patients.event.tolist() == [True, True, False, False]
    assert patients.censored.tolist() == [False, False, True, True]


def test_each_year_has_as_many_unexposed_for_one_exposed(tmp_path):
    omop = Omop()
    for start, period, others in ((400, (0, 700), 400), (1500, (1000, 2000), 4000)):
        omop.add(50, [(DRUG, start)], periods=[period]).add(others, periods=[period])
    *_, eligible, sampled = compared_in(omop.write(tmp_path), study(UNEXPOSED)).attrition
    assert eligible.comparator == pytest.approx(2200, rel=0.05)
    assert (sampled.exposed, sampled.comparator) == (100, pytest.approx(400, rel=0.15))


@settings(max_examples=50)
@given(st.lists(st.tuples(st.booleans(), st.integers(0, 6)), max_size=30))
def test_those_who_stay_off_the_drug_stand_for_everyone(patients):
    started, last_day = map(np.array, zip(*patients, (False, 6), strict=True))
    weights = censoring_weights(started, np.full(len(started), -1.0), last_day * 1.0, [])
    assert weights.sum() == pytest.approx(len(started))
    assert not weights[started].any()


def test_a_weighted_interval_has_the_sandwich_variance():
    exposed, event = np.arange(200) < 80, np.arange(200) % 5 == 0
    weights = np.where(exposed, 1.0, 1.0 + np.arange(200) % 7)
    cells = [weights[arm & fate] for arm in (exposed, ~exposed) for fate in (event, ~event)]
    a, b, c, d = (cell.sum() for cell in cells)
    error = math.sqrt(sum((cell**2).sum() / cell.sum() ** 2 for cell in cells))
    expected = [a * d / (b * c) * math.exp(z * error) for z in (0, -1.959964, 1.959964)]
    found = estimation.crude(exposed, event, weights)
    assert [found.odds_ratio, *found.interval] == pytest.approx(expected, rel=1e-5)


def write_population(folder, size, odds_ratio):
    """Shares nothing with `cohort simulate`. Men start the drug sooner and bleed more, nobody
    starts before its launch, and over a third of the unexposed start within the year."""
    random, ids = np.random.default_rng(7), np.arange(size) + 1
    male = random.random(size) < 0.5
    start = 400 + np.ceil(random.weibull(0.8, size) * np.where(male, 300, 900))
    odds = np.where(male, 0.3, 0.1)
    off, on = (random.geometric(1 - (1 + o) ** (-1 / 365)) for o in (odds, odds * odds_ratio))
    onset = np.where(400 + off <= start, 400 + off, start + on)
    Omop().write(folder)
    origin = np.datetime64(day(0))
    tables = {
        "person": {"gender_concept_id": np.where(male, MALE, FEMALE), "year_of_birth": 1950},
        "observation_period": {
            "observation_period_start_date": origin,
            "observation_period_end_date": origin + 5000,
        },
        "drug_exposure": {
            "drug_concept_id": DRUG,
            "drug_exposure_start_date": origin + np.minimum(start, 6000).astype(int),
        },
        "condition_occurrence": {
            "condition_concept_id": BLEED,
            "condition_start_date": origin + np.minimum(onset, 6000).astype(int),
        },
    }
    for name, columns in tables.items():
        (folder / f"{name}.csv").unlink()
        pd.DataFrame({"person_id": ids, **columns}).to_parquet(folder / f"{name}.parquet")
    return folder


@pytest.mark.parametrize("planted", [1.0, 1.8])
def test_a_planted_effect_is_recovered_where_many_start_the_drug(tmp_path, planted):
    data = write_population(tmp_path, 100_000, planted)
    (result,) = compared_in(data, study(UNEXPOSED, covariates=["sex"])).results
    assert result.interval[0] < planted < result.interval[1] < planted * 1.15
    assert result.crude_interval[0] > planted
