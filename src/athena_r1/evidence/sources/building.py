"""Building a store out of sight, so that others find it whole or not at all."""

import shutil
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from athena_r1.core.errors import InputError
from athena_r1.core.files import private_file, private_folder
from athena_r1.evidence.sources.progress import OnProgress, Progress
from athena_r1.evidence.store import LabelStore


def held_open(path: Path, home: Path, *, searchable: bool = True) -> LabelStore:
    """A store that goes on answering after a newer one has replaced its file."""
    store = LabelStore(path, home, searchable=searchable)
    store.status()  # the first read opens the connection that all later reads share
    return store


@contextmanager
def only_writer(folder: Path, progress: OnProgress | None = None) -> Iterator[None]:
    """Wait for other writers to this folder. The lock ends with its process, however that ends."""
    from filelock import FileLock, Timeout

    lock = FileLock(private_file(folder / "lock"), mode=0o600)
    try:
        try:
            lock.acquire(blocking=False)
        except Timeout:
            if progress:
                progress(Progress("wait", 0, 0))
            lock.acquire()
        yield
    except OSError as error:
        raise InputError(f"Cannot write to {folder}: {error.strerror}.") from error
    finally:
        lock.release()


@contextmanager
def replacement_store(path: Path, home: Path) -> Iterator[LabelStore]:
    """An empty store that becomes the only one in its folder if the block ends well.

    `path` must be a new name: SQLite would pair the journal of a store that another process
    holds open with a file renamed over it.
    """
    workshop = path.parent / "building"
    shutil.rmtree(workshop, ignore_errors=True)
    try:
        with closing(LabelStore(private_folder(workshop) / path.name, home)) as store:
            yield store
        outdated = list(path.parent.glob("*.sqlite*"))
        (workshop / path.name).replace(path)
    finally:
        shutil.rmtree(workshop, ignore_errors=True)
    for file in outdated:
        if file != path:
            with suppress(OSError):  # Windows keeps an open file; the next build removes it
                file.unlink()
