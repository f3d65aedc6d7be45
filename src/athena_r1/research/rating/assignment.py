"""What each rater is shown: in which order, against which system, and on which side."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeVar

from athena_r1.research.seeds import random_for

# Sides are even after every so many cases against one system, so a rater may stop early.
# In a block of two, recognising one answer would give the next away.
_BLOCK = 4

T = TypeVar("T")


@dataclass(frozen=True)
class Pairing:
    case: str
    a: str
    b: str


def pairings(seed: int, rater: str, cases: Iterable[str], systems: Sequence[str]) -> list[Pairing]:
    """Each case once: an answer that came back would show itself to be the first system's."""

    def shuffled(items: Iterable[T], purpose: object) -> list[T]:
        # Python promises the same numbers in every version for `random`, but not for `shuffle`.
        return sorted(items, key=lambda item: random_for(seed, rater, purpose, item).random())

    first, *others = systems
    order = shuffled(cases, "order")
    rounds = [shuffled(others, chunk[0]) for chunk in _chunks(order, len(others))]
    opponents = dict(zip(order, (other for round in rounds for other in round), strict=False))
    made = {}
    for other in others:
        for block in _chunks([case for case in order if opponents[case] == other], _BLOCK):
            sides = shuffled([(first, other), (other, first)], block[0])
            for n, case in enumerate(shuffled(block, "side")):
                made[case] = Pairing(case, *sides[n % 2])
    return [made[case] for case in order]


def _chunks(items: Sequence[T], size: int) -> Iterator[Sequence[T]]:
    return (items[start : start + size] for start in range(0, len(items), size))
