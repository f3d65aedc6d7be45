import pytest

from support.consults import QUESTION, by_agent, delegations, dosage, quoting, scripted
from support.model_server import answer, call, calls, shown

NO_KIDNEY_FUNCTION = "A 78-year-old woman is starting metformin. What dose?"


def test_an_interactive_run_asks_for_kidney_function_and_goes_on_from_the_reply(database):
    with quoting(database=database) as agent:
        waiting = agent.answer(NO_KIDNEY_FUNCTION, interactive=True)
    assert (waiting.status, waiting.pending["kind"]) == ("needs_input", "question")
    assert "eGFR" in waiting.pending["question"]

    with quoting(database=database) as agent:
        assert agent.resume(waiting.thread_id).pending == waiting.pending
        result = agent.resume(waiting.thread_id, reply="28")

    assert (result.status, result.pending) == ("answered", None)
    assert [note["text"] for note in result.notes] == ["eGFR: 28"]
    assert "below 30" in result.answer
    assert "missing_patient_fact" not in {gap["why"] for gap in result.gaps}


def test_a_fact_that_a_waiting_note_gives_is_not_asked_for():
    with quoting() as agent:
        result = agent.answer(NO_KIDNEY_FUNCTION, interactive=True, review=True)
        is_told = False
        while result.pending:
            assert result.pending["kind"] != "question"
            names = [one["name"] for one in result.pending["action_requests"]]
            if not is_told and any("dosage" in name for name in names):
                agent.note(result.thread_id, "eGFR is 25")
                is_told = True
            result = agent.resume(result.thread_id, decisions=[{"type": "approve"}] * len(names))

    assert result.bottom_line.startswith("Contraindicated")


def test_a_reply_that_does_not_give_the_fact_is_asked_for_once_more():
    with quoting() as agent:
        waiting = agent.answer(NO_KIDNEY_FUNCTION, interactive=True)
        again = agent.resume(waiting.thread_id, reply="she weighs 80 kg")
        result = agent.resume(waiting.thread_id, reply="a bit low")

    assert again.pending["question"].startswith("That reply did not give the eGFR.")
    assert (result.pending, result.understood["weight_kg"]) == (None, 80)
    assert "missing_patient_fact" in {gap["why"] for gap in result.gaps}


@pytest.mark.parametrize("reply", ["Unknown", "I don't know"])
def test_unknown_is_a_reply_and_is_asked_once(reply):
    with quoting() as agent:
        waiting = agent.answer(NO_KIDNEY_FUNCTION, interactive=True)
        result = agent.resume(waiting.thread_id, reply=reply)

    assert result.pending is None
    assert "missing_patient_fact" in {gap["why"] for gap in result.gaps}


def test_other_runs_never_block_and_list_the_fact_as_a_gap():
    with quoting() as agent:
        result = agent.answer(NO_KIDNEY_FUNCTION)

    (gap,) = [gap for gap in result.gaps if gap["why"] == "missing_patient_fact"]
    assert "eGFR" in gap["what"]
    assert gap["what"] in result.answer


def test_code_asks_for_the_published_model_which_is_offered_no_way_to():
    with scripted([dosage(), answer("Done.")], "athena") as (agent, server):
        waiting = agent.answer(NO_KIDNEY_FUNCTION, interactive=True)
        agent.resume(waiting.thread_id, reply="eGFR is 41")

    assert "AskClinician" not in shown(server.bodies[0])
    assert "eGFR is 41" in shown(server.bodies[1])
    assert len(server.bodies) == 2


def test_a_chat_model_may_ask_by_itself():
    script = [call("AskClinician", question="Does she drink?"), answer("Done.")]
    with scripted(script) as (agent, server):
        waiting = agent.answer(QUESTION, interactive=True)
        result = agent.resume(waiting.thread_id, reply="Two glasses a day")

    assert waiting.pending["question"] == "Does she drink?"
    assert "Two glasses a day" in shown(server.bodies[1])
    assert result.status == "answered"


def test_several_children_that_miss_one_fact_ask_once():
    main = [calls(*delegations("metformin", "empagliflozin")), answer("Done.")]
    with scripted(by_agent(main), max_agent_level=1) as (agent, _):
        waiting = agent.answer(NO_KIDNEY_FUNCTION, interactive=True, call_agent=True)
        result = agent.resume(waiting.thread_id, reply="50")

    assert (waiting.status, result.status) == ("needs_input", "answered")


def test_a_client_with_only_review_buttons_can_reply():
    edit = {"type": "edit", "edited_action": {"name": "AskClinician", "args": {"reply": "28"}}}
    with quoting() as agent:
        waiting = agent.answer(NO_KIDNEY_FUNCTION, interactive=True)
        result = agent.resume(waiting.thread_id, decisions=[edit])

    assert result.notes[0]["text"] == "eGFR: 28"


def test_a_blank_or_unwanted_reply_changes_nothing():
    with quoting() as agent:
        waiting = agent.answer(NO_KIDNEY_FUNCTION, interactive=True)
        with pytest.raises(ValueError, match="empty"):
            agent.resume(waiting.thread_id, reply=" ")
        assert agent.resume(waiting.thread_id, reply="60").status == "answered"
        with pytest.raises(ValueError, match="not waiting"):
            agent.resume(waiting.thread_id, reply="60")


@pytest.mark.parametrize("reply", ["25", "about 25", "<30", "eGFR is 25", "25 mL/min"])
def test_a_reply_is_understood_as_people_type_it(reply):
    with quoting() as agent:
        waiting = agent.answer(NO_KIDNEY_FUNCTION, interactive=True)
        result = agent.resume(waiting.thread_id, reply=reply)

    assert "missing_patient_fact" not in {gap["why"] for gap in result.gaps}
    assert "contraindicated" in {cell["action"] for cell in result.coverage}


def test_a_bare_number_answers_the_models_own_question():
    script = [call("AskClinician", question="What is her eGFR?"), answer("Done.")]
    with scripted(script) as (agent, _):
        waiting = agent.answer(NO_KIDNEY_FUNCTION, interactive=True)
        assert agent.resume(waiting.thread_id, reply="22").notes[0]["text"] == "eGFR: 22"


def test_the_fact_is_asked_for_even_if_the_model_never_read_the_dosing():
    with scripted([answer("First."), answer("Second.")], "athena") as (agent, _):
        waiting = agent.answer(NO_KIDNEY_FUNCTION, interactive=True)
        assert "eGFR" in waiting.pending["question"]
        assert "Second." in agent.resume(waiting.thread_id, reply="60").answer
