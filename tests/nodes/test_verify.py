import threading
import time

import pytest

from athena_r1 import AthenaError, AthenaR1
from athena_r1.core.trace import REVIEW_MEDICINES
from support.consults import QUESTION, REGIMEN, dosage, follow, quoting, scripted
from support.model_server import ModelServer, answer, call, failure, shown
from support.shared import SAMPLE_LABELS, require

WRONG = "Metformin is contraindicated below eGFR 60."
RIGHT = "Metformin is contraindicated below eGFR 30."


def on_real_labels(script, question=QUESTION, backend="chat", **options):
    with ModelServer(script) as server:
        settings = {"labels": require(SAMPLE_LABELS), "rag_model": "lexical"}
        with AthenaR1(**settings, **server.settings(backend)) as agent:
            return *follow(agent.answer_streaming(question, **options)), server


def actions(result):
    return {(cell["drug"], cell["factor"]): cell["action"] for cell in result.coverage}


def verdicts(result):
    return {claim["text"]: claim["verdict"] for claim in result.claims}


@pytest.mark.parametrize("backend", ["athena", "chat"])
def test_a_wrong_threshold_goes_back_once_and_is_then_shown_as_failing(backend):
    events, result, server = on_real_labels(
        [dosage(), answer(WRONG), answer(WRONG)], backend=backend
    )

    assert "failed the check" in shown(server.bodies[2])
    assert [event.type for event in events].count("sent_back") == 1
    assert (verdicts(result), result.status) == ({WRONG: "contradicted"}, "insufficient_evidence")
    before, _, _ = result.answer.partition(f"{WRONG} [CONTRADICTED by S1")
    assert before.startswith("No conclusion.")
    assert "below 30" in before.partition("(S1)")[2]
    assert before.endswith("which failed the check**\n\n")


@pytest.mark.parametrize(
    ("question", "draft", "reason"),
    [
        (QUESTION, "Give her 250 mg of metformin each evening.", 'calculation gives "250 mg"'),
        (
            "eGFR 25, starting metformin. What dose?",
            "The recommended starting dose of metformin is 500 mg orally twice a day.",
            "The label contraindicates metformin for this patient",
        ),
        ("eGFR 25. Can she start metformin?", "Yes.", "The label contraindicates metformin"),
    ],
)
def test_an_invented_dose_or_a_banned_drug_goes_back_once_and_never_opens_the_answer(
    question, draft, reason
):
    _, result, server = on_real_labels([dosage(), answer(draft), answer(draft)], question)

    assert reason in shown(server.bodies[2]).replace('\\"', '"')
    assert result.status == "insufficient_evidence"
    assert result.bottom_line.startswith("No conclusion.")
    assert result.answer.index(draft) > result.answer.rindex("\n> ")
    assert reason in result.claims[0]["reason"]


def test_mere_wording_is_marked_but_does_not_go_back():
    draft = "I would steer her away from metformin, as her kidneys fall in the grey zone."
    _, result, server = on_real_labels([dosage(), answer(draft)])

    assert (verdicts(result), result.status) == ({draft: "unsupported"}, "answered")
    assert result.answer.startswith(draft)
    assert len(server.bodies) == 2


def test_a_text_that_allows_what_the_label_advises_against_is_warned_of():
    draft = "Go ahead; metformin is fine for her."
    _, result, _ = on_real_labels([dosage(), answer(draft), answer(draft)])

    assert "The label advises against metformin" in result.answer.partition(draft)[0]


@pytest.mark.parametrize("advice", ["Avoid use with moderate CYP3A4 inhibitors; if", "If"])
def test_a_text_may_give_the_dose_that_the_advice_allows_if_it_gives_the_advice(advice):
    draft = f"{advice} unavoidable, decrease the dosage of MOVANTIK to 12.5 mg once daily."
    _, result, _ = on_real_labels([answer(draft)], "Movantik with diltiazem: dose?")

    assert result.bottom_line.startswith("Against the label" if advice == "If" else draft)


def test_a_corrected_answer_stands_with_its_passage():
    _, result, _ = on_real_labels([dosage(), answer(WRONG), answer(RIGHT)])

    assert (verdicts(result), result.status) == ({RIGHT: "supported"}, "answered")
    assert result.answer.startswith(f"{RIGHT} [matches S1")
    assert WRONG not in result.answer
    assert set(result.claims[0]["evidence"]) <= {item["id"] for item in result.evidence}


def test_a_model_that_looked_nothing_up_is_still_checked_against_the_label():
    _, result, _ = on_real_labels([answer(WRONG), answer(WRONG)])

    assert verdicts(result)[WRONG] in {"unsupported", "contradicted"}
    assert actions(result)["metformin", "kidney"] == "avoid"


def test_a_true_quotation_cannot_answer_for_a_use_that_the_label_lacks():
    claim = "No dose adjustment of rivaroxaban is needed based on CrCl."
    question = "Rivaroxaban dose for nonvalvular AF with CrCl 40?"
    _, result, _ = on_real_labels([dosage("rivaroxaban"), answer(claim), answer(claim)], question)

    assert verdicts(result)[claim] != "supported"
    assert result.status == "insufficient_evidence"
    assert result.answer.startswith("Not in this product's label.")


def test_a_model_cannot_write_its_own_verdict():
    with scripted([dosage(), answer("Metformin cures gout [matches S1].")]) as (agent, _):
        result = agent.answer(QUESTION)

    assert "[matches" not in result.answer
    assert "[beyond the label]" in result.answer


def test_a_forced_answer_is_marked_without_going_back():
    with scripted([dosage(), answer(WRONG)]) as (agent, server):
        result = agent.answer(QUESTION, max_round=1)

    assert (verdicts(result), len(server.bodies)) == ({WRONG: "contradicted"}, 2)


