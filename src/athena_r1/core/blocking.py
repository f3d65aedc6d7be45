"""Blocking work from async code."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import partial
from typing import Any, ParamSpec, TypeVar

import anyio

P = ParamSpec("P")
T = TypeVar("T")

_LONGEST_TURN_SECONDS = 10  # so that work that is stuck does not hold up the rest

_Start = Callable[[Callable[[], Any]], Awaitable[Any]]
_start: ContextVar[tuple[asyncio.AbstractEventLoop, _Start]] = ContextVar("start")
_end_turn: ContextVar[Callable[[], object] | None] = ContextVar("end_turn", default=None)


async def off_loop(work: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    """Run blocking work in a thread that a cancelled run does not wait for."""
    loop, throttled = _start.get((None, _in_thread))
    # A user's tool may start another agent, whose loop inherits this context.
    start: Callable[[Callable[[], T]], Awaitable[T]]
    start = throttled if loop is asyncio.get_running_loop() else _in_thread
    return await start(partial(work, *args, **kwargs))


async def _in_thread(work: Callable[[], T]) -> T:
    return await anyio.to_thread.run_sync(work, abandon_on_cancel=True)


class Throttle:
    """The long runs of one event loop take turns at blocking work, and the others go first.

    Threads share one core evenly, so twenty at once would leave a short run a twentieth of it.
    """

    def __init__(self) -> None:
        self._runs = 0
        self._short_work: set[asyncio.Event] = set()
        self._turn = asyncio.Lock()

    @contextmanager
    def running(self, *, is_long: bool) -> Iterator[None]:
        self._runs += 1
        start = self._in_turn if is_long else self._at_once
        token = _start.set((asyncio.get_running_loop(), start))
        try:
            yield
        finally:
            _start.reset(token)
            self._runs -= 1

    async def _at_once(self, work: Callable[[], T]) -> T:
        job, computed = _begin(work)
        self._short_work.add(computed)
        try:
            return await job
        finally:
            self._short_work.discard(computed)

    async def _in_turn(self, work: Callable[[], T]) -> T:
        if self._runs == 1:
            return await _in_thread(work)
        async with self._turn:
            await _until(*self._short_work)  # only what has begun, so that its own turn does come
            job, computed = _begin(work)
            try:
                await _until(computed)
            except asyncio.CancelledError:
                job.cancel()
                raise
        return await job


def _begin(work: Callable[[], T]) -> tuple["asyncio.Task[T]", asyncio.Event]:
    """The event is set when the work ends, or gives way."""
    loop, computed = asyncio.get_running_loop(), asyncio.Event()

    def in_thread() -> T:
        _end_turn.set(partial(loop.call_soon_threadsafe, computed.set))
        return work()

    job = asyncio.create_task(_in_thread(in_thread))
    job.add_done_callback(lambda _: computed.set())
    return job, computed


async def _until(*events: asyncio.Event) -> None:
    with suppress(TimeoutError):
        async with asyncio.timeout(_LONGEST_TURN_SECONDS):
            for event in events:
                await event.wait()


def give_way() -> None:
    """Blocking work says that it is about to wait for a source, and goes on without its turn."""
    if end_turn := _end_turn.get():
        with suppress(RuntimeError):  # the loop has closed
            end_turn()
