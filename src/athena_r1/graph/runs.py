"""Starting, resuming and forking runs, each on the model and sources of its thread."""

import uuid
from collections.abc import AsyncIterator, Sequence
from contextlib import aclosing, asynccontextmanager
from typing import Any, cast

from langgraph.types import Command, StateSnapshot

from athena_r1.core.blocking import Throttle, off_loop
from athena_r1.core.configuration import (
    Layer,
    load_settings,
    require_model,
    thread_layer,
    with_thread,
)
from athena_r1.core.errors import AthenaError, InputError, ThreadStateError
from athena_r1.core.events import Listener, RoundEvent
from athena_r1.core.options import RunOptions
from athena_r1.core.result import AnswerResult
from athena_r1.core.settings import Settings
from athena_r1.core.text import checked_note
from athena_r1.graph.driver import Driver
from athena_r1.graph.forks import forked_state
from athena_r1.graph.going_on import NEW_QUESTION
from athena_r1.graph.housekeeping import keeping_house
from athena_r1.graph.journal import until_round
from athena_r1.graph.records import Record, questions_of
from athena_r1.graph.replay import lacking
from athena_r1.graph.storage import open_storage
from athena_r1.graph.threads import Threads, config_of, unanswered
from athena_r1.graph.wiring import Graph, wire
from athena_r1.nodes import requests
from athena_r1.nodes.edits import understood
from athena_r1.nodes.state import FORMAT, State
from athena_r1.nodes.workbench import Workbench

_FEW_DRUGS = 4


class Runs:
    def __init__(self, layers: Sequence[Layer], threads: Threads) -> None:
        self.threads = threads
        self._layers = layers
        self._throttle = Throttle()
        self._engines: dict[Settings, tuple[Workbench, Graph]] = {}

    def engine(self, record: Record | None = None) -> tuple[Workbench, Graph]:
        stored = record["settings"] if record else {}
        return self.engine_for(load_settings(with_thread(self._layers, stored)))

    def engine_for(self, settings: Settings) -> tuple[Workbench, Graph]:
        if settings not in self._engines:
            bench, storage = Workbench(settings), self.threads.storage
            self._engines[settings] = bench, wire(bench, storage.saver, storage.store)
        return self._engines[settings]

    async def ask(
        self,
        thread_id: str,
        question: str,
        patient: Any,
        options: RunOptions,
        listener: Listener,
        transcript: str | None = None,
    ) -> AnswerResult:
        await self.threads.make_room()
        async with self.threads.lease(thread_id):
            earlier = await self.threads.records.find(thread_id)
            if earlier and not earlier["ended"] and not earlier["error"]:
                raise ThreadStateError(
                    f"Thread {thread_id} has not finished its last question. "
                    "Resume it first, with a note or a reply if you have one."
                )
            bench, _ = self.engine(earlier)
            require_model(bench.settings)
            record = Record(
                format=FORMAT,
                thread_id=thread_id,
                title=earlier["title"] if earlier else question,
                earlier_questions=questions_of(earlier) if earlier else [],
                question=question,
                transcript=transcript,
                question_id=uuid.uuid4().hex,
                patient=await understood(patient, bench),
                status="paused",
                ended=False,
                error=None,
                elapsed_s=0,
                updated_at="",
                forked_from=earlier["forked_from"] if earlier else None,
                forked_question=earlier["forked_question"] if earlier else None,
                options=options.model_dump(),
                settings=thread_layer(bench.settings),
            )
            opening = RoundEvent("question", question)
            return await self._drive(record, options, listener, _input(record), opening)

    async def resume(
        self,
        thread_id: str,
        reply: str | None,
        decisions: Any,
        request_id: str | None,
        listener: Listener,
        drafts: bool,
    ) -> AnswerResult:
        async with self.threads.lease(thread_id):
            record = await self.threads.records.get(thread_id)
            bench, graph = self.engine(record)
            stored = await graph.aget_state(config_of(thread_id))
            snapshot = unanswered(stored, record)
            if request_id not in {None, *(waiting.id for waiting in snapshot.interrupts)}:
                raise ThreadStateError(
                    "Already decided: the thread is not waiting on that request, so nothing was "
                    "changed. Look at what it is waiting for now."
                )
            graph_input: Any = _response(snapshot, reply, decisions)
            if graph_input:
                record["response"] = graph_input.resume
            elif snapshot.interrupts != stored.interrupts:
                graph_input = Command(resume=record["response"])
            if record["ended"] and record["status"] != "failed":
                return await self.threads.result(record, snapshot)
            require_model(bench.settings)
            if record["ended"]:  # every source was down, so the question is put again
                record["question_id"] = uuid.uuid4().hex
            if not _has_begun(record, snapshot):
                graph_input = _input(record)
            record["settings"] = thread_layer(bench.settings)
            options = RunOptions.from_stored(record["options"], drafts=drafts)
            journal = self.threads.journal(thread_id)
            events = await journal.read()
            await journal.add(*lacking(events, record, cast(State, snapshot.values)))
            opening = RoundEvent("resumed", reply)
            return await self._drive(record, options, listener, graph_input, opening, events)

    async def fork(
        self,
        thread_id: str,
        fork_id: str,
        round: int,
        note: str | None,
        listener: Listener,
        drafts: bool,
    ) -> AnswerResult:
        original = await self.threads.records.get(thread_id)
        bench, graph = self.engine(original)
        require_model(bench.settings)
        snapshot = await graph.aget_state(config_of(thread_id))
        if not _has_begun(original, snapshot):
            raise InputError(f"Thread {thread_id} has no round to fork from yet.")
        start = forked_state(
            cast(State, snapshot.values), round, None if note is None else checked_note(note)
        )
        record: Record = {
            **original,
            "thread_id": fork_id,
            "forked_from": thread_id,
            "forked_question": len(questions_of(original)),
            "status": "paused",
            "ended": False,
            "elapsed_s": 0,
            "settings": thread_layer(bench.settings),
        }
        async with self.threads.lease(fork_id):
            # First, so that a fork that is cut short can still be listed and deleted.
            await self.threads.records.save(record)
            await graph.aupdate_state(config_of(fork_id), start, as_node="begin")
            options = RunOptions.from_stored(record["options"], drafts=drafts)
            shared = until_round(await self.threads.journal(thread_id).read(), start["round"])
            await self.threads.journal(fork_id).add(*shared)
            opening = RoundEvent("resumed", note, metadata={"forked_from": thread_id})
            return await self._drive(record, options, listener, None, opening)

    async def show(self, thread_id: str) -> AnswerResult:
        record = await self.threads.records.get(thread_id)
        snapshot = await self.engine(record)[1].aget_state(config_of(thread_id))
        return await self.threads.result(record, snapshot)

    async def export(self, thread_id: str) -> dict[str, Any]:
        record = await self.threads.records.get(thread_id)
        return await self.threads.export(record, self.engine(record)[1])

    async def aclose(self) -> None:
        for bench, _ in self._engines.values():
            await bench.aclose()

    async def _drive(
        self,
        record: Record,
        options: RunOptions,
        listener: Listener,
        graph_input: Any,
        opening: RoundEvent,
        resumed_after: Sequence[RoundEvent] = (),
    ) -> AnswerResult:
        bench, graph = self.engine(record)
        with self._throttle.running(is_long=await off_loop(_is_long, record, bench)):
            driver = Driver(self.threads, graph, record, options, listener, resumed_after)
            return await driver.run(graph_input, opening)


