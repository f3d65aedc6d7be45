"""What a consult costs in writes, requests and changed prompts. `make bench` rests on these."""

import asyncio
import json
import operator
import threading
from itertools import pairwise

import pytest
from langgraph.checkpoint.sqlite.aio import AsyncSqliteSaver

from athena_r1.core.errors import InputError
from athena_r1.core.options import RunOptions
from athena_r1.core.settings import Settings
from athena_r1.graph.driver import Driver
from athena_r1.graph.storage.sqlite_tables import SqliteTables
from athena_r1.nodes import safety_net
from athena_r1.nodes.compaction import SHORTENED
from athena_r1.nodes.workbench import Workbench
from athena_r1.service import viewing
from support.consults import DOSAGE, OFFLINE, QUESTION, dosage, rounds_in, scripted
from support.label_files import record
from support.model_server import answer, call, calls
from support.openfda import OpenFda

DRUGS = ["metformin", "warfarin", "simvastatin", "apixaban", "spironolactone"]
WARNINGS = "FDA_get_warnings_and_cautions_by_drug_name"
PHARMACOKINETICS = "FDA_get_pharmacokinetics_by_drug_name"


def five_calls(tool=DOSAGE):
    return calls(*((tool, {"drug_name": drug}) for drug in DRUGS))


def spy(monkeypatch, owner, method):
    seen, real = [], getattr(owner, method)

    async def recording(self, *arguments, **named):
        seen.append(arguments)
        return await real(self, *arguments, **named)

    monkeypatch.setattr(owner, method, recording)
    return seen


def test_a_five_call_round_takes_three_checkpoints_and_three_writes_of_events(
    monkeypatch, tmp_path
):
    checkpoints = spy(monkeypatch, AsyncSqliteSaver, "aput")
    batches = spy(monkeypatch, SqliteTables, "write")
    totals = []
    script = [five_calls(), answer("Done."), five_calls(), five_calls(WARNINGS), answer("Done.")]
    with scripted(script, database=tmp_path / "threads.sqlite") as (agent, _):
        for _ in range(2):
            checkpoints.clear()
            batches.clear()
            agent.answer(QUESTION, verify=False)
            totals.append((len(checkpoints), len(batches)))

    assert [more - fewer for fewer, more in zip(*totals, strict=True)] == [3, 3]


def test_every_event_is_stored_in_its_order_before_it_is_seen(database, monkeypatch):
    seen, stored, build = [], [], Driver.__init__

    def watched(driver, threads, graph, record, options, listener, *more):
        async def listen(event):
            journal = await threads.journal(record["thread_id"]).read()
            stored.extend((one.type, one.content) for one in journal[len(seen) : len(seen) + 1])
            seen.append((event.type, event.content))
            await listener(event)

        build(driver, threads, graph, record, options, listen, *more)

    monkeypatch.setattr(Driver, "__init__", watched)
    with scripted([five_calls(), answer("Done.")], database=database) as (agent, _):
        agent.answer(QUESTION, verify=False)

    assert len(seen) == 15
    assert stored == seen


def test_a_reply_is_journalled_though_its_step_then_fails(monkeypatch):
    async def broken(bench):
        raise InputError("A tool's file is broken.")

    with scripted([dosage()]) as (agent, _):
        monkeypatch.setattr(Workbench, "catalogue", broken)
        with pytest.raises(InputError, match="broken") as failure:
            agent.answer(QUESTION)
        stored, _ = viewing.news(agent._service, failure.value.result.thread_id, 1).result()

    assert [event.type for event in stored[:3]] == ["round_start", "reasoning", "tool_call"]


@pytest.mark.parametrize("ending", ["cancel", "close"])
def test_the_search_ahead_is_called_off_and_keeps_its_failure_to_itself(ending, monkeypatch):
    asked, threads, escaped, began = [], [], [], threading.Event()

    def failing(names, source, is_wanted):
        asked.append(is_wanted)
        threads.append(threading.current_thread())
        began.set()
        raise OSError("The disk is full.")

    monkeypatch.setattr(safety_net, "expect_items", failing)
    monkeypatch.setattr(threading, "excepthook", escaped.append)
    bench, options = Workbench(Settings(**OFFLINE)), RunOptions()
    first = [{"id": "1", "name": DOSAGE, "arguments": {"drug_name": "metformin"}}]
    asyncio.run(safety_net.prepare_review(first, [], options, bench))
    assert began.wait(60)
    threads[0].join()
    assert asked[0]()

    (options.cancel if ending == "cancel" else bench.close_tools)()

    assert not asked[0]()
    assert not escaped


