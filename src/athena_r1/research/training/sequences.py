"""The turns of a run as token sequences in which each reply follows exactly its own prompt."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Turn:
    prompt: list[int]
    reply: list[int]
    logprobs: list[float] | None = None  # of the reply, where another engine drew it


@dataclass
class TokenSequence:
    ids: list[int] = field(default_factory=list)
    trained: list[int] = field(default_factory=list)  # 1 for a token of a reply
    logprobs: list[float] = field(default_factory=list)

    def add(self, ids: list[int], *, trained: bool, logprobs: list[float] | None = None) -> None:
        self.ids += ids
        self.trained += [int(trained)] * len(ids)
        self.logprobs += logprobs or [0.0] * len(ids)

    def extend(self, other: "TokenSequence") -> None:
        self.ids += other.ids
        self.trained += other.trained
        self.logprobs += other.logprobs


def sequences_of(turns: Iterable[Turn]) -> Iterator[TokenSequence]:
    """Turns share a sequence, and so its cost, while each prompt extends all that came before.

    A prompt does not when the trace was compacted, an answer is forced, or the last reply is shown
    with other spacing or in other tokens than it was written in.
    """
    sequence = TokenSequence()
    for turn in turns:
        if turn.prompt[: len(sequence.ids)] != sequence.ids:
            yield sequence
            sequence = TokenSequence()
        sequence.add(turn.prompt[len(sequence.ids) :], trained=False)
        sequence.add(turn.reply, trained=True, logprobs=turn.logprobs)
    if sequence.ids:
        yield sequence
