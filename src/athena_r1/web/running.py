"""The runs that this process drives. All that they know is in the database too."""

import asyncio
import random
from collections.abc import AsyncIterator, Callable
from concurrent.futures import Future
from contextlib import ExitStack, suppress
from itertools import chain
from pathlib import Path
from typing import Any, Generic, TypeVar

from fastapi import HTTPException, Request
from filelock import FileLock, Timeout
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from athena_r1.core.events import RoundEvent
from athena_r1.core.result import AnswerResult
from athena_r1.service.streams import Start
from athena_r1.web.failures import log_failure

T = TypeVar("T")
W = TypeVar("W", bound="Work[Any]")

# Proxies close a connection that stays silent for about a minute.
HEARTBEAT_SECONDS = 15
_RETRY = {"Retry-After": "5"}


class Work(Generic[T]):
    """Something that the service is doing, as the server's loop sees it."""

    def __init__(self, future: Future[T]) -> None:
        self.future = asyncio.wrap_future(future)

    def stop_with(self, request: Request) -> None:
        """Stop when this request's client goes away. A stopped run leaves its thread paused."""

        async def watch() -> None:
            while (await request.receive())["type"] != "http.disconnect":
                pass
            self.future.cancel()

        watching = asyncio.create_task(watch())
        self.future.add_done_callback(lambda _: watching.cancel())

    async def result(self) -> T:
        await asyncio.wait([self.future])
        if self.future.cancelled():
            raise HTTPException(503, "The server is shutting down, and paused this run.", _RETRY)
        return self.future.result()


class Run(Work[AnswerResult]):
    def __init__(self, thread_id: str, start: Start) -> None:
        self.thread_id = thread_id
        self.events: list[RoundEvent] = []
        self._changed = asyncio.Event()
        loop = asyncio.get_running_loop()

        async def listen(event: RoundEvent) -> None:
            loop.call_soon_threadsafe(self._add, event)

        super().__init__(start(listen))
        self.future.add_done_callback(lambda _: self._changed.set())

    async def reach(self, awaited: Callable[[RoundEvent], bool]) -> None:
        """Wait for such an event. A run that fails before it raises."""
        async for event in self.follow():
            if event and awaited(event):
                return
        await self.result()

    async def follow(self) -> AsyncIterator[RoundEvent | None]:
        """Every event from the first, until the run is over. None is a heartbeat."""
        seen = 0
        while await self.wait_past(seen) or not self.future.done():
            fresh = self.events[seen:]
            seen += len(fresh)
            if not fresh:
                yield None
            for event in fresh:
                yield event

    async def wait_past(self, seen: int) -> bool:
        """Whether more than `seen` events have come by the run's end or the next heartbeat."""
        if len(self.events) == seen and not self.future.done():
            with suppress(TimeoutError):
                await asyncio.wait_for(self._changed.wait(), HEARTBEAT_SECONDS)
        return len(self.events) > seen

    def _add(self, event: RoundEvent) -> None:
        self.events.append(event)
        self._changed.set()
        self._changed = asyncio.Event()


class Runner:
    """Workers share the limit through a folder of `places`: locks, which die with their holder."""

    def __init__(self, limit: int, places: Path | None = None) -> None:
        self.stopping = False
        self.under_way: set[Work[Any]] = set()
        self._limit = limit
        self._places = places

    def start(self, thread_id: str, start: Start) -> Run:
        return self._admit(lambda: Run(thread_id, start))

    async def attend(self, request: Request, submit: Callable[[], Future[T]]) -> T:
        """Do other work that needs the model, within the same limit."""
        work = self._admit(lambda: Work(submit()))
        work.stop_with(request)
        return await work.result()

    def run_of(self, thread_id: str) -> Run | None:
        runs = (work for work in self.under_way if isinstance(work, Run))
        return next((r for r in runs if r.thread_id == thread_id and not r.future.done()), None)

    def stop(self) -> None:
        self.stopping = True
        for work in self.under_way:
            work.future.cancel()

    def _admit(self, begin: Callable[[], W]) -> W:
        if self.stopping:
            raise HTTPException(503, "The server is shutting down.", _RETRY)
        with ExitStack() as held:
            if len(self.under_way) >= self._limit or not self._take_place(held):
                message = f"{self._limit} runs are under way, which is the limit (ATHENA_MAX_RUNS)."
                raise HTTPException(429, message, _RETRY)
            work = begin()
            place = held.pop_all()

        def finished(future: asyncio.Future[Any]) -> None:
            self.under_way.discard(work)
            place.close()
            if not future.cancelled() and (error := future.exception()):
                log_failure(error)

        self.under_way.add(work)
        work.future.add_done_callback(finished)
        return work

    def _take_place(self, held: ExitStack) -> bool:
        if self._places is None:
            return True
        first = random.randrange(self._limit)  # or each run would try every place in use
        for number in chain(range(first, self._limit), range(first)):
            try:
                held.enter_context(FileLock(self._places / str(number), blocking=False))
            except Timeout:
                continue
            except OSError:  # a full disk, say, which the run itself will report if it matters
                pass
            return True
        return False


def spread_clients(app: ASGIApp, runner: Runner) -> ASGIApp:
    """A connection stays with the worker that accepted it, and would bring it all its runs.
    So a worker that is given a second run hangs up, and the client's next goes to any."""

    async def spreading(scope: Scope, receive: Receive, send: Send) -> None:
        async def hanging_up(message: Message) -> None:
            if message["type"] == "http.response.start" and len(runner.under_way) > 1:
                message["headers"] = [*message.get("headers", ()), (b"connection", b"close")]
            await send(message)

        await app(scope, receive, hanging_up if scope.get("method") == "POST" else send)

    return spreading
