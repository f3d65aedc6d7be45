import logging
import socket
import subprocess
import sys

import pytest

from athena_r1.web.server import DiscreetFormatter
from support.consults import QUESTION, dosage, in_another_process
from support.model_server import ModelServer, answer, failure, shown
from support.server import Client, Held, server_process, serving
from support.shared import REPOSITORY


def test_a_run_starts_on_one_replica_and_finishes_on_another_after_a_kill(database):
    script = Held(dosage(), answer("Done."), round=2)
    with ModelServer(script) as model:
        settings = {**model.settings("chat"), "database": database}
        with server_process(**settings) as first, serving(**settings) as second:
            thread = first.start(QUESTION)
            script.reached.wait(60)
            assert second.http.get(f"/threads/{thread}").json()["status"] == "running"
            second.http.post(f"/threads/{thread}/notes", json={"text": "She is on dialysis."})
            before = []
            for event in second.follow(thread):
                before.append(event)
                if event["type"] == "round_start" and event["round"] == 2:
                    first.process.kill()
            script.release()
            second.http.post(f"/threads/{thread}/resume")
            after = list(second.follow(thread, **{"Last-Event-ID": before[-2]["id"]}))

    assert before[-1]["status"] == "paused"
    assert [event["type"] for event in after] == [
        *("resumed", "round_start", "note", "reasoning", "final_answer", "end")
    ]
    assert after[-1]["status"] == "answered"
    assert "She is on dialysis." in shown(model.bodies[-1])
    assert len(model.bodies) == 3  # only the round that was cut short is thought again


def test_shutdown_pauses_runs_and_the_log_holds_no_patient_text_or_key(tmp_path):
    held = Held(answer("Done."))

    def script(body):
        return failure(400, shown(body)) if "Refuse" in shown(body) else held(body)

    variables = {"ATHENA_API_KEY": "key-Zebulon", "ATHENA_R1_LOG_LEVEL": "DEBUG", "PORT": "0"}
    chat = {"messages": [{"role": "user", "content": "Zebulon asks about metformin."}]}
    with ModelServer(script) as model:
        settings = {**model.settings("chat"), "database": tmp_path / "threads.sqlite"}
        launcher = REPOSITORY / "web/openai_server.py"
        with server_process(
            launcher, variables=variables, stderr=subprocess.PIPE, **settings
        ) as one:
            server = Client(one.url, "key-Zebulon")
            server.finish(server.start("Refuse Zebulon's question."))
            server.http.post("/threads", json={"question": ["Zebulon"]})
            server.http.get("/threads/Zebulon")
            thread = server.start("Zebulon takes metformin.")
            body = {"threadId": "t", "runId": "r", "messages": [{"id": "1", **chat["messages"][0]}]}
            with server.http.stream("POST", "/", json=body) as response:
                held.reached.wait(60)
                one.process.terminate()
                ending = response.read().decode()
            output, log = one.process.communicate(timeout=60)
        held.release()
        with serving(**settings) as server:
            assert server.finish(thread)["status"] == "paused"
            server.http.post(f"/threads/{thread}/resume")
            assert "Done." in server.finish(thread)["result"]["answer"]

    assert one.process.returncode == 0
    assert "RUN_ERROR" in ending
    assert "A run failed" in log
    assert "ERROR" not in log
    assert "Zebulon" not in output + log


def test_an_unexpected_failure_is_a_500_and_is_logged_without_its_values(monkeypatch, caplog):
    def broken(*_, **selection):
        raise KeyError(QUESTION)

    monkeypatch.setattr("athena_r1.service.Service.threads", broken)
    caplog.handler.setFormatter(DiscreetFormatter())
    with serving() as server:
        response = server.http.get("/threads")
    logging.getLogger("a.library").error("It failed on %s", QUESTION)

    assert response.status_code == 500
    assert "in broken" in caplog.text
    assert "KeyError" in caplog.text
    assert QUESTION not in caplog.text + response.text


@pytest.mark.parametrize(("port", "words"), [(None, "Cannot listen"), ("http", "must be a number")])
def test_a_port_that_cannot_be_used_is_refused(port, words):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = in_another_process(
            "serve", "--host=127.0.0.1", "--port", port or taken.getsockname()[1]
        )

    assert done.returncode == 2
    assert words in done.stderr


def test_a_missing_extra_gives_its_install_command():
    without = "import sys; sys.modules['ag_ui'] = None; from athena_r1.cli import main; main()"
    done = subprocess.run([sys.executable, "-c", without, "serve"], capture_output=True, text=True)

    assert done.returncode == 2
    assert 'pip install ".[web]"' in done.stderr
