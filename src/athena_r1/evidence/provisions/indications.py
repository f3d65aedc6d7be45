"""Whether a label says that its product is for a condition."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

from athena_r1.evidence.label import Label
from athena_r1.evidence.passages import Passage, passages_of
from athena_r1.evidence.text import is_negated
from athena_r1.evidence.vocabulary.concepts import label_wordings
from athena_r1.evidence.vocabulary.phrases import cue, data, phrase_pattern, sentence_at, words

SECTION = "indications_and_usage"
Kind = Literal["indicated", "not_indicated", "mentioned", "absent"]
KINDS: tuple[Kind, ...] = ("indicated", "not_indicated", "mentioned", "absent")

_RELATIVE_CLAUSE = re.compile(r"\b(?:who|whom|when|that|which)\b")
_BRACKETS = re.compile(r"\([^()]*\)")
_BETWEEN_WORDS = r"(?:s|['’]s)?[\W_]{1,4}"
# "type 1 [or type 2] diabetes", "chronic [(CHF)] failure"
_INTERRUPTION = r"(?:(?:and|or|and/or)(?:\W{1,2}\w+){1,2}\W{1,2}|(?<=\()[\w-]{2,8}\)\s)?"


@dataclass(frozen=True)
class Stance:
    kind: Kind
    passages: tuple[Passage, ...]  # those that show it; if absent, what the product is for
    limits: tuple[Passage, ...] = ()  # if indicated, the limitations that name the condition


def stance(label: Label, condition: str) -> Stance:
    """How the indications section of this one product speaks of a condition."""
    pattern = _condition_pattern(condition)
    passages = passages_of(label, SECTION)
    found: dict[Kind, list[Passage]] = {kind: [] for kind in KINDS}
    for passage in passages:
        kinds = set(_kinds(passage, pattern))
        found[next((kind for kind in KINDS if kind in kinds), "absent")].append(passage)
    if found["indicated"]:
        return Stance("indicated", tuple(found["indicated"]), tuple(found["not_indicated"]))
    for kind in KINDS[1:3]:
        if found[kind]:
            return Stance(kind, tuple(found[kind]))
    purposes = [
        passage for passage in passages if _kind_at(passage, _text(passage), 0) == "indicated"
    ]
    return Stance("absent", tuple(purposes or passages))


def condition_wordings(condition: str) -> list[str]:
    """The condition as given, without words that only grade it, and as labels would put it."""
    qualifiers = data("drug_cues")["qualifiers"]
    given = [condition, *label_wordings(condition)]
    bare = [
        " ".join(word for word in wording.split() if word.lower() not in qualifiers)
        for wording in given
    ]
    return [wording for wording in dict.fromkeys(given + bare) if words(wording)]


@lru_cache(maxsize=32)
def _condition_pattern(condition: str) -> re.Pattern[str]:
    spelt = [
        (_BETWEEN_WORDS + _INTERRUPTION).join(words(wording))
        for wording in sorted(condition_wordings(condition), key=len, reverse=True)
    ]
    return re.compile(rf"\b(?:{'|'.join(spelt) or '(?!)'})s?\b", re.IGNORECASE)


def _text(passage: Passage) -> str:
    return f"{passage.stem.display} {passage.display}" if passage.stem else passage.display


def _kinds(passage: Passage, pattern: re.Pattern[str]) -> Iterator[Kind]:
    text = _text(passage)
    for match in pattern.finditer(text):
        kind = _kind_at(passage, text, match.start())
        is_denied = kind == "indicated" and is_negated(text, *match.span())
        yield "mentioned" if is_denied or _names_another(text, match) else kind


def _names_another(text: str, match: re.Match[str]) -> bool:
    """ "Hypertension" inside "ocular hypertension", or "valvular" after "non-"."""
    if text[: match.start()].lower().endswith(("non-", "non ")):
        return True
    return any(
        other.start() <= match.start()
        and match.end() <= other.end()
        and other.span() != match.span()
        for other in phrase_pattern(*data("drug_cues")["distinct"]).finditer(text)
    )


def _kind_at(passage: Passage, text: str, offset: int) -> Kind:
    """What the passage says of the words at this offset."""
    start, end = sentence_at(text, offset)
    sentence, before = text[start:end], text[start:offset]
    denial = cue("not_indicated").search(sentence)
    affirmation = cue("indicated").search(sentence[: denial.start()] if denial else sentence)
    if denial and not (affirmation and len(before) < denial.start()):
        return "not_indicated"
    if not affirmation and passage.stem and cue("not_indicated").search(passage.stem.display):
        return "not_indicated"
    if cue("limitation").search(f"{passage.heading} {text[:offset]}"):
        return "mentioned"
    # A list item without a verb of its own continues an earlier "is indicated for".
    is_item = not cue("verb").search(_RELATIVE_CLAUSE.split(_BRACKETS.sub("", sentence))[0])
    is_purpose = (affirmation or is_item) and not cue("aside").search(before)
    return "indicated" if is_purpose else "mentioned"
