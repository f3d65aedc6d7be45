"""Blocking work from async code."""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import partial
from typing import ParamSpec, TypeVar

import anyio

P = ParamSpec("P")
T = TypeVar("T")

_LONGEST_TURN_SECONDS = 10  # so that work that is stuck does not hold up the rest

_throttle: ContextVar["Throttle | None"] = ContextVar("throttle", default=None)
_end_turn: ContextVar[Callable[[], object] | None] = ContextVar("end_turn", default=None)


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
        loop, turn_over = asyncio.get_running_loop(), asyncio.Event()

        def in_thread() -> T:
            _end_turn.set(partial(loop.call_soon_threadsafe, turn_over.set))
            return work()

        async with self._turn:
            job = asyncio.ensure_future(_in_thread(in_thread))
            job.add_done_callback(lambda _: turn_over.set())
            try:
                with anyio.move_on_after(_LONGEST_TURN_SECONDS):
                    await turn_over.wait()
            except asyncio.CancelledError:
                job.cancel()
                raise
        return await job


def give_way() -> None:
    """Blocking work says that it is about to wait for a source, and goes on without its turn."""
    if end_turn := _end_turn.get():
        with suppress(RuntimeError):  # the loop has closed
            end_turn()