def test_a_five_drug_consult_makes_three_requests_of_openfda(tmp_path):
    script = [five_calls(), five_calls(WARNINGS), answer("Done.")]
    with OpenFda(map(record, DRUGS)) as openfda:
        with scripted(script, labels="live", openfda_url=openfda.url) as (agent, _):
            result = agent.answer(f"A woman of 72 takes {', '.join(DRUGS)}. Review the doses.")

    assert len({item["set_id"] for item in result.evidence}) == 5
    assert not [gap for gap in result.gaps if gap["why"] == "unavailable"]
    assert len(openfda.requests) == 3


@pytest.mark.parametrize("verify", [True, False])
def test_the_reviews_search_starts_before_the_answer_unless_there_is_no_review(verify, monkeypatch):
    searched, search = threading.Event(), OpenFda._search

    def noticing(server, params):
        if "drug_interactions" in params["search"]:
            searched.set()
        return search(server, params)

    def script(body):
        if not rounds_in(body):
            return five_calls()
        return answer(f"Ahead: {searched.wait(60 * verify)}.")

    monkeypatch.setattr(OpenFda, "_search", noticing)
    with OpenFda(map(record, DRUGS)) as openfda:
        with scripted(script, labels="live", openfda_url=openfda.url) as (agent, _):
            result = agent.answer(f"A woman of 72 takes {', '.join(DRUGS)}.", verify=verify)

    assert f"Ahead: {verify}." in result.answer


def finding(need):
    return call("Tool_RAG", description=need)


def function_names(body):
    return [tool["function"]["name"] for tool in body["tools"]]


LONG_START = [finding("dosage and storage"), five_calls(), five_calls(WARNINGS)]


@pytest.mark.parametrize("as_text", [False, True])
def test_a_tool_found_late_leaves_the_chat_prompts_head_alone_and_can_be_called(as_text):
    arguments = {"drug_name": "metformin"}
    relayed = call(
        "Call_Tool",
        name=PHARMACOKINETICS,
        arguments=json.dumps(arguments) if as_text else arguments,
    )
    script = [*LONG_START, finding("pharmacokinetics of a drug"), relayed, answer("Done.")]
    with scripted(script) as (agent, server):
        result = agent.answer(QUESTION, verify=False)

    for earlier, later in pairwise(server.bodies[1:]):
        assert later["tools"] == earlier["tools"]
        assert later["messages"][: len(earlier["messages"])] == earlier["messages"]
    assert {"Call_Tool", DOSAGE} <= set(function_names(server.bodies[-1]))
    *_, found, caller, _ = server.bodies[-1]["messages"]
    assert all(word in found["content"] for word in ("Call_Tool", PHARMACOKINETICS, "drug_name"))
    assert caller["tool_calls"][0]["function"]["name"] == "Call_Tool"
    assert result.tools_used[-1] == PHARMACOKINETICS


def test_a_tool_found_while_the_prompt_is_short_becomes_a_function():
    script = [finding("dosage and storage"), dosage(), finding("pharmacokinetics of a drug")]
    with scripted([*script, answer("Done.")]) as (agent, server):
        agent.answer(QUESTION, verify=False)

    assert PHARMACOKINETICS not in function_names(server.bodies[-2])
    assert PHARMACOKINETICS in function_names(server.bodies[-1])


def test_a_relayed_call_without_a_name_is_sent_back_and_nothing_runs():
    with scripted([call("Call_Tool", arguments={}), answer("Done.")]) as (agent, server):
        result = agent.answer(QUESTION, verify=False)

    assert "not the name of a tool" in server.bodies[-1]["messages"][-1]["content"]
    assert result.tools_used == []


@pytest.mark.parametrize(("max_token", "is_folded"), [(24_000, False), (7_000, True)])
def test_a_tool_found_late_keeps_its_whole_spec_through_compaction(max_token, is_folded):
    script = [*LONG_START, finding("pharmacokinetics of a drug"), five_calls(PHARMACOKINETICS)]
    more = [five_calls(tool) for tool in (DOSAGE, WARNINGS) * 3]
    with scripted([*script, *more, answer("Done.")], max_token=max_token) as (agent, server):
        agent.answer(QUESTION, verify=False)

    listed = ["through Call_Tool: [" in str(body["messages"]) for body in server.bodies[4:]]
    declared = [PHARMACOKINETICS in function_names(body) for body in server.bodies[4:]]
    assert listed[0]
    assert declared[-1] == is_folded
    assert is_folded or SHORTENED in str(server.bodies[-1]).partition("through Call_Tool: [")[2]
    assert all(map(operator.ne, listed, declared))


def test_a_tool_found_at_the_start_of_a_follow_up_becomes_a_function():
    script = [*LONG_START, answer("Done."), finding("pharmacokinetics of a drug"), answer("Done.")]
    with scripted(script) as (agent, server):
        first = agent.answer(QUESTION, verify=False)
        agent.answer("And its half-life?", thread_id=first.thread_id, verify=False)

    assert PHARMACOKINETICS in function_names(server.bodies[-1])
