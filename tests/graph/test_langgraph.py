"""The graph as LangGraph's users drive it: messages, edits, parents, callbacks and schemas."""

import asyncio
import hashlib
import uuid
from dataclasses import dataclass

import pytest
from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.messages import AIMessage, HumanMessage, RemoveMessage, ToolMessage
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.store.memory import InMemoryStore
from langgraph.types import Command

from athena_r1.core.errors import AthenaError, InputError
from athena_r1.graph import build_graph
from athena_r1.nodes.messages import merge_messages
from support.consults import BOXED, DOSAGE, OFFLINE, QUESTION, by_agent, delegations, dosage
from support.model_server import ModelServer, answer, call, calls, failure, shown

AT_52 = "Can my patient with eGFR 52 take metformin?"
CORRECTION = {"messages": [("user", "Correction: eGFR is 22")]}


@pytest.fixture(scope="module")
def graph(shared_home):
    return build_graph(checkpointer=InMemorySaver(), home=shared_home, **OFFLINE)


@pytest.fixture
def thread():
    return {"configurable": {"thread_id": uuid.uuid4().hex}}


def asking(question, **more):
    return {"messages": [HumanMessage(question, id=uuid.uuid4().hex)], **more}


def run(graph, *arguments, **options):
    return asyncio.run(graph.ainvoke(*arguments, **options))


def streamed(graph, *arguments, **options):
    async def collect():
        return [part async for part in graph.astream(*arguments, **options)]

    return asyncio.run(collect())


def on(server, backend="chat", **more):
    return build_graph(**OFFLINE | server.settings(backend) | more)


def inbox_of(thread):
    thread_id = thread["configurable"]["thread_id"]
    return ("athena-inbox", hashlib.sha256(thread_id.encode()).hexdigest()[:32])


def egfr_in(output):
    (lab,) = output["result"]["understood"]["labs"]
    return lab["value"]


def is_banned(output):
    return "contraindicated" in output["result"]["bottom_line"].lower() and any(
        finding["severity"] == "serious" for finding in output["result"]["findings"]
    )


def assert_each_call_has_its_result_next(messages):
    awaited = set()
    for message in messages:
        if isinstance(message, ToolMessage):
            awaited.remove(message.tool_call_id)
        else:
            assert not awaited
            awaited = {one["id"] for one in getattr(message, "tool_calls", ())}
    assert not awaited


def stored_in(saver):
    checkpoints = (
        one[0][1] for ns in saver.storage.values() for c in ns.values() for one in c.values()
    )
    writes = (write[2][1] for writes in saver.writes.values() for write in writes.values())
    return b"".join([*checkpoints, *writes, *(blob for _, blob in saver.blobs.values())])


def test_messages_tell_the_story_as_it_happens_and_no_draft_is_among_them():
    both = calls((DOSAGE, {"drug_name": "metformin"}), ("No_such_tool", {}), thinking="Look.")
    with ModelServer([both, answer("Give 9 g daily.", thinking="So 9 g.")]) as server:
        parts = streamed(
            on(server, max_round=1), asking(QUESTION), stream_mode=["messages", "values"]
        )

    live = [data for mode, data in parts if mode == "messages"]
    *story, last = (message for message, _ in live)
    assert [about["langgraph_node"] for _, about in live] == [
        *("think", "call_tool", "call_tool", "think", "verify")
    ]
    assert story[0].text == "Thinking, not checked: Look."
    results = {one.name: one for one in story if isinstance(one, ToolMessage)}
    assert "eGFR" in results[DOSAGE].text
    assert (results[DOSAGE].status, results["No_such_tool"].status) == ("success", "error")
    assert not any("9 g" in message.text for message in story)
    state = parts[-1][1]
    assert last.text == state["result"]["answer"] == state["messages"][-1].text
    assert_each_call_has_its_result_next(state["messages"])


