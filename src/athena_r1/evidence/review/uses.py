"""Uses that a question asks about and the product's label does not cover."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace

from athena_r1.evidence.label import Label
from athena_r1.evidence.passages import HIGHLIGHTS, Passage
from athena_r1.evidence.patient.medicines import FindMentions
from athena_r1.evidence.provisions import Facts, Treatment
from athena_r1.evidence.provisions.indications import stance
from athena_r1.evidence.review.advice import Advice, quoting
from athena_r1.evidence.text import is_negated
from athena_r1.evidence.vocabulary.concepts import vocabulary
from athena_r1.evidence.vocabulary.conditions import Named, concepts_in, name_of, own_concepts
from athena_r1.evidence.vocabulary.phrases import phrase_pattern

# Between a drug and a condition: "… 20 mg daily for her new", "… dose in".
_FOR = re.compile(
    r"(?i)(?:(?: (?!(?:for|with|and|but|ok|okay|safe)\b)[\w./-]+){0,4} (?:for|to treat)"
    r"|(?: \w+)? dos(?:e|age|ing) in)"
    r"(?: (?!patient|someone|(?:with|pt|and|who|risk|a)\b)[\w-]+){0,4} "
)
_BESIDE = re.compile(
    r"(?i)(?: (?!with\b|and\b|patient|pt\b|has\b|caus|ok|safe)[\w./]+){0,4} (?:post-\w* ?)?"
)
_A_PERSON = re.compile(
    r"(?i)(?<=ic)|(?: [\w-]+)? (?:patient|pt|person|(?:wo)?man|(?:fe)?male|lady|child|kid|adult)\b"
)
_IN_THOSE_WITH = re.compile(r"\bin (?:\w+ ){1,2}with ([^.;]{0,60})")
_WHERE_USES_STAND = ("indications_and_usage", "purpose", "dosage_and_administration")


@dataclass(frozen=True, eq=False)
class Use:
    condition: str
    advice: Advice  # what the product is for, or the limitation that rules the use out
    is_stated: bool  # the question says that the drug is for it; otherwise it only may be


def uncovered_use(
    treatment: Treatment, facts: Facts, advised: Collection[str], question: str, find: FindMentions
) -> Use | None:
    """`advised` are the factors on which the label instructs, which are no purpose of the drug."""
    label = treatment.drug.label
    if label is None or treatment.is_stopped:
        return None
    following = list(_following(treatment, question, find))
    stated = [one for one, between in following if _is_a_purpose(one, between, question)]
    if stated and not any(_may_cover(label, one) for one in stated):
        return _use(treatment, label, stated[0].name, stance(label, stated[0].name).passages[:3])
    beside = [one.name for one, between in following if _BESIDE.fullmatch(between)]
    if treatment.is_dosed and not facts.others:  # the dose is for one of the conditions
        beside += [one.name for one in _conditions_in(question)]
    beside = [name for name in dict.fromkeys(beside) if name not in advised]
    if not beside or _is_indicated(label, facts):
        return None
    purposes = stance(label, "").passages
    whole = tuple(one for one in purposes if one.subsection != HIGHLIGHTS) or purposes
    use = _use(treatment, label, " or ".join(beside), whole[:2])
    return use and replace(use, is_stated=False)


def _use(
    treatment: Treatment, label: Label, name: str, passages: tuple[Passage, ...]
) -> Use | None:
    if not passages:
        return None
    advice = quoting(treatment, label, passages[0])
    provision = replace(advice.provision, further=passages[1:])
    return Use(name, replace(advice, provision=provision), is_stated=True)


def _conditions_in(text: str) -> list[Named]:
    named = (one for one in concepts_in(text) if one.kind == "condition")
    return [one for one in named if not is_negated(text, one.start, one.end)]


def _following(
    treatment: Treatment, question: str, find: FindMentions
) -> Iterator[tuple[Named, str]]:
    """Each condition with the words since the drug. In "on A, B for gout", only B is for gout."""
    names = phrase_pattern(*treatment.drug.names, *(order["name"] for order in treatment.orders))
    for name in names.finditer(question):
        for one in _conditions_in(question):
            between = question[name.end() : one.start]
            is_near = _is_a_purpose(one, between, question) or _BESIDE.fullmatch(between)
            if is_near and not find(between):
                yield one, between


def _is_a_purpose(condition: Named, between: str, question: str) -> bool:
    """ "For a migraine" is one. "For a diabetic" and "for a dialysis patient" name a person."""
    if between.endswith(" a ") and not _A_PERSON.match(question, condition.end):
        between = between.removesuffix("a ")
    return _FOR.fullmatch(between) is not None


def _is_indicated(label: Label, facts: Facts) -> bool:
    """A use "in adults with diabetes" is not one for a patient who is not said to have it."""
    for concept in (one for held in facts.conditions for one in held.concepts[:2]):
        found = stance(label, name_of(concept))
        for passage in found.passages if found.kind == "indicated" else ():
            group = _IN_THOSE_WITH.search(passage.display)
            needed = _conditions_in(group[1] if group else "")
            if not needed or facts.has(needed[0].concept):
                return True
    return False


def _may_cover(label: Label, condition: Named) -> bool:
    """Any sign of the condition counts, since a false alarm withholds a good answer."""
    kind = stance(label, condition.name).kind
    if kind != "absent":
        return kind != "not_indicated"
    own = own_concepts([condition.concept])
    wider = (*own, *(one for concept in own for one in vocabulary().broader(concept)))
    phrases = phrase_pattern(condition.name, *(phrase for one in wider for phrase in one.phrases))
    return not own or phrases.search(" ".join(map(label.text, _WHERE_USES_STAND))) is not None
