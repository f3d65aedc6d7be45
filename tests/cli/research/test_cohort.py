import base64
import json
from pathlib import Path

import pytest

from support.label_files import record
from support.model_server import MODEL, ModelServer, answer, call
from support.omop import BLEED, DRUG, IDS, Omop
from support.shared import require_module

WARNINGS = "FDA_get_warnings_and_cautions_by_drug_name"
PROFILE = ["--drug", "velotrazine", "--comparator", "quorafen", "--disease", "gout"]
PROPOSALS = """Two things stand out:
- The label warns of several harms.

Outcomes:
1. **GI bleeding**: the label warns of it.
2. Cold - seen with related drugs.
3. Moon fever: a guess.
4. Gout: it may flare.
"""


@pytest.fixture(autouse=True)
def extra():
    require_module("duckdb")


@pytest.fixture
def data(tmp_path):
    omop = Omop().arms()
    omop.rows["concept"] += [
        (70, "Cold", "Condition", "S", "Disorder"),
        (71, "Cold", "Condition", "S", "Finding"),
        (72, "Hyperkalemia", "Condition", "S", "Disorder"),
        (73, "Rheumatic fever", "Condition", "S", "Disorder"),
    ]
    return omop.write(tmp_path / "cdm")


@pytest.fixture
def hypothesize(cli, data, tmp_path):
    warned = ["Serious gastrointestinal bleeding has occurred. Velotrazine can cause hyperkalemia."]
    labels = [
        record("velotrazine", warnings_and_cautions=warned),
        record("quorafen", warnings_and_cautions=["Headache may occur."]),
    ]
    (path := tmp_path / "labels.json").write_text(json.dumps({"results": labels}))
    usual = ["cohort", "hypothesize", "--data", data, "--out", "plan", "--json", "--labels", path]
    return lambda *more: cli(*usual, *more)


def with_model(hypothesize, script, *more):
    with ModelServer(script) as server:
        return hypothesize(*more, "--base-url", server.url, "--model", MODEL), server


def test_concept_ids_give_a_line_and_a_report_without_a_patients_row(cli, data):
    concepts = data / "concept.csv"
    concepts.write_text(concepts.read_text().replace("quorafen", "<script>$x^$</script>"))
    done = cli("cohort", "run", *IDS, "--data", data, "--out", "out", "--json")
    line, files = done.line, {path.name: path for path in Path("out").iterdir()}
    assert (done.status, line["crude_or"], line["simulated"]) == (0, 2.5, False)
    assert line["interval"][0] < line["adjusted_or"] < line["interval"][1]
    assert files.keys() == {"report.html", "forest.png", "results.json"}
    assert {path.stat().st_mode & 0o777 for path in files.values()} == {0o600}
    page, stored = files["report.html"].read_text(), files["results.json"].read_text()
    assert base64.b64encode(files["forest.png"].read_bytes()).decode() in page
    for words in ("Association is not cause", "no washout", "Attrition", "Baseline balance"):
        assert words in page
    assert "<script>" not in page and "&lt;script&gt;" in page
    assert json.loads(stored)["format"] == 1
    assert json.loads(stored)["comparisons"][0]["results"][0].items() >= {"crude_or": 2.5}.items()
    assert "77000" not in page + stored + done.out + done.err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "either a study file"),
        (["study.yaml", *IDS], "either a study file"),
        (["--exposure", DRUG, "--comparator", "unexposed"], "--outcome needs a concept id"),
        (["--exposure", DRUG, "--outcome", BLEED], "--comparator needs"),
        (["--exposure", DRUG, "--comparator", DRUG, "--outcome", BLEED], "must be different"),
    ],
)
def test_a_run_that_is_not_defined_is_refused(cli, data, arguments, message):
    done = cli("cohort", "run", *arguments, "--data", data, "--out", "out", "--json")
    assert done.status == 2 and message in done.line["error"]


@pytest.mark.parametrize("database", ["postgres"], indirect=True)
def test_the_password_of_postgres_reaches_no_output(cli, database):
    from psycopg.conninfo import conninfo_to_dict

    Omop().arms().copy_to(database)
    password = conninfo_to_dict(database).get("password") or "hunter2"
    place = ["--data", f"{database}?password={password}", "--schema", "cdm", "--schema", "vocab"]
    done = cli("cohort", "run", *IDS, *place, "--out", "out", "--json")
    assert done.line["crude_or"] == 2.5
    written = "".join(Path("out", name).read_text() for name in ("report.html", "results.json"))
    assert password not in done.out + done.err + written


