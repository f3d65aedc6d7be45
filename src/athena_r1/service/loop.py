"""An event loop of our own, so that callers may be sync or async, in any thread or loop."""

import asyncio
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from contextlib import AbstractAsyncContextManager, AsyncExitStack
from typing import Any, Generic, TypeVar

from athena_r1.core.errors import AthenaError

R = TypeVar("R")
T = TypeVar("T")


class LoopThread(Generic[R]):
    """Every job is handed one resource, which the first opens and `close` lets go."""

    def __init__(self, open: Callable[[], AbstractAsyncContextManager[R]]) -> None:
        self._open = open
        self._resources = AsyncExitStack()
        self._opening = asyncio.Lock()
        self._resource: R | None = None
        self._jobs: set[asyncio.Task[Any]] = set()
        self._loop = asyncio.new_event_loop()
        self._closing = asyncio.Event()
        # A daemon, as are the threads that it starts: an unclosed agent never holds up exit.
        self._thread = threading.Thread(target=self._serve, name="athena-r1", daemon=True)
        self._thread.start()

    def submit(self, job: Callable[[R], Awaitable[T]]) -> Future[T]:
        """Cancelling the future stops the job at once, which leaves its thread paused."""
        return asyncio.run_coroutine_threadsafe(self._do(job), self._loop)

    def close(self, *, wait: bool = True) -> None:
        self._loop.call_soon_threadsafe(self._closing.set)
        if wait:
            self._thread.join()

    def _serve(self) -> None:
        with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
            runner.run(self._until_closed())

    async def _until_closed(self) -> None:
        async with self._resources:
            await self._closing.wait()
            for job in self._jobs:
                job.cancel()
            await asyncio.gather(*self._jobs, return_exceptions=True)

    async def _do(self, job: Callable[[R], Awaitable[T]]) -> T:
        if task := asyncio.current_task():
            self._jobs.add(task)
            task.add_done_callback(self._jobs.discard)
        resource = await self._opened()
        try:
            return await job(resource)
        except asyncio.CancelledError:
            if not self._closing.is_set():
                raise
            raise AthenaError(
                "The agent was closed. Its unfinished threads can be resumed."
            ) from None

    async def _opened(self) -> R:
        async with self._opening:
            if self._resource is None:
                self._resource = await self._resources.enter_async_context(self._open())
            return self._resource
