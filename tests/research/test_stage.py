import asyncio
import itertools
import json
import stat

import pytest
from hypothesis import given
from hypothesis import strategies as st

from athena_r1.core.errors import InputError, ModelError
from athena_r1.research.stage import RejectedError, Stage, Tally, open_stage


async def square(number):
    for _ in range(7 - number % 7):  # later items finish first
        await asyncio.sleep(0)
    if number % 5 == 4:
        raise RejectedError("unfit", str(number))
    return {"square": number**2}


def run(folder, numbers, work=square, recipe=None, concurrency=3, **options):
    with open_stage(folder, "squares", recipe or {"seed": 1}) as stage:
        items = ((str(number), number) for number in numbers)
        return asyncio.run(stage.run(items, work, concurrency=concurrency, **options))


def kept(folder):
    return [int(record["id"]) for record in Stage(folder, "squares").records()]


def test_the_files_are_the_same_at_any_concurrency(tmp_path):
    for concurrency in (1, 8):
        assert run(tmp_path / str(concurrency), range(20), concurrency=concurrency) == Tally(16, 4)
    for name in ("squares.jsonl", "squares.rejected.jsonl"):
        assert (tmp_path / "1" / name).read_bytes() == (tmp_path / "8" / name).read_bytes()


def test_no_more_items_are_under_way_than_allowed(tmp_path):
    under_way, seen = set(), []

    async def work(number):
        under_way.add(number)
        await asyncio.sleep(0)
        seen.append(len(under_way))
        under_way.remove(number)
        return {}

    run(tmp_path, range(30), work, concurrency=4)
    assert max(seen) == 4


def test_a_limit_counts_kept_records_and_a_larger_one_extends_them(tmp_path):
    assert run(tmp_path, itertools.count(), limit=5) == Tally(5, 1)
    assert run(tmp_path, itertools.count(), limit=2) == Tally(5, 1)
    run(tmp_path, itertools.count(), limit=9)
    assert kept(tmp_path) == [0, 1, 2, 3, 5, 6, 7, 8, 10]


@given(cut=st.integers(0, 200))
def test_a_file_cut_at_any_byte_is_completed_without_duplicates(tmp_path_factory, cut):
    folder = tmp_path_factory.mktemp("cut")
    run(folder, range(10))
    path = folder / "squares.jsonl"
    whole = path.read_bytes()
    path.write_bytes(whole[:cut])
    run(folder, range(10))
    assert path.read_bytes() == whole


def test_only_failed_items_are_tried_again(tmp_path):
    async def flaky(number):
        if number == 2:
            raise ModelError("no reply")
        return await square(number)

    assert run(tmp_path, range(6), flaky) == Tally(4, 1, 1)
    assert list(Stage(tmp_path, "squares").failures()) == [{"id": "2", "reason": "no reply"}]
    tried = []
    assert run(tmp_path, range(6), lambda n: tried.append(n) or square(n)) == Tally(5, 1, 0)
    assert tried == [2]


def test_a_server_that_is_down_ends_the_work(tmp_path):
    async def down(number):
        raise ModelError("no reply")

    with pytest.raises(ModelError, match=r"10 items failed in a row.*no reply"):
        run(tmp_path, itertools.count(), down)


def test_items_that_always_fail_do_not_block_those_after_them(tmp_path):
    async def work(number):
        if number < 15:
            raise ModelError("too long")
        return {}

    with pytest.raises(ModelError):
        run(tmp_path, range(20), work)
    assert run(tmp_path, range(20), work) == Tally(5, 0, 15)


def test_out_of_order_a_slow_item_holds_nothing_back(tmp_path):
    async def work(number):
        while number == 0 and len(kept(tmp_path)) < 19:
            await asyncio.sleep(0)
        return {}

    run(tmp_path, range(20), work, concurrency=2, in_order=False)
    assert kept(tmp_path) == [*range(1, 20), 0]


def test_a_record_can_be_turned_away_as_it_is_written(tmp_path):
    def admit(record):
        if record["square"] == 4:
            raise RejectedError("duplicate")

    run(tmp_path, range(4), admit=admit)
    assert kept(tmp_path) == [0, 1, 3]
    assert [line["reason"] for line in Stage(tmp_path, "squares").rejections()] == ["duplicate"]


def test_another_recipe_is_refused_and_loses_nothing(tmp_path):
    run(tmp_path, range(3))
    with pytest.raises(InputError, match="seed = 1, and this is 2"):
        run(tmp_path, range(9), recipe={"seed": 2})
    assert kept(tmp_path) == [0, 1, 2]


def test_a_recipe_may_change_until_something_is_settled(tmp_path):
    run(tmp_path, [])
    assert run(tmp_path, range(3), recipe={"seed": 2}).kept == 3


def test_a_file_of_the_user_is_never_written_to(tmp_path):
    (tmp_path / "squares.jsonl").write_text("mine")
    with pytest.raises(InputError, match="not made by this command"):
        run(tmp_path, range(3))
    assert (tmp_path / "squares.jsonl").read_text() == "mine"


def test_a_newer_format_is_refused(tmp_path):
    (tmp_path / "squares.recipe.json").write_text(json.dumps({"format": 2, "seed": 1}))
    with pytest.raises(InputError, match="not in format 1"):
        run(tmp_path, range(3))


def test_a_damaged_line_is_named(tmp_path):
    (tmp_path / "squares.jsonl").write_text('{"id": "0"}\n\n{"id": \n{"id": "2"}\n')
    with pytest.raises(InputError, match="line 3"):
        kept(tmp_path)


def test_two_writers_cannot_share_a_stage(tmp_path):
    with open_stage(tmp_path, "squares", {}), pytest.raises(InputError, match="Another process"):
        run(tmp_path, range(3))


def test_the_files_are_private(tmp_path):
    run(tmp_path, range(5))
    assert {stat.S_IMODE(path.stat().st_mode) for path in tmp_path.glob("squares.*")} == {0o600}


@pytest.mark.parametrize("name", [".squares.lock", "squares.rejected.jsonl"])
def test_a_file_that_cannot_be_opened_for_writing_is_bad_input(tmp_path, name):
    (tmp_path / name).mkdir()  # permissions would not stop root
    with pytest.raises(InputError, match="Cannot write"):
        run(tmp_path, range(3))
