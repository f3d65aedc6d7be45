import asyncio
from concurrent.futures import ThreadPoolExecutor

from athena_r1.graph.storage import open_storage
from athena_r1.graph.threads import Threads
from support.consults import QUESTION, quoting


def test_a_look_that_is_cancelled_at_any_moment_leaves_every_lock_as_it_was(database):
    async def scenario():
        async with open_storage(database) as here, open_storage(database) as elsewhere:
            ours, theirs = Threads(here), Threads(elsewhere)
            async with ours.lease("running"):
                for turns in range(40):
                    looking = asyncio.create_task(ours.is_leased("idle"))
                    for _ in range(turns):
                        await asyncio.sleep(0)
                    looking.cancel()
                    await asyncio.wait([looking])
                return await theirs.is_leased("running"), await theirs.is_leased("idle")

    assert asyncio.run(scenario()) == (True, False)


def test_two_that_look_at_once_do_not_take_each_other_for_a_run(database):
    async def scenario():
        async with open_storage(database) as here, open_storage(database) as elsewhere:
            looking = [Threads(here), Threads(elsewhere)] * 10
            return await asyncio.gather(*(threads.is_leased("idle") for threads in looking))

    assert set(asyncio.run(scenario())) == {False}


def test_no_lock_leaves_its_file_and_those_left_by_a_crash_go(tmp_path):
    folder = tmp_path / "threads.sqlite-locks"
    folder.mkdir()
    (folder / "1f").touch()
    with quoting(database=tmp_path / "threads.sqlite") as agent:
        agent.answer(QUESTION)

    assert [file.name for file in folder.iterdir()] == ["reserve"]


def test_a_lock_whose_file_comes_and_goes_has_one_holder(tmp_path):
    count = tmp_path / "count"
    count.write_text("0")

    async def add():
        async with open_storage(str(tmp_path / "threads.sqlite")) as storage:
            for _ in range(100):
                await storage.is_locked("count")
                async with storage.lock("count", 60):
                    count.write_text(str(int(count.read_text()) + 1))

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: asyncio.run(add()), range(4)))
    assert count.read_text() == "400"


def test_the_store_reads_and_writes_at_once_while_checkpoints_are_written(tmp_path):
    async def scenario():
        async with open_storage(str(tmp_path / "threads.sqlite")) as storage:
            store, checkpoints = storage.store, storage.saver.conn
            await checkpoints.execute("BEGIN IMMEDIATE")
            both = asyncio.gather(store.aget(("a",), "key"), store.aput(("a",), "other", {"n": 1}))
            await asyncio.wait([both], timeout=0.3)
            await checkpoints.commit()
            await both
            return (await store.aget(("a",), "other")).value

    assert asyncio.run(scenario()) == {"n": 1}
