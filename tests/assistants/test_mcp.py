"""The MCP project's own client, against the command and the server."""

import json
import os
import signal
import subprocess
import sys
from contextlib import asynccontextmanager, closing, contextmanager
from functools import partial

import httpx
import pytest
from anyio.from_thread import start_blocking_portal
from mcp import ClientSession, McpError, StdioServerParameters
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client

from athena_r1.mcp.tools import SECTIONS
from athena_r1.service import Service
from support.consults import QUESTION, dosage
from support.model_server import ModelServer, answer
from support.server import Client, Held, eventually, serving, serving_model

pytestmark = pytest.mark.xdist_group("mcp")

COMMAND = ["-m", "athena_r1", "mcp", "--labels", "demo", "--rag-model", "lexical"]
KEYS = {"ATHENA_API_KEY": "ann:key-a,bob:key-b", "ATHENA_MAX_BODY_MB": "6"}
ACCEPT = {"Accept": "application/json, text/event-stream"}
PATIENT = "70-year-old woman, eGFR 22. Takes metformin 1000 mg twice daily.\nWobbly after teatime"


class Assistant:
    """The client checks each result against its tool's output schema."""

    def __init__(self, portal, session):
        self.portal, self.session, self.steps = portal, session, []

    def start(self, tool, **arguments):
        async def heard(progress, total, message):
            self.steps.append((progress, message))

        self.steps.clear()
        call = partial(self.session.call_tool, tool, arguments, progress_callback=heard)
        return self.portal.start_task_soon(call)

    def data(self, tool, **arguments):
        result = self.start(tool, **arguments).result()
        assert not result.isError, result.content
        assert result.content[0].text == result.structuredContent["answer"]
        return result.structuredContent

    def error(self, tool, **arguments):
        result = self.start(tool, **arguments).result()
        assert result.isError, result.content
        return result.content[0].text


@contextmanager
def connected(transport):
    @asynccontextmanager
    async def opened():
        async with transport as (read, write, *_), ClientSession(read, write) as session:
            await session.initialize()
            yield session

    with start_blocking_portal() as portal, portal.wrap_async_context_manager(opened()) as session:
        yield Assistant(portal, session)


@asynccontextmanager
async def over_http(server, key="none"):
    headers = {"Authorization": f"Bearer {key}"}
    async with httpx.AsyncClient(headers=headers, timeout=120, trust_env=False) as http:
        async with streamable_http_client(f"{server.url}/mcp", http_client=http) as streams:
            yield streams


def request(method, id=1, **params):
    return {"jsonrpc": "2.0", "id": id, "method": method, "params": params}


def result_in(response):
    return json.loads(response.text.partition("data: ")[2].partition("\r\n")[0])["result"]


@pytest.fixture(scope="module")
def server(shared_home):
    with serving(KEYS, home=shared_home) as server:
        yield server


@pytest.fixture(scope="module", params=["stdio", "http"])
def assistant(request, shared_home, tmp_path_factory):
    if request.param == "http":
        transport = over_http(request.getfixturevalue("server"), "key-a")
    else:
        folder = tmp_path_factory.mktemp("stdio")
        parameters = StdioServerParameters(
            command=sys.executable,
            args=[*COMMAND, "--database", "threads.sqlite"],
            env={"ATHENA_HOME": str(shared_home), "PYTHONPATH": os.environ.get("PYTHONPATH", "")},
            cwd=folder,
        )
        transport = stdio_client(parameters, sys.__stderr__)
    with connected(transport) as assistant:
        yield assistant


def test_six_tools_are_listed_and_only_a_consult_leaves_a_trace(assistant):
    tools = {one.name: one for one in assistant.portal.call(assistant.session.list_tools).tools}

    assert len(tools) == 6
    assert list(tools["consult"].inputSchema["properties"]) == ["question", "patient"]
    assert list(tools["check"].inputSchema["properties"]) == ["text"]
    assert [name for name, one in tools.items() if not one.annotations.readOnlyHint] == ["consult"]
    assert all("gaps" in one.outputSchema["required"] for one in tools.values())


def test_a_consult_has_findings_with_their_passages_and_reports_progress(assistant):
    data = assistant.data("consult", question="Can she go on with metformin?", patient=PATIENT)

    worst, passages = data["findings"][0], {one["id"]: one["text"] for one in data["evidence"]}
    assert (worst["severity"], worst["drugs"]) == ("serious", ["metformin"])
    assert "30" in passages[worst["evidence"][-1]]
    assert data["answer"].startswith(f"Status: answered.\n\n{data['bottom_line']}")
    assert data["answer"].endswith("- line 2: Wobbly after teatime")
    counts, messages = zip(*assistant.steps, strict=True)
    assert list(counts) == sorted(set(counts))
    assert "Round 1" in messages


