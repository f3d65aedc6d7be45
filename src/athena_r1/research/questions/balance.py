"""Keeps a templated benchmark from being answered by knowing which options are usually right."""

from collections import Counter

from athena_r1.research.questions.question import Question
from athena_r1.research.stage import RejectedError


class Balance:
    """An option may be the key only while it has been wrong as often as right."""

    def __init__(self) -> None:
        self._lead: Counter[str] = Counter()

    def require(self, question: Question) -> None:
        if self._lead[key := question.options[question.correct_answer]] > 0:
            raise RejectedError("its key is too often the key", key)

    def add(self, question: Question) -> None:
        for letter, text in question.options.items():
            self._lead[text] += 1 if letter == question.correct_answer else -1
