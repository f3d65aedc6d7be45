"""Tell a failed lookup from an empty one, although ToolUniverse often gives both one shape."""

import re
from dataclasses import dataclass
from typing import Any, Literal

from athena_r1.tools.paper import JOINT_DISEASES
from athena_r1.tools.tool import Tool
from athena_r1.tools.universe.reply import Exchange, Outcome, Reply

_WORDING: dict[Outcome, str] = {
    "rate_limited": "is limiting requests{}. Try again later.",
    "rejected": "rejected the request{}.",
    "refused": "refused access{}. Check the key for it.",
    "failed": "failed{}.",
    "unreadable": "answered with something other than its data{}. Check its address.",
    "timed_out": "gave no answer in time{}. Try again, or raise tool_timeout.",
    "unreachable": "cannot be reached{}. Check the network.",
}
# Any other rejection means that the service has changed, which the caller cannot mend.
_FAULT_OF_ARGUMENTS = re.compile(
    r"Variable '\$\w+' (expected|(got|has) invalid) value|pagination error"
)
_CANNOT_TELL = "ToolUniverse does not say whether the service failed or had no match."
# Keys that say what was asked for, or how it is paged, and hold none of the answer.
_NAMING = frozenset({"id", "name", "approvedSymbol"})
_ENVELOPE = frozenset(
    {"status", "meta", "metadata", "query", "url", "limit", "offset", "page", "note", "warning"}
    | {"page_meta", "criticalValue", "earliestPubYear"}
)
_COUNTS = frozenset({"count", "filteredCount", "total", "returned", "truncated"})


@dataclass(frozen=True)
class Trouble:
    status: Literal["not_found", "silent", "unavailable", "bad_arguments"]
    reason: str


def failed_request(reply: Reply) -> Trouble | None:
    """The first request that we saw fail."""
    for exchange in reply.exchanges:
        if exchange["outcome"] in _WORDING:
            mendable = exchange["status"] == 422 or _FAULT_OF_ARGUMENTS.search(exchange["detail"])
            return Trouble("bad_arguments" if mendable else "unavailable", _describe(exchange))
    return None


def why_no_answer(tool: Tool, reply: Reply) -> Trouble | None:
    """None if the reply holds data, even though one of its requests may have failed."""
    failure = failed_request(reply)
    # Monarch's tools pass an error body off as data, or a failed sign as one with no diseases.
    if failure and (tool.source == "monarch" or not _any_answered(reply)):
        return failure
    if error := _error_of(reply.result):
        return failure or _reported_error(reply, error)
    if empty := _emptiness(tool, reply):
        return failure or empty
    return None


def was_malformed(content: str) -> bool:
    """Whether an `unavailable` result tells of a request that the service will never accept."""
    return _WORDING["rejected"].format(" (HTTP 400").removesuffix(".") in content


def data_of(result: Any) -> Any:
    """The result without ToolUniverse's envelope, but with the notes that stand in it."""
    if not isinstance(result, dict):
        return result
    rest = {key: value for key, value in result.items() if (key, value) != ("status", "success")}
    data = rest.get("data")
    if isinstance(data, dict) and not data.keys() & rest.keys():
        del rest["data"]
        return rest | data
    return rest


def _any_answered(reply: Reply) -> bool:
    return any(exchange["outcome"] == "answered" for exchange in reply.exchanges)


def _describe(exchange: Exchange) -> str:
    facts = [f"HTTP {exchange['status']}" if exchange["status"] else "", exchange["detail"]]
    detail = ": ".join(filter(None, facts))
    return f"{exchange['host']} " + _WORDING[exchange["outcome"]].format(detail and f" ({detail})")


def _error_of(result: Any) -> str:
    if isinstance(result, list):  # FAERS's and Europe PMC's tools list a failure as a record
        first = result[0] if result and isinstance(result[0], dict) else {}
        return "" if "term" in first else str(first.get("error") or "")
    if not isinstance(result, dict):
        return ""
    if result.get("status") == "error" or (result.get("error") and not result.get("status")):
        return str(result.get("error") or data_of(result))
    return _error_of(result.get("data"))


