import json

import pytest
from openpyxl import Workbook

from athena_r1.core.errors import InputError
from athena_r1.research.rating.answers import Answer, read_systems
from support.consults import QUESTION, dosage
from support.model_server import THINKING, Http, ModelServer, answer, failure, shown
from support.rating import write_answers
from support.shared import require_module


def only(system):
    (one,) = system.answers.values()
    return one


def test_a_sheet_and_a_csv_meet_on_a_question_however_it_was_typed(tmp_path):
    book = Workbook()
    for row in (["Question", "Answer", "Reasoning"], ["What’s the dose?", "5 mg", "By weight."]):
        book.active.append(row)
    book.save(tmp_path / "one.xlsx")
    (tmp_path / "two.csv").write_text('question;answer\n"what\'s  the dose?";"Two\r\nlines"\n')

    one, two = read_systems([str(tmp_path / "one.xlsx"), f"Mine={tmp_path / 'two.csv'}"])

    assert (one.name, two.name, one.answers.keys()) == ("one", "Mine", two.answers.keys())
    assert only(one) == Answer("What’s the dose?", "5 mg", "By weight.")
    assert only(two).text == "Two\nlines"


@pytest.mark.parametrize(
    "raw",
    [
        "<think>By weight.</think>Give 5 mg.",
        "By weight.</think>\n[FinalAnswer] Give 5 mg.",
        "<Thinking>By weight.</Thinking> Give 5 mg.",
        'By weight.<tool_call>{"name": "x"}</tool_call><tool_response>y</tool_response>'
        "[FinalAnswer]Give 5 mg.",
    ],
)
def test_thinking_inside_an_answer_becomes_its_reasoning(tmp_path, raw):
    path = write_answers(tmp_path / "raw.jsonl", raw, ["Dose?"])
    assert only(read_systems([path, f"again={path}"])[0]) == Answer(
        "Dose?", "Give 5 mg.", "By weight."
    )


def test_an_answer_with_blocks_is_drawn_from_them_and_one_without_is_counted(cli, tmp_path):
    line = cli("ask", QUESTION, "--json").line
    bare = write_answers(tmp_path / "bare.jsonl", line["answer"], [QUESTION], backend="quotes")
    whole = write_answers(
        tmp_path / "whole.jsonl", line["answer"], [QUESTION], blocks=line["blocks"]
    )
    broken = write_answers(tmp_path / "broken.jsonl", "So.", blocks=[{"kind": "table"}])
    bare, whole = read_systems([bare, whole])

    assert (bare.without_blocks, whole.without_blocks, only(bare).neutral) == (1, 0, None)
    assert "not recommended" in only(whole).neutral
    assert "What was understood" not in only(whole).neutral
    with pytest.raises(InputError, match="line 1: Its `blocks`"):
        read_systems([broken, f"again={broken}"])


def test_failed_empty_and_repeated_rows_are_passed_over_by_line(tmp_path):
    rows = [
        ("A?", "Yes.", "answered"),
        ("B?", "No answer: 500", "failed"),
        ("C?", "", ""),
        ("a?", "No.", ""),
    ]
    lines = (json.dumps({"question": q, "answer": a, "status": s}) for q, a, s in rows)
    (path := tmp_path / "rows.jsonl").write_text("\n".join(lines))

    system, _ = read_systems([str(path), f"again={path}"])

    assert only(system).text == "Yes."
    assert system.skipped == [
        "line 2 has no answer",
        "line 3 has no answer",
        "line 4 repeats a question",
    ]


def test_an_eval_folder_and_a_batch_are_read_as_they_are_written(cli, tmp_path):
    row = {"question": QUESTION, "options": {"A": "Halve it", "B": "Stop"}, "correct_answer": "A"}
    (tmp_path / "set.jsonl").write_text(json.dumps(row))
    with ModelServer([dosage(), *[answer("Halve it.")] * 2]) as server:
        flags = ["--base-url", server.url, "--mapper", "lexical"]
        assert cli("eval", "set.jsonl", "--out", "run", *flags).status == 0
    cli("eval", "set.jsonl", "--out", "choice", "--protocol", "multiple-choice")
    (tmp_path / "batch.jsonl").write_text(cli("ask", "--batch", "set.jsonl", "--json").out)

    run, batch, choice = read_systems(["run", "batch.jsonl", "choice"])

    assert (run.answers.keys(), run.models) == (batch.answers.keys(), {"scripted"})
    assert "Halve it." in only(run).text
    assert (only(run).reasoning, only(batch).reasoning) == (THINKING, "")
    assert ". Halve it" in only(choice).question


def test_our_message_about_a_refusal_is_not_shown_as_an_answer(cli, tmp_path):
    key = {"options": {"A": "Halve it", "B": "Stop"}, "correct_answer": "A"}
    rows = [{"question": question, **key} for question in ("Declined?", QUESTION)]
    (tmp_path / "set.jsonl").write_text("\n".join(map(json.dumps, rows)))
    message = {"role": "assistant", "content": None, "refusal": "No."}
    declined = Http(200, {"choices": [{"index": 0, "finish_reason": "stop", "message": message}]})
    with ModelServer(
        lambda body: declined if "Declined?" in shown(body) else "Halve it."
    ) as server:
        cli("eval", "set.jsonl", "--out", "run", "--base-url", server.url, "--mapper", "lexical")
    cli("eval", "set.jsonl", "--out", "quoted")

    run, _ = read_systems(["run", "quoted"])

    assert only(run).question == QUESTION
    assert len(run.skipped) == 1


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('{"question": "A?"}', "has no `answer`"),
        ('{"question": "", "answer": "Yes"}', "line 1: The question is empty"),
        ('{"question": "A?", "answer": ["Yes"]}', "line 1: The answer must be text"),
        ('{"question": "A?", "answer": null}', "holds no answer"),
        (json.dumps({"question": "A?", "answer": "x" * 500_001}), "the limit is 500,000"),
    ],
    ids=range(5),
)
def test_an_unusable_file_is_refused_with_its_cause(tmp_path, content, cause):
    (path := tmp_path / "bad.jsonl").write_text(content)
    with pytest.raises(InputError, match=cause):
        read_systems([str(path), f"again={path}"])


def test_questions_that_failed_in_an_eval_run_are_listed_and_counted(cli, tmp_path, monkeypatch):
    for module in ("scipy", "matplotlib", "fastapi"):
        require_module(module)
    monkeypatch.setattr("athena_r1.cli.research.rate.serve_until_stopped", lambda *_: None)
    key = {"options": {"A": "Halve it", "B": "Stop"}, "correct_answer": "A"}
    rows = [{"id": "q1", "question": "Broken?", **key}, {"id": "q2", "question": QUESTION, **key}]
    (tmp_path / "set.jsonl").write_text("\n".join(map(json.dumps, rows)))
    with ModelServer(lambda body: failure(400) if "Broken?" in shown(body) else "So.") as server:
        cli("eval", "set.jsonl", "--out", "run", "--base-url", server.url, "--mapper", "lexical")
    cli("eval", "set.jsonl", "--out", "quoted")

    told = cli("rate", "run", "quoted", "--out", "study", "--port", 0).err

    assert "Left out of run, 1 of 2: question q1 failed." in told
    assert "Left out of quoted, 1 of 2: 1 of its questions lack" in told
