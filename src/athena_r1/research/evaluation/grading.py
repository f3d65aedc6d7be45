"""Whether the answer to an open consult is right: by its words, or by a model's reading."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from itertools import accumulate
from typing import Literal, get_args

from athena_r1.core.blocks import Block, opening_of
from athena_r1.models.reasoner import Reasoner, Sampling
from athena_r1.research.neutral import neutral_text
from athena_r1.research.questions.question import Marking, Question
from athena_r1.research.teacher import prompt

Grade = Literal["right", "wrong", "unsettled"]
GRADES: tuple[Grade, ...] = get_args(Grade)

_WORD = re.compile(r"[a-z]+|\d+(?:\.\d+)?")


def conclusion_of(blocks: Sequence[Block]) -> str:
    """The bottom line, and what else a model wrote. Quotations below them earn nothing."""
    written = [block for block in blocks if block["kind"] == "written" and not block["failed"]]
    return neutral_text([*opening_of(blocks), *written])


def grade_by_words(question: Question, conclusion: str, *, is_answered: bool) -> Grade:
    marking = question.marking or Marking(phrases=[question.correct_answer])
    if not (marking.phrases or marking.numbers):
        return "wrong" if is_answered else "right"
    if marking.numbers:
        is_right = has_a_number(conclusion, marking.numbers)
    else:
        is_right = holds(conclusion, marking.phrases)
    return "right" if is_right else "wrong" if holds(conclusion, marking.wrong) else "unsettled"


async def grade_by_model(question: Question, conclusion: str, judge: Reasoner, seed: int) -> Grade:
    given = {"question": question.question, "reference": question.correct_answer}
    request = prompt(__package__, "judge", **given, answer=conclusion)
    reply = await judge.reply(request, Sampling(0, seed=seed, pattern="|".join(GRADES)))
    # Only its first word counts, since "not right" holds "right".
    word = re.match(r"\W*(\w*)", reply.text.lower() if reply else "")
    return next((grade for grade in GRADES if word and word[1] == grade), "unsettled")


def holds(text: str, phrases: Iterable[str]) -> bool:
    """By letters and digits, but "5 mg" is neither in "25 mg" nor in "2.5 mg"."""
    words = _WORD.findall(_folded(text))
    starts = {0, *accumulate(map(len, words))}
    joined = "".join(words)
    wanted = filter(None, ("".join(_WORD.findall(_folded(phrase))) for phrase in phrases))
    return any(
        joined.startswith(one, start) and (start + len(one) in starts or not one[-1].isdigit())
        for one in wanted
        for start in starts
    )


def has_a_number(text: str, numbers: Iterable[str]) -> bool:
    patterns = (rf"(?<![\d.]){re.escape(one.replace(',', ''))}(?!\.?\d)" for one in numbers)
    return any(re.search(pattern, text.replace(",", "")) for pattern in patterns)


def _folded(text: str) -> str:
    return unicodedata.normalize("NFKD", text).lower()
