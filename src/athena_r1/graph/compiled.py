"""The compiled graph, where it meets a parent's context and a client's edits."""

import asyncio
from collections.abc import AsyncIterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import aclosing, suppress
from dataclasses import replace
from typing import Any

from langchain_core.runnables import RunnableConfig
from langchain_core.runnables.config import ensure_config, patch_config
from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.constants import CONFIG_KEY_CHECKPOINTER
from langgraph.graph.state import CompiledStateGraph
from langgraph.runtime import get_runtime
from langgraph.types import Command, StateSnapshot, StateUpdate
from pydantic import ValidationError

from athena_r1.core.configuration import validated
from athena_r1.core.errors import InputError
from athena_r1.core.options import RunOptions
from athena_r1.graph.going_on import going_on, is_paused, may_be_a_note
from athena_r1.graph.model_choice import ModelChoice
from athena_r1.nodes import story
from athena_r1.nodes.edits import understood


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
        if may_be_a_note(input) and (noted := await self._taken_as_an_edit(input, config)):
            input, config = None, noted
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
            snapshot, saver = self.get_state(config), self._saver(config)
            saved = saver.get_tuple(snapshot.config) if saver and snapshot.tasks else None
            edit = edit._replace(values=values)
            supersteps = [[going_on(edit, snapshot, saved, is_latest=_is_latest(config))]]
        return super().bulk_update_state(config, supersteps)

    async def abulk_update_state(
        self, config: RunnableConfig, supersteps: Sequence[Sequence[StateUpdate]]
    ) -> RunnableConfig:
        if edit := self._edit_in(config, supersteps):
            values = await self._without_identifiers(edit.values)
            snapshot, saver = await self.aget_state(config), self._saver(config)
            saved = await saver.aget_tuple(snapshot.config) if saver and snapshot.tasks else None
            edit = edit._replace(values=values)
            supersteps = [[going_on(edit, snapshot, saved, is_latest=_is_latest(config))]]
        return await super().abulk_update_state(config, supersteps)

    async def _taken_as_an_edit(
        self, input: Mapping[str, Any], config: RunnableConfig | None
    ) -> RunnableConfig | None:
        """Input would drop a paused run. If there is one, the config with which it goes on."""
        given = ensure_config(config)["configurable"]
        thread = RunnableConfig(configurable=given)
        is_top = "thread_id" in given and not given.get("checkpoint_ns")
        if not (is_top and self._saver(thread) and is_paused(await self.aget_state(thread))):
            return None
        values = {name: input[name] for name in ("messages", "patient") if input.get(name)}
        edited = (await self.aupdate_state(thread, values))["configurable"]
        if _is_latest(thread):
            return config or thread
        return patch_config(config, configurable={"checkpoint_id": edited["checkpoint_id"]})

    def _saver(self, config: RunnableConfig) -> BaseCheckpointSaver[Any] | None:
        """A server or a parent graph hands its own in."""
        saver = config.get("configurable", {}).get(CONFIG_KEY_CHECKPOINTER, self.checkpointer)
        return saver if isinstance(saver, BaseCheckpointSaver) else None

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


def _is_latest(config: RunnableConfig) -> bool:
    return not config["configurable"].get("checkpoint_id")
