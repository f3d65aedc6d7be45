"""TraceGen with a teacher, which plays the Helper, the Solver and the judges in turn."""

import json
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from pydantic import BaseModel

from athena_r1.core.trace import Entry, NoticeEntry, ThoughtEntry
from athena_r1.models.conversation import to_conversation
from athena_r1.models.reasoner import Sampling, Step
from athena_r1.research.datagen.keys import asked, key_of
from athena_r1.research.datagen.leaks import gives_away, leak_in
from athena_r1.research.datagen.provider import VIRTUAL, with_virtual_argument
from athena_r1.research.datagen.tracegen import Attempt, thought_of
from athena_r1.research.questions.question import Question
from athena_r1.research.seeds import random_for, seed_for
from athena_r1.research.stage import RejectedError
from athena_r1.research.teacher import Teacher, prompt

_prompt = partial(prompt, "athena_r1.research.datagen")


class Hint(BaseModel):
    hint: str


class Thought(BaseModel):
    thought: str


class Agreement(BaseModel):
    agrees: bool


class Verdict(BaseModel):
    reason: str = ""
    right_tools: bool
    from_sources: bool
    sound: bool


class TeacherRoles:
    least_limit = False

    def __init__(self, teacher: Teacher, seed: int) -> None:
        self._teacher, self._seed = teacher, seed
        self.name, self.reasoner = teacher.name, teacher.reasoner

    def shows_options(self, question: Question) -> bool:
        """Half are asked open-ended, but never a choice among drugs."""
        return question.kind == "disease" or random_for(self._seed, question.id).random() < 0.5

    async def hint(self, attempt: Attempt) -> str:
        question, trace = attempt.question, attempt.situation.trace
        request = _prompt(
            "helper",
            question=asked(question, with_options=True),
            answer=key_of(question),
            explanation=question.explanation,
            tools=_listed(attempt),
            work=_work(trace),
            deleted=_deleted(attempt),
        )
        hint = (await self._teacher.ask(request, Hint, seed=self._seed_of(attempt))).hint
        return "" if gives_away(hint, question) else hint

    async def solve(self, attempt: Attempt) -> Step:
        situation, hint = attempt.situation, attempt.hints[-1] or "none"
        text = _prompt("solver", tools=_listed(attempt), hint=hint, deleted=_deleted(attempt))
        step = await self.reasoner.think(
            replace(
                situation,
                trace=[*situation.trace, NoticeEntry(kind="notice", text=text)],
                offered=list(map(with_virtual_argument, situation.offered)),
                sampling=replace(situation.sampling, seed=self._seed_of(attempt)),
            )
        )
        thought = step.thought
        leaks = leak_in(thought, situation, attempt.hints, attempt.initial_tools)
        if (thought["calls"] or thought["answer"]) and (leaks or not thought["reasoning"].strip()):
            reasoning = await self._thought_behind(thought, attempt)
            return replace(step, thought={**thought, "reasoning": reasoning})
        return step

    async def _thought_behind(self, step: ThoughtEntry, attempt: Attempt) -> str:
        """Many models call tools without a word, and those that think aloud discuss their hint.

        This request shows no hint.
        """
        calls = [
            [call["name"], {k: v for k, v in call["arguments"].items() if k != VIRTUAL}]
            for call in step["calls"]
        ]
        action = f"call: {json.dumps(calls)}" if calls else f"answer: {step['answer']}"
        request = _prompt("thought", work=_work(attempt.situation.trace), action=action)
        return (await self._teacher.ask(request, Thought, seed=self._seed_of(attempt))).thought

    async def is_right(self, attempt: Attempt, answer: ThoughtEntry) -> bool:
        question, seed = attempt.question, self._seed_of(attempt)
        if question.options:
            # The answer alone is mapped, or the teacher would choose by what the tools returned.
            said = [attempt.situation.trace[0], thought_of("", answer=answer["answer"])]
            letter = await self.reasoner.map_to_option(
                to_conversation(said), question.options, Sampling(0, seed=seed)
            )
            return letter == question.correct_answer
        request = _prompt(
            "answer_judge",
            question=question.question,
            answer=question.correct_answer,
            explanation=question.explanation,
            given=answer["answer"],
        )
        return (await self._teacher.ask(request, Agreement, seed=seed, temperature=0)).agrees

    async def judge(self, question: Question, trace: Sequence[Entry]) -> None:
        request, seed = _prompt("trace_judge", work=_work(trace)), seed_for(self._seed, question.id)
        verdict = await self._teacher.ask(request, Verdict, seed=seed, temperature=0)
        for passed, reason in (
            (verdict.right_tools, "wrong tool"),
            (verdict.from_sources, "answered from memory"),
            (verdict.sound, "poor reasoning"),
        ):
            if not passed:
                raise RejectedError(reason, verdict.reason[:400])

    def _seed_of(self, attempt: Attempt) -> int:
        return seed_for(self._seed, attempt.question.id, len(attempt.hints))


def _listed(attempt: Attempt) -> str:
    lines = (f"- {spec['name']}: {spec['description']}" for spec in attempt.initial_tools)
    return "\n".join(lines) or "(none)"


def _deleted(attempt: Attempt) -> str:
    return "".join(f"An attempt at this step was deleted: {why}.\n" for why in attempt.deleted)


def _work(trace: Sequence[Entry]) -> str:
    return "\n\n".join(
        f"{turn['role']}: {turn['content']}\n{turn.get('tool_calls', '')}".strip()
        for turn in to_conversation(trace)
    )