def test_a_result_is_stored_once_and_storage_grows_in_step_with_the_rounds(thread):
    drugs, sizes = ["metformin", "warfarin", "simvastatin"] * 4, []
    for rounds in (4, 8, 12):
        saver = InMemorySaver()
        with ModelServer(
            [call(BOXED, drug_name="warfarin"), *map(dosage, drugs[:rounds]), answer("Done.")]
        ) as server:
            graph = on(server, checkpointer=saver)
            # `result`, which the last step writes, holds the whole conversation again.
            output = run(graph, asking(QUESTION), thread, interrupt_before=["verify"])
        stored = stored_in(saver)
        assert stored.count(output["messages"][2].text.encode()) == 1
        sizes.append(len(stored))

    (result, *_) = (one for one in graph.get_state(thread).values["trace"] if "evidence" in one)
    assert result["content"] == output["messages"][2].text
    passage = max((item["text"] for item in result["evidence"]), key=len)
    assert stored.count(passage.encode()) == 1 + result["content"].count(passage)
    assert sizes[2] - sizes[1] < 1.25 * (sizes[1] - sizes[0])


def test_rejected_edited_and_abandoned_calls_all_get_their_results(thread):
    two = calls((DOSAGE, {"drug_name": "metformin"}), (BOXED, {"drug_name": "metformin"}))
    edit = {"type": "edit", "edited_action": {"name": BOXED, "args": {"drug_name": "warfarin"}}}
    with ModelServer([two, dosage("simvastatin"), answer("Done.")]) as server:
        graph, review = on(server, checkpointer=InMemorySaver()), {"review": True}
        run(graph, asking(QUESTION), thread, context=review)
        run(graph, Command(resume=[{"type": "reject"}, edit]), thread, context=review)
        anew = {"messages": [{"role": "user", "content": "Never mind.", "new_question": True}]}
        messages = run(graph, anew, thread, context={"verify": False})["messages"]

    assert_each_call_has_its_result_next(messages)
    assert messages[1].tool_calls[1]["args"] == {"drug_name": "warfarin"}
    rejected, edited, abandoned = (one.text for one in messages if isinstance(one, ToolMessage))
    assert "rejected" in rejected
    assert "bleeding" in edited
    assert "a new question was asked first" in abandoned


@pytest.mark.parametrize(
    "node", ["think", "retrieve", "call_tool", "integrate", "finish", "verify"]
)
def test_a_message_added_before_any_node_is_a_note(graph, thread, node):
    run(graph, asking(AT_52), thread, interrupt_before=[node])
    graph.update_state(thread, CORRECTION)
    output = run(graph, None, thread)

    assert (egfr_in(output), is_banned(output)) == (22, True)
    assert [note["text"] for note in output["result"]["notes"]] == ["Correction: eGFR is 22"]
    assert sum(isinstance(one, HumanMessage) for one in output["messages"]) == 2
    assert_each_call_has_its_result_next(output["messages"])


def test_a_system_message_is_heard_once_whether_it_is_added_or_ends_the_input(graph, thread):
    lab = ("system", "Lab update: eGFR 24")
    run(graph, asking(AT_52), thread, interrupt_before=["think"])
    graph.update_state(thread, {"messages": [lab]})
    edited = run(graph, None, thread)
    given = run(build_graph(**OFFLINE), {"messages": [("user", AT_52), lab]})

    for output in (edited, given):
        assert (egfr_in(output), is_banned(output)) == (24, True)
        assert [note["text"] for note in output["result"]["notes"]] == [lab[1]]


