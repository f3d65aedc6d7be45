import pytest

from support.consults import DOSAGE, scripted
from support.model_server import answer, calls

NOT_IN_LABEL = "Not in this product's label."


@pytest.mark.parametrize(
    ("question", "opening", "naming"),
    [
        ("Rivaroxaban dose for nonvalvular AF with CrCl 40?", NOT_IN_LABEL, "atrial fibrillation"),
        ("Rivaroxaban dose to treat a new DVT?", NOT_IN_LABEL, "deep vein thrombosis"),
        ("78F with hypertension and AF. Rivaroxaban dose?", NOT_IN_LABEL, "atrial fibrillation"),
        ("Should rivaroxaban 20 mg be taken with food?", NOT_IN_LABEL, "strength of 20 mg"),
        ("Eplerenone dose for heart failure after an MI?", NOT_IN_LABEL, "heart failure"),
        ("On metformin. What dose of lisinopril should he start at?", "Not found.", "lisinop"),
        ("Is valacyclovir safe in myasthenia gravis?", NOT_IN_LABEL, "myasthenia gravis"),
        ("Does oseltamivir interact with latanoprost?", "Silent.", "oseltamivir with latanoprost"),
        ("Is apixaban safer than dabigatran?", "Not decided.", "--base-url"),
        ("He cannot tolerate metformin. What should I use instead?", "Not decided.", "choose"),
        ("Fever and joint pain. What is the diagnosis?", "Not decided.", "diagnose"),
        ("How often do you need a shingles vaccine?", "Not decided.", "No drug"),
    ],
)
def test_an_unsettled_question_says_why_first(agent, question, opening, naming):
    result = agent.answer(question)
    first = result.bottom_line
    assert result.status == "insufficient_evidence"
    assert first.startswith(opening)
    assert naming in first


def test_a_misspelt_name_gets_a_suggestion_and_no_label_is_read(agent):
    result = agent.answer("What is the maximum dose of sertralene?")
    assert result.status == "insufficient_evidence"
    assert "Did you mean sertraline?" in result.answer
    assert result.evidence == []


@pytest.mark.parametrize(
    "question",
    [
        "Eplerenone starting dose for high blood pressure?",
        "Sertraline starting dose for depression?",
        "Is methotrexate 15 mg weekly a usual dose?",
        "On dofetilide. Can she take Bactrim?",
        "Can I drink alcohol with metformin?",
    ],
)
def test_wording_alone_refuses_no_valid_question(agent, question):
    assert agent.answer(question).status == "answered"


def test_rejected_calls_are_not_called_a_failed_source(agent):
    result = agent.answer("Sertraline starting dose?", review=True)
    while result.status == "needs_input":
        decisions = [
            {"type": "approve" if action["name"] in ("Tool_RAG", "final_answer") else "reject"}
            for action in result.pending["action_requests"]
        ]
        result = agent.resume(result.thread_id, decisions=decisions)
    assert result.answer.startswith("Rejected by you. Look-ups that the question needs were not")
    assert "Source unavailable" not in result.answer


def test_what_a_lab_value_implies_is_never_taken_for_the_drugs_purpose(agent):
    answer = agent.answer("eplerenone 25 mg daily, K 5.9, continue?").answer
    assert NOT_IN_LABEL not in answer
    assert "5.5 mEq/L" in answer


def test_an_unread_label_is_told_in_any_capitals_and_a_calculation_is_no_other_label():
    size = {"weight": 70, "weight_unit": "kg", "height": 170, "height_unit": "cm"}
    script = [
        calls(
            (DOSAGE, {"drug_name": "meropenem"}),
            ("calculate_body_surface_area", size),
        ),
        answer("Ask pharmacy."),
    ]
    with scripted(script) as (agent, _):
        result = agent.answer("Meropenem dose for a man of 70 kg and 170 cm?")
    assert [item["source"] for item in result.evidence] == ["calculator"]
    assert result.bottom_line.lower() == "not found. no label was read for meropenem."
