import json
import re
import shutil

import pytest

from athena_r1 import AthenaR1
from athena_r1.research.stage import Stage
from support.consults import by_agent
from support.model_server import MODEL, ModelServer, answer, call, shown
from support.openfda import OpenFda
from support.opentargets import OpenTargets
from support.server import serving
from support.service import Reply
from support.toolgen import FIELD_LIST, FINDER, LABELS, PATHWAYS, READER, SCHEMA, edit


@pytest.fixture(scope="module")
def place(tmp_path_factory):
    place = tmp_path_factory.mktemp("toolgen")
    (place / "labels.json").write_text(json.dumps({"results": LABELS}))
    return place


@pytest.fixture(autouse=True)
def home(cli, place, monkeypatch):
    """Not the shared data folder, where an approval would reach other tests."""
    monkeypatch.setenv("ATHENA_HOME", str(place / "home"))
    monkeypatch.setenv("ATHENA_LABELS", str(place / "labels.json"))
    shutil.rmtree(place / "home/approved-tools", ignore_errors=True)
    return place / "home"


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def generate(cli, out):
    return lambda *arguments: cli("datagen", "tools", *arguments, "--out", out, "--json")


def kept(out):
    return {record["spec"]["name"]: record for record in Stage(out, "tools").records()}


def removed(out):
    return {one["id"].rpartition(" in ")[0]: one for one in Stage(out, "tools").rejections()}


def teacher(drafts=None, tests=None, summary='{"capabilities": ["Tells it."]}'):
    """Echoes each plain spec and its probes, but for what is given for the reader."""

    def script(body):
        text = shown(body)
        if "List its capabilities" in text:
            return summary if "drug to description" in text else '{"capabilities": ["Tells it."]}'
        if plain := re.search(r"derived by rule:\n(.*)", text):
            spec = json.loads(plain[1])
            return json.dumps(spec | (drafts or {} if spec["name"] == READER else {}))
        calls = json.loads(re.search(r"the source holds:\n(.*)", text)[1])
        calls = tests if tests and READER in text else calls
        return json.dumps({"tests": [{"question": "So?", "arguments": one} for one in calls]})

    return ModelServer(script)


def test_without_a_teacher_each_field_with_real_data_gets_two_marked_tools(generate, out):
    done = generate(FIELD_LIST)
    assert (done.status, done.line) == (0, {"questions": 0, "traces": 0, "samples": 0, "tools": 4})
    assert {READER, FINDER} < kept(out).keys()
    assert {record["writer"] for record in kept(out).values()} == {"templates"}
    assert {name: one["reason"] for name, one in removed(out).items()} == {
        "drug to alarms": "no real entity to probe it with",
        "alarms to drugs": "no real entity to probe it with",
    }
    assert kept(out)[READER]["overlaps"] == []
    assert "FDA_get_drug_names_by_route" in kept(out)["FDA_find_drugs_by_openfda_route"]["overlaps"]


def test_a_run_that_goes_on_gives_what_one_whole_run_does(cli, generate, out, tmp_path):
    assert generate(FIELD_LIST, "--limit", 1).line["tools"] == 1
    generate(FIELD_LIST)
    cli("datagen", "tools", FIELD_LIST, "--out", tmp_path / "whole", "--concurrency", 1)
    assert (out / "tools.jsonl").read_text() == (tmp_path / "whole/tools.jsonl").read_text()


def test_a_teacher_writes_the_spec_and_its_test_calls_are_made(generate, out):
    better = {"name": "FDA_get_chemistry", "description": "Gives a drug's chemistry."}
    with teacher(better) as server:
        generate(FIELD_LIST, "--base-url", server.url, "--model", MODEL)
    record = kept(out)["FDA_get_chemistry"]
    assert (record["writer"], record["capabilities"]) == (MODEL, ["Tells it."])
    assert [test["arguments"] for test in record["tests"]] == record["probes"] != []


@pytest.mark.parametrize(
    "faults, reason",
    [
        ({"summary": "I cannot."}, "unusable teacher reply"),
        ({"summary": '{"capabilities": []}'}, "the summarizer found no use for it"),
        ({"drafts": {"code": "print(1)"}}, "invalid spec"),
        ({"drafts": {"name": "FDA_get_boxed_warning_info_by_drug_name"}}, "invalid spec"),
        ({"drafts": {"name": "FDA_get_drug_label_info_by_field_value"}}, "invalid spec"),
        ({"tests": [{"drug_name": "metformin"}, {"drug": "metformin"}]}, "a test call failed"),
        ({"tests": [{"drug_name": "sitagliptin"}]}, "a test call failed"),
        ({"tests": [{"drug_name": "codeine"}]}, "no test call returned data"),
    ],
)
def test_a_fault_of_the_teacher_removes_that_tool_alone(generate, out, faults, reason):
    with teacher(**faults) as server:
        done = generate(FIELD_LIST, "--base-url", server.url, "--model", MODEL)
    assert (done.status, done.line["tools"]) == (0, 3)
    assert removed(out)["drug to description"]["reason"] == reason
    assert len(list(out.glob("specs/*.json"))) == 3


