"""A passage that statements are checked against."""

import re
from dataclasses import dataclass

from athena_r1.evidence.claims.reading.fields import fields_in, under_their_qualifiers
from athena_r1.evidence.claims.reading.provisions import passages_in
from athena_r1.evidence.label import Label
from athena_r1.evidence.passages import Passage, section_title

LONGEST_PASSAGE = 200_000


@dataclass(frozen=True)
class Source:
    """One passage, after its heading and stem, each on a line of its own."""

    ids: tuple[str, ...]
    text: str
    drug: str = ""  # empty if it is not from a label
    passage: Passage | None = None  # where its place is known, so that `text` need not be split
    weight: float = 1  # how likely it is to decide, against the other sources
    label: Label | None = None  # where all of it is at hand
    is_own: bool = False  # from a tool or document of the user's
    topic: str = ""  # of an own source: its heading, or the arguments that a tool was called with

    @classmethod
    def of(cls, ids: tuple[str, ...], passage: Passage, drug: str, weight: float = 1) -> "Source":
        stem = passage.stem.text if passage.stem else ""
        lines = (section_title(passage.section), passage.heading, stem, passage.text)
        return cls(ids, "\n".join(filter(None, lines)), drug, passage, weight)

    @property
    def passages(self) -> tuple[Passage, ...]:
        if self.passage:
            return (self.passage,)
        text = self.text[:LONGEST_PASSAGE]
        if self.is_own and (fields := fields_in(text)):
            # The whole record too, for a statement that joins several fields.
            parts = [*under_their_qualifiers(fields), ", ".join(fields)]
            return tuple(p for part in parts for p in passages_in(part))
        is_json = text.lstrip().startswith(("{", "[{"))
        return tuple(
            p for part in (_records(text) if is_json else [text]) for p in passages_in(part)
        )


def _records(text: str) -> list[str]:
    """Each object of a JSON result is read apart, so that none borrows from another."""
    text = re.sub(r'"[^"]*": ?(?:null|\[\])', "", text)
    text = re.sub(r'"([^"]*)": ?false', r"without \1", text)
    text = re.sub(r"(?<=[a-z])(?=[A-Z][a-z])|_", " ", text)
    return [re.sub(r'[{}\[\]":\s]+', " ", record) for record in re.split(r"\},\s*\{", text)]
