"""Finds the passages that are worth reading closely for an assertion."""

import math
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import pairwise

from athena_r1.evidence.claims.reading.assertions import WHO, Assertion
from athena_r1.evidence.claims.reading.mark import Mark
from athena_r1.evidence.claims.reading.wording import FILLER, phrases, stems
from athena_r1.evidence.claims.sources import Source

_CANDIDATES = 12  # passages that are read closely for each assertion, in each of two orders
_OTHER_DRUG = 3  # added to the weight of its name
_LONG = 200  # different words, at which a passage's score is halved


class Index:
    """`names` are the stems of each product's name, and `drugs` those of every drug."""

    def __init__(
        self, sources: Sequence[Source], names: Mapping[str, frozenset[str]], drugs: frozenset[str]
    ) -> None:
        self.keys = {source: keys_of(source.text) for source in sources}
        self._counts = Counter(key for keys in self.keys.values() for key in keys)
        self._names, self._drugs = names, drugs
        self._products = frozenset[str]().union(*names.values())

    def lacks(self, name: str) -> bool:
        return keys_of(name).isdisjoint(self._counts)

    def likely(self, assertion: Assertion, sources: Sequence[Source]) -> list[Source]:
        """Passages are sought by all its words, and by its subject for those that differ."""
        marks = (*assertion.follows, *assertion.marks)
        subject = [
            m for m in assertion.about(self._products).marks if m.kind in ("drug", "step", *WHO)
        ]
        dosing = ["dose"] * bool(assertion.stated("dose"))
        likely = [
            *self._likeliest(_words(marks), sources),
            *self._likeliest(
                [*dosing, *_words(subject or [m for m in marks if not m.amount])], sources
            ),
        ]
        return list(dict.fromkeys(likely))

    def _likeliest(self, words: Sequence[str], sources: Sequence[Source]) -> list[Source]:
        wanted = (key for key in keys_of(" ".join(words)) if self._counts[key])
        weights = {key: math.log(1 + len(self.keys) / self._counts[key]) for key in wanted}

        def score(source: Source) -> float:
            keys, own = self.keys[source], self._names[source.drug]
            # A label names its own drug everywhere, and another only where that matters.
            shared = (
                weights[key] + _OTHER_DRUG * (key in self._drugs)
                for key in keys & weights.keys() - own
            )
            return source.weight * sum(shared) / (1 + len(keys) / _LONG)

        return sorted(sources, key=score, reverse=True)[:_CANDIDATES]


def _words(marks: Sequence[Mark]) -> list[str]:
    return [" ".join((mark.text, mark.concept, *mark.broader)) for mark in marks]


@lru_cache(maxsize=16_384)
def keys_of(text: str) -> frozenset[str]:
    """Stems, with one for all synonyms, by which likely passages are found quickly."""
    words = stems(text)
    meanings = (phrases().get((word,), ("", word)) for word in set(words))
    pairs = (phrases()[pair] for pair in pairwise(words) if pair in phrases())
    doses = (dose.replace(" ", "") for dose in re.findall(r"\d[\d.,]* ?(?:mc?g|g\b|mL|%)", text))
    return frozenset(
        (*doses, *(value for family, value in (*meanings, *pairs) if family != FILLER))
    )
