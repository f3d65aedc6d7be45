"""Thinking and drafts as they are written: what a Python caller hears, and what is stored."""

import asyncio
import threading
from contextlib import closing

import pytest

from athena_r1 import AthenaError
from athena_r1.graph.journal import Journal
from athena_r1.service import viewing
from athena_r1.service.streams import events as events_of
from support.consults import QUESTION, by_agent, delegations, dosage, follow, scripted
from support.databases import stored_bytes
from support.model_server import THINKING, Hold, answer, calls
from support.server import eventually

DRAFT = "Halve the zyzzyva dose."
LONG = " ".join(f"word{n}" for n in range(1500))


def written(events, part, agent_id="main", round=None):
    return "".join(
        event.content
        for event in events
        if (event.type, event.agent_id) == ("writing", agent_id)
        and event.metadata["part"] == part
        and round in {None, event.round}
    )


def until(stream, words):
    events = []
    while words not in written(events, "draft"):
        events.append(next(stream))
    return events


def stored_writing(agent, thread_id):
    return [piece.content for piece in viewing.writing(agent._service, thread_id).result()]


def test_pieces_come_before_the_reply_has_ended_and_the_whole_thought_follows():
    hold = Hold("Halve the")
    with scripted([dosage(), answer(DRAFT, hold=hold)]) as (agent, _):
        stream = agent.answer_streaming(QUESTION, drafts=True, verify=False)
        early = until(stream, "Halve the")
        assert written(early, "draft") == "Halve the"
        hold.release()
        events = [*early, *stream]

    assert written(events, "thinking", round=1) == written(events, "thinking", round=2) == THINKING
    assert written(events, "draft") == DRAFT
    assert [event.type for event in events[-3:]] == ["writing", "reasoning", "final_answer"]


def test_without_the_option_the_events_are_the_same_but_for_the_pieces():
    async def types(agent, **options):
        return [event.type async for event in agent.astream(QUESTION, **options)]

    with scripted(by_agent([dosage(), answer(DRAFT)])) as (agent, _):
        plain, live = asyncio.run(types(agent)), asyncio.run(types(agent, drafts=True))

    assert "writing" in live
    assert plain == [kind for kind in live if kind != "writing"]


def test_each_childs_pieces_are_its_own():
    def child(task):
        return [answer(f"Read {task} from end to end.", f"On {task} now.", pace=0.03)]

    script = by_agent([calls(*delegations("metformin", "lisinopril")), answer(DRAFT)], child)
    with scripted(script, max_agent_level=1) as (agent, _):
        events, _ = follow(agent.answer_streaming(QUESTION, drafts=True, call_agent=True))

    for agent_id, task in [("main.sub-1", "metformin"), ("main.sub-2", "lisinopril")]:
        assert written(events, "thinking", agent_id) == f"On {task} now."
        assert written(events, "draft", agent_id) == f"Read {task} from end to end."


def test_a_slow_reader_holds_up_no_model_and_pieces_are_never_numbered(monkeypatch):
    writes, set_writing = [], Journal.set_writing
    monkeypatch.setattr(
        Journal, "set_writing", lambda *given: writes.append(given) or set_writing(*given)
    )
    hold = Hold("word0")
    with scripted([answer(DRAFT, LONG, hold=hold)]) as (agent, _):
        stream = agent.answer_streaming(QUESTION, drafts=True, thread_id="t", verify=False)
        early = [next(stream), next(stream)]
        hold.release()
        # The reader takes nothing more until the finished round is in a checkpoint.
        eventually(lambda: agent._service.show("t").result().rounds_used)
        events = [*early, *stream]
        journal, _ = viewing.news(agent._service, "t", 0).result()
        assert stored_writing(agent, "t") == []

    assert written(events, "thinking") == LONG
    assert sum(event.type == "writing" for event in events) < 30
    assert len(writes) < 30
    assert [e.type for e in journal] == ["question", "round_start", "reasoning", "final_answer"]


def test_a_reply_that_is_written_again_after_a_timeout_has_another_id():
    cancel = threading.Event()
    script = [answer(DRAFT, hold=Hold("Halve the")), answer("Ask a pharmacist.")]
    with scripted(script) as (agent, _):
        stream = agent.answer_streaming(QUESTION, drafts=True, external_cancel_event=cancel)
        first = [event for event in until(stream, "Halve the") if event.type == "writing"]
        cancel.set()
        second = [event for event in stream if event.type == "writing"]

    assert written(second, "draft", round=1) == "Ask a pharmacist."
    ids = [{event.metadata["reply"] for event in attempt} for attempt in (first, second)]
    assert len(ids[0]) == len(ids[1]) == 1
    assert ids[0] != ids[1]


def test_a_reply_that_breaks_off_leaves_no_writing_stored():
    hold = Hold("Halve the")
    with scripted([answer(DRAFT, hold=hold, finish_reason="error")]) as (agent, _):
        stream = agent.answer_streaming(QUESTION, drafts=True, thread_id="t")
        until(stream, "Halve the")
        assert stored_writing(agent, "t") == [THINKING, "Halve the"]
        hold.release()
        with pytest.raises(AthenaError, match="broke off"):
            list(stream)
        assert stored_writing(agent, "t") == []


def stopped_in_mid_reply(agent, thread_id):
    with closing(agent.answer_streaming(QUESTION, drafts=True, thread_id=thread_id)) as stream:
        until(stream, "zyzzyva")
    eventually(lambda: viewing.news(agent._service, thread_id, 0).result()[1])
    assert "zyzzyva" in stored_writing(agent, thread_id)[-1]


def test_a_delete_takes_the_writing_of_a_run_that_was_cut_short(database):
    with scripted([answer(DRAFT, hold=Hold("zyzzyva"))], database=database) as (agent, _):
        stopped_in_mid_reply(agent, "t")
        agent._service.delete("t").result()
        assert stored_writing(agent, "t") == []

    assert b"zyzzyva" not in stored_bytes(database)


def test_whoever_resumes_or_forks_chooses_whether_there_are_pieces():
    script = [answer(DRAFT, hold=Hold("zyzzyva")), *[answer("Done.")] * 3]
    with scripted(script) as (agent, _):
        stopped_in_mid_reply(agent, "live")
        resumed = list(events_of(agent._service.resume("live")))
        assert stored_writing(agent, "live") == []
        agent.answer(QUESTION, thread_id="plain")
        forked = list(events_of(agent._service.fork("plain", 0, drafts=True)))

    assert (written(resumed, "draft"), written(forked, "draft")) == ("", "Done.")
