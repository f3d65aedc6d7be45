"""Describing and calling the user's own tools, without the graph."""

import asyncio
import datetime
import functools
import json
import threading
from typing import Annotated, Literal

import pytest
from langchain_core.messages import ToolMessage
from langchain_core.runnables import RunnableConfig
from langchain_core.tools import (
    BaseTool,
    InjectedToolArg,
    InjectedToolCallId,
    StructuredTool,
    ToolException,
    tool,
)
from langchain_core.tools import Tool as SimpleTool
from langgraph.prebuilt import ToolRuntime
from langgraph.types import Command
from pydantic import BaseModel, field_validator

from athena_r1 import AthenaError, AthenaR1
from athena_r1.core.settings import Settings
from athena_r1.tools.own.describing import given_tools
from athena_r1.tools.own.running import run_own
from athena_r1.tools.tool import Tool

KEY = "hunter2-0123456789"


def run(given, arguments=None, **settings):
    (own,) = given_tools([given])
    call = {"id": "call_1", "name": own.name, "arguments": arguments or {}}
    return asyncio.run(run_own(Tool(own.spec, "own", own=own.tool), call, Settings(**settings)))


def giving(value, **settings):
    def stock():
        """Say what is in stock."""
        if isinstance(value, BaseException):
            raise value
        return value

    return run(stock, **settings)


def texts(result):
    return [item["text"] for item in result["evidence"]]


def named(name):
    return StructuredTool.from_function(lambda: "", name=name, description="Does a thing.")


def undocumented(drug: str):
    return drug


def spread(*drugs: str):
    """Take any number."""


def locked(lock: threading.Thread):
    """Take what JSON cannot hold."""


def stateful(drug: str, runtime: ToolRuntime):
    """Read the state."""


def with_client(drug: str, client: Annotated[object, InjectedToolArg]):
    """Use a client."""


@pytest.mark.parametrize(
    ("tools", "words"),
    [
        (named("one"), "must be a list"),
        (undocumented, "must be a list"),
        (["formulary"], "tools[0] is of type str"),
        ([functools.partial(undocumented, KEY)], "of type partial"),
        ([lambda: 1], "named '<lambda>'"),
        ([undocumented], "undocumented cannot be used: it has no docstring"),
        ([spread], "argument drugs"),
        ([locked], "no valid JSON schema"),
        ([stateful], "injected argument runtime"),
        ([with_client], "injected argument client"),
        ([named("tool_rag")], "name of one of ours"),
        ([named("FDA_get_boxed_warning_info_by_drug_name")], "name of one of ours"),
        ([named("stock"), named("Stock")], "name of another in tools"),
    ],
)
def test_what_cannot_be_offered_is_refused_at_once(tools, words):
    with pytest.raises(AthenaError) as refusal:
        AthenaR1(tools=tools)
    assert words in str(refusal.value)
    assert KEY not in str(refusal.value)


def test_a_function_is_described_by_its_docstring_and_types_without_its_defaults():
    async def stock(drug: str, ward: Literal["A", "B"] = "A", key: str = KEY):
        """Count the packs in stock.

        Args:
            drug: A generic name.
        """
        return f"{drug} {ward} {key == KEY}"

    (given,) = given_tools([stock])
    assert given.spec["description"] == "Count the packs in stock."
    assert given.spec["parameter"]["properties"]["drug"]["description"] == "A generic name."
    assert KEY not in json.dumps(given.spec)
    assert texts(run(stock, {"drug": "apixaban"})) == ["apixaban A True"]


class Echo(BaseTool):
    name: str = "echo"
    description: str = "Repeat a drug."

    def _run(self, drug: str):
        return drug


@tool
def with_id(
    drug: str,
    id: Annotated[str, InjectedToolCallId],
    config: RunnableConfig,
    client: Annotated[str, InjectedToolArg] = "own",
):
    """Use what LangChain supplies."""
    return f"{drug} {id} {client} {config['configurable']}"


@tool(response_format="content_and_artifact")
def with_artifact(drug: str):
    """Keep something back."""
    return drug, {"key": KEY}


SCHEMA = {"type": "object", "properties": {"drug": {"type": "string"}}, "required": ["drug"]}
BY_SCHEMA = StructuredTool(name="a.b", description="D.", args_schema=SCHEMA, func=lambda drug: drug)


@pytest.mark.parametrize(
    ("given", "arguments", "text"),
    [
        (Echo(), {"drug": "x"}, "x"),
        (SimpleTool("upper", str.upper, "Shout."), {"__arg1": "x"}, "X"),
        (BY_SCHEMA, {"drug": "x"}, "x"),
        (with_id, {"drug": "x"}, "x call_1 own {}"),
        (with_artifact, {"drug": "x"}, "x"),
    ],
)
def test_each_kind_of_langchain_tool_runs(given, arguments, text):
    result = run(given, arguments)
    assert texts(result) == [text]
    assert KEY not in json.dumps(result)


