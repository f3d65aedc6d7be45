"""Templated questions about one drug: a fact that a pattern finds, among others that it lacks."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from functools import cache
from random import Random

from athena_r1.evidence.label import Label
from athena_r1.evidence.passages import Passage
from athena_r1.evidence.passages.sentences import sentence_spans
from athena_r1.research.questions.draft import WRONG_OPTIONS, Draft, Source, around
from athena_r1.research.questions.drugs import data
from athena_r1.research.stage import RejectedError
from athena_r1.tools.labels.reading_places import passages_on

_NUMBER = r"(?<![\d.,])\d{1,3}(?:,?\d{3})?(?:\.\d{1,3})?(?![.,]?\d)"


@dataclass(frozen=True)
class Template:
    """An entry of data/templates.toml, which explains the keys."""

    category: str
    field: str
    ask: list[str]
    find: str
    unless: str = "(?!)"
    terms: str = ""
    absent_from: tuple[str, ...] = ()


@dataclass(frozen=True)
class _Found:
    passage: Passage
    sentence: str
    match: re.Match[str]


@cache
def templates() -> dict[str, Template]:
    return {name: Template(**entry) for name, entry in data("templates").items()}


@cache
def pattern(source: str) -> re.Pattern[str]:
    return re.compile(source.replace("{N}", _NUMBER), re.IGNORECASE)


def write_fact(label: Label, template: Template, rng: Random) -> Draft:
    found = [f for f in _find(label, template) if not pattern(template.unless).search(f.sentence)]
    if not found:
        raise RejectedError("the label does not state it")
    chosen, answer, wrong = (_term if template.terms else _amount)(label, template, found, rng)
    return Draft(
        question=rng.choice(template.ask),
        answer=answer,
        wrong=wrong,
        explanation=f'The label says: "{chosen.sentence}"',
        category=template.category,
        sources=[Source(label, template.field, chosen.passage)],
    )


def _find(label: Label, template: Template) -> Iterator[_Found]:
    for passage in passages_on(label, template.field):
        for start, end in sentence_spans(passage.display):
            sentence = passage.display[start:end]
            for match in pattern(template.find).finditer(sentence):
                yield _Found(passage, sentence, match)


def _term(
    label: Label, template: Template, found: list[_Found], rng: Random
) -> tuple[_Found, str, list[str]]:
    terms: dict[str, str] = data("terms")[template.terms]
    stated = [
        (place, term)
        for place in found
        for term in terms
        if pattern(rf"(?<![\w-]){re.escape(term)}s?(?![\w-])").search(place.match["it"])
    ]
    if not stated:
        raise RejectedError("the label does not state it")
    place, answer = rng.choice(stated)
    text = " ".join(map(label.text, template.absent_from or label.record)).lower()
    absent = [
        term
        for term, signs in terms.items()
        if not any(sign in text for sign in (term.lower(), *filter(None, signs.split("|"))))
    ]
    return place, answer, around(answer, absent, rng)


def _amount(
    label: Label, template: Template, found: list[_Found], rng: Random
) -> tuple[_Found, str, list[str]]:
    if len({place.match["it"] for place in _find(label, template)}) > 1:
        raise RejectedError("the label gives several values")
    place = found[0]
    value, unit = _value(place.match["it"]), place.match["unit"]
    said = set(map(_value, re.findall(_NUMBER, place.passage.display)))
    ladder = [value * Decimal(2) ** step for step in range(-WRONG_OPTIONS, WRONG_OPTIONS + 1)]
    ladder = [rung.quantize(value) for rung in ladder]
    start = rng.randint(0, WRONG_OPTIONS)
    wrong = set(ladder[start : start + WRONG_OPTIONS + 1]) - said - {Decimal(0)}
    if len(wrong) < WRONG_OPTIONS:
        raise RejectedError("too few wrong options")
    return place, f"{value:,} {unit}", [f"{other:,} {unit}" for other in sorted(wrong)]


def _value(number: str) -> Decimal:
    return Decimal(number.replace(",", ""))
