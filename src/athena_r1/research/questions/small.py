"""Questions that a small teacher words around an amount which code takes from the label.

Left to choose, such a model invents its key or takes what the label denies. Its wrong options are
often true, and only for an amount can code tell.
"""

import math
import re
from collections.abc import Iterator, Sequence
from random import Random
from typing import Annotated, NamedTuple

from pydantic import BaseModel, Field
from rapidfuzz.fuzz import ratio
from rapidfuzz.process import extractOne

from athena_r1.evidence.names import ingredients_of
from athena_r1.evidence.text import Quantity, negations_in, quantities_in, sentence_spans
from athena_r1.research.questions.draft import WRONG_OPTIONS, Draft, Named, Source
from athena_r1.research.questions.names import is_named, renamed
from athena_r1.research.questions.taught import require_fair
from athena_r1.research.stage import RejectedError
from athena_r1.research.teacher import Teacher, prompt
from athena_r1.research.words import adds_a_claim, spaced
from athena_r1.tools.labels.reading_places import passages_on

_LONGEST_PASSAGE = 360  # characters
_OFFERED = WRONG_OPTIONS + 1  # since the label often holds one
_KINDS = ("dose", "duration", "level", "age", "weight")
_NEEDS_MORE = re.compile(
    r"(?i)\b(?:the following|of these|(?:the|this) (?:passage|text|table)|except)\b"
)
_DIRECTIONS = (r"(?i)\b(?:after|following|post)\b", r"(?i)\b(?:before|prior)\b")
_A_DAY = re.compile(r"(?i)(?<!twice )(?<!times )\bdaily dos|\b(?:per|each) day\b")
_MISSPELT = 70  # the least likeness, of 100, to the drug's name

Option = Annotated[str, Field(min_length=1, max_length=60)]


class Wording(BaseModel):
    question: str = Field(min_length=1, max_length=300)
    wrong_options: list[Option] = Field(min_length=_OFFERED, max_length=_OFFERED)


class Reading(BaseModel):
    answer: Option


class Fact(NamedTuple):
    source: Source
    sentence: str
    key: Quantity


def fact_in(drug: Named, field: str, rng: Random) -> Fact:
    """From short prose, since the model would take any row of a table."""
    sources = (Source(drug, field, passage) for passage in passages_on(drug.label, field))
    facts = [
        Fact(source, source.text[start:end], key)
        for source in sources
        if len(source.text) <= _LONGEST_PASSAGE and "|" not in source.text
        for start, end in sentence_spans(source.text)
        for key in _keys_in(source.text[start:end])
    ]
    if not facts:
        raise RejectedError("no plain amount for a small teacher")
    return rng.choice(facts)


async def ask_fact(teacher: Teacher, fact: Fact, category: str, seed: int) -> Draft:
    source, key, drug = fact.source, fact.key.text, fact.source.drug
    wording = await teacher.ask(f"{_opening(source)}\nAnswer: {key}", Wording, seed=seed)
    question = _under_one_name(_respelt(wording.question, drug), drug)
    if spaced(key) in spaced(question):
        raise RejectedError("the question holds its answer", question)
    if _NEEDS_MORE.search(question) or not question.endswith("?"):
        raise RejectedError("the question does not stand alone", question)
    if negations_in(question):
        raise RejectedError("the question denies what the label states", question)
    if _shifts_the_meaning(question, fact):
        raise RejectedError("the question asks for another amount", question)
    wrong = list(_false_among(wording.wrong_options, fact))[:WRONG_OPTIONS]
    if len(wrong) < WRONG_OPTIONS:
        raise RejectedError("its wrong options may be true", "; ".join(wording.wrong_options))
    explanation = f'The label says: "{fact.sentence}"'
    require_fair(draft := Draft(question, key, wrong, explanation, category, [drug], [source]))
    return draft


async def check(teacher: Teacher, draft: Draft, seed: int) -> None:
    """The model answers without the key or the options, since its bare Yes means little."""
    opening = _opening(draft.sources[0])
    request = prompt(__package__, "small_check", opening=opening, question=draft.question)
    given = (await teacher.ask(request, Reading, seed=seed, temperature=0)).answer
    if spaced(draft.answer) not in spaced(given):
        raise RejectedError("not answerable", f"{draft.question} {given}")


def _keys_in(sentence: str) -> Iterator[Quantity]:
    """Each amount that is whole, alone of its kind, and no threshold, which others meet too."""
    if "." not in sentence or negations_in(sentence):
        return
    amounts = [amount for amount in quantities_in(sentence) if amount.kind in _KINDS]
    for one in amounts:
        is_alone = sum(other.kind == one.kind for other in amounts) == 1
        is_whole = re.search(rf"[a-z,:] {re.escape(one.text)}[.,;]?(?: [a-z(]|$)", sentence)
        is_attribute = re.search(r"-[a-zA-Z]", one.text)  # "a 6-week study"
        is_bounded = math.isfinite(one.range.high - one.range.low)
        if is_alone and is_whole and is_bounded and not is_attribute:
            yield one


def _shifts_the_meaning(question: str, fact: Fact) -> bool:
    """It adds a claim, drops the "after" of a time, or takes one of a day's doses for all."""
    key, heading = fact.key, fact.source.passage.shown_heading
    if adds_a_claim(question, f"{heading} {fact.sentence}"):
        return True
    following = " ".join(fact.sentence[key.end :].split()[:1])
    drops = any(re.match(one, following) and not re.search(one, question) for one in _DIRECTIONS)
    is_daily = key.kind == "dose" and _A_DAY.search(question)
    return drops or bool(is_daily and key.total("day") != key.value)


def _false_among(options: Sequence[str], fact: Fact) -> Iterator[str]:
    """Those whose amount is not the key's, an earlier option's, or any that the section gives."""
    key, source = fact.key, fact.source
    section = quantities_in(source.drug.label.text(source.passage.section))
    stated = [one for amount in section if (one := amount.to(key.unit))]
    taken = [key.range]
    for option in options:
        amounts = [amount.to(key.unit) for amount in quantities_in(option)]
        one = amounts[0] if len(amounts) == 1 else None
        if one and one not in stated and not any(map(one.overlaps, taken)):
            taken.append(one)
            yield option


def _opening(source: Source) -> str:
    """Writing and checking share it, and llama.cpp reads a shared opening once."""
    heading = source.passage.shown_heading or source.field.replace("_", " ")
    passage = _under_one_name(source.text, source.drug)
    return prompt(__package__, "small", drug=source.drug.name, heading=heading, passage=passage)


def _respelt(question: str, drug: Named) -> str:
    """The model garbles a name that it does not know."""
    if is_named(question, drug) or " " in drug.name:
        return question
    words = re.findall(r"\w+", question)
    near = extractOne(drug.name, words, scorer=ratio, processor=str.lower, score_cutoff=_MISSPELT)
    is_invented = near and not any(
        spaced(near[0]) in spaced(drug.label.text(field)) for field in drug.label.record
    )
    return question.replace(near[0], drug.name) if near and is_invented else question


def _under_one_name(text: str, drug: Named) -> str:
    """The model uses whichever name it last read. One ingredient's is not a combination's."""
    return renamed(text, drug, drug.name) if len(ingredients_of(drug.label)) == 1 else text
