import threading

import pytest

from athena_r1.nodes import think
from athena_r1.tools.toolbox import Toolbox
from support.consults import QUESTION, dosage, follow, once, quoting, scripted
from support.model_server import answer, shown

both_formats = pytest.mark.parametrize("backend", ["athena", "chat"])


@both_formats
def test_the_round_limit_forces_an_answer_without_tools(backend):
    with scripted([dosage(), dosage("warfarin"), answer("So far.")], backend) as (agent, server):
        events, result = follow(agent.answer_streaming(QUESTION, max_round=2))

    assert (result.forced, result.cancelled, result.rounds_used) == (True, False, 3)
    assert events[-1].metadata["forced"] is True
    assert "So far." in result.answer
    assert "limit of rounds" in result.answer
    assert "Tool_RAG" not in str(server.bodies[-1].get("tools") or server.bodies[-1].get("prompt"))


def test_an_answer_in_the_last_round_is_not_forced():
    with scripted([dosage(), answer("Done.")], max_round=2) as (agent, _):
        assert agent.answer(QUESTION).forced is False


def test_the_token_budget_forces_an_answer():
    with scripted([dosage(), dosage("warfarin"), answer("So far.")]) as (agent, _):
        result = agent.answer(QUESTION, max_total_tokens=200)

    assert (result.forced, result.cancelled, result.rounds_used) == (True, False, 3)
    assert "limit of tokens" in result.answer


def test_without_force_finish_the_model_is_not_asked_again():
    with scripted([dosage()], force_finish=False) as (agent, server):
        result = agent.answer(QUESTION, max_round=1)

    assert (result.status, result.forced, len(server.bodies)) == ("insufficient_evidence", True, 1)


def test_a_timeout_abandons_a_slow_model_call_and_forces_an_answer():
    def script(body):
        return answer("Too late.", delay=200) if body.get("tools") else answer("In haste.")

    with scripted(script) as (agent, _):
        result = agent.answer(QUESTION, timeout=0.5)

    assert (result.cancelled, result.forced) == (True, False)
    assert "In haste." in result.answer


def test_a_round_that_times_out_starts_once_and_hears_a_note_sent_meanwhile():
    def script(body):
        return answer("Too late.", delay=200) if body.get("tools") else answer("In haste.")

    cancel = threading.Event()

    def interject(thread_id):
        agent.note(thread_id, "She is pregnant.")
        cancel.set()

    with scripted(script) as (agent, server):
        stream = agent.answer_streaming(QUESTION, external_cancel_event=cancel)
        events, _ = follow(stream, once("round_start", interject))

    assert [event.type for event in events] == ["round_start", "note", "reasoning", "final_answer"]
    assert "She is pregnant." in shown(server.bodies[-1])


def test_a_model_that_outlasts_the_grace_gives_no_answer(monkeypatch):
    monkeypatch.setattr(think, "GRACE_SECONDS", 0.2)
    with scripted(lambda body: answer("Too late.", delay=200)) as (agent, _):
        result = agent.answer(QUESTION, timeout=0.2)

    assert (result.cancelled, result.status) == (True, "insufficient_evidence")
    assert "Too late" not in result.answer


def test_cancelling_abandons_a_hung_tool_and_reports_it_as_not_checked(monkeypatch):
    cancel, release = threading.Event(), threading.Event()
    monkeypatch.setattr(Toolbox, "run", lambda *_: (cancel.set(), release.wait(200)))
    with scripted([dosage(), answer("In haste.")]) as (agent, _):
        _, result = follow(agent.answer_streaming(QUESTION, external_cancel_event=cancel))
    release.set()

    assert (result.cancelled, result.status, result.tools_used) == (
        True,
        "insufficient_evidence",
        [],
    )
    assert any(
        "was not completed" in gap["what"] for gap in result.gaps if gap["why"] == "not_checked"
    )


def test_closing_the_stream_stops_the_run_and_leaves_it_resumable():
    with scripted(lambda body: answer("Done.") if len(body["messages"]) > 2 else dosage()) as (
        agent,
        server,
    ):
        stream = agent.answer_streaming(QUESTION, thread_id="closed")
        next(event for event in stream if event.type == "tool_call")
        stream.close()
        assert len(server.bodies) == 1
        assert agent.resume("closed").status == "answered"


def test_quotes_out_of_rounds_says_what_it_did_not_look_up():
    with quoting() as agent:
        result = agent.answer(QUESTION, max_round=1)

    assert (result.forced, result.status) == (True, "insufficient_evidence")
    assert "not looked up" in result.answer
