"""The agent's one loop. Each level of delegation is the same graph, nested in the level above."""

from functools import partial
from typing import Any

from langgraph.graph import END, START, StateGraph
from langgraph.graph.state import CompiledStateGraph
from langgraph.store.base import BaseStore
from langgraph.types import Checkpointer

from athena_r1.core.configuration import load_settings
from athena_r1.core.options import RunOptions
from athena_r1.nodes.begin import begin
from athena_r1.nodes.call_tool import CallInput, call_tool
from athena_r1.nodes.consult import consult
from athena_r1.nodes.dispatch import dispatch
from athena_r1.nodes.finish import finish
from athena_r1.nodes.integrate import integrate
from athena_r1.nodes.retrieve import retrieve
from athena_r1.nodes.state import Input, Output, State
from athena_r1.nodes.think import think
from athena_r1.nodes.verify import verify
from athena_r1.nodes.workbench import Workbench
from athena_r1.subagents.assignment import ChildInput, ChildState, delegate, receive
from athena_r1.subagents.report import ChildOutput, report
from athena_r1.tools.own import layers_with_tools

Builder = StateGraph[Any, RunOptions, Any, Any]
Graph = CompiledStateGraph[Any, RunOptions, Any, Any]

# Budgets end a run, so LangGraph's own limit on steps must never come first.
_MAX_STEPS = 1_000_000


def build_graph(
    *, checkpointer: Checkpointer = None, store: BaseStore | None = None, **settings: Any
) -> Graph:
    """The agent as an async LangGraph graph, with the settings that `AthenaR1` takes.

    Models, tools and labels are opened when a run first needs them.
    """
    return wire(Workbench(load_settings(layers_with_tools(settings))), checkpointer, store)


def wire(bench: Workbench, checkpointer: Checkpointer, store: BaseStore | None) -> Graph:
    builder: Builder = StateGraph(State, RunOptions, input_schema=Input, output_schema=Output)
    builder.add_node("begin", partial(begin, bench=bench))
    _add_loop(builder, bench, level=0, last_step="verify")
    builder.add_node("verify", partial(verify, bench=bench), destinations=(END, "think", "consult"))
    graph = builder.compile(checkpointer, store=store, name="athena-r1")
    return graph.with_config(recursion_limit=_MAX_STEPS)


def _child(bench: Workbench, level: int) -> Graph:
    builder: Builder = StateGraph(
        ChildState, RunOptions, input_schema=ChildInput, output_schema=ChildOutput
    )
    builder.add_node("begin", receive)
    _add_loop(builder, bench, level, last_step="report")
    builder.add_node("report", report)
    builder.add_edge("report", END)
    return builder.compile(name="subagent")


def _add_loop(builder: Builder, bench: Workbench, level: int, last_step: str) -> None:
    branches = ["retrieve", "call_tool"]
    builder.add_node("retrieve", partial(retrieve, bench=bench), input_schema=CallInput)
    builder.add_node("call_tool", partial(call_tool, bench=bench), input_schema=CallInput)
    if level < bench.settings.max_agent_level:
        builder.add_node("subagent", _child(bench, level + 1))
        branches.append("subagent")
    sent_to = (*branches, "consult", "integrate")
    builder.add_node(
        "think", partial(think, bench=bench, delegate=delegate), destinations=(*sent_to, "finish")
    )
    builder.add_node(
        "dispatch", partial(dispatch, bench=bench, delegate=delegate), destinations=sent_to
    )
    builder.add_node(integrate, destinations=("think", "dispatch", "consult"))
    builder.add_node(consult, destinations=("think", "dispatch", "finish"))
    builder.add_node(finish, destinations=(last_step, "think"))

    builder.add_edge(START, "begin")
    builder.add_edge("begin", "think")
    for branch in branches:
        builder.add_edge(branch, "integrate")
