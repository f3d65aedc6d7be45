"""The drugs and classes in a document's words, whichever labels are at hand."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from athena_r1.evidence.names import Lexicon
from athena_r1.evidence.names.mentions import Scan
from athena_r1.evidence.names.terms import Recogniser
from athena_r1.evidence.vocabulary.class_names import class_mentions, listed_classes, with_parents
from athena_r1.evidence.vocabulary.concepts import vocabulary

_BEFORE_A_SUBJECT = re.compile(
    r"(?i)\W*(?:\w\w?[.)] )?(?:(?:for|give|use|start|oral|iv|drug|medicine|medication):? )*"
)
_LISTED = re.compile(r"(?:[\s,/()]|and|or)+")


class Named(NamedTuple):
    drug: str  # its ingredients, joined by "+"; or the name of a class
    start: int
    end: int


class Names:
    def __init__(self, home: Path) -> None:
        self._recogniser = Recogniser(Lexicon(home))
        self.named = lru_cache(maxsize=4096)(self._named)

    def drugs(self, text: str) -> list[str]:
        return list(dict.fromkeys(one.drug for one in self.named(text)))

    def subjects(self, text: str) -> list[str]:
        """The drug with which the text opens, if it does, and any that are listed with it."""
        opening = _BEFORE_A_SUBJECT.match(text)
        return [
            one.drug for one in _listed(self.named(text), text, opening.end() if opening else 0)
        ]

    def subject(self, text: str) -> str:
        return next(iter(self.subjects(text)), "")

    def _named(self, text: str) -> list[Named]:
        """A misspelt name is no drug's: a guess would quote another drug's lines."""
        scan = Scan(text, self._recogniser)
        found = (scan.mention(span, "product") for span in scan.spans() if span.terms)
        return [
            Named("+".join(sorted(one.ingredients)) or one.text.casefold(), one.start, one.end)
            for one in found
        ]


def classes_in(text: str) -> list[str]:
    return list(dict.fromkeys(one.drug for one in _classes(text)))


def first_classes_in(text: str) -> list[str]:
    """The class that is named first, with any that are listed with it."""
    found = _classes(text)
    return [one.drug for one in _listed(found, text, found[0].start)] if found else []


@lru_cache(maxsize=1024)
def _classes(text: str) -> list[Named]:
    known = (one for one in vocabulary().drugs(text) if one[2].kind == "drug_class")
    found = [
        *(Named(one.name, one.start, one.end) for one in class_mentions(text)),
        *(Named(concept.name, start, end) for start, end, concept in known),
    ]
    kept = (one for one in found if not text[: one.start].lower().endswith(("non-", "non ")))
    return sorted(kept, key=lambda one: one.start)


def _listed(found: Sequence[Named], text: str, start: int) -> Iterator[Named]:
    """Those that follow each other from there on."""
    for at, one in enumerate(found):
        if one.start > start and not (at and _LISTED.fullmatch(text, start, one.start)):
            return
        start = max(start, one.end)
        yield one


@lru_cache(maxsize=4096)
def classes_of(drug: str) -> frozenset[str]:
    """Of any of its ingredients."""
    parts = drug.split("+")
    listed = (
        wider for part in parts for one in listed_classes(part) for wider in with_parents(one)
    )
    known = (one for part in parts for _, _, one in vocabulary().drugs(part))
    return frozenset(
        [
            *(one.name for one in listed),
            *(c.name for one in known for c in vocabulary().broader(one)),
        ]
    )
