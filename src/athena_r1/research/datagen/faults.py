"""What can be wrong with a trace, by rule. TraceGen's filters and the rewards both read these."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from rapidfuzz import fuzz

from athena_r1.core.ledger import results_in
from athena_r1.core.records import Evidence, ToolCall
from athena_r1.core.trace import CONTROL_TOOLS, TOOL_RAG, Entry, ThoughtEntry
from athena_r1.research.words import spaced, words

SIMILAR = 90  # of 100: the likeness of two thoughts from which one repeats the other

_PLACEHOLDER = re.compile(
    r"<[^<>]*>|\{[^{}]*\}|\[[^\[\]]*\]|\W*|x+|n/?a|none|null|unknown|tbd|string|placeholder"
    r"|(?:the|your|insert)?[ _]?(?:drug|disease|target|gene)(?:[ _]?(?:name|id))?",
    re.IGNORECASE,
)
# Arguments that name a thing. The others are words to search for, choices and numbers.
_NAMING = re.compile(
    r"(?i:^(?:drug|disease|target|entity)_?names?$|^medicinalproducts?$|^(?:pmc?id|gene_symbol)$)"
    r"|(?i:(?:^|_)ids?(?:_|$))|[a-z]Ids?$"
)
_IDENTIFIER = re.compile(r"[A-Za-z]{2,}[:_]?\d{4,}")
_SHORTEST_CONTENT_WORD = 4


class Grounding(NamedTuple):
    call: ToolCall
    value: str
    grounded: bool


def thoughts_in(trace: Sequence[Entry]) -> list[ThoughtEntry]:
    return [entry for entry in trace if entry["kind"] == "thought"]


def calls_in(trace: Sequence[Entry]) -> list[ToolCall]:
    return [call for thought in thoughts_in(trace) for call in thought["calls"]]


def final_answer(trace: Sequence[Entry]) -> str | None:
    return next((thought["answer"] for thought in reversed(thoughts_in(trace))), None)


def invalid_calls(trace: Sequence[Entry], offered: Collection[str] = ()) -> list[ToolCall]:
    """Calls that were refused, or whose tool was neither offered nor found in an earlier round."""
    known, invalid = {TOOL_RAG, *offered}, []
    at_hand = set(known)
    for entry in trace:
        if entry["kind"] == "thought":
            at_hand = set(known)
        elif entry["kind"] == "result":
            known.update(spec["name"] for spec in entry["tools"])
            if entry["status"] == "bad_arguments" or entry["call"]["name"] not in at_hand:
                invalid.append(entry["call"])
    return invalid


def unreadable_replies(trace: Sequence[Entry]) -> int:
    """Replies that held neither a call that could be read nor an answer."""
    return sum(not (thought["calls"] or thought["answer"]) for thought in thoughts_in(trace))


def groundings(trace: Sequence[Entry]) -> list[Grounding]:
    """Each name, id or placeholder given to a tool, and whether the model had been shown it."""
    return [
        grounding
        for index, entry in enumerate(trace)
        if entry["kind"] == "thought"
        for call in entry["calls"]
        for grounding in groundings_of(call, trace[:index])
    ]


def groundings_of(call: ToolCall, before: Sequence[Entry]) -> list[Grounding]:
    if call["name"] in CONTROL_TOOLS:
        return []
    seen = spaced(told_in(before))
    found = []
    for name, value in _texts(call["arguments"]):
        if _NAMING.search(name) or _IDENTIFIER.fullmatch(value):
            is_real = not _PLACEHOLDER.fullmatch(value.strip())
            found.append(Grounding(call, value, is_real and spaced(value) in seen))
        elif value.startswith(("<", "{", "[")) and _PLACEHOLDER.fullmatch(value):
            found.append(Grounding(call, value, False))
    return found


def ungrounded_arguments(trace: Sequence[Entry]) -> list[str]:
    return [grounding.value for grounding in groundings(trace) if not grounding.grounded]


def told_in(trace: Sequence[Entry]) -> str:
    """What the user and the sources said. A refusal or a miss only echoes the model's own words,
    and a tool's description holds examples."""
    texts = []
    for entry in trace:
        if entry["kind"] == "question" or entry["kind"] == "note":
            texts.append(entry["text"])
        elif entry["kind"] == "result" and entry["evidence"]:
            texts.append(entry["content"])
    return "\n".join(texts)


def repeated_calls(trace: Sequence[Entry]) -> list[ToolCall]:
    """Case, spacing and the order of arguments do not make a call new."""
    seen, repeated = set(), []
    for call in calls_in(trace):
        arguments = sorted((name, spaced(str(value))) for name, value in call["arguments"].items())
        if (signature := (call["name"], *arguments)) in seen:
            repeated.append(call)
        seen.add(signature)
    return repeated


def similar_thoughts(trace: Sequence[Entry]) -> list[str]:
    """The thoughts that all but repeat an earlier one."""
    said = [thought["reasoning"] for thought in thoughts_in(trace) if thought["reasoning"].strip()]
    plain = list(map(spaced, said))
    return [
        text
        for index, text in enumerate(said)
        if any(fuzz.ratio(plain[index], other, score_cutoff=SIMILAR) for other in plain[:index])
    ]


def evidence_before_answer(trace: Sequence[Entry]) -> list[Evidence]:
    """What sources returned, each passage once. A calculation reads no source."""
    if final_answer(trace) is None:
        return []
    items = (item for result in results_in(trace) for item in result["evidence"])
    return list({item["id"]: item for item in items if item["source"] != "calculator"}.values())


def evidence_share(trace: Sequence[Entry]) -> float:
    """Of the content words that the answer adds to the question's, those that a source gave."""
    read = {word for item in evidence_before_answer(trace) for word in words(item["text"])}
    asked = {word for e in trace if e["kind"] == "question" for word in words(e["text"])}
    added = {
        word
        for word in words(final_answer(trace) or "")
        if (len(word) >= _SHORTEST_CONTENT_WORD or word[0].isdigit())
        and (word in read or word not in asked)
    }
    return len(added & read) / len(added) if added else 0


def _texts(value: Any, name: str = "") -> Iterator[tuple[str, str]]:
    if isinstance(value, str):
        yield name, value
    elif isinstance(value, Mapping):
        for key, member in value.items():
            yield from _texts(member, key)
    elif isinstance(value, list):
        for member in value:
            yield from _texts(member, name)
