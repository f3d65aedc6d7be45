"""From what was answered to an outcome: the option that it matches, or an open consult's grade."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from athena_r1.core.blocks import Block
from athena_r1.core.trace import Turn
from athena_r1.models.options import read_option
from athena_r1.research.evaluation.grading import (
    Grade,
    conclusion_of,
    grade_by_model,
    grade_by_words,
)
from athena_r1.research.evaluation.mappers import Mapper
from athena_r1.research.evaluation.plan import Plan
from athena_r1.research.questions.question import Question
from athena_r1.research.seeds import seed_for
from athena_r1.research.stage import Record

_OUTCOMES: dict[Grade, str] = {"right": "correct", "wrong": "wrong", "unsettled": "no_match"}


@dataclass(frozen=True)
class Reply:
    said: str | None  # None for a refusal
    conversation: Sequence[Turn]
    blocks: Sequence[Block]
    status: str


class Marker:
    def __init__(self, mapper: Mapper, plan: Plan, *, is_quoting: bool) -> None:
        self._mapper, self._seed = mapper, plan.seed
        # A letter in a quotation is the label's, and no choice.
        self._names_a_letter = plan.protocol == "multiple-choice" and not is_quoting

    async def mark(
        self, question: Question, replies: Sequence[Reply], identified: bool | None
    ) -> Record:
        if not question.options:
            return graded(await self._grade(question, replies[0]), replies[0].said)
        votes = [await self._vote(question, reply, n) for n, reply in enumerate(replies)]
        choice = majority(votes)
        if choice is None:
            outcome = "no_match" if any(reply.said for reply in replies) else "refused"
        else:
            is_right = choice == question.correct_answer and identified is not False
            outcome = "correct" if is_right else "wrong"
        return {"outcome": outcome, "choice": choice, "votes": votes}

    async def _vote(self, question: Question, reply: Reply, vote: int) -> str | None:
        if reply.said is None:
            return None
        named = read_option(reply.said, question.options) if self._names_a_letter else None
        seed = seed_for(self._seed, question.id, vote)
        return named or await self._mapper.choose(
            reply.said, reply.conversation, question.options, seed
        )

    async def _grade(self, question: Question, reply: Reply) -> Grade:
        conclusion, judge = conclusion_of(reply.blocks), self._mapper.reasoner
        if not conclusion:
            return "unsettled"
        if judge is None:
            return grade_by_words(question, conclusion, is_answered=reply.status == "answered")
        return await grade_by_model(question, conclusion, judge, seed_for(self._seed, question.id))


def graded(grade: Grade, said: str | None) -> Record:
    outcome = "refused" if grade == "unsettled" and said is None else _OUTCOMES[grade]
    return {"outcome": outcome, "choice": None, "votes": [None]}


def majority(votes: Sequence[str | None]) -> str | None:
    """A trace that chose nothing has no vote, and a tie goes to the earliest trace."""
    leaders = Counter(filter(None, votes)).most_common(1)
    return leaders[0][0] if leaders else None
