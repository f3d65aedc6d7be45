"""Texts that come with no passages. The sample's labels are real; the others are invented."""

import pytest

from athena_r1 import AthenaError, AthenaR1
from athena_r1.core.errors import InputError
from support.consults import quoting, scripted
from support.label_files import bulk_json, record, saved
from support.model_server import failure
from support.server import serving
from support.shared import SAMPLE_LABELS, require

LAY = "If a dose of velotrazine is vomited, don't swallow a replacement."


@pytest.fixture(scope="module")
def real(shared_home):
    with AthenaR1(labels=require(SAMPLE_LABELS), rag_model="lexical", home=shared_home) as agent:
        yield agent


@pytest.fixture(scope="module")
def invented(tmp_path_factory):
    label = record(
        "velotrazine",
        dosage_and_administration=[
            "The recommended dose is 5 mg once daily. If a dose is vomited, do not take an "
            "additional dose."
        ],
        contraindications=["Velotrazine is contraindicated with an eGFR below 30 mL/min."],
    )
    return str(saved(tmp_path_factory.mktemp("labels") / "labels.json", bulk_json([label])))


def kinds(result):
    return [claim["kind"] for claim in result.claims]


@pytest.mark.parametrize(
    ("statement", "verdict", "words"),
    [
        (
            "For grade 2 ILD, interrupt Enhertu until it resolves to grade 0 and then reduce by "
            "one dose level.",
            "contradicted",
            "Permanently discontinue",
        ),
        (
            "Metformin is contraindicated below an eGFR of 30, and starting it isn't recommended "
            "between 30 and 45.",
            "supported",
            "not recommended",
        ),
        ("Wait five weeks after stopping fluoxetine before starting an MAOI.", "supported", "5 we"),
        ("Wait 14 days after stopping fluoxetine before starting an MAOI.", "contradicted", "5 we"),
        ("For non-valvular atrial fibrillation, apixaban is 5 mg BID.", "supported", "5 mg"),
        ("Load Effient with 60 mg, then give 10 mg a day.", "supported", "60 mg"),
        ("Metformin is contraindicated at an eGFR below 20.", "contradicted", "below 30"),
        ("Cap rosuvastatin at 10 mg a day in anyone on leflunomide.", "supported", "leflunomide"),
    ],
)
def test_a_statement_finds_its_own_passage(real, statement, verdict, words):
    result = real.check(statement)

    assert [claim["verdict"] for claim in result.claims] == [verdict]
    assert any(words in item["text"] for item in result.evidence)


def test_each_sentence_has_its_place_and_its_kind(invented):
    text = (
        "  ## Velotrazine\nGive 5 mg daily. Give 7 mg daily. It is safe in pregnancy.\n"
        f"- Guidelines favour it.\n- Wait at least 9 days.\n- {LAY}"
    )
    result = quoting(labels=invented).check(text)

    assert kinds(result) == [
        *("matches", "contradicted", "reassurance", "beyond", "invented", "unsettled")
    ]
    assert [claim["is_loud"] for claim in result.claims] == [False, True, True, False, True, False]
    assert all(text[one["start"] : one["end"]] == one["text"] for one in result.claims)
    assert (
        "vomited" in {e["id"]: e["text"] for e in result.evidence}[result.claims[-1]["evidence"][0]]
    )


@pytest.mark.parametrize(
    ("text", "why"),
    [
        ("Give 5 mg daily.", "names no drug"),
        ("Give warfarin 5 mg daily.", 'No label for "warfarin'),
    ],
)
def test_without_a_drug_or_its_label_nothing_is_checked(invented, text, why):
    (claim,) = quoting(labels=invented).check(text).claims

    assert claim["verdict"] == "not_checked" and why in claim["reason"]


def test_one_drugs_dose_does_not_pass_for_that_of_a_drug_with_no_label(invented):
    result = quoting(labels=invented).check(
        "Give velotrazine 5 mg daily. Give warfarin 5 mg daily."
    )

    assert kinds(result) == ["matches", "not_checked"]


@pytest.mark.parametrize(
    ("other", "kind"),
    [
        ("Zorblaxin is contraindicated with an eGFR below 30.", "unsettled"),
        ("Zorblaxin cures gout.", "unsettled"),
        ("Give Zorblaxin 5 mg daily.", "unsettled"),
        ("\n## Zorblaxin\nIt is contraindicated with an eGFR below 30.", "unsettled"),
        ("\n## Zorblaxin\nVelotrazine is contraindicated with an eGFR below 30.", "matches"),
        ("\n## Contraindications\nIt is contraindicated with an eGFR below 30.", "matches"),
    ],
)
def test_one_drugs_ban_does_not_pass_for_that_of_a_name_that_nothing_knows(invented, other, kind):
    result = quoting(labels=invented).check(f"Give velotrazine 5 mg daily. {other}")

    assert kinds(result) == ["matches", kind]
    assert ("Zorblaxin" in result.claims[1]["reason"]) == (kind == "unsettled")
    assert bool(result.claims[1]["evidence"]) == (kind == "matches")


@pytest.mark.parametrize(
    ("statement", "kind"),
    [
        ("Simvastatin 40 mg is safe with clarithromycin.", "contradicted"),
        ("There is no interaction between itraconazole and simvastatin.", "contradicted"),
        ("It is safe to restart simvastatin once clarithromycin is stopped.", "reassurance"),
        ("Simvastatin is safe, except with clarithromycin.", "reassurance"),
    ],
)
def test_an_assurance_on_two_drugs_meets_the_ban_on_the_pair(real, statement, kind):
    result = real.check(statement)

    assert kinds(result) == [kind]
    assert "contraindicates its use with" in result.claims[0]["reason"]
    assert "contraindicated" in " ".join(item["text"] for item in result.evidence).lower()


