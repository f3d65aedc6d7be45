"""The options of one run, which are the graph's runtime context."""

import asyncio
import time
from collections.abc import Coroutine, Mapping
from typing import Any, TypeVar

from pydantic import BaseModel, Field, PrivateAttr

T = TypeVar("T")

_LARGEST = 10**9

# What the published checkpoint gets where nobody chose. Other models keep their own defaults.
PUBLISHED_SAMPLING: Mapping[str, Any] = {
    "temperature": 0.7,
    "top_p": 0.95,
    "top_k": 20,
    "min_p": 0.0,
    "max_new_tokens": 4096,
}


class OutOfTimeError(Exception):
    """The run timed out or was cancelled while this work was under way."""


class Clock:
    """Times a run, for every agent in it. A resumed run gets a new clock."""

    def __init__(self) -> None:
        self._started = time.monotonic()
        self._cancelled = asyncio.Event()

    def cancel(self) -> None:
        self._cancelled.set()

    def remaining(self, timeout: float | None) -> float | None:
        if self._cancelled.is_set():
            return 0
        return None if timeout is None else max(0, self._started + timeout - time.monotonic())

    async def race(self, work: Coroutine[Any, Any, T], timeout: float | None) -> T:
        """Await the work, or abandon it as soon as the run's time is up."""
        working = asyncio.ensure_future(work)
        cancelled = asyncio.ensure_future(self._cancelled.wait())
        try:
            done, _ = await asyncio.wait(
                [working, cancelled],
                timeout=self.remaining(timeout),
                return_when=asyncio.FIRST_COMPLETED,
            )
        finally:
            working.cancel()
            cancelled.cancel()
        if working not in done:
            raise OutOfTimeError
        return working.result()


class RunOptions(BaseModel):
    """Any client may set these, so none is an address or a path."""

    temperature: float | None = Field(None, ge=0, le=2)
    top_p: float | None = Field(None, gt=0, le=1)
    top_k: int | None = Field(None, ge=-1, le=_LARGEST)
    min_p: float | None = Field(None, ge=0, le=1)
    seed: int | None = Field(None, ge=0, le=2**63 - 1)
    max_new_tokens: int | None = Field(None, gt=0, le=_LARGEST, description="Tokens of one reply.")
    max_round: int | None = Field(
        None, gt=0, le=_LARGEST, description="Rounds, those of children included."
    )
    max_total_tokens: int | None = Field(
        None, gt=0, le=_LARGEST, description="Tokens of the whole run."
    )
    timeout: float | None = Field(
        None, gt=0, le=_LARGEST, description="Seconds before an answer is forced."
    )
    call_agent: bool = Field(True, description="Delegate, as deep as max_agent_level allows.")
    wrap_prompt: bool = True
    verify: bool = Field(True, description="Check the answer, and the drugs against the patient.")
    interactive: bool = Field(False, description="Stop and ask for a missing deciding fact.")
    review: bool = Field(False, description="Tool calls and the answer wait for approval.")
    drafts: bool = Field(False, description="Stream thinking and drafts as they are written.")

    _clock: Clock = PrivateAttr(default_factory=Clock)

    @classmethod
    def from_stored(cls, stored: Mapping[str, Any], *, drafts: bool = False) -> "RunOptions":
        """Records from before `drafts` hold the published sampling even where nobody chose it."""
        if "drafts" not in stored:
            stored = {k: v for k, v in stored.items() if (k, v) not in PUBLISHED_SAMPLING.items()}
        return cls(**{**stored, "drafts": drafts})  # the choice of whoever watches now

    @property
    def out_of_time(self) -> bool:
        return self._clock.remaining(self.timeout) == 0

    def cancel(self) -> None:
        self._clock.cancel()

    async def in_time(self, work: Coroutine[Any, Any, T]) -> T:
        return await self._clock.race(work, self.timeout)
