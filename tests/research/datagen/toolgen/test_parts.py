from athena_r1.research.datagen.toolgen.generation import parts_of
from athena_r1.tools.approved.spec import Spec
from support.opentargets import RECORDED_SCHEMA
from support.shared import SHARED, require
from support.toolgen import FIELD_LIST, SCHEMA


def plain(description):
    return {part.name: part.plain for part in parts_of([description], 0).values()}


def test_every_spec_derived_from_the_recorded_descriptions_is_valid_and_has_its_own_name():
    recorded = [SHARED / "data/recorded/openfda/druglabel_fields.yaml", RECORDED_SCHEMA]
    parts = parts_of([require(path) for path in recorded], 0).values()
    for part in parts:
        part.api.check(Spec.of(part.plain))
    assert len({part.plain["name"].lower() for part in parts}) == len(parts) > 300


def test_a_description_says_only_what_the_documentation_does():
    specs = plain(FIELD_LIST)
    assert specs["drug to alarms"]["description"] == "Read one drug's FDA label for its alarms."
    assert specs["drug to description"]["description"].endswith("appearance of the product.")


def test_a_derived_query_pages_its_rows_and_only_names_other_records():
    assert plain(SCHEMA)["target.interactions"]["query_schema"] == (
        "query($ensemblId: String!, $page: Pagination) { target(ensemblId: $ensemblId) { id "
        "approvedSymbol interactions(page: $page) { count rows { score targetB { id "
        "approvedSymbol } } } } }"
    )
