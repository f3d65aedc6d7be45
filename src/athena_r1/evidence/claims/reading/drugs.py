"""The names by which a text may refer to a label's drug."""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from itertools import zip_longest

from athena_r1.evidence.claims.reading.mark import Mark
from athena_r1.evidence.claims.reading.terms import is_companion, marks_in
from athena_r1.evidence.claims.reading.wording import pattern, stem
from athena_r1.evidence.names.traits import traits_in
from athena_r1.evidence.names.vocabulary import word_list
from athena_r1.evidence.patient.prose.drugs import english_words
from athena_r1.evidence.vocabulary.concepts import vocabulary

# Gives a drug's other names: the generic of a brand, the brands of a generic.
Aliases = Callable[[str], Iterable[str]]

_A_VERB = re.compile(r"[a-z]+(?:[^su\W]s|ed)\b")


def is_named(mark: Mark, names: frozenset[str]) -> bool:
    return mark.is_name and (
        mark.value in names or (bool(mark.concept) and stem(mark.concept) in names)
    )


def subject_of(marks: Sequence[Mark], sentence: str, names: frozenset[str]) -> str:
    """The first drug that is named other than as one taken as well; empty after "It"."""
    if re.match(r"(?i)its?\b", sentence):
        return ""
    drugs = (mark for mark in marks if is_named(mark, names) or _is_one_drug(mark))
    return next((mark.text for mark in drugs if not is_companion(mark, sentence)), "")


def unknown_subject(marks: Sequence[Mark], sentence: str) -> str:
    """A word of no language or terminology that stands where a drug's name would."""
    for mark, after in zip_longest(marks, marks[1:]):
        if mark.kind != "word" or mark.concept or not mark.text.isalpha():
            continue
        rest = sentence[mark.end :].lstrip()
        is_dosed = after is not None and after.kind == "dose" and rest.startswith(after.text)
        acts = pattern("main_verb").match(rest) or _A_VERB.match(rest)
        opens = not mark.start and mark.text.istitle()
        is_a_name = (is_dosed and rest[0].isdigit()) or (opens and (acts or rest[:1] in ":("))
        if is_a_name and mark.text.lower() not in english_words():
            return mark.text
    return ""


def drugs_in(marks: Sequence[Mark], names: frozenset[str]) -> frozenset[str]:
    """A stem for each drug that is named: its generic's, where that is known."""
    drugs = (mark for mark in marks if is_named(mark, names) or _is_one_drug(mark))
    return frozenset(stem(mark.concept) if mark.concept else mark.value for mark in drugs)


def _is_one_drug(mark: Mark) -> bool:
    """As against a class of drugs."""
    meanings = vocabulary().book.meanings(mark.concept)
    return mark.kind == "drug" and not any(concept.kind == "drug_class" for concept in meanings)


@lru_cache(maxsize=256)
def names_of(drug: str, salts: bool = True) -> frozenset[str]:
    """The stems of a name such as "Janumet (sitagliptin and metformin hydrochloride, oral)"."""
    name = re.sub(r"(?i)demo digest", "", drug)
    marks = [m for m in marks_in(name) if m.is_name and traits_in(m.text) == traits_in("")]
    if not salts:
        marks = [m for m in marks if m.text.lower() not in word_list("salts")] or marks
    return frozenset(
        {m.value for m in marks} | {stem(m.concept) for m in marks if m.kind == "drug"}
    )


def all_names(drug: str, aliases: Aliases | None, salts: bool = True) -> frozenset[str]:
    others = aliases(drug) if aliases and drug else ()
    return names_of(drug, salts).union(*(names_of(other, salts) for other in others))
