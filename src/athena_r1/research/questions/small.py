"""Questions that a small teacher words from one passage, and that code holds to the label.

Such a model offers true statements as wrong options, and asks what its answer does not answer. So
its key must be the label's own words, and no wrong option may stand in the label.
"""

import re
from collections.abc import Iterator
from random import Random
from typing import Annotated

from pydantic import BaseModel, Field

from athena_r1.evidence.label import Label
from athena_r1.evidence.names import ingredients_of
from athena_r1.evidence.text import is_negated, negations_in, quantities_in, sentence_spans
from athena_r1.models.judge import Weighing
from athena_r1.research.questions.draft import NOT_STATED, WRONG_OPTIONS, Draft, Named, Source
from athena_r1.research.questions.names import renamed
from athena_r1.research.questions.taught import require_fair
from athena_r1.research.stage import RejectedError
from athena_r1.research.teacher import Teacher, prompt
from athena_r1.research.words import spaced, terms
from athena_r1.tools.labels.reading_places import passages_on

_LENGTHS = range(60, 360)  # characters of a passage
_OFFERED = WRONG_OPTIONS + 1  # since the label often holds one
_LEAD = 2  # times as likely as any wrong option, that the model must find the key
_NEEDS_MORE = re.compile(
    r"(?i)\b(?:the following|of these|(?:the|this) (?:passage|text|table)|except)\b"
)

Phrase = Annotated[str, Field(pattern=r'^[^\s"]{1,30}( [^\s"]{1,30}){0,5}$')]


class Fact(BaseModel):
    """The answer comes first, so that the question is written to fit it."""

    answer: Phrase
    question: str = Field(min_length=1, max_length=300)
    wrong_options: list[Phrase] = Field(min_length=_OFFERED, max_length=_OFFERED)


def passage_for(drug: Named, field: str, rng: Random) -> Source:
    """Short prose, with an amount if any has one. From a table it would take any row."""
    sources = (Source(drug, field, passage) for passage in passages_on(drug.label, field))
    prose = [s for s in sources if len(s.text) in _LENGTHS and "|" not in s.text and "." in s.text]
    if not prose:
        raise RejectedError(NOT_STATED)
    measured = [s for s in prose if any(amount.unit for amount in quantities_in(s.text))]
    return rng.choice(measured or prose)


async def ask_fact(teacher: Teacher, source: Source, category: str, seed: int) -> Draft:
    fact, drug = await teacher.ask(_opening(source), Fact, seed=seed), source.drug
    question = _under_one_name(fact.question, drug)
    sentence = _sentence_with(fact.answer, question, source)
    if terms(fact.answer) <= terms(question):
        raise RejectedError("the question holds its answer", question)
    if _NEEDS_MORE.search(question) or not question.endswith("?"):
        raise RejectedError("the question does not stand alone", question)
    stated = list(_statements(drug.label))
    wrong = [
        one for one in fact.wrong_options if not _may_be_true(one, fact.answer, stated, source)
    ]
    if len(wrong := list(dict.fromkeys(wrong))[:WRONG_OPTIONS]) < WRONG_OPTIONS:
        raise RejectedError("the label holds its wrong options", "; ".join(fact.wrong_options))
    explanation = f'The label says: "{sentence}"'
    draft = Draft(question, fact.answer, wrong, explanation, category, [drug], [source])
    require_fair(draft)
    return draft


async def check(teacher: Teacher, draft: Draft) -> None:
    """The model weighs each option without knowing the key, since its bare Yes means little."""

    async def weight_of(option: str) -> float:
        assert isinstance(teacher.reasoner, Weighing)
        known = {"opening": _opening(draft.sources[0]), "question": draft.question}
        request = prompt(__package__, "small_check", option=option, **known)
        return await teacher.reasoner.probability_of_yes(request)

    key = await weight_of(draft.answer)
    for option in draft.wrong:
        if await weight_of(option) * _LEAD >= key:
            raise RejectedError("not answerable", f"{draft.question} Perhaps: {option}")


def _opening(source: Source) -> str:
    """Writing and checking share it, and llama.cpp reads a shared opening once."""
    heading = source.passage.shown_heading or source.field.replace("_", " ")
    passage = _under_one_name(source.text, source.drug)
    return prompt(__package__, "small", drug=source.drug.name, heading=heading, passage=passage)


def _under_one_name(text: str, drug: Named) -> str:
    """The model uses whichever name it last read. One ingredient's is not a combination's."""
    return renamed(text, drug, drug.name) if len(ingredients_of(drug.label)) == 1 else text


def _sentence_with(answer: str, question: str, source: Source) -> str:
    """What the label denies is no key, unless the question or the key keeps the denial."""
    text = source.text
    for start, end in sentence_spans(text):
        if spaced(answer) in spaced(sentence := text[start:end]):
            at = sentence.casefold().find(answer.casefold())
            if is_negated(sentence, at, at + 1) and not negations_in(f"{question} {answer}"):
                raise RejectedError("the passage denies the answer", f"{question} {answer}")
            return sentence
    raise RejectedError("the answer is not in the passage", answer)


def _statements(label: Label) -> Iterator[set[str]]:
    for text in map(label.text, label.record):
        yield from (terms(text[start:end]) for start, end in sentence_spans(text))


def _may_be_true(option: str, answer: str, stated: list[set[str]], source: Source) -> bool:
    """An amount is looked for in its section, since a whole label holds nearly every number."""
    said, key = terms(option), terms(answer)
    if said <= key or key <= said:
        return True
    if any(term[0].isdigit() for term in said):
        return spaced(option) in spaced(source.drug.label.text(source.passage.section))
    return any(said <= statement for statement in stated)
