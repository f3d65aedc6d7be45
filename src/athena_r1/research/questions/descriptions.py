"""Puts a description in place of a drug's name, so that the drug must first be looked up."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from athena_r1.evidence.label import Label
from athena_r1.evidence.names import ingredients_of
from athena_r1.evidence.names.profile import profile_of
from athena_r1.evidence.provisions.indications import stance
from athena_r1.evidence.source import LabelSource
from athena_r1.evidence.text.sentences import SECTION_NUMBERS
from athena_r1.research.questions.draft import Draft, Named, Source
from athena_r1.research.questions.drugs import data
from athena_r1.research.questions.facts import find, pattern
from athena_r1.research.questions.names import gives_away, renamed
from athena_r1.research.questions.uses import INDICATIONS, Use, labels_naming, uses_of
from athena_r1.research.stage import RejectedError

_UNNAMED = "this drug"
_MOST_LABELS = 300  # that name the disease; past it, not every fitting drug would be found
_LONGEST_CLUE = 350
_FITS = 0.85  # share of a description's words that another label must have
_WORD = re.compile(r"[a-z0-9]{4,}")


@dataclass(frozen=True)
class Described:
    draft: Draft
    condition: str  # by which a search finds the drug
    sources: list[Source]  # of the description
    identities: list[str]
    named: Draft  # as it was written


def describe(draft: Draft, source: LabelSource) -> Described:
    (drug,) = draft.drugs
    use = next(uses_of(drug), None)
    if use is None:
        raise RejectedError("the label names no disease plainly")
    clues = {
        _indication(use): use.found.source,
        **dict(_further_clues(drug, draft.sources[0].field)),
    }
    description = " ".join(clues)
    question = f"{description} {renamed(draft.question, drug, _UNNAMED)}"
    if gives_away(" ".join([question, draft.answer, *draft.wrong]), drug):
        raise RejectedError("the description gives the name away")
    if draft.answer.lower() in description.lower() or len(next(iter(clues))) > _LONGEST_CLUE:
        raise RejectedError("no fit description")
    others = [
        other for other in _fitting(use, description, source) if other.set_id != drug.label.set_id
    ]
    if not all(_agrees(other, draft) for other in others):
        raise RejectedError("fitting drugs differ in the answer")
    names = [drug.name, *(name for label in (drug.label, *others) for name in _names(label))]
    identities = list({name.lower(): name for name in names}.values())
    return Described(
        replace(draft, question=question), use.condition, [*clues.values()], identities, draft
    )


def _indication(use: Use) -> str:
    found = use.found
    named = next(find(found.source.drug, INDICATIONS, data("patients")["class"]), None)
    purpose = found.sentence[found.sentence.lower().index("indicated") :]
    return _plain(f"A certain drug is {named.match['it'] + ' ' if named else ''}{purpose}")


def _further_clues(drug: Named, asked: str) -> Iterator[tuple[str, Source]]:
    """A sentence each on mechanism, contraindications and interactions, where one stands alone."""
    for field, wanted in data("patients")["clues"].items():
        for found in find(drug, field, ".+") if field != asked else ():
            clue = _plain(renamed(found.sentence, drug, _UNNAMED))
            stands_alone = len(clue) <= _LONGEST_CLUE and pattern(wanted).match(clue)
            if stands_alone and not gives_away(clue, drug):
                yield clue[0].upper() + clue[1:], found.source
                break


def _plain(sentence: str) -> str:
    return " ".join(re.sub(f"{SECTION_NUMBERS}|•", " ", sentence).split()).rstrip(" .,;") + "."


def _fitting(use: Use, description: str, source: LabelSource) -> Iterator[Label]:
    labels = labels_naming(use.condition, source, _MOST_LABELS + 1)
    if len(labels) > _MOST_LABELS:
        raise RejectedError("too many drugs may fit")
    own = ingredients_of(use.found.source.drug.label)
    words = set(_WORD.findall(description.lower())) - {*_UNNAMED.split()}
    for label in labels:
        text = " ".join(map(label.text, [INDICATIONS, *data("patients")["clues"]])).lower()
        fits = ingredients_of(label) == own or sum(w in text for w in words) >= _FITS * len(words)
        if fits and stance(label, use.condition).kind == "indicated":
            yield label


def _agrees(other: Label, draft: Draft) -> bool:
    text = " ".join(other.text(source.passage.section) for source in draft.sources).lower()
    return draft.answer.lower() in text and not any(each.lower() in text for each in draft.wrong)


def _names(label: Label) -> list[str]:
    brands = [label.name.partition(" (")[0]] if profile_of(label).brands else []
    return [" and ".join(ingredients_of(label)), *brands]
