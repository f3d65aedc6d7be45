"""The classes and enzyme roles that a label gives its own drug.

A statement made in vitro settles no interaction, nor does a `pharm_class` field settle an enzyme
role, since it gives no strength. Strength is taken from words or our list, never from figures.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

from athena_r1.evidence.label import Label
from athena_r1.evidence.names import aliases_of, ingredients_of
from athena_r1.evidence.passages import Passage, passages_of
from athena_r1.evidence.provisions.subject import causes, kinds, own_roles
from athena_r1.evidence.vocabulary.class_names import class_phrases, listed_classes
from athena_r1.evidence.vocabulary.drug_class import ClassPhrase, DrugClass
from athena_r1.evidence.vocabulary.enzymes import is_enzyme_role
from athena_r1.evidence.vocabulary.phrases import cue, data, phrase_pattern, sentence_at

CLASS_SECTIONS = ("indications_and_usage", "description", "mechanism_of_action")
ROLE_SECTIONS = ("drug_interactions", "precautions", "warnings_and_cautions")
PHARMACOLOGY = "clinical_pharmacology"
EFFECT_SECTIONS = ("boxed_warning", "warnings_and_cautions", "warnings")
DRUG_FACTS = ("purpose", "active_ingredient")  # of an over-the-counter label
INDEX_FIELDS = ("openfda.pharm_class_epc", "openfda.pharm_class_moa")

_ENZYME_HINT = re.compile(r"CYP|450|gp|glyco|BCRP|OAT|OCT|MATE|UGT")
_BASES = ("text", "example", "listed", "index", "in_vitro")


@dataclass(frozen=True)
class Membership:
    """That a drug is in a class, and what says so.

    `basis` is "text" for its own label's words, "in_vitro" where those report only laboratory
    work, "example" for another label's words, "index" for openFDA's `pharm_class` fields, which
    have no passage, and "listed" where members.toml has the drug or the stem of its name.
    """

    drug_class: DrugClass
    basis: Literal["text", "example", "index", "listed", "in_vitro"]
    label: Label | None = None
    passage: Passage | None = None


def names_of(label: Label) -> frozenset[str]:
    """What running text calls the product or its ingredients."""
    return aliases_of(label) | set(ingredients_of(label))


@lru_cache(maxsize=128)
def classes_of(label: Label) -> tuple[Membership, ...]:
    """What the label and openFDA's index say that this product is, best supported first."""
    found = [
        *_described(label),
        *_roles(label),
        *_effects(label),
        *_indexed(label),
        *(member for name in ingredients_of(label) for member in classes_in_name(name)),
    ]
    return best_supported(found)


def classes_in_name(name: str) -> list[Membership]:
    return [Membership(drug_class, "listed") for drug_class in listed_classes(name)]


def best_supported(memberships: Iterable[Membership]) -> tuple[Membership, ...]:
    """One membership for each class. A stated strength replaces a bare role or a weaker basis."""
    kept: dict[DrugClass, Membership] = {}
    graded: dict[str, str] = {}
    found = sorted(memberships, key=_support)
    listed = {one.drug_class.family: one.drug_class for one in found if one.basis == "listed"}
    for member in found:
        expected = listed.get(member.drug_class.family, member.drug_class)
        if member.basis == "example" and expected.strength and expected != member.drug_class:
            continue  # older labels grade by older tables
        family = member.drug_class.family
        known = any(drug_class.family == family for drug_class in kept)
        if member.basis == "in_vitro" and known:
            continue
        if member.drug_class.strength:
            if graded.setdefault(family, member.basis) == member.basis:
                kept.setdefault(member.drug_class, member)
        elif not known:
            kept[member.drug_class] = member
    return tuple(kept.values())


def _support(member: Membership) -> tuple[bool, bool, int]:
    return member.basis == "in_vitro", not member.drug_class.strength, _BASES.index(member.basis)


@lru_cache(maxsize=128)
def own_names(label: Label) -> re.Pattern[str]:
    return phrase_pattern(*sorted(names_of(label)))


def descriptions(label: Label) -> Iterator[tuple[Passage, str]]:
    """Each passage that says what the product is, with the words that say it."""
    names = own_names(label)
    sections = [*CLASS_SECTIONS, *EFFECT_SECTIONS, "drug_interactions"]
    if not label.values("mechanism_of_action"):
        sections.append(PHARMACOLOGY)
    for section in sections:
        for passage in _with_stems(passages_of(label, section)):
            yield from ((passage, said) for said in kinds(passage.display, names))
    for section in DRUG_FACTS:
        yield from ((passage, passage.display) for passage in passages_of(label, section))


def _with_stems(passages: Iterable[Passage]) -> Iterable[Passage]:
    return dict.fromkeys(part for item in passages for part in (item.stem, item) if part)


def _described(label: Label) -> Iterator[Membership]:
    for passage, said in descriptions(label):
        for phrase in class_phrases(said):
            if not is_enzyme_role(phrase.classes[0]):
                yield Membership(phrase.classes[0], "text", label, passage)


def _roles(label: Label) -> Iterator[Membership]:
    names = own_names(label)
    for section in (*ROLE_SECTIONS, PHARMACOLOGY, "indications_and_usage"):
        for passage in passages_of(label, section):
            if not _ENZYME_HINT.search(passage.text):
                continue
            for phrase, affirmed in own_roles(passage.display, names):
                in_vitro = _is_laboratory_work(passage, phrase)
                for drug_class in phrase.classes if affirmed else ():
                    yield Membership(drug_class, "in_vitro" if in_vitro else "text", label, passage)


def _is_laboratory_work(passage: Passage, phrase: ClassPhrase) -> bool:
    """Under an "In Vitro Studies" heading, or after such words in the same passage."""
    start, end = sentence_at(passage.display, phrase.start)
    if "in vivo" in passage.display[start:end].lower():
        return False
    return bool(cue("in_vitro").search(f"{passage.heading} {passage.display[:end]}"))


def _effects(label: Label) -> Iterator[Membership]:
    """Classes named for what their members do: "X can cause QT prolongation"."""
    for family, entry in data("classes").items():
        for section in EFFECT_SECTIONS if "effect" in entry else ():
            effect = phrase_pattern(*entry["effect"])
            for passage in passages_of(label, section):
                if _warns_of(effect, label, passage):
                    yield Membership(DrugClass(family), "text", label, passage)


def _warns_of(effect: re.Pattern[str], label: Label, passage: Passage) -> bool:
    """The drug is the effect's subject, or the effect has a warning to itself."""
    text, title = passage.display, passage.subsection
    offsets = [found.start() for found in effect.finditer(text)]
    if offsets and effect.search(title):
        context = f"{title} {text}"
        if not (cue("together").search(context) or cue("denial").search(context)):
            return True
    return any(causes(text, own_names(label), offset) for offset in offsets)


def _indexed(label: Label) -> Iterator[Membership]:
    for field in INDEX_FIELDS:
        for value in label.values(field):
            for phrase in class_phrases(value):
                yield from (Membership(found, "index", label) for found in phrase.classes)
