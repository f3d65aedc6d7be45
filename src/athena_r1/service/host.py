"""An event loop of our own, so that callers may be sync or async, in any thread or loop."""

import asyncio
import threading
from collections.abc import Awaitable, Callable, Sequence
from concurrent.futures import Future
from contextlib import AsyncExitStack
from typing import Any, TypeVar

from athena_r1.core.configuration import Layer, load_settings
from athena_r1.core.errors import AthenaError, StorageError
from athena_r1.graph.housekeeping import keeping_house
from athena_r1.graph.runs import Runs
from athena_r1.graph.storage import open_storage
from athena_r1.graph.threads import Threads

T = TypeVar("T")
Job = Callable[[Runs], Awaitable[T]]


class Host:
    def __init__(self, layers: Sequence[Layer]) -> None:
        self._layers = layers
        self._resources = AsyncExitStack()
        self._opening = asyncio.Lock()
        self._runs: Runs | None = None
        self._jobs: set[asyncio.Task[Any]] = set()
        self._loop = asyncio.new_event_loop()
        self._closing = asyncio.Event()
        # A daemon, as are the threads that it starts: an unclosed agent never holds up exit.
        self._thread = threading.Thread(target=self._serve, name="athena-r1", daemon=True)
        self._thread.start()

    def submit(self, job: Job[T]) -> Future[T]:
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

    async def _do(self, job: Job[T]) -> T:
        if task := asyncio.current_task():
            self._jobs.add(task)
            task.add_done_callback(self._jobs.discard)
        runs = await self._open()
        try:
            return await job(runs)
        except asyncio.CancelledError:
            if not self._closing.is_set():
                raise
            raise AthenaError(
                "The agent was closed. Its unfinished threads can be resumed."
            ) from None
        except runs.threads.storage.errors as error:
            raise StorageError(runs.threads.storage.explain(error)) from error

    async def _open(self) -> Runs:
        async with self._opening:
            if self._runs is None:
                settings = load_settings(self._layers)
                database = settings.database
                storage = await self._resources.enter_async_context(
                    open_storage(database.get_secret_value() if database else None)
                )
                threads = Threads(storage)
                await self._resources.enter_async_context(
                    keeping_house(threads, settings.retention_days)
                )
                self._runs = Runs(self._layers, threads)
                self._resources.push_async_callback(self._runs.aclose)
            return self._runs
