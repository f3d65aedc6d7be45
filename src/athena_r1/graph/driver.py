"""Drives the graph on one thread until it ends, pauses, waits or fails."""

import time
from collections.abc import Sequence
from typing import Any

from langgraph.errors import GraphDrained
from langgraph.runtime import RunControl
from langgraph.types import StateSnapshot

from athena_r1.core.errors import AthenaError, SourceUnavailableError
from athena_r1.core.events import Listener, RoundEvent, last_event
from athena_r1.core.options import RunOptions
from athena_r1.core.result import AnswerResult
from athena_r1.graph.announcer import Announcer
from athena_r1.graph.records import Record
from athena_r1.graph.replay import Repeats
from athena_r1.graph.threads import Threads, config_of
from athena_r1.graph.wiring import Graph

# These come in a burst with which their step ends, so one write at that end stores them all.
_AT_A_STEPS_END = frozenset({"reasoning", "tool_call", "tool_result"})


class Driver:
    """The caller holds the thread's lease."""

    def __init__(
        self,
        threads: Threads,
        graph: Graph,
        record: Record,
        options: RunOptions,
        listener: Listener,
        resumed_after: Sequence[RoundEvent],
    ) -> None:
        self._threads = threads
        self._graph = graph
        self._record = record
        self._options = options
        self._config = config_of(record["thread_id"])
        self._journal = threads.journal(record["thread_id"])
        self._announcer = Announcer(self._journal, listener, Repeats(resumed_after))

    async def run(self, graph_input: Any, opening: RoundEvent) -> AnswerResult:
        record, started = self._record, time.monotonic()
        failure: AthenaError | None = None
        record.update({"status": "paused", "ended": False, "error": None, "rejected": False})
        await self._threads.take_out(record["thread_id"])
        await self._threads.inbox(record["thread_id"]).lift_pause()
        await self._threads.records.save(record)
        opening.metadata["thread_id"] = record["thread_id"]
        if await self._journal.writing():  # of a run that was cut short
            await self._journal.set_writing([])
        await self._announcer.announce(opening)
        try:
            async with self._announcer.relaying():
                snapshot = await self._advance(graph_input)
                while _has_ended(snapshot) and not await self._close(snapshot):
                    snapshot = await self._advance({"messages": []})
        except AthenaError as error:
            failure, record["error"] = error, str(error)
            snapshot = await self._graph.aget_state(self._config)
        record.pop("response", None)
        record["elapsed_s"] = round(record["elapsed_s"] + time.monotonic() - started, 3)
        result = await self._threads.result(record, snapshot)
        record["status"], record["rejected"] = result.status, result.rejected
        await self._threads.records.save(record)
        await self._journal.add(last_event(result))
        await self._threads.put_away(record["thread_id"])
        return _delivered(result, failure)

    async def _advance(self, graph_input: Any) -> StateSnapshot:
        events: Any = self._graph.astream(
            graph_input,
            self._config,
            context=self._options,
            stream_mode=["custom", "updates"],
            subgraphs=True,
            durability="sync",
            control=RunControl(),
            version="v2",
        )
        burst: list[RoundEvent] = []
        try:
            async for part in events:
                event = RoundEvent(**part["data"]) if part["type"] == "custom" else None
                if event and event.type == "writing":
                    self._announcer.add_piece(event)
                    continue
                if event:
                    burst.append(event)
                if not event or event.type not in _AT_A_STEPS_END:
                    ready, burst = burst, []
                    await self._announcer.announce(*ready)
        except GraphDrained:
            pass
        except Exception:  # not a cancellation, after which the lease may be another's
            await self._announcer.announce(*burst)
            raise
        finally:  # if an event could not be stored, the graph must not run on without the lease
            await events.aclose()
        await self._announcer.announce(*burst)
        return await self._graph.aget_state(self._config)

    async def _close(self, snapshot: StateSnapshot) -> bool:
        """Mark the thread ended, unless a note slipped in after the last step looked."""
        thread_id = self._record["thread_id"]
        async with self._threads.gate(thread_id):
            if (await self._threads.inbox(thread_id).read()).unread(snapshot.values["trace"], 0):
                return False
            self._record.update({"ended": True, "status": snapshot.values["result"]["status"]})
            await self._threads.records.save(self._record)
        return True


def _has_ended(snapshot: StateSnapshot) -> bool:
    return not snapshot.tasks and snapshot.values.get("result") is not None


def _delivered(result: AnswerResult, failure: AthenaError | None) -> AnswerResult:
    """A failed run is raised, so that no program can take it for an answer."""
    if result.status != "failed":
        return result
    causes = dict.fromkeys(gap["what"] for gap in result.gaps if gap["why"] == "unavailable")
    # Most programs show only the message.
    urgent = (block["text"] for block in result.blocks if block["kind"] == "emergency")
    message = " ".join([*urgent, "No source could be read.", *causes])
    failure = failure or SourceUnavailableError(message)
    failure.result = result
    raise failure
