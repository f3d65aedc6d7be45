"""The dumps were written by the first release, and must never be written again."""

import asyncio
import lzma
from pathlib import Path

import pytest

from athena_r1.core.errors import InputError
from athena_r1.graph.records import Selection
from athena_r1.graph.storage import open_storage
from athena_r1.graph.storage.tables import Tables
from athena_r1.graph.threads import Threads
from athena_r1.service import viewing
from support.consults import quoting
from support.databases import connect, query, row_counts, stored_bytes

FIRST, SECOND = "What is the boxed warning of warfarin?", "And of metformin, Mrs Zyxwv asks?"


class KilledError(BaseException):
    """Nothing in the product handles it."""


@pytest.fixture
def released(database):
    kind = "postgres" if "://" in database else "sqlite"
    dump = lzma.decompress(
        (Path(__file__).parent / f"data/first-release-{kind}.sql.xz").read_bytes()
    )
    with connect(database) as connection:
        (connection.execute if kind == "postgres" else connection.executescript)(dump.decode())
    return database


async def listed(database):
    async with open_storage(database) as storage:
        threads = Threads(storage)
        return await threads.summaries(Selection())


def assert_whole(database, events):
    with quoting(database=database) as agent:
        service = agent._service
        rows = service.threads().result()
        assert [(row["thread_id"], row["status"]) for row in rows] == [
            ("waiting", "needs_input"),
            ("anna:fork", "answered"),
            ("anna:followed", "answered"),
        ]
        assert (rows[2]["title"], rows[2]["question"]) == (FIRST, SECOND)
        assert viewing.find(service, "anna:fork").result()["forked_question"] == 2
        assert len(service.threads(owner="anna:", search="warf zyx").result()) == 2
        replayed = [viewing.news(service, row["thread_id"], 0).result()[0] for row in rows]
        assert sum(map(len, replayed)) == events

        trace = service.export("anna:followed").result()["trace"]
        assert [entry["asked"] for entry in trace if entry["kind"] == "question"] == [FIRST, SECOND]
        assert "lactic acidosis" in service.show("anna:followed").result().answer.lower()
        notes = [note["text"] for note in agent.resume("waiting", "28").notes]
        assert notes == ["eGFR: 28", "Mrs Qponm drinks."]

        fork = agent.fork("anna:followed", 1, note="Her eGFR is 22.")
        assert (fork.status, fork.understood["labs"][0]["value"]) == ("answered", 22)
        assert "lactic acidosis" in fork.answer.lower()

        for row in service.threads().result():
            service.delete(row["thread_id"]).result()
    assert row_counts(database) == {}
    assert not any(name in stored_bytes(database) for name in (b"Zyxwv", b"Qponm"))


def events_in(database):
    return query(database, "SELECT count(*) FROM store WHERE prefix LIKE 'athena-journal%'")[0][0]


def test_several_that_open_it_at_once_find_it_whole(released):
    async def all_at_once():
        return await asyncio.gather(*(listed(released) for _ in range(3)))

    events = events_in(released)
    assert [len(rows) for rows in asyncio.run(all_at_once())] == [3, 3, 3]
    assert_whole(released, events)


def test_an_upgrade_that_dies_after_each_of_its_writes_loses_nothing(released, monkeypatch):
    events, deaths = events_in(released), []

    def mortal(write):
        async def writing(tables, *statements, **named):
            await write(tables, *statements, **named)
            if (what := (statements[0][0], statements[0][1][0][:1])) not in deaths:
                deaths.append(what)
                raise KilledError

        return writing

    if "://" in released:
        import athena_r1.graph.storage.postgres
    else:
        import athena_r1.graph.storage.sqlite  # noqa: F401
    with monkeypatch.context() as patched:
        for kind in Tables.__subclasses__():
            patched.setattr(kind, "write", mortal(kind.write))
        for _ in range(20):
            try:
                asyncio.run(listed(released))
                break
            except KilledError:
                continue

    assert len(deaths) >= 5
    assert_whole(released, events)


def test_a_database_of_a_newer_release_is_refused_and_left_alone(database):
    asyncio.run(listed(database))
    query(database, "UPDATE athena_layout SET version = 3")
    with pytest.raises(InputError, match=r"newer athena-r1 .* Upgrade"):
        asyncio.run(listed(database))
    assert query(database, "SELECT version FROM athena_layout") == [(3,)]
