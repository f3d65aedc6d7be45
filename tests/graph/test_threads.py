import threading

import pytest

from athena_r1 import AthenaError, AthenaR1
from athena_r1.graph.storage.memory import MemoryStorage
from support.consults import (
    QUESTION,
    REGIMEN,
    by_agent,
    delegations,
    dosage,
    follow,
    in_another_process,
    json_lines,
    once,
    quoting,
    scripted,
)
from support.databases import stored_bytes
from support.label_files import record
from support.model_server import answer, calls, shown
from support.openfda import OpenFda


def service_of(agent):
    return agent._service


def test_a_paused_run_resumes_in_another_process_on_its_own_labels(database):
    with quoting(database=database) as agent:
        whole = agent.answer(QUESTION)
        events, paused = follow(agent.answer_streaming(QUESTION), once("reasoning", agent.pause))
        agent.note(paused.thread_id, "He has gout.")
    assert (events[-1].type, paused.status, paused.rounds_used) == ("paused", "paused", 1)

    done = in_another_process(
        "threads", "resume", paused.thread_id, "--database", database, "--json"
    )

    (result,) = json_lines(done.stdout)
    assert (done.returncode, result["status"]) == (0, "answered")
    assert result["notes"] == [{"text": "He has gout.", "round": 2}]
    assert {item["source"] for item in result["evidence"]} == {"digest"}
    assert result["rounds_used"] == whole.rounds_used


def test_a_pause_stops_children_and_nothing_is_asked_twice(database):
    reply = by_agent([calls(*delegations("metformin", "warfarin")), answer("Done.")])

    def script(body):
        if len(server.bodies) == 2:
            agent.pause("tree")
        return reply(body)

    with scripted(script, max_agent_level=1, database=database) as (agent, server):
        paused = agent.answer(QUESTION, call_agent=True, thread_id="tree")
        assert (paused.status, len(server.bodies) <= 3) == ("paused", True)
        result = agent.resume("tree")

    assert (result.status, len(server.bodies)) == ("answered", 6)


def test_resuming_a_finished_thread_gives_its_result_again(database):
    with scripted([dosage(), answer("Done.")], database=database) as (agent, _):
        result = agent.answer(QUESTION)
        assert agent.resume(result.thread_id).answer == result.answer


def test_a_follow_up_sees_the_earlier_turn_and_its_evidence(database):
    script = [dosage(), answer("Do not start."), answer("Stop it below 30.")]
    with scripted(script, database=database) as (agent, server):
        first = agent.answer(QUESTION)
        second = agent.answer("And if he already takes it?", thread_id=first.thread_id)

    assert all(
        words in shown(server.bodies[2]) for words in (QUESTION, "Do not start.", "eGFR below 30")
    )
    assert (second.evidence, second.rounds_used, second.status) == (first.evidence, 1, "answered")
    assert "read no source" not in second.answer


def test_a_follow_up_waits_for_the_unfinished_question():
    with quoting() as agent:
        _, paused = follow(agent.answer_streaming(QUESTION), once("reasoning", agent.pause))
        with pytest.raises(ValueError, match="Resume it first"):
            agent.answer("And warfarin?", thread_id=paused.thread_id)


@pytest.mark.parametrize("round", [0, 1, 2, 3])
def test_a_fork_hears_the_changed_fact_and_leaves_the_original(round, database):
    with quoting(database=database) as agent:
        original = agent.answer("A 50-year-old with eGFR 70 takes metformin. What dose?")
        fork = agent.fork(original.thread_id, round, note="what if eGFR is 28?")
        shown_again = service_of(agent).show(original.thread_id).result()
        listed = service_of(agent).threads().result()

    assert shown_again == original
    assert fork.thread_id != original.thread_id
    assert [note["text"] for note in fork.notes] == ["what if eGFR is 28?"]
    assert "below 30" in fork.answer
    assert fork.answer != original.answer
    assert [thread["forked_from"] for thread in listed] == [original.thread_id, None]


def test_a_fork_repeats_none_of_the_rounds_that_it_shares():
    with scripted([dosage(), dosage("warfarin"), answer("One."), answer("Two.")]) as (
        agent,
        server,
    ):
        original = agent.answer(QUESTION)
        fork = agent.fork(original.thread_id, 1)

    assert fork.conversation[:3] == original.conversation[:3]
    assert (fork.rounds_used, len(server.bodies)) == (2, 4)
    assert not any("Warfarin" in item["drug"] for item in fork.evidence)


@pytest.mark.parametrize("round", [-1, 99, "1"])
def test_a_fork_from_no_such_round_is_refused(round):
    with quoting() as agent, pytest.raises(ValueError, match="between 0 and"):
        agent.fork(agent.answer(QUESTION).thread_id, round)


