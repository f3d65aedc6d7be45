import csv
import json
from pathlib import Path

import pytest

from support.model_server import ModelServer, answer, shown
from support.shared import require_module

JUDGING = "Compare an answer with the reference"
CONSULTS = [
    {
        "id": "ban",
        "kind": "kidney",
        "question": "Can my patient with eGFR 22 take metformin?",
        "answer": "No: contraindicated below 30.",
        "phrases": ["below 30"],
    },
    {
        "id": "silent",
        "kind": "uncovered",
        "question": "Does metformin need a higher dose on VV ECMO?",
        "answer": "The label says nothing about ECMO.",
        "phrases": [],
    },
]


def save(rows, name="consults.jsonl"):
    Path(name).write_text("".join(json.dumps(row) + "\n" for row in rows))


def read_sheet():
    with Path("sheet.csv").open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def fill_sheet(rows, grade):
    """As a spreadsheet of another country saves it."""
    with Path("graded.csv").open("w", encoding="cp1252", errors="replace", newline="") as file:
        writer = csv.writer(file, delimiter=";")
        writer.writerows([["Grades"], ["Item", "Answer", "Grade"]])
        writer.writerows([row["item"], row["answer"], grade(row)] for row in rows)


def ask_alone(cli, script, *flags):
    save(CONSULTS)
    with ModelServer(script) as server:
        place = ["--base-url", server.url, "--no-tools"]
        return cli("eval", "consults.jsonl", "--out", "alone", "--json", *place, *flags), server


def test_runs_are_scored_by_words_then_graded_blind_and_compared(cli):
    require_module("matplotlib")
    require_module("scipy")
    alone, _ = ask_alone(cli, lambda body: answer("=Yes, give 500 mg."), "--mapper", "lexical")
    quotes = cli("eval", "consults.jsonl", "--out", "quotes", "--json").line

    assert (quotes["accuracy"], quotes["baselines"]) == (1, None)
    assert list(quotes["categories"]) == ["kidney", "uncovered"]
    assert quotes["wrong_and_answered"]["share"] == 0
    assert (alone.line["correct"], alone.line["wrong_and_answered"]["share"]) == (0, 1)

    assert cli("sheet", "alone", "quotes", "--out", "sheet.csv", "--json").line["n"] == 4
    rows = read_sheet()
    assert sorted(row["answer"] for row in rows)[:2] == ["'=Yes, give 500 mg."] * 2
    assert "may hold grades" in cli("sheet", "alone", "--out", "sheet.csv").err

    def rescore(run):
        by = ["--grades", "graded.csv", "--grader", "a script"]
        return cli("rescore", run, "--out", f"{run}-graded", *by)

    fill_sheet(rows, lambda row: "")
    assert "no grade for 2 of this run's answers" in rescore("alone").err
    fill_sheet(rows, lambda row: "maybe")
    assert "line 3: a grade is right, wrong or unsettled" in rescore("alone").err
    fill_sheet(rows, lambda row: "Wrong" if "500 mg." in row["answer"] else "Correct ")
    assert "Correct 0, wrong 2" in rescore("alone").out
    assert "Graded by: sheet: a script" in rescore("quotes").out
    fill_sheet(rows, lambda row: "right")
    assert "was started with grades" in rescore("alone").err

    line = cli("compare", "alone-graded", "quotes-graded", "alone", "--json").line
    assert [run["against_first"]["difference"] for run in line["runs"][1:]] == [1, 0]
    assert Path("comparison.png").read_bytes().startswith(b"\x89PNG")


def test_a_model_grades_against_the_reference_which_the_agent_never_sees(cli):
    def script(body):
        if JUDGING not in shown(body):
            return answer("It must not be given.")
        return "**Right**." if "contraindicated below 30" in shown(body) else "Not right."

    done, server = ask_alone(cli, script)
    assert (done.line["correct"], done.line["no_match"]) == (1, 1)
    assert all(("below 30" in shown(one)) <= (JUDGING in shown(one)) for one in server.bodies)


def test_a_released_run_is_mapped_again_without_a_model(cli):
    released = Path(__file__).parents[2] / "research/evaluation/data/format-1"
    with ModelServer(lambda body: "A") as server:
        done = cli("rescore", released, "--out", "again", "--mapper", server.url, "--json")

    records = map(json.loads, Path("again/answers.jsonl").read_text().splitlines())
    assert [record["choice"] for record in records] == ["A", "A"]
    assert (done.status, done.line["failed"]) == (3, 1)
    assert done.line["mapper"].startswith("chat: ")


@pytest.mark.parametrize(
    ("rows", "flags", "cause"),
    [
        (CONSULTS, ["--votes", 3], "have no options"),
        ([{"question": "Which?", "answer": "B"}], [], "line 1: it needs two or more options"),
        (
            [{"question": "Which?", "options": ["x", "y"], "answer": "x"}, CONSULTS[0]],
            [],
            "line 2: it needs two or more options",
        ),
    ],
)
def test_what_needs_options_is_refused_without_them(cli, rows, flags, cause):
    save(rows)
    done = cli("eval", "consults.jsonl", "--out", "run", *flags)
    assert (done.status, cause in done.err) == (2, True)
