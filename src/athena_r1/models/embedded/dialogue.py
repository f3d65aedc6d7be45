"""A trace as a short dialogue of plain turns, which any model's chat template can render.

Until the clinician next speaks it only grows at its end, so the model reads each part once.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from athena_r1.core.ledger import Ledger, fresh_results, latest_turn, results_in
from athena_r1.core.records import ToolSpec
from athena_r1.core.trace import CONTROL_TOOLS, TOOL_RAG, Entry, ResultEntry, Turn, as_shown
from athena_r1.models.embedded.excerpts import Excerpt, cut, for_the_case, of_own_calls
from athena_r1.models.embedded.moves import Moves, arguments_of
from athena_r1.models.markup import defuse
from athena_r1.models.quotes.case import Case
from athena_r1.models.reasoner import Situation
from athena_r1.models.wording import prompt_file

MOST_SEARCHES, MOST_CALLS = 2, 3
_SENTENCES, _SENTENCES_OF_A_REVIEW = 2, 4
_NOTICE, _GAP, _PURPOSE = 900, 200, 160  # characters


@dataclass
class Dialogue:
    read: Sequence[ResultEntry]  # before the model's first thought
    turns: list[Turn] = field(default_factory=list)
    excerpts: list[Excerpt] = field(default_factory=list)  # numbered from 1
    own: list[ResultEntry] = field(default_factory=list)  # of the model's own calls
    moves: Moves = field(default_factory=Moves)
    was_sent_back: bool = False

    @classmethod
    def of(cls, situation: Situation, case: Case, question_prompt: str | None) -> "Dialogue":
        before, rounds = _split(situation.trace)
        fresh = fresh_results(before)
        # A run that is stopped before it can read again for a note has only the earlier passages.
        has_reread = any(result["findings"] for result in fresh)
        dialogue = cls(fresh if has_reread else results_in(latest_turn(before)))
        blocks = [
            dialogue._numbered(for_the_case(case, dialogue.read)),
            "" if dialogue.excerpts else _gaps(dialogue.read),  # beside passages, it copies them
            *_told(before, question_prompt if situation.wrap_prompt else None),
        ]
        dialogue._ask(blocks, situation, case, ())
        for thought, *following in rounds:
            assert thought["kind"] == "thought"
            dialogue.turns.append({"role": "assistant", "content": defuse(thought["raw"])})
            blocks = [*dialogue._heard(following), f"Question: {case.asked.text}"]
            found = [spec for result in results_in(following) for spec in result["tools"]]
            dialogue.was_sent_back = thought["answer"] is not None
            dialogue._ask(blocks, situation, case, found)
        return dialogue

    def _heard(self, entries: Sequence[Entry]) -> Iterator[str]:
        results = results_in(entries)
        self.own += results
        yield self._numbered(of_own_calls(results, self.excerpts))
        for entry in entries:
            if entry["kind"] == "notice":
                yield cut(entry["text"], _NOTICE)
            elif entry["kind"] == "result" and not (entry["evidence"] or entry["tools"]):
                yield _quoted([cut(entry["content"], _GAP)])

    def _ask(
        self, blocks: Sequence[str], situation: Situation, case: Case, found: Sequence[ToolSpec]
    ) -> None:
        self.moves = self._moves(situation, case, found)
        parts = [*blocks, *_instructions(self.moves, case, again=self.was_sent_back)]
        self.turns.append({"role": "user", "content": defuse("\n\n".join(filter(None, parts)))})

    def _moves(self, situation: Situation, case: Case, found: Sequence[ToolSpec]) -> Moves:
        """With nothing to cite it must look, and after a search it must call."""
        sentences = _SENTENCES_OF_A_REVIEW if case.is_review else _SENTENCES
        if not situation.offered:  # it is being measured without tools
            return Moves(sentences)
        answer = Moves(sentences if self.excerpts else 0, len(self.excerpts))
        names = [result["call"]["name"] for result in self.own]
        searches = names.count(TOOL_RAG)
        if situation.must_answer or len(names) - searches >= MOST_CALLS:
            return answer
        if found:
            return Moves(tools=found)
        may_search = any(spec["name"] == TOOL_RAG for spec in situation.offered)
        if not may_search and not self.excerpts:
            return Moves(tools=[s for s in situation.offered if s["name"] not in CONTROL_TOOLS])
        may_search &= searches < MOST_SEARCHES
        own = [spec for spec in situation.own if spec["name"] not in names]
        return replace(answer, may_search=may_search, tools=own)

    def _numbered(self, excerpts: Sequence[Excerpt]) -> str:
        lines, source = [], None
        for excerpt in excerpts:
            self.excerpts.append(excerpt)
            if excerpt.source != source:
                source = excerpt.source
                lines.append(f"From {source}")
            lines += [f"[{len(self.excerpts)}] {excerpt.title}".strip(), _quoted(excerpt.lines)]
        return "\n".join(lines)


def _split(trace: Sequence[Entry]) -> tuple[Sequence[Entry], list[list[Entry]]]:
    """All up to the model's first thought on the clinician's latest words, and its rounds since."""
    told = max(n for n, entry in enumerate(trace) if entry["kind"] in {"question", "note"})
    starts = [
        n
        for n, entry in enumerate(trace[told:], told)
        if entry["kind"] == "thought" and not entry.get("by_code")
    ]
    ends = [*starts[1:], len(trace)]
    rounds = [list(trace[start:end]) for start, end in zip(starts, ends, strict=False)]
    return trace[: starts[0] if starts else len(trace)], rounds


def _told(trace: Sequence[Entry], question_prompt: str | None) -> Iterator[str]:
    """Earlier answers are left out, since their passages are."""
    latest = len(trace) - len(latest_turn(trace))
    for n, entry in enumerate(trace):
        if entry["kind"] == "question" and n == latest:
            yield (question_prompt or "Question: {question}").replace("{question}", as_shown(entry))
        elif entry["kind"] == "question":
            yield f"Earlier question: {as_shown(entry)}"
        elif entry["kind"] == "note":
            yield f"The clinician {'added' if n < latest else 'now adds'}: {entry['text']}"


def _gaps(results: Sequence[ResultEntry]) -> str:
    gaps = [gap for gap in Ledger.of(results).gaps if gap["why"] in {"not_found", "unavailable"}]
    lines = [cut(gap["what"], _GAP) for gap in gaps[:3]]
    return f"Could not be read, which does not mean safe:\n{_quoted(lines)}" if lines else ""


def _instructions(moves: Moves, case: Case, *, again: bool) -> Iterator[str]:
    """They stand last, where a small model heeds them."""
    if moves.tools:
        yield "\n".join(["Tools:", *map(_tool_line, moves.tools)])
        if not (moves.sentences or moves.may_search):
            yield prompt_file("embedded_call")
            return
        yield prompt_file("embedded_own")
    if not moves.sentences:
        yield prompt_file("embedded_search")
    elif moves.passages and again:
        yield prompt_file("embedded_again")
    elif moves.passages:
        # Reminded here that it may search, it always does.
        yield prompt_file("embedded_review" if case.is_review else "embedded_answer")


def _tool_line(spec: ToolSpec) -> str:
    purpose = cut(spec["description"].partition(". ")[0], _PURPOSE)
    return f"- {spec['name']}({', '.join(arguments_of(spec))}): {purpose}"


def _quoted(lines: Sequence[str]) -> str:
    """No line of a source can open as the question or a note does."""
    return "\n".join(f"> {part}" for line in lines for part in line.splitlines())