class Order(BaseModel):
    record: int
    packs: int | None

    @field_validator("record")
    @classmethod
    def ten_digits(cls, record):
        if len(str(record)) != 10:
            raise ValueError("must have ten digits")
        return record


@tool(args_schema=Order)
def order(record, packs):
    """Order packs."""
    return [record, packs]


@pytest.mark.parametrize(
    ("given", "arguments", "words"),
    [
        (order, {"record": "x", "packs": 1}, "order takes: record (integer, required), packs ("),
        (order, {"record": 1, "packs": 1}, "record: Value error, must have ten digits"),
        (with_id, {"drug": "x", "client": "other"}, "there is no argument 'client'"),
        (BY_SCHEMA, {}, '"drug" is a required property'),
    ],
)
def test_bad_arguments_invite_correction(given, arguments, words):
    result = run(given, arguments)
    assert (result["status"], result["gaps"]) == ("bad_arguments", [])
    assert words in result["content"]


def test_large_numbers_numbers_in_quotes_and_nulls_are_passed():
    assert texts(run(order, {"record": 9876543210, "packs": "2"})) == ["9876543210", "2"]
    assert texts(run(order, {"record": 9876543210, "packs": None})) == ["9876543210"]


@pytest.mark.parametrize(
    "failure",
    [
        ConnectionError(f"https://lab/?token={KEY}"),
        ToolException(KEY),
        ExceptionGroup(KEY, [OSError(KEY)]),
        SystemExit(KEY),
        f"Error: {KEY} was refused",
        {"error": KEY, "results": []},
        {"success": False, "results": [], "message": KEY},
        {"status_code": 500, "detail": KEY},
        {"resourceType": "OperationOutcome", "issue": [{"severity": "error", "diagnostics": KEY}]},
        f"Failed to connect to {KEY}",
        f"Request timed out: {KEY}",
        ToolMessage(KEY, tool_call_id="1", status="error"),
        Command(update={"trace": [KEY]}),
    ],
    ids=lambda failure: type(failure).__name__,
)
def test_a_failure_is_a_gap_without_its_words(failure, caplog):
    result = giving(failure)
    assert (result["status"], result["evidence"]) == ("unavailable", [])
    assert [gap["why"] for gap in result["gaps"]] == ["unavailable"]
    assert KEY not in json.dumps(result) + caplog.text


@pytest.mark.parametrize(
    "data", ["Failed to respond to metformin.", "Unable to swallow.", {"status": "failed"}]
)
def test_a_record_of_something_that_failed_is_data(data):
    assert giving(data)["status"] == "ok"


def test_a_reply_that_the_tool_cannot_parse_is_no_mistake_of_the_models():
    def stock():
        """Say what is in stock."""
        return Order.model_validate({"record": KEY})

    assert run(stock)["status"] == "unavailable"


def test_a_tool_that_hangs_is_a_gap_that_warns_of_its_effect():
    release = threading.Event()

    def stock():
        """Say what is in stock."""
        release.wait()

    content = run(stock, tool_timeout=0.05)["content"]
    release.set()
    assert content.endswith("no answer in 0.05 s. It may have taken effect all the same.")


@pytest.mark.parametrize("value", [None, "", " ", [], {}, "[]", {"result": []}])
def test_an_empty_result_is_not_found(value):
    assert giving(value)["status"] == "not_found"


@pytest.mark.parametrize(("value", "text"), [(0, "0"), (False, "false")])
def test_zero_and_false_are_results(value, text):
    assert texts(giving(value)) == [text]


def test_each_record_is_a_passage_that_keeps_whose_it_is():
    day = datetime.date(2026, 1, 2)
    result = giving([Order(record=10**9, packs=1), {"drug": "x", "lots": [{"due": day}, {"n": 2}]}])
    assert [json.loads(text) for text in texts(result)] == [
        {"record": 10**9, "packs": 1},
        {"drug": "x", "lots": {"due": "2026-01-02"}},
        {"drug": "x", "lots": {"n": 2}},
    ]


def test_a_picture_is_said_to_be_unread():
    picture = {"type": "image", "base64": "AAAA", "mime_type": "image/png"}
    both, alone = giving([{"type": "text", "text": "A rash."}, picture]), giving([picture])
    assert (texts(both), alone["status"]) == (["A rash."], "unavailable")
    assert all("not read" in result["gaps"][0]["what"] for result in (both, alone))


@pytest.mark.parametrize("value", ["250 mg " * 10**5, [{"dose": "250 mg"}] * 10**5], ids=type)
def test_a_large_result_is_cut_between_words_and_says_so(value):
    result = giving(value, result_budget=1000)
    assert len(result["content"]) < 1300
    assert texts(result)[-1].endswith((" 250 […]", " mg […]", '"250 mg"}'))
    assert "more than 1,000 characters" in result["gaps"][0]["what"]


def test_what_no_store_or_terminal_should_get_is_removed():
    assert texts(giving(f"a\0\x1b\ud800b ?api_key={KEY}")) == ["ab ?api_key=[key]"]
