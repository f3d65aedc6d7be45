import multiprocessing
import random
import signal
from dataclasses import replace

import pytest
from langgraph.checkpoint.memory import InMemorySaver

from athena_r1.graph.journal import Journal
from athena_r1.service import viewing
from athena_r1.tools.toolbox import Toolbox
from support.consults import (
    BOXED,
    DOSAGE,
    OFFLINE,
    QUESTION,
    by_agent,
    delegations,
    dosage,
    follow,
    json_lines,
    once,
    quoting,
    rounds_in,
    scripted,
    task_of,
)
from support.model_server import ModelServer, answer, calls
from support.shared import require_module

PRELOADED = [
    "athena_r1.agent",
    "athena_r1.graph.runs",
    "athena_r1.graph.storage.postgres",
    "athena_r1.graph.storage.sqlite",
    "athena_r1.models.athena.reasoner",
    "athena_r1.models.quotes",
    "athena_r1.tools.labels.reading",
    "pytest",
]
NOTE = "worried about lactic acidosis"


def thinking_for(body):
    return f"{task_of(body)} thinks in round {rounds_in(body)}"


def model(body):
    task, thinking = task_of(body), thinking_for(body)
    if task:
        steps = [[(DOSAGE, {"drug_name": task}), (BOXED, {"drug_name": task})]]
    else:
        steps = [
            [("Tool_RAG", {"description": "dosage"})],
            delegations("metformin", "warfarin", "apixaban"),
            [(BOXED, {"drug_name": "lisinopril"})],
        ]
    if rounds_in(body) < len(steps):
        return calls(*steps[rounds_in(body)], thinking=thinking)
    return answer(f"{task} is done.", thinking)


@pytest.fixture
def doomed(tmp_path):
    """Runs a process to its fatal moment, and gives its log."""
    require_module("psycopg")
    from support.crashes import run_until_killed

    # Forked from a process that has done the imports, which take longer than the run.
    processes = multiprocessing.get_context("forkserver")
    processes.set_forkserver_preload(PRELOADED)

    def run(settings, thread_id, moment, question=None):
        log = tmp_path / f"{thread_id}.log"
        process = processes.Process(
            target=run_until_killed, args=(settings, thread_id, log, moment, question)
        )
        process.start()
        process.join()
        assert process.exitcode == (0 if moment is None else -signal.SIGKILL)
        return json_lines(log.read_text())

    return run


def comparable(result):
    return replace(result, thread_id=None, elapsed_s=0)


def test_a_run_with_children_survives_twenty_kills(database, doomed, monkeypatch, shared_home):
    """Ten on each database. benchmarks/kills.py makes 200."""
    ran_again, run = [], Toolbox.run
    monkeypatch.setattr(
        Toolbox,
        "run",
        lambda box, name, args, context: (
            ran_again.append([name, args]),
            run(box, name, args, context),
        )[1],
    )
    with ModelServer(model) as server:
        settings = {
            **OFFLINE,
            **server.settings("athena"),
            "database": database,
            "max_agent_level": 1,
            "home": shared_home,
        }

        def start(agent, thread_id):
            stream = agent.answer_streaming(QUESTION, call_agent=True, thread_id=thread_id)
            follow(stream, once("reasoning", agent.pause))
            agent.note(thread_id, NOTE)

        with quoting(**settings) as agent:
            start(agent, "whole")
            moments = [what for kind, what in doomed(settings, "whole", None) if kind == "moment"]
            whole = agent.resume("whole")
            assert (whole.status, len(whole.notes), whole.usage["prompt_tokens"]) == (
                "answered",
                1,
                1000,
            )

            fatal = random.Random(4).sample(moments, 20)
            for moment in fatal[10:] if "://" in database else fatal[:10]:
                start(agent, thread_id := f"killed-at-{moment}")
                saved = [
                    what for kind, what in doomed(settings, thread_id, moment) if kind == "saved"
                ]
                server.requests.clear()
                ran_again.clear()

                assert comparable(agent.resume(thread_id)) == comparable(whole)
                repeated = [*map(thinking_for, server.bodies), *ran_again]
                assert [what for what in repeated if what in saved] == []


@pytest.mark.parametrize("moment", [0, 1, 2, 3, 5, 7])
def test_a_run_killed_in_its_first_steps_resumes(moment, database, doomed, shared_home):
    settings = {**OFFLINE, "database": database, "home": shared_home}
    doomed(settings, "early", moment, QUESTION)
    with quoting(**settings) as agent:
        assert comparable(agent.resume("early")) == comparable(agent.answer(QUESTION))


def test_a_reply_that_was_taken_outlives_a_crash_before_its_step(tmp_path):
    async def crash(event):
        raise SystemError

    with quoting(database=tmp_path / "threads.sqlite") as agent:
        question = "A 78-year-old woman is starting metformin. What dose?"
        request = agent.answer(question, thread_id="t", interactive=True).pending["id"]
        with pytest.raises(SystemError):
            agent._service.resume("t", "28")(crash).result()

        assert agent._service.show("t").result().status == "paused"
        with pytest.raises(ValueError, match="Already decided"):
            agent.resume("t", "90", request_id=request)
        assert [note["text"] for note in agent.resume("t").notes] == ["eGFR: 28"]


@pytest.mark.parametrize("kind", ["question", "round_start", "reasoning", "tool_result"])
@pytest.mark.parametrize("is_saved", [True, False], ids=["without its events", "with only them"])
def test_the_replay_has_each_step_once_after_a_crash(kind, is_saved, monkeypatch):
    add = Journal.add

    async def adding(journal, *events):
        is_fatal = any(event.type == kind for event in events)
        if not (is_fatal and is_saved):
            await add(journal, *events)
        if is_fatal:
            raise SystemError

    def replay(thread_id):
        events, _ = viewing.news(agent._service, thread_id, 0).result()
        return [(one.type, one.round, one.content) for one in events if one.type != "resumed"]

    put_writes = InMemorySaver.aput_writes

    async def losing_the_step(saver, config, writes, *more):
        step = {"reasoning": "thought", "tool_result": "result"}.get(kind)
        if is_saved or step not in [one["kind"] for one in dict(writes).get("trace", [])]:
            await put_writes(saver, config, writes, *more)

    with scripted(by_agent([dosage(), answer("Done.")])) as (agent, _):
        agent.answer(QUESTION, thread_id="whole")
        with monkeypatch.context() as patched, pytest.raises(SystemError):
            patched.setattr(Journal, "add", adding)
            patched.setattr(InMemorySaver, "aput_writes", losing_the_step)
            agent.answer(QUESTION, thread_id="cut")
        agent.resume("cut")
        due = replay("whole")
        if (kind, is_saved) == ("round_start", False):  # it had no thought yet, and starts again
            due.insert(1, due[1])
        assert replay("cut") == due
