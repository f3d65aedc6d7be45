"""Room that is set aside, so that threads can be deleted from a disk that is full."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

# For a long thread's pages in the write-ahead log, and for moving that log into the file.
_BYTES = 2 * 2**20


@contextmanager
def lending_reserve(folder: Path) -> Iterator[None]:
    """Freed if room is short, and afterwards set aside again, as far as it fits."""
    reserve = folder / "reserve"
    with suppress(OSError):
        if shutil.disk_usage(folder).free < _BYTES:
            reserve.unlink()
    try:
        yield
    finally:
        with suppress(OSError):
            reserve.touch(0o600)
            if (lacking := _BYTES - reserve.stat().st_size) > 0:
                with reserve.open("r+b") as file:
                    file.seek(_BYTES - lacking)
                    file.write(os.urandom(lacking))  # zeros may take no room