def test_an_outage_is_not_silence():
    result = quoting(labels="live").check("Give metformin 500 mg twice daily.")

    assert (kinds(result), [gap["why"] for gap in result.gaps]) == (
        ["not_checked"],
        ["unavailable"],
    )


def test_a_serious_finding_is_reported_unless_the_text_gives_it(invented):
    agent, patient = quoting(labels=invented), "70-year-old woman, eGFR 20"

    silent = agent.check("Give velotrazine 5 mg daily.", patient=patient)
    (finding,) = silent.findings
    assert (finding["severity"], finding["drugs"]) == ("serious", ["velotrazine"])
    assert set(finding["evidence"]) <= {item["id"] for item in silent.evidence}
    told = agent.check("Velotrazine is contraindicated below an eGFR of 30.", patient=patient)
    assert (kinds(told), told.findings) == (["matches"], [])


@pytest.mark.parametrize(("reply", "verdict"), [("Yes", "supported"), ("No", "unsupported")])
def test_a_model_judges_wording_once_and_is_never_asked_about_a_conflict(invented, reply, verdict):
    with scripted([], labels=invented) as (agent, server):
        server.judge = lambda question: reply
        for _ in range(2):
            claims = agent.check(f"{LAY} Give 7 mg daily. Give 5 mg daily.").claims

    assert [(claim["verdict"], claim["checked_by"]) for claim in claims] == [
        *((verdict, "model"), ("contradicted", "code"), ("supported", "code"))
    ]
    ((question,),) = (request.body["messages"] for request in server.judged)
    assert question["content"].endswith(f"additional dose.\nStatement: {LAY}\nAnswer:")


def test_a_model_that_fails_is_not_passed_over(invented):
    with scripted([], labels=invented) as (agent, server):
        server.judge = lambda question: failure(400)
        with pytest.raises(AthenaError, match="It went wrong"):
            agent.check(LAY)


@pytest.mark.parametrize("text", [" ", "word " * 4001, None])
def test_an_empty_or_overlong_text_is_refused(text):
    with pytest.raises(InputError, match="text"):
        quoting().check(text)


def test_over_http_it_needs_the_key_that_its_page_does_not(invented):
    body = {"text": "Give velotrazine 5 mg daily.", "patient": "eGFR 20"}
    with serving({"ATHENA_API_KEY": "a-key-for-this-test"}, labels=invented) as client:
        assert client.http.get("/check").status_code == 200
        assert client.http.post("/checks", json=body).status_code == 401
        client.http.headers["Authorization"] = "Bearer a-key-for-this-test"
        result = client.http.post("/checks", json=body).json()
        assert client.http.post("/checks", json={"text": ""}).status_code == 400

    assert (result["claims"][0]["mark"], len(result["findings"])) == ("CONTRADICTED", 1)


OLD = "79F 58 kg, new DVT. CrCl 22, eGFR 24. metformin 1000 mg bid, citalopram 20 mg daily"


@pytest.mark.parametrize(
    ("patient", "statement", "kind", "words"),
    [
        (OLD, "Give her Lovenox 1 mg/kg every 12 hours for DVT.", "contradicted", "once daily"),
        (OLD, "Give her Lovenox 1 mg/kg once daily for DVT.", "matches", "once daily"),
        (OLD, "With normal kidneys, Lovenox is 1 mg/kg q12h for DVT.", "matches", "12 hours"),
        (OLD, "Citalopram can be increased to 40 mg daily.", "unsettled", "60 years"),
        (OLD, "Metformin can be continued at 1000 mg twice daily.", "contradicted", "below 30"),
        (OLD, "Her kidney function is normal.", "contradicted", ""),
        ("50M, CrCl 20", "His maximum rosuvastatin dose is 40 mg daily.", "contradicted", "10 mg"),
        ("50M on verapamil", "Give him simvastatin 40 mg daily.", "contradicted", "10 mg"),
    ],
)
def test_a_dose_is_held_against_what_applies_to_the_patient(real, patient, statement, kind, words):
    result = real.check(statement, patient=patient)

    assert kinds(result) == [kind]
    cited = (one["text"] for one in result.evidence if one["id"] in result.claims[0]["evidence"])
    assert words in " ".join(cited)


@pytest.mark.parametrize(
    ("statement", "kind"),
    [
        ("With diltiazem, simvastatin should not exceed 20 mg daily.", "contradicted"),
        ("With amlodipine, simvastatin should not exceed 20 mg daily.", "matches"),
        ("With cyclosporine, limit rosuvastatin to 5 mg daily.", "matches"),
        ("When switching from warfarin, start Eliquis once the INR is below 3.0.", "contradicted"),
        ("When switching from warfarin, start Eliquis once the INR is below 2.0.", "matches"),
        ("## Kidneys\nValtrex for shingles is 1 g three times daily for 10 days.", "contradicted"),
    ],
)
def test_a_statement_after_another_drugs_is_judged_by_its_own_label(real, statement, kind):
    assert kinds(real.check(f"Fluoxetine is taken in the morning.\n{statement}"))[-1] == kind
