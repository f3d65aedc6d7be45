"""Whole consults with the small model's replies scripted."""

import math

import pytest

from athena_r1.models.embedded.doubts import code_agrees
from athena_r1.models.embedded.engine import Generated
from athena_r1.models.embedded.runner import Runner, Slot
from support.consults import QUESTION, quoting

ADVICE = "With an eGFR between 30 and 45 mL/min/1.73 m², starting metformin is not recommended."


@pytest.fixture
def consult(tmp_path, monkeypatch):
    """Gives the result and the requests. As a judge, the model says no."""
    (file := tmp_path / "model.gguf").write_bytes(b"GGUF")

    def consult(question, reply, cut_off=False, relevance=0.9, **settings):
        requests = []

        async def generate(self, request, on_text=None):
            requests.append(request)
            if request["id_slot"] == Slot.RELEVANCE:
                return Generated(first_tokens={"Yes": math.log(relevance)})
            return Generated("No" if "logprobs" in request else f"{reply} [1]", cut_off)

        monkeypatch.setattr(Runner, "generate", generate)
        with quoting(backend="embedded", model=file, **settings) as agent:
            return agent.answer(question), requests

    return consult


def test_it_is_shown_the_deciding_words_and_not_the_usual_dose(consult):
    result, [request] = consult(QUESTION, ADVICE)

    shown = request["messages"][-1]["content"]
    assert ADVICE in shown
    assert "500 mg" not in shown
    assert result.status == "answered"
    assert result.bottom_line.startswith(f"{ADVICE} [matches S1]")


def test_milder_advice_is_neither_shown_nor_confirmed_beside_a_ban(consult):
    milder = "In elderly patients, begin with a low dose and monitor renal function more often."
    result, [request] = consult("A 70-year-old, eGFR 35. Dose for starting metformin?", milder)

    assert "low dose" not in request["messages"][-1]["content"]
    assert result.status == "insufficient_evidence"
    assert ADVICE in result.bottom_line


@pytest.mark.parametrize("reply", ["Her kidneys fall in the grey zone for metformin.", "I see."])
def test_words_that_the_check_cannot_match_are_not_answered(consult, reply):
    result, _ = consult(QUESTION, reply)

    assert result.status == "insufficient_evidence"
    assert result.bottom_line.startswith("Not confirmed.")
    assert ADVICE in result.bottom_line
    assert result.answer.index(reply) > result.answer.rindex("\n> ")


def test_a_dose_that_code_worked_out_is_the_answer(consult):
    result, requests = consult(
        "Starting dose of lisinopril for a 9-year-old of 30 kg?", "Give 7 mg."
    )

    assert (result.status, requests) == ("answered", [])
    assert result.bottom_line.startswith("2.1 mg (0.07 mg/kg × 30 kg). [matches")


def test_an_answer_that_runs_to_the_limit_is_not_asked_for_again(consult):
    result, requests = consult(QUESTION, f"{ADVICE} It is not, it is not, it is", cut_off=True)

    assert sum("grammar" in request for request in requests) == 1
    assert result.status == "insufficient_evidence"
    assert "cut off" in result.bottom_line


def test_the_passage_that_it_names_is_quoted_as_the_one_relied_on(consult):
    result, _ = consult("How often is lisinopril taken?", "I see.")

    relied_on = result.answer.partition("(the model relied on this):\n> ")[2]
    assert relied_on.startswith("For hypertension, adults start on 10 mg")


@pytest.mark.parametrize(
    ("relevance", "status"), [(0.05, "insufficient_evidence"), (0.9, "answered")]
)
def test_where_code_has_no_line_the_model_must_find_its_answer_on_the_question(
    consult, relevance, status
):
    words = "For hypertension, adults start on 10 mg once daily of lisinopril."
    result, _ = consult("Is lisinopril or amlodipine better to start?", words, relevance=relevance)

    assert result.status == status
    assert ("may not settle the question" in result.bottom_line) is (status != "answered")


@pytest.mark.parametrize(
    ("answer", "belief", "agrees"),
    [
        ("Do not put it in pill boxes.", 0.9, True),
        ("Take a missed dose at once. Do not put it in pill boxes.", 0.9, True),
        ("Take a missed dose at once.", 0.9, False),
        ("Do not put it in pill boxes.", 0.3, False),
    ],
)
def test_code_agrees_only_with_its_own_first_line_and_if_it_is_sure(answer, belief, agrees):
    lines = ["Do not put ZORVEX in pill boxes.", "A missed dose should be taken at once."]
    decision = {"deciding": lines, "passages": 1, "unmet": "", "is_serious": False}
    call = {"id": "c", "name": "deciding", "arguments": {}}
    result = {"kind": "result", "call": call, "decision": decision, "findings": [{"score": belief}]}

    assert code_agrees(answer, [{"kind": "question", "text": "Pill box?"}, result]) is agrees


def test_where_the_drug_has_no_label_the_model_is_not_asked(consult):
    result, requests = consult("What is the dose of digoxin?", "Give 7 mg.")

    assert (result.status, requests) == ("insufficient_evidence", [])


def test_the_worked_dose_stands_also_where_an_own_tool_might_have_been_called(consult):
    def stock(drug: str) -> str:
        """How much of a drug the ward has."""
        return "None."

    question = "Starting dose of lisinopril for a 9-year-old of 30 kg?"
    result, requests = consult(question, "Start on 0.07 mg/kg once daily.", tools=[stock])

    assert len(requests) == 1
    assert result.bottom_line.startswith("2.1 mg (0.07 mg/kg × 30 kg).")
