import re

import pytest

from athena_r1.core.errors import SourceUnavailableError
from athena_r1.core.settings import Settings
from athena_r1.evidence.names import make_label
from athena_r1.evidence.sources import open_labels
from athena_r1.evidence.store import LabelStore
from athena_r1.tools.catalogue import load_catalogue
from athena_r1.tools.context import CallContext
from athena_r1.tools.labels import run_label_tool
from support.openfda import OpenFda

DOSING = "FDA_get_dosage_and_storage_information_by_drug_name"
BOX = "FDA_get_boxed_warning_info_by_drug_name"
RENAL = "What dose of zorvatide at eGFR 20?"


def record(name, **sections):
    names = {"generic_name": [name], "substance_name": [name], "route": ["ORAL"]}
    fields = {section: [text] for section, text in sections.items()}
    return {
        "set_id": name,
        "version": "3",
        "effective_time": "20250203",
        "openfda": names,
        **fields,
    }


STEPS = " ".join(
    f"2.{n} Week {n} Dosage Give {n}0 mg each morning with food, and check the pulse before it."
    for n in range(1, 30)
)
LACTATION = "8.2 Lactation Risk Summary It passes into milk."
NEW = record(
    "zorvatide",
    dosage_and_administration=f"{STEPS} 2.30 Renal Impairment Halve the dose if eGFR is below 60.",
    contraindications="It is contraindicated in severe renal impairment (eGFR below 30).",
    use_in_specific_populations=f"8.1 Pregnancy It harms the fetus. {LACTATION}",
    pregnancy="8.1 Pregnancy It harms the fetus.",
    how_supplied="Bottles of 30 [see Description (11)] . Each tablet is round, white and scored.",
    warnings_and_cautions="5.1 Rash Stop at the first sign.",
)
OLD = record(
    "belmorax",
    dosage_and_administration="Halve the dose if creatinine clearance is below 50 mL/min.",
    boxed_warning="Belmorax can stop the heart.",
    precautions="General Check it. Drug Interactions Avoid lithium. Pregnancy It is unstudied.",
    pregnancy="Pregnancy It is unstudied.",
    clinical_pharmacology="It blocks sodium channels.",
    how_supplied="Bottles of 100. Store below 25°C.",
)
AGES = record(
    "trevolane",
    dosage_and_administration=(
        "2.1 Adults The recommended dose is 40 mg daily. "
        "2.2 Children The recommended pediatric dose is 5 mg daily."
    ),
    how_supplied="Bottles of 90: NDC 1234-567-90.",
    drug_interactions=" ".join(
        f"{drug} was given with it to healthy volunteers, {'some for a week and ' * 9}some for "
        f"a month, and raised its levels, so avoid {drug}."
        for drug in ("Quinidine", "Orlistat", "Lithium")
    ),
)
COUNTER = record(
    "calmadryl",
    do_not_use="Do not use with other sedatives",
    ask_doctor_or_pharmacist="Ask a doctor or pharmacist before use if you take warfarin.",
    pregnancy_or_breast_feeding="If pregnant or breast-feeding, ask first.",
)


@pytest.fixture(scope="module")
def catalogue():
    return load_catalogue(["fda_drug_label"])


@pytest.fixture(scope="module")
def source(tmp_path_factory, shared_home):
    store = LabelStore(tmp_path_factory.mktemp("reading") / "labels.sqlite", shared_home)
    digest = make_label(record("dovantis", dosage_and_administration="Give 5 mg."), "digest")
    store.add([*map(make_label, (NEW, OLD, AGES, COUNTER)), digest])
    yield store
    store.close()


@pytest.fixture
def run(catalogue, source):
    def call(tool, drug, question="", budget=3000, labels=source, **paging):
        arguments = {"drug_name": drug, **paging}
        return run_label_tool(catalogue.get(tool), arguments, labels, CallContext(question, budget))

    return call


def texts(result):
    return [evidence["text"] for evidence in result["evidence"]]


def test_a_result_names_its_product_section_date_and_link_once(run):
    result = run(BOX, "belmorax")
    assert result["status"] == "ok"
    for part in ("Boxed Warning", "2025-02-03", "drugInfo.cfm?setid=belmorax", "stop the heart"):
        assert result["content"].count(part) == 1
    assert result["findings"][0]["evidence"] == [result["evidence"][0]["id"]]


