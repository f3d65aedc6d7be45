"""TraceGen without a teacher: the reference steers the calls, and `quotes` ranks the passages."""

from collections.abc import Sequence
from itertools import accumulate, islice

from athena_r1.core.blocking import off_loop
from athena_r1.core.ledger import Ledger, results_in
from athena_r1.core.records import Evidence, Extract, ToolCall, ToolSpec
from athena_r1.core.trace import TOOL_RAG, Entry, ThoughtEntry
from athena_r1.evidence import citation
from athena_r1.evidence.passages import tidy
from athena_r1.evidence.text.sentences import sentence_spans
from athena_r1.models.quotes.case import Case
from athena_r1.models.quotes.choice import candidates
from athena_r1.models.reasoner import Reasoner, Step
from athena_r1.nodes.call_tool import case_of, context_of
from athena_r1.nodes.workbench import Workbench
from athena_r1.research.datagen.faults import calls_in
from athena_r1.research.datagen.keys import holds_key, matches_key
from athena_r1.research.datagen.provider import OF_A_DRUG, VIRTUAL, ready_calls, topic_of
from athena_r1.research.datagen.tracegen import Attempt, thought_of
from athena_r1.research.questions.question import Question
from athena_r1.research.stage import RejectedError

QUOTES = "quotes"  # stands in place of a teacher's name

_CALLS_A_ROUND = 2
_FEW_PASSAGES = (1, 2, 3, 5)


class QuotingRoles:
    name = QUOTES
    least_limit = True

    def __init__(self, bench: Workbench, reasoner: Reasoner) -> None:
        self._bench, self.reasoner = bench, reasoner

    def shows_options(self, question: Question) -> bool:
        return False  # a quotation chooses no letter

    async def hint(self, attempt: Attempt) -> str:
        return ""

    async def solve(self, attempt: Attempt) -> Step:
        return Step(await off_loop(self._step, attempt))

    async def is_right(self, attempt: Attempt, answer: ThoughtEntry) -> bool:
        return matches_key(answer["answer"] or "", attempt.question)

    async def judge(self, question: Question, trace: Sequence[Entry]) -> None:
        """Its thoughts are fixed sentences, so there is no reasoning to judge."""

    def _step(self, attempt: Attempt) -> ThoughtEntry:
        if attempt.question.kind == "disease":
            # Any passage that names the right drug would pass for the answer.
            raise RejectedError("a choice among drugs needs a teacher")
        situation = attempt.situation
        calls = list(islice(ready_calls(attempt.question, situation.trace), _CALLS_A_ROUND))
        if not calls:
            return self._answer(attempt)
        specs = {spec["name"]: spec for spec in attempt.initial_tools}
        at_hand = {spec["name"] for spec in (*situation.offered, *situation.retrieved)}
        if lacking := dict.fromkeys(call["name"] for call in calls if call["name"] not in at_hand):
            searches = [_search_for(specs[name]) for name in lacking]
            again = " next" if situation.retrieved else ""
            topics = (topic_of(specs[name]) for name in lacking)
            uses = (f"{'for' if topic.startswith(OF_A_DRUG) else 'to'} {topic}" for topic in topics)
            return thought_of(f"I need a tool{again} {' and '.join(uses)}.", searches)
        calls = [self._narrowed(call, specs[call["name"]], attempt) for call in calls]
        return thought_of(f"I will look up {_subjects(calls, specs, situation.trace)}.", calls)

    def _narrowed(self, call: ToolCall, spec: ToolSpec, attempt: Attempt) -> ToolCall:
        """Ask for as few passages as still hold the answer, which keeps a trace short."""
        if "limit" in call["arguments"] or "limit" not in spec["parameter"].get("properties", {}):
            return call
        context = context_of(case_of(attempt.situation.trace), self._bench)
        for limit in _FEW_PASSAGES if len(attempt.question.reference_calls) == 1 else ():
            arguments = {**call["arguments"], "limit": limit}
            result = self._bench.toolbox().run(call["name"], arguments, context)
            if any(holds_key(item["text"], attempt.question) for item in result["evidence"]):
                return {**call, "arguments": arguments}
        return call

    def _answer(self, attempt: Attempt) -> ThoughtEntry:
        """Of the passages that hold the key, the best that has not been turned down."""
        trace = attempt.situation.trace
        results = results_in(trace)
        ledger = Ledger.of(results)
        best = candidates(Case.of(trace, self._bench.labels().mentions), results)
        quotations = (
            f'{_source(citation.last(finding, ledger.evidence))} says: "{opening}"'
            for finding in (*best, *ledger.findings)
            if (opening := _up_to_the_key(finding, ledger, attempt.question))
        )
        answers = list(dict.fromkeys(quotations))[len(attempt.deleted) :]
        if not answers:
            raise RejectedError(attempt.deleted[-1] if attempt.deleted else "no passage to quote")
        return thought_of("This passage answers the question.", answer=answers[0])


def _up_to_the_key(finding: Extract, ledger: Ledger, question: Question) -> str | None:
    """From the passage's start, so that no condition which precedes the key is lost."""
    passages = [tidy(ledger.evidence[id]["text"]) for id in finding["evidence"]]
    sentences = (text[start:end] for text in passages for start, end in sentence_spans(text))
    openings = accumulate(sentences, "{} {}".format)
    return next((text for text in openings if holds_key(text, question) and text[-1] != ":"), None)


def _search_for(spec: ToolSpec) -> ToolCall:
    arguments = {"description": topic_of(spec), VIRTUAL: spec["name"]}
    return ToolCall(id="", name=TOOL_RAG, arguments=arguments)


def _subjects(calls: Sequence[ToolCall], specs: dict[str, ToolSpec], trace: Sequence[Entry]) -> str:
    values = (next(iter(call["arguments"].values()), call["name"]) for call in calls)
    named = " and ".join(dict.fromkeys(map(str, values)))
    is_first = all(call["name"] == TOOL_RAG for call in calls_in(trace))
    return named if is_first else f"{named} ({topic_of(specs[calls[0]['name']])})"


def _source(item: Evidence) -> str:
    if item["set_id"] is None:
        return f"The source ({item['source']})"
    return f"The label of {(item['drug'] or '').partition(' (')[0]}"
