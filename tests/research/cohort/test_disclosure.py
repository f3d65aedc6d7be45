from itertools import accumulate, combinations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from athena_r1.research.cohort.disclosure import Disclosure
from support.omop import (
    BLEED,
    DRUG,
    FEMALE,
    INDEX,
    MALE,
    OTHER,
    SPRAIN,
    Omop,
    cells,
    compared_in,
    study,
)

LOSSES = st.lists(st.integers(0, 12), min_size=1, max_size=6)


@given(st.integers(20, 40), LOSSES, LOSSES)
def test_no_two_counts_that_are_shown_differ_by_a_small_loss(cohort, losses, priors):
    disclosure = Disclosure(5)
    steps = list(accumulate(losses, initial=cohort))[::-1]
    sizes = [cohort - prior for prior in priors]
    kept = set(sizes) - disclosure.hidden_sizes(cohort, sizes)
    shown = set(steps) - disclosure.hidden_steps(steps, kept)
    assert sizes[0] in kept
    for low, high in combinations(sorted(shown | kept), 2):
        assert high - low >= 5 or high < cohort


@pytest.mark.parametrize("events", [3, 57])
def test_a_small_cell_takes_every_figure_that_holds_it_along(tmp_path, events):
    (result,) = compared_in(Omop().arms(exposed=(events, 60)).write(tmp_path)).results
    assert cells(result) == (None, 60, 10, 60)
    assert result.reason.startswith("Suppressed")
    figures = [result.crude_or, result.crude_interval, result.adjusted_or, result.p_value]
    assert figures == [None] * 4 and not result.warnings


def test_a_small_arm_shows_nothing_of_itself(tmp_path):
    compared = compared_in(Omop().arms(exposed=(0, 3)).write(tmp_path))
    assert cells(compared.results[0]) == (None, None, 10, 60)
    assert compared.results[0].reason.startswith("Suppressed")
    assert {step.exposed for step in compared.attrition} == {None}
    assert {row.exposed for row in compared.balance} == {None}


def test_a_few_prior_outcomes_show_neither_in_attrition_nor_beside_a_control(tmp_path):
    omop = Omop().arms().add(2, [(DRUG, INDEX)], [(BLEED, 5)])
    omop.add(10, [(DRUG, INDEX)], [(SPRAIN, 500)]).add(10, [(OTHER, INDEX)], [(SPRAIN, 500)])
    compared = compared_in(omop.write(tmp_path), study({"negative_controls": "sprain"}))
    bleed, sprain = compared.results
    assert {(step.exposed, step.comparator) for step in compared.attrition} == {(None, 70)}
    assert cells(bleed) == (20, 70, 10, 70)
    assert (*cells(sprain), sprain.crude_or) == (None, None, 10, 70, None)
    assert "crude odds ratio are withheld" in sprain.warnings[-1]
    assert sprain.adjusted_or == pytest.approx(1, abs=0.1)


def test_a_small_category_cannot_be_had_by_adding_up_the_others(tmp_path):
    omop = Omop().add(3, [(DRUG, INDEX)], sex=MALE, visits=[INDEX - 1])
    omop.add(30, [(DRUG, INDEX)], sex=FEMALE).add(30, [(DRUG, INDEX)], sex=8551)
    balance = compared_in(omop.add(60, [(OTHER, INDEX)]).write(tmp_path)).balance
    assert {row.covariate: row.exposed for row in balance} == {
        "Age, years": 68,
        "Female": 47.6,
        "Sex unknown or other": None,
        "Days with a visit": None,
        "Index year": 2011,
    }


@pytest.mark.parametrize(("men", "shown"), [(8, 90), (1, None)])
def test_a_trifle_hides_neither_the_other_categories_nor_the_imbalance(tmp_path, men, shown):
    omop = Omop().add(90, [(DRUG, INDEX)], sex=FEMALE).add(men, [(DRUG, INDEX)], sex=MALE)
    omop.add(2, [(DRUG, INDEX)], sex=8551).add(60, [(OTHER, INDEX)])
    compared = compared_in(omop.write(tmp_path))
    assert [row.exposed for row in compared.balance[1:3]] == [shown, None]
    assert compared.warnings[0].endswith("adjustment may not suffice: Female.")