def test_a_check_puts_the_false_statement_first(assistant):
    true = "Metformin is contraindicated with an eGFR below 30."
    false = "Metformin is contraindicated with an eGFR below 60."
    data = assistant.data("check", text=f"{true} {false}")

    assert [one["verdict"] for one in data["claims"]] == ["supported", "contradicted"]
    assert data["answer"].index(f"**CONTRADICTED.** “{false}”") < data["answer"].index(true)
    assert assistant.data("check", text="Drink water.")["status"] == "insufficient_evidence"


def test_a_review_covers_a_drug_to_be_added_and_names_what_it_could_not_read(assistant):
    patient = {"age": 60, "medicines": ["simvastatin 40 mg daily", "zorblatin 5 mg daily"]}
    data = assistant.data("review_regimen", patient=patient, adding=["amlodipine"])

    assert data["findings"][0]["severity"] == "serious"
    assert set(data["findings"][0]["drugs"]) == {"simvastatin", "amlodipine"}
    assert "20 mg" in data["bottom_line"]
    assert any(gap["why"] == "not_found" and "zorblatin" in gap["what"] for gap in data["gaps"])

    unread = assistant.data("review_regimen", patient="70-year-old man", adding=["zorblatin"])
    assert unread["status"] == "not_found"
    assert unread["bottom_line"] == "No label could be read, so no medicine was reviewed."


def test_an_interaction_is_quoted_and_silence_differs_from_no_label(assistant):
    check = partial(assistant.data, "check_interactions", skip=None)

    assert "20 mg" in check(drugs=["simvastatin", "amlodipine"])["answer"]
    assert check(drugs=["simvastatin", "metformin"])["status"] == "silent"
    unknown = check(drugs=["simvastatin", "zorblatin"])
    assert unknown["status"] == "not_found"
    assert {gap["why"] for gap in unknown["gaps"]} == {"not_found", "not_checked"}


def test_every_section_of_a_label_can_be_asked_for(assistant):
    read = {one: assistant.data("read_label", drug="metformin", section=one) for one in SECTIONS}

    assert "lactic acidosis" in read["boxed_warning"]["answer"].lower()
    assert "digest" in read["boxed_warning"]["answer"]
    assert {one["status"] for one in read.values()} == {"completed", "silent"}
    assert assistant.data("read_label", drug="zorblatin", section="dosage")["status"] == "not_found"


def test_a_calculation_shows_its_working_or_refuses(assistant):
    calculate = {"formula": "creatinine_clearance_cockcroft_gault"}
    inputs = {"age": 68, "sex": "male", "weight": 72, "weight_unit": "kg", "creatinine": 2}

    data = assistant.data("calculate", **calculate, inputs=inputs | {"creatinine_unit": "mg/dL"})
    assert "Creatinine clearance is 36.0 mL/min" in data["answer"]
    wrong_unit = inputs | {"creatinine_unit": "umol/L"}
    assert "implausible" in assistant.error("calculate", **calculate, inputs=wrong_unit)


def test_bad_arguments_are_errors_that_name_the_cause(assistant):
    assert "patient_info" in assistant.error("consult", question=QUESTION, patient_info="eGFR 20")
    assert "empty" in assistant.error("consult", question=" ")
    assert "'dosage'" in assistant.error("read_label", drug="metformin", section="dose")
    assert "1 to 60 medicines" in assistant.error("review_regimen", patient="70-year-old man")
    assert "in parts" in assistant.error("check", text="Drink plenty of water. " * 81)
    with pytest.raises(McpError, match="no tool named 'ask'"):
        assistant.start("ask").result()


def test_a_patient_is_never_a_file(assistant, tmp_path):
    (path := tmp_path / "patient.txt").write_text(PATIENT)

    assert "file's name" in assistant.error("consult", question=QUESTION, patient=str(path))
    assert "file's name" in assistant.error("review_regimen", patient=str(path))


def test_the_route_needs_a_key_keeps_no_session_and_threads_are_their_callers(server):
    ann, bob = Client(server.url, "key-a"), Client(server.url, "key-b")
    call = request("tools/call", name="consult", arguments={"question": QUESTION})
    assert server.http.post("/mcp", json=call, headers=ACCEPT).status_code == 401
    assert bob.http.get("/mcp", headers=ACCEPT).status_code == 405

    # Above the SDK's own limit, and with no handshake, as after a change of process.
    padded = json.dumps(call) + " " * (5 << 20)
    headers = ACCEPT | {"Content-Type": "application/json"}
    response = bob.http.post("/mcp", content=padded, headers=headers)

    assert "mcp-session-id" not in response.headers
    path = f"/threads/{result_in(response)['structuredContent']['thread_id']}"
    assert (bob.http.get(path).status_code, ann.http.get(path).status_code) == (200, 404)
    too_large = iter([padded.encode()] * 2)
    assert bob.http.post("/mcp", content=too_large, headers=headers).status_code == 413


