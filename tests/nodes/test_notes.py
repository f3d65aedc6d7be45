import pytest

from athena_r1.core.errors import ModelError
from athena_r1.graph.driver import Driver
from athena_r1.service import viewing
from support.consults import (
    QUESTION,
    by_agent,
    delegations,
    dosage,
    follow,
    once,
    quoting,
    scripted,
    task_of,
)
from support.model_server import THINKING, answer, calls, failure, shown

NOTE = "worried about lactic acidosis"


@pytest.mark.parametrize("backend", ["athena", "chat"])
def test_a_note_is_heard_once_before_the_next_thought(backend, database):
    script = [dosage(), dosage("warfarin"), answer("Done.")]
    with scripted(script, backend, database=database) as (agent, server):
        send = once("tool_call", lambda thread: agent.note(thread, NOTE))
        events, result = follow(agent.answer_streaming(QUESTION), send)

    assert [shown(body).count(NOTE) for body in server.bodies] == [0, 1, 1]
    assert result.notes == [{"text": NOTE, "round": 2}]
    assert [event.content for event in events if event.type == "note"] == [NOTE]


def test_a_note_leaves_the_published_models_earlier_reasoning_visible():
    with scripted([dosage(), answer("Done.")], "athena") as (agent, server):
        follow(agent.answer_streaming(QUESTION), once("tool_call", lambda t: agent.note(t, NOTE)))

    assert THINKING in server.bodies[1]["prompt"]
    assert f'<tool_response>\n{{"clinician_note": "{NOTE}"}}' in server.bodies[1]["prompt"]


def test_a_note_during_the_last_thought_sends_the_answer_back(database):
    def script(body):
        if NOTE in shown(body):
            return answer("Second thoughts.")
        agent.note("late", NOTE)
        return answer("First thoughts.")

    with scripted(script, database=database) as (agent, _):
        events, result = follow(agent.answer_streaming(QUESTION, thread_id="late"))

    assert "Second thoughts." in result.answer
    assert "First thoughts." not in result.answer
    assert [event.type for event in events].count("final_answer") == 1


def test_a_note_after_the_graphs_last_look_is_still_heard(monkeypatch, database):
    close, sent = Driver._close, []

    async def note_first(driver, snapshot):
        if not sent:
            sent.append(await driver._threads.note("late", NOTE))
        return await close(driver, snapshot)

    monkeypatch.setattr(Driver, "_close", note_first)
    with scripted([answer("First."), answer("Second.")], database=database) as (agent, _):
        result = agent.answer(QUESTION, thread_id="late")

    assert "Second." in result.answer
    assert result.notes == [{"text": NOTE, "round": 2}]


def test_a_note_reaches_every_child_once(database):
    main = [calls(*delegations("metformin", "warfarin", "apixaban")), answer("Done.")]
    reply = by_agent(main)

    def script(body):
        if task_of(body) == "warfarin" and len(body["messages"]) == 2:
            agent.note("tree", NOTE)
        return reply(body)

    settings = {"database": database, "max_agent_level": 1, "max_parallel_agents": 2}
    with scripted(script, **settings) as (agent, server):
        _events, result = follow(
            agent.answer_streaming(QUESTION, call_agent=True, thread_id="tree")
        )

    last_prompts = {task_of(body): shown(body) for body in server.bodies}
    assert [last_prompts[task].count(NOTE) for task in ("warfarin", "apixaban", None)] == [1, 1, 1]
    assert max(shown(body).count(NOTE) for body in server.bodies) == 1
    assert len(result.notes) == 1


def test_a_step_that_starts_again_does_not_announce_its_note_again():
    script = [dosage(), failure(400, "The model is off."), answer("Done.")]
    with scripted(script) as (agent, _):
        send = once("tool_call", lambda thread: agent.note(thread, NOTE))
        with pytest.raises(ModelError):
            follow(agent.answer_streaming(QUESTION, thread_id="cut"), send)
        assert agent.resume("cut").notes == [{"text": NOTE, "round": 2}]
        events, _ = viewing.news(agent._service, "cut", 0).result()

    assert [event.content for event in events if event.type == "note"] == [NOTE]


def test_many_notes_keep_their_order(database):
    notes = [f"note {number}" for number in range(25)]
    with scripted([dosage(), answer("Done.")], database=database) as (agent, _):
        send = once("tool_call", lambda thread: [agent.note(thread, note) for note in notes])
        _, result = follow(agent.answer_streaming(QUESTION), send)

    assert [note["text"] for note in result.notes] == notes


def test_a_note_to_a_finished_thread_points_to_follow_ups(database):
    with quoting(database=database) as agent:
        thread = agent.answer(QUESTION).thread_id
        with pytest.raises(ValueError, match=f"follow-up.*--thread {thread}"):
            agent.note(thread, NOTE)
        with pytest.raises(ValueError, match="no thread"):
            agent.note("unknown", NOTE)


@pytest.mark.parametrize("note", ["", " \n", "x" * 4001, None])
def test_an_empty_or_oversized_note_is_refused(note):
    with quoting() as agent, pytest.raises(ValueError, match="The note"):
        agent.note("any", note)


@pytest.mark.parametrize("call_agent", [False, True])
def test_a_note_that_names_a_drug_changes_what_quotes_looks_up(call_agent):
    question = "She is 70 and takes simvastatin 40 mg and amlodipine. Anything to change?"
    with quoting(max_agent_level=1) as agent:
        send = once(
            "round_start", lambda t: agent.note(t, "She is also on clarithromycin"), round=2
        )
        events, result = follow(agent.answer_streaming(question, call_agent=call_agent), send)
        without = agent.answer(question, call_agent=call_agent)

    assert any("clarithromycin" in event.content for event in events if event.type == "tool_call")
    assert "with clarithromycin" in result.answer
    assert "with clarithromycin" not in without.answer
