"""What a small model may write next, as a grammar, and what it has written, as data."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from athena_r1.core.records import ToolSpec

SEARCH, CALL = "Search: ", "Call: "

_PAGING = frozenset({"limit", "skip", "offset"})
# Left free, a small model can write spaces, words or items until the token limit.
_SPACING = {"whitespace_flexible": False, "item_separator": ", ", "key_separator": ": "}
_BOUNDS = {"maxLength": 100, "maxItems": 6, "minimum": -(10**6), "maximum": 10**6}
_CITATION = re.compile(r"\s*\[(\d+)\]\Z")
# llguidance's Lark. A sentence ends at a full stop that a space follows, and holds no markup.
# Without bars and bullets, a table's row has to be put into words.
_TERMINALS = r"""
SENTENCE: /[^\s<\[{|•]([^.\n<\[|•]|<[ =0-9]|\.[^ \n\[<|•])*/
NEED: /[a-zA-Z][a-zA-Z0-9 ,'-]{2,120}/
"""
_NO_MOVE = f"~/({SEARCH.strip()}|{CALL.strip()})(?s:.*)/"


@dataclass(frozen=True)
class Moves:
    sentences: int = 0  # of an answer; 0 if it may not answer yet
    passages: int = 0  # of which an answer must cite one
    may_search: bool = False
    tools: Sequence[ToolSpec] = ()

    def __bool__(self) -> bool:
        return bool(self.sentences or self.may_search or self.tools)

    def grammar(self) -> str:
        numbers = " | ".join(f'"{number}"' for number in range(1, self.passages + 1))
        text = f'(SENTENCE (". " SENTENCE){{0,{self.sentences - 1}}} ".") & {_NO_MOVE}'
        cited = f' "[" ({numbers}) "]"' if numbers else ""
        calls = {"x-guidance": _SPACING, "anyOf": [_call_schema(spec) for spec in self.tools]}
        rules = {
            "answer": self.sentences and f'ANSWER{cited}\nANSWER: ({text}) " "?',
            "search": self.may_search and f'SEARCH\nSEARCH: "{SEARCH}" NEED',
            "call": self.tools and f'"{CALL}" %json {json.dumps(calls)}',
        }
        allowed = {name: rule for name, rule in rules.items() if rule}
        lines = (f"{name}: {rule}" for name, rule in allowed.items())
        return "\n".join(["%llguidance {}", f"start: {' | '.join(allowed)}", *lines, _TERMINALS])


def arguments_of(spec: ToolSpec) -> dict[str, Any]:
    properties = spec["parameter"].get("properties", {})
    required = spec["parameter"].get("required", ())
    return {k: v for k, v in properties.items() if k in required or k not in _PAGING}


def split_citation(answer: str) -> tuple[str, int | None]:
    cited = _CITATION.search(answer)
    return (answer[: cited.start()], int(cited[1])) if cited else (answer, None)


def _call_schema(spec: ToolSpec) -> dict[str, Any]:
    arguments = {name: _plain(schema) for name, schema in arguments_of(spec).items()}
    required = [name for name in spec["parameter"].get("required", ()) if name in arguments]
    members = {"name": {"const": spec["name"]}, "arguments": _object(arguments, required)}
    return _object(members, list(members))


def _object(properties: dict[str, Any], required: list[str]) -> dict[str, Any]:
    closed = {"required": required, "additionalProperties": False}
    return {"type": "object", "properties": properties, **closed}


def _plain(schema: Any) -> dict[str, Any]:
    """Types and choices alone, which a grammar can always express. The toolbox checks the rest."""
    if not isinstance(schema, dict):
        return {}
    plain = {key: schema[key] for key in ("type", "enum") if key in schema}
    plain |= {} if "enum" in schema else _BOUNDS
    return plain | ({"items": _plain(schema["items"])} if "items" in schema else {})
