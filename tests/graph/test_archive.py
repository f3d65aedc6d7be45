"""What stays of a thread that has ended, and for how long."""

import asyncio
from contextlib import closing
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import pytest

from athena_r1.core.errors import StorageError
from athena_r1.graph import housekeeping
from athena_r1.graph.journal import Journal
from athena_r1.graph.records import stamp
from athena_r1.graph.storage.archive import Archive, ReadsArchive
from athena_r1.graph.threads import Threads, config_of
from athena_r1.service import reporting, viewing
from support.consults import QUESTION, quoting
from support.databases import ZSTD_FRAME, connect, files_of, query, row_counts, stored_bytes
from support.label_files import bulk_json, record, saved

WAITS = "Mrs Zyxwv, 78 years old, is starting metformin. What dose?"
DOSE = "Give 5 mg/m² once daily if eGFR ≥ 30."


def in_service(agent, job):
    return agent._service.submit(job).result()


def test_a_passage_is_kept_once_and_goes_with_the_last_thread_that_cites_it(database, tmp_path):
    labels = saved(tmp_path / "labels.json", bulk_json([record("metformin")]))
    question = "Mrs Zyxwv weighs 71 kg and has an eGFR of 44. What is the dose of metformin?"
    with quoting(database=database, labels=labels) as agent:
        first = agent.answer(question, thread_id="first")
        shared = query(database, "SELECT body FROM athena_passages ORDER BY id")
        second = agent.answer(question, thread_id="second")

        assert query(database, "SELECT body FROM athena_passages ORDER BY id") == shared
        texts = {text.decode() for (text,) in shared}
        assert DOSE in texts
        assert texts == {item["text"] for item in first.evidence if item["set_id"]}
        assert not any(word in text for text in texts for word in ("Zyxwv", "71", "44"))
        assert all(table.startswith("athena_") for table in row_counts(database))

        agent._service.delete("first").result()
        assert agent.resume("second") == second
        agent._service.delete("second").result()
    assert row_counts(database) == {}


def test_each_answer_of_a_thread_is_still_reported_from_its_own_evidence(database):
    with quoting(database=database) as agent:
        drugs = ("warfarin", "metformin", "lisinopril")
        results = [agent.answer(f"What is the dose of {drug}?", thread_id="t") for drug in drugs]
        for number, result in enumerate(results, 1):
            found = in_service(agent, lambda runs, result=result: reporting._stored(runs, result))
            assert found[1].question.count("What is the dose") == number
            assert found[1].result.evidence == result.evidence

        events, _ = viewing.news(agent._service, "t", 0).result()
        assert [event.content for event in events if event.type == "final_answer"] == [
            result.answer for result in results
        ]
        assert viewing.news(agent._service, "t", 5).result()[0] == events[5:]
        fork = agent.fork("t", 1).thread_id
        assert viewing.find(agent._service, fork).result()["forked_question"] == 3


def test_a_reader_that_is_overtaken_by_the_archiving_still_gets_the_trace(database, monkeypatch):
    async def overtaken(runs):
        saver, graph = runs.threads.storage.saver, runs.engine()[1]
        whole = (await graph.aget_state(config_of("t"))).values
        last = await saver.aget_tuple(config_of("t"))
        monkeypatch.undo()
        await runs.threads.put_away("t")
        history = await saver.aget_delta_channel_history(config=last.config, channels=["trace"])
        return len(history["trace"]["seed"]), len(whole["trace"])

    with quoting(database=database) as agent:
        monkeypatch.setattr(Threads, "put_away", lambda *_: asyncio.sleep(0))
        agent.answer(QUESTION, thread_id="t")
        read, whole = in_service(agent, overtaken)
    assert read == whole > 2


def test_what_a_crash_cut_short_is_finished_at_the_next_start(database, monkeypatch):
    add = Journal.add

    async def die(*_, **named):
        raise SystemError

    async def add_all_but_the_last(journal, *events):
        await (die() if events[0].type == "final_answer" else add(journal, *events))

    with quoting(database=database) as agent, monkeypatch.context() as patched:
        agent.answer(WAITS, thread_id="half-deleted", interactive=True)
        patched.setattr(Journal, "add", add_all_but_the_last)
        with pytest.raises(SystemError):
            agent.answer(QUESTION, thread_id="ended")
        patched.setattr(Journal, "add", add)
        with patched.context() as briefly:
            for saver in ReadsArchive.__subclasses__():
                briefly.setattr(saver, "adelete_thread", die)
            agent.answer(QUESTION, thread_id="half-archived")
        patched.setattr(Threads, "clear_remains", die)
        with pytest.raises(SystemError):
            agent._service.delete("half-deleted").result()
        assert b"Zyxwv" in stored_bytes(database)

    with quoting(database=database) as agent:
        events, status = viewing.news(agent._service, "ended", 0).result()
        assert (status, events[-1].content) == ("answered", agent.resume("ended").answer)
        assert set(row_counts(database)) == {"athena_threads", "athena_archive"}
        assert b"Zyxwv" not in stored_bytes(database)


