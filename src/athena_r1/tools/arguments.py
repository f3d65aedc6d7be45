"""Check a call's arguments against the tool's schema, in words that let a model correct itself."""

from collections.abc import Iterator, Mapping
from textwrap import shorten
from typing import Any

import jsonschema_rs
import orjson

from athena_r1.core.records import ToolResult, tool_result
from athena_r1.tools.tool import Tool

MAX_BYTES = 100_000  # of all arguments, as JSON
MAX_TEXT = 10_000  # characters of one string
MAX_ITEMS = 1_000  # of one list
MAX_DEPTH = 8
MAX_INTEGER = 2**31 - 1  # GraphQL's Int

_PROBLEMS_SHOWN = 5


class BadArgumentsError(Exception):
    """The caller can mend this call."""


def bad_arguments(message: str) -> ToolResult:
    return tool_result("bad_arguments", f"bad_arguments: {message}")


def checked_arguments(tool: Tool, arguments: object) -> dict[str, Any]:
    """The arguments as the tool takes them: no nulls, and numbers where "5" was written."""
    if not isinstance(arguments, Mapping):
        raise BadArgumentsError(f"The arguments must be a JSON object. {_usage(tool)}")
    _check_size(arguments)
    schema = tool.spec["parameter"]
    given = {key: value for key, value in arguments.items() if key not in tool.dropped_arguments}
    tidy: dict[str, Any] = _coerced(given, schema)
    ours = _unknown_names(tidy, schema) if tool.own else _our_problems(tidy, schema, "")
    problems = [*ours, *_schema_problems(tidy, schema)]
    if problems:
        raise BadArgumentsError(f"{'; '.join(problems[:_PROBLEMS_SHOWN])}. {_usage(tool)}")
    return tidy


def _check_size(arguments: Mapping[str, Any]) -> None:
    try:
        size = len(orjson.dumps(dict(arguments)))
    except orjson.JSONEncodeError as error:
        raise BadArgumentsError(f"The arguments are not plain JSON: {error}.") from error
    if size > MAX_BYTES:
        raise BadArgumentsError(f"The arguments take {size:,} bytes; the limit is {MAX_BYTES:,}.")
    _check_limits(arguments, depth=0)


def _check_limits(value: Any, depth: int) -> None:
    if depth > MAX_DEPTH:
        raise BadArgumentsError(f"The arguments are nested more than {MAX_DEPTH} deep.")
    if isinstance(value, str) and len(value) > MAX_TEXT:
        raise BadArgumentsError(f"A text has {len(value):,} characters; the limit is {MAX_TEXT:,}.")
    if isinstance(value, list | tuple | Mapping):
        if len(value) > MAX_ITEMS:
            raise BadArgumentsError(f"A list has {len(value):,} items; the limit is {MAX_ITEMS:,}.")
        for item in value.values() if isinstance(value, Mapping) else value:
            _check_limits(item, depth + 1)


def _coerced(value: Any, schema: Mapping[str, Any]) -> Any:
    types = _types(schema)
    if isinstance(value, Mapping):
        properties = schema.get("properties", {})
        given = {k: v for k, v in value.items() if v is not None or _takes_null(k, schema)}
        return {k: _coerced(v, properties.get(k, {})) for k, v in given.items()}
    if isinstance(value, list | tuple):
        return [_coerced(item, _item_schema(schema)) for item in value]
    if isinstance(value, str) and types and "string" not in types:
        try:
            meant = orjson.loads(value)
        except orjson.JSONDecodeError:
            return value
        return _coerced(meant, schema) if isinstance(meant, int | float) else value
    if isinstance(value, float) and value.is_integer() and "integer" in types:
        return int(value)
    return value


def _takes_null(name: str, schema: Mapping[str, Any]) -> bool:
    """Only where it must be given. Otherwise null counts as absent."""
    takes_it = "null" in _types(schema.get("properties", {}).get(name))
    return takes_it and name in schema.get("required", ())


def _our_problems(value: Any, schema: Mapping[str, Any], path: str) -> Iterator[str]:
    """What the published schemas let through, and a service would ignore or misread."""
    if isinstance(value, int) and abs(value) > MAX_INTEGER:
        yield f"{path} is larger than {MAX_INTEGER:,}"
    if not isinstance(value, dict) or (path and not schema.get("properties")):
        return
    properties = schema.get("properties", {})
    for key, item in value.items():
        name = f"{path}.{key}" if path else key
        if key not in properties:
            yield f"there is no argument {name[:80]!r}"
        elif key in schema.get("required", ()) and _is_blank(item):
            yield f"{name} is empty"
        else:
            yield from _our_problems(item, properties[key], name)


def _unknown_names(arguments: Mapping[str, Any], schema: Mapping[str, Any]) -> list[str]:
    """LangChain would drop them in silence, or hand them to an argument that is hidden."""
    is_open = schema.get("additionalProperties") or schema.get("patternProperties")
    unknown = () if is_open else (name for name in arguments if name not in schema["properties"])
    return [f"there is no argument {name[:80]!r}" for name in unknown]


def _is_blank(value: Any) -> bool:
    return value == [] or (isinstance(value, str) and not value.strip())


def _schema_problems(arguments: dict[str, Any], schema: dict[str, Any]) -> Iterator[str]:
    for error in jsonschema_rs.validator_for(schema).iter_errors(arguments):
        message = shorten(error.message, 240, placeholder=" …")
        if error.schema_path in (["oneOf"], ["anyOf"]):
            choices = schema[str(error.schema_path[0])]
            names = [" with ".join(choice.get("required", ())) for choice in choices]
            message = f"give one of: {', '.join(names)}" if all(names) else message
        path = ".".join(map(str, error.instance_path))
        yield f"{path}: {message}" if path else message


def _usage(tool: Tool) -> str:
    schema = tool.spec["parameter"]
    arguments = [
        f"{name} ({' or '.join(_types(argument)) or 'any'}"
        f"{', required' if name in schema.get('required', ()) else ''})"
        for name, argument in schema.get("properties", {}).items()
    ]
    return f"{tool.name} takes: {', '.join(arguments) or 'no arguments'}."


def _types(schema: object) -> list[str]:
    if not isinstance(schema, Mapping):
        return []
    choices = [_types(choice) for choice in schema.get("anyOf", ())]
    types = schema.get("type", [name for one in choices for name in one] if all(choices) else [])
    return [types] if isinstance(types, str) else list(types)


def _item_schema(schema: Mapping[str, Any]) -> Mapping[str, Any]:
    items = schema.get("items")
    return items if isinstance(items, Mapping) else {}
