"""Corrections through the thread routes, with `quotes`."""

import gzip
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from support.server import serving


@pytest.fixture(scope="module")
def server():
    with serving({}) as server:
        yield server


def correct(server, thread, words, value):
    facts = server.http.get(f"/threads/{thread}/case").json()["facts"]
    body = {"fact": next(fact["id"] for fact in facts if words in fact["words"]), "value": value}
    return server.http.post(f"/threads/{thread}/corrections", json=body), body


def serious(view):
    return [f["drugs"] for f in view["result"]["findings"] if f["severity"] == "serious"]


def test_a_finished_consult_answers_again_and_a_refused_correction_changes_nothing(server):
    question = "He is 65 and takes simvastatin 40 mg daily and clarithromycin. Review this regimen."
    first = server.finish(thread := server.start(question))
    assert serious(first) == [["simvastatin", "clarithromycin"]]
    refused, _ = correct(server, thread, "65-year-old", "old")
    assert (refused.status_code, server.finish(thread)) == (400, first)

    taken, body = correct(server, thread, "clarithromycin", None)
    second = server.finish(thread)
    assert (taken.status_code, second["status"], serious(second)) == (204, "answered", [])
    assert server.http.post(f"/threads/{thread}/corrections", json=body).status_code == 409
    assert server.finish(thread) == second


def test_a_thread_of_the_first_format_can_be_corrected(tmp_path):
    dump = Path(__file__).parents[1] / "cli/data/answered-threads-format-1.sql.gz"
    with closing(sqlite3.connect(path := tmp_path / "threads.sqlite")) as database:
        database.executescript(gzip.decompress(dump.read_bytes()).decode())
    with serving({}, database=str(path)) as server:
        assert correct(server, "done", "eGFR", "88")[0].status_code == 204
        done = server.finish("done")

    assert (done["status"], done["result"]["understood"]["labs"][0]["value"]) == ("answered", 88)


def test_a_drug_that_takes_anothers_place_is_the_one_that_is_quoted(server):
    server.finish(thread := server.start("A 65-year-old, eGFR 25, is starting metformin. Dose?"))
    correct(server, thread, "metformin", "lisinopril")
    blocks = server.finish(thread)["result"]["blocks"]
    quoted = {block["drug"].split()[0] for block in blocks if block["kind"] == "quotation"}
    assert quoted == {"Lisinopril"}


def test_a_correction_waits_with_a_question_and_both_are_heard(server):
    question = "A 78-year-old woman is starting metformin. What dose?"
    waiting = server.finish(thread := server.start(question, options={"interactive": True}))
    correct(server, thread, "78-year-old", "87")
    server.http.post(f"/threads/{thread}/notes", json={"text": "eGFR 80"})
    pending = server.finish(thread)["result"]["pending"]
    assert pending == waiting["result"]["pending"]

    server.http.post(f"/threads/{thread}/resume", json={"reply": "25", "request_id": pending["id"]})
    done = server.finish(thread)
    patient = done["result"]["understood"]
    assert (patient["age"], patient["labs"][0]["value"]) == (87, 25)
    assert serious(done) == [["metformin"]]
