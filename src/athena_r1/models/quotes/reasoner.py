"""Find the drugs and factors, retrieve tools, call them, and quote what decides."""

from collections.abc import Collection, Mapping, Sequence

from athena_r1.core.blocking import off_loop
from athena_r1.core.markdown import as_markdown
from athena_r1.core.records import ToolCall, Usage
from athena_r1.core.trace import Entry, ThoughtEntry, Turn
from athena_r1.models.quotes.answer import quoted_answer
from athena_r1.models.quotes.case import Case, FindMentions
from athena_r1.models.quotes.documents import searches_to_make
from athena_r1.models.quotes.lexical_mapper import closest_option
from athena_r1.models.quotes.plan import plan
from athena_r1.models.reasoner import Sampling, Situation, Step


class Quotes:
    def __init__(self, find_mentions: FindMentions) -> None:
        self._find_mentions = find_mentions

    async def think(self, situation: Situation) -> Step:
        return await off_loop(self._step, situation)

    async def summarise(self, thought: str, result: str) -> str:
        return result  # it writes no text of its own

    async def reply(self, request: str, sampling: Sampling) -> None:
        return None

    async def map_to_option(
        self, conversation: Sequence[Turn], options: Mapping[str, str], sampling: Sampling
    ) -> str | None:
        answers = [turn.get("content") for turn in conversation if turn["role"] == "assistant"]
        answer = str(answers[-1] or "").rpartition("[FinalAnswer]")[2] if answers else ""
        return closest_option(answer, options)

    async def name(self) -> str:
        return "quotes"

    async def check(self) -> str:
        return "None is configured, so `quotes` answers. Connect one with --base-url or --vllm-url."

    async def aclose(self) -> None:
        """It holds nothing open."""

    def _step(self, situation: Situation) -> Step:
        case = Case.of(situation.trace, self._find_mentions)
        at_hand = {spec["name"] for spec in (*situation.offered, *situation.retrieved)}
        next_step = plan(case, situation.trace, at_hand)
        calls = [*next_step.calls, *searches_to_make(case, situation.trace, at_hand)]
        if calls and not situation.must_answer:
            return Step(_thought(_understood(case), calls, None))
        answer = quoted_answer(
            case, situation.trace, next_step.unmade, forced=situation.must_answer
        )
        text = as_markdown(answer.blocks) or "There is nothing to quote."
        thought = _thought("Choosing the passages that bear most on the question.", [], text)
        return Step(
            thought,
            insufficient=bool(answer.warnings),
            gaps=answer.gaps,
            warnings=answer.warnings,
            blocks=answer.blocks,
        )


def reading_step(
    trace: Sequence[Entry], tools: Collection[str], find_mentions: FindMentions, to_the_line: bool
) -> Step | None:
    """The same look-ups on behalf of a model, with no need to search for their tools."""
    case = Case.of(trace, find_mentions)
    calls = plan(case, trace, tools, to_the_line=to_the_line).calls
    if calls := [*calls, *searches_to_make(case, trace, tools)]:
        return Step({**_thought(_understood(case), calls, None), "by_code": True})
    return None


def _understood(case: Case) -> str:
    facts = [
        fact.name if fact.status == "present" else f"{fact.name} ({fact.status.replace('_', ' ')})"
        for fact in case.said.factors
        if fact.is_stated
    ]
    parts = {
        "Drugs": [*case.drugs, *case.classes],
        "Patient": facts,
        "Asked about": [topic.name for topic in case.said.topics],
    }
    return " ".join(f"{title}: {', '.join(items)}." for title, items in parts.items() if items)


def _thought(reasoning: str, calls: list[ToolCall], answer: str | None) -> ThoughtEntry:
    return ThoughtEntry(
        kind="thought",
        raw=reasoning,
        reasoning=reasoning,
        calls=calls,
        answer=answer,
        usage=Usage(prompt_tokens=0, completion_tokens=0),
    )
