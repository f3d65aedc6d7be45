"""The agent as one node of your own graph, under your checkpointer and your context."""

import asyncio

from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph

from athena_r1.graph import build_graph

builder = StateGraph(MessagesState)
builder.add_node("pharmacist", build_graph(labels="demo"))
builder.add_edge(START, "pharmacist")
app = builder.compile(InMemorySaver())


async def chat() -> None:
    for turn in ("My patient has eGFR 22. Can she take lisinopril?", "Can she start metformin?"):
        state = await app.ainvoke(
            {"messages": [("user", turn)]},
            {"configurable": {"thread_id": "ward-7"}},
            context={"user_id": "dr-lee"},
        )
    for message in state["messages"][:-1]:
        print(f"{message.type}: {getattr(message, 'name', None) or message.text[:70]!r}")
    print(f"\n{state['messages'][-1].text}")


asyncio.run(chat())
