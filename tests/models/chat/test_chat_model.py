"""`chat_model`, with LangChain's real integrations against stand-ins for their providers."""

import asyncio
import json
import traceback

import pytest
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, HumanMessage
from langchain_core.outputs import ChatGeneration, ChatResult

from athena_r1 import AthenaError
from athena_r1.core.errors import ContextOverflowError, DeclinedError, InputError, ModelError
from athena_r1.graph import build_graph
from athena_r1.models.reasoner import Sampling, Situation
from support.commands import run_command
from support.consults import DOSAGE, OFFLINE, QUESTION, by_agent, dosage, quoting
from support.model_server import Hold, answer, calls, failure
from support.providers import Anthropic, Responses, own_turns
from support.shared import require_module
from support.traces import OFFERED, build, question, think

KEY = "sk-ant-very-secret"
CLAUDE = "anthropic:claude-sonnet-4-5"
ANSWER = "Starting metformin is not recommended."


@pytest.fixture(autouse=True)
def no_real_provider(monkeypatch, dead_url):
    require_module("langchain_anthropic")
    for provider in ("ANTHROPIC", "OPENAI"):
        monkeypatch.delenv(f"{provider}_API_KEY", raising=False)
        monkeypatch.setenv(f"{provider}_BASE_URL", dead_url)


def claude_at(server, **fields):
    from langchain_anthropic import ChatAnthropic

    given = {"model": "claude-sonnet-4-5", "api_key": KEY, "max_retries": 0} | fields
    return ChatAnthropic(base_url=server.root, **given)


def reasoner_at(server, **settings):
    return build(backend="chat", chat_model=claude_at(server), **settings)


class Homemade(BaseChatModel):
    """Neither streams nor calls tools."""

    _llm_type = "homemade"

    def _generate(self, messages, stop=None, run_manager=None, **_):
        return ChatResult(generations=[ChatGeneration(message=AIMessage(ANSWER))])


class HomemadeWithTools(Homemade):
    def bind_tools(self, tools, **_):
        return self


def test_a_named_model_is_kept_with_its_thread_and_gets_its_signed_thinking_back(
    monkeypatch, tmp_path
):
    database = str(tmp_path / "threads.sqlite")
    thinking = "The label says <think> of the kidneys. " * 3
    script = [calls((DOSAGE, {"drug_name": "metformin"}), thinking=thinking), failure(400)]
    with Anthropic([*script, answer(ANSWER)], key=KEY) as server:
        monkeypatch.setenv("ANTHROPIC_BASE_URL", server.root)
        monkeypatch.setenv("ANTHROPIC_API_KEY", KEY)
        with quoting(chat_model=CLAUDE, database=database) as agent, pytest.raises(ModelError):
            assert (agent.info()["backend"], agent.info()["chat_model"]) == ("chat", CLAUDE)
            agent.answer(QUESTION, thread_id="t", verify=False)
        with quoting(database=database) as agent:
            result = agent.resume("t")
    first, _, resumed = server.bodies
    assert ANSWER in result.answer and result.usage["completion_tokens"] == 20
    assert not {"temperature", "top_p", "top_k"} & first.keys()
    assert [turn["role"] for turn in first["messages"]] == ["user"]
    assert '{\\"looked_up\\":' in json.dumps(first["messages"])
    [(thought, use)] = (turn["content"] for turn in own_turns(resumed))
    assert (thought["thinking"], use["id"]) == (thinking, "toolu_1_0")
    assert resumed["messages"][-1]["content"][0]["tool_use_id"] == "toolu_1_0"
    assert KEY.encode() not in (tmp_path / "threads.sqlite").read_bytes()


def test_an_object_is_asked_for_again_and_its_thread_opens_without_it(
    capsys, monkeypatch, tmp_path
):
    database = str(tmp_path / "threads.sqlite")
    with Anthropic([dosage(), failure(400), answer(ANSWER)]) as server:
        with quoting(chat_model=claude_at(server), database=database) as agent:
            assert agent.info()["chat_model"] == "claude-sonnet-4-5"
            with pytest.raises(ModelError):
                agent.answer(QUESTION, thread_id="t", verify=False)
        with quoting(database=database) as agent, pytest.raises(InputError, match="Pass it again"):
            agent.resume("t")
        with quoting(chat_model=claude_at(server), database=database) as agent:
            result = agent.resume("t")
    assert ANSWER in result.answer and len(own_turns(server.bodies[-1])) == 1
    with quoting(database=database) as agent:
        assert "Key Evidence" in agent.generate_report(result)
        with pytest.raises(InputError, match="Pass it again"):
            agent.answer("And at an eGFR of 50?", thread_id="t")
    for words in (["list"], ["show", "t"], ["export", "t"]):
        done = run_command(capsys, monkeypatch, "threads", *words, "--database", database)
        assert done.status == 0 and "eGFR" in done.out and KEY not in done.out


