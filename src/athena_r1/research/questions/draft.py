"""A question on its way: what it says, and the passages that it rests on."""

from dataclasses import dataclass
from random import Random

from athena_r1.evidence.label import Label
from athena_r1.evidence.passages import Passage
from athena_r1.research.stage import RejectedError

WRONG_OPTIONS = 3
NOT_STATED = "the label does not state it"


@dataclass(frozen=True)
class Named:
    """A product, and the name under which the label tools find it."""

    label: Label
    name: str


@dataclass(frozen=True)
class Source:
    drug: Named
    field: str  # the one whose tool returns the passage
    passage: Passage

    @property
    def text(self) -> str:
        stem = self.passage.stem
        return f"{stem.display} {self.passage.display}" if stem else self.passage.display


@dataclass(frozen=True)
class Draft:
    question: str
    answer: str
    wrong: list[str]
    explanation: str
    category: str
    drugs: list[Named]
    sources: list[Source]


def around(answer: str, candidates: list[str], rng: Random) -> list[str]:
    """Wrong options among which the answer is as often the longest as the shortest."""
    if len(candidates) < WRONG_OPTIONS:
        raise RejectedError("too few wrong options")
    line = sorted(rng.sample([answer, *candidates], len(candidates) + 1), key=len)
    at = line.index(answer)
    shorter, longer = line[:at], line[at + 1 :]
    below = min(max(rng.randint(0, WRONG_OPTIONS), WRONG_OPTIONS - len(longer)), len(shorter))
    return rng.sample(shorter, below) + rng.sample(longer, WRONG_OPTIONS - below)
