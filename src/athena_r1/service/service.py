"""Runs and threads behind one object. LangGraph is imported when the first of them is needed."""

import asyncio
import threading
import uuid
import weakref
from collections.abc import Awaitable, Callable, Mapping, Sequence
from concurrent.futures import Future
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

from athena_r1.core.caller import note_caller
from athena_r1.core.configuration import Layer, load_settings, validated
from athena_r1.core.errors import AthenaError, StorageError
from athena_r1.core.events import Listener
from athena_r1.core.options import RunOptions
from athena_r1.core.result import AnswerResult
from athena_r1.core.text import checked_question, checked_thread_id
from athena_r1.service.loop import LoopThread
from athena_r1.service.streams import Start, wait

if TYPE_CHECKING:
    from athena_r1.graph.runs import Runs

T = TypeVar("T")

_CANCEL_POLL_SECONDS = 0.02


class Service:
    """Safe to share between threads, and usable again after `close`.

    `options` are those of a run whose caller leaves them out.
    """

    def __init__(self, layers: Sequence[Layer], options: Mapping[str, Any] | None = None) -> None:
        self.layers = layers
        self.options = options or {}
        self.settings = load_settings(layers)
        self._lock = threading.Lock()
        self._loop: LoopThread[Runs] | None = None

    @property
    def is_open(self) -> bool:
        return self._loop is not None

    def submit(self, job: Callable[["Runs"], Awaitable[T]]) -> Future[T]:
        from athena_r1.graph.runs import open_runs

        note_caller()
        with self._lock:
            if self._loop is None:
                self._loop = LoopThread(partial(open_runs, self.layers))
                self._finalizer = weakref.finalize(self, self._loop.close, wait=False)
            return self._loop.submit(partial(_with_storage_explained, job))

    def open(self) -> None:
        """Open the database, labels and tools now, so that a fault shows before any question."""
        was_open = self.is_open
        try:
            wait(self.submit(lambda runs: runs.engine()[0].open()))
        except AthenaError:
            if not was_open:
                self.close()
            raise

    def close(self) -> None:
        """Stop the runs under way, which leaves their threads paused, and let go of everything."""
        with self._lock:
            loop, self._loop = self._loop, None
            if loop is not None:
                self._finalizer.detach()
        if loop is not None:
            loop.close()

    def ask(
        self,
        question: str,
        options: Mapping[str, Any],
        *,
        thread_id: str | None = None,
        patient: Any = None,
        cancel: threading.Event | None = None,
        transcript: str | None = None,
    ) -> Start:
        question = checked_question(question)
        thread = new_thread_id() if thread_id is None else checked_thread_id(thread_id)
        options = {**self.options, **options}
        validated(RunOptions, options)

        async def run(runs: "Runs", listener: Listener) -> AnswerResult:
            run_options = RunOptions(**options)  # built here, because that starts its clock
            watching = asyncio.create_task(_pass_on(cancel, run_options))
            try:
                return await runs.ask(thread, question, patient, run_options, listener, transcript)
            finally:
                watching.cancel()

        return lambda listener: self.submit(lambda runs: run(runs, listener))

    def resume(
        self,
        thread_id: str,
        reply: str | None = None,
        decisions: Any = None,
        *,
        request_id: str | None = None,
        drafts: bool = False,
    ) -> Start:
        thread = checked_thread_id(thread_id)
        return lambda listener: self.submit(
            lambda runs: runs.resume(thread, reply, decisions, request_id, listener, drafts)
        )

    def fork(
        self,
        thread_id: str,
        round: int,
        note: str | None = None,
        fork_id: str | None = None,
        *,
        drafts: bool = False,
    ) -> Start:
        thread = checked_thread_id(thread_id)
        return lambda listener: self.submit(
            lambda runs: runs.fork(
                thread, fork_id or new_thread_id(), round, note, listener, drafts
            )
        )

    def note(self, thread_id: str, text: str) -> Future[None]:
        return self.submit(lambda runs: runs.threads.note(checked_thread_id(thread_id), text))

    def pause(self, thread_id: str) -> Future[None]:
        return self.submit(lambda runs: runs.threads.pause(checked_thread_id(thread_id)))

    def threads(self, **selection: Any) -> Future[list[dict[str, Any]]]:
        from athena_r1.graph.records import Selection

        return self.submit(lambda runs: runs.threads.summaries(Selection(**selection)))

    def show(self, thread_id: str) -> Future[AnswerResult]:
        return self.submit(lambda runs: runs.show(checked_thread_id(thread_id)))

    def export(self, thread_id: str) -> Future[dict[str, Any]]:
        return self.submit(lambda runs: runs.export(checked_thread_id(thread_id)))

    def delete(self, thread_id: str) -> Future[None]:
        return self.submit(lambda runs: runs.threads.delete(checked_thread_id(thread_id)))


def new_thread_id() -> str:
    return uuid.uuid4().hex[:12]


async def _with_storage_explained(job: Callable[["Runs"], Awaitable[T]], runs: "Runs") -> T:
    try:
        return await job(runs)
    except runs.threads.storage.errors as error:
        raise StorageError(runs.threads.storage.explain(error)) from error


async def _pass_on(cancel: threading.Event | None, options: RunOptions) -> None:
    if cancel is None:
        return
    while not cancel.is_set():
        await asyncio.sleep(_CANCEL_POLL_SECONDS)
    options.cancel()