def test_a_call_that_a_reviewer_edited_is_reported_as_it_was_made():
    edit = {"name": DOSAGE, "args": {"drug_name": "lisinopril"}}
    with Anthropic([dosage(), answer(ANSWER)]) as server:
        with quoting(chat_model=claude_at(server), read_first=False) as agent:
            agent.answer(QUESTION, thread_id="t", review=True, verify=False)
            agent.resume("t", decisions=[{"type": "edit", "edited_action": edit}])
    [turn] = server.bodies[1]["messages"]
    assert '"with": {"drug_name": "lisinopril"}' in turn["content"]


def test_openai_is_asked_in_its_responses_api_once_it_demands_that(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "ambient-key")
    with Responses([dosage(), answer(ANSWER)]) as server:
        with quoting(chat_model="openai:gpt-5.6", base_url=server.url) as agent:
            result = agent.answer(QUESTION, verify=False)
    assert ANSWER in result.answer and result.usage["completion_tokens"] == 20
    kinds = [item.get("type") for item in server.bodies[-1]["input"]]
    assert kinds[-3:] == ["reasoning", "function_call", "function_call_output"]
    assert "ambient-key" not in str(server.requests)


def test_only_chosen_sampling_is_sent_and_the_objects_own_stays():
    with Anthropic(lambda _: answer(ANSWER)) as server:
        reasoner = build(backend="chat", chat_model=claude_at(server, max_tokens=9000))
        think(reasoner)
        think(reasoner, sampling=Sampling(0.2, 0.9, min_p=0.1, seed=1, max_new_tokens=77))
    plain, chosen = server.bodies[0], server.bodies[-1]
    assert (plain["max_tokens"], plain.get("temperature")) == (9000, None)
    assert (chosen["max_tokens"], chosen["temperature"], chosen.get("top_p")) == (77, 0.2, None)


def test_pieces_arrive_while_it_writes_and_cancelling_hangs_up():
    hold, pieces = Hold("Start"), []

    async def cancel_part_way(reasoner):
        drafting = asyncio.Event()

        def on_writing(part, piece):
            pieces.append((part, piece))
            if part == "draft":
                drafting.set()

        situation = Situation([question()], OFFERED, on_writing=on_writing)
        thinking = asyncio.create_task(reasoner.think(situation))
        await asyncio.wait_for(drafting.wait(), 60)
        thinking.cancel()
        return await asyncio.to_thread(hold.hung_up.wait, 60)

    with Anthropic([answer(ANSWER, "Hm.", hold=hold)]) as server:
        assert asyncio.run(cancel_part_way(reasoner_at(server)))
    assert pieces == [("thinking", "Hm."), ("draft", "Start")]


def test_a_draft_stays_out_of_the_graphs_message_stream():
    async def streamed(graph):
        asked = {"messages": [HumanMessage(QUESTION)]}
        return [part async for part in graph.astream(asked, stream_mode="messages")]

    with Anthropic(by_agent([answer(ANSWER, "A private thought.")])) as server:
        parts = asyncio.run(streamed(build_graph(chat_model=claude_at(server), **OFFLINE)))
    *steps, (checked, metadata) = parts
    assert (metadata["langgraph_node"], ANSWER.split(".")[0] in checked.text) == ("verify", True)
    thoughts = [step.text for step, metadata in steps if metadata["langgraph_node"] == "think"]
    assert thoughts[-1] == "A draft is written. It is checked before it is shown."
    assert all(text.startswith("Thinking, not checked: Drugs") for text in thoughts[:-1])


