"""What lies between a node and LangGraph: the run's model, the whole state, and the story."""

from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import Any, Protocol

from langgraph.runtime import Runtime
from langgraph.types import Command, Send

from athena_r1.core.options import RunOptions
from athena_r1.graph.compiled import Graph
from athena_r1.graph.model_choice import ModelChoice
from athena_r1.nodes import story
from athena_r1.nodes.results import as_tool_run
from athena_r1.nodes.state import Progress, State, Update

Node = Callable[..., Awaitable[Any]]


class Step(Protocol):
    def __call__(self, state: Any, runtime: Runtime[RunOptions]) -> Awaitable[Any]: ...


def step(node: Node, models: ModelChoice | None = None) -> Step:
    """With `models`, the node is given the workbench of the run's model."""

    async def run(state: Any, runtime: Runtime[RunOptions]) -> Command[Any]:
        state = story.whole(state)
        given = {"bench": models.workbench(runtime.context)} if models else {}
        done = await node(state, runtime, **given)
        return _told(done if isinstance(done, Command) else Command(update=done), state)

    return run


def branch(node: Node, models: ModelChoice) -> Step:
    """One call, which callback handlers see as a tool's run."""

    async def run(state: Any, runtime: Runtime[RunOptions]) -> Update:
        update: Update = {}

        async def result() -> Any:
            update.update(await node(state, runtime, bench=models.workbench(runtime.context)))
            return update["arrivals"][0]["result"]

        await as_tool_run(state["call"], result, state.get("shown_as"))
        return story.told_by_a_branch(update, state.get("shown_as"))

    return run


def delegation(child: Graph) -> Step:
    """A child's conversation stays its own. Its parent gets the report."""

    async def run(state: Any, runtime: Runtime[RunOptions]) -> Update:
        output = await child.ainvoke(state, context=runtime.context)
        return story.told_by_a_branch({"arrivals": output["arrivals"]}, state.get("shown_as"))

    return run


def _told(command: Command[Any], state: State) -> Command[Any]:
    update = story.told(command.update or {}, state)
    targets = [command.goto] if isinstance(command.goto, str | Send) else command.goto
    if "messages" not in update and targets and "result" not in update:
        names = [one.node if isinstance(one, Send) else one for one in targets]
        added = [entry["kind"] for entry in update.get("trace", [])]
        update["progress"] = Progress(round=state["round"], added=added, next=names)
    shown = story.ids_in_messages([*state["messages"], *update.get("messages", [])], state)
    goto = [_knowing_its_id(one, shown) if isinstance(one, Send) else one for one in targets]
    return replace(command, update=update, goto=goto)


def _knowing_its_id(send: Send, shown: dict[str, str]) -> Send:
    call = send.arg.get("call") or send.arg["assignment"]["agent"]["call"]
    return Send(send.node, {**send.arg, "shown_as": shown.get(call["id"])})
