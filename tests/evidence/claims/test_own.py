"""The user's own sources beside a label."""

import pytest

from athena_r1.core.ledger import Ledger
from athena_r1.core.records import Extract, own_evidence, plain_evidence, tool_result
from athena_r1.evidence import citation
from athena_r1.nodes.claims import check_statements, marks

CASE = "Apixaban for atrial fibrillation?"
LABEL = [
    plain_evidence("openfda", "read", text, drug="Eliquis (apixaban, oral)")
    for text in (
        "The recommended dose is 5 mg twice daily.",
        "Apixaban is contraindicated in active bleeding.",
    )
]
THEIRS = "S1 (your document ward.md, not the label)"


def ledger_with(text, heading="Apixaban", kind="document", label=LABEL):
    item = own_evidence(kind, "ward.md", "search", text, date="2024-05-01")
    found = Extract(evidence=[item["id"]], heading=heading, caption="", score=1, essential=False)
    result = tool_result("ok", text, evidence=[*label, item], findings=[found])
    return Ledger.of([{**result, "call": {"name": "search", "arguments": {}}}])


def mark(statement, *own, **more):
    ledger = ledger_with(*own, **more)
    (one,), _ = marks(check_statements(statement, ledger, CASE, [], None), ledger)
    return one["mark"]


def test_what_only_an_own_source_says_is_supported_in_its_name():
    said = "Apixaban needs approval by a haematologist."
    assert mark(said, "It needs approval by a haematologist.") == f"matches {THEIRS}"


def test_what_both_say_is_the_labels():
    assert mark("Give 5 mg twice daily.", "The dose is 5 mg twice daily.") == "matches S1"


def test_what_the_label_contradicts_stays_contradicted_and_both_are_named():
    marked = mark("The dose is 10 mg twice daily.", "The dose is 10 mg twice daily.")
    assert marked.startswith("CONTRADICTED by S1: ")
    assert marked.endswith("; S2 (your document ward.md, not the label) says so")


def test_what_the_label_says_stands_against_an_own_source():
    marked = mark("The dose is 5 mg twice daily.", "The dose is 10 mg twice daily.")
    assert marked == "matches S1; S2 (your document ward.md, not the label) says otherwise"


def test_an_own_source_does_not_bear_out_what_is_said_of_the_label():
    said = "The label says that apixaban needs approval by a haematologist."
    assert not mark(said, "Apixaban needs approval by a haematologist.").startswith("matches")


@pytest.mark.parametrize("heading", ["Warfarin", ""])
def test_a_dose_for_another_drug_or_for_none_is_not_borrowed(heading):
    said = "The dose of apixaban is 7 mg daily."
    assert mark(said, "The dose is 7 mg daily.", label=[]) == f"matches {THEIRS}"
    assert not mark(said, "The dose is 7 mg daily.", heading, label=[]).startswith("matches")


def test_a_models_arguments_bear_nothing_out():
    said = "Apixaban needs approval by a haematologist."
    assert not mark(said, "In stock.", said, kind="tool").startswith("matches")


def test_an_own_source_is_quoted_and_listed_as_such():
    ledger = ledger_with("In stock.", label=[])
    quoted = citation.quote(ledger.findings, ledger.evidence)
    assert quoted == "Your document ward.md, Apixaban:\n> In stock."
    (source,) = citation.sources_of(ledger.evidence.values())
    assert source["edition"] == "2024-05-01, not a label"


RECORD = (
    '{"drug": "apixaban", "on_formulary": true, "in_stock": false, "indication": "cancer", '
    '"dose": "7 mg daily", "note": "Needs approval by a haematologist."}'
)


@pytest.mark.parametrize(
    ("said", "matches"),
    [
        ("Apixaban is on the formulary.", True),
        ("Apixaban is not on the formulary.", False),
        ("Apixaban is not in stock.", True),
        ("Apixaban is in stock.", False),
        ("According to the hospital's formulary, it needs approval by a haematologist.", True),
        ("It needs approval by a cardiologist.", False),
        ("For cancer the dose is 7 mg daily.", True),
        ("For atrial fibrillation the dose is 7 mg daily.", False),
        ("Warfarin is on the formulary.", False),
    ],
)
def test_a_tools_record_is_read_field_by_field(said, matches):
    assert mark(said, RECORD, "", kind="tool", label=[]).startswith("matches") == matches


@pytest.mark.parametrize(
    "listed",
    [
        '{"drug": "warfarin", "dose": "7 mg daily"}',
        "Apixaban is listed. The dose of warfarin is 7 mg daily.",
        "Apixaban: 3 mg daily\nWarfarin: 7 mg daily",
    ],
)
@pytest.mark.parametrize("said", ["The dose of apixaban is 7 mg daily.", "Give 7 mg daily."])
def test_a_look_up_of_one_drug_lends_it_no_other_drugs_dose(listed, said):
    marked = mark(said, listed, 'drug: "apixaban"', kind="tool", label=[])
    assert not marked.startswith("matches")


def test_another_drugs_figure_does_not_excuse_an_invented_one():
    listed = '{"drug": "warfarin", "dose": "7 mg daily"}'
    marked = mark("Give 7 mg daily.", listed, 'drug: "apixaban"', kind="tool", label=[])
    assert marked == 'NOT SUPPORTED: No passage or calculation gives "7 mg".'


def test_only_a_label_can_reassure():
    said = "Apixaban does not interact with fluconazole."
    assert mark(said, said) == f"NOT SUPPORTED: No label gives this assurance; {THEIRS} says so"
