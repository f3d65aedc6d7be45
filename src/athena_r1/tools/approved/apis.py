"""The two kinds of API description, and whether a spec's mapping fits one."""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import graphql
import yaml

from athena_r1.core.errors import InputError
from athena_r1.core.files import decode, read_bytes
from athena_r1.tools.approved.spec import Spec, SpecError

MAX_BYTES = 4 * 2**20
MAX_QUERY_DEPTH = 8

_FIELD_LIST_ENDINGS = (".yaml", ".yml", ".json")
_JSON_TYPES = {"Int": "integer", "Long": "integer", "Float": "number", "Boolean": "boolean"}


@dataclass(frozen=True)
class FieldList:
    """openFDA's list of a label's fields."""

    text: str
    fields: dict[str, str]  # what each holds, by a name such as "openfda.route"

    @cached_property
    def file_name(self) -> str:
        return f"{_digest(self.text)}.yaml"

    def check(self, spec: Spec) -> None:
        if spec.fields is None:
            raise SpecError("a field list describes only tools of the type FDADrugLabel")
        if unknown := [name for name in spec.fields.topic_fields if name not in self.fields]:
            raise SpecError(f"labels have no field {unknown[0]!r}")


@dataclass(frozen=True, eq=False)
class GraphSchema:
    text: str
    schema: graphql.GraphQLSchema

    @cached_property
    def file_name(self) -> str:
        return f"{_digest(self.text)}.graphql"

    @property
    def roots(self) -> dict[str, graphql.GraphQLField]:
        return fields_of(self.schema.query_type)

    def check(self, spec: Spec) -> None:
        query = self.parsed(spec)
        root, *others = query.selection_set.selections
        if others or not isinstance(root, graphql.FieldNode) or root.name.value not in self.roots:
            raise SpecError("its query must ask for one of the schema's root fields")
        _check_selection(root, self.roots[root.name.value].type, depth=0)
        self._check_arguments(query, spec)

    def parsed(self, spec: Spec) -> graphql.OperationDefinitionNode:
        if spec.query_schema is None:
            raise SpecError("a GraphQL schema describes only tools of the type OpenTarget")
        try:
            document = graphql.parse(spec.query_schema)
            errors = graphql.validate(self.schema, document)
        except graphql.GraphQLError as error:
            errors = [error]
        except RecursionError:
            raise SpecError("its query is nested too deeply") from None
        if errors:
            raise SpecError(f"its query does not fit the schema: {errors[0].message.rstrip('.')}")
        # The spec has made sure that the first definition is a query, and no mutation.
        query, *others = document.definitions
        if others or not isinstance(query, graphql.OperationDefinitionNode):
            raise SpecError("it must hold one query, and no other operation or named fragment")
        return query

    def _check_arguments(self, query: graphql.OperationDefinitionNode, spec: Spec) -> None:
        variables = {one.variable.name.value: one for one in query.variable_definitions or ()}
        if variables.keys() != spec.parameter.properties.keys():
            raise SpecError("its arguments are not the variables of its query")
        for name, variable in variables.items():
            kind = graphql.type_from_ast(self.schema, variable.type)
            if spec.parameter.properties[name].type != (wanted := json_type(kind)):
                raise SpecError(f"its argument {name} must have the type {wanted}")
            is_needed = graphql.is_non_null_type(kind) and variable.default_value is None
            if is_needed and name not in spec.parameter.required:
                raise SpecError(f"it must require the argument {name}")


Api = FieldList | GraphSchema


def read_api(path: Path) -> Api:
    text = decode(read_bytes(path, MAX_BYTES))
    try:
        if path.suffix.lower() in _FIELD_LIST_ENDINGS:
            return FieldList(text, _label_fields(yaml.safe_load(text)))
        schema = graphql.build_schema(text)
        graphql.assert_valid_schema(schema)
    except (yaml.YAMLError, graphql.GraphQLError, TypeError, ValueError, RecursionError) as error:
        cause = " ".join(str(getattr(error, "message", error)).split())[:200].rstrip(".")
        raise InputError(
            f"Cannot read {path}: {cause}. Give openFDA's list of label fields as .yaml or .json, "
            "or a GraphQL schema in its definition language, as .graphql."
        ) from None
    return GraphSchema(text, schema)


def fields_of(kind: Any) -> dict[str, Any]:
    """Of an object type, whatever lists wrap it. Other types have none."""
    return dict(getattr(graphql.get_named_type(kind), "fields", {}))


def json_type(kind: Any) -> str:
    kind = graphql.get_nullable_type(kind)
    if graphql.is_list_type(kind):
        return "array"
    return "object" if fields_of(kind) else _JSON_TYPES.get(kind.name, "string")


def _check_selection(node: Any, kind: Any, depth: int) -> None:
    """A result must show which record it is about, and whether its rows are all there are."""
    if depth > MAX_QUERY_DEPTH:
        raise SpecError(f"its query is nested more than {MAX_QUERY_DEPTH} deep")
    known = fields_of(kind)
    selections = node.selection_set.selections if node.selection_set else ()
    chosen = {one.name.value for one in selections if _is_plain_field(one)}
    if depth == 0 and "id" in known and "id" not in chosen:
        raise SpecError("its query must select the record's id")
    if "rows" in chosen and "count" in known and "count" not in chosen:
        raise SpecError("its query must select the count beside rows, which may be one page")
    for one in selections:
        field = known.get(one.name.value) if isinstance(one, graphql.FieldNode) else None
        _check_selection(one, field.type if field else None, depth + 1)


def _is_plain_field(node: graphql.SelectionNode) -> bool:
    return isinstance(node, graphql.FieldNode) and not node.alias and not node.directives


def _label_fields(document: object) -> dict[str, str]:
    """A section's tables are read with it, and `meta` describes a reply, not a label."""
    own = _properties(document)
    block = {f"openfda.{name}": one for name, one in _properties(own.get("openfda")).items()}
    fields = {
        name: _description(one)
        for name, one in (own | block).items()
        if name not in {"openfda", "meta"} and not name.endswith("_table")
    }
    if not fields:
        raise ValueError("it lists no `properties`")
    return fields


def _properties(node: object) -> dict[str, Any]:
    found = node.get("properties") if isinstance(node, dict) else None
    return {str(name): one for name, one in found.items()} if isinstance(found, dict) else {}


def _description(field: object) -> str:
    holders = [field, field.get("items")] if isinstance(field, dict) else []
    texts = (holder.get("description") for holder in holders if isinstance(holder, dict))
    return next((text for text in texts if isinstance(text, str)), "")


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]
