"""An ended thread trades its checkpoints for one row, and gets the last back when it goes on."""

import json
from collections.abc import Iterator
from functools import cache
from typing import Any

from langchain_core.runnables import RunnableConfig
from langgraph.channels import DeltaChannel
from langgraph.checkpoint.base import CheckpointTuple
from langgraph.graph import StateGraph
from typing_extensions import TypedDict

from athena_r1.core.events import last_event
from athena_r1.core.records import Evidence
from athena_r1.core.result import AnswerResult
from athena_r1.graph.journal import Journal
from athena_r1.graph.storage.archive import Archived
from athena_r1.graph.storage.base import Storage
from athena_r1.nodes.state import Grounds, State


class EarlierAnswer(TypedDict):
    """What a report needs of an answer that a follow-up or a correction has replaced."""

    result: dict[str, Any]  # without its conversation, which the trace gives
    grounds: Grounds | None
    entries: int  # the length of the trace
    at: str


async def archive(storage: Storage, thread_id: str) -> None:
    """The caller holds the lease. If this is cut short, the checkpoints still stand."""
    last = await storage.saver.aget_tuple(_root(thread_id))
    if last is None:
        return
    values = await _whole_values(storage, last)
    before, _ = await storage.archive.reach(thread_id)
    is_first = not before and sum(entry["kind"] == "question" for entry in values["trace"]) < 2
    earlier = [] if is_first else await answers_of(storage, thread_id)
    result = _without_conversation(values["result"])
    journal = Journal(storage, thread_id)
    lines = await journal.lines()
    if lines and values["result"]:
        closing = last_event(AnswerResult(**values["result"]))
        if json.loads(lines[-1])["type"] != closing.type:  # its process died just before
            await journal.add(closing)
            lines = await journal.lines()
    archived = Archived(
        checkpoint={**last.checkpoint, "channel_values": values},
        metadata=last.metadata,
        earlier=[answer for answer in earlier if answer["result"] != result],
        events=b"".join(lines),
    )
    cited = _evidence([values["result"], *(answer["result"] for answer in earlier)])
    # Only a label's own words are shared. A calculation or a tool's reply may tell of the patient.
    shared = (item["text"] for item in cited if item["set_id"])
    # An ended thread that has a row in the journal is put away again after a crash.
    await storage.archive.write(thread_id, archived, shared, journal.blank_writing())
    await storage.saver.adelete_thread(thread_id)
    await journal.set_writing([])


async def restore(storage: Storage, thread_id: str) -> None:
    """Before a run, whose checkpoints are stored as changes to the one before."""
    root = _root(thread_id)
    archived, _ = await storage.archive.reach(thread_id)
    last = await storage.saver.aget_tuple(root) if archived else None
    if last and last.checkpoint["id"] == archived and last.parent_config is None:
        versions = last.checkpoint["channel_versions"]
        await storage.saver.aput(root, last.checkpoint, last.metadata, versions)


async def answers_of(storage: Storage, thread_id: str) -> list[EarlierAnswer]:
    """Oldest first. The latest is among them only until it is archived."""
    saved = [one async for one in storage.saver.alist(_root(thread_id))]
    archived = await storage.archive.read(thread_id)
    answers: list[EarlierAnswer] = archived.earlier if archived else []
    for one in reversed(saved):
        result = _without_conversation(one.checkpoint["channel_values"].get("result"))
        if result and all(answer["result"] != result for answer in answers):
            values = await _whole_values(storage, one)
            entries, at = len(values["trace"]), one.checkpoint["ts"]
            answers.append(
                EarlierAnswer(result=result, grounds=values.get("grounds"), entries=entries, at=at)
            )
    return answers


async def _whole_values(storage: Storage, saved: CheckpointTuple) -> dict[str, Any]:
    """A checkpoint lacks the channels that are stored as their additions."""
    values = dict(saved.checkpoint["channel_values"])
    lacking = [name for name in _growing_channels() if name not in values]
    histories = await storage.saver.aget_delta_channel_history(
        config=saved.config, channels=lacking
    )
    for name, history in histories.items():
        channel = _growing_channels()[name].from_checkpoint(history.get("seed"))
        channel.replay_writes(history["writes"])
        values[name] = channel.get()
    return values


@cache
def _growing_channels() -> dict[str, DeltaChannel[Any]]:
    channels = StateGraph(State).channels
    return {name: one for name, one in channels.items() if isinstance(one, DeltaChannel)}


def _evidence(results: list[dict[str, Any] | None]) -> Iterator[Evidence]:
    return (item for result in results if result for item in result["evidence"])


def _without_conversation(result: dict[str, Any] | None) -> dict[str, Any]:
    return {name: value for name, value in (result or {}).items() if name != "conversation"}


def _root(thread_id: str) -> RunnableConfig:
    return {"configurable": {"thread_id": thread_id, "checkpoint_ns": ""}}
