"""Deleting threads past the retention period, and finishing what a crash cut short."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from datetime import UTC, datetime, timedelta

from athena_r1.core.errors import InputError, StorageError
from athena_r1.graph.records import stamp
from athena_r1.graph.threads import Threads

_EVERY_SECONDS = 600
_SCRUB_SECONDS = 1
_NOT_TIDIED = "Old threads could not be cleared away. %s"
_log = logging.getLogger(__name__)


@asynccontextmanager
async def keeping_house(threads: Threads, retention_days: float | None) -> AsyncIterator[None]:
    """Once before anything is shown, and then from time to time. Any number of processes may."""

    async def keep_on() -> None:
        while True:
            await asyncio.sleep(_EVERY_SECONDS)
            await tidy(threads, retention_days)

    await tidy(threads, retention_days)
    task = asyncio.create_task(keep_on())
    try:
        yield
    finally:
        task.cancel()
        await asyncio.wait([task])


async def tidy(threads: Threads, retention_days: float | None) -> None:
    try:
        with threads.storage.room_to_delete():
            if retention_days:
                await _expire(threads, stamp(datetime.now(UTC) - timedelta(days=retention_days)))
            await _finish_what_was_cut_short(threads)
            await threads.scrub(_SCRUB_SECONDS)
    except StorageError as error:
        _log.warning(_NOT_TIDIED, error)
    except threads.storage.errors as error:
        _log.warning(_NOT_TIDIED, threads.storage.explain(error))


async def _finish_what_was_cut_short(threads: Threads) -> None:
    for thread_id in [*await threads.records.not_archived(), *await threads.being_deleted()]:
        with suppress(InputError):  # it is in use, or from a newer release
            async with threads.hold(thread_id, patience=0):
                await threads.put_away(thread_id)
                await threads.clear_remains(thread_id)


async def _expire(threads: Threads, cutoff: str) -> None:
    for thread_id in await threads.records.unused_since(cutoff):
        with suppress(InputError):  # it is running, or another process has just deleted it
            async with threads.hold(thread_id, patience=0), threads.gate(thread_id):
                if (await threads.records.get(thread_id))["updated_at"] < cutoff:
                    await threads.erase(thread_id)