def test_with_verify_off_the_answer_says_that_it_was_not_checked():
    with scripted([dosage(), answer(WRONG)]) as (agent, _):
        result = agent.answer(QUESTION, verify=False)

    assert (result.claims, result.coverage) == ([], [])
    assert "was not checked against" in result.answer


def test_each_quotation_of_quotes_is_a_claim_with_its_evidence():
    with quoting() as agent:
        result = agent.answer(QUESTION)

    assert set(verdicts(result).values()) == {"supported"}
    assert all(claim["text"] in result.answer for claim in result.claims)
    assert result.answer.count("Guidelines, recalls and market status") == 1


def test_a_records_identifiers_reach_neither_the_model_nor_the_database(tmp_path):
    record = tmp_path / "patient.json"
    record.write_text('{"name": "Zyxwv Qponm", "mrn": "5550123", "age": 71, "eGFR": 28}')
    database = tmp_path / "db" / "threads.sqlite"
    with scripted([dosage(), answer("Done.")], database=database) as (agent, server):
        result = agent.answer("Can metformin be started?", patient=str(record))

    stored = b"".join(
        path.read_bytes() for path in database.parent.glob("*.sqlite*") if path.is_file()
    )
    assert "71-year-old" in shown(server.bodies[0])
    assert "eGFR 28" in result.answer
    for identifier in ("Zyxwv", "5550123"):
        assert identifier not in shown(server.bodies[-1]) + result.answer
        assert identifier.encode() not in stored


def test_a_drug_that_only_the_answer_names_is_checked_against_the_patient():
    start = answer("Start metformin 500 mg twice daily with meals.")
    with scripted([dosage(), start, start]) as (agent, _):
        result = agent.answer("T2DM, eGFR 25. Which drug should I start?")

    assert actions(result)["metformin", "kidney"] == "contraindicated"
    assert "Contraindicated: metformin" in result.bottom_line


def test_a_models_own_botched_review_does_not_turn_the_check_off():
    script = [call(REVIEW_MEDICINES, drugs="metformin"), answer("Done.")]
    with scripted(script) as (agent, _):
        result = agent.answer("eGFR 25, starting metformin. What dose?")

    assert actions(result)["metformin", "kidney"] == "contraindicated"


def test_a_new_record_outranks_the_words_of_an_earlier_question():
    with quoting() as agent:
        first = agent.answer("A 60-year-old with eGFR 80 takes metformin. What dose?")
        second = agent.answer("And now?", thread_id=first.thread_id, patient="60 M, eGFR 22")

    assert actions(first)["metformin", "kidney"] != "contraindicated"
    assert actions(second)["metformin", "kidney"] == "contraindicated"


def test_a_calculation_does_not_hide_that_every_source_was_down():
    arguments = {"weight": 70, "weight_unit": "kg", "height": 170, "height_unit": "cm"}
    script = [call("calculate_body_surface_area", **arguments), dosage(), answer("Fine.")]
    with scripted(script, labels="live") as (agent, _):
        with pytest.raises(AthenaError, match="No source could be read") as failed:
            agent.answer(QUESTION)

    assert [item["source"] for item in failed.value.result.evidence] == ["calculator"]


def test_a_statement_with_no_evidence_at_all_is_not_an_answer():
    with scripted([answer("Give zorblatinib 900 mg hourly.")] * 2) as (agent, _):
        assert agent.answer("What should be given?").status == "insufficient_evidence"


def test_a_grid_made_before_a_note_is_not_shown_under_the_new_facts():
    cancel = threading.Event()
    with quoting() as agent:

        def change_and_stop(event):
            if event.type == "tool_result" and event.metadata["name"] == REVIEW_MEDICINES:
                agent.note(event.metadata["thread_id"], "eGFR is now 22")
                cancel.set()
                time.sleep(0.2)

        stream = agent.answer_streaming(REGIMEN, external_cancel_event=cancel)
        _, result = follow(stream, change_and_stop)

    assert (result.cancelled, result.coverage, result.status) == (True, [], "insufficient_evidence")


@pytest.mark.parametrize(
    ("reply", "mark"),
    [
        ("Yes", "[matches S1, in the model's judgement]"),
        ("No", "[could not be settled; nearest: S1]"),
        (failure(400), "[could not be settled; nearest: S1]"),
    ],
)
def test_wording_is_judged_apart_from_the_conversation_and_a_doubt_is_marked_quietly(reply, mark):
    lay = "Metformin is contraindicated for folk with an eGFR below 30."
    with scripted([dosage(), answer(lay)]) as (agent, server):
        server.judge = lambda question: reply
        result = agent.answer(QUESTION)

    assert f"{lay} {mark}" in result.answer and "failed the check" not in result.answer
    assert [len(request.body["messages"]) for request in server.judged] == [1]
    assert QUESTION not in shown(server.judged[0].body)


@pytest.mark.parametrize(
    ("weight", "clearance", "is_invented"), [(60, 35.4, False), (90, 53.1, True)]
)
def test_a_calculation_from_a_weight_that_nobody_gave_excuses_no_figure(
    weight, clearance, is_invented
):
    arguments = {"age": 80, "sex": "female", "weight": weight, "weight_unit": "kg"}
    arguments |= {"creatinine": 1.2, "creatinine_unit": "mg/dL"}
    calculation = call("calculate_creatinine_clearance_cockcroft_gault", **arguments)
    said = answer(f"The clearance comes to {clearance} mL/min.")
    with scripted([calculation, said, said]) as (agent, _):
        result = agent.answer("80-year-old woman, 60 kg, creatinine 1.2 mg/dL. Her clearance?")

    assert (result.claims[0]["kind"] == "invented") == is_invented
