"""A tool for each root field of a GraphQL schema, and for each branch of a record it looks up."""

import re
from collections.abc import Iterator
from textwrap import shorten
from typing import Any

import graphql

from athena_r1.research.datagen.toolgen.part import Part, described, first_sentence
from athena_r1.tools.approved.apis import GraphSchema, fields_of, json_type

_NAMING = ("id", "name", "approvedSymbol")
_PAGE = "page"
_DEPTH = 3  # enough for a list, its rows, and what a row refers to
_DOCUMENTATION_LENGTH = 8000


def lookups(api: GraphSchema) -> dict[str, str]:
    """The root fields that give one record for one id, by the name of that argument."""
    return {
        next(iter(field.args)): root
        for root, field in api.roots.items()
        if [json_type(argument.type) for argument in field.args.values()] == ["string"]
        and json_type(field.type) == "object"
        and "id" in fields_of(field.type)
    }


def graphql_parts(api: GraphSchema) -> Iterator[list[Part]]:
    writer, by_id = _QueryWriter(api), lookups(api)
    for root, field in api.roots.items():
        if root in by_id.values():
            yield [writer.root_part(root, depth=1)]
            for branch, inner in fields_of(field.type).items():
                if fields_of(inner.type):
                    yield [writer.branch_part(root, branch)]
        # A look-up of several ids at once would only repeat the look-up of one.
        elif [name.removesuffix("s") in by_id for name in field.args] != [True]:
            yield [writer.root_part(root, _DEPTH)]


class _QueryWriter:
    def __init__(self, api: GraphSchema) -> None:
        self._api = api
        self._records = {_type_name(api.roots[root]) for root in lookups(api).values()}

    def root_part(self, root: str, depth: int) -> Part:
        field = self._api.roots[root]
        arguments = _arguments(field)
        body = f"{_with_variables(root, arguments)}{self._selection(field, depth)}"
        description = described(f"Ask Open Targets for {_words(root)}", field.description)
        plain = _spec(root, description, arguments, body)
        return Part(self._api, root, _documentation({root: field}), plain)

    def branch_part(self, root: str, branch: str) -> Part:
        record = self._api.roots[root]
        field = fields_of(record.type)[branch]
        arguments = _arguments(field)
        is_record = _type_name(field) in self._records
        selection = _naming(field) if is_record else self._selection(field, _DEPTH)
        inside = _naming(record, _with_variables(branch, arguments) + selection)
        purpose = f"Ask Open Targets for the {_words(branch)} of one {_words(root)}"
        plain = _spec(
            f"{root}_{branch}",
            described(purpose, field.description),
            {**record.args, **arguments},
            _with_variables(root, record.args) + inside,
        )
        name = f"{root}.{branch}"
        return Part(self._api, name, _documentation({root: record, name: field}), plain)

    def _selection(self, field: Any, depth: int) -> str:
        """Every plain value, and of other records only what names them."""
        chosen = []
        for name, inner in fields_of(field.type).items():
            if any(map(graphql.is_required_argument, inner.args.values())):
                continue
            if graphql.is_leaf_type(graphql.get_named_type(inner.type)):
                chosen.append(name)
            elif depth > 1 and _type_name(inner) in self._records:
                chosen.append(name + _naming(inner))
            elif depth > 1 and (nested := self._selection(inner, depth - 1)):
                chosen.append(name + nested)
        return _braced(chosen)


def _spec(name: str, description: str, arguments: dict[str, Any], body: str) -> dict[str, Any]:
    variables = ", ".join(f"${key}: {argument.type}" for key, argument in arguments.items())
    return {
        "name": f"OpenTargets_query_{_words(name).replace(' ', '_')}",
        "description": description,
        "type": "OpenTarget",
        "parameter": _object_schema(arguments, depth=0),
        "query_schema": f"query{variables and f'({variables})'} {{ {body} }}",
    }


def _arguments(field: Any) -> dict[str, Any]:
    """What it needs, its paging, and the ids without which it would list everything."""
    return {
        name: argument
        for name, argument in field.args.items()
        if graphql.is_required_argument(argument) or name == _PAGE or name.endswith(("Id", "Ids"))
    }


def _object_schema(fields: dict[str, Any], depth: int) -> dict[str, Any]:
    properties = {
        name: _schema(field.type, depth + 1) | {"description": first_sentence(field.description)}
        for name, field in fields.items()
    }
    required = [name for name, field in fields.items() if graphql.is_non_null_type(field.type)]
    return {"type": "object", "properties": properties, "required": required}


def _schema(kind: Any, depth: int) -> dict[str, Any]:
    kind = graphql.get_nullable_type(kind)
    if graphql.is_list_type(kind):
        return {"type": "array", "items": _schema(kind.of_type, depth)}
    if graphql.is_enum_type(kind):
        return {"type": "string", "enum": list(kind.values)}
    if fields_of(kind) and depth < _DEPTH:  # an input type may contain itself
        return _object_schema(fields_of(kind), depth)
    return {"type": json_type(kind)}


def _documentation(fields: dict[str, Any]) -> str:
    """These fields, then the type of the last and the types that it is made of."""
    lines = []
    for name, field in fields.items():
        arguments = ", ".join(f"{key}: {argument.type}" for key, argument in field.args.items())
        lines.append(f"{name}({arguments}): {field.type}  # {field.description or ''}")
    *_, last = fields.values()
    for field in {_type_name(one): one for one in [last, *fields_of(last.type).values()]}.values():
        for name, inner in fields_of(field.type).items():
            about = shorten(inner.description or "", 120)
            lines.append(f"{_type_name(field)}.{name}: {inner.type}  # {about}")
    return "\n".join(lines)[:_DOCUMENTATION_LENGTH]


def _naming(field: Any, *more: str) -> str:
    return _braced([*(name for name in _NAMING if name in fields_of(field.type)), *more])


def _braced(selections: list[str]) -> str:
    return f" {{ {' '.join(selections)} }}" if selections else ""


def _with_variables(name: str, arguments: dict[str, Any]) -> str:
    return f"{name}({', '.join(f'{key}: ${key}' for key in arguments)})" if arguments else name


def _type_name(field: Any) -> str:
    return str(graphql.get_named_type(field.type).name)


def _words(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", name).lower()