def _reported_error(reply: Reply, error: str) -> Trouble:
    """An error of ToolUniverse's, when no request was seen to fail."""
    # These are said only when the service has answered so.
    if error.startswith("OpenTargets returned no "):
        return Trouble(
            "not_found",
            "Open Targets has no record with this id. Ids get retired (most EFO disease ids "
            "became MONDO ids): look the current one up by name.",
        )
    if "Upstream rejected the request: Entity not found" in error:
        return Trouble("not_found", "Monarch has no record with this id.")
    if "'code': 'NOT_FOUND'" in error and isinstance(reply.result, dict):
        advice = str(reply.result.get("suggestion", ""))
        lacks_section = "is spelled correctly" in advice
        return Trouble(
            "silent" if lacks_section else "not_found", f"openFDA has no match. {advice}"
        )
    if error.startswith("Parameter validation failed"):
        return Trouble("bad_arguments", error)
    if reply.exchanges and all(seen["outcome"] == "no_match" for seen in reply.exchanges):
        return Trouble("not_found", f"{reply.exchanges[0]['host']} has no match.")
    if error.startswith("Could not resolve") and reply.exchanges:
        return Trouble("not_found", error)
    if error.startswith(("Could not resolve", "No data returned")):
        return Trouble("unavailable", f"No data came back. {_CANNOT_TELL}")
    return Trouble("unavailable", f"ToolUniverse reported: {error}")


def _emptiness(tool: Tool, reply: Reply) -> Trouble | None:
    data = data_of(reply.result)
    if tool.source == "opentargets" and isinstance(data, dict):
        return _open_targets_emptiness(data)
    if tool.source == "monarch" and tool.name != JOINT_DISEASES:
        if not isinstance(data, dict) or not data.keys() & {"id", "items"}:
            return Trouble("unavailable", f"Monarch's reply holds no records: {data}")
        return Trouble("not_found", "Monarch has no match.") if data.get("items") == [] else None
    if _has_records(data):
        return None
    if reply.exchanges:
        return Trouble("not_found", f"{reply.exchanges[0]['host']} has no match.{_notes(data)}")
    return Trouble("unavailable", f"The result is empty. {_CANNOT_TELL}")


def _open_targets_emptiness(data: dict[str, Any]) -> Trouble | None:
    """ToolUniverse strips nulls and empty lists, so "no warnings" is a record with only a name."""
    answers = [value for key, value in data.items() if key != "metadata"]
    record = answers[0] if len(answers) == 1 and isinstance(answers[0], dict) else {}
    names = [str(value) for key, value in record.items() if key in _NAMING]
    if not names:
        return None if _has_content(data) else Trouble("not_found", "Open Targets has no match.")
    if _has_content({key: value for key, value in record.items() if key not in _NAMING}):
        return None
    return Trouble(
        "silent",
        f"Open Targets knows {' '.join(names)}, and lists nothing of this kind for it. "
        f"That does not show that there is none.{_notes(data)}",
    )


def _has_records(data: Any) -> bool:
    """Whether a result is more than an empty list among counts and notes."""
    if not isinstance(data, dict):
        return _has_content(data)
    for key in ("results", "data", "diseases"):
        if key in data:
            return _has_records(data[key])
    lists = [value for value in data.values() if isinstance(value, list)]
    return any(lists) if data.get("count") == 0 else _has_content(data)


def _has_content(value: Any) -> bool:
    """False and 0 are answers, except as the count of an empty page."""
    if isinstance(value, dict):
        return any(
            _has_content(inner)
            for key, inner in value.items()
            if key not in _ENVELOPE and (inner or key not in _COUNTS)
        )
    return value not in (None, "", [])


def _notes(data: Any) -> str:
    """What the tool said of its empty result, such as how narrow its source is."""
    if not isinstance(data, dict):
        return ""
    notes = [text for key, text in data.items() if text and key.endswith(("note", "warning"))]
    return "".join(f" {note}" for note in notes) + _notes(data.get("metadata"))
