import json

import pytest

from support.consults import QUESTION, by_agent, delegations, dosage
from support.label_files import bulk_json, record
from support.model_server import answer, calls, failure, shown
from support.server import Held, serving, serving_model

LOOK_UP = [dosage(), answer("Done.")]


def types(events):
    return [event["type"] for event in events]


def test_a_run_outlives_its_request_hears_a_note_and_is_replayed_whole(database):
    script = Held(*LOOK_UP)
    with serving_model(script, database=database) as (server, model):
        thread = server.start(QUESTION, patient={"age": 65, "medications": ["lisinopril"]})
        script.reached.wait(60)
        running = server.http.get(f"/threads/{thread}").json()
        listed = server.http.get("/threads").json()
        assert server.http.delete(f"/threads/{thread}").status_code == 409
        server.http.post(f"/threads/{thread}/notes", json={"text": "She is on dialysis."})
        live = []
        for event in server.follow(thread):
            live.append(event)
            if event["type"] == "round_start":
                script.release()
        replayed = list(server.follow(thread))
        rest = list(server.follow(thread, **{"Last-Event-ID": "3"}))
        late = server.http.post(f"/threads/{thread}/notes", json={"text": "Too late."})

    assert (running["status"], running["result"]) == ("running", None)
    assert "lisinopril" in running["patient"]
    assert [(row["thread_id"], row["status"]) for row in listed] == [(thread, "running")]
    assert "She is on dialysis." in shown(model.bodies[1])
    assert types(live) == [
        *("question", "round_start", "reasoning", "tool_call", "tool_result"),
        *("round_start", "note", "reasoning", "final_answer", "end"),
    ]
    assert (replayed, rest) == (live, live[3:])
    assert live[-2]["metadata"]["result"]["notes"][0]["text"] == "She is on dialysis."
    assert late.status_code == 409


def test_the_history_holds_children_and_earlier_questions():
    script = by_agent([calls(*delegations("metformin", "lisinopril")), answer("Done.")])
    with serving_model(script) as (server, _):
        server.finish(thread := server.start(QUESTION))
        assert server.start("And with an eGFR of 25?", thread_id=thread) == thread
        events = list(server.follow(thread))[:-1]

    assert [e["content"] for e in events if e["type"] == "question"] == [
        QUESTION,
        "And with an eGFR of 25?",
    ]
    ended = {e["agent_id"] for e in events if e["type"] == "subagent_end"}
    assert ended == {"main.sub-1", "main.sub-2"}
    assert [int(e["id"]) for e in events] == list(range(1, len(events) + 1))


def test_a_paused_run_resumes():
    script = Held(*LOOK_UP)
    with serving_model(script) as (server, _):
        thread = server.start(QUESTION)
        script.reached.wait(60)
        assert server.http.post(f"/threads/{thread}/pause").status_code == 204
        assert server.http.post(f"/threads/{thread}/resume").status_code == 409
        script.release()
        assert server.finish(thread)["status"] == "paused"
        assert server.http.get(f"/threads/{thread}/report").status_code == 409
        assert server.http.post(f"/threads/{thread}/resume").status_code == 202
        assert "Done." in server.finish(thread)["result"]["answer"]


def test_a_review_takes_decisions_and_a_bad_one_changes_nothing():
    with serving_model(by_agent(LOOK_UP)) as (server, _):
        waiting = server.finish(thread := server.start(QUESTION, options={"review": True}))
        bad = server.http.post(f"/threads/{thread}/resume", json={"decisions": [{"type": "no"}]})
        assert (bad.status_code, server.finish(thread)) == (400, waiting)
        unnamed = {"decisions": [{"type": "approve"}]}
        named = unnamed | {"request_id": waiting["result"]["pending"]["id"]}
        assert server.http.post(f"/threads/{thread}/resume", json=named).status_code == 202
        second = server.finish(thread)
        stale = server.http.post(f"/threads/{thread}/resume", json=named)
        assert (stale.status_code, server.finish(thread)) == (409, second)
        server.http.post(f"/threads/{thread}/resume", json=unnamed)
        done = server.finish(thread)

    assert waiting["result"]["pending"]["kind"] == "review"
    assert done["status"] == "answered"


def test_a_fork_shares_the_rounds_before_it():
    with serving_model(by_agent(LOOK_UP)) as (server, model):
        original = list(server.follow(thread := server.start(QUESTION)))
        made = server.http.post(f"/threads/{thread}/fork", json={"round": 1, "note": "eGFR is 20"})
        forked = list(server.follow(fork := made.json()["thread_id"]))
        assert server.finish(fork)["forked_from"] == thread
        assert server.http.post(f"/threads/{thread}/fork", json={"round": 9}).status_code == 400

    assert forked[:5] == original[:5]
    assert types(forked[5:]) == ["resumed", "round_start", "reasoning", "final_answer", "end"]
    assert "eGFR is 20" in shown(model.bodies[-1])


def test_an_outage_fails_the_thread_which_can_be_resumed():
    with serving_model([failure(400, "The model is off."), *LOOK_UP]) as (server, _):
        events = list(server.follow(thread := server.start(QUESTION)))
        server.http.post(f"/threads/{thread}/resume", json={})
        assert server.finish(thread)["status"] == "answered"

    assert (types(events)[-2], events[-1]["status"]) == ("failed", "failed")
    assert "The model is off" in events[-2]["content"]


