"""The drugs and classes in a document's words, whichever labels are at hand."""

import re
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
    drug: str  # its ingredients, joined by "+"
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
        end = opening.end() if opening else 0
        found: list[str] = []
        for one in self.named(text):
            if one.start > end and not (found and _LISTED.fullmatch(text, end, one.start)):
                break
            found.append(one.drug)
            end = one.end
        return found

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
    named = [one.name for _, _, one in vocabulary().drugs(text) if one.kind == "drug_class"]
    return list(dict.fromkeys([*(one.name for one in class_mentions(text)), *named]))


@lru_cache(maxsize=4096)
def classes_of(drug: str) -> frozenset[str]:
    """Of any of its ingredients."""
    parts = drug.split("+")
    listed = (wider for part in parts for one in listed_classes(part) for wider in with_parents(one))
    known = (one for part in parts for _, _, one in vocabulary().drugs(part))
    return frozenset(
        [*(one.name for one in listed), *(c.name for one in known for c in vocabulary().broader(one))]
    )
