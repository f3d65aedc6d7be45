"""Long work on many items: concurrent, streamed to JSON lines, and resumable after a kill.

A stage called `traces` keeps these files in its folder:

    traces.jsonl           one record for each item that was kept
    traces.rejected.jsonl  `id` and `reason` of each item that was judged unfit
    traces.failed.jsonl    `id` and `reason` of each item that the next sitting tries again
    traces.recipe.json     the format's version, and what must stay the same to resume
"""

import asyncio
import json
from collections import deque
from collections.abc import Awaitable, Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, TypeVar

from filelock import FileLock, Timeout

from athena_r1.core.errors import AthenaError, InputError, ModelError, SourceUnavailableError
from athena_r1.core.files import private_file, write_private

FORMAT = 1
MAX_CONCURRENCY = 1024
# So many failures in a row mean that a server is down, and not that some items are hard.
_FAILURES_IN_A_ROW = 10
# How far work may run ahead of a slow item whose record must be written first.
_LEAD = 4

Item = TypeVar("Item")
Record = dict[str, Any]


class RejectedError(Exception):
    """This item is unfit, for good. Reasons are counted, so keep particulars for `detail`."""

    def __init__(self, reason: str, detail: str = "") -> None:
        super().__init__(reason)
        self.reason, self.detail = reason, detail


@dataclass
class Tally:
    kept: int = 0
    rejected: int = 0
    failed: int = 0


OnTally = Callable[[Tally], None]
_Outcome = tuple[str, Record | RejectedError | AthenaError]


class Stage:
    """Anyone may read a stage. Writing needs `open_stage`."""

    def __init__(self, folder: Path, name: str) -> None:
        self.folder, self.name = folder, name

    def path(self, suffix: str = "jsonl") -> Path:
        return self.folder / f"{self.name}.{suffix}"

    def records(self) -> Iterator[Record]:
        return read_lines(self.path())

    def rejections(self) -> Iterator[Record]:
        return read_lines(self.path("rejected.jsonl"))

    def failures(self) -> Iterator[Record]:
        return read_lines(self.path("failed.jsonl"))

    def tally(self) -> Tally:
        return Tally(*(sum(1 for _ in lines) for lines in self._all_lines()))

    def recipe(self) -> Record | None:
        """None until the stage has been started."""
        path = self.path("recipe.json")
        stored = next(read_lines(path), None)
        if stored is not None and stored.pop("format", None) != FORMAT:
            raise InputError(f"{path} is not in format {FORMAT}. A newer athena-r1 may read it.")
        return stored

    async def run(
        self,
        items: Iterable[tuple[str, Item]],
        work: Callable[[Item], Awaitable[Record]],
        *,
        concurrency: int,
        in_order: bool = True,
        limit: int | None = None,
        admit: Callable[[Record], None] = lambda record: None,
        on_tally: OnTally = lambda tally: None,
    ) -> Tally:
        """Work on each `(id, item)` that has no verdict yet, until `limit` records are kept.

        `work` and `admit` may raise RejectedError; `admit` sees one record at a time. `in_order`
        makes the files the same at any concurrency; without it, a kill loses no finished item.
        """
        if not 1 <= concurrency <= MAX_CONCURRENCY:
            raise InputError(f"concurrency must be between 1 and {MAX_CONCURRENCY}.")
        failed_before = {line.get("id") for line in self.failures()}
        write_private(self.path("failed.jsonl"), "")
        tally = self.tally()
        settled = {line.get("id") for lines in self._all_lines() for line in lines}
        waiting = (pair for pair in items if pair[0] not in settled)
        pool: _Pool[Item] = _Pool(waiting, work, concurrency, in_order)
        failures_in_a_row = 0
        on_tally(tally)
        try:
            while outcome := await pool.next(None if limit is None else limit - tally.kept):
                failure = self._write(outcome, admit, tally)
                on_tally(tally)
                # Items that always fail come first in every later sitting, and must not end it.
                is_new = outcome[0] not in failed_before
                failures_in_a_row = failures_in_a_row + is_new if failure else 0
                if failure and failures_in_a_row == _FAILURES_IN_A_ROW:
                    kind = ModelError if isinstance(failure, ModelError) else SourceUnavailableError
                    raise kind(
                        f"{_FAILURES_IN_A_ROW} items failed in a row. The same command goes on "
                        f"from here. The last failure: {failure}"
                    )
        finally:
            await pool.abandon()
        return tally

    def _all_lines(self) -> list[Iterator[Record]]:
        return [self.records(), self.rejections(), self.failures()]

    def _write(
        self, outcome: _Outcome, admit: Callable[[Record], None], tally: Tally
    ) -> AthenaError | None:
        key, made = outcome
        if isinstance(made, AthenaError):
            _append(self.path("failed.jsonl"), {"id": key, "reason": str(made)})
            tally.failed += 1
            return made
        try:
            if isinstance(made, RejectedError):
                raise made
            admit(record := {"id": key, **made})
        except RejectedError as unfit:
            line = {"id": key, "reason": unfit.reason, "detail": unfit.detail}
            _append(self.path("rejected.jsonl"), line)
            tally.rejected += 1
        else:
            _append(self.path(), record)
            tally.kept += 1
        return None


