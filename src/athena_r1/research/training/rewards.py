"""The six rewards. Each is a pure function from an attempt to a number from 0 to 1.

Faults halve a reward, and are never a share of the calls, so that padding cannot dilute them.
"""

from collections.abc import Callable, Iterator

from athena_r1.core.trace import Entry, ResultEntry
from athena_r1.models.markup import FINAL_ANSWER
from athena_r1.models.options import read_option
from athena_r1.research.datagen import faults
from athena_r1.research.datagen.keys import matches_key
from athena_r1.research.training.attempts import Attempt, shows_options
from athena_r1.research.words import words

_PER_FAULT = 0.5
# A search for the tool, the call itself, and one second try.
_CALLS_PER_LOOKUP = 3
# The different words of one long passage. An answer that copies twice as many earns nothing.
_WORDS_PER_LOOKUP = 60
_SHORT_WORD = 3


def correctness(attempt: Attempt) -> float:
    """The answer names the one right letter, or gives the key and no wrong option."""
    question, answer = attempt.question, attempt.answer
    if answer is None:
        return 0
    if shows_options(question) and (letter := read_option(answer, question.options)):
        return float(letter == question.correct_answer)
    if not matches_key(answer, question):
        return 0
    # Pasting all that was read is the open question's way of naming every option.
    read = {word for result in attempt.lookups for word in words(result["content"])}
    copied = {w for w in read & set(words(answer)) if len(w) > _SHORT_WORD or w.isdigit()}
    allowed = _WORDS_PER_LOOKUP * _lookups_needed(attempt)
    return max(0, min(1, 2 - len(copied) / allowed))


def well_formed(attempt: Attempt) -> float:
    """Closed thinking, readable and valid calls, and one marked answer."""
    if attempt.answer is None:
        return 0
    replies = [thought["raw"] for thought in faults.thoughts_in(attempt.trace)]
    unbalanced = sum(
        r.count("<think>") > r.count("</think>") or r.count("</think>") > 1 for r in replies
    )
    unmarked = replies[-1].count(FINAL_ANSWER) != 1
    return _PER_FAULT ** (attempt.invalid + unbalanced + unmarked)


def evidence(attempt: Attempt) -> float:
    """How far the answer's words come from what was read, if that was about the drugs asked of."""
    if attempt.answer is None or not any(map(attempt.concerns_the_question, attempt.lookups)):
        return 0
    return faults.evidence_share(attempt.trace)


def multi_step(attempt: Attempt) -> float:
    """Rounds that brought new evidence, or a tool that gave some, up to the question's need."""
    if attempt.answer is None:
        return 0
    needed = 1 + (_lookups_needed(attempt) if attempt.question.kind == "chain" else 1)
    fruitful = {result["call"]["name"] for result in attempt.lookups if result["evidence"]}
    productive = {
        round
        for round, result, new in _news(attempt.trace)
        if (new & fruitful if result["tools"] else new)
    }
    return min(len(productive), needed) / needed


def grounding(attempt: Attempt) -> float:
    """Names and ids given to tools had been seen in the question or in a result."""
    if not attempt.readings:
        return 0
    return _PER_FAULT ** len(faults.ungrounded_arguments(attempt.trace))


def non_redundancy(attempt: Attempt) -> float:
    """No call or thought is made twice, or for nothing new, or far beyond the question's need."""
    if not attempt.readings:
        return 0
    trace = attempt.trace
    idle = {r["call"]["id"] for _, r, new in _news(trace) if r["status"] == "ok" and not new}
    idle |= {call["id"] for call in faults.repeated_calls(trace)}
    allowed = _CALLS_PER_LOOKUP * _lookups_needed(attempt)
    surplus = max(0, len(faults.calls_in(trace)) - allowed)
    return _PER_FAULT ** (max(len(idle), surplus) + len(faults.similar_thoughts(trace)))


# By their names in a recipe.
REWARDS: dict[str, Callable[[Attempt], float]] = {
    "correctness": correctness,
    "format": well_formed,
    "evidence": evidence,
    "multi_step": multi_step,
    "grounding": grounding,
    "non_redundancy": non_redundancy,
}


def _lookups_needed(attempt: Attempt) -> int:
    return max(1, len(attempt.question.reference_calls))


def _news(trace: list[Entry]) -> Iterator[tuple[int, ResultEntry, set[str]]]:
    """Each result with its round, and the passages and tools that it was the first to bring."""
    seen: set[str] = set()
    round = 0
    for entry in trace:
        round += entry["kind"] == "thought"
        if entry["kind"] == "result":
            brought = {item["id"] for item in entry["evidence"]}
            brought |= {spec["name"] for spec in entry["tools"]}
            yield round, entry, brought - seen
            seen |= brought
