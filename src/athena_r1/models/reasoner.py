"""What the graph asks of a backend."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any, Literal, Protocol

from athena_r1.core.blocks import Block, Notice
from athena_r1.core.options import PUBLISHED_SAMPLING, RunOptions
from athena_r1.core.records import Gap, ToolSpec
from athena_r1.core.trace import Entry, ThoughtEntry, Turn
from athena_r1.models.markup import Output

Part = Literal["thinking", "draft"]
# Takes the next piece of a reply, free of markup. It is called on the event loop.
OnWriting = Callable[[Part, str], None]
_NOT_SENT = ("published", "pattern", "schema")


@dataclass(frozen=True)
class Sampling:
    """A value is None where nobody chose it."""

    temperature: float | None = None
    top_p: float | None = None
    top_k: int | None = None
    min_p: float | None = None
    max_new_tokens: int | None = None
    seed: int | None = None
    presence_penalty: float | None = None  # None leaves it to the settings
    # Where the published program samples this task otherwise than a round of a run.
    published: Mapping[str, float] = field(default_factory=dict, hash=False)
    pattern: str | None = None  # of a whole reply, for a backend that can enforce one
    schema: Mapping[str, Any] | None = field(default=None, hash=False)  # likewise, of its JSON

    @classmethod
    def of(cls, options: RunOptions) -> "Sampling":
        return cls(**options.model_dump(include={field.name for field in fields(cls)}))

    def chosen(self) -> dict[str, Any]:
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        return {k: v for k, v in values.items() if v is not None and k not in _NOT_SENT}

    def or_published(self) -> dict[str, Any]:
        return {**PUBLISHED_SAMPLING, **self.published, **self.chosen()}


@dataclass(frozen=True)
class Situation:
    """All that a backend sees. For a language model, `trace` is already compacted to fit."""

    trace: Sequence[Entry]
    offered: Sequence[ToolSpec]  # control tools and preloaded tools, Finish last
    retrieved: Sequence[ToolSpec] = ()  # found by Tool_RAG so far, oldest first
    sampling: Sampling = Sampling()
    wrap_prompt: bool = True
    must_answer: bool = False  # a budget is spent: answer now, without calls
    found_late: Collection[str] = ()  # those retrieved when the prompt was already long
    on_writing: OnWriting | None = None
    own: Sequence[ToolSpec] = ()  # those of `offered` that the user gave


@dataclass(frozen=True)
class Step:
    """A backend's reply. The graph numbers the calls, so their `id` may be left empty."""

    thought: ThoughtEntry
    # Why the reply cannot be used (malformed or cut-off call JSON), in words for the model.
    # Such a thought has no calls and no answer.
    problem: str | None = None
    # For a backend that can tell that its own answer does not settle the question.
    insufficient: bool = False
    gaps: Sequence[Gap] = ()
    warnings: Sequence[Notice] = ()  # why it does not. With no bottom line, the first is that
    blocks: Sequence[Block] = ()  # the answer of a backend that writes no text
    relied_on: Sequence[str] = ()  # the evidence of the passage that the model named
    abstains: bool = False  # code wrote the answer, which says only that there is none


class Reasoner(Protocol):
    """Building one does no slow work. Any method may raise ModelError."""

    async def think(self, situation: Situation) -> Step: ...

    async def summarise(self, thought: str, result: str) -> str:
        """Shorten a tool's result, keeping what the thought that called for it needs."""

    async def reply(self, request: str, sampling: Sampling) -> Output | None:
        """One reply without tools; None from a backend that writes no text."""

    async def map_to_option(
        self, conversation: Sequence[Turn], options: Mapping[str, str], sampling: Sampling
    ) -> str | None:
        """The letter of the option that matches the conversation's answer, if one does."""

    async def name(self) -> str:
        """The model's name or folder, which may be the one that its server offers."""

    async def check(self) -> str:
        """Confirm that the model can be reached, and say which it is."""

    async def aclose(self) -> None: ...
