"""TraceGen with a small teacher, which writes the thoughts, the searches' words and the answer.

Code is its Helper and its judge. The reference steers the calls, the model is shown only a few
passages of each result, and what it writes is held to their words.
"""

from collections.abc import Iterator, Sequence
from typing import Annotated, TypeVar

from pydantic import BaseModel, Field

from athena_r1.core.ledger import Ledger, results_in
from athena_r1.core.records import ToolCall
from athena_r1.core.trace import TOOL_RAG, Entry, ResultEntry, ThoughtEntry
from athena_r1.evidence import citation
from athena_r1.evidence.text import negations_in
from athena_r1.models.reasoner import Step
from athena_r1.research.datagen.faults import thoughts_in
from athena_r1.research.datagen.keys import holds_key, matches_key
from athena_r1.research.datagen.provider import VIRTUAL, ready_calls, topic_of
from athena_r1.research.datagen.tracegen import Attempt, thought_of
from athena_r1.research.questions.question import Question
from athena_r1.research.seeds import seed_for
from athena_r1.research.stage import RejectedError
from athena_r1.research.teacher import Teacher, prompt
from athena_r1.research.words import adds_a_claim, terms

_ONE_TERM_IN = 5  # of an answer may be the model's own

Shape = TypeVar("Shape", bound=BaseModel)
Sentence = Annotated[str, Field(min_length=1, max_length=500)]


class Thought(BaseModel):
    thought: Sentence


class Search(Thought):
    description: Sentence


class Answer(Thought):
    answer: Sentence


class GuidedRoles:
    least_limit = False

    def __init__(self, teacher: Teacher, seed: int) -> None:
        self._teacher, self._seed = teacher, seed
        self.name, self.reasoner = teacher.name, teacher.reasoner

    def shows_options(self, question: Question) -> bool:
        return False  # so that an answer which holds the key was read, and not guessed

    async def hint(self, attempt: Attempt) -> str:
        return ""

    async def solve(self, attempt: Attempt) -> Step:
        question, situation = attempt.question, attempt.situation
        if question.kind == "disease":
            raise RejectedError("a choice among drugs needs a larger teacher")
        if attempt.step:  # it was deleted, and without a hint the model would write it again
            raise RejectedError(attempt.deleted[-1], attempt.step.thought["raw"][:600])
        if (call := next(ready_calls(question, situation.trace), None)) is None:
            if not any(_sources(question, results_in(situation.trace))):
                raise RejectedError("the tool does not return the passage")
            answer = await self._ask(
                attempt, "answer in one sentence, in the passage's words.", Answer
            )
            return Step(thought_of(answer.thought, answer=answer.answer))
        if any(spec["name"] == call["name"] for spec in (*situation.offered, *situation.retrieved)):
            subject = str(next(iter(call["arguments"].values()), "this question"))
            reading = await self._ask(attempt, f"call that tool for {subject}.", Thought)
            return Step(thought_of(reading.thought, [call]))
        spec = next(spec for spec in attempt.initial_tools if spec["name"] == call["name"])
        search = await self._ask(attempt, f"find a tool for {topic_of(spec)}.", Search)
        arguments = {"description": search.description, VIRTUAL: call["name"]}
        virtual = ToolCall(id="", name=TOOL_RAG, arguments=arguments)
        return Step(thought_of(search.thought, [virtual]))

    async def is_right(self, attempt: Attempt, answer: ThoughtEntry) -> bool:
        return matches_key(answer["answer"] or "", attempt.question)

    async def judge(self, question: Question, trace: Sequence[Entry]) -> None:
        for at, entry in enumerate(trace):
            if entry["kind"] == "thought":
                _require_read(entry, question, trace[:at])
        answer = thoughts_in(trace)[-1]["answer"] or ""
        read = " ".join(_sources(question, results_in(trace)))
        source = f"{question.question} {read}"
        own = terms(answer) - terms(source)
        adds_a_denial = negations_in(answer) and not negations_in(source)
        strays = _has_a_number(own) or len(own) * _ONE_TERM_IN > len(terms(answer))
        if strays or adds_a_denial or adds_a_claim(answer, read):
            raise RejectedError("answered from memory", answer)

    async def _ask(self, attempt: Attempt, task: str, shape: type[Shape]) -> Shape:
        """The work only grows at its end, so llama.cpp reads each part once."""
        question = attempt.question
        request = prompt(
            __package__,
            "guided",
            question=question.question,
            work=_work(question, attempt.situation.trace),
            task=task,
        )
        seed = seed_for(self._seed, question.id, len(attempt.hints))
        return await self._teacher.ask(request, shape, seed=seed)


def _require_read(step: ThoughtEntry, question: Question, before: Sequence[Entry]) -> None:
    """A thought or a search may hold neither the key nor a figure before a source has."""
    known = " ".join([question.question, *_shown(question, results_in(before))])
    searches = (call["arguments"] for call in step["calls"] if call["name"] == TOOL_RAG)
    said = " ".join([step["reasoning"], *(search["description"] for search in searches)])
    foretells = holds_key(said, question) and not holds_key(known, question)
    if foretells or _has_a_number(terms(said) - terms(known)):
        raise RejectedError("answered from memory", said)


def _has_a_number(found: set[str]) -> bool:
    return any(term[0].isdigit() for term in found)


def _work(question: Question, trace: Sequence[Entry]) -> str:
    lines = []
    for entry in trace:
        if entry["kind"] == "thought":
            lines.append(f"You thought: {entry['reasoning']}")
        elif entry["kind"] == "result":
            lines += _shown(question, [entry])
    return "".join(f"{line}\n" for line in lines)


def _shown(question: Question, results: Sequence[ResultEntry]) -> Iterator[str]:
    """A rival passage draws another answer to a question that is too vague to train on."""
    for result in results:
        passages = dict(_passages(question, [result]))
        sources = list(_sources(question, [result]))
        rival = next((text for text in passages if text not in sources), None)
        yield from (f"> {text}" for text in passages if text in (*sources, rival))


def _sources(question: Question, results: Sequence[ResultEntry]) -> Iterator[str]:
    return (text for text, is_source in _passages(question, results) if is_source)


def _passages(question: Question, results: Sequence[ResultEntry]) -> Iterator[tuple[str, bool]]:
    """Those of the question's products, and whether it was written from each."""
    ledger = Ledger.of(results)
    for finding in ledger.findings:
        item = citation.last(finding, ledger.evidence)
        if not question.set_ids or item["set_id"] in question.set_ids:
            words = " ".join(citation.plain_lines(finding, ledger.evidence))
            text = f"{item['drug']}, {citation.title_of(finding, ledger.evidence)}: {words}"
            if question.reference_evidence:
                yield text, not set(finding["evidence"]).isdisjoint(question.reference_evidence)
            else:
                yield text, holds_key(words, question)