def test_an_answer_stands_though_it_cannot_be_archived(tmp_path, monkeypatch, caplog):
    async def refused(archive, *_):
        await archive._tables.write(("INSERT INTO nowhere VALUES (1)", [()]))

    monkeypatch.setattr(Archive, "write", refused)
    with quoting(database=tmp_path / "threads.sqlite") as agent:
        assert agent.answer(QUESTION, thread_id="t") == agent.resume("t")
    assert "not compactly" in caplog.text


def test_a_damaged_thread_says_so_and_can_be_deleted(tmp_path):
    database = tmp_path / "threads.sqlite"
    with quoting(database=database) as agent:
        agent.answer(QUESTION, thread_id="t")
        query(database, "UPDATE athena_archive SET body = substr(body, 1, 2000)")
        with pytest.raises(StorageError, match="damaged"):
            agent.resume("t")
        agent._service.delete("t").result()
    assert row_counts(database) == {}


def test_retention_takes_idle_threads_and_spares_those_in_use(database):
    async def tidy_beside_a_run(runs):
        async with runs.threads.lease("running"):
            await housekeeping.tidy(runs.threads, 30)

    def names(agent):
        return {row["thread_id"] for row in agent._service.threads().result()}

    with quoting(database=database) as agent:
        for name in ("waiting", "noted", "running"):
            agent.answer(WAITS, thread_id=name, interactive=True)
        agent.answer(QUESTION, thread_id="ended")
        long_ago = stamp(datetime.now(UTC) - timedelta(days=31))
        query(database, f"UPDATE athena_threads SET updated_at = '{long_ago}'")
        agent.note("noted", "She drinks.")

        in_service(agent, tidy_beside_a_run)
        assert names(agent) == {"noted", "running"}
    with quoting(database=database, retention_days=32) as agent:
        assert names(agent) == {"noted", "running"}
    with quoting(database=database, retention_days=30) as agent:
        assert names(agent) == {"noted"}


def test_no_text_lies_in_the_pages_that_sqlite_copies(tmp_path):
    database = tmp_path / "threads.sqlite"
    with quoting(database=database) as agent:
        agent.answer(f"Mrs Zyxwv. {QUESTION}")
        agent.note(agent.answer(WAITS, interactive=True).thread_id, "Zyxwv drinks.")
    ((size,),), (file,) = query(database, "PRAGMA page_size"), files_of(database)

    pages = [file[start : start + size].lower() for start in range(0, len(file), size)]
    holding = [page for page in pages if b"zyxwv" in page or ZSTD_FRAME.search(page)]
    # The first byte tells an overflow page from one of a table or an index.
    assert {page[0] for page in holding} == {0}


def test_a_delete_that_a_reader_holds_up_says_so_and_can_be_asked_for_again(tmp_path, monkeypatch):
    monkeypatch.setattr("athena_r1.graph.threads._SCRUB_PATIENCE", 0)
    database = tmp_path / "threads.sqlite"
    with quoting(database=database) as agent:
        thread = agent.answer(f"Mrs Zyxwv. {QUESTION}").thread_id
        with connect(database) as backup, closing(backup.execute("BEGIN")):
            backup.execute("SELECT * FROM athena_threads").fetchall()
            with pytest.raises(StorageError, match="Delete it again"):
                agent._service.delete(thread).result()
        agent._service.delete(thread).result()
        assert b"zyxwv" not in stored_bytes(database).lower()


def test_a_delete_on_a_full_disk_borrows_the_room_that_was_set_aside(tmp_path, monkeypatch):
    reserve, scrub, lent = tmp_path / "threads.sqlite-locks/reserve", Threads.scrub, []

    async def scrubbing(threads, patience):
        lent.append(not reserve.exists())
        await scrub(threads, patience)

    with quoting(database=tmp_path / "threads.sqlite") as agent:
        first, second = (agent.answer(QUESTION).thread_id for _ in "12")
        monkeypatch.setattr(Threads, "scrub", scrubbing)
        agent._service.delete(first).result()
        monkeypatch.setattr("shutil.disk_usage", lambda _: SimpleNamespace(free=0))
        agent._service.delete(second).result()

    assert (lent, reserve.stat().st_size) == ([False, True], 2 * 2**20)
