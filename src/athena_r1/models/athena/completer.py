"""What continues a prompt: a server, or weights in this process."""

from collections.abc import Callable
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Protocol

from athena_r1.core.records import Usage
from athena_r1.models.reasoner import Sampling

# Takes the next piece of raw text, on the event loop.
OnText = Callable[[str], None]


@dataclass(frozen=True)
class Completion:
    text: str
    cut_off: bool
    usage: Usage


@dataclass(frozen=True)
class Job:
    """A prompt that is handed to another thread. Cancelling its outcome abandons it."""

    prompt: str
    sampling: Sampling
    on_text: OnText | None
    outcome: Future[Completion] = field(default_factory=Future)

    def settle(self, outcome: Completion | Exception) -> None:
        with suppress(InvalidStateError):  # It was cancelled meanwhile.
            if isinstance(outcome, Exception):
                self.outcome.set_exception(outcome)
            else:
                self.outcome.set_result(outcome)


class Completer(Protocol):
    async def model(self) -> str:
        """The model's name or folder."""

    async def complete(
        self, prompt: str, sampling: Sampling, on_text: OnText | None = None
    ) -> Completion: ...

    async def check(self) -> str: ...

    async def aclose(self) -> None: ...
