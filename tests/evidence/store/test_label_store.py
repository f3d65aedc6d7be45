import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from athena_r1.core.errors import InputError, SourceUnavailableError
from athena_r1.evidence.names import make_label
from athena_r1.evidence.source import FieldQuery
from athena_r1.evidence.store import Counts, LabelStore, Status
from support.pharmacy import record, set_ids, stocked

FIRST = record("first", "furosemide", boxed_warning=["Old words."])


@pytest.fixture
def store(tmp_path, shared_home):
    return stocked(tmp_path, shared_home, FIRST)


def warned_of(store, phrase):
    return set_ids(store.search([FieldQuery(("boxed_warning",), (phrase,))], 10).labels)


def test_label_comes_back_whole_with_its_origin_and_as_one_object(store):
    store.add([make_label(record("spl", "warfarin"), "dailymed")])
    assert store.label("first").record == FIRST
    assert store.label("spl").origin == "dailymed"
    assert store.label("first") is store.label("first")
    assert "first" in store
    assert "other" not in store


def test_missing_label_is_an_error(store):
    with pytest.raises(SourceUnavailableError, match="other is not among"):
        store.label("other")


def test_newer_version_replaces_text_and_names_and_an_older_is_skipped(store):
    store.label("first")
    newer = record("first", "bumetanide", version="10", boxed_warning=["New words."])
    older = {**FIRST, "version": "9", "effective_time": "20300101"}
    assert store.add(map(make_label, [newer, older, newer])) == Counts(1, added=1, skipped=2)
    assert store.label("first").version == "10"
    assert (warned_of(store, "old"), warned_of(store, "new")) == ([], ["first"])
    assert store.resolve("furosemide").matches == ()
    assert set_ids(store.resolve("bumetanide").matches) == ["first"]


def test_next_best_copy_takes_over_when_the_best_is_replaced(store):
    store.add([make_label(record("copy", "furosemide", effective_time="20200101"))])
    store.add([make_label(record("first", "bumetanide", version="2"))])
    assert set_ids(store.resolve("furosemide").matches) == ["copy"]


def test_failing_import_changes_nothing_and_readers_go_on_meanwhile(store):
    seen = []

    def labels():
        yield make_label(record("first", "bumetanide", version="2"))
        yield make_label(record("second", "warfarin"))
        seen.append((store.status().labels, store.label("first").version))
        raise InputError("cut short")

    with pytest.raises(InputError, match="cut short"):
        store.add(labels())
    assert seen == [(1, "1")]
    assert (store.status().labels, warned_of(store, "old")) == (1, ["first"])


def test_killed_import_loses_nothing(store, tmp_path):
    program = """
import os, pathlib, sys
from athena_r1.evidence.label import Label
from athena_r1.evidence.store import LabelStore
def labels():
    for number in range(24):
        record = {"set_id": "first", "version": 2 + number, "noise": [os.urandom(1 << 20).hex()]}
        yield Label(record if number == 0 else {**record, "set_id": str(number)}, "name")
    assert os.path.getsize(sys.argv[1] + "-wal") > 0
    os.kill(os.getpid(), 9)
LabelStore(pathlib.Path(sys.argv[1]), pathlib.Path()).add(labels())
"""
    done = subprocess.run([sys.executable, "-c", program, tmp_path / "labels.sqlite"], check=False)
    assert done.returncode == -9
    assert (store.status().labels, store.label("first").version) == (1, "1")
    assert store.add([make_label(record("second", "warfarin"))]).labels == 2


def test_many_can_create_fill_and_read_one_store_at_once(tmp_path, shared_home):
    def work(number):
        own = stocked(tmp_path / "new", shared_home, record(f"copy-{number}", "warfarin"))
        return len(own.resolve("warfarin").matches)

    with ThreadPoolExecutor(8) as pool:
        assert set(pool.map(work, range(8))) == {1}
    assert stocked(tmp_path / "new", shared_home).status().labels == 8


def test_scope_says_how_many_and_how_old(store):
    store.add([make_label(record("second", "warfarin", effective_time="20250203"))])
    assert store.scope() == "these 2 labels (the newest dated 2025-02-03)"
    store.set_meta("exported", "2026-07-23")
    assert store.scope() == "these 2 labels (exported 2026-07-23)"
    assert store.status() == Status(2, "2026-07-23", "2025-02-03")
    assert "among the world" in store.resolve("tramadol", scope="the world").remark


def test_files_are_private_and_a_closed_store_can_be_moved(store, tmp_path, shared_home):
    store.status()
    assert {path.stat().st_mode & 0o077 for path in tmp_path.glob("labels.sqlite*")} == {0}
    store.close()
    moved = (tmp_path / "labels.sqlite").rename(tmp_path / "moved.sqlite")
    assert LabelStore(moved, shared_home).label("first").record == FIRST


@pytest.mark.parametrize(
    ("change", "says"),
    [
        ("user_version = 999", "Upgrade athena-r1"),
        ("user_version = 0", "import the labels again"),
        ("application_id = 1", "no label store"),
    ],
)
def test_another_format_is_refused(store, tmp_path, shared_home, change, says):
    with closing(sqlite3.connect(tmp_path / "labels.sqlite")) as database:
        database.execute(f"PRAGMA {change}")
    with pytest.raises(InputError, match=says):
        LabelStore(tmp_path / "labels.sqlite", shared_home)


def test_file_that_is_no_database_is_refused_and_left_alone(tmp_path, shared_home):
    path = tmp_path / "notes.txt"
    path.write_text("my notes " * 100)
    with pytest.raises(InputError, match="cannot be opened as a label store"):
        LabelStore(path, shared_home)
    assert path.read_text() == "my notes " * 100


@pytest.mark.parametrize(
    "fields", [{"description": ["\ud800"]}, {f"field{n}": ["x"] for n in range(1100)}]
)
def test_record_that_cannot_be_stored_is_refused(store, fields):
    with pytest.raises(InputError, match="Nothing was imported"):
        store.add([make_label(record("odd", "warfarin", **fields))])
    assert store.status().labels == 1


def test_set_ids_give_one_label_for_each_product(tmp_path, shared_home):
    copies = [record(set_id, "velotrazine") for set_id in ("first", "second")]
    with closing(LabelStore(tmp_path / "copies.sqlite", shared_home)) as copied:
        copied.add(map(make_label, [*copies, record("third", "orbanidine")]))
        assert copied.set_ids() == ["first", "third"]
