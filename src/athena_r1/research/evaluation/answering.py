"""One question: its traces, their vote, and the record of how it went."""

import re
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from athena_r1.core.blocking import off_loop
from athena_r1.core.errors import DeclinedError, SourceUnavailableError
from athena_r1.core.result import AnswerResult
from athena_r1.core.settings import Backend
from athena_r1.evidence.patient.medicines import ingredients
from athena_r1.evidence.source import LabelSource
from athena_r1.nodes.workbench import Workbench
from athena_r1.research.episodes import Episode, Episodes
from athena_r1.research.evaluation.mappers import Mapper
from athena_r1.research.evaluation.marking import Marker, Reply
from athena_r1.research.evaluation.plan import Plan
from athena_r1.research.questions.question import Question
from athena_r1.research.seeds import seed_for
from athena_r1.research.stage import Record
from athena_r1.research.teacher import prompt

# A mapper must name a letter, so it would turn a refusal into a guess.
_REFUSAL = re.compile(
    r"(?:(?:I['’]m |I am )?sorry|unfortunately|as an AI[^,.]*)?[,. ]*(?:but )?I(?:['’]m| am)? "
    r"(?:can['’]?t|cannot|unable to|not able to|won['’]t|will not|do not|don['’]t) "
    r"(?:answer|help|assist|provide|give|say|tell|know(?! of\b))\b(?!.*\b(?:but|however|though)\b)",
    re.IGNORECASE | re.DOTALL,
)
_LONGEST_REFUSAL = 250
_COMBINED = re.compile(r",? (?:and|with|plus) | ?[/+&-] ?", re.IGNORECASE)


@dataclass(frozen=True)
class Attempt:
    result: AnswerResult
    said: str | None  # the backend's own answer, before it was framed; None for a refusal

    def reply(self) -> Reply:
        result = self.result
        return Reply(self.said, result.conversation, result.blocks, result.status)


class Examiner:
    def __init__(self, bench: Workbench, plan: Plan, mapper: Mapper) -> None:
        self._bench, self._plan = bench, plan
        self._episodes = Episodes(bench)
        self._is_quoting = bench.settings.backend is Backend.QUOTES
        self._marker = Marker(mapper, plan, is_quoting=self._is_quoting)

    async def examine(self, question: Question) -> Record:
        """Raises where the model or every source failed, so that the question is tried again."""
        started = time.monotonic()
        naming, identified = await self._identify(question)
        attempts = [await self._answer(question, vote) for vote in range(self._plan.votes)]
        marks = await self._marker.mark(question, [one.reply() for one in attempts], identified)
        shown = attempts[marks["votes"].index(marks["choice"])].result
        return {
            **question.model_dump(include={"question", "options", "correct_answer"}),
            **marks,
            "said": [attempt.said for attempt in attempts],
            "identified": identified,
            "identification": naming.said if naming else None,
            "answer": shown.answer,
            "blocks": shown.blocks,
            "status": shown.status,
            "conversation": shown.conversation,
            **_spent([attempt.result for attempt in (naming, *attempts) if attempt]),
            "verdicts": Counter(claim["verdict"] for claim in shown.claims),
            "elapsed_s": round(time.monotonic() - started, 3),
        }

    async def _identify(self, question: Question) -> tuple[Attempt | None, bool | None]:
        if not question.identities:
            return None, None
        request = prompt(__package__, "identify", question=question.question)
        seed = seed_for(self._plan.seed, question.id, "identify")
        naming = await self._attempt(request, seed, wrap=False)
        said = naming.said or ""
        return naming, await off_loop(lambda: identifies(said, question, self._bench.labels()))

    async def _answer(self, question: Question, vote: int) -> Attempt:
        is_open = self._plan.protocol == "open-ended"
        request = question.question if is_open else with_options(question)
        seed = seed_for(self._plan.seed, question.id, vote)
        return await self._attempt(request, seed, wrap=is_open)

    async def _attempt(self, request: str, seed: int, *, wrap: bool) -> Attempt:
        options = self._plan.run_options(seed, wrap_prompt=wrap)
        try:
            episode = await self._episodes.run(request, options)
        except DeclinedError as error:
            return Attempt(AnswerResult(str(error), status="insufficient_evidence"), None)
        result = episode.result
        if result.status == "failed":
            outage = next(gap["what"] for gap in result.gaps if gap["why"] == "unavailable")
            raise SourceUnavailableError(outage)
        quoted_nothing = self._is_quoting and not result.claims
        return Attempt(result, None if quoted_nothing else _own_answer(episode))


def with_options(question: Question) -> str:
    options = "\n".join(f"{letter}. {text}" for letter, text in question.options.items())
    return prompt(__package__, "multiple_choice", question=question.question, options=options)


def identifies(answer: str, question: Question, labels: LabelSource) -> bool:
    """Only the first drug that it names counts, so that a list of guesses gains nothing."""
    wanted = {ingredients(name) for name in question.identities}
    given = {ingredients(mention.text) for mention in labels.mentions(question.question)}
    spans = [
        (mention.start, mention.end)
        for mention in labels.mentions(answer)
        if mention.kind != "misspelt" and ingredients(mention.text) not in given - wanted
    ]
    for name in filter(None, map(str.strip, question.identities)):
        found = re.finditer(rf"(?<!\w){re.escape(name)}(?!\w)", answer, re.IGNORECASE)
        spans += [match.span() for match in found]
    if not spans:
        return False
    start, end = min(spans)
    for later, its_end in sorted(spans):
        if later < end or _COMBINED.fullmatch(answer, end, later):  # a combination is another drug
            end = max(end, its_end)
    named = answer[start:end]
    parts = {ingredients(part) for part in _COMBINED.split(named)}  # "Brand/generic" is one drug
    return ingredients(named) in wanted or parts <= wanted


def _own_answer(episode: Episode) -> str | None:
    answers = [entry["answer"] for entry in episode.trace if entry["kind"] == "thought"]
    answer = answers[-1] if answers else None
    # Where a model asks a question back, or ends in silence, a gap stands as its answer.
    stand_ins = {gap["what"].split(": ", 1)[-1] for gap in episode.result.gaps}
    if not answer or answer in stand_ins:
        return None
    return None if len(answer) <= _LONGEST_REFUSAL and _REFUSAL.match(answer) else answer


def _spent(results: Sequence[AnswerResult]) -> Record:
    gaps = (gap for result in results for gap in result.gaps)
    return {
        "prompt_tokens": sum(result.usage["prompt_tokens"] for result in results),
        "completion_tokens": sum(result.usage["completion_tokens"] for result in results),
        "rounds": sum(result.rounds_used for result in results),
        "tools_used": sorted({tool for result in results for tool in result.tools_used}),
        "source_unavailable": any(gap["why"] == "unavailable" for gap in gaps),
    }
