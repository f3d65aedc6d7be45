from copy import deepcopy
from datetime import date

import pytest

from athena_r1.core.ledger import NEXT_TURN
from athena_r1.evidence.patient import read_patient, shown_back, with_case
from athena_r1.evidence.patient.medicines import known_drugs
from athena_r1.evidence.question import read_question

TODAY = date(2025, 6, 1)
RECORD = {
    "age": 34,
    "sex": "female",
    "weight": "61.5 kg",
    "pregnant": False,
    "breastfeeding": True,
    "medications": ["Lasix 40 mg daily", "simvastatin 20 mg daily"],
    "past_medications": ["24 HR fluoxetine 20 mg, stopped 3 weeks ago"],
    "proposed": ["sertraline 50 mg"],
    "allergies": ["codeine (rash)", "penicillin"],
    "conditions": [
        "heart failure",
        "no asthma",
        "Acute viral sinusitis (resolved)",
        "Child-Pugh A",
    ],
    "family_history": "breast cancer",
    "labs": {"eGFR": 35, "platelets": "90 K/uL"},
}


@pytest.fixture
def patient():
    return read_patient(RECORD, TODAY)


def case(text, patient=None):
    return with_case(patient, text.replace("\n", NEXT_TURN), known_drugs, TODAY)


def statuses(entries):
    return {entry["name"]: entry["status"] for entry in entries}


def changes(patient):
    return [flag["text"] for flag in patient["flags"] if flag["kind"] == "changed"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Is metformin safe for her?", {"metformin": "proposed"}),
        ("She takes warfarin, stopped smoking last year.", {"warfarin": "present"}),
        ("On warfarin, stopped aspirin", {"warfarin": "present", "aspirin": "past"}),
        ("warfarin 5 mg daily, stopped 2 days ago", {"warfarin 5 mg": "past"}),
        ("He is not on digoxin", {"digoxin": "denied"}),
        ("Her husband takes tenofovir.", {"tenofovir": "someone_else"}),
        ("Allergic to penicillin and codeine, takes warfarin", {"warfarin": "present"}),
        ("Allergic to penicillin, warfarin 5 mg daily", {"warfarin 5 mg": "present"}),
        ("Codeine allergy; angioedema with lisinopril", {}),
    ],
)
def test_each_medicine_has_a_status(text, expected):
    assert statuses(case(text)["medicines"]) == expected


def test_a_washout_can_be_counted():
    [stopped, _] = case("Phenelzine was stopped 10 days ago; can he start sertraline?")["medicines"]
    assert stopped["stopped_days_ago"] == 10


def test_a_full_stop_before_an_allergy_is_no_part_of_a_name():
    medicines = case("Takes simvastatin and warfarin. Allergic to sulfa. Review this.")["medicines"]
    assert [medicine["name"] for medicine in medicines] == ["simvastatin", "warfarin"]


def test_what_is_said_later_prevails():
    patient = case("32 weeks pregnant, eGFR 35, on labetalol\nwhat if eGFR is 28?\nnot pregnant")
    assert [lab["value"] for lab in patient["labs"]] == [28]
    assert (patient["pregnancy"], patient["gestation_weeks"]) == ("denied", None)
    assert patient["flags"] == []


def test_a_value_that_differs_from_the_record_is_flagged(patient):
    before = deepcopy(patient)
    merged = case(
        "What if eGFR is 28? Now Child-Pugh B.\nShe stopped furosemide yesterday", patient
    )
    assert patient == before
    assert [lab["value"] for lab in merged["labs"] if lab["name"] == "eGFR"] == [28]
    assert statuses(merged["medicines"])["Lasix 40 mg"] == "past"
    assert [text.partition(":")[0] for text in changes(merged)] == [
        "Child-Pugh A",
        "Lasix 40 mg",
        "eGFR",
    ]


def test_repeating_the_record_changes_nothing(patient):
    question = (
        "She has a history of heart failure and eGFR 35. Is simvastatin safe with furosemide?"
    )
    assert case(question, patient) == patient


def test_a_proposed_dose_stands_beside_the_present_one(patient):
    merged = case("Can we increase her simvastatin to 40 mg?", patient)
    doses = [
        (m["status"], m["dose"]["amount"]) for m in merged["medicines"] if "simva" in m["name"]
    ]
    assert doses == [("present", 20), ("proposed", 40)]


def test_a_pronoun_does_not_overrule_the_record(patient):
    merged = case("He asks about it", patient)
    assert (merged["sex"], merged["flags"][0]["kind"]) == ("female", "conflict")


def test_a_worry_is_no_condition_and_a_dose_is_no_result():
    patient = case("Does potassium 20 mEq daily cause nausea? Cr 1.2, baseline Cr 0.9")
    assert patient["conditions"] == []
    assert [(lab["name"], lab["value"]) for lab in patient["labs"]] == [("creatinine", 1.2)]


@pytest.mark.parametrize("text", ["normal renal and hepatic function", "kidney and liver: normal"])
def test_normal_organs_are_not_impaired(text):
    expected = {"renal impairment": "denied", "hepatic impairment": "denied"}
    assert statuses(case(text)["conditions"]) == expected


def test_a_question_without_a_patient_shows_nothing_back():
    assert shown_back(case("Review this regimen")) == ""


