"""A thread that comes back from C++ while Python shuts down aborts the whole process."""

import atexit
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_PATIENCE_SECONDS = 30

_changed = threading.Condition()
_inside: list[int] = []
_exiting = threading.Event()


@contextmanager
def native_call() -> Iterator[None]:
    """The exit waits for this call. From then on, a thread of an abandoned run makes no more."""
    with _changed:
        _changed.wait_for(lambda: not (_exiting.is_set() and threading.current_thread().daemon))
        _inside.append(threading.get_ident())
    try:
        yield
    finally:
        with _changed:
            _inside.remove(threading.get_ident())
            _changed.notify_all()


@atexit.register
def _wait_for_native_calls() -> None:
    with _changed:
        _exiting.set()
        _changed.wait_for(lambda: not _inside, _PATIENCE_SECONDS)
