"""Tells a question that was already asked, in the same words or nearly."""

import re
from collections import defaultdict
from collections.abc import Hashable

from rapidfuzz.fuzz import token_sort_ratio

from athena_r1.research.questions.question import Question
from athena_r1.research.stage import RejectedError

_SAME_QUESTION = 85  # percent alike
_SAME_ANSWER = 70
_WORD = re.compile(r"\w+")


class Asked:
    """Only questions on the same ingredients are compared, so the work grows with their number."""

    def __init__(self) -> None:
        self._stems: set[int] = set()  # hashes, since a description is long
        self._by_subject: defaultdict[Hashable, list[tuple[str | None, str, str]]]
        self._by_subject = defaultdict(list)

    def admit(self, question: Question, subject: Hashable) -> None:
        stem, answer = _parts(question)
        if hash(_plain(question.question)) in self._stems:
            raise RejectedError("duplicate")
        for category, other_stem, other_answer in self._by_subject[subject]:
            is_same_fact = answer and (category, other_answer) == (question.category, answer)
            if is_same_fact or (
                token_sort_ratio(answer, other_answer) >= _SAME_ANSWER
                and token_sort_ratio(stem, other_stem) >= _SAME_QUESTION
            ):
                raise RejectedError("near-duplicate")
        self.add(question, subject)

    def add(self, question: Question, subject: Hashable) -> None:
        self._stems.add(hash(_plain(question.question)))
        self._by_subject[subject].append((question.category, *_parts(question)))


def _parts(question: Question) -> tuple[str, str]:
    """Without the drug's name, so that a brand's question repeats its generic's."""
    stem = question.question.lower().replace(question.drugs[0].lower(), "")
    answer = question.options[question.correct_answer].lower()
    return _plain(stem), _plain(answer.replace(question.drugs[0].lower(), ""))


def _plain(text: str) -> str:
    return " ".join(_WORD.findall(text.lower()))
