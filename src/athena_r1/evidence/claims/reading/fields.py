"""A JSON record of the user's own tool, read as the sentences that its fields amount to."""

import json
import re
from collections.abc import Iterator
from typing import Any

from athena_r1.evidence.claims.reading.terms import marks_in
from athena_r1.evidence.claims.reading.wording import respell

_LONGEST_QUALIFIER, _MOST_QUALIFIERS = 60, 8
_SAY_NOTHING = frozenset({"note", "notes", "comment", "comments", "text", "result", "results"})
_OF_A_MEASURE = ({"test", "name", "analyte", "display"}, {"value", "result"}, {"unit", "units"})


def fields_in(text: str) -> list[str]:
    """Each as words: "not in stock", "potassium 5.9 mmol/L". Empty if the text is no record."""
    try:
        record = json.loads(text) if text.startswith("{") else {}
    except (ValueError, RecursionError):
        return []
    return list(_fields(record, ""))


def under_their_qualifiers(fields: list[str]) -> Iterator[str]:
    """Each below a heading of the short others, which say for what and whom it holds."""
    short = [one for one in fields if len(one) <= _LONGEST_QUALIFIER and _qualifies(one)]
    for field in fields:
        heading = ", ".join(one for one in short[:_MOST_QUALIFIERS] if one != field)
        yield f"{heading}\n{field[:1].upper()}{field[1:].removesuffix('.')}.".lstrip()


def _qualifies(field: str) -> bool:
    marks = marks_in(respell(field))
    return not field.endswith(".") and not any(m.kind in ("dose", "stance") for m in marks)


def _fields(value: Any, name: str) -> Iterator[str]:
    if isinstance(value, dict):
        named = {_words(key): item for key, item in value.items() if item is not None}
        if measure := _measure(named):
            yield " ".join([name, *(str(named.pop(key)) for key in measure)]).strip()
        for key, item in named.items():
            yield from _fields(item, f"{name} {key}".strip())
    elif isinstance(value, list):
        yield from (field for item in value for field in _fields(item, name))
    elif isinstance(value, bool):
        yield "not " * (not value) + re.sub(r"^(?:is|has) ", "", name)
    elif value is not None:
        telling = (word for word in name.split() if word.lower() not in _SAY_NOTHING)
        yield " ".join([*telling, *str(value).split()])


def _measure(fields: dict[str, Any]) -> list[str]:
    """The keys of a name, its value and its unit, in that order."""
    plain = [key for key, item in fields.items() if isinstance(item, str | int | float)]
    name, value, unit = (
        [key for key in plain if key.lower().rpartition(" ")[2] in keys][:1]
        for keys in _OF_A_MEASURE
    )
    return [*name, *value, *unit] if value else []


def _words(key: str) -> str:
    return re.sub(r"(?<=[a-z]{2})(?=[A-Z][a-z])|_", " ", key)