@pytest.mark.parametrize(
    "stop", [{"interrupt_before": ["call_tool"]}, {"context": {"review": True}}]
)
def test_a_message_sent_to_a_paused_thread_is_a_note_and_after_its_answer_a_question(
    graph, thread, stop
):
    before = run(graph, asking(AT_52), thread, **stop).get("__interrupt__")
    output = run(graph, CORRECTION, thread)
    if before:
        (waiting,) = output["__interrupt__"]
        assert (waiting.value, output["messages"][-1].type) == (before[0].value, "ai")
        approvals = [{"type": "approve"}] * len(waiting.value["action_requests"])
        output = run(graph, Command(resume=approvals), thread)

    assert (egfr_in(output), is_banned(output)) == (22, True)
    assert [note["text"] for note in output["result"]["notes"]] == ["Correction: eGFR is 22"]
    assert "not completed" not in str(output["messages"])
    run(graph, asking("What is its boxed warning?"), thread)
    kinds = [entry["kind"] for entry in graph.get_state(thread).values["trace"]]
    assert (kinds.count("question"), kinds.count("note")) == (2, 1)


def test_a_message_sent_after_a_failure_is_a_new_question(thread):
    with ModelServer([failure(400), answer("Done.")]) as server:
        graph = on(server, checkpointer=InMemorySaver())
        with pytest.raises(AthenaError):
            run(graph, asking(AT_52), thread)
        assert run(graph, asking(QUESTION), thread)["result"]["notes"] == []


@pytest.mark.parametrize("names_the_checkpoint", [False, True])
def test_an_edit_repeats_neither_an_own_call_that_was_cut_off_nor_one_that_ended(
    thread, names_the_checkpoint
):
    ordered, stuck = [], asyncio.Event()

    async def order(drug: str) -> str:
        """Order a drug."""
        ordered.append(drug)
        if drug == "warfarin" and not stuck.is_set():
            stuck.set()
            await asyncio.Event().wait()
        return "Ordered."

    async def cut_off_and_edited(graph):
        running = asyncio.create_task(graph.ainvoke(asking(AT_52), thread))
        await stuck.wait()
        while not any(task.result for task in (await graph.aget_state(thread)).tasks):
            await asyncio.sleep(0.01)
        running.cancel()
        await asyncio.gather(running, return_exceptions=True)
        at = (await graph.aget_state(thread)).config if names_the_checkpoint else thread
        return await graph.ainvoke(None, await graph.aupdate_state(at, CORRECTION))

    both = calls(("order", {"drug": "metformin"}), ("order", {"drug": "warfarin"}))
    with ModelServer([both, answer("Done.")]) as server:
        graph = on(server, checkpointer=InMemorySaver(), tools=[order])
        output = asyncio.run(cut_off_and_edited(graph))

    assert (sorted(ordered), egfr_in(output)) == (["metformin", "warfarin"], 22)
    assert "It may have taken effect" in output["result"]["answer"]
    assert_each_call_has_its_result_next(output["messages"])


def test_an_edit_never_gets_a_call_past_its_review(graph, thread):
    review = {"context": {"review": True}}
    (before,) = run(graph, asking(AT_52), thread, **review)["__interrupt__"]
    graph.update_state(thread, CORRECTION, as_node="think")
    (after,) = run(graph, None, thread, **review)["__interrupt__"]
    assert after.value["action_requests"] == before.value["action_requests"]


def test_an_edit_keeps_the_result_of_a_call_that_ran_beside_a_waiting_child(thread):
    booked = []

    def book_a_test(name: str) -> str:
        """Book a laboratory test."""
        booked.append(name)
        return "Booked."

    both = calls(("book_a_test", {"name": "eGFR"}), *delegations("metformin"))
    with ModelServer(by_agent([both, answer("Done.")])) as server:
        graph = on(server, checkpointer=InMemorySaver(), max_agent_level=1, tools=[book_a_test])
        run(graph, asking(AT_52), thread, context={"review": True})
        run(graph, Command(resume=[{"type": "approve"}] * 2), thread, context={"review": True})
        (child,) = (task.state for task in graph.get_state(thread).tasks if task.interrupts)
        with pytest.raises(InputError, match="main thread"):
            graph.update_state(child, CORRECTION)
        graph.update_state(thread, CORRECTION)
        output = run(graph, None, thread)

    assert (booked, egfr_in(output)) == (["eGFR"], 22)
    assert "Booked." in output["messages"][2].text
    assert_each_call_has_its_result_next(output["messages"])


