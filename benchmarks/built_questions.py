"""How well built questions can be answered blind, and what deduplication costs at full scale.

python benchmarks/built_questions.py DIR/drugpc.jsonl ...
"""

import resource
import sys
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from random import Random

from athena_r1.research.questions.duplicates import Asked
from athena_r1.research.questions.question import Question
from athena_r1.research.questions.reading import read_questions
from athena_r1.research.stage import RejectedError

PAPER_QUESTIONS, DRUGS = 85_340, 1000


def blind(questions: list[Question], merit: Callable[[Question, str], float]) -> float:
    """The share that choosing by merit gets right, with ties shared."""
    right = 0.0
    for question in questions:
        merits = {letter: merit(question, text) for letter, text in question.options.items()}
        best = [letter for letter in merits if merits[letter] == max(merits.values())]
        right += (question.correct_answer in best) / len(best)
    return right / len(questions)


def baselines(path: Path) -> None:
    questions = read_questions(path, need_options=True)
    keys = Counter(question.options[question.correct_answer] for question in questions)
    letters = Counter(question.correct_answer for question in questions)
    shares = {
        "chance": blind(questions, lambda question, text: 0),
        "majority letter": max(letters.values()) / len(questions),
        "longest": blind(questions, lambda question, text: len(text)),
        "shortest": blind(questions, lambda question, text: -len(text)),
        "usual key": blind(questions, lambda q, t: keys[t] - (t == q.options[q.correct_answer])),
    }
    print(path.name, len(questions), *(f"{name} {share:.0%};" for name, share in shares.items()))


def deduplication() -> None:
    rng, asked = Random(0), Asked()
    words = ["".join(rng.choices("abcdefghijklmnop", k=6)) for _ in range(3000)]
    start, memory = time.process_time(), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    for number in range(PAPER_QUESTIONS):
        text, answer = (" ".join(rng.choices(words, k=length)) for length in (25, 6))
        drug = f"drug{number % DRUGS}"
        question = Question(
            id="", question=text, options={"A": answer}, correct_answer="A", drugs=[drug]
        )
        with suppress(RejectedError):
            asked.admit(question, drug)
    grown = (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - memory) / 1024
    print(f"{PAPER_QUESTIONS:,} questions: {time.process_time() - start:.0f} CPU-s, {grown:.0f} MB")


if __name__ == "__main__":
    deduplication()
    for name in sys.argv[1:]:
        baselines(Path(name))
