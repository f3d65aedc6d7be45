"""Many consults at once on one worker, with a slow scripted model, all on loopback.

Each client asks again as soon as it has its answer, a third of them on each face of the server.
Overhead is a consult's time less the time that the model was told to take.
"""

import json
import re
import statistics
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from support.consults import QUESTION, dosage, rounds_in
from support.model_server import ModelServer, answer, shown
from support.server import Client, server_process

ROUNDS = 2
TAG = re.compile(r"case-[a-z]+")
LETTERS = str.maketrans("0123456789", "abcdefghij")  # a number would be read as a fact


def by_thread_routes(client, question, tag):
    events = list(client.follow(client.start(question)))
    assert events[-1]["status"] == "answered", events[-2]["content"]
    return json.dumps(events)


def by_agui(client, question, tag):
    said = [{"id": "1", "role": "user", "content": question}]
    text = client.http.post("/", json={"threadId": tag, "runId": "1", "messages": said}).text
    assert "RUN_FINISHED" in text, text[-300:]
    return text


def by_openai(client, question, tag):
    body = {"messages": [{"role": "user", "content": question}], "stream": True}
    text = client.http.post("/v1/chat/completions", json=body).text
    assert "[final]" in text, text[-300:]
    return text


FACES = (by_thread_routes, by_agui, by_openai)


class Load:
    def __init__(self, reply_seconds):
        self.reply_seconds = reply_seconds
        self.overheads, self.errors, self.mixed = [], [], []
        self.under_way, self.peak = set(), 0
        self._lock = threading.Lock()

    def model(self, body):
        tags = set(TAG.findall(shown(body)))
        if len(tags) != 1:
            self.mixed.append(tags)
        with self._lock:
            self.under_way |= tags
            self.peak = max(self.peak, len(self.under_way))
        text = f"Metformin is contraindicated below an eGFR of 30. This was {' '.join(tags)}."
        return replace(answer(text) if rounds_in(body) else dosage(), delay=self.reply_seconds)

    def consult(self, client, number):
        tag, started = f"case-{str(number).translate(LETTERS)}", time.perf_counter()
        try:
            seen = FACES[number % len(FACES)](client, f"{QUESTION} This is {tag}.", tag)
        except Exception as error:  # noqa: BLE001
            self.errors.append(repr(error))
            return
        finally:
            with self._lock:
                self.under_way.discard(tag)
        self.overheads.append(time.perf_counter() - started - ROUNDS * self.reply_seconds)
        if (tags := set(TAG.findall(seen))) != {tag}:
            self.mixed.append(tags)


def megabytes(process):
    return int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(process.pid)])) / 1024


def measure(consults, waves, reply_seconds, database):
    load, memory = Load(0), []
    with (
        ModelServer(lambda body: load.model(body)) as model,
        server_process(**model.settings("chat"), database=database) as server,
    ):
        for number in range(len(FACES)):  # what is loaded on first use is no overhead of a consult
            load.consult(server, number)
        load = Load(reply_seconds)

        def keep_asking(seat):
            client = Client(server.url)
            time.sleep(seat / consults * ROUNDS * reply_seconds * 0.9)
            for wave in range(1, waves + 1):
                load.consult(client, wave * consults + seat)
                if seat == consults - 1:
                    memory.append(megabytes(server.process))

        with ThreadPoolExecutor(consults) as clients:
            list(clients.map(keep_asking, range(consults)))
    return load, memory


def report(given, database):
    load, memory = measure(given.consults, given.waves, given.reply_seconds, database)
    print(f"consults: {len(load.overheads)}, at most {load.peak} at once")
    print(f"errors: {len(load.errors)}", *load.errors[:3], sep="\n  ")
    print(f"mixed threads: {len(load.mixed)}")
    print("server memory after each wave, MB:", *(f"{size:.0f}" for size in memory))
    cuts = statistics.quantiles(load.overheads, n=20)
    print(f"overhead of a consult: median {cuts[9]:.2f} s, 95th percentile {cuts[18]:.2f} s")
    return not (load.errors or load.mixed or load.peak < given.consults)
