"""Doses worked out from invented labels."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from athena_r1.evidence.dosing import Doubt, asks_for_a_figure, dose_for
from athena_r1.evidence.question import read_question
from support.relations import label

USES = "Velatrone is indicated in adult and pediatric patients for asthma and for psoriasis."
PLAIN = "The recommended dose is 2 mg/kg once daily."
TWO_USES = (
    "2.1 Dosage in Asthma The recommended dose is 2 mg/kg every 4 weeks. "
    "2.2 Dosage in Psoriasis The recommended dose is 5 mg/kg every 8 weeks."
)
COURSE = "The recommended loading dose is 8 mg/kg, followed by a maintenance dose of 6 mg/kg."
BY_WEIGHT = (
    "For patients weighing less than 50 kg, the recommended dose is 20 mg/kg. "
    "For patients weighing 50 kg or more, the recommended dose is 1,000 mg."
)


def worked(dosing, question, **sections):
    sections = {"indications_and_usage": USES, "dosage_and_administration": dosing} | sections
    return dose_for(label("velatrone", **sections), read_question(question).patient, question)


def results(*arguments, **sections):
    return [one["result"] for one in worked(*arguments, **sections).calculations]


@pytest.mark.parametrize(
    ("dosing", "question", "expected"),
    [
        (PLAIN, "70 kg", ["140 mg"]),
        (PLAIN, "176 lb", ["80 kg", "160 mg"]),
        ("Give 1 mg/lb once daily.", "adult of 45.36 kg", ["100.09 mg"]),
        ("The recommended dose is 75 mg/m 2 every 3 weeks.", "BSA 1.8", ["135 mg"]),
        ("The recommended dose is 75 mg/m2.", "180 cm, 80 kg", ["2 m²", "150 mg"]),
        ("Give 15 to 20 mg/kg.", "child, 25 kg", ["375 to 500 mg"]),
        ("Give 15 to 20 mg/kg.", "18 mg/kg for 70 kg", ["1260 mg"]),
        ("Give 30 mg/kg/day in three divided doses.", "60 kg", ["1800 mg a day", "600 mg"]),
        ("Give 0.2 mg/kg of body weight per week.", "60 kg", ["12 mg a week"]),
        ("Give 2 mg/kg (maximum 100 mg) once daily.", "70 kg", ["100 mg"]),
        ("Give 20 mg/kg. Doses exceeding 1 g are not recommended.", "70 kg", ["1000 mg"]),
        ("Give 15 mg/kg twice daily (not to exceed 1 g/day).", "45 kg", ["500 mg"]),
        ("Give 6 mg/m2 (not limited to one 4.5 mg vial).", "BSA 2", ["12 mg"]),
        ("Give 130 mg/m2. Round doses to the nearest 10 mg.", "BSA 1.7", ["220 mg"]),
        (
            "Give 40 mg/m2. Above 2.2 m2, the dose is calculated based on 2.2 m2.",
            "BSA 2.5",
            ["88 mg"],
        ),
        ("Give 2 mg/kg of ideal body weight.", "man, 177.8 cm, 120 kg", ["73 kg", "146 mg"]),
        ("Give 40 mg/kg. The initial rate is 1 mg/kg/hour.", "how long, 30 kg", ["1200 mg"]),
        (
            "Give 10 mg/kg at no more than 10 mg/min, and over at least 60 minutes.",
            "how fast for 30 kg?",
            ["300 mg"],
        ),
        (TWO_USES, "psoriasis, 70 kg", ["350 mg"]),
        (COURSE, "70 kg", ["560 mg", "420 mg"]),
        (COURSE, "loading dose, 70 kg", ["560 mg"]),
        (COURSE, "maintenance dose 1.6 kg baby", ["9.6 mg"]),
        (BY_WEIGHT, "woman, 43 kg", ["860 mg"]),
        ("Adults: 1 mg/kg daily. Children: 3 mg/kg once daily.", "14 kg", ["42 mg"]),
        ("Give velatrone 1 mg/kg with nivolumab 3 mg/kg.", "70 kg", ["70 mg"]),
        (f"{PLAIN} In severe renal impairment, give 1 mg/kg.", "70 kg, CrCl 20", ["70 mg"]),
        (f"{PLAIN} In severe renal impairment, give 1 mg/kg.", "70 kg", ["140 mg"]),
        (f"{PLAIN} If it is not tolerated, reduce the dose to 1 mg/kg.", "70 kg", ["140 mg"]),
        ("Infuse 4 mcg/kg/min.", "80 kg, rate at 200 mcg/mL", ["320 mcg/min", "96 mL/h"]),
        (
            "Give 10 mg/kg at a rate not exceeding 50 mg/min.",
            "how fast for 70 kg?",
            ["700 mg", "at least 14 min"],
        ),
    ],
)
def test_the_dose_is_worked_out_with_what_the_label_adds(dosing, question, expected):
    assert results(dosing, question) == expected


@pytest.mark.parametrize(
    ("dosing", "question"),
    [
        (BY_WEIGHT, "70 kg"),
        ("In pediatric patients, the recommended dose is 3 mg/kg.", "50 years old, 70 kg"),
        ("The recommended dose for adults is 3 mg/kg.", "6 years old, 20 kg"),
        ("The recommended dose is 75 mg/m2.", "70 kg"),
        ("Give with rituximab 375 mg/m2.", "BSA 1.8"),
        ("Give 2 mg/kg of ideal body weight.", "130 kg"),
        ("Give 2 mg/kg intravenously.", "70 kg, by mouth"),
        (f"{PLAIN} Reduce the dose by half in renal impairment.", "70 kg, CrCl 20"),
        (f"{PLAIN} Reduce the dose in hepatic impairment.", "70 kg, bilirubin 2x ULN"),
        ("Give 1 mg/kg (maximum 100 mg for the first two doses only).", "120 kg"),
        (PLAIN, "70 kg on CRRT"),
        (PLAIN, "dose reduction for grade 3 rash, 70 kg"),
        (PLAIN, "swallowed 20 tablets, 70 kg"),
        (PLAIN, "9 mg/kg for 70 kg"),
        ("The starting dose is 2 mg/kg.", "maintenance dose, 70 kg"),
    ],
)
def test_in_doubt_there_is_no_figure(dosing, question):
    with pytest.raises(Doubt):
        worked(dosing, question)


def tabled(title, bands, caption="Table 1: Dosage"):
    rows = [
        (title, "Dose"),
        *zip(bands, ("10 mg/kg once daily", "7.5 mg/kg once daily"), strict=True),
    ]
    cells = "".join(f"<tr><td>{band}</td><td>{dose}</td></tr>" for band, dose in rows)
    table = f"<table><caption>{caption}</caption><tbody>{cells}</tbody></table>"
    text = " ".join([caption, *(" ".join(row) for row in rows)])
    return {"dosing": text, "dosage_and_administration_table": table}


BY_CLEARANCE = tabled("Creatinine Clearance (mL/min)", ["over 50", "30-50"])


@pytest.mark.parametrize(
    ("question", "dose"), [("80kg crcl 42 dose in mg", "600 mg"), ("80 kg", "800 mg")]
)
def test_the_row_is_that_of_the_patients_clearance(question, dose):
    assert results(question=question, **BY_CLEARANCE) == [dose]


@pytest.mark.parametrize(
    ("table", "question"),
    [
        (BY_CLEARANCE, "80 kg, creatinine 2.5"),
        (BY_CLEARANCE, "80 kg, CKD"),
        (BY_CLEARANCE, "80 kg, CrCl 42/44"),
        (tabled("Band", ["51-90", "30-50"], "Table 1: Dosage by CrCl"), "80 kg, CrCl 42"),
    ],
)
def test_a_row_that_is_not_known_to_be_the_patients_gives_no_figure(table, question):
    with pytest.raises(Doubt, match=r"which row|by kidney function"):
        worked(question=question, **table)


def test_an_open_indication_gives_each_dose_with_its_use():
    answer = worked(TWO_USES, "70 kg")
    assert not answer.is_settled
    assert answer.summary.startswith(
        "It depends on which applies. 140 mg (2 mg/kg × 70 kg): Asthma"
    )
    assert "350 mg (5 mg/kg × 70 kg): Psoriasis" in answer.summary


def test_a_use_that_the_label_lacks_is_said_first():
    answer = worked(PLAIN, "dose for gout, 70 kg")
    assert answer.summary.startswith("The label does not name “gout” as a use.")
    assert not answer.is_settled


def test_the_summary_holds_figure_working_and_the_labels_words():
    answer = worked(PLAIN, "70 kg")
    assert answer.summary == f"140 mg (2 mg/kg × 70 kg). The label: “{PLAIN}”"
    assert answer.calculations[0]["inputs"] == [
        {"name": "dose", "value": "2 mg/kg", "origin": "label"},
        {"name": "weight", "value": "70 kg", "origin": "given"},
    ]


def test_a_volume_needs_one_concentration():
    one, two = "Injection: 200 mg/2.5 mL.", "Injection: 30 mg/mL and 150 mg/mL."
    assert results(PLAIN, "how many mL, 60 kg", dosage_forms_and_strengths=one)[1:] == ["1.5 mL"]
    assert results(PLAIN, "how many mL, 60 kg", dosage_forms_and_strengths=two) == ["120 mg"]


@pytest.mark.parametrize(
    ("measure", "expected"),
    [
        ("creatinine clearance", ["36.6 mL/min", "61 mg"]),
        ("eGFR", ["43 mL/min/1.73 m²", "122 mg"]),
    ],
)
def test_the_band_is_chosen_by_the_labels_own_kidney_measure(measure, expected):
    dosing = (
        f"For patients with {measure} of 40 to 60 mL/min, the dose is 2 mg/kg. "
        f"For patients with {measure} below 40 mL/min, the dose is 1 mg/kg."
    )
    assert results(dosing, "74 yo woman, 61 kg, SCr 1.3") == expected


@pytest.mark.parametrize(
    ("question", "is_asked"),
    [
        ("metformin dose for 70 kg?", True),
        ("metformin, 70 kg", True),
        ("metformin side effects, 70 kg", False),
        ("What is the dose of metformin?", False),
        ("Does metformin cause a rash? She weighs 70 kg.", False),
    ],
)
def test_a_figure_is_for_a_question_on_dosing_with_a_size(question, is_asked):
    asked = read_question(question)
    assert asks_for_a_figure(asked, asked.patient) is is_asked


@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.integers(1, 40), st.integers(40, 200), st.integers(5, 300))
def test_the_dose_is_the_product_or_the_maximum(rate, weight, tens):
    dosing = f"The recommended dose is {rate} mg/kg up to a maximum of {tens * 10} mg."
    assert results(dosing, f"adult, {weight} kg") == [f"{min(rate * weight, tens * 10)} mg"]
