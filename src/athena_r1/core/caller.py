"""The event loop of whoever started a run, to which a tool's session or pool may be tied.

A run goes on in a loop of our own, with a copy of its caller's context variables.
"""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

Loop = asyncio.AbstractEventLoop

_loop: ContextVar[Loop | None] = ContextVar("loop", default=None)
_is_awaited = ContextVar("is_awaited", default=False)
_is_blocked = ContextVar("is_blocked", default=False)


def note_caller() -> None:
    """A loop that is noted once is still known inside `asyncio.to_thread`, which leaves it free."""
    try:
        _loop.set(asyncio.get_running_loop())
    except RuntimeError:
        _is_blocked.set(False)
    else:
        _is_blocked.set(not _is_awaited.get())


@contextmanager
def awaited() -> Iterator[None]:
    """Around the start of a run that its caller will await."""
    token = _is_awaited.set(True)
    try:
        yield
    finally:
        _is_awaited.reset(token)


def callers_loop() -> Loop | None:
    """None if there is none, or if a plain call holds it up, as in a notebook."""
    loop = _loop.get()
    return loop if loop and loop.is_running() and not _is_blocked.get() else None
