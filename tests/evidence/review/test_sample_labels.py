"""Faults that showed on real labels, each with its right value."""

import pytest

from athena_r1.evidence.patient import read_patient
from athena_r1.evidence.provisions.drugs import read_items
from athena_r1.evidence.review.links import check_pairs
from support.review import Reviewed

FRAIL = {
    "age": 79,
    "sex": "F",
    "weight": "52 kg",
    "conditions": ["AF", "HFrEF", "T2DM", "h/o GI bleed"],
    "allergies": ["sulfa (hives)"],
    "medications": [
        "Eliquis 5 mg bid",
        "metformin 1000 mg bid",
        "celecoxib 200 mg bid",
        "citalopram 40 mg daily",
        "gabapentin 600 mg tid",
        "methotrexate 15 mg daily",
        "eplerenone 25 mg daily",
    ],
    "labs": {"SCr": 1.9, "eGFR": 26, "K": 5.7},
}


@pytest.mark.parametrize(
    ("said", "drug", "factor", "words"),
    [
        ("levothyroxine + calcium?", "levothyroxine", "calcium supplement", "4 hours apart"),
        ("digoxin with furosemide", "furosemide", "digoxin", "Digitalis therapy"),
        ("docetaxel with alcoholism", "docetaxel", "alcohol dependence", "alcohol content"),
    ],
)
def test_a_label_that_has_the_words_is_not_silent(sample_source, said, drug, factor, words):
    reviewed = Reviewed(sample_source, said)
    assert reviewed.cell(drug, factor) == ("addressed", None)
    assert words in reviewed.summary
    assert not reviewed.gaps("silent")


@pytest.mark.parametrize(("potassium", "action"), [(5.7, "contraindicated"), (5.3, None)])
def test_a_result_is_held_against_the_labels_threshold(sample_source, potassium, action):
    reviewed = Reviewed(sample_source, f"start eplerenone 25 mg daily, K {potassium}")
    assert reviewed.cell("eplerenone", "hyperkalemia") == ("addressed", action)


@pytest.mark.parametrize(
    ("said", "purpose"),
    [
        ("eplerenone in heart failure", "treatment of hypertension"),
        ("eplerenone post-MI HF, K 4.6, CrCl 45 ok?", "treatment of hypertension"),
        ("dapagliflozin dose for HFrEF", "type 2 diabetes"),
        ("dapagliflozin HFrEF eGFR 30, no diabetes", "type 2 diabetes"),
        ("dapagliflozin in heart failure and T2DM", ""),
        ("eplerenone in hypertension", ""),
        ("eplerenone dose for K 5.9", ""),
        ("apixaban in ESRD", ""),
    ],
)
def test_a_gap_says_what_the_label_is_for_if_no_condition_is(sample_source, said, purpose):
    reviewed = Reviewed(sample_source, said)
    gaps = reviewed.gaps("not_checked")
    assert ("is meant for" in gaps) == bool(purpose)
    assert purpose in gaps
    assert not reviewed.result["review"]["outside_label"]


def test_advice_for_this_patients_band_is_quoted_before_a_general_caution(sample_source):
    summary = Reviewed(sample_source, "eGFR 38, on metformin 1000 mg bd").summary
    assert "falls below 45" in summary


def test_the_most_dangerous_findings_are_quoted(sample_source):
    reviewed = Reviewed(sample_source, "Review", read_patient(FRAIL))
    summary = reviewed.summary
    quoted = summary.partition("**Also found")[0]
    assert summary.startswith("- **Daily order of a weekly drug:** methotrexate")
    assert "1800 mg a day is above the label's ceiling of 700 mg" in quoted
    assert "methotrexate and kidney" in quoted
    assert "apixaban and weight (52 kg), and kidney (creatinine 1.9)" in quoted
    blocks = reviewed.result["review"]["blocks"]
    assert all(one["text"] in quoted for one in blocks if one["changes_dose"])