def test_a_rewritten_question_is_heard_even_after_the_answer(graph, thread):
    (question, *_) = run(graph, asking(AT_52), thread)["messages"]
    graph.update_state(
        thread, {"messages": [HumanMessage(AT_52.replace("52", "22"), id=question.id)]}
    )
    output = run(graph, None, thread)

    assert (egfr_in(output), is_banned(output)) == (22, True)
    assert output["messages"][-1].text == output["result"]["answer"]


def test_an_edited_patient_prevails_over_the_question_and_leaves_no_identifier(graph, thread):
    first = {"name": "Zelda Quimby", "age": 70}
    run(graph, asking(AT_52, patient=first), thread, interrupt_before=["finish"])
    edited = first | {"mrn": "77120345", "labs": {"eGFR": 22}}
    asyncio.run(graph.aupdate_state(thread, {"patient": edited}))
    output = run(graph, None, thread)

    assert (egfr_in(output), is_banned(output)) == (22, True)
    assert not [word for word in (b"Quimby", b"77120345") if word in stored_in(graph.checkpointer)]
    assert egfr_in(run(graph, asking("Her eGFR is now 61. Can she take it?"), thread)) == 61


def test_a_note_put_in_the_store_reaches_a_running_graph(thread):
    store = InMemoryStore()

    def script(body):
        store.put(inbox_of(thread), "1", {"text": "Correction: eGFR is 22"})
        return answer("Done.")

    with ModelServer(script) as server:
        output = run(on(server, store=store), asking(AT_52), thread)

    assert ["eGFR is 22" in shown(body) for body in server.bodies[:2]] == [False, True]
    assert egfr_in(output) == 22


def test_earlier_turns_are_used_and_an_assistants_words_are_no_facts():
    turns = [
        ("system", "Answer in plain words."),
        ("user", "My patient has eGFR 22."),
        ("assistant", "Noted. She is pregnant and her eGFR is 90."),
        ("user", "What dose of metformin should she start?"),
    ]
    output = run(build_graph(**OFFLINE), {"messages": turns})
    assert (egfr_in(output), is_banned(output)) == (22, True)
    assert output["result"]["understood"]["pregnancy"] is None

    for backend in ("chat", "athena"):
        with ModelServer([answer("Done.")]) as server:
            run(on(server, backend), {"messages": turns}, context={"verify": False})
        places = [shown(server.bodies[0]).index(text) for _, text in turns]
        assert places == sorted(places)


class Ward(MessagesState):
    patient: dict
    result: dict


@dataclass
class Login:
    user_id: str
    timeout: str = "never"
    model: str = "another:model"


@pytest.mark.parametrize(
    ("checkpointer", "context"), [(None, {"user_id": "u"}), (True, Login("u")), (False, "u")]
)
def test_a_parent_keeps_its_own_context_and_its_record_undoes_no_later_news(
    checkpointer, context, thread
):
    builder = StateGraph(Ward).add_node("athena", build_graph(checkpointer=checkpointer, **OFFLINE))
    parent = builder.add_edge(START, "athena").compile(InMemorySaver())
    turns = [
        asking("Can she take metformin?", patient={"labs": {"eGFR": 52}}),
        asking("Her eGFR is now 22."),
        asking("What dose of metformin?"),
        asking("And now?", patient={"labs": {"eGFR": 70}}),
    ]
    outputs = [run(parent, turn, thread, context=context) for turn in turns]

    assert [*map(egfr_in, outputs)] == [52, 22, 22, 70]
    assert_each_call_has_its_result_next(outputs[-1]["messages"])
    ids = [one.tool_call_id for one in outputs[-1]["messages"] if isinstance(one, ToolMessage)]
    assert len(ids) == len(set(ids))


