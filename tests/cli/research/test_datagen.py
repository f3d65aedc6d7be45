import json
from itertools import count

import pytest

from athena_r1.research import stage
from support.datagen import half_life_question, label_file
from support.label_files import saved
from support.model_server import ModelServer, failure


class KilledError(BaseException):
    pass


@pytest.fixture(scope="module")
def labels(tmp_path_factory):
    return label_file(tmp_path_factory.mktemp("labels"))


@pytest.fixture
def datagen(cli, labels):
    return lambda *words: cli("datagen", *words, "--labels", labels, "--seed", 3, "--json")


def files(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_all_prints_the_totals_and_a_second_run_adds_nothing(datagen, tmp_path):
    done = datagen("all", "--limit", 3, "--out", "a")
    assert (done.status, done.line) == (0, {"questions": 3, "traces": 3, "samples": 9})
    before = files(tmp_path / "a")
    assert datagen("all", "--limit", 3, "--out", "a").line == done.line
    assert files(tmp_path / "a") == before


def test_a_larger_limit_extends_a_folder_to_what_one_run_gives(datagen, tmp_path):
    datagen("all", "--limit", 2, "--out", "a")
    datagen("all", "--limit", 4, "--out", "a")
    datagen("all", "--limit", 4, "--out", "b", "--concurrency", 1)
    assert files(tmp_path / "a") == files(tmp_path / "b")


def test_the_stages_one_by_one_give_what_all_gives(datagen, tmp_path):
    datagen("all", "--limit", 2, "--out", "a")
    lines = [datagen(name, "--limit", 2, "--out", "b").line for name in ("questions", "traces")]
    assert lines == [{"questions": 2, "traces": n, "samples": 0} for n in (0, 2)]
    datagen("samples", "--out", "b")
    assert files(tmp_path / "a") == files(tmp_path / "b")


@pytest.mark.parametrize("name", ["questions", "traces", "samples"])
def test_a_kill_in_the_middle_of_a_line_changes_no_file(datagen, tmp_path, monkeypatch, name):
    datagen("all", "--limit", 3, "--out", "whole")
    append, written = stage._append, count(1)

    def mortal(path, record):
        if path.name == f"{name}.jsonl" and next(written) == 2:
            with path.open("a") as file:
                file.write(json.dumps(record)[:100])
            raise KilledError
        append(path, record)

    monkeypatch.setattr(stage, "_append", mortal)
    with pytest.raises(KilledError):
        datagen("all", "--limit", 3, "--out", "broken")
    datagen("all", "--limit", 3, "--out", "broken")
    assert files(tmp_path / "broken") == files(tmp_path / "whole")


@pytest.mark.parametrize(("name", "earlier"), [("traces", "questions"), ("samples", "traces")])
def test_a_stage_names_the_one_that_must_come_first(datagen, tmp_path, name, earlier):
    done = datagen(name, "--out", "empty")
    assert done.status == 2
    assert f"datagen {earlier}" in done.line["error"]
    assert not (tmp_path / "empty").exists()


def test_another_augmentation_in_the_same_folder_is_refused(datagen):
    datagen("all", "--limit", 1, "--out", "a")
    done = datagen("samples", "--out", "a", "--augment", 0)
    assert done.status == 2
    assert "augment = 0.5" in done.line["error"]


def test_a_teacher_that_always_fails_ends_with_status_3(datagen, tmp_path):
    saved(tmp_path / "a/questions.jsonl", half_life_question().model_dump_json())
    with ModelServer(lambda body: failure(400, "Out of credit.")) as server:
        done = datagen("traces", "--out", "a", "--base-url", server.url)
    assert done.status == 3
    assert "Out of credit" in done.line["error"]


def test_rewrites_show_progress_and_those_left_to_rules_are_told(datagen, tmp_path):
    datagen("questions", "--limit", 1, "--out", "a")
    datagen("traces", "--out", "a")
    with ModelServer(lambda body: "OK.") as server:
        done = datagen("samples", "--out", "a", "--augment", 1, "--base-url", server.url)
    tools = len(server.bodies) // 4
    assert (done.status, done.line["samples"]) == (0, 3)
    assert f"Rewrites: {4 * tools} of {4 * tools}" in done.err
    assert f"{tools} tools were reworded by rule" in done.err
    assert f"no usable rewrite of {tools} tools" in (tmp_path / "a/card.md").read_text()


def test_the_reasons_for_rejected_traces_are_told(datagen, tmp_path):
    saved(tmp_path / "a/questions.jsonl", half_life_question().model_dump_json())
    with ModelServer(lambda body: "OK.") as server:
        done = datagen("traces", "--out", "a", "--base-url", server.url)
    assert "Rejected traces: unusable teacher reply (1)." in done.err


def test_recipes_hold_the_year_and_the_card_words_it(datagen, tmp_path):
    datagen("all", "--limit", 1, "--out", "a")
    assert datagen("all", "--limit", 2, "--out", "a", "--cutoff", 2023).line["questions"] == 2
    names = ("questions", "traces", "samples")
    recipes = [stage.Stage(tmp_path / "a", name).recipe() for name in names]
    assert [recipe["teacher"] for recipe in recipes] == ["templates", "quotes", "rules"]
    assert "approval" not in json.dumps(recipes)
    assert "held out: estimated first approval after 2023" in (tmp_path / "a/card.md").read_text()
