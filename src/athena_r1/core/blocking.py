"""Blocking work from async code."""

import asyncio
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from typing import ParamSpec, TypeVar

import anyio

P = ParamSpec("P")
T = TypeVar("T")

_GLANCE_SECONDS = 0.05
_IDLE_SHARE = 0.2  # of a core; a process that uses less is only waiting

_throttle: ContextVar["Throttle | None"] = ContextVar("throttle", default=None)


async def off_loop(work: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    """Run blocking work in a thread that a cancelled run does not wait for."""
    throttle = _throttle.get()
    run = throttle.in_turn if throttle and throttle.runs > 1 else _in_thread
    return await run(partial(work, *args, **kwargs))


async def _in_thread(work: Callable[[], T]) -> T:
    return await anyio.to_thread.run_sync(work, abandon_on_cancel=True)


class Throttle:
    """The long runs of one event loop take turns at blocking work, and the others never wait.

    Threads share one core evenly, so twenty at once would leave a short run a twentieth of it.
    """

    def __init__(self) -> None:
        self.runs = 0
        self._turn = asyncio.Lock()

    @contextmanager
    def running(self, *, is_long: bool) -> Iterator[None]:
        self.runs += 1
        token = _throttle.set(self if is_long else None)
        try:
            yield
        finally:
            _throttle.reset(token)
            self.runs -= 1

    async def in_turn(self, work: Callable[[], T]) -> T:
        """Work that is waiting for a source gives up its turn, and goes on without one."""
        async with self._turn:
            job = asyncio.ensure_future(_in_thread(work))
            try:
                while await _computes(job):
                    pass
            except asyncio.CancelledError:
                job.cancel()
                raise
        return await job


async def _computes(job: "asyncio.Future[T]") -> bool:
    used = time.process_time()
    await asyncio.wait([job], timeout=_GLANCE_SECONDS)
    return not job.done() and time.process_time() - used > _IDLE_SHARE * _GLANCE_SECONDS