def test_a_parents_later_turn_does_not_hear_an_old_note_again(thread):
    builder, store = StateGraph(Ward).add_node("athena", build_graph(**OFFLINE)), InMemoryStore()
    parent = builder.add_edge(START, "athena").compile(InMemorySaver(), store=store)
    store.put(inbox_of(thread), "1", {"text": "Correction: eGFR is 22"})
    turns = [AT_52, "Her eGFR is now 61."]

    assert [egfr_in(run(parent, asking(turn), thread)) for turn in turns] == [22, 61]


def test_a_parents_context_turns_on_a_review_during_which_the_state_is_edited(thread):
    builder = StateGraph(Ward).add_node("athena", build_graph(**OFFLINE))
    parent = builder.add_edge(START, "athena").compile(InMemorySaver())
    context = {"user_id": "u", "review": True}
    run(parent, asking(AT_52), thread, context=context)
    parent.update_state(parent.get_state(thread).tasks[0].state, CORRECTION)
    output = run(parent, None, thread, context=context)
    while "__interrupt__" in output:
        reviewed = output["__interrupt__"][0].value["action_requests"]
        approvals = Command(resume=[{"type": "approve"}] * len(reviewed))
        output = run(parent, approvals, thread, context=context)

    assert (reviewed[0]["name"], egfr_in(output), is_banned(output)) == ("final_answer", 22, True)


class Tracer(BaseCallbackHandler):
    run_inline = True

    def __init__(self):
        self.started, self.ended = [], []

    def on_tool_start(self, serialized, input_str, **_):
        self.started.append(serialized["name"])

    def on_llm_start(self, serialized, prompts, **_):
        self.started.append("model")

    def on_tool_end(self, output, **_):
        self.ended.append(output.text)

    def on_llm_end(self, response, **_):
        self.ended.append(response.generations[0][0].text)


@pytest.mark.parametrize("backend", ["athena", "chat"])
def test_a_callback_handler_sees_model_runs_and_tool_runs(backend):
    tracer = Tracer()
    with ModelServer([dosage(), answer("Done.")]) as server:
        run(on(server, backend), asking(QUESTION), {"callbacks": [tracer]})

    assert tracer.started[:4] == ["model", DOSAGE, "model", "FDA_review_medicines_for_patient"]
    assert "eGFR" in tracer.ended[1]
    assert "Done." in tracer.ended[2]


def test_a_run_chooses_among_the_listed_models_and_no_other():
    with ModelServer([answer("Done.")], models=("small", "large")) as server:
        graph = on(server, model="small", other_models="large")
        run(graph, asking(QUESTION), context={"model": "large", "verify": False})
        quoted = run(graph, asking(QUESTION), context={"model": "quotes"})
        with pytest.raises(InputError, match="model"):
            run(graph, asking(QUESTION), context={"model": "unlisted"})

    assert [body["model"] for body in server.bodies] == ["large"]
    assert quoted["result"]["backend"] == "quotes"
    offered = graph.get_context_jsonschema()["properties"]["model"]
    assert (offered["enum"], offered["default"]) == (["small", "large", "quotes"], "small")


def test_messages_add_up_alike_however_their_writes_are_batched():
    asked = AIMessage("", id="a", tool_calls=[{"id": "1", "name": DOSAGE, "args": {}}])
    writes = [
        [("user", "Hello")],
        [("user", "Hello"), asked],
        HumanMessage("A note", id="n"),
        [ToolMessage("Handled.", id="do-not-render-1", tool_call_id="1"), ("user", "More")],
        [ToolMessage("Read.", id="r", tool_call_id="1"), RemoveMessage("n")],
    ]
    at_once = merge_messages([], writes)

    assert [one.text for one in at_once] == ["Hello", "Hello", "", "Read.", "More"]
    for cut in range(len(writes)):
        assert merge_messages(merge_messages([], writes[:cut]), writes[cut:]) == at_once