@pytest.mark.parametrize(
    ("said", "words", "is_shown"),
    [
        ("dofetilide 500 mcg bid CrCl 35", "1 mg a day is above the label's dose of 0.25 mg", True),
        ("dofetilide 125 mcg bid CrCl 35", "is above", False),
        ("methotrexate 15 mg weekly, age 60", "weekly drug", False),
        ("apixaban, 60-year-old, 80 kg, SCr 1.0", "Adjust the dose", False),
        ("docetaxel, eGFR 26", "Adjust the dose", False),
    ],
)
def test_a_dose_rule_is_shown_only_where_it_holds(sample_source, said, words, is_shown):
    assert (words in Reviewed(sample_source, said).summary) == is_shown


def test_a_wait_before_the_next_dose_is_no_ban_on_the_pair(sample_source):
    (pair,) = check_pairs(read_items(["rimegepant", "amiodarone"], sample_source))
    assert {link.action for link in pair.links if "another dose" in link.provision.sentence} == {
        "adjust"
    }


def test_a_ban_on_a_third_drug_is_not_one_on_the_pair(sample_source):
    (pair,) = check_pairs(read_items(["Entresto", "benazepril"], sample_source))
    bans = [link.provision.sentence for link in pair.links if link.action == "contraindicated"]
    assert any("36 hours" in ban for ban in bans)
    assert not any("aliskiren" in ban for ban in bans)


@pytest.mark.parametrize(
    ("said", "words"),
    [
        ("metformin ER 500 daily, eGFR 25, ok?", "below 30"),
        ("memantine ER 28 mg daily, CrCl 20", "5 mg twice daily"),
    ],
)
def test_another_forms_label_may_apply_in_a_question_too(sample_source, said, words):
    reviewed = Reviewed(sample_source, said)
    assert "from another product's label" in reviewed.summary
    assert words in reviewed.summary
    assert "No label for this form" in reviewed.gaps("not_found")


def findings(source, said, severity):
    found = Reviewed(source, said).result["review"]["findings"]
    return [one["summary"] for one in found if one["severity"] == severity]


@pytest.mark.parametrize(
    ("said", "words"),
    [
        ("HFrEF, K 6.2, on spironolactone 25 mg daily", "spironolactone and hyperkalemia"),
        ("ulcerative colitis, on alosetron 0.5 mg bid", "alosetron and ulcerative colitis"),
        ("cardiogenic shock, on betaxolol 10 mg daily", "betaxolol and cardiogenic shock"),
        ("14 weeks pregnant, on atorvastatin 20 mg daily", "atorvastatin and pregnancy"),
        ("on Lovenox 40 mg daily, HIT 1 month ago", "enoxaparin and heparin-induced"),
    ],
)
def test_one_item_of_a_ban_is_enough(sample_source, said, words):
    [summary] = findings(sample_source, said, "serious")
    assert words in summary


def test_each_drug_that_sets_a_ceiling_is_told_with_the_lowest_first(sample_source):
    said = "on simvastatin 80 mg daily, ticagrelor 90 mg bid and diltiazem ER 240 mg daily"
    lowest, other = findings(sample_source, said, "serious")
    assert "with diltiazem" in lowest
    assert "ceiling of 10 mg" in lowest
    assert "ceiling of 40 mg" in other


def test_a_baseline_limit_is_certain_only_where_the_drug_is_being_started(sample_source):
    assert findings(sample_source, "Can I start clozapine, ANC 1200?", "serious")
    later = "clozapine ANC came back 1200, what now?"
    assert not findings(sample_source, later, "serious")
    assert "only if it is being started" in findings(sample_source, later, "possible")[0]


def test_a_dose_above_every_general_ceiling_is_held_against_the_highest(sample_source):
    [summary] = findings(sample_source, "41F with OCD, on Prozac 100 mg daily", "serious")
    assert "ceiling of 80 mg" in summary
