import json
import re
import resource
import subprocess
import sys

import pytest

from support.consults import QUESTION, dosage
from support.databases import query, stored_bytes
from support.model_server import ModelServer, answer, shown
from support.server import Client, Held, server_process, serving, serving_model
from support.shared import REPOSITORY

TEAM = {"ATHENA_API_KEY": "ann:key-a, anna:key-b"}
QUESTIONS = ["Warfarin for Mrs Müller?", "Metformin at 100% dose?", "WARFARIN and aspirin?"]


def test_past_consults_are_paged_searched_and_deleted_while_another_runs(database):
    held = Held(answer("Done."))

    def script(body):
        return held(body) if "slowly" in shown(body) else answer("Done.")

    with serving_model(script, TEAM, database=database) as (server, _):
        ann, anna = Client(server.url, "key-a"), Client(server.url, "key-b")
        first, second, third = (ann.finish(ann.start(text))["thread_id"] for text in QUESTIONS)
        fork = ann.http.post(f"/threads/{first}/fork", json={"round": 0}).json()["thread_id"]
        ann.finish(fork)
        ann.finish(ann.start("And with Zyxwv?", thread_id=first))
        slow = anna.start("Warfarin, slowly?")
        assert held.reached.wait(60)

        def found(client=ann, **asked):
            return [row["thread_id"] for row in client.http.get("/threads", params=asked).json()]

        page = ann.http.get("/threads?limit=2&q=warf")
        last = ann.http.get(page.links["next"]["url"])
        assert [row["thread_id"] for row in page.json() + last.json()] == [first, fork, third]
        assert "next" not in last.links
        assert (page.json()[0]["title"], page.json()[0]["question"]) == (
            QUESTIONS[0],
            "And with Zyxwv?",
        )
        assert found(before=page.json()[-1]["cursor"]) == [third, second]
        assert (found(q=" muller ZYX "), found(q="100%"), found(q="%")) == ([first], [second], [])
        assert (found(forked_from=first), found(anna, forked_from=first)) == ([fork], [])
        assert found(anna, q="warfarin") == [slow]
        for bad in ({"limit": 0}, {"before": "x"}, {"q": "a" * 201}, {"forked_from": "\0"}):
            assert ann.http.get("/threads", params=bad).status_code in {400, 422}

        assert anna.http.delete(f"/threads/{first}").status_code == 404
        assert anna.http.delete(f"/threads/{slow}").status_code == 409
        assert [ann.http.delete(f"/threads/{first}").status_code for _ in "12"] == [204, 404]
        assert b"zyxwv" not in stored_bytes(database).lower()
        held.release()
        assert anna.finish(slow)["status"] == ann.finish(fork)["status"] == "answered"


def test_whoever_asks_for_no_page_gets_every_thread(tmp_path):
    database = tmp_path / "threads.sqlite"
    with serving(database=database) as server:
        server.finish(server.start(QUESTION))
        query(
            database,
            """WITH RECURSIVE copies(n) AS (SELECT 1 UNION SELECT n + 1 FROM copies WHERE n < 120)
            INSERT INTO athena_threads SELECT n, owner, updated_at, NULL, ended, padding, words,
            replace(record, thread_id, n) FROM copies, athena_threads""",
        )
        whole = server.http.get("/threads")
        page = server.http.get("/threads", params={"before": whole.json()[0]["cursor"]})

    assert (len(whole.json()), whole.links) == (121, {})
    assert (page.json(), [*page.links]) == (whole.json()[1:101], ["next"])


def passes_dockers_check(server):
    (command,) = re.findall(r"CMD (.*/health.*)", (REPOSITORY / "web/Dockerfile").read_text())
    _, *arguments = json.loads(command.replace("http://127.0.0.1:9000", server.url))
    return subprocess.run([sys.executable, *arguments]).returncode == 0


@pytest.mark.skipif(sys.platform != "linux", reason="needs prlimit")
def test_a_full_disk_fails_a_run_with_its_cause_and_it_resumes_when_there_is_room(tmp_path):
    held = Held(dosage(), answer("Done."), round=2)
    with (
        ModelServer(held) as model,
        server_process(**model.settings("chat"), database=tmp_path / "threads.sqlite") as server,
    ):
        thread = server.start(QUESTION)
        assert held.reached.wait(60)
        server.http.post(f"/threads/{thread}/notes", json={"text": "She drinks."})
        usual = resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE)
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (1024, usual[1]))
        held.release()

        failed, health = server.finish(thread), server.http.get("/health").json()
        assert (failed["status"], health["status"]) == ("failed", "failing")
        assert "disk is full" in failed["error"] and "disk is full" in health["error"]
        assert not passes_dockers_check(server)
        assert server.http.delete(f"/threads/{thread}").status_code == 503
        assert server.http.get("/threads").json()[0]["status"] == "failed"
        for refused in (
            server.http.post("/threads", json={"question": QUESTION}),
            server.http.post(f"/threads/{thread}/notes", json={"text": "Lost?"}),
        ):
            assert (refused.status_code, refused.json()["detail"]) == (503, health["error"])

        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, usual)
        assert passes_dockers_check(server)
        assert server.http.post(f"/threads/{thread}/resume").status_code == 202
        result = server.finish(thread)["result"]

    assert (result["status"], result["tools_used"] != []) == ("answered", True)
    assert [note["text"] for note in result["notes"]] == ["She drinks."]
