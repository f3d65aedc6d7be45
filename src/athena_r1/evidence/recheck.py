"""Whether a stored quotation is what it was, and whether its label still says it."""

from dataclasses import dataclass
from typing import Literal

from rapidfuzz import fuzz

from athena_r1.core.errors import LabelMissingError, SourceUnavailableError
from athena_r1.core.records import Evidence, evidence_id, own_name
from athena_r1.evidence.claims import Verdict
from athena_r1.evidence.label import Label
from athena_r1.evidence.names import aliases_of
from athena_r1.evidence.passages import Passage, passages_of, section_title, tidy
from athena_r1.evidence.passages.display import TABLE_SUFFIX
from athena_r1.evidence.source import LabelSource
from athena_r1.evidence.text.sentences import sentence_spans

# From the gravest to the least.
State = Literal[
    "altered", "reworded", "removed", "gone", "unavailable", "not_checked", "moved", "unchanged"
]
VERDICTS: dict[State, Verdict] = {
    "altered": "contradicted",
    "reworded": "unsupported",
    "removed": "unsupported",
    "gone": "not_checked",
    "unavailable": "not_checked",
    "not_checked": "not_checked",
    "moved": "supported",
    "unchanged": "supported",
}
_ALIKE = 60  # per cent; a passage less alike is another statement
_FOR_A_PART = 20  # taken off where only a part of a longer passage is alike


@dataclass(frozen=True)
class Standing:
    state: State
    reason: str


class Rechecker:
    """Reads each label once. Digests ship with the program, so they have a source of their own."""

    def __init__(self, labels: LabelSource, digests: LabelSource) -> None:
        self._labels, self._digests = labels, digests
        self._read: dict[str, Label | Standing] = {}

    def standing(self, item: Evidence) -> Standing:
        if name := own_name(item):
            return Standing("not_checked", f"It is from {name}, which was not read again.")
        if not _is_intact(item):
            return Standing("altered", "The record was altered: this passage does not fit its id.")
        if item["set_id"] is not None:
            label = self._label(item["set_id"])
            return label if isinstance(label, Standing) else _in_label(item, label)
        if item["source"] == "digest":
            return self._in_digest(item)
        return Standing(
            "not_checked", f"It is no label's text; {item['source']} was not asked again."
        )

    def _label(self, set_id: str) -> Label | Standing:
        if set_id not in self._read:
            try:
                self._read[set_id] = self._labels.label(set_id)
            except LabelMissingError as error:
                self._read[set_id] = Standing("gone", str(error))
            except SourceUnavailableError as error:
                self._read[set_id] = Standing("unavailable", f"The label was not read. {error}")
        return self._read[set_id]

    def _in_digest(self, item: Evidence) -> Standing:
        for product in self._digests.resolve(item["drug"] or "").matches:
            if product.name == item["drug"]:
                digest = self._digests.label(product.set_id)
                if any(item["text"] in digest.text(name) for name in sections_of(digest)):
                    return Standing("unchanged", "It stands in our demo digest, which is no label.")
                return _compared(item, digest, "the demo digest")
        return Standing("gone", f"There is no demo digest named {item['drug']}.")


def sections_of(label: Label) -> list[str]:
    """The fields that hold text. A table's rows are among the passages of its section."""
    fields = (name for name, value in label.record.items() if isinstance(value, list))
    return list(dict.fromkeys(name.removesuffix(TABLE_SUFFIX) for name in fields))


def _is_intact(item: Evidence) -> bool:
    place = (item["set_id"], item["version"], item["section"], item["start"], item["end"])
    identity = (item["drug"],) if place == (None,) * len(place) else place
    return item["id"] == evidence_id(item["source"], *identity, item["text"])


def _in_label(item: Evidence, label: Label) -> Standing:
    drug = (item["drug"] or "").lower()
    if drug != label.name.lower() and not any(name in drug for name in aliases_of(label)):
        return Standing("altered", f"The record names {item['drug']}; the label is {label.name}.")
    edition = f"version {label.version} of the label ({label.effective_date})"
    is_same = label.version == item["version"]
    is_older = not is_same and (label.effective_date or "") < (item["effective_date"] or "")
    if not is_same:
        edition = f"the {'older' if is_older else 'newer'} {edition}"
    in_place = _at_its_offsets(item, label)
    unchanged = Standing("unchanged", f"It stands at its place in {edition}.")
    if is_same and in_place:
        return unchanged
    now = _compared(item, label, edition)
    if now.state == "moved" and in_place:
        return unchanged
    if is_same and label.origin == item["source"] and not _is_row(item):
        return Standing(
            "altered", f"It is not at its place in the very version cited. {now.reason}"
        )
    if is_older and now.state != "moved":
        return Standing("not_checked", f"Only {edition} is here, and it lacks this passage.")
    return now


def _is_row(item: Evidence) -> bool:
    return (item["section"] or "").endswith(TABLE_SUFFIX)


def _at_its_offsets(item: Evidence, label: Label) -> bool:
    section, start, end = item["section"] or "", item["start"], item["end"]
    if not _is_row(item):
        return label.text(section)[start:end] == item["text"]
    rows = _with_stems(label, section)
    return any((row.start, row.end, row.text) == (start, end, item["text"]) for row in rows)


def _compared(item: Evidence, label: Label, edition: str) -> Standing:
    """Whole sentences are compared, since a clause added before or after can reverse one."""
    own = (item["section"] or "").removesuffix(TABLE_SUFFIX)
    names = sorted(sections_of(label), key=lambda name: name != own)
    old, sentences = tidy(item["text"]), _sentences(item["text"])
    for name in names:
        texts = [part.text for part in _with_stems(label, name)]
        if sentences in "".join(map(_sentences, texts)).replace("\n\n", "\n"):
            place = section_title(name)
            return Standing(
                "moved", f"Its words are the same, at another place of {edition}: {place}."
            )

    def likeness(passage: Passage) -> float:
        within = fuzz.partial_ratio(old, passage.display) if len(passage.display) > len(old) else 0
        return max(fuzz.ratio(old, passage.display), within - _FOR_A_PART)

    passages = (passage for name in names for passage in _with_stems(label, name))
    nearest = max(passages, key=likeness, default=None)
    if nearest is None or likeness(nearest) < _ALIKE:
        return Standing("removed", f"Neither it nor anything like it is in {edition}.")
    place = section_title(nearest.section)
    return Standing("reworded", f'In {edition}, {place} now reads: "{nearest.display}"')


def _sentences(text: str) -> str:
    """Each between line breaks."""
    shown = tidy(text)
    return "".join(f"\n{shown[start:end]}" for start, end in sentence_spans(shown)) + "\n"


def _with_stems(label: Label, section: str) -> list[Passage]:
    return [part for one in passages_of(label, section) for part in (one.stem, one) if part]