def test_an_absent_section_is_silent_and_does_not_read_as_safe(run):
    result = run(BOX, "zorvatide")
    assert (result["status"], result["evidence"]) == ("silent", [])
    assert [gap["why"] for gap in result["gaps"]] == ["silent"]
    assert (
        "This label record of Zorvatide (oral) has no boxed-warning section." in result["content"]
    )


def test_a_misspelt_name_is_not_found_and_suggests_without_reading(run):
    result = run(BOX, "belmorex")
    assert (result["status"], result["evidence"]) == ("not_found", [])
    assert "belmorax" in result["content"].lower()


def test_a_failing_source_is_raised_and_not_reported_as_nothing(run, tmp_path):
    with OpenFda([]) as service:
        service.fail(400)
        live = open_labels(Settings(labels="live", openfda_url=service.url, home=tmp_path))
        with pytest.raises(SourceUnavailableError):
            run(BOX, "metformin", labels=live)


@pytest.mark.parametrize(
    ("tool", "drug", "expected"),
    [
        ("FDA_get_drug_interactions_by_drug_name", "belmorax", ["Avoid lithium."]),
        (
            "FDA_get_drug_interactions_by_drug_name",
            "calmadryl",
            COUNTER["ask_doctor_or_pharmacist"],
        ),
        ("FDA_get_info_for_nursing_mothers_by_drug_name", "zorvatide", ["It passes into milk."]),
        ("FDA_get_contraindications_by_drug_name", "calmadryl", COUNTER["do_not_use"]),
        ("FDA_get_warnings_by_drug_name", "zorvatide", ["Stop at the first sign."]),
        ("FDA_get_mechanism_of_action_by_drug_name", "belmorax", OLD["clinical_pharmacology"]),
        ("FDA_get_storage_and_handling_info_by_drug_name", "belmorax", OLD["how_supplied"]),
        (
            "FDA_get_pregnancy_effects_info_by_drug_name",
            "calmadryl",
            COUNTER["pregnancy_or_breast_feeding"],
        ),
    ],
)
def test_a_topic_is_read_where_the_labels_format_keeps_it(run, tool, drug, expected):
    result = run(tool, drug)
    assert texts(result) == expected
    assert "section; read from " in result["content"]


def test_a_subsection_served_under_two_fields_is_shown_once(run):
    result = run("FDA_get_population_use_info_by_drug_name", "belmorax")
    assert texts(result) == ["It is unstudied."]


@pytest.mark.parametrize(
    ("tool", "value"),
    [
        ("FDA_get_route_info_by_drug_name", "ORAL"),
        ("FDA_get_effective_time_by_drug_name", "20250203"),
        ("FDA_get_drug_generic_name", "zorvatide"),
    ],
)
def test_metadata_is_read_like_a_section(run, tool, value):
    assert texts(run(tool, "zorvatide")) == [value]


def test_the_question_chooses_the_passages_and_the_label_orders_them(run):
    assert "Halve the dose" not in run(DOSING, "zorvatide", budget=1200)["content"]
    result = run(DOSING, "zorvatide", RENAL, budget=1200)
    assert "Halve the dose" in result["content"]
    starts = [e["start"] for e in result["evidence"] if e["section"] == "dosage_and_administration"]
    assert len(starts) > 1
    assert starts == sorted(starts)


@pytest.mark.parametrize("question", ["", RENAL])
@pytest.mark.parametrize("budget", [900, 1500, 3000])
def test_pages_fit_the_budget_and_together_hold_each_passage_once(run, question, budget):
    whole = run(DOSING, "zorvatide", question, budget=0)
    assert "Left out" not in whole["content"]
    seen, skip = [], 0
    while skip is not None:
        page = run(DOSING, "zorvatide", question, budget=budget, skip=skip)
        assert len(page["content"]) <= budget
        seen += texts(page)
        further = re.search(r"Left out: \d+ of \d+ passages, in .+ skip=(\d+)", page["content"])
        skip = further and int(further[1])
    assert sorted(seen) == sorted(texts(whole))


