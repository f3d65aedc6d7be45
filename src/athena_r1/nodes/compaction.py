"""A view of the trace that fits a model's context. The trace and its evidence stay whole.

Old results are shortened first; if that is not enough, old rounds are folded into a list of what
was looked up. Both marks move in strides, so that between strides a prompt only grows at its end
and a server's prefix cache stays valid.
"""

import json
from collections.abc import Mapping, Sequence

from athena_r1.core.ledger import results_in, weight
from athena_r1.core.records import ToolSpec, own_name
from athena_r1.core.trace import Entry, NoticeEntry, ResultEntry, as_shown
from athena_r1.nodes.results import describe
from athena_r1.nodes.state import Compaction

CHARACTERS_PER_TOKEN = 3.5
SHORTENED = "[Summarized Tool Output]:"
LONG_RESULT = 1000
_EXCERPT = 600
_TURN_MARKUP = 60
# Compaction starts above the first share of the room and goes on to the second.
_HIGH_WATER, _LOW_WATER = 0.7, 0.5
# Each stride costs the server's prefix cache, so a run that needs a second takes longer ones.
_LATER_LOW_WATER = 0.25


def room_in(max_token: int, offered: Sequence[ToolSpec]) -> int:
    """The characters that are left for the trace."""
    return int(max_token * CHARACTERS_PER_TOKEN) - len(json.dumps(list(offered)))


def moved(
    trace: Sequence[Entry], marks: Compaction, summaries: Mapping[str, str], room: int
) -> Compaction:
    """The marks for the next prompt: a stride further on, once the view is nearly full."""
    taken = size(view(trace, marks, summaries, room))
    if taken <= _HIGH_WATER * room:
        return marks
    stride = tighten(trace, marks, taken - int(_LOW_WATER * room))
    if not marks["shortened_before"]:
        return stride
    return _lengthen(trace, marks, stride, taken - int(_LATER_LOW_WATER * room))


def view(
    trace: Sequence[Entry], marks: Compaction, summaries: Mapping[str, str], room: int
) -> list[Entry]:
    """`room` is the characters that the view may take; a tenth of it goes to folded rounds."""
    folded = trace[: marks["folded_before"]]
    shown: list[Entry] = [entry for entry in folded if entry["kind"] in {"question", "note"}]
    if results := results_in(folded):
        shown.append(NoticeEntry(kind="notice", text=_progress(results, room // 10)))
    for index in range(len(folded), len(trace)):
        entry = trace[index]
        shown.append(_shorten(entry, summaries) if index < marks["shortened_before"] else entry)
    return shown


def size(entries: Sequence[Entry]) -> int:
    return sum(map(_size, entries))


def tighten(trace: Sequence[Entry], marks: Compaction, excess: int) -> Compaction:
    """Move the marks until `excess` characters are saved, or nothing is left to save.

    The latest round's results are shortened last, because the model has not read them yet.
    """
    starts = [i for i in range(marks["folded_before"], len(trace)) if trace[i]["kind"] == "thought"]
    latest = starts[-1] if starts else marks["folded_before"]
    shortened, folded = (
        max(marks["shortened_before"], marks["folded_before"]),
        marks["folded_before"],
    )

    def shorten_up_to(end: int) -> None:
        nonlocal shortened, excess
        while excess > 0 and shortened < end:
            excess -= _size(trace[shortened]) - _size(_shorten(trace[shortened], {}))
            shortened += 1

    shorten_up_to(latest)
    # A fold ends where a thought starts, so that no result loses its call.
    for start in starts[1:]:
        if excess <= 0:
            break
        excess -= sum(_size(_shorten(entry, {})) for entry in trace[folded:start])
        folded = start
    shorten_up_to(len(trace))
    return Compaction(shortened_before=shortened, folded_before=folded)


def _lengthen(
    trace: Sequence[Entry], before: Compaction, after: Compaction, excess: int
) -> Compaction:
    """Carry a stride on towards `excess`, by no harsher means than it needed anyway."""
    further = tighten(trace, before, excess)
    latest = max((i for i, entry in enumerate(trace) if entry["kind"] == "thought"), default=0)
    has_folded = after["folded_before"] > before["folded_before"]
    return Compaction(
        shortened_before=max(after["shortened_before"], min(further["shortened_before"], latest)),
        folded_before=(further if has_folded else after)["folded_before"],
    )


def _size(entry: Entry) -> int:
    if entry["kind"] == "thought":
        calls = sum(len(call["name"]) + len(str(call["arguments"])) for call in entry["calls"])
        return _TURN_MARKUP + max(len(entry["raw"]), len(entry["reasoning"]) + calls)
    if entry["kind"] == "question":
        return _TURN_MARKUP + len(as_shown(entry))
    return _TURN_MARKUP + len(entry["content"] if entry["kind"] == "result" else entry["text"])


def _shorten(entry: Entry, summaries: Mapping[str, str]) -> Entry:
    if entry["kind"] != "result" or len(entry["content"]) < LONG_RESULT:
        return entry
    summary = summaries.get(entry["call"]["id"]) or _excerpt(entry)
    return {**entry, "content": f"{SHORTENED} {summary}"}


def _excerpt(result: ResultEntry) -> str:
    if result["tools"]:
        return "; ".join(
            f"{spec['name']}({', '.join(spec['parameter'].get('properties', {}))})"
            for spec in result["tools"]
        )
    may_act = any(item.get("own") == "tool" for item in result["evidence"])
    again = "" if may_act else "; call again to read it"
    return f"{_best_passage(result, _EXCERPT)} (The rest is left out{again}.)"


def _best_passage(result: ResultEntry, limit: int) -> str:
    text = result["content"]
    if result["findings"]:
        by_id = {item["id"]: item for item in result["evidence"]}
        cited = [by_id[id] for id in max(result["findings"], key=weight)["evidence"]]
        source = own_name(cited[0]) or cited[0]["drug"]
        text = f"{source}: {' '.join(item['text'] for item in cited)}"
    # Cut between words: half a number would be another number.
    return text if len(text) <= limit else f"{text[:limit].rpartition(' ')[0]} […]"


def _progress(results: Sequence[ResultEntry], limit: int) -> str:
    """Calls and outcomes only. A notice speaks for the program, so no source's text enters it."""
    lines: list[str] = []
    for result in reversed(results):
        line = f"- {describe(result['call'])}: {result['status']}"
        limit -= len(line)
        if limit < 0:
            break
        lines.append(line)
    heading = (
        f"Earlier rounds were removed to save room. They made {len(results)} calls, the latest "
        "of which follow. Their evidence is kept; repeat a call to read its result again."
    )
    return "\n".join([heading, *reversed(lines)])
