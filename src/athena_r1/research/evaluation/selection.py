"""Which questions are asked, and in what order their options stand."""

import re
from collections.abc import Sequence
from itertools import groupby

from athena_r1.core.errors import InputError
from athena_r1.evidence.source import LabelSource
from athena_r1.research.questions.question import Question
from athena_r1.research.seeds import random_for

# "All of the above" speaks of the options before it, so none may cross it.
_BY_PLACE = re.compile(
    r"\b(?:all|none|both|neither|either|any)(?: (?:of|the|these|those|options?|answers?))* "
    r"(?:above|below|preceding|following|previous|foregoing|these)\b(?! ?[\d$<>-])",
    re.IGNORECASE,
)
_BY_LETTER = re.compile(
    r"(?<![\w.-])\(?[A-Z]\)?(?:,| and| or| nor| &| \+| but not|/) ?\(?[A-Z](?![\w-])"
    r"|\b(?:options?|choices?|answers?|only|same as|except) \(?[A-Z]\)?(?:\W*$|,| and )"
    r"|^\(?[A-Z]\)? (?:only|alone)\b",
    re.IGNORECASE,
)


def with_known_drugs(questions: Sequence[Question], labels: LabelSource) -> list[Question]:
    """Those that name a product whose label is at hand."""
    known = [
        question
        for question in questions
        if any(
            mention.kind == "product" and labels.resolve(mention.text).matches
            for mention in labels.mentions(question.question)
        )
    ]
    if not known:
        raise InputError(f"No question names a drug among {labels.scope()}.")
    return known


def sample(questions: Sequence[Question], limit: int | None, seed: int) -> list[Question]:
    """In the file's order. A larger sample of the same seed holds a smaller one."""
    ranked = sorted(questions, key=lambda one: random_for(seed, "sample", one.id).random())
    chosen = {question.id for question in ranked[:limit]}
    return [question for question in questions if question.id in chosen]


def shuffled(question: Question, seed: int) -> Question:
    """Where an option names others by letter, as "Both A and B" does, all stay as they are."""
    options = question.options
    if any(_BY_LETTER.search(text) for text in options.values()):
        return question
    random = random_for(seed, "options", question.id)
    order: list[str] = []
    for pinned, run in groupby(options, key=lambda letter: bool(_BY_PLACE.search(options[letter]))):
        letters = list(run)
        order += letters if pinned else random.sample(letters, len(letters))
    moved_to = dict(zip(order, options, strict=True))
    return question.model_copy(
        update={
            "options": {new: options[old] for old, new in moved_to.items()},
            "correct_answer": moved_to[question.correct_answer],
        }
    )
