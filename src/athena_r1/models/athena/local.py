"""Completions from weights in this process, in batches and off the event loop."""

import asyncio
import contextvars
from collections import deque
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import TYPE_CHECKING

from athena_r1.core.errors import require_extra
from athena_r1.core.settings import PUBLISHED_MODEL, Settings
from athena_r1.models.athena.completer import Completion, Job, OnText
from athena_r1.models.reasoner import Sampling

if TYPE_CHECKING:
    from athena_r1.models.athena.weights import Weights


class LocalCompleter:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._name = settings.model or PUBLISHED_MODEL
        self._worker = ThreadPoolExecutor(1, thread_name_prefix="athena-r1-model")
        self._weights: Weights | None = None
        self._arrivals: deque[Job] = deque()

    async def model(self) -> str:
        await asyncio.to_thread(require_extra, "local", "torch", "transformers")
        return self._name

    async def complete(
        self, prompt: str, sampling: Sampling, on_text: OnText | None = None
    ) -> Completion:
        loop, context = asyncio.get_running_loop(), contextvars.copy_context()

        def pass_on(text: str) -> None:
            if on_text and not job.outcome.cancelled():
                on_text(text)

        def from_worker(text: str) -> None:
            with suppress(RuntimeError):  # One caller's closed loop must not fail the others.
                loop.call_soon_threadsafe(pass_on, text, context=context)

        self._arrivals.append(job := Job(prompt, sampling, on_text and from_worker))
        self._worker.submit(self._work)
        try:
            return await asyncio.wrap_future(job.outcome)
        finally:
            job.outcome.cancel()

    async def check(self) -> str:
        await self.model()
        if (weights := self._weights) is None:  # A busy worker might not get to it for long.
            weights = await asyncio.wrap_future(self._worker.submit(self._load))
        return f"{self._name} in this process, on {weights.device}"

    async def aclose(self) -> None:
        self._weights = None

    def _work(self) -> None:
        """Until no job is left. One that arrives meanwhile joins those under way."""
        weights = None
        while self._arrivals or (weights and weights.is_busy):
            while self._arrivals:
                job = self._arrivals.popleft()
                if job.outcome.cancelled():
                    continue
                try:
                    weights = weights or self._load()
                    weights.start(job)
                except Exception as error:  # noqa: BLE001  It is raised in the run that waits.
                    job.settle(error)
            if weights:
                weights.step()

    def _load(self) -> "Weights":
        from athena_r1.models.athena.weights import Weights

        self._weights = weights = self._weights or Weights(self._name, self._settings)
        return weights
