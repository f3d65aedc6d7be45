"""Whom advice on two drugs is for, where it is not for all who take them."""

import re
from dataclasses import replace
from functools import lru_cache

from athena_r1.evidence.label import Label
from athena_r1.evidence.passages.passage import LEVELS
from athena_r1.evidence.provisions import wording
from athena_r1.evidence.provisions.conditions import AtLeast, Condition, Unless, Unread, all_of
from athena_r1.evidence.provisions.drug_mentions import drug_mentions
from athena_r1.evidence.provisions.memberships import own_names
from athena_r1.evidence.provisions.orders import order_mentions
from athena_r1.evidence.provisions.reading import conditions_in
from athena_r1.evidence.provisions.statements import Statement
from athena_r1.evidence.vocabulary.conditions import concepts_in
from athena_r1.evidence.vocabulary.phrases import cue

_KINDS: tuple[str, ...] = ("state", "person", "sex", "use")
_NEXT_ITEM = r"•|(?<!e\.g)(?<!St)\. "
_ALTERNATIVE = re.compile(
    rf"{_NEXT_ITEM}| or (?=(?:the )?(?:concomitant|concurrent|co-?admin|taking))"
    r"| (?:or|and|and/or) (?=(?:use |is contraindicated )?(?:in )?(?:patients|those) )"
)
_END_OF_PATIENTS = re.compile(r" (?:is|should) |, (?=co-?administration of|the |use |do |avoid )")
_EITHER = re.compile(r"(?<=[A-Z]{2})/(?=[A-Z]{2})")  # "CLL/SLL"
_TITLED_USE = re.compile(r"^Use (?:of [\w -]{3,40} )?for (?!the )(?=[^:.]{3,80}:)")
_LONGEST_TITLE = 120  # characters; a longer cell is a comment
_NEAR = 25  # characters


def item_at(text: str, offset: int | None) -> str:
    """Of a clause that lists alternatives, the one at this offset, with its further patients."""
    if offset is None:
        return text
    cuts = [one.start() for one in _ALTERNATIVE.finditer(text)]
    start = max((cut for cut in cuts if cut <= offset), default=0)
    item = text[start : min((cut for cut in cuts if cut > offset), default=None)]
    if cue("some_patients").search(item, offset - start):
        return text[start:offset] + re.split(_NEXT_ITEM, text[offset:])[0]
    return item


def patients_of(statement: Statement, item: str, is_ban: bool) -> Condition | None:
    """`item` is the part of the statement that is about the other drug."""
    label = statement.label
    led = _in_words(statement.lead, label)
    parts = [_in_words(item, label), None if isinstance(led, Unread) else led]
    heading = statement.passage.shown_heading.rpartition(LEVELS)[2]
    said = {leaf.kind for part in parts if part for leaf in part.leaves()}
    column = statement.caption.rpartition(" • ")[2] if statement.headings and is_ban else ""
    for title in (
        *statement.headings,
        column,
        heading if statement.section.startswith("dosage") else "",
    ):
        kinds = _KINDS if cue("some_patients").search(title) else ("use",)
        kinds = tuple(kind for kind in kinds if title is not heading or kind not in said)
        if title and len(title) < _LONGEST_TITLE:
            words = f"for patients with {_EITHER.sub(' or ', title)}"
            parts.append(_narrowing(conditions_in(words, label), kinds))
    for one in drug_mentions(item, label):
        without = cue("without").search(item, 0, one.start)
        if without and not item.endswith("with or ", 0, without.start()):
            parts.append(Unless(one.condition))
    if is_ban:  # "ORILISSA 200 mg twice daily"
        ends = {name.end() + 1 for name in own_names(label).finditer(item)}
        parts += (one.condition for one in order_mentions(item) if one.start in ends)
    found = [part for part in parts if part]
    return all_of(found) if found else None


@lru_cache(maxsize=512)
def _in_words(text: str, label: Label) -> Condition | None:
    """Where a sentence names no patients, a disease in it is what the two drugs may cause."""
    text = cue("beside_a_ban").sub(lambda aside: aside[0] if "patients" in aside[0] else "", text)
    text = cue("named_patients").sub(_as_patients_with, cue("above_all").sub("", text))
    text = _TITLED_USE.sub(r"\g<0>the treatment of ", _EITHER.sub(" or ", text))
    some = cue("some_patients").search(text) or wording.cue("for_whom").search(text)
    if some is None:
        return None
    alone = f"in {_END_OF_PATIENTS.split(text[some.start() :])[0]}"
    read = [one for words in (text, alone) if (one := conditions_in(words, label))]
    if read := [one for one in read if any(leaf.kind in _KINDS for leaf in one.leaves())]:
        return next(filter(None, (_narrowing(one, _KINDS) for one in read)), None)
    rest = text[some.end() :]
    names_a_drug = any(one.start < _NEAR for one in drug_mentions(rest, label))
    if names_a_drug or own_names(label).search(rest[:_NEAR]):
        return None
    return Unread(" ".join(text[some.start() :].split()[:6]))


def _as_patients_with(found: re.Match[str]) -> str:
    is_a_disease = found[1].isupper() or any(concepts_in(found[1]))
    return f"in patients with {found[1]}" if is_a_disease else found[0]


def _narrowing(condition: Condition | None, kinds: tuple[str, ...]) -> Condition | None:
    """What is left to ask once the other drug is known to be taken. None if nothing is."""
    if isinstance(condition, AtLeast):
        asked = [part for part in condition.parts if not isinstance(part, Unread)]
        left = [part for one in asked if (part := _narrowing(one, kinds))]
        count = min(condition.count, len(asked)) - (len(asked) - len(left))
        return replace(condition, count=count, parts=tuple(left)) if count > 0 and left else None
    if isinstance(condition, Unless):
        return condition if condition.exception.kind in kinds else None
    return condition if condition and condition.kind in kinds else None