def test_ranking_takes_its_facts_from_the_typed_patient(patient):
    reading = read_question("", patient)
    assert {fact.name: fact.status for fact in reading.factors}.items() >= {
        "pregnancy": "denied",
        "lactation": "present",
        "heart failure": "present",
        "asthma": "denied",
        "sinusitis": "past",
        "breast cancer": "someone_else",
        "penicillin allergy": "present",
        "mild hepatic impairment": "present",
        "moderate renal impairment": "present",
    }.items()


def status_by_name(entries):
    return {entry["name"]: entry["status"] for entry in entries}


@pytest.mark.parametrize(
    ("text", "allergens", "proposed"),
    [
        ("allergic to codeine, celecoxib ok?", ["codeine"], ["celecoxib"]),
        ("pt allergic to PCN (anaphylaxis), ceftriaxone safe?", ["PCN"], ["ceftriaxone"]),
        ("allergic to codeine, morphine, tramadol instead", ["codeine", "morphine"], ["tramadol"]),
        ("allergic to codeine, naproxen or tramadol ok?", ["codeine"], ["naproxen", "tramadol"]),
        ("allergic to codeine, naproxen 500 mg for gout?", ["codeine"], ["naproxen 500 mg"]),
        ("on warfarin, allergic to codeine, naproxen dose?", ["codeine"], ["naproxen"]),
        ("Is naproxen ok if allergic to codeine, aspirin?", ["codeine", "aspirin"], ["naproxen"]),
        ("naproxen in a man allergic to codeine, aspirin?", ["codeine", "aspirin"], ["naproxen"]),
        ("allergic to codeine, aspirin what can I give?", ["codeine", "aspirin"], []),
        ("allergic to codeine, aspirin. Naproxen ok?", ["codeine", "aspirin"], ["Naproxen"]),
    ],
)
def test_the_drug_asked_about_is_not_one_more_allergen(text, allergens, proposed):
    found = case(text)
    assert [allergy["name"] for allergy in found["allergies"]] == allergens
    assert [m["name"] for m in found["medicines"] if m["status"] == "proposed"] == proposed
    assert not set(allergens) & set(status_by_name(found["medicines"]))


@pytest.mark.parametrize(
    "note",
    [
        "CrCl is actually 70",
        "CrCl came back at 70",
        "CrCl is now 70",
        "CrCl turned out to be 70",
        "repeat CrCl this morning shows 70",
        "CrCl dropped to 70",
        "CrCl was 90, now 70",
        "CrCl was 90 mL/min, now 70 mL/min",
        "CrCl fell from 90 to 70",
        "CrCl 25 was wrong, it's actually 70",
        "CrCl is 70, not 25",
        "CrCl 70, up from 25",
    ],
)
def test_a_note_changes_a_value_whatever_filler_it_has(note):
    text = f"CrCl 25, gabapentin dose?\n{note}"
    found = case(text)
    assert ([lab["value"] for lab in found["labs"]], found["unread"]) == ([70], [])


@pytest.mark.parametrize(
    "note", ["CrCl by my own sums 70", "70 is the true CrCl", "forget CrCl 25, make that 70"]
)
def test_a_number_beside_a_measure_that_was_not_read_is_shown(note):
    shown = shown_back(case(f"CrCl 25, gabapentin dose?\n{note}"))
    assert "70" in shown.partition("**Not read:**")[2]


@pytest.mark.parametrize(
    "text", ["CrCl 25, simvastatin 80 daily for 7 days", "baseline eGFR 60", "INR after 3 doses?"]
)
def test_numbers_that_are_accounted_for_are_not_called_unread(text):
    assert case(text)["unread"] == []


@pytest.mark.parametrize(
    "text", ["warfarin + an NSAID", "warfarin + NSAID ok?", "warfarin & aspirin"]
)
def test_a_plus_sign_is_no_part_of_a_name(text):
    assert case(text)["medicines"][0]["name"] == "warfarin"


def test_what_is_yet_to_be_ruled_out_is_only_suspected():
    found = case("r/o pancreatitis, has gout")
    assert status_by_name(found["conditions"]) == {"pancreatitis": "proposed", "gout": "present"}
    assert "suspected pancreatitis" in shown_back(found)
    assert case("r/o pregnancy")["pregnancy"] == "present"


@pytest.mark.parametrize(
    ("note", "names"),
    [
        ("She has heart failure.", ["NYHA 2"]),
        ("She has uncontrolled heart failure.", ["NYHA 2", "uncontrolled heart failure"]),
        ("She is NYHA IV.", ["NYHA class 4"]),
    ],
)
def test_only_another_grade_replaces_the_recorded_one(note, names):
    merged = case(note, read_patient({"conditions": ["NYHA 2"]}, TODAY))
    assert [one["name"] for one in merged["conditions"]] == names


def test_what_is_typed_beside_a_file_is_added_and_prevails_and_its_words_are_not_kept():
    typed = "Allergic to codeine. eGFR 28. Wobbly after gardening."
    file = "70 M, eGFR 60, on metformin 500 mg bid. Fond of marrows."
    patient = read_patient({"record": file, "additions": typed}, TODAY)

    assert [one["name"] for one in patient["allergies"]] == ["codeine"]
    assert ([lab["value"] for lab in patient["labs"]], len(patient["medicines"])) == ([28], 1)
    assert [flag["kind"] for flag in patient["flags"]] == ["changed"]
    own, of_file = patient["unread"]
    assert typed[own["start"] : own["end"]] == "Wobbly after gardening"
    assert (of_file["where"], of_file["start"]) == ("line 1 of the file", None)
    assert "Wobbly" not in str(patient)
