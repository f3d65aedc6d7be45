import gzip
import json
import shlex
import sqlite3
from contextlib import closing
from pathlib import Path

from support.consults import QUESTION

NO_KIDNEY_FUNCTION = "A 78-year-old woman is starting metformin. What dose?"
PAUSED_THREAD = Path(__file__).parent / "data/paused-thread-format-1.sql.gz"
ANSWERED_THREADS = Path(__file__).parent / "data/answered-threads-format-1.sql.gz"


def test_a_waiting_run_exits_four_and_takes_a_note_and_a_reply(cli):
    waiting = cli("ask", NO_KIDNEY_FUNCTION, "--interactive", "--thread", "ward-4", "--json")
    assert (waiting.status, waiting.line["pending"]["kind"]) == (4, "question")
    assert "athena-r1 threads resume ward-4 --reply" in waiting.err
    assert cli("threads", "list", "--json").line["status"] == "needs_input"
    assert cli("threads", "note", "ward-4", "She", "drinks.").status == 0

    done = cli("threads", "resume", "ward-4", "--reply", "28", "--json")

    assert [note["text"] for note in done.line["notes"]] == ["eGFR: 28", "She drinks."]
    assert cli("threads", "show", "ward-4", "--json").line == done.line
    refused = cli("threads", "note", "ward-4", "More.")
    assert (refused.status, "follow-up" in refused.err) == (2, True)


def test_the_printed_command_approves_a_review(cli):
    done = cli("ask", QUESTION, "--review")
    assert "Proposed call" in done.out
    while done.status == 4:
        done = cli(*shlex.split(done.err.splitlines()[-1])[1:])
    assert (done.status, "status = answered" in done.out) == (0, True)


def test_a_fork_is_compared_exported_and_deleted(cli, tmp_path):
    cli("ask", "A 50-year-old with eGFR 70 takes metformin. What dose?", "--thread", "first")
    fork = cli(
        "threads", "fork", "first", "--round", 1, "--note", "what if eGFR is 28?", "--json"
    ).line["thread_id"]

    assert cli("threads", "compare", "first", fork, "--json").line["only_in_second"]
    cli("threads", "export", fork, "--out", "record.json")
    assert (
        json.loads((tmp_path / "record.json").read_text())
        == cli("threads", "export", fork, "--json").line
    )
    assert cli("threads", "delete", "first").status == 0
    assert [line["thread_id"] for line in cli("threads", "list", "--json").lines] == [fork]
    assert cli("threads", "show", "first").status == 2


def test_a_thread_paused_in_format_one_still_resumes(cli, tmp_path):
    restored(tmp_path, PAUSED_THREAD)

    result = cli("threads", "resume", "stored", "--json").line

    assert result["status"] == "answered"
    assert [note["text"] for note in result["notes"]] == ["worried about lactic acidosis"]
    assert {item["drug"].split()[0] for item in result["evidence"]} >= {"Metformin", "Lisinopril"}
    assert "lactic acidosis" in result["answer"]


def restored(tmp_path, dump):
    with closing(sqlite3.connect(tmp_path / "threads.sqlite")) as database:
        database.executescript(gzip.decompress(dump.read_bytes()).decode())


def test_an_answer_from_before_blocks_is_shown_reported_rechecked_and_followed_up(cli, tmp_path):
    restored(tmp_path, ANSWERED_THREADS)
    stored = cli("threads", "show", "done", "--json").line["answer"]

    assert stored.startswith("**What was understood**\n- 70-year-old")
    assert cli("threads", "show", "done", "--evidence").out.startswith(stored)
    cli("threads", "report", "done", "--out", "report.html")
    for report in (cli("threads", "report", "done").out, (tmp_path / "report.html").read_text()):
        assert all(words in report for words in ("70-year-old", "Contraindicated", "below 30"))
    cli("threads", "export", "done", "--out", "record.json")
    verdicts = {line["verdict"] for line in cli("recheck", "record.json", "--json").lines}
    assert verdicts and "contradicted" not in verdicts
    followed = cli("ask", "Review this regimen.", "--thread", "done", "--json").line
    assert "Contraindicated: metformin" in followed["bottom_line"]


def test_an_answer_that_waited_for_its_review_from_before_blocks_is_approved(cli, tmp_path):
    restored(tmp_path, ANSWERED_THREADS)
    assert "below 30" in cli("threads", "show", "waiting").out

    done = cli("threads", "resume", "waiting", "--decisions", '[{"type": "approve"}]', "--json")

    assert done.line["status"] == "answered"
    assert "below 30" in done.line["answer"]
    assert done.line["claims"]


def test_the_list_is_paged_searched_and_thinned_by_a_retention_period(cli, monkeypatch):
    for drug in ("warfarin", "metformin"):
        cli("ask", f"What is the dose of {drug}?", "--thread", drug)

    monkeypatch.setattr("athena_r1.cli.threads._PAGE", 1)  # only a terminal gets pages unasked
    assert len(cli("threads", "list").out.splitlines()) == 2
    page = cli("threads", "list", "--limit", 1)
    rest = cli("threads", "list", "--before", page.err.split()[-1])
    assert (page.out.split()[0], rest.out.split()[0], rest.err) == ("metformin", "warfarin", "")
    assert cli("threads", "list", "--search", "WARF", "--json").line["thread_id"] == "warfarin"
    assert cli("threads", "list", "--before", "yesterday").status == 2
    assert cli("threads", "list", "--retention-days", 0).status == 2
    assert "no threads" in cli("threads", "list", "--retention-days", 1e-9).err
