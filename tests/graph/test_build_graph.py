import asyncio

from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command

from athena_r1.graph import build_graph
from support.consults import OFFLINE, QUESTION

MESSAGES = {"messages": [{"role": "user", "content": [{"type": "text", "text": QUESTION}]}]}


def test_messages_are_enough_and_come_back_with_a_result():
    output = asyncio.run(build_graph(**OFFLINE).ainvoke(MESSAGES))

    assert set(output) == {"messages", "result"}
    assert output["messages"][-1].content == output["result"]["answer"]
    assert output["result"]["status"] == "answered"


def test_building_opens_nothing_and_names_the_steps(tmp_path):
    graph = build_graph(labels=tmp_path / "absent.zip", home=tmp_path / "home")

    assert {"think", "retrieve", "call_tool", "integrate", "consult", "finish"} <= set(graph.nodes)
    assert list(tmp_path.iterdir()) == []


def test_no_run_option_is_an_address_or_a_path():
    options = build_graph(**OFFLINE).get_context_jsonschema()["properties"]
    assert options.pop("model")["const"] == "quotes"
    kinds = {kind["type"] for option in options.values() for kind in option.get("anyOf", [option])}
    assert kinds == {"number", "integer", "boolean", "null"}


def test_a_bad_response_from_a_client_is_asked_for_again():
    graph = build_graph(checkpointer=InMemorySaver(), **OFFLINE)
    run = {"config": {"configurable": {"thread_id": "t"}}, "context": {"review": True}}

    async def review():
        (first,) = (await graph.ainvoke(MESSAGES, **run))["__interrupt__"]
        (again,) = (await graph.ainvoke(Command(resume="yes"), **run))["__interrupt__"]
        approvals = [{"type": "approve"} for _ in again.value["action_requests"]]
        (last,) = (await graph.ainvoke(Command(resume={"decisions": approvals}), **run))[
            "__interrupt__"
        ]
        return first.value, again.value, last.value

    first, again, last = asyncio.run(review())
    assert first["review_configs"][0]["allowed_decisions"] == ["approve", "edit", "reject"]
    assert again == {**first, "error": again["error"]}
    assert last["action_requests"][0]["name"] == "final_answer"
