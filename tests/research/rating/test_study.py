import csv
import os
import shutil
from pathlib import Path

import pytest

from athena_r1.core.errors import InputError, StorageError
from athena_r1.research.rating.answers import read_systems
from athena_r1.research.rating.assignment import Pairing, pairings
from athena_r1.research.rating.form import rating_from
from athena_r1.research.rating.rubric import CRITERIA
from athena_r1.research.rating.study import Study, open_study
from support.rating import GOOD, QUESTIONS, two_systems, write_answers
from support.shared import require_module

FORMAT_1 = Path(__file__).parent / "data/study-format-1"


@pytest.fixture
def rate(cli):
    for module in ("scipy", "matplotlib", "fastapi"):
        require_module(module)
    return lambda *arguments: cli("rate", "--out", "study", "--json", *arguments)


def unjudged(study, rater="r1", comment=""):
    pairing = Pairing(next(iter(study.cases)), *study.systems)
    return rating_from({**dict.fromkeys(CRITERIA, "unable"), "comment": comment}, rater, pairing)


def test_a_study_in_format_1_opens_with_its_sides_and_gives_its_results(rate, tmp_path):
    shutil.copytree(FORMAT_1, tmp_path / "study")
    study = Study(tmp_path / "study")
    for rating in study.ratings():
        shown = pairings(study.seed, rating.rater, study.cases, study.systems)
        assert Pairing(rating.case, rating.a, rating.b) in shown

    line = rate().line

    assert (line["n"], line["raters"], line["accuracy"]) == (3, 2, pytest.approx(2 / 3))
    assert "Too few raters" in line["cautions"][0]
    assert "overstate certainty" in line["cautions"][-1]
    assert (tmp_path / "study/ratings.png").read_bytes().startswith(b"\x89PNG")
    with (tmp_path / "study/ratings.csv").open(encoding="utf-8-sig") as file:
        rows = [row for row in csv.DictReader(file) if row["criterion"] == "task_success"]
    said = sorted((row["preferred"], row["system_score"], row["other_score"]) for row in rows)
    assert said == [("other", "2", "5"), ("system", "5", "2"), ("system", "5", "2")]


def test_a_newer_format_is_refused(tmp_path):
    (tmp_path / "ratings.recipe.json").write_text('{"format": 2}\n')
    with pytest.raises(InputError, match="newer athena-r1"):
        Study(tmp_path)


def test_changed_answers_are_refused_once_there_is_a_rating_but_a_sorted_file_is_not(tmp_path):
    files = two_systems(tmp_path)
    with open_study(tmp_path, read_systems(files), None):
        write_answers(Path(files[0]), "Changed before any rating.")
    with open_study(tmp_path, read_systems(files), None) as study:
        study.save(unjudged(study))

    write_answers(Path(files[0]), "Changed before any rating.", QUESTIONS[::-1])
    with open_study(tmp_path, read_systems(files), None) as study:
        (rating,) = study.ratings()
        assert study.cases[rating.case].answers["zephyr-7"].answer == "Changed before any rating."
    write_answers(Path(files[0]), GOOD)
    with pytest.raises(InputError, match="answers of zephyr-7"):
        with open_study(tmp_path, read_systems(files), None):
            pass


def test_a_save_that_fails_leaves_no_trace(tmp_path, monkeypatch):
    def full(descriptor):
        raise OSError(28, "No space left on device")

    with open_study(tmp_path, read_systems(two_systems(tmp_path)), 0) as study:
        study.save(unjudged(study))
        monkeypatch.setattr(os, "fsync", full)
        with pytest.raises(StorageError, match="No space"):
            study.save(unjudged(study, "r2"))
    assert len(study.ratings()) == len(Study(tmp_path).ratings()) == 1


def test_no_exported_cell_can_run_as_a_formula(rate, tmp_path):
    files = [write_answers(tmp_path / name, GOOD, ["-5 mmHg?"]) for name in ("@a.json", "+b.json")]
    with open_study(tmp_path / "study", read_systems(files), 0) as study:
        study.save(unjudged(study, "=r1", '=1+1,"x"\n=2'))

    assert rate().status == 0

    with (tmp_path / "study/ratings.csv").open(encoding="utf-8-sig") as file:
        row = next(csv.DictReader(file))
    cells = [row[name] for name in ("rater", "question", "system", "other", "comment")]
    assert cells == ["'=r1", "'-5 mmHg?", "'@a", "'+b", '\'=1+1,"x"\n=2']


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "holds no study"),
        (["zephyr-7.jsonl"], "two or more"),
        (["zephyr-7.jsonl", "zephyr-7.jsonl"], "Two systems are called"),
        (["zephyr-7.jsonl", "."], "was not written by `eval`"),
        (["zephyr-7.jsonl", "absent.csv"], "Cannot read absent.csv"),
        (["zephyr-7.jsonl", "apart.jsonl"], "No question has an answer from every system"),
        (["zephyr-7.jsonl", "rival_x.jsonl", "--host", "0.0.0.0"], "needs a key"),
    ],
)
def test_bad_input_is_refused_before_anything_is_served_or_stored(rate, tmp_path, arguments, cause):
    two_systems(tmp_path)
    write_answers(tmp_path / "apart.jsonl", GOOD, ["Another question?"])
    done = rate(*arguments)
    assert (done.status, cause in done.line["error"]) == (2, True)
    assert not (tmp_path / "study").exists()
