"""A run's events as an iterator, for sync and for async callers."""

import asyncio
import queue
from collections.abc import AsyncGenerator, Callable, Generator
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from typing import TypeVar

from athena_r1.core.caller import awaited
from athena_r1.core.events import OPENING, Listener, RoundEvent, last_event
from athena_r1.core.result import AnswerResult

T = TypeVar("T")

# A run that is checked and ready. Calling it starts it.
Start = Callable[[Listener], Future[AnswerResult]]
# An event with the receipt that lets the run go on, or None when the run is over.
Delivery = tuple[RoundEvent, Future[None]] | None


def wait(future: Future[T]) -> T:
    """The future's value. Ctrl-C stops the work as well as the waiting."""
    try:
        return future.result()
    finally:
        future.cancel()


async def ignore(event: RoundEvent) -> None:
    """The listener of a caller that wants only the result."""


def events(start: Start) -> Generator[RoundEvent, None, None]:
    """Closing the iterator stops the run."""
    deliveries: queue.SimpleQueue[Delivery] = queue.SimpleQueue()
    run = _started(start, deliveries.put)
    try:
        while delivery := deliveries.get():
            yield delivery[0]
            _sign(delivery[1])
        yield last_event(run.result())
    finally:
        run.cancel()


async def async_events(start: Start) -> AsyncGenerator[RoundEvent, None]:
    deliveries: asyncio.Queue[Delivery] = asyncio.Queue()
    loop = asyncio.get_running_loop()

    def deliver(delivery: Delivery) -> None:
        with suppress(RuntimeError):  # the caller's loop has closed
            loop.call_soon_threadsafe(deliveries.put_nowait, delivery)

    with awaited():
        run = _started(start, deliver)
    try:
        while delivery := await deliveries.get():
            yield delivery[0]
            _sign(delivery[1])
        yield last_event(run.result())
    finally:
        run.cancel()


def _started(start: Start, deliver: Callable[[Delivery], None]) -> Future[AnswerResult]:
    async def listen(event: RoundEvent) -> None:
        if event.type in OPENING:
            return
        receipt: Future[None] = Future()
        deliver((event, receipt))
        await asyncio.wrap_future(receipt)

    run = start(listen)
    run.add_done_callback(lambda _: deliver(None))
    return run


def _sign(receipt: Future[None]) -> None:
    with suppress(InvalidStateError):  # the run was stopped meanwhile
        receipt.set_result(None)