@pytest.mark.parametrize(
    ("reply", "problem"),
    [
        (calls(("Tool_RAG", '{"limit": 12')), "could not be read"),
        (answer("Give 12", finish_reason="max_tokens"), "cut off"),
    ],
)
def test_a_partial_reply_is_not_completed(reply, problem):
    with Anthropic([reply]) as server:
        step = think(reasoner_at(server))
    assert problem in step.problem
    assert (step.thought["calls"], step.thought["answer"]) == ([], None)


@pytest.mark.parametrize(
    ("reply", "kind", "message"),
    [
        (failure(400, "prompt is too long: 210000 tokens"), ContextOverflowError, "max_token"),
        (failure(401, f"invalid x-api-key {KEY}"), ModelError, "Set ANTHROPIC_API_KEY"),
        (failure(404, "model: claude-9"), ModelError, "(model: claude-9). Check --chat-model"),
        (failure(429, "Slow down"), ModelError, "limiting requests"),
        (failure(529, f"Overloaded for {KEY}"), ModelError, "(HTTP 529: Overloaded for ***)"),
        (answer("It is", finish_reason="refusal"), DeclinedError, "declined"),
        (answer("It is", finish_reason="lost"), ModelError, "ended"),
    ],
)
def test_a_providers_failure_is_one_error_with_its_mend_and_no_key(reply, kind, message):
    with Anthropic([reply]) as server, pytest.raises(kind) as caught:
        think(reasoner_at(server))
    assert message in str(caught.value)
    assert KEY not in "".join(traceback.format_exception(caught.value, limit=0))


def test_silence_is_a_failure():
    with Anthropic([answer(ANSWER, hold=Hold("Start"))]) as server:
        with pytest.raises(ModelError, match=r"sent nothing within 0\.5 s"):
            think(reasoner_at(server, model_timeout=0.5))


@pytest.mark.parametrize(
    ("chat_model", "mend"),
    [
        ("cohere:command", "pip install langchain-cohere"),
        ("nobody:model", "provider:name"),
        (CLAUDE, "Set ANTHROPIC_API_KEY"),
        ("openai:gpt-5.6", "Set OPENAI_API_KEY"),
        (Homemade(), "cannot call tools"),
        (7, "must be a LangChain chat model"),
    ],
)
def test_a_model_that_cannot_be_used_is_refused_with_the_mend(chat_model, mend):
    with pytest.raises(AthenaError, match=mend), quoting(chat_model=chat_model) as agent:
        agent.answer(QUESTION)


def test_a_model_that_does_not_stream_answers_too():
    assert think(build(backend="chat", chat_model=HomemadeWithTools())).thought["answer"] == ANSWER


def test_the_strongest_layer_alone_says_where_chat_runs(monkeypatch, dead_url):
    def place(**settings):
        info = quoting(**settings).info()
        return info["chat_model"], info["base_url"]

    monkeypatch.setenv("ATHENA_BASE_URL", dead_url)
    assert place(chat_model=CLAUDE) == (CLAUDE, None)
    monkeypatch.delenv("ATHENA_BASE_URL")
    monkeypatch.setenv("ATHENA_CHAT_MODEL", CLAUDE)
    assert (place(), place(base_url=dead_url)) == ((CLAUDE, None), (None, dead_url))


def test_the_commands_take_the_flag(capsys, monkeypatch, tmp_path):
    monkeypatch.setenv("ATHENA_MODEL_KEY", KEY)
    flags = ["--chat-model", CLAUDE, "--labels", "demo", "--rag-model", "lexical", "--json"]
    with Anthropic(lambda _: answer(ANSWER), key=KEY) as server:
        flags += ["--base-url", server.root, "--database", tmp_path / "threads.sqlite"]
        asked = run_command(capsys, monkeypatch, "ask", QUESTION, *flags)
        checked = run_command(capsys, monkeypatch, "doctor", *flags)
        rows = tmp_path / "questions.jsonl"
        options = {"options": {"A": "Start it", "B": ANSWER}, "correct_answer": "B"}
        rows.write_text(json.dumps({"id": "q", "question": QUESTION, **options}))
        out = ["--out", tmp_path / "run", "--no-verify"]
        scored = run_command(capsys, monkeypatch, "eval", rows, *out, *flags)
    assert ANSWER in asked.line["answer"]
    assert (scored.line["model"], scored.line["accuracy"]) == (CLAUDE, 1)
    assert checked.lines[0] == {
        "check": "Model",
        "ok": True,
        "message": f"{CLAUDE}, through LangChain",
    }
