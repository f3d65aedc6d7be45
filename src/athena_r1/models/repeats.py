"""What a prompt has said already is not said again.

A result is changed only by what stands before it, so a prompt still grows at its end alone. The
trace is the compacted one, so nothing points to text that has been shortened away.
"""

import json
import re
from collections.abc import Sequence
from typing import Any

from athena_r1.core.records import ToolSpec
from athena_r1.core.trace import Entry, ResultEntry

_CITATION = re.compile(r"^(?P<product>.+): label(?: of \S+)?, (?P<url>\S+)$", re.MULTILINE)
_SHOWN = "(As shown above for this label.)"
_PAGING = frozenset({"limit", "skip"})  # a result that has more says how to read on
_SAID_ONCE = frozenset({"description", "minimum", "maximum", "minLength", "maxLength"})


def without_repeats(trace: Sequence[Entry]) -> list[Entry]:
    said = _Said()
    return [
        {**entry, "content": said.rest_of(entry)} if entry["kind"] == "result" else entry
        for entry in trace
    ]


class _Said:
    def __init__(self) -> None:
        self._arguments: dict[str, Any] = {}  # the latest schema under each name
        self._paging: list[tuple[str, Any]] = []
        self._remarks: set[str] = set()  # what descriptions said after their first sentence
        self._urls: dict[str, str] = {}  # the latest label of each product
        self._sections: set[tuple[str, str]] = set()
        self._results: set[str] = set()

    def rest_of(self, result: ResultEntry) -> str:
        if result["tools"] and result["content"].startswith("[\n"):
            return json.dumps(list(map(self._spec, result["tools"])), indent=1)  # as published
        return self._reading(result)

    def _spec(self, spec: ToolSpec) -> ToolSpec:
        """Every argument but those for paging keeps its name, its type and its choices."""
        spec = {**spec, "description": self._description(spec["description"])}
        if not (properties := spec["parameter"].get("properties")):
            return spec
        required = spec["parameter"].get("required", ())
        brief = {
            name: self._argument(name, schema)
            for name, schema in properties.items()
            if name in required or (name, schema) not in self._paging
        }
        self._paging += [(name, properties[name]) for name in _PAGING.intersection(brief)]
        return {**spec, "parameter": {**spec["parameter"], "properties": brief}}

    def _description(self, description: str) -> str:
        purpose, _, remark = description.partition(". ")
        if remark and remark in self._remarks:
            return f"{purpose}."
        self._remarks.add(remark)
        return description

    def _argument(self, name: str, schema: Any) -> Any:
        if self._arguments.get(name) == schema and isinstance(schema, dict):
            return {key: value for key, value in schema.items() if key not in _SAID_ONCE}
        self._arguments[name] = schema
        return schema

    def _reading(self, result: ResultEntry) -> str:
        """A call that is made again is answered in full, since the model wants to read it."""
        content = result["content"]
        opening, *sections = content.split("\n\n")
        cited = _CITATION.search(opening)
        if not cited or not any(item["url"] == cited["url"] for item in result["evidence"]):
            return content
        product, url = cited.groups()
        is_known = self._urls.get(product) == url and content not in self._results
        self._urls[product] = url
        self._results.add(content)
        brief = [self._section(url, section) for section in sections]
        if not is_known:
            return _nested(content)
        opening = opening.replace(cited[0], f"{product}: same label.")
        return _nested("\n\n".join([opening, *brief]))

    def _section(self, url: str, section: str) -> str:
        title, _, text = section.partition("\n")
        if (url, section) in self._sections and len(text) > len(_SHOWN):
            return f"{title}\n{_SHOWN}"
        self._sections.add((url, section))
        return section


def _nested(content: str) -> str:
    """After "### A" or "### A > B", "### A > C" becomes "#### C"."""
    lines, above = [], ""
    for line in content.split("\n"):
        parent, _, child = line.partition(" > ")
        lines.append(f"#### {child}" if child and above and parent == above else line)
        if line.startswith("#"):
            above = parent if line.startswith("### ") else ""
    return "\n".join(lines)