@contextmanager
def open_stage(folder: Path, name: str, recipe: Mapping[str, Any]) -> Iterator[Stage]:
    """Start the stage, or take it up again if the recipe, which holds no key, is the same."""
    stage, wanted = Stage(folder, name), json.loads(json.dumps(recipe))
    lock = FileLock(private_file(folder / f".{name}.lock"), blocking=False)
    try:
        lock.acquire()
    except Timeout:
        raise InputError(f"Another process is writing {stage.path()}.") from None
    except OSError as error:
        raise InputError(f"Cannot write in {folder}: {error.strerror}.") from error
    try:
        stored = stage.recipe()
        if stored is None and stage.path().exists() and stage.path().stat().st_size:
            raise InputError(f"{stage.path()} was not made by this command. Give another --out.")
        for suffix in ("jsonl", "rejected.jsonl"):
            _drop_torn_line(private_file(stage.path(suffix)))
        if stored is not None and (next(stage.records(), None) or next(stage.rejections(), None)):
            _require_same(stage, stored, wanted)
        else:
            write_private(
                stage.path("recipe.json"), json.dumps({"format": FORMAT, **wanted}) + "\n"
            )
        yield stage
    finally:
        lock.release()


def read_lines(path: Path) -> Iterator[Record]:
    """One line in memory at a time. A missing file has none, and a kill may have torn the last."""
    if not path.is_file():
        return
    with path.open("rb") as file:
        for number, line in enumerate(file, 1):
            if (record := _parsed(line)) is not None:
                yield record
            elif line.strip() and line.endswith(b"\n"):
                raise InputError(f"Cannot read {path}: line {number} is not a JSON object.")


class _Pool(Generic[Item]):
    """Draws items only as fast as they are finished."""

    def __init__(
        self,
        items: Iterator[tuple[str, Item]],
        work: Callable[[Item], Awaitable[Record]],
        concurrency: int,
        in_order: bool,
    ) -> None:
        self._items, self._work, self._in_order = items, work, in_order
        self._slots = asyncio.Semaphore(concurrency)
        self._room = concurrency * _LEAD if in_order else concurrency
        self._tasks: deque[asyncio.Task[_Outcome]] = deque()

    async def next(self, wanted: int | None) -> _Outcome | None:
        room = self._room if wanted is None else min(self._room, wanted)
        while len(self._tasks) < room and (pair := next(self._items, None)):
            self._tasks.append(asyncio.create_task(self._attempt(*pair)))
        if not self._tasks:
            return None
        eligible = [self._tasks[0]] if self._in_order else self._tasks
        done, _ = await asyncio.wait(eligible, return_when=asyncio.FIRST_COMPLETED)
        self._tasks.remove(task := done.pop())
        return task.result()

    async def abandon(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    async def _attempt(self, key: str, item: Item) -> _Outcome:
        async with self._slots:
            try:
                return key, await self._work(item)
            except (RejectedError, ModelError, SourceUnavailableError) as error:
                return key, error


def _require_same(stage: Stage, stored: Record, wanted: Record) -> None:
    for name in sorted(stored.keys() | wanted.keys()):
        if stored.get(name) != wanted.get(name):
            raise InputError(
                f"{stage.path()} was started with {name} = {stored.get(name)!r}, and this is "
                f"{wanted.get(name)!r}. Keep it the same to go on, or give another --out."
            )


def _parsed(line: bytes) -> Record | None:
    try:
        record = json.loads(line)
    except (ValueError, RecursionError):
        return None
    return record if isinstance(record, dict) else None


def _append(path: Path, record: Record) -> None:
    try:
        with path.open("a", encoding="utf-8") as file:
            file.write(json.dumps(record) + "\n")
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from error


def _drop_torn_line(path: Path) -> None:
    """A whole record that an editor left without its line end is kept."""
    try:
        file = path.open("r+b")
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from error
    with file:
        (last,) = deque(file, maxlen=1) or [b"\n"]
        if last.endswith(b"\n"):
            return
        if _parsed(last) is None:
            file.truncate(file.tell() - len(last))
        else:
            file.write(b"\n")
