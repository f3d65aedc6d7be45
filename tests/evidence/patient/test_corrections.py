import random

import pytest

from athena_r1.core.errors import InputError
from athena_r1.core.ledger import said_in
from athena_r1.evidence.case import after_earlier_words, patient_to_check
from athena_r1.evidence.patient import read_patient
from athena_r1.evidence.patient.corrections import facts_in, read_correction
from athena_r1.evidence.patient.medicines import known_drugs
from athena_r1.evidence.question import read_question

CASE = (
    "A 34-year-old woman, 70 kg, 165 cm, 20 weeks pregnant, with asthma and eGFR 40, allergic to "
    "penicillin, takes warfarin 5 mg daily. Can she start metformin 500 mg daily?"
)


def asked(text=CASE, record=None):
    patient = {"patient": dict(read_patient(record))} if record else {}
    return [{"kind": "question", "text": text, **patient}]


def note(text, **more):
    return {"kind": "note", "text": text, "round": 1, "key": text, **more}


def facts(trace):
    return [fact.words for fact in facts_in(patient_to_check(trace))]


def corrected(trace, words, value, status=None):
    patient = patient_to_check(trace)
    fact = next(fact for fact in facts_in(patient) if words in fact.words)
    correction = read_correction(patient, fact.id, value, status, known_drugs)
    # Were the words read back, this would show.
    return [*trace, note("eGFR 7, on digoxin", correction=correction)]


@pytest.mark.parametrize(
    ("words", "value", "status", "now"),
    [
        ("eGFR", "25", None, "eGFR 25 mL/min/1.73 m²"),
        ("eGFR", ">60", None, "eGFR >60 mL/min/1.73 m²"),
        ("weight", "120", None, "weight 120 kg"),
        ("weight", "154 lb", None, "weight 69.85 kg"),
        ("height", "5'10\"", None, "height 177.8 cm"),
        ("year-old", "43", None, "43-year-old"),
        ("pregnant", "no", None, "not pregnant"),
        ("pregnant", "32 weeks", None, "32 weeks pregnant"),
        ("asthma", "COPD", None, "COPD"),
        ("asthma", "asthma", "past", "history of asthma"),
        ("penicillin", "codeine (rash)", None, "codeine allergy (previous rash)"),
        ("warfarin", "warfarin 2,5 mg daily", None, "warfarin 2.5 mg daily"),
        ("metformin", "metformin 500 mg daily", "present", "metformin 500 mg daily"),
        ("warfarin", "apixaban", "proposed", "considering apixaban"),
        ("metformin", "metformin 850 mg daily", None, "starting metformin 850 mg daily"),
    ],
)
def test_one_fact_changes_and_no_other(words, value, status, now):
    before, after = set(facts(asked())), set(facts(corrected(asked(), words, value, status)))
    assert after - before == {now}
    assert [words in gone for gone in before - after] == [True]


@pytest.mark.parametrize(
    ("words", "value", "reason"),
    [
        ("eGFR", "low", "not understood"),
        ("eGFR", "9000", "implausible"),
        ("eGFR", "25 mg", "no unit known"),
        ("eGFR", "40", "already"),
        ("year-old", "7o", "not understood"),
        ("warfarin", "warfarin 5 mg and she has gout", "as a note"),
        ("warfarin", "none", "not understood"),
        ("asthma", "eGFR 20", "not understood"),
    ],
)
def test_words_that_are_not_all_read_are_refused(words, value, reason):
    with pytest.raises(InputError, match=reason):
        corrected(asked(), words, value)


@pytest.mark.parametrize("seed", range(3))
def test_facts_go_one_at_a_time_in_any_order_and_the_question_no_longer_names_them(seed):
    trace = asked()
    left = facts(trace)
    random.Random(seed).shuffle(left)
    while left:
        trace = corrected(trace, left.pop(), None)
        assert sorted(facts(trace)) == sorted(left)
    question = read_question(said_in(trace), patient_to_check(trace))
    assert (question.factors, question.drugs) == ([], [])


def test_what_is_said_last_prevails():
    trace = corrected([*asked(), note("eGFR is now 25")], "eGFR 25", "52")
    assert patient_to_check(trace)["labs"][0]["value"] == 52
    trace = [*corrected(trace, "asthma", None), note("eGFR 31. She does have asthma.")]
    assert {"eGFR 31 mL/min/1.73 m²", "asthma"} <= set(facts(trace))


def test_a_correction_settles_the_records_doubt_and_outlasts_a_record_that_is_silent():
    trace = corrected(asked("Metformin?", {"egfr": [25, 80], "age": 60}), "eGFR 25", "30")
    patient = patient_to_check(trace)
    assert [lab["value"] for lab in patient["labs"]] == [30]
    assert [flag["kind"] for flag in patient["flags"]] == ["corrected"]
    later = after_earlier_words(read_patient({"age": 61}), trace, known_drugs)
    assert (later["age"], later["labs"]) == (61, patient["labs"])
