"""The real application on a loopback port, in a thread or in a process of its own."""

import json
import os
import shutil
import subprocess
import sys
import threading
import time
from contextlib import closing, contextmanager
from pathlib import Path

import httpx

from athena_r1.tools.own import layers_with_tools
from support.consults import OFFLINE, by_agent, rounds_in
from support.model_server import ModelServer
from support.shared import absent

CLIENTS = Path(__file__).parents[1] / "web" / "clients"


class Client:
    def __init__(self, url, key=None):
        self.url = url
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        self.http = httpx.Client(base_url=url, headers=headers, timeout=120, trust_env=False)

    def start(self, question, **body):
        response = self.http.post("/threads", json={"question": question, **body})
        assert response.status_code == 202, response.text
        return response.json()["thread_id"]

    def follow(self, thread_id, drafts=False, **headers):
        """The thread's events as they come. The last is {"type": "end", "status": …}."""
        path = f"/threads/{thread_id}/events" + ("?drafts=true" if drafts else "")
        with self.http.stream("GET", path, headers=headers) as response:
            assert response.status_code == 200
            for fields in messages(response.iter_lines()):
                yield {"type": fields.get("event"), "id": fields.get("id"), **fields["data"]}

    def finish(self, thread_id):
        """The thread, once it has stopped running."""
        assert list(self.follow(thread_id))[-1]["type"] == "end"
        return self.http.get(f"/threads/{thread_id}").json()


class Held:
    """A model's script whose reply in one round waits until it is released."""

    def __init__(self, *replies, round=1):
        self._script, self._round = by_agent(replies), round
        self.reached, self._released = threading.Event(), threading.Event()
        self.release = self._released.set

    def __call__(self, body):
        if rounds_in(body) + 1 == self._round:
            self.reached.set()
            self._released.wait(120)
        return self._script(body)


@contextmanager
def serving_model(script, variables=None, **settings):
    with ModelServer(script) as model:
        with serving(variables, **model.settings("chat"), **settings) as client:
            yield client, model


def messages(lines):
    """The fields of each server-sent event."""
    fields = {}
    for line in lines:
        name, _, value = line.partition(": ")
        if name:
            fields[name] = json.loads(value) if name == "data" else value
        elif not line and fields:
            yield fields
            fields = {}


def real_client(server, *turns, **props):
    if not (shutil.which("node") and (CLIENTS / "node_modules").is_dir()):
        absent("node, and `npm install` in tests/web/clients")
    command = ["node", CLIENTS / "run.js", server.url, json.dumps(turns), json.dumps(props)]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    return json.loads(done.stdout)


def eventually(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return value


@contextmanager
def serving(variables=None, **settings):
    """`settings` are those of AthenaR1; `variables` are the server's own."""
    from athena_r1.web import server
    from athena_r1.web.settings import ServerSettings

    service = server.service_for(layers_with_tools(OFFLINE | settings))
    with server.listen("127.0.0.1", 0) as listening, closing(service):
        service.open()
        web = server.Server(service, ServerSettings.of(variables or {}))
        client = Client(server.address_of(listening))
        thread = threading.Thread(target=web.run, args=([listening],), daemon=True)
        thread.start()
        eventually(lambda: web.started)
        try:
            yield client
        finally:
            client.http.close()
            web.should_exit = True
            thread.join()


@contextmanager
def server_process(*command, variables=None, stderr=None, **flags):
    """`athena-r1 serve`, or the script given. The client's `process` is the server."""
    command = command or ("-m", "athena_r1", "serve", "--port", "0")
    if "read_first" in flags:  # it has a variable, and no flag
        variables = {"ATHENA_READ_FIRST": str(int(flags.pop("read_first"))), **(variables or {})}
    options = [f"--{name.replace('_', '-')}={value}" for name, value in (OFFLINE | flags).items()]
    with subprocess.Popen(
        [sys.executable, *command, "--json", *options],
        env={**os.environ, "HOST": "127.0.0.1", "ATHENA_WORKERS": "1", **(variables or {})},
        stdout=subprocess.PIPE,
        stderr=stderr,
        text=True,
    ) as process:
        try:
            client = Client(json.loads(process.stdout.readline())["url"])
            client.process = process
            with closing(client.http):
                yield client
        finally:
            process.kill()
