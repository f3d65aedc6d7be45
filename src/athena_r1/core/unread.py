"""The words of a patient's record that were not understood, taken from the user's own input."""

from collections.abc import Mapping
from typing import Any

_MOST_SHOWN = 40


def unread_in(understood: Mapping[str, Any] | None, text: str, name: str) -> str:
    if not (parts := unread_parts(understood)):
        return ""
    lines = [f"- {p['where']}: {' '.join(text[p['start'] : p['end']].split())}" for p in parts]
    if len(lines) > _MOST_SHOWN:
        lines[_MOST_SHOWN:] = [f"- and {len(lines) - _MOST_SHOWN} more"]
    return "\n".join([f"Not read in {name}, and so not checked:", *lines])


def unread_parts(understood: Mapping[str, Any] | None) -> list[dict[str, Any]]:
    parts = (understood or {}).get("unread", [])
    return [part for part in parts if part["origin"] == "record" and part["kind"] == "words"]
