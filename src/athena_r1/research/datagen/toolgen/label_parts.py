"""Two tools for each field of a label: from a drug to the field, and from the field to drugs."""

from collections.abc import Iterator
from typing import Any

from athena_r1.evidence.passages import section_title
from athena_r1.research.datagen.toolgen.part import Part, described
from athena_r1.tools.approved.apis import FieldList
from athena_r1.tools.approved.spec import DRUG_NAME, NAME_FIELDS

_PAGING = {
    "limit": {"type": "integer", "description": "How many results to return."},
    "skip": {"type": "integer", "description": "How many results to skip."},
}


def label_parts(api: FieldList) -> Iterator[list[Part]]:
    """A field's two tools together, so that `--limit` keeps them so."""
    for field, holds in api.fields.items():
        documentation = f"The label field `{field}`: {holds}"
        yield [
            Part(api, f"drug to {field}", documentation, _reader(field, holds)),
            Part(api, f"{field} to drugs", documentation, _finder(field, holds)),
        ]


def _reader(field: str, holds: str) -> dict[str, Any]:
    return {
        "name": f"FDA_read_{field.replace('.', '_')}_of_drug",
        "description": described(f"Read one drug's FDA label for its {_title(field)}", holds),
        "type": "FDADrugLabel",
        "parameter": _parameter(DRUG_NAME, "The drug's generic or brand name."),
        "fields": {"search_fields": {DRUG_NAME: NAME_FIELDS}, "return_fields": [field]},
    }


def _finder(field: str, holds: str) -> dict[str, Any]:
    return {
        "name": f"FDA_find_drugs_by_{field.replace('.', '_')}",
        "description": described(f"Find drugs by the {_title(field)} in their FDA labels", holds),
        "type": "FDADrugLabel",
        "parameter": _parameter("text", f"A word or short phrase to find in: {_title(field)}."),
        "fields": {"search_fields": {"text": [field]}, "return_fields": NAME_FIELDS},
    }


def _parameter(argument: str, description: str) -> dict[str, Any]:
    properties = {argument: {"type": "string", "description": description}, **_PAGING}
    return {"type": "object", "properties": properties, "required": [argument]}


def _title(field: str) -> str:
    return section_title(field).lower()
