"""Turn what a tool of the user's returned into evidence that fits, or into a gap."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from textwrap import shorten
from typing import Any

from langchain_core.messages import ToolMessage
from langchain_core.messages.tool import ToolOutputMixin
from pydantic_core import to_jsonable_python

from athena_r1.core.records import (
    Extract,
    Gap,
    ToolCall,
    ToolResult,
    nothing,
    own_evidence,
    tool_result,
)
from athena_r1.tools.universe.environment import redact

LONGEST_RESULT = 200_000  # characters, where `result_budget` sets no limit
_LEAST_ROOM = 200
_MOST_CARRIED, _LONGEST_CARRIED = 8, 100  # fields that are repeated with each row, and their length
_SCORE = 0.6  # below the passages that decide a question
_NO_DATA: tuple[Any, ...] = (None, "", [], {})
_BLOCKS = ("text", "image", "image_url", "audio", "video", "file")
# How tools that catch their errors report them.
_AN_ERROR = re.compile(
    r"\s*(?:(?i:\w*(?:error|exception))(?:[:(]| \w+ing\b)|Traceback \("
    r"|(?i:an? (?:\w+ )?error (?:has )?occurred|HTTP (?!404)[45]\d\d\b"
    r"|(?:failed|unable|could not)(?: to)? (?:connect|reach|fetch|retrieve|query|authenticate)\b"
    r"|(?:request|connection|query|look-?up) (?:failed|refused|timed out)))"
)
_NOT_FOUND = 404  # an answer, which is passed on as data
_UNPRINTABLE = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\u202a-\u202e\u2066-\u2069]")


def failed(call: ToolCall, *reasons: str) -> ToolResult:
    return nothing("unavailable", " ".join(filter(None, [f"{_named(call)} failed.", *reasons])))


def result_of(call: ToolCall, returned: object, budget: int) -> ToolResult:
    if isinstance(returned, ToolOutputMixin) and not isinstance(returned, ToolMessage):
        return failed(call, f"It returned a {type(returned).__name__}, which is not applied here.")
    parts, has_media = _parts(returned)
    if _is_an_error(returned) or any(map(_is_an_error, parts)):
        return failed(call, "It reported an error.")
    room = max(budget, _LEAST_ROOM) if budget else LONGEST_RESULT
    shown, is_cut = _fitting(map(_clean, _records(parts)), room)
    unread = [
        *["returned a picture or file, which was not read"] * has_media,
        *[f"returned more than {room:,} characters, and the rest was not read"] * is_cut,
    ]
    gaps = [Gap(what=f"{_named(call)} {words}.", why="not_checked") for words in unread]
    if shown:
        return _data_result(call, shown, gaps)
    if gaps:
        return tool_result("unavailable", f"not_checked: {gaps[0]['what']}", gaps=gaps)
    return nothing("not_found", f"{_named(call)} ran, and returned nothing.")


def _data_result(call: ToolCall, records: list[str], gaps: list[Gap]) -> ToolResult:
    name, asked = call["name"], _arguments(call)
    items = [own_evidence("tool", name, name, text, place=asked) for text in dict.fromkeys(records)]
    opening = f"Data from the user's own tool {name}, which is not a drug's label:"
    return tool_result(
        "ok",
        "\n".join([*(f"{gap['why']}: {gap['what']}" for gap in gaps), opening, *records]),
        evidence=items,
        findings=[
            Extract(evidence=[item["id"]], heading=asked, caption="", score=_SCORE, essential=False)
            for item in items
        ],
        gaps=gaps,
    )


def _parts(returned: Any) -> tuple[list[Any], bool]:
    """Its texts and data, and whether it holds something else as well."""
    content = returned.content if isinstance(returned, ToolMessage) else returned
    parts, has_media = [], False
    for part in content if isinstance(content, list) else [content]:
        if not (isinstance(part, dict) and part.get("type") in _BLOCKS):
            parts.append(_data(part))
        elif "text" in part:
            parts.append(_data(part["text"]))
        else:
            has_media = True
    # An artifact is not meant for a model, but an MCP server may give its data only there.
    if not parts and isinstance(returned, ToolMessage) and isinstance(returned.artifact, dict):
        parts = [returned.artifact.get("structured_content")]
    return parts, has_media


def _data(part: Any) -> Any:
    if not isinstance(part, str):
        return to_jsonable_python(part, fallback=str)
    if part.lstrip().startswith(("{", "[")) or part == "null":
        with suppress(ValueError, RecursionError):
            return json.loads(part)
    return part.strip()


def _is_an_error(part: Any) -> bool:
    if isinstance(part, dict):
        return _reports_an_error(part)
    if isinstance(part, str):
        return bool(_AN_ERROR.match(part[:200]))
    return isinstance(part, Exception) or (isinstance(part, ToolMessage) and part.status == "error")


def _reports_an_error(fields: dict[str, Any]) -> bool:
    if fields.get("resourceType") == "OperationOutcome":  # FHIR's
        issues = _objects(fields.get("issue"))
        return any(issue.get("severity") in ("error", "fatal") for issue in issues)
    # A bare number under "status" or "code" may be the record's own.
    code = fields.get("status_code", fields.get("statusCode"))
    return bool(
        any(fields.get(key) for key in ("error", "errors", "isError"))
        or fields.get("success") is False
        or str(fields.get("status")).lower() == "error"
        or (isinstance(code, int) and code >= 400 and code != _NOT_FOUND)
    )


def _records(data: Any) -> Iterator[str]:
    """Each is a passage of its own, so that none borrows another's drug or figure."""
    if isinstance(data, list):
        yield from (record for item in data for record in _records(item))
    elif isinstance(data, dict) and list(data) == ["result"]:  # how MCP wraps what is no object
        yield from _records(data["result"])
    elif isinstance(data, dict) and data:
        yield from map(_json, _rows(data))
    elif data not in _NO_DATA:
        yield data if isinstance(data, str) else _json(data)


def _rows(fields: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """One for each object inside it, with the short fields that say whose it is."""
    nested = {key: rows for key, value in fields.items() if (rows := _objects(value))}
    rest = {key: value for key, value in fields.items() if key not in nested}
    short = (field for field in rest.items() if len(_json(field)) <= _LONGEST_CARRIED)
    carried = dict(islice(short, _MOST_CARRIED))
    if not nested or len(carried) < len(rest):
        yield rest
    yield from ({**carried, key: row} for key, rows in nested.items() for row in rows)


def _objects(value: Any) -> list[dict[str, Any]]:
    items = value if isinstance(value, list) else [value]
    return items if all(isinstance(item, dict) for item in items) else []


def _fitting(records: Iterable[str], room: int) -> tuple[list[str], bool]:
    """Whole ones. Only the first is cut, between words: half a number would be another number."""
    shown: list[str] = []
    for record in records:
        if len(record) > room:
            return shown or [f"{record[:room].rpartition(' ')[0]} […]"], True
        shown.append(record)
        room -= len(record) + 1
    return shown, False


def _named(call: ToolCall) -> str:
    return f"Your tool {call['name']}({_arguments(call)})"


def _arguments(call: ToolCall) -> str:
    given = ", ".join(f"{name}: {_json(value)}" for name, value in call["arguments"].items())
    return shorten(_clean(given), 120, placeholder=" …")


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, default=str)


def _clean(text: str) -> str:
    return redact(_UNPRINTABLE.sub("", text), ())
