import os
import signal
import socket
import subprocess

import pytest

from athena_r1.core.configuration import load_settings
from athena_r1.core.errors import InputError
from athena_r1.web.workers import worker_count
from support.consults import QUESTION, REGIMEN
from support.model_server import ModelServer, answer
from support.server import Held, eventually, server_process, serving
from support.workers import client_of, workers_of

KEY = "key-Zebulon"


@pytest.mark.parametrize(
    ("asked", "settings", "count"),
    [
        (None, {}, 4),
        (6, {}, 6),
        (None, {"database": ":memory:"}, 1),
        (None, {"backend": "embedded"}, 1),
        (2, {"backend": "embedded"}, 2),
        (None, {"local": True, "model": "weights"}, 1),
        (None, {"rag_model": "mims-harvard/ToolRAG-T1-GTE-Qwen2-1.5B"}, 1),
    ],
)
def test_what_cannot_be_shared_gets_one_worker(monkeypatch, asked, settings, count):
    monkeypatch.setattr("athena_r1.web.workers._cores", lambda: 16)

    assert worker_count(asked, load_settings([{"database": "t.sqlite"} | settings])) == count


def test_several_workers_on_threads_in_memory_are_refused():
    with pytest.raises(InputError, match="--workers 1"):
        worker_count(2, load_settings([{"database": ":memory:"}]))


def test_quotes_delegates_only_when_it_is_asked_to():
    def delegates(server, **options):
        events = server.follow(server.start(REGIMEN, options=options))
        return any(event["type"] == "subagent_start" for event in list(events))

    with serving() as server:
        assert not delegates(server)
        assert delegates(server, call_agent=True)
    with serving(max_agent_level=1) as server:
        assert delegates(server)


def test_two_workers_are_one_server(tmp_path):
    held = Held(answer("Done."))
    variables = {"ATHENA_API_KEY": KEY, "ATHENA_MAX_RUNS": "2"}
    with ModelServer(held) as model:
        settings = {**model.settings("chat"), "database": tmp_path / "threads.sqlite"}
        with server_process(
            variables=variables, stderr=subprocess.PIPE, workers=2, **settings
        ) as server:
            workers = eventually(lambda: len(found := workers_of(server)) == 2 and found)
            for worker in workers:
                client_of(worker, server)  # which waits for its start
            first = client_of(workers[0], server, KEY)
            thread = first.start(QUESTION)
            chat = {"messages": [{"role": "user", "content": QUESTION}]}
            body = {"threadId": "t", "runId": "r", "messages": [{"id": "1", **chat["messages"][0]}]}
            with first.http.stream("POST", "/", json=body) as stream:
                assert stream.headers["connection"] == "close"
                held.reached.wait(60)
                second = client_of(workers[1], server, KEY)
                assert second.http.post("/threads", json={"question": QUESTION}).status_code == 429
                assert second.http.get(f"/threads/{thread}").json()["status"] == "running"
                assert second.http.delete(f"/threads/{thread}").status_code == 409
                note = second.http.post(f"/threads/{thread}/notes", json={"text": "On dialysis."})
                assert note.status_code == 204
                assert not any(KEY in " ".join(worker.cmdline()) for worker in workers)

                for process in (server.process, *workers):  # as Ctrl-C at a terminal does
                    os.kill(process.pid, signal.SIGINT)
                assert "RUN_ERROR" in stream.read().decode()
            _, log = server.process.communicate(timeout=60)
        held.release()
        with serving(**settings) as later:
            assert later.finish(thread)["status"] == "paused"
            later.http.post(f"/threads/{thread}/resume")
            assert later.finish(thread)["result"]["notes"][0]["text"] == "On dialysis."

    assert (server.process.returncode, log) == (0, "")


def test_workers_end_with_a_server_that_is_killed(tmp_path):
    with server_process(workers=2, database=tmp_path / "threads.sqlite") as server:
        eventually(lambda: len(workers_of(server)) == 2)
        server.process.kill()
        server.process.communicate(timeout=60)  # each of them holds its output open

    socket.create_server(("127.0.0.1", int(server.url.rpartition(":")[2]))).close()