def test_half_a_character_in_the_patient_still_gets_a_response(server):
    call = request("tools/call", name="review_regimen", arguments={"patient": f"{PATIENT} \ud83d"})
    headers = ACCEPT | {"Content-Type": "application/json", "Authorization": "Bearer key-a"}
    response = server.http.post("/mcp", content=json.dumps(call), headers=headers)

    assert result_in(response)["structuredContent"]["findings"][0]["severity"] == "serious"


def test_a_tool_that_reads_only_labels_says_that_the_documents_were_not_checked(tmp_path):
    (tmp_path / "ward.md").write_text("# Metformin\n\nDo not use if eGFR is below 45 mL/min.")
    with serving(documents=tmp_path) as server, connected(over_http(server)) as assistant:
        data = assistant.data("review_regimen", patient=PATIENT)

    assert data["gaps"][-1]["why"] == "not_checked"
    assert "**Not checked:** Your own documents" in data["answer"]


def test_an_outage_is_an_error_from_every_tool_that_reads_labels():
    calls = {
        "consult": {"question": QUESTION},
        "check": {"text": "Metformin is contraindicated with an eGFR below 30."},
        "review_regimen": {"patient": PATIENT},
        "check_interactions": {"drugs": ["simvastatin", "amlodipine"]},
        "read_label": {"drug": "metformin", "section": "dosage"},
    }
    with serving(labels="live") as server, connected(over_http(server)) as assistant:
        running = [assistant.start(tool, **arguments) for tool, arguments in calls.items()]
        results = [one.result() for one in running]

    for result in results:
        assert result.isError
        assert "nothing was ruled out" in result.content[0].text
        assert "unavailable" in {gap["why"] for gap in result.structuredContent["gaps"]}


def test_a_slow_consult_keeps_reporting_counts_as_a_run_and_stops_with_its_client(monkeypatch):
    monkeypatch.setattr("athena_r1.mcp.server.HEARTBEAT_SECONDS", 0.05)
    held = Held(dosage(), answer("Done."))
    with serving_model(held, {"ATHENA_MAX_RUNS": "1"}) as (server, _):
        foreign = ACCEPT | {"Origin": "https://example.org"}
        assert server.http.post("/mcp", json=request("ping"), headers=foreign).status_code == 403
        with connected(over_http(server)) as assistant:
            waiting = assistant.start("consult", question=QUESTION)
            assert held.reached.wait(60)
            assert "ATHENA_MAX_RUNS" in assistant.error("check", text="Drink water.")
            eventually(lambda: [step for _, step in assistant.steps].count("Round 1") > 2)
            waiting.cancel()
        eventually(lambda: server.http.get("/threads").json()[0]["status"] == "paused")
        held.release()


def test_the_command_prints_only_the_protocol_and_a_cancelled_consult_pauses(tmp_path):
    held = Held(dosage(), answer("Done."))
    noisy = (
        "import os, signal; from athena_r1.cli import main;"
        "signal.signal(signal.SIGUSR1, lambda *_: os.write(1, b'noise\\n')); main()"
    )
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}}
    hello["clientInfo"] = {"name": "test", "version": "1"}
    database = ["--database", str(tmp_path / "threads.sqlite")]
    with ModelServer(held) as model:
        flags = [*COMMAND[2:], *database, "--base-url", model.settings("chat")["base_url"]]
        with subprocess.Popen(
            [sys.executable, "-c", noisy, *flags, "--model", "scripted"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            env={**os.environ, "ATHENA_READ_FIRST": "0"},
        ) as process:

            def send(message):
                print(json.dumps(message), file=process.stdin, flush=True)

            send(request("initialize", **hello))
            assert json.loads(process.stdout.readline())["id"] == 1
            send({"jsonrpc": "2.0", "method": "notifications/initialized"})
            send(request("tools/call", 2, name="consult", arguments={"question": QUESTION}))
            assert held.reached.wait(60)
            process.send_signal(signal.SIGUSR1)
            send(
                {"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": 2}}
            )
            with closing(Service([{"database": database[1]}])) as service:
                eventually(lambda: service.threads().result()[0]["status"] == "paused")
            send(request("ping", 3))
            while json.loads(process.stdout.readline())["id"] != 3:
                pass
            assert process.communicate() == ("", "noise\n")
        held.release()

    assert process.returncode == 0