def test_simulated_records_repeat_with_their_seed_and_stay_marked(cli):
    for out in ("one", "two"):
        made = cli("cohort", "simulate", "--patients", 300, "--out", out, "--json").line
    assert made.keys() == {"patients", "study", "planted", "simulated"}
    assert made["planted"]["Acute kidney failure"] == 1.8
    assert all(p.read_bytes() == Path("two", p.name).read_bytes() for p in Path("one").iterdir())
    assert "not empty" in cli("cohort", "simulate", "--out", "one").err
    ids = ["--exposure", 2000000010, "--comparator", "unexposed", "--outcome", 2000000170]
    assert cli("cohort", "run", *ids, "--data", "one", "--out", "out").out.startswith("SIMULATED")


def test_the_demo_runs_six_hypotheses_with_their_controls_marked_as_simulated(cli):
    lines = cli("cohort", "demo", "--patients", 20_000, "--json").lines
    assert [(line["simulated"], len(line["controls"])) for line in lines] == [(True, 3)] * 6
    assert lines[0]["interval"][0] < 1.8 < lines[0]["interval"][1]
    page = Path("cohort-demo/report.html").read_text()
    assert "<title>SIMULATED" in page
    assert page.count("of the unexposed start the drug") == 1


def test_a_models_proposals_are_checked_and_resolved_by_code(cli, data, hypothesize):
    script = [call(WARNINGS, drug_name="velotrazine"), answer(PROPOSALS)]
    done, server = with_model(hypothesize, script, *PROFILE)
    bleed, cold, fever = done.lines
    assert (bleed["label"], bleed["concept_id"]) == ("listed", BLEED)
    assert any("Serious gastrointestinal bleeding has" in text for text in bleed["evidence"])
    assert (cold["match"], [one["id"] for one in cold["candidates"]]) == ("ambiguous", [70, 71])
    assert (fever["match"], fever["label"], fever["concept_id"]) == (
        "unmatched",
        "not_listed",
        None,
    )
    assert bleed.keys() == {"outcome", "label", "evidence", "match", "concept_id", "candidates"}
    assert cold["candidates"][0] == {"id": 70, "name": "Cold", "domain": "Condition"}
    sent = json.dumps(server.bodies)
    assert "velotrazine in a patient with gout" in sent
    assert not any(text in sent for text in ("77000", "MRN", "2011-02"))

    run = ["cohort", "run", "plan/study.yaml", "--data", data, "--out", "out", "--json"]
    refused = cli(*run)
    assert refused.status == 2 and "'Cold' (line" in refused.err and "'Moon fever'" in refused.err
    study = Path("plan/study.yaml")
    study.write_text(study.read_text().replace("concepts: []", "concepts: [70]"))
    lines = cli(*run).lines
    assert [control["outcome"] for control in lines[0]["controls"]] == [
        "hyperkalemia",
        "Sprain of ankle",
    ]
    assert [line["label"] for line in lines] == ["listed", "not_listed", "not_listed"]
    assert "may hold your edits" in hypothesize(*PROFILE).err


def test_without_a_model_the_warnings_propose_and_no_patient_table_is_needed(data, hypothesize):
    for table in data.iterdir():
        if not table.name.startswith("concept"):
            table.unlink()
    assert [(line["concept_id"], line["label"]) for line in hypothesize(*PROFILE).lines] == [
        (BLEED, "listed"),
        (72, "listed"),
    ]


@pytest.mark.parametrize(
    ("arguments", "state"),
    [
        (["--drug", "zorvaquel"], "not_checked"),
        (["--drug", "metformin", "--labels", "demo"], "not_checked"),
        (["--drug", "velotrazine", "--labels", "live"], "unavailable"),
    ],
)
def test_a_label_that_was_not_read_never_counts_as_not_listing(hypothesize, arguments, state):
    done, _ = with_model(hypothesize, [answer("It may cause pancreatitis.")], *arguments)
    assert (done.line["outcome"], done.line["label"]) == ("pancreatitis", state)


def test_a_comparators_label_that_was_not_read_is_reported(hypothesize):
    done = hypothesize("--drug", "velotrazine", "--comparator", "zorvaquel")
    assert "The controls were not checked against zorvaquel" in done.err
    assert "No positive control" in done.err and "No negative control" not in done.err


def test_a_model_that_proposes_nothing_leaves_no_study(hypothesize):
    done, _ = with_model(hypothesize, [answer("I cannot say.")], *PROFILE)
    assert done.status == 3 and not Path("plan").exists()


def test_a_hypothesis_is_printed_with_its_label_state_in_words(cli, data, hypothesize, tmp_path):
    labels = tmp_path / "labels.json"
    done = cli(
        "cohort", "hypothesize", "--data", data, "--out", "plan", "--labels", labels, *PROFILE
    )
    assert "hyperkalemia: the drug's label lists it\n" in done.out.replace("**", "")
