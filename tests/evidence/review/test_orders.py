from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st

from athena_r1.evidence.patient import read_patient
from athena_r1.evidence.provisions.doses import doses_in
from athena_r1.report.grid import WORDS, kind_of
from support.relations import label, store_of
from support.review import Reviewed


def ceilings_in(text):
    return [one for one in doses_in(text) if one.is_ceiling and one.unit == "mg"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Do not exceed 2,550 mg per day.", [(2550, "day")]),
        ("The maximum dose is 200 mg twice daily.", [(400, "day")]),
        ("The maximum is 40 mg/day given twice daily.", [(40, "day")]),
        ("The total daily dose should not exceed 4 g.", [(4000, "day")]),
        ("Take no more than 250 mcg at once.", [(0.25, "dose")]),
        ("Do not exceed 30 mg per week.", [(30, "week")]),
        ("The maximum for CYP2C19 poor metabolizers is 20 mg once daily.", [(20, "day")]),
        ("Do not exceed 5 mg/kg daily.", []),
        ("The maximum rate is 10 mg/min.", []),
        ("The maximum starting dose is 10 mg daily.", []),
    ],
)
def test_a_ceiling_is_read_with_its_period(text, expected):
    assert [(one.amount, one.period) for one in ceilings_in(text)] == expected


@given(
    st.integers(1, 9000),
    st.sampled_from([("mcg", 0.001), ("mg", 1), ("g", 1000)]),
    st.sampled_from([("once", 1), ("twice", 2), ("three times", 3), ("four times", 4)]),
)
def test_a_daily_ceiling_is_amount_by_unit_by_frequency(amount, unit, times):
    [ceiling] = ceilings_in(f"Do not exceed {amount:,} {unit[0]} {times[0]} daily.")
    assert ceiling.amount == pytest.approx(amount * unit[1] * times[1])


@pytest.mark.parametrize(
    ("said", "lead"),
    [
        (
            "metformin 1 g three times daily",
            "metformin: 3000 mg a day is above the label's ceiling",
        ),
        ("metformin 1 g twice daily", "metformin: 2000 mg a day is not above the label's ceiling"),
        (
            "simvastatin 20 mg daily and verapamil",
            "simvastatin with verapamil: 20 mg a day is above",
        ),
        (
            "simvastatin 40 mg daily and amlodipine",
            "simvastatin with amlodipine: 40 mg a day is above",
        ),
        ("amlodipine 10 mg daily, eGFR 20", "10 mg a day is above the label's dose of 2.5 mg"),
    ],
)
def test_an_order_is_compared_with_the_ceiling_that_holds(source, said, lead):
    assert lead in Reviewed(source, f"Takes {said}.").summary


@pytest.mark.parametrize(
    ("dose", "severity", "word"), [(20, "serious", "Above the maximum"), (10, "caution", "Adjust")]
)
def test_the_cell_of_a_ceiling_is_as_grave_as_its_finding(source, dose, severity, word):
    reviewed = Reviewed(source, f"Age 70. Takes simvastatin {dose} mg daily and verapamil.")
    cells = reviewed.result["review"]["cells"]
    words = {one["factor"]: WORDS[kind_of(one)] for one in cells if one["drug"] == "simvastatin"}

    assert reviewed.severities("simvastatin")[0] == severity
    assert (words["verapamil"], words["age"]) == (word, "Source silent")


def test_a_ceiling_for_the_other_drug_is_not_applied_to_the_labels_own(source):
    reviewed = Reviewed(source, "Takes amlodipine 30 mg daily and simvastatin 10 mg daily.")
    assert "is above" not in reviewed.summary
    assert "The dose of amlodipine" in reviewed.gaps("not_checked")


def test_orders_of_one_drug_add_up(source):
    record = read_patient({"medicines": ["metformin 1 g twice daily", "metformin 500 mg daily"]})
    summary = Reviewed(source, "Review this regimen", record).summary
    assert "2500 mg a day is above" in summary
    assert "Duplicate metformin: 2 orders" in summary


def test_duplicates_are_found_inside_combinations_and_without_a_label(source):
    assert "Duplicate acetaminophen" in Reviewed(source, "Takes Percocet and Tylenol.").summary


def test_a_proposed_dose_replaces_the_present_one(source):
    record = read_patient({"medicines": ["simvastatin 20 mg daily"]})
    summary = Reviewed(source, "Can I give simvastatin 80 mg daily?", record).summary
    assert "80 mg a day is above" in summary
    assert "Duplicate" not in summary


def test_only_a_records_order_needs_a_frequency(source):
    record = read_patient({"medicines": ["simvastatin 80 mg", "metformin 500 mg daily"]})
    summary = Reviewed(source, "Add amlodipine 5 mg?", record).summary
    assert "No frequency: simvastatin\n" in summary
    assert "at least 80 mg a day is above" in summary


def test_a_count_multiplies_each_part_of_a_strength():
    text = "The maximum dose is two inhalations of ZORVEX 200/6/12.5 mcg twice daily."
    found = [(one.amount, one.period) for one in doses_in(text, ("aa", "bb", "cc"))]
    assert found == [(0.8, "day"), (0.024, "day"), (0.05, "day")]


@pytest.mark.parametrize(
    ("said", "severities"),
    [
        ("lactulose 7 mL three times daily", ["serious"]),
        ("lactulose 5 mL three times daily", []),
        ("dalteparin 22,500 units once daily", ["serious"]),
        ("dalteparin 18,000 units once daily", []),
        ("digoxin 5 mL three times daily", []),  # of either of two strengths
        ("fingolimod 0.5 mg daily. QTc 512", ["possible"]),
    ],
)
def test_volumes_units_and_a_contraindication_to_starting(tmp_path, shared_home, said, severities):
    dosing = {
        "lactulose": "The maximum total daily dosage is 17.5 mL. Do not exceed 2 mL at one site.",
        "dalteparin": "The total daily dose should not exceed 18,000 units.",
    }
    labels = [label(name, dosage_and_administration=text) for name, text in dosing.items()]
    labels += [
        label(
            "digoxin",
            dosage_and_administration="The maximum total daily dosage is 10 mL.",
            dosage_forms_and_strengths="Solution: 1 mg/mL and 5 mg/mL",
        ),
        label("fingolimod", contraindications="Baseline QTc interval ≥500 msec."),
    ]
    with closing(store_of(tmp_path, shared_home, labels)) as store:
        found = Reviewed(store, f"Takes {said}.").severities(said.split()[0])
    assert [one for one in found if one in ("serious", "possible")] == severities
