"""Whether a drug's label already lists an outcome. Code reads the whole of its safety sections."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property

from athena_r1.core.errors import SourceUnavailableError
from athena_r1.evidence.label import Label
from athena_r1.evidence.names import ingredients_of
from athena_r1.evidence.passages import Passage, passages_of, section_title
from athena_r1.evidence.provisions.members import members_of
from athena_r1.evidence.question.keywords import Keyword, keywords_in
from athena_r1.evidence.source import LabelSource
from athena_r1.evidence.text import sentence_spans
from athena_r1.evidence.vocabulary.class_names import class_named
from athena_r1.evidence.vocabulary.concepts import label_wordings
from athena_r1.evidence.vocabulary.words import any_of, fold, words_of
from athena_r1.research.cohort import spelling
from athena_r1.research.cohort.study import LabelState

MOST_LABELS = 25
_DESCRIBES_PEOPLE = re.compile(r"\w+ (?:patients|subjects)\b")


@dataclass(frozen=True)
class Listing:
    state: LabelState
    basis: str  # the passage, or what was searched, or why nothing was


@dataclass(frozen=True)
class Labels:
    """Of one drug, or of the members of a class."""

    read: list[Label] = field(default_factory=list)
    gap: Listing | None = None  # why these are not all
    remarks: list[str] = field(default_factory=list)  # on which of several products was read

    def listing(self, outcome: str) -> Listing:
        wanted = spelling.words(outcome)
        for label, passage, text_words in self._passages:
            if _has(text_words, wanted) and _names_as_effect(passage, outcome):
                return Listing("listed", _quoted(label, passage))
        for related in _related_wordings(outcome):
            for label, passage, text_words in self._passages:
                if related <= set(text_words):
                    return Listing("related", _quoted(label, passage))
        names = "; ".join(label.name for label in self.read)
        searched = (
            f"Not found in the warnings, precautions or adverse reactions of: {names}. A label "
            "may use words that were not searched for."
        )
        return self.gap or Listing("not_listed", " ".join([searched, *self.remarks]))

    def warned_of(self) -> list[str]:
        sections = spelling.listed("warning_sections")
        return effects_in(p.display for _, p, _ in self._passages if p.section in sections)

    @cached_property
    def _passages(self) -> list[tuple[Label, Passage, tuple[str, ...]]]:
        return [
            (label, passage, spelling.words(passage.display))
            for section in safety_sections()
            for label in self.read
            for passage in passages_of(label, section)
        ]


def labels_of(source: LabelSource, drug: str, ingredients: Sequence[str]) -> Labels:
    """`ingredients` are those that the database's vocabulary has under this name."""
    try:
        labels, lacking, remarks = _looked_up(source, drug, ingredients)
    except SourceUnavailableError as error:
        return Labels(gap=Listing("unavailable", f"The label could not be read: {error}"))
    if any(label.origin == "digest" for label in labels):
        return Labels(gap=Listing("not_checked", "The demo's digests are not whole labels."))
    lacking += [label.name for label in labels if not any(map(label.text, safety_sections()))]
    if not lacking:
        return Labels(labels, remarks=remarks)
    why = f"No safety sections were read for {', '.join(lacking)}, among {source.scope()}."
    return Labels(labels, Listing("not_checked", why), remarks)


def effects_in(texts: Iterable[str]) -> list[str]:
    """The conditions named as effects, in order, less those that another makes more precise."""
    found: dict[str, Keyword] = {}
    for text in texts:
        for fact in _conditions_in(text):
            found.setdefault(fact.concept.key, fact)
    implied = {concept.key for fact in found.values() for concept in fact.broader}
    return [fact.text.lower() for key, fact in found.items() if key not in implied]


def _conditions_in(text: str) -> Iterator[Keyword]:
    for fact in keywords_in(text):
        # Kidney and liver failure are among the factors, with age and pregnancy.
        is_illness = fact.kind == "condition" or (
            bool(fact.broader) and fact.family in ("renal_impairment", "hepatic_impairment")
        )
        is_named = fold(fact.text) in map(fold, fact.concept.phrases)  # and not only hinted at
        if is_illness and is_named and fact.status != "denied" and _is_effect_at(text, fact.start):
            yield fact


def _is_effect_at(text: str, start: int) -> bool:
    """Not so in "patients with heart failure", "diabetic patients" or "no cases of gout"."""
    if _DESCRIBES_PEOPLE.match(text, start):
        return False
    opening = max((at for at, _ in sentence_spans(text) if at <= start), default=0)
    before = re.split(r"[;:]\s", text[opening:start])[-1]
    doubts = list(_cues("not_an_effect").finditer(before))
    return not doubts or _cues("an_effect").search(before, doubts[-1].end()) is not None


def _names_as_effect(passage: Passage, outcome: str) -> bool:
    opening = f"{passage.stem.display.rstrip(':')} " if passage.stem else ""
    text = opening + passage.display
    wanted, found = spelling.words(outcome), words_of(text)
    plain = [spelling.alternatives(word.folded)[0] for word in found]
    return any(
        tuple(plain[n : n + len(wanted)]) == wanted and _is_effect_at(text, word.start)
        for n, word in enumerate(found)
    )


def mentions(text: str, outcome: str) -> bool:
    return _has(spelling.words(text), spelling.words(outcome))


def _looked_up(
    source: LabelSource, drug: str, ingredients: Sequence[str]
) -> tuple[list[Label], list[str], list[str]]:
    """The labels, the names of those that are missing, and remarks on which were chosen."""
    if not ingredients and (drug_class := class_named(drug)):
        members = members_of(drug_class, source, MOST_LABELS)
        # A combination's label also lists the effects of its other ingredients.
        labels = [label for label, _ in members.found if len(ingredients_of(label)) == 1]
        is_whole = labels and not members.more
        return labels, [] if is_whole else [f"some or all of the class {drug}"], []
    labels, lacking, remarks = [], list(ingredients[MOST_LABELS:]), []
    for name in ingredients[:MOST_LABELS] or [drug]:
        resolution = source.resolve(name)
        if not resolution.matches:
            lacking.append(name)
            continue
        labels.append(source.label(resolution.matches[0].set_id))
        if resolution.remark:
            remarks.append(resolution.remark)
    return labels, lacking, remarks


def _related_wordings(outcome: str) -> Iterator[set[str]]:
    """Its own words in any order, then near wordings, then the next broader condition's."""
    named = (one for one in keywords_in(outcome) if one.is_factor)
    broader = [c.name for one in named for c in (one.concept, *one.broader[:1])]
    return filter(
        None, map(spelling.distinctive_words, [outcome, *label_wordings(outcome), *broader])
    )


def _has(text_words: tuple[str, ...], wanted: tuple[str, ...]) -> bool:
    return bool(wanted) and f" {' '.join(wanted)} " in f" {' '.join(text_words)} "


def _quoted(label: Label, passage: Passage) -> str:
    return f"{label.name}, {section_title(passage.section)}: “{passage.display}” {label.url}"


def safety_sections() -> list[str]:
    return spelling.listed("warning_sections") + spelling.listed("reaction_sections")


@cache
def _cues(name: str) -> re.Pattern[str]:
    return re.compile(any_of(spelling.listed(name)), re.IGNORECASE)
