"""The compiled graph, where it meets a parent's context and a client's edits."""

import asyncio
from collections.abc import AsyncIterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import aclosing, suppress
from dataclasses import replace
from typing import Any

from langchain_core.runnables import RunnableConfig
from langgraph.graph import END, START
from langgraph.graph.state import CompiledStateGraph
from langgraph.runtime import get_runtime
from langgraph.types import Command, StateSnapshot, StateUpdate
from pydantic import ValidationError

from athena_r1.core.configuration import validated
from athena_r1.core.errors import InputError
from athena_r1.core.options import RunOptions
from athena_r1.graph.model_choice import ModelChoice
from athena_r1.nodes import story
from athena_r1.nodes.edits import understood

_BRANCHES = frozenset({"retrieve", "call_tool", "subagent"})
# An update as one of these follows LangGraph's own rules: it has a fixed edge, or is no node.
_LEADS_ON = frozenset({START, END, "begin", "report", "__input__", "__copy__", *_BRANCHES})


class Graph(CompiledStateGraph[Any, RunOptions, Any, Any]):
    def __init__(self, *, models: ModelChoice, **compiled: Any) -> None:
        super().__init__(**compiled)
        self.models = models

    @classmethod
    def of(cls, compiled: CompiledStateGraph[Any, Any, Any, Any], models: ModelChoice) -> "Graph":
        return cls(models=models, **vars(compiled.copy()))

    async def astream(
        self, input: Any, config: RunnableConfig | None = None, *, context: Any = None, **rest: Any
    ) -> AsyncIterator[Any]:
        """Every way of running the graph comes through here."""
        options = self._options(context)
        if isinstance(input, Command):
            input = replace(input, update=await self._without_identifiers(input.update, options))
        else:
            input = await self._without_identifiers(input, options)
        parts: Any = super().astream(input, config, context=options, **rest)
        async with aclosing(parts):
            async for part in parts:
                yield part

    def get_state(self, config: RunnableConfig, *, subgraphs: bool = False) -> StateSnapshot:
        return _whole(super().get_state(config, subgraphs=subgraphs))

    async def aget_state(self, config: RunnableConfig, *, subgraphs: bool = False) -> StateSnapshot:
        return _whole(await super().aget_state(config, subgraphs=subgraphs))

    def bulk_update_state(
        self, config: RunnableConfig, supersteps: Sequence[Sequence[StateUpdate]]
    ) -> RunnableConfig:
        if edit := self._edit_in(config, supersteps):
            with ThreadPoolExecutor(1) as thread:  # the caller's may have a running loop
                values = thread.submit(asyncio.run, self._without_identifiers(edit.values)).result()
            supersteps = [[_going_on(edit._replace(values=values), self.get_state(config), config)]]
        return super().bulk_update_state(config, supersteps)

    async def abulk_update_state(
        self, config: RunnableConfig, supersteps: Sequence[Sequence[StateUpdate]]
    ) -> RunnableConfig:
        if edit := self._edit_in(config, supersteps):
            values = await self._without_identifiers(edit.values)
            supersteps = [
                [_going_on(edit._replace(values=values), await self.aget_state(config), config)]
            ]
        return await super().abulk_update_state(config, supersteps)

    def _edit_in(
        self, config: RunnableConfig, supersteps: Sequence[Sequence[StateUpdate]]
    ) -> StateUpdate | None:
        """The one update of `update_state`, unless LangGraph is to hand it to a child."""
        namespace = config.get("configurable", {}).get("checkpoint_ns", "")
        is_a_childs = namespace.rpartition("|")[2].startswith("subagent:")
        if [*map(len, supersteps)] != [1] or (is_a_childs and "verify" in self.nodes):
            return None
        edit = StateUpdate(*supersteps[0][0])
        if (
            is_a_childs
            and isinstance(edit.values, Mapping)
            and {"messages", "patient"} & {*edit.values}
        ):
            raise InputError("Only this sub-agent would hear that. Edit the main thread instead.")
        return edit

    async def _without_identifiers(self, values: Any, options: RunOptions | None = None) -> Any:
        """A `patient` is read before a checkpointer or a tracer can keep it."""
        if not (isinstance(values, Mapping) and values.get("patient")):
            return values
        patient = await understood(values["patient"], self.models.workbench(options))
        return {**values, "patient": patient}

    def _options(self, context: Any) -> RunOptions:
        """One object a run, since it holds the run's clock."""
        schema = self.models.options
        if isinstance(context, RunOptions):
            return context
        if context is not None:
            return validated(schema, _fields_in(context, schema))
        try:
            context = get_runtime().context
        except (RuntimeError, AttributeError, KeyError):  # no graph runs this one
            return schema()
        if isinstance(context, RunOptions):
            return context
        # A value that is not valid here means something else to the parent.
        shared: dict[str, Any] = {}
        for name, value in _fields_in(context, schema).items():
            with suppress(ValidationError):
                schema.model_validate({name: value})
                shared[name] = value
        return schema(**shared)


def _fields_in(context: Any, schema: type[RunOptions]) -> dict[str, Any]:
    if isinstance(context, Mapping):
        return {name: context[name] for name in schema.model_fields if name in context}
    return {name: getattr(context, name) for name in schema.model_fields if hasattr(context, name)}


def _whole(snapshot: StateSnapshot) -> StateSnapshot:
    return snapshot._replace(values=story.whole(snapshot.values))


def _going_on(edit: StateUpdate, snapshot: StateSnapshot, config: RunnableConfig) -> StateUpdate:
    """Our nodes name their successors, so LangGraph alone would end an edited run in silence."""
    if edit.as_node in _LEADS_ON or not isinstance(edit.values, Mapping | None):
        return edit
    values, state = dict(edit.values or {}), snapshot.values
    is_latest = not config["configurable"].get("checkpoint_id")
    is_news = bool(values.get("messages") or values.get("patient"))
    waiting = [task.name for task in snapshot.tasks if task.name != START]
    # An update drops what its step has done so far, and a call must not be made twice.
    done = [task for task in snapshot.tasks if is_latest and task.name in _BRANCHES and task.result]
    if not state.get("question_id") or not waiting:
        goto = ["begin"] if is_news or waiting else []
    elif values.get("calls") or (_BRANCHES & {*waiting}):
        goto = ["dispatch"]
    elif values.get("draft") or (is_news and "consult" in waiting and state["draft"]):
        goto = ["finish"]
    elif is_news and "consult" in waiting and state["to_ask"]:  # it may be the missing fact
        goto, values = ["think"], {**values, "to_ask": None}
    else:
        goto = waiting[:1]
    commands: Any = [
        *(Command(update=task.result) for task in done),
        Command(update=values, goto=goto),
    ]
    return StateUpdate(commands, edit.as_node or "dispatch", edit.task_id)