def test_deleting_erases_the_events_too(tmp_path):
    script = by_agent([answer("Done.", "A thought with \0 in it, about Zebulon.")])
    with serving_model(script, database=tmp_path / "threads.sqlite") as (server, _):
        server.finish(thread := server.start(QUESTION))
        assert server.http.get(f"/threads/{thread}/export").json()["question"] == QUESTION
        assert server.http.delete(f"/threads/{thread}").status_code == 204
        assert server.http.get(f"/threads/{thread}/events").status_code == 404
        files = [path for path in tmp_path.iterdir() if path.is_file()]
        assert not any(b"Zebulon" in path.read_bytes() for path in files)


def test_evidence_opens_its_label_at_the_cited_words(tmp_path):
    section = "Take it with <b>food</b>. Give 5 mg daily if eGFR is below 40. " + "Swallow whole."
    labels = tmp_path / "labels.json"
    labels.write_bytes(bulk_json([record("velotrazine", dosage_and_administration=[section])]))
    script = by_agent([dosage("velotrazine"), answer("Done.")])
    with serving_model(script, labels=labels) as (server, _):
        result = server.finish(thread := server.start("Velotrazine at an eGFR of 35?"))["result"]
        cited = next(item for item in result["evidence"] if "5 mg" in item["text"])
        passage = server.http.get(f"/threads/{thread}/evidence/{cited['id']}").json()
        assert server.http.get(f"/threads/{thread}/evidence/made-up").status_code == 404

    assert passage["before"] + passage["passage"] + passage["after"] == section
    assert passage["passage"] == cited["text"]
    assert passage["section_title"] == "Dosage and Administration"
    assert (passage["effective_date"], passage["url"]) == ("2026-01-01", cited["url"])


@pytest.mark.parametrize(
    ("fields", "section", "remark"),
    [
        ({"version": "2"}, "dosage_and_administration", "has changed"),
        ({"dosage_and_administration": ["Never give it."]}, "dosage_and_administration", "changed"),
        ({}, "dosage_and_administration_table", "table"),
    ],
)
def test_a_passage_that_cannot_be_placed_stands_alone(fields, section, remark):
    from types import SimpleNamespace

    from athena_r1.evidence.label import Label
    from athena_r1.service.viewing import in_context

    evidence = Label(record("velotrazine"), "V").evidence("tool", section, 5, 9, "5 mg")
    today = SimpleNamespace(label=lambda _: Label(record("velotrazine", **fields), "V"))

    view = in_context(evidence, today)

    assert (view.before, view.passage, view.after) == ("", "5 mg", "")
    assert remark in view.remark


def test_quotes_answers_with_digests_and_reports_in_both_formats():
    with serving() as server:
        result = server.finish(thread := server.start(QUESTION))["result"]
        passage = server.http.get(
            f"/threads/{thread}/evidence/{result['evidence'][0]['id']}"
        ).json()
        markdown = server.http.get(f"/threads/{thread}/report")
        html = server.http.get(f"/threads/{thread}/report", params={"format": "html"})

    assert (passage["passage"], passage["before"]) == (result["evidence"][0]["text"], "")
    assert "## Key Evidence" in markdown.text
    assert html.headers["content-type"].startswith("text/html")
    assert "script-src" not in html.headers["content-security-policy"]


def test_bad_input_is_refused_in_a_sentence_and_stores_nothing(tmp_path):
    refusals = [
        ({"question": " "}, 400, "empty"),
        ({"question": "x" * 20_001}, 400, "limit"),
        ({"question": "Dose?", "patient": '{"age": '}, 400, "patient"),
        ({"question": "Dose?", "options": {"labels": str(tmp_path)}}, 422, "options.labels"),
        ({"question": "Dose?", "options": {"temperature": 9}}, 422, "options.temperature"),
        ({"question": "Dose?", "options": {"timeout": float("nan")}}, 422, "options.timeout"),
        ({"question": "Dose?", "thread_id": "none"}, 404, "no thread"),
        ({"question": 5, "\ud800": 1}, 422, "string"),
        ('{"question": ', 422, "JSON"),
        ("[" * 100_000, 400, "body"),
    ]
    with serving() as server:
        for body, status, words in refusals:
            content = body if isinstance(body, str) else json.dumps(body)
            headers = {"Content-Type": "application/json"}
            response = server.http.post("/threads", content=content, headers=headers)
            assert (response.status_code, words in response.json()["detail"]) == (status, True), (
                words
            )
        assert server.http.get("/threads").json() == []


def test_a_patient_is_text_and_never_the_name_of_a_file(tmp_path):
    chart = tmp_path / "chart.json"
    chart.write_text('{"medications": ["warfarin"]}')
    with serving_model(by_agent(LOOK_UP)) as (server, model):
        server.http.post("/threads", json={"question": QUESTION, "patient": str(chart)})
        threads = [server.finish(row["thread_id"]) for row in server.http.get("/threads").json()]

    assert "warfarin" not in json.dumps([threads, model.bodies]).lower()


def test_half_a_character_breaks_no_route(database):
    body = {"question": "Metformin \ud83d\0 dose?", "patient": "Takes lisinopril \ud83d\0 daily"}
    headers = {"Content-Type": "application/json"}
    with serving(database=database) as server:
        started = server.http.post("/threads", content=json.dumps(body), headers=headers)
        assert started.status_code == 202, started.text
        assert server.finish(started.json()["thread_id"])["status"] == "answered"
