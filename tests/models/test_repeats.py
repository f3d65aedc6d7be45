import json

from athena_r1.core.records import tool_result
from athena_r1.models.repeats import without_repeats
from athena_r1.nodes.results import result_entry
from athena_r1.nodes.retrieve import listing

CALL = {"id": "1", "name": "read", "arguments": {}}
BOX = "## Boxed Warning\nVelotrazine can cause lactic acidosis in renal impairment."
DOSE = "## Dosage\nGive 5 mg once daily, and half of that to the elderly."
FORM = {"type": "string", "enum": ["oral", "topical"], "description": "The route."}


def found(*schemas):
    specs = [
        {"name": f"tool{n}", "description": "Reads.", "parameter": {"properties": {"form": one}}}
        for n, one in enumerate(schemas)
    ]
    return result_entry(CALL, tool_result("ok", listing(specs)), specs)


def read(*sections, url="https://labels.example/1"):
    content = "\n\n".join([f"Velotrazine (oral): label of 2026-01-01, {url}", *sections])
    return result_entry(CALL, tool_result("ok", content, evidence=[{"url": url}]))


def shown(*trace):
    return [entry["content"] for entry in without_repeats(trace)]


def test_a_first_listing_and_a_first_reading_are_unchanged():
    trace = found(FORM), read(BOX, DOSE)
    assert shown(*trace) == [entry["content"] for entry in trace]


def test_an_argument_is_described_again_only_when_its_meaning_changes():
    other = FORM | {"description": "The release form."}
    specs = json.loads(shown(found(FORM), found(FORM, other, FORM))[1])
    assert [spec["parameter"]["properties"]["form"] for spec in specs] == [
        {"type": "string", "enum": ["oral", "topical"]},
        other,
        FORM,
    ]


def test_paging_and_a_remark_are_shown_once_but_a_required_argument_always():
    arguments = {"form": FORM, "skip": {"type": "integer"}}
    specs = [
        {
            "name": name,
            "description": f"Reads {name}. Quotes the label.",
            "parameter": {"properties": arguments, "required": required},
        }
        for name, required in {"doses": [], "risks": [], "pages": ["skip"]}.items()
    ]
    brief = json.loads(shown(result_entry(CALL, tool_result("ok", listing(specs)), specs))[0])
    assert [(spec["description"], list(spec["parameter"]["properties"])) for spec in brief] == [
        ("Reads doses. Quotes the label.", ["form", "skip"]),
        ("Reads risks.", ["form"]),
        ("Reads pages.", ["form", "skip"]),
    ]


def test_a_labels_address_and_sections_are_shown_once():
    assert shown(read(BOX), read(BOX, DOSE))[1] == (
        "Velotrazine (oral): same label.\n\n"
        f"## Boxed Warning\n(As shown above for this label.)\n\n{DOSE}"
    )


def test_a_subsections_title_is_not_repeated_over_each_of_its_parts():
    parts = "## Dosage\n### 2.1 Adults > Pain\nGive 5 mg.\n### 2.1 Adults > Fever\nGive 2 mg."
    other = "### 2.2 Children > Fever\nIf weight > 20 kg, give 1 mg."
    assert shown(read(f"{parts}\n{other}"))[0].endswith(
        f"### 2.1 Adults > Pain\nGive 5 mg.\n#### Fever\nGive 2 mg.\n{other}"
    )


def test_another_label_of_the_same_name_and_a_repeated_call_are_shown_whole():
    trace = read(BOX), read(BOX, url="https://labels.example/2"), read(BOX, DOSE), read(BOX, DOSE)
    assert shown(*trace) == [entry["content"] for entry in trace]


def test_nothing_points_to_a_result_that_was_shortened():
    later = read(BOX, DOSE)
    assert shown(read(BOX) | {"content": "Shortened."}, later)[1] == later["content"]
