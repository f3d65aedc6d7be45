"""Finds, by really making them, the calls that return what a question was written from."""

import re
from collections.abc import Collection, Iterator, Sequence
from typing import Any

from athena_r1.core.records import Evidence, ToolCall
from athena_r1.research.questions.draft import Source
from athena_r1.research.stage import RejectedError
from athena_r1.tools.context import CallContext
from athena_r1.tools.toolbox import Toolbox

_SEARCH = "FDA_get_drug_names_by_indication"
_MOST_PAGES = 3
_READ_ON = re.compile(r"skip=(\d+)")

Call = tuple[str, dict[str, Any]]


def evidence_of(source: Source) -> str:
    return source.passage.evidence(source.drug.label, "")["id"]


def reading_calls(toolbox: Toolbox, sources: Sequence[Source], question: str) -> list[Call]:
    wanted: dict[tuple[str, str], set[str]] = {}
    for source in sources:
        place = _tool_for(toolbox, source.field), source.drug.name
        wanted.setdefault(place, set()).add(evidence_of(source))
    return [
        call
        for (tool, name), ids in wanted.items()
        for call in calls_returning(toolbox, tool, name, ids, question)
    ]


def calls_returning(
    toolbox: Toolbox, tool: str, drug: str, ids: Collection[str], question: str
) -> list[Call]:
    calls, missing = [], set(ids)
    for call, evidence in _pages(toolbox, (tool, {"drug_name": drug}), question):
        if shown := missing & {item["id"] for item in evidence}:
            calls.append(call)
            missing -= shown
        if not missing:
            return calls
    raise RejectedError("the tool does not return the passage")


def search_call(toolbox: Toolbox, condition: str, name: str, question: str) -> Call:
    """`name` is the product's, as evidence gives it."""
    for call, evidence in _pages(toolbox, (_SEARCH, {"indication": condition}), question):
        if any(item["drug"] == name for item in evidence):
            return call
    raise RejectedError("the search does not return the drug")


def numbered(calls: Sequence[Call]) -> list[ToolCall]:
    return [
        ToolCall(id=str(number), name=name, arguments=arguments)
        for number, (name, arguments) in enumerate(calls, 1)
    ]


def _tool_for(toolbox: Toolbox, field: str) -> str:
    """The one that returns least besides."""
    tools = [
        tool
        for tool in toolbox.catalogue
        if field in tool.returned_fields and "drug_name" in tool.searched_fields
    ]
    if not tools:
        raise RejectedError("no tool reads the section")
    return min(tools, key=lambda tool: len(tool.returned_fields)).name


def _pages(toolbox: Toolbox, call: Call, question: str) -> Iterator[tuple[Call, list[Evidence]]]:
    """As the agent would read on. The question ranks the passages, as it does in a run."""
    name, arguments = call
    for _ in range(_MOST_PAGES):
        result = toolbox.run(name, arguments, CallContext(question))
        yield (name, arguments), result["evidence"]
        if not (skips := _READ_ON.findall(result["content"])):
            return
        arguments = {**arguments, "skip": int(skips[-1])}