def test_two_processes_cannot_drive_one_thread(database):
    refusals = []

    def script(body):
        refusals.append(in_another_process("threads", "resume", "busy", "--database", database))
        assert service_of(agent).threads().result()[0]["status"] == "running"
        with pytest.raises(ValueError, match="already running"):
            agent.resume("busy")
        return answer("Done.")

    with scripted(script, database=database) as (agent, _):
        assert agent.answer(QUESTION, thread_id="busy").status == "answered"

    (refusal,) = refusals
    assert refusal.returncode == 2
    assert "already running" in refusal.stderr


def test_a_deleted_thread_is_gone_from_every_table_and_the_log(database):
    with (
        quoting(database=database, max_agent_level=1) as agent,
        quoting(database=database) as other,
    ):
        kept = other.answer(QUESTION)
        stream = agent.answer_streaming(f"Mrs Zyxwv. {REGIMEN}", call_agent=True)
        _, doomed = follow(stream, once("reasoning", lambda thread: agent.note(thread, "Qponm")))
        assert b"Zyxwv" in stored_bytes(database)

        service_of(agent).delete(doomed.thread_id).result()

        assert not any(text in stored_bytes(database) for text in (b"Zyxwv", b"Qponm"))
        assert other.resume(kept.thread_id).answer == kept.answer
        with pytest.raises(ValueError, match="no thread"):
            agent.resume(doomed.thread_id)


def test_stored_threads_are_private_plain_data_without_keys(tmp_path):
    database = str(tmp_path / "threads.sqlite")
    with scripted(
        [dosage(), answer("Done.")],
        database=database,
        model_key="sk-secret",
        fda_api_key="fda-secret",
    ) as (agent, _):
        exported = service_of(agent).export(agent.answer(QUESTION).thread_id).result()
        assert {path.stat().st_mode & 0o077 for path in tmp_path.rglob("*")} == {0}

    assert not any(text in stored_bytes(database) for text in (b"-secret", b"athena_r1"))
    assert (exported["version"], exported["question"], exported["trace"][0]["kind"]) == (
        1,
        QUESTION,
        "question",
    )


def test_threads_of_one_agent_do_not_mix(database):
    drugs = ["metformin", "warfarin", "spironolactone", "simvastatin", "lisinopril", "amlodipine"]
    results = {}
    with quoting(database=database) as agent:

        def ask(drug):
            results[drug] = agent.answer(f"What is the dose of {drug}?")

        threads = [threading.Thread(target=ask, args=[drug]) for drug in drugs]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()

    for drug in drugs:
        assert {item["drug"].split()[0].lower() for item in results[drug].evidence} == {drug}


def test_memory_keeps_only_the_latest_threads(monkeypatch):
    monkeypatch.setattr(MemoryStorage, "capacity", 2)
    with scripted(lambda body: answer("Done.")) as (agent, _):
        for name in "abcde":
            agent.answer(QUESTION, thread_id=name)
        assert [thread["thread_id"] for thread in service_of(agent).threads().result()] == [
            "e",
            "d",
            "c",
        ]


def test_a_database_that_cannot_be_used_is_named_without_its_password(tmp_path, dead_url):
    (tmp_path / "notes.txt").write_text("not a database " * 100)
    unreachable = dead_url.replace("http://", "postgresql://user:hunter2@")
    for database, words in [
        (tmp_path / "notes.txt", "not a database"),
        (tmp_path, "folder"),
        ("mysql://user:hunter2@host/db", "SQLite file or a postgresql"),
        (unreachable, "Postgres|postgres"),
    ]:
        with pytest.raises(AthenaError, match=words) as refused:
            AthenaR1(labels="demo", database=database).answer(QUESTION)
        assert "hunter2" not in str(refused.value)
    assert (tmp_path / "notes.txt").read_text() == "not a database " * 100


def test_a_thread_with_a_follow_up_can_be_forked():
    with quoting() as agent:
        thread = agent.answer(QUESTION).thread_id
        agent.answer("And with alcohol?", thread_id=thread)
        assert "alcohol" in agent.fork(thread, 1, note="He is 80.").answer


def test_a_run_whose_sources_were_down_is_tried_again_on_resuming(tmp_path):
    with OpenFda([record("metformin")]) as openfda:
        openfda.fail(403, times=1000)
        with quoting(labels="live", openfda_url=openfda.url, home=tmp_path) as agent:
            with pytest.raises(AthenaError, match="No source could be read"):
                agent.answer(QUESTION, thread_id="outage")
            openfda.recover()
            assert "5 mg/m² once daily" in agent.resume("outage").answer


def test_closing_the_agent_during_a_run_is_an_error_that_says_so():
    def script(body):
        threading.Thread(target=agent.close).start()
        return answer("Too late.", delay=200)

    with scripted(script) as (agent, _), pytest.raises(AthenaError, match="closed"):
        agent.answer(QUESTION)
