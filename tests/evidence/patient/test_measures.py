import pytest
from hypothesis import given
from hypothesis import strategies as st

from athena_r1.evidence.patient import with_case
from athena_r1.evidence.patient.medicines import known_drugs


def values(text):
    patient = with_case(None, text, known_drugs)
    body = {"age": "age", "sex": "sex", "weight": "weight_kg", "gestation": "gestation_weeks"}
    grades = [one["grade"] for one in patient["conditions"] if one["grade"]]
    return {
        **{name: patient[field] for name, field in body.items() if patient[field]},
        **{grade["scale"]: grade["value"] for grade in grades},
        **{lab["measure"]: lab["value"] for lab in patient["labs"]},
    }


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("72F, 70 kg", {"age": 72, "sex": "female", "weight": 70}),
        ("9-year-old boy", {"age": 9, "sex": "male"}),
        ("6 mo infant", {"age": 0.5}),
        ("6 mo, fever", {"age": 0.5}),
        ("45 y/o, 154 lb", {"age": 45, "weight": 69.85}),
        ("eGFR35 and CrCl of 41 mL/min", {"egfr": 35, "crcl": 41}),
        ("SCr 1.1 mg/dL", {"creatinine": 1.1}),
        ("crcl 42 dose in mg", {"crcl": 42}),
        ("eGFR 41 tablet or infusion?", {"egfr": 41}),
        ("ANC 0.8 day 15", {"anc": 0.8}),
        ("eGFR 3 days ago", {}),
        ("SCr 1,4", {"creatinine": 1.4}),
        ("creatinine 177 µmol/L", {"creatinine": 2.0}),
        ("CTP score 8", {"child_pugh": "B"}),
        ("Child-Pugh class C", {"child_pugh": "C"}),
        ("CKD stage IV", {"ckd_stage": "4"}),
        ("32 weeks' gestation", {"gestation": 32, "sex": "female"}),
        ("K now 5.1, INR 3.4, QTc 510", {"potassium": 5.1, "inr": 3.4, "qtc": 510}),
        ("ANC 0.8, plt 45k", {"anc": 0.8, "platelets": 45}),
        ("platelets 45,000", {"platelets": 45}),
        ("baseline eGFR 60, now eGFR 28", {"egfr": 28}),
        ("eGFR 28, down from eGFR 60", {"egfr": 28}),
        ("eGFR fell from 60 to 28", {"egfr": 28}),
        ("eGFR 52 -> 28", {"egfr": 28}),
        ("BSA 2.05", {"bsa": 2.05}),
        ("bsa is 1.84 m2", {"bsa": 1.84}),
        ("60 kg, 1.7 m²", {"weight": 60, "bsa": 1.7}),
        ("eGFR 40 mL/min/1.73 m2", {"egfr": 40}),
        ("birth wt 1200 g", {"weight": 1.2, "birth_weight": 1.2}),
        ("1200 g baby", {"weight": 1.2}),
        ("birth weight 950 g, now weighs 1,100 g", {"weight": 1.1, "birth_weight": 0.95}),
        ("2 years old, birth weight 3.1 kg", {"age": 2, "birth_weight": 3.1}),
    ],
)
def test_measures_are_read_in_one_unit(text, expected):
    assert values(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "potassium 20 mEq tablets",
        "losartan potassium 50 mg",
        "give 5 mg/kg",
        "lost 10 kg",
        "psoriasis, BSA 20%",
        "75 mg/m2",
        "4 kg up since Monday",
        "temp 99F",
        "on it for 6 months",
        "nursing her 3-month-old",
        "CrCl 3 days ago",
        "vitamin K 10",
        "naproxen sodium 220",
    ],
)
def test_other_numbers_are_not_measures(text):
    assert values(text) == {}


@given(st.integers(1, 150), st.sampled_from([" ", ": ", " = ", " of ", "\u00a0", " is about "]))
def test_any_clearance_is_read_however_it_is_joined(value, joiner):
    text = f"Gout, CrCl{joiner}{value}. Dose?"
    assert values(text) == {"crcl": value}


@pytest.mark.parametrize(
    ("order", "unread"),
    [
        ("warfarin 5 mg daily except 2.5 mg on Mondays", []),
        ("clopidogrel 300 mg once then 75 mg daily", []),
        ("warfarin 5 mg daily except 2.5 mg when unwell", ["except", "when unwell"]),
    ],
)
def test_the_word_between_two_doses_is_read_if_both_were(order, unread):
    patient = with_case(None, f"70F. Takes {order}", known_drugs)
    assert [one["words"] for one in patient["unread"]] == unread
