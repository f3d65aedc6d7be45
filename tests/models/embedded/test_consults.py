"""A real model of 135M parameters. It shows that the parts work, and nothing about quality."""

import asyncio
import json
import logging
import os
import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
from langchain_core.callbacks import get_usage_metadata_callback

from athena_r1 import AthenaError
from athena_r1.core.settings import Settings
from athena_r1.models.embedded.dialogue import MOST_CALLS
from athena_r1.models.embedded.reasoner import EmbeddedReasoner
from athena_r1.models.reasoner import Sampling
from support.consults import follow, in_another_process, quoting

PAUSED = 4
QUESTION = "When is metformin contraindicated?"
NO_DRUG = "What is the HPO id of tall stature?"


@pytest.fixture
def agent(model):
    # So small a model repeats itself without end, and gains nothing from the examples.
    plain = {"repetition_penalty": 1.2, "system_prompt": "Answer from the passages."}
    with quoting(backend="embedded", model=model, **plain) as agent:
        yield agent


def thoughts(events):
    return [e for e in events if e.type == "reasoning" and not e.metadata.get("by_code")]


def test_it_answers_from_the_labels_and_shows_its_draft_as_it_writes(agent):
    events, result = follow(agent.answer_streaming(QUESTION, drafts=True))

    first = thoughts(events)[0]
    pieces = [e.content for e in events[: events.index(first)] if e.type == "writing"]
    assert len(pieces) > 3
    assert "".join(pieces) == first.metadata["draft"]
    assert "cut off" not in result.answer
    assert result.backend == "embedded"
    assert result.claims
    assert "below 30" in result.answer


def test_with_nothing_to_cite_it_searches_for_a_tool_and_calls_one_that_was_found(agent):
    events, _ = follow(agent.answer_streaming(NO_DRUG, max_round=2))

    calls = [json.loads(e.content)["name"] for e in events if e.type == "tool_call"]
    found = next(e.metadata["tools"] for e in events if e.type == "tools_retrieved")
    assert calls[0] == "Tool_RAG"
    assert calls[1] in found
    assert len(calls) <= 1 + MOST_CALLS


def test_where_the_label_is_silent_the_model_is_not_asked(agent):
    result = agent.answer("Does amlodipine interact with empagliflozin?")

    assert result.status == "insufficient_evidence"
    assert result.answer.startswith("Not in this product's label.")
    assert (result.usage["completion_tokens"], result.claims) == (0, [])


def test_a_later_round_reads_only_what_is_new(agent, caplog):
    with caplog.at_level(logging.INFO, "athena_r1"):
        agent.answer(NO_DRUG, max_round=2)

    first, second, *_ = [record.tokens for record in caplog.records if hasattr(record, "tokens")]
    assert second["cached_tokens"] >= first["prompt_tokens"]


def test_an_option_is_named_under_a_grammar(agent):
    turns = [{"role": "user", "content": "Which?"}, {"role": "assistant", "content": "Metformin."}]

    assert agent.map_to_option(turns, {"X": "Metformin", "Y": "Warfarin"}) in {"X", "Y"}


def test_nothing_listens_that_another_user_could_reach(agent):
    before = psutil.Process().net_connections("all")
    agent.answer(QUESTION, max_new_tokens=8, max_round=1)

    opened = [c for c in psutil.Process().net_connections("all") if c.laddr and c not in before]
    assert opened
    assert all(isinstance(c.laddr, str) and not Path(c.laddr).exists() for c in opened)


def test_a_prompt_past_the_context_is_refused_with_the_limit(agent):
    with pytest.raises(AthenaError, match="6,144 tokens"):
        agent.map_to_option([{"role": "assistant", "content": "x7q " * 4000}], ["Yes", "No"])


def test_ctrl_c_stops_it_as_it_writes_and_the_thread_resumes(model, tmp_path):
    stored = ["--database", tmp_path / "threads.sqlite"]
    flags = ["--labels", "demo", "--rag-model", "lexical", "--backend", "embedded", *stored]
    command = ["-m", "athena_r1", "ask", QUESTION, "--thread", "t", "--model", model.name, *flags]
    with subprocess.Popen(
        [sys.executable, *command],
        cwd=model.parent,
        stdin=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as asking:
        said = b""
        while b"draft (unchecked)" not in said:
            said += os.read(asking.stderr.fileno(), 4096) or pytest.fail(said.decode())
        asking.send_signal(signal.SIGINT)
        said += asking.stderr.read()
    resumed = in_another_process("threads", "resume", "t", "--json", *stored, cwd=tmp_path)

    assert asking.returncode == PAUSED
    assert b"threads resume t" in said
    assert b"Traceback" not in said
    assert json.loads(resumed.stdout)["claims"]


def test_yes_is_read_from_the_probabilities_of_one_token(model):
    async def probabilities():
        reasoner = EmbeddedReasoner(Settings(backend="embedded", model=str(model)), lambda _: [])
        questions = ("Is the sky blue? Answer Yes or No.", "Write a story about a dog.")
        return [await reasoner.probability_of_yes(question) for question in questions]

    asked, unasked = asyncio.run(probabilities())

    assert 0 <= unasked < asked <= 1


def test_a_callback_handler_counts_its_tokens(model):
    async def ask():
        reasoner = EmbeddedReasoner(Settings(backend="embedded", model=str(model)), lambda _: [])
        with get_usage_metadata_callback() as handler:
            reply = await reasoner.reply("Reply with OK.", Sampling(max_new_tokens=1))
        await reasoner.aclose()
        return reply, handler

    reply, handler = asyncio.run(ask())
    (counted,) = handler.usage_metadata.values()
    assert counted["input_tokens"] == reply.usage["prompt_tokens"] > 0
