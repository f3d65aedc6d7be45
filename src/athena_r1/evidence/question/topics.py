"""What a question asks, and which sections of a label answer it."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache

from athena_r1.evidence.deciding.emergency import tells_of_an_overdose
from athena_r1.evidence.question.keywords import Keyword
from athena_r1.evidence.vocabulary.words import PhraseBook, fold, items, rows, words_of

_WEAK_MARK = "~"
_WEAK = 0.4
_IN_THE_HISTORY = 0.6  # the words of the question proper count for more than those around it
_ASKED_BEFORE = 0.25
_UNSURE = 0.7  # the weight of the topic "general", where no other is plainly asked
_ALWAYS_READ = ("boxed_warning", "contraindications")
_READ_FOR_A_PATIENT = (
    "dosage_and_administration",
    "warnings_and_cautions",
    "use_in_specific_populations",
    "drug_interactions",
)


@dataclass(frozen=True)
class Topic:
    name: str
    sections: tuple[str, ...]  # best first
    phrases: tuple[str, ...]  # the words of a passage on this topic
    weight: float = 1.0  # from 0 to 1; the first topic has 1


@dataclass(frozen=True)
class _Topics:
    by_name: Mapping[str, Topic]
    by_concept: Mapping[str, str]
    book: PhraseBook[tuple[str, float]]
    frames: Mapping[str, re.Pattern[str]]


def _frame_pattern(frames: Sequence[str]) -> re.Pattern[str]:
    parts = {"*": r"(?:\w+ ){1,5}?", "N": r"\b(?:\d+ ){1,2}", "^": "^", "$": "$"}
    patterns = (
        "".join(parts.get(word) or rf"\b{fold(word)} " for word in frame.split())
        for frame in frames
    )
    return re.compile("|".join(patterns))


@cache
def _topics() -> _Topics:
    by_name: dict[str, Topic] = {}
    by_concept: dict[str, str] = {}
    entries = []
    for name, sections, concepts, asked, phrases in rows("topics"):
        by_name[name] = Topic(name, items(sections), items(phrases))
        by_concept |= dict.fromkeys(items(concepts), name)
        for phrase in items(asked):
            strength = _WEAK if phrase.startswith(_WEAK_MARK) else 1.0
            entries.append((phrase.removeprefix(_WEAK_MARK), (name, strength)))
    frames = {name: _frame_pattern(items(cell)) for name, cell in rows("frames")}
    return _Topics(by_name, by_concept, PhraseBook(entries), frames)


def _votes_of_words(text: str) -> Iterator[tuple[str, float]]:
    known = _topics()
    has_question = "?" in text
    if tells_of_an_overdose(text):
        yield "overdose", 1.0
    for sentence in re.split(r"(?<=[?!\n])|(?<=\.)(?=\s)", text):
        share = _IN_THE_HISTORY if has_question and not sentence.endswith("?") else 1.0
        for _, _, (name, strength) in known.book.find(sentence, words_of(sentence)):
            yield name, strength * share
        folded = f"{fold(sentence)} "
        yield from ((name, 1.0) for name, frame in known.frames.items() if frame.search(folded))


def _votes(text: str, keywords: Sequence[Keyword]) -> list[tuple[str, float]]:
    """A follow-up that plainly has a topic of its own outvotes what was asked before."""
    earlier, _, latest = text.rpartition("\n")
    own = list(_votes_of_words(latest)) if "?" in earlier and "?" in latest else []
    if not any(strength >= 1 for _, strength in own):
        return [*_votes_of_words(text), *_votes_of_keywords(keywords)]
    before = [*_votes_of_words(earlier), *_votes_of_keywords(keywords)]
    own += _votes_of_keywords([one for one in keywords if one.start > len(earlier)])
    return [*own, *((name, strength * _ASKED_BEFORE) for name, strength in before)]


def _votes_of_keywords(keywords: Sequence[Keyword]) -> Iterator[tuple[str, float]]:
    by_concept = _topics().by_concept
    held = [one for one in keywords if one.status != "denied"]
    names = {concept.name for one in held for concept in (one.concept, *one.broader)}
    yield from ((by_concept[name], 1.0) for name in sorted(names.intersection(by_concept)))
    if sum(one.kind in ("drug", "drug_class", "substance") for one in held) > 1:
        yield "interaction", 0.7
    if any(one.kind == "drug" and one.status == "past" for one in held):
        yield "switching", 0.6


def find_topics(text: str, keywords: Sequence[Keyword]) -> tuple[Topic, ...]:
    votes: dict[str, list[float]] = {}
    for name, strength in _votes(text, keywords):
        votes.setdefault(name, []).append(strength)
    totals = {
        name: max(cast) + 0.3 * min(sum(cast) - max(cast), 1.5) for name, cast in votes.items()
    }
    best = max(totals.values(), default=0.0)
    weights = {name: total / best for name, total in totals.items()}
    if best < 1:
        weights["general"] = _UNSURE if weights else 1.0
    ranked = sorted(weights, key=lambda name: -weights[name])
    return tuple(replace(_topics().by_name[name], weight=weights[name]) for name in ranked)


def topic_named(name: str) -> Topic:
    return _topics().by_name[name]


def sections_for(topics: Sequence[Topic], about_a_patient: bool) -> tuple[str, ...]:
    asked = [section for topic in topics for section in topic.sections]
    about_use = about_a_patient or not set(asked).isdisjoint(_READ_FOR_A_PATIENT)
    usual = _READ_FOR_A_PATIENT if about_use else ()
    return tuple(dict.fromkeys([*asked, *_ALWAYS_READ, *usual]))
