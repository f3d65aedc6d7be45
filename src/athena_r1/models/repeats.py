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
        self._urls: dict[str, str] = {}  # the latest label of each product
        self._sections: set[tuple[str, str]] = set()
        self._results: set[str] = set()

    def rest_of(self, result: ResultEntry) -> str:
        if result["tools"] and result["content"].startswith("[\n"):
            return json.dumps(list(map(self._spec, result["tools"])), indent=1)  # as published
        return self._reading(result)

    def _spec(self, spec: ToolSpec) -> ToolSpec:
        """Every argument keeps its name, its type and its choices."""
        if not (properties := spec["parameter"].get("properties")):
            return spec
        brief = {name: self._argument(name, schema) for name, schema in properties.items()}
        return {**spec, "parameter": {**spec["parameter"], "properties": brief}}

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
            return content
        return "\n\n".join([opening.replace(cited[0], f"{product}: same label."), *brief])

    def _section(self, url: str, section: str) -> str:
        title, _, text = section.partition("\n")
        if (url, section) in self._sections and len(text) > len(_SHOWN):
            return f"{title}\n{_SHOWN}"
        self._sections.add((url, section))
        return section