@asynccontextmanager
async def open_runs(layers: Sequence[Layer]) -> AsyncIterator[Runs]:
    settings = load_settings(layers)
    database = settings.database.get_secret_value() if settings.database else None
    async with open_storage(database) as storage:
        threads = Threads(storage)
        async with (
            keeping_house(threads, settings.retention_days),
            aclosing(Runs(layers, threads)) as runs,
        ):
            yield runs


def _is_long(record: Record, bench: Workbench) -> bool:
    """Each drug in play has its label read, and checked against every other."""
    try:
        named = {mention.text.casefold() for mention in bench.labels().mentions(record["question"])}
    except AthenaError:  # the run will meet it too, and store it
        return False
    on_record = record["patient"]["medicines"] if record["patient"] else []
    return len(named) + len(on_record) > _FEW_DRUGS


def _input(record: Record) -> dict[str, Any]:
    message: dict[str, Any] = {"role": "user", "content": record["question"], NEW_QUESTION: True}
    message["id"] = record["question_id"]
    if transcript := record.get("transcript"):
        message["transcript"] = transcript
    return {"messages": [message], "patient": record["patient"]}


def _has_begun(record: Record, snapshot: StateSnapshot) -> bool:
    """False after a crash between saving the record and the graph's first step."""
    return bool(snapshot.values.get("question_id") == record["question_id"])


def _response(snapshot: StateSnapshot, reply: str | None, decisions: Any) -> Command[Any] | None:
    """Check the clinician's response before it is stored, so that a bad one changes nothing."""
    if reply is None and decisions is None:
        return None
    if not snapshot.interrupts:
        raise ThreadStateError(
            "This thread is not waiting for a reply or a review. Send a note instead."
        )
    (waiting,) = snapshot.interrupts
    response: Any
    if waiting.value["kind"] == "question":
        response = requests.read_reply(decisions if reply is None else reply, waiting.value)
    elif decisions is None:
        raise InputError("This thread is waiting for a review, so it needs decisions, not a reply.")
    else:
        response = [item.model_dump() for item in requests.read_decisions(decisions, waiting.value)]
    return Command(resume={waiting.id: response})