def test_packaging_comes_last_unless_the_question_is_about_it(run):
    last = run(DOSING, "zorvatide", "Is a dose of 30 too much?", skip=30)
    assert [evidence["section"] for evidence in last["evidence"]] == ["how_supplied"]
    assert (
        "Bottles" in run(DOSING, "zorvatide", "What does the tablet look like?", limit=2)["content"]
    )


def test_an_adults_dosing_points_to_childrens_doses_and_packaging_on_a_later_page(run):
    question = "What dose for a 70-year-old?"
    first, second = (run(DOSING, "trevolane", question, skip=skip) for skip in (0, 1))
    assert texts(first) == ["The recommended dose is 40 mg daily."]
    assert "2.2 Children (1); How Supplied (1). To read on" in first["content"]
    assert texts(second) == texts(run(DOSING, "trevolane", question, budget=0))[1:]


@pytest.mark.parametrize("question", ["What dose?", "What dose for a 7-year-old?", ""])
def test_childrens_doses_are_shown_unless_the_patient_is_known_to_be_an_adult(run, question):
    assert "5 mg daily" in run(DOSING, "trevolane", question)["content"]


def test_an_omission_between_two_passages_is_marked(run):
    asked = "FDA_get_drug_interactions_by_drug_name", "trevolane", "With quinidine and lithium?"
    assert "avoid Quinidine.\n[...]\nLithium was" in run(*asked, limit=2)["content"]
    assert "[...]" not in run(*asked)["content"]


def test_dosing_names_the_patient_fact_that_it_depends_on(run):
    result = run(DOSING, "belmorax", "What dose for this 70-year-old man?")
    assert [missing["fact"] for missing in result["missing"]] == ["creatinine clearance"]


def test_limit_counts_passages(run):
    result = run(DOSING, "zorvatide", limit=2, skip=1)
    assert [text[:10] for text in texts(result)] == ["Give 20 mg", "Give 30 mg"]
    assert "skip=3" in result["content"]


@pytest.mark.parametrize("tool", [DOSING, BOX, "FDA_get_contraindications_by_drug_name"])
def test_a_contraindication_that_bears_on_the_question_outranks_tool_budget_and_limit(run, tool):
    result = run(tool, "zorvatide", RENAL, budget=50, limit=1)
    assert "contraindicated in severe renal impairment" in result["content"]
    assert result["findings"][0]["essential"]
    assert result["status"] == ("silent" if tool == BOX else "ok")


@pytest.mark.parametrize(
    ("drug", "paging"),
    [
        (" ", {}),
        ("zorvatide", {"skip": -1}),
        ("zorvatide", {"limit": 0}),
        ("zorvatide", {"skip": 99}),
    ],
)
def test_arguments_that_ask_for_nothing_are_refused(run, drug, paging):
    assert run(DOSING, drug, **paging)["status"] == "bad_arguments"


def test_how_ambiguous_shorthand_was_read_is_shown(run):
    result = run(DOSING, "zorvatide", "Patient with MS: what dose?")
    (remark,) = result["remarks"]
    assert "MS" in remark
    assert remark in result["content"]


def test_a_digest_is_marked_and_has_no_link(run):
    content = run(DOSING, "dovantis")["content"]
    assert "digest" in content
    assert "http" not in content
    assert "The label itself may have one" in run(BOX, "dovantis")["content"]


def test_every_reading_tool_answers_for_each_format_of_label(run, catalogue):
    tools = [tool.name for tool in catalogue if "drug_name" in tool.searched_fields]
    assert len(tools) > 75
    for tool in tools:
        for drug in ("zorvatide", "belmorax", "calmadryl"):
            result = run(tool, drug)
            assert result["status"] == ("ok" if result["evidence"] else "silent")


def test_no_label_of_the_sample_is_given_anothers_boxed_warning(run, sample_source, sample_records):
    for label in sample_records:
        result = run(BOX, label["openfda"]["product_ndc"][0], labels=sample_source)
        assert result["status"] == ("ok" if "boxed_warning" in label else "silent")
        assert {evidence["set_id"] for evidence in result["evidence"]} <= {label["set_id"]}


def test_a_generic_name_gives_a_boxed_warning_only_if_a_label_of_that_drug_has_one(
    run, sample_source
):
    for drug in ("hydrochlorothiazide", "amlodipine", "empagliflozin"):
        assert run(BOX, drug, labels=sample_source)["status"] == "silent"