def test_an_outage_of_openfda_is_tried_again_and_removes_nothing(generate, out, monkeypatch):
    with OpenFda(LABELS) as openfda:
        monkeypatch.setenv("ATHENA_OPENFDA_URL", openfda.url)
        openfda.fail(403, times=1000)
        down = generate(FIELD_LIST, "--labels", "live")
        assert (down.status, down.line["tools"], removed(out)) == (3, 0, {})
        openfda.recover()
        assert generate(FIELD_LIST, "--labels", "live").status == 0
    assert {READER, FINDER} <= kept(out).keys()


def test_queries_are_really_sent_and_only_a_refusal_is_a_verdict(generate, out, monkeypatch):
    with OpenTargets() as service:
        monkeypatch.setenv("ATHENA_OPENTARGETS_URL", service.url)
        service.fault = lambda request: "pathways" in request.body["query"] and Reply(503)
        down = generate(SCHEMA)
        assert (down.status, PATHWAYS in kept(out)) == (3, False)
        service.reset()
        assert generate(SCHEMA).status == 0
    # The documented id is unknown to the service, whose search gave this one.
    assert kept(out)[PATHWAYS]["probes"] == [{"ensemblId": "ENSG00000000001"}]
    assert {name: one["reason"] for name, one in removed(out).items()} == {
        "target": "no probe returned data",  # it gives only the names
        "target.rumours": "the service rejects its query",
    }


def test_a_tool_is_usable_only_between_its_approval_and_its_withdrawal(cli, generate, out, home):
    def status():
        return cli("tools", "run", FINDER, '{"text": "white powder"}', "--json").line["status"]

    generate(FIELD_LIST)
    assert status() == "bad_arguments"
    assert cli("tools", "approve", out / f"specs/{FINDER}.json", "--json").line["name"] == FINDER
    assert status() == "ok"
    assert READER not in cli("tools", "list").out
    (home / f"approved-tools/{FINDER}.json").unlink()
    assert status() == "bad_arguments"


def test_the_agent_retrieves_and_calls_an_approved_tool_at_every_door(cli, generate, out):
    generate(FIELD_LIST)
    cli("tools", "approve", out / f"specs/{READER}.json")
    need = call("Tool_RAG", description="chemical make-up and appearance of a drug")
    script = by_agent([need, call(READER, drug_name="metformin"), answer("A white powder.")])
    question = "What does metformin look like?"
    with ModelServer(script) as model:
        asked = cli("ask", question, "--base-url", model.url, "--model", MODEL, "--json").line
        with AthenaR1(**model.settings("chat")) as agent:
            results = [asked, vars(agent.answer(question))]
        with serving(**model.settings("chat"), labels=agent.info()["labels"]) as client:
            results.append(client.finish(client.start(question))["result"])
    assert READER in [tool["function"]["name"] for tool in model.bodies[1]["tools"]]
    for result in results:
        assert (READER, "metformin") in [(one["tool"], one["set_id"]) for one in result["evidence"]]


def test_a_spec_edited_before_approval_is_called_again_and_one_failure_approves_none(
    cli, generate, out, home
):
    generate(FIELD_LIST)
    reader = out / f"specs/{READER}.json"
    edit(reader, fields=kept(out)[READER]["spec"]["fields"] | {"return_fields": ["alarms"]})
    done = cli("tools", "approve", out / f"specs/{FINDER}.json", reader)
    assert done.status == 2 and "no test call returned data" in done.err
    assert not (home / "approved-tools").exists()


def test_approving_again_never_overwrites_an_edit(cli, generate, out, home):
    generate(FIELD_LIST)
    original, copy = out / f"specs/{READER}.json", home / f"approved-tools/{READER}.json"
    assert [cli("tools", "approve", original).status for _ in range(2)] == [0, 0]
    edit(copy, description="Gives a drug's chemistry.")
    assert cli("tools", "approve", original).status == 2
    assert cli("tools", "approve", copy).status == 0
    assert "Gives a drug's chemistry." in copy.read_text()


def test_an_approved_tool_that_is_renamed_keeps_one_file(cli, generate, out, home):
    generate(FIELD_LIST)
    cli("tools", "approve", out / f"specs/{READER}.json")
    edit(copy := home / f"approved-tools/{READER}.json", name="FDA_get_chemistry")
    assert cli("tools", "approve", copy).status == 0
    assert [path.name for path in copy.parent.glob("*.json")] == ["FDA_get_chemistry.json"]


@pytest.mark.parametrize("text", ["", "[]", '{"format": 1}'])
def test_a_file_that_is_no_spec_cannot_be_approved(cli, tmp_path, text):
    (tmp_path / "spec.json").write_text(text)
    done = cli("tools", "approve", "spec.json")
    assert done.status == 2 and "spec.json cannot be approved" in done.err


def test_a_teacher_that_is_never_understood_ends_with_status_3(generate):
    with ModelServer(lambda body: "OK.") as server:
        done = generate(FIELD_LIST, "--base-url", server.url)
    assert (done.status, "no usable reply for any" in done.err) == (3, True)


def test_a_missing_spec_is_not_called_malformed(cli):
    done = cli("tools", "approve", "missing.json")
    assert (done.status, "No such file" in done.err, "not a JSON" in done.err) == (2, True, False)
