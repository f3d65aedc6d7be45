"""Turn what was passed as `tools=` into tools that a model can be told of, or say why not."""

import inspect
import re
from collections.abc import Iterable, Mapping
from typing import Any

import jsonschema_rs
from langchain_core.tools import BaseTool, InjectedToolCallId, StructuredTool, Tool
from langchain_core.utils.function_calling import convert_to_openai_tool
from pydantic import BaseModel
from pydantic.fields import FieldInfo

from athena_r1.core.errors import InputError
from athena_r1.core.given_tools import GivenTool
from athena_r1.core.records import ToolSpec

_NAME = re.compile(r"[A-Za-z0-9_.-]{1,64}")


def given_tools(tools: object) -> tuple[GivenTool, ...]:
    if inspect.isawaitable(tools):
        raise InputError("tools has not been awaited. Write tools=await client.get_tools().")
    if isinstance(tools, str | Mapping | BaseModel) or not isinstance(tools, Iterable):
        raise InputError("tools must be a list of LangChain tools and functions.")
    return tuple(_given(one, position) for position, one in enumerate(tools))


def _given(given: object, position: int) -> GivenTool:
    if not (isinstance(given, BaseTool) or inspect.isroutine(given)):
        raise InputError(
            f"tools[{position}] is of type {type(given).__name__}. "
            "Give a LangChain tool, or a function written with def."
        )
    name = given.name if isinstance(given, BaseTool) else given.__name__
    if not _NAME.fullmatch(name):
        raise InputError(
            f"tools[{position}] is named {name[:80]!r}. "
            "A name has 1 to 64 of the letters a to z, digits, _, - and full stops."
        )
    try:
        tool = given if isinstance(given, BaseTool) else _from_function(given)
        spec = _spec(tool)
    except InputError as error:
        raise InputError(f"The tool {name} cannot be used: {error}") from None
    except Exception as error:  # each library on the way has errors of its own
        raise InputError(
            f"The tool {name} cannot be used: its arguments have no valid JSON schema "
            f"({type(error).__name__}). Use text, numbers, lists, dicts and Pydantic models."
        ) from error
    # A handler would turn an error into text, which would pass for a result.
    tool = tool.model_copy(update={"handle_validation_error": False, "handle_tool_error": False})
    return GivenTool(name, spec, tool, id(tool))


def _from_function(function: Any) -> BaseTool:
    if not inspect.getdoc(function):
        raise InputError("it has no docstring, from which a model learns what it is for.")
    if inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function):
        raise InputError("it yields. Return its whole result.")
    for parameter in inspect.signature(function).parameters.values():
        if parameter.kind not in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY):
            kind = parameter.kind.description
            raise InputError(f"its argument {parameter.name} is {kind}. Give each a plain name.")
    is_async = inspect.iscoroutinefunction(function)
    return StructuredTool.from_function(
        func=None if is_async else function,
        coroutine=function if is_async else None,
        parse_docstring=True,
        error_on_invalid_docstring=False,
    )


def _spec(tool: BaseTool) -> ToolSpec:
    if not tool.description.strip():
        raise InputError("it has no description, from which a model learns what it is for.")
    schema = convert_to_openai_tool(tool)["function"].get("parameters", {})
    properties = {name: _argument(one) for name, one in schema.get("properties", {}).items()}
    if injected := _injected(tool, properties):
        raise InputError(
            f"nothing here supplies its injected argument {', '.join(injected)}. "
            "Bind it in a closure, or give it a default."
        )
    schema = {**schema, "type": "object", "properties": properties}
    jsonschema_rs.validator_for(schema)
    return ToolSpec(name=tool.name, description=tool.description.strip(), parameter=schema)


def _argument(schema: Any) -> dict[str, Any]:
    """Without its default, which may be a key. The tool fills that in itself."""
    return {k: v for k, v in schema.items() if k != "default"} if isinstance(schema, dict) else {}


def _injected(tool: BaseTool, shown: Mapping[str, Any]) -> list[str]:
    """What it cannot do without and a model does not give. The run's state holds the patient."""
    needed = (name for name, one in _fields(tool).items() if one.is_required() and not _is_id(one))
    return [name for name in needed if name not in shown]


def takes_call_id(tool: BaseTool) -> bool:
    return any(map(_is_id, _fields(tool).values()))


def _fields(tool: BaseTool) -> Mapping[str, FieldInfo]:
    model = tool.args_schema or (None if isinstance(tool, Tool) else tool.get_input_schema())
    return getattr(model, "model_fields", {})


def _is_id(field: FieldInfo) -> bool:
    return any(m is InjectedToolCallId or isinstance(m, InjectedToolCallId) for m in field.metadata)
