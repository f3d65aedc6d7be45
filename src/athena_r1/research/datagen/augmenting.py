"""The published augmentations: rewritten tools, distractors, and a shuffled order."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from random import Random
from typing import Any

from athena_r1.core.records import ToolCall, ToolSpec
from athena_r1.core.trace import CONTROL_TOOLS, Entry, ResultEntry, ThoughtEntry
from athena_r1.nodes.offer import retrieved_tools
from athena_r1.nodes.retrieve import listing
from athena_r1.research.datagen.rewrites import Rewrite, Rewrites
from athena_r1.research.datagen.tracegen import thought_of

DISTRACTORS = 3

# A name that no sentence would hold as a plain word: it has an underscore or an inner capital.
_CODE_NAME = re.compile(r"\b(?=\w*(?:_|[a-z][A-Z]))\w+")
_ASSIGNED = re.compile(r"\b\w+(?==)")  # "call again with skip=10"


def distractors_for(
    trace: Sequence[Entry], offered: Sequence[ToolSpec], catalogue: Sequence[ToolSpec], rng: Random
) -> list[ToolSpec]:
    """None that the trace finds later, which would make its search pointless."""
    used = {spec["name"] for spec in (*offered, *retrieved_tools(trace))}
    others = [spec for spec in catalogue if spec["name"] not in used]
    return rng.sample(others, min(DISTRACTORS, len(others)))


def augmented(
    trace: Sequence[Entry], tools: Sequence[ToolSpec], rewrites: Rewrites, rng: Random
) -> tuple[list[Entry], list[ToolSpec]]:
    """The trace, and these tools together with all that it has found, in other words."""
    specs = list({spec["name"]: spec for spec in (*tools, *retrieved_tools(trace))}.values())
    renaming = _Renaming(specs, rewrites, rng)
    return [renaming.entry(entry) for entry in trace], renaming.shuffled(specs)


@dataclass(frozen=True)
class _Reworded:
    spec: ToolSpec
    arguments: dict[str, str]  # new names by the old


class _Renaming:
    """The graph knows its control tools by name, so they stay as they are."""

    def __init__(self, specs: Sequence[ToolSpec], rewrites: Rewrites, rng: Random) -> None:
        self._rng = rng
        self._tools: dict[str, _Reworded] = {}
        taken = {*CONTROL_TOOLS, *(spec["name"] for spec in specs)}
        for spec in specs:
            if spec["name"] in CONTROL_TOOLS:
                self._tools[spec["name"]] = _Reworded(spec, {})
            else:
                self._tools[spec["name"]] = tool = _mixed(spec, rewrites.of(spec), taken, rng)
                taken.add(tool.spec["name"])
        self._names = {name: tool.spec["name"] for name, tool in self._tools.items()}

    def shuffled(self, specs: Sequence[ToolSpec]) -> list[ToolSpec]:
        return self._rng.sample([self._tools[spec["name"]].spec for spec in specs], len(specs))

    def entry(self, entry: Entry) -> Entry:
        if entry["kind"] == "thought":
            return self._thought(entry)
        return self._result(entry) if entry["kind"] == "result" else entry

    def _thought(self, thought: ThoughtEntry) -> ThoughtEntry:
        names = dict(self._names)
        for call in thought["calls"]:
            names |= self._tools[call["name"]].arguments
        return thought_of(
            _swapped(_CODE_NAME, thought["reasoning"], names),
            list(map(self._call, thought["calls"])),
            thought["answer"] and _swapped(_CODE_NAME, thought["answer"], names),
        )

    def _result(self, result: ResultEntry) -> ResultEntry:
        found = self.shuffled(result["tools"])
        content = _swapped(_CODE_NAME, result["content"], self._names)
        content = _swapped(_ASSIGNED, content, self._tools[result["call"]["name"]].arguments)
        return {
            **result,
            "call": self._call(result["call"]),
            "tools": found,
            "content": listing(found) if found else content,
        }

    def _call(self, call: ToolCall) -> ToolCall:
        tool = self._tools[call["name"]]
        arguments = {tool.arguments.get(name, name): v for name, v in call["arguments"].items()}
        return {**call, "name": tool.spec["name"], "arguments": arguments}


def _mixed(
    spec: ToolSpec, rewrites: Sequence[Rewrite], taken: Collection[str], rng: Random
) -> _Reworded:
    """Each part comes from a rewrite of its own. A name that is taken is left as it was."""
    old = spec["parameter"].get("properties", {})
    names: dict[str, str] = {}
    for name in old:
        new = rng.choice(rewrites).arguments[name].name
        names[name] = name if new in old or new in names.values() else new
    properties = {}
    for name, schema in old.items():
        text = _swapped(_CODE_NAME, rng.choice(rewrites).arguments[name].description, names)
        properties[names[name]] = {**schema, "description": text} if text else schema
    name = rng.choice(rewrites).name
    reworded = ToolSpec(
        name=spec["name"] if name in taken else name,
        description=_swapped(_CODE_NAME, rng.choice(rewrites).description, names),
        parameter={**_requiring(spec["parameter"], names), "properties": properties},
    )
    return _Reworded(reworded, names)


def _requiring(schema: Mapping[str, Any], names: Mapping[str, str]) -> dict[str, Any]:
    renamed = dict(schema)
    if "required" in schema:
        renamed["required"] = [names.get(name, name) for name in schema["required"]]
    for choice in schema.keys() & {"oneOf", "anyOf"}:
        renamed[choice] = [_requiring(one, names) for one in schema[choice]]
    return renamed


def _swapped(pattern: re.Pattern[str], text: str, names: Mapping[str, str]) -> str:
    return pattern.sub(lambda found: names.get(found[0], found[0]), text)
