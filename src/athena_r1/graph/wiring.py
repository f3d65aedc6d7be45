"""The agent's one loop. Each level of delegation is the same graph, nested in the level above."""

from functools import partial
from typing import Any

from langgraph.graph import END, START, StateGraph
from langgraph.store.base import BaseStore
from langgraph.types import Checkpointer

from athena_r1.core.configuration import load_settings
from athena_r1.core.options import RunOptions
from athena_r1.graph.compiled import Graph as Graph
from athena_r1.graph.model_choice import ModelChoice
from athena_r1.graph.steps import Step, branch, delegation, step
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
    models = ModelChoice(bench)
    builder: Builder = StateGraph(State, models.options, input_schema=Input, output_schema=Output)
    builder.add_node("begin", step(begin, models))
    _add_loop(builder, models, level=0, last_step="verify")
    builder.add_node("verify", step(verify, models), destinations=(END, "think", "consult"))
    graph = Graph.of(builder.compile(checkpointer, store=store, name="athena-r1"), models)
    return graph.with_config(recursion_limit=_MAX_STEPS)


def _child(models: ModelChoice, level: int) -> Step:
    builder: Builder = StateGraph(
        ChildState, RunOptions, input_schema=ChildInput, output_schema=ChildOutput
    )
    builder.add_node("begin", receive)
    _add_loop(builder, models, level, last_step="report")
    builder.add_node("report", report)
    builder.add_edge("report", END)
    return delegation(Graph.of(builder.compile(name="subagent"), models))


def _add_loop(builder: Builder, models: ModelChoice, level: int, last_step: str) -> None:
    branches = ["retrieve", "call_tool"]
    builder.add_node("retrieve", branch(retrieve, models), input_schema=CallInput)
    builder.add_node("call_tool", branch(call_tool, models), input_schema=CallInput)
    if level < models.default.settings.max_agent_level:
        builder.add_node("subagent", _child(models, level + 1))
        branches.append("subagent")
    sent_to = (*branches, "consult", "integrate")
    thinking, sending = partial(think, delegate=delegate), partial(dispatch, delegate=delegate)
    builder.add_node("think", step(thinking, models), destinations=(*sent_to, "finish"))
    builder.add_node("dispatch", step(sending, models), destinations=sent_to)
    builder.add_node("integrate", step(integrate), destinations=("think", "dispatch", "consult"))
    builder.add_node("consult", step(consult), destinations=("think", "dispatch", "finish"))
    builder.add_node("finish", step(finish), destinations=(last_step, "think"))

    builder.add_edge(START, "begin")
    builder.add_edge("begin", "think")
    for name in branches:
        builder.add_edge(name, "integrate")
