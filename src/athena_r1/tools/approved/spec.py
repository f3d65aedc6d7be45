"""What a generated tool may be: ToolUniverse's spec, narrowed to two types that only read."""

import re
from collections.abc import Container
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from athena_r1.tools.specs import READ_ON, label_spec, outside_spec, with_reading_on
from athena_r1.tools.tool import Tool

DRUG_NAME = "drug_name"
NAME_FIELDS = ["openfda.brand_name", "openfda.generic_name"]
PAGING = ("limit", "skip")
ADDRESS = re.compile(r"://|\bwww\.", re.IGNORECASE)

# Tool_RAG puts first a tool that a need names, so no name may be an ordinary word.
_PREFIXES = {"FDADrugLabel": "FDA_", "OpenTarget": "OpenTargets_"}
_CATEGORIES = {"FDADrugLabel": "fda_drug_label", "OpenTarget": "opentarget"}

_Name = Annotated[str, Field(pattern=r"^[A-Za-z][A-Za-z0-9_]*$", max_length=100)]
_Text = Annotated[str, Field(pattern=r"^[^\p{C}]*$", max_length=600)]
_LabelFields = Annotated[list[str], Field(min_length=1, max_length=20)]


class SpecError(Exception):
    """This spec must not run. The message is a clause, without a full stop."""


class _Closed(BaseModel):
    """Any other key could give a tool an address, a key to send, or a `$ref` to fetch."""

    model_config = ConfigDict(extra="forbid", strict=True)


class Argument(_Closed):
    type: Literal["string", "integer", "number", "boolean", "array", "object"]
    description: _Text = ""
    enum: list[_Text] | None = None
    minimum: int | None = None
    maximum: int | None = None
    items: "Argument | None" = None
    properties: "dict[_Name, Argument]" = {}
    required: list[str] = []


class LabelMapping(_Closed):
    search_fields: dict[_Name, _LabelFields] = Field(min_length=1, max_length=1)
    return_fields: _LabelFields

    @property
    def argument(self) -> str:
        return next(iter(self.search_fields))

    @property
    def reads(self) -> bool:
        """Whether it goes from a drug to fields, and not from fields to drugs."""
        return self.argument == DRUG_NAME

    @property
    def topic_fields(self) -> list[str]:
        """Those that the tool reads of a drug, or finds drugs by."""
        return self.return_fields if self.reads else self.search_fields[self.argument]


class Spec(_Closed):
    name: _Name
    description: _Text = Field(min_length=10)
    type: Literal["FDADrugLabel", "OpenTarget"]
    parameter: Argument
    fields: LabelMapping | None = None
    query_schema: str | None = Field(None, pattern=r"^\s*query\b", max_length=10_000)

    @classmethod
    def of(cls, config: object) -> Self:
        try:
            return cls.model_validate(config)
        except ValidationError as error:
            first = error.errors()[0]
            raise SpecError(f"{'.'.join(map(str, first['loc']))}: {first['msg']}") from None

    @property
    def category(self) -> str:
        return _CATEGORIES[self.type]

    def config(self) -> dict[str, Any]:
        config = self.model_dump(exclude_defaults=True)
        config["parameter"].setdefault("properties", {})  # which ToolUniverse takes for granted
        return config

    def as_tool(self) -> Tool:
        config = self.config()
        if self.fields is None:
            return Tool(with_reading_on(outside_spec(config)), "opentargets", definition=config)
        argument, shown = self.fields.argument, label_spec(config)
        if not self.fields.reads:  # our own text for drug_name tells how a product is chosen
            shown["parameter"]["properties"][argument] |= config["parameter"]["properties"][
                argument
            ]
        return Tool(
            {**shown, "description": self.description},
            "openfda",
            searched_fields={argument: tuple(self.fields.search_fields[argument])},
            returned_fields=tuple(self.fields.return_fields),
            definition=config,
        )

    @model_validator(mode="after")
    def _obeys_its_type(self) -> Self:
        reads_labels = self.type == "FDADrugLabel"
        if not self.name.startswith(_PREFIXES[self.type]):
            raise SpecError(f"its name must start with {_PREFIXES[self.type]}")
        if (self.fields is None) == reads_labels or (self.query_schema is None) != reads_labels:
            raise SpecError("FDADrugLabel takes `fields`, and OpenTarget `query_schema`")
        if ADDRESS.search(self.model_dump_json()):
            raise SpecError("it holds a web address")
        arguments = self.parameter.properties
        if self.parameter.type != "object" or not arguments.keys() >= set(self.parameter.required):
            raise SpecError("`parameter` must be an object that has the arguments it requires")
        if READ_ON in arguments:
            raise SpecError(f"the argument {READ_ON} is reserved")
        if self.fields:
            _check_label_tool(self.fields, self.parameter)
        return self


def require_unused(name: str, taken: Container[str]) -> None:
    """`taken` is in lower case, since tool search and some file systems ignore case."""
    if name.lower() in taken:
        raise SpecError(f"another tool is named {name}")


def _check_label_tool(mapping: LabelMapping, parameter: Argument) -> None:
    """Only mappings that our label tools and ToolUniverse's read alike."""
    argument = mapping.argument
    searched = mapping.search_fields[argument]
    types = {name: one.type for name, one in parameter.properties.items()}
    paging = {name: "integer" for name in PAGING if name in types}
    if types != {argument: "string"} | paging or argument in PAGING:
        raise SpecError(f"it must take the text {argument}, and may take limit and skip")
    if parameter.required != [argument]:
        raise SpecError(f"it must require {argument} alone")
    names = searched if mapping.reads else mapping.return_fields
    if set(names) - {"spl_product_data_elements"} != set(NAME_FIELDS):
        raise SpecError(f"it must search {DRUG_NAME} in, or return, {' and '.join(NAME_FIELDS)}")
    if argument == "indication" and searched != ["indications_and_usage"]:
        raise SpecError("an argument named indication must search indications_and_usage")
