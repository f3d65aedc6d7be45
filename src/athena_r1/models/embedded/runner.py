"""The engine from the event loop: fetched and loaded on first use, and stopped by cancelling."""

import asyncio
import logging
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from contextvars import copy_context
from enum import IntEnum
from pathlib import Path
from typing import TYPE_CHECKING, Any

from langchain_core.messages import convert_to_messages

from athena_r1.core.blocking import off_loop
from athena_r1.models.callbacks import as_model_run, reply_message
from athena_r1.models.embedded.model_file import ModelFile

if TYPE_CHECKING:
    from athena_r1.models.embedded.engine import Engine, Generated

_log = logging.getLogger(__name__)


class Slot(IntEnum):
    """Each kind of prompt has its own, so that none pushes out what another has read."""

    STEP = 0
    JUDGING = 1
    RELEVANCE = 2
    OTHER = 3


class Runner:
    def __init__(self, file: ModelFile) -> None:
        self.file = file
        self._engine: Engine | None = None
        self._fetching = asyncio.Lock()

    async def engine(self) -> "Engine":
        async with self._fetching:
            if self._engine is None:
                path = await self.file.fetch()
                self._engine = await off_loop(lambda: _load(path))
            return self._engine

    async def generate(
        self, request: Mapping[str, Any], on_text: Callable[[str], None] = lambda piece: None
    ) -> "Generated":
        return await as_model_run(
            self.file.name,
            convert_to_messages(request["messages"]),
            {name: value for name, value in request.items() if name != "messages"},
            lambda: self._generate(request, on_text),
            lambda generated: reply_message(self.file.name, generated.text, generated.usage),
        )

    async def _generate(
        self, request: Mapping[str, Any], on_text: Callable[[str], None]
    ) -> "Generated":
        engine, loop, stop = await self.engine(), asyncio.get_running_loop(), threading.Event()

        def deliver(piece: str) -> None:
            if not stop.is_set():
                on_text(piece)

        context = copy_context()

        def pass_on(piece: str) -> None:
            with suppress(RuntimeError):  # the loop has closed
                loop.call_soon_threadsafe(deliver, piece, context=context)

        try:
            generated = await off_loop(lambda: engine.generate(request, pass_on, stop))
        finally:
            stop.set()
        counts = {**generated.usage, "cached_tokens": generated.cached_tokens}
        _log.info("Tokens of a reply: %s", counts, extra={"tokens": counts})
        return generated

    async def aclose(self) -> None:
        engine, self._engine = self._engine, None
        if engine:
            await off_loop(engine.wait_until_idle)


def _load(path: Path) -> "Engine":
    from athena_r1.models.embedded.engine import engine_for

    return engine_for(path)
