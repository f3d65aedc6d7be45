"""A question on its way: what it says, and the passages that it rests on."""

from dataclasses import dataclass
from random import Random

from athena_r1.evidence.label import Label
from athena_r1.evidence.passages import Passage
from athena_r1.research.stage import RejectedError

DRUG = "{drug}"  # stands for the product's name until one is chosen
WRONG_OPTIONS = 3


@dataclass(frozen=True)
class Source:
    label: Label
    field: str  # the one whose tool returns the passage
    passage: Passage


@dataclass(frozen=True)
class Draft:
    question: str
    answer: str
    wrong: list[str]
    explanation: str
    category: str
    sources: list[Source]


def around(answer: str, candidates: list[str], rng: Random) -> list[str]:
    """Wrong options among which the answer is as often the longest as the shortest."""
    if len(candidates) < WRONG_OPTIONS:
        raise RejectedError("too few wrong options")
    line = rng.sample([answer, *candidates], len(candidates) + 1)
    line.sort(key=len)
    at = line.index(answer)
    below = min(max(rng.randint(0, WRONG_OPTIONS), WRONG_OPTIONS - len(line[at + 1 :])), at)
    return rng.sample(line[:at], below) + rng.sample(line[at + 1 :], WRONG_OPTIONS - below)
