"""Kill a busy server at seeded random moments, and see what its clients lose or get twice.

python benchmarks/kills.py [--kills 200] [--seed 0] [--database EMPTY_POSTGRES_URL]

Clients ask, send notes, approve reviews, follow up and delete, against a scripted model. After a
kill they do what a person would: look at the thread, and go on from what it shows.
"""

import argparse
import itertools
import multiprocessing
import random
import re
import sys
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

import httpx

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from support.consults import BOXED, DOSAGE, rounds_in
from support.databases import query, row_counts, stored_bytes
from support.model_server import ModelServer, answer, call, failure, shown
from support.server import Client, serving

CLIENTS = 3
# A life is counted in acknowledgements. In seconds, a slow machine's would all end while it loads.
LONGEST_LIFE = 12
LAST_SECONDS = 0.3  # at most, after the last of them
TAG = re.compile(r"case[a-j]{6}")
LETTERS = str.maketrans("0123456789", "abcdefghij")  # a number would be read as a fact
# Servers are forked from a process that has done the imports, which take longer than a life.
PRELOADED = [
    "athena_r1.web.server",
    "athena_r1.graph.runs",
    "athena_r1.graph.upgrading",
    "athena_r1.graph.housekeeping",
    "athena_r1.graph.storage.sqlite",
    "athena_r1.models.chat.reasoner",
    "athena_r1.tools.labels.reading",
    "support.server",
]


@dataclass
class Consult:
    """What its client has sent and been told."""

    tag: str
    wanted: list[str]  # its questions
    is_doomed: bool
    thread: str | None = None
    questions: int = 0  # acknowledged, like the next three
    notes: list[str] = field(default_factory=list)
    decided: set[str] = field(default_factory=set)
    answers: dict[int, str] = field(default_factory=dict)
    notes_sent: int = 0
    replies_asked: int = 0  # of the model
    replies_shown: int = 0  # on a card or as an answer, so they must not be asked for again
    is_deleting: bool = False
    is_done: bool = False


class Trial:
    def __init__(self, database, seed):
        self.database, self.seed = database, seed
        self.consults, self.faults, self.acknowledged = {}, set(), Counter()
        self.current = [None] * CLIENTS
        self.progress = threading.Semaphore(0)
        self._numbers = itertools.count()

    def expect(self, holds, consult, fault):
        if not holds:
            self.faults.add(f"{consult.tag}: {fault}")

    def model(self, body):
        if body is None:  # its sender was killed
            return failure(400)
        consult, rounds = self.consults[TAG.search(shown(body))[0]], rounds_in(body)
        self.expect(rounds >= consult.replies_shown, consult, "a reply was asked for again")
        consult.replies_asked = max(consult.replies_asked, rounds + 1)
        if rounds < 2:
            return call((DOSAGE, BOXED)[rounds], drug_name="metformin")
        return answer(f"This is reply {str(rounds).translate(LETTERS)} on {consult.tag}.")

    def work(self, url, seat, starts_more):
        """Until the server dies, or there is nothing left to do."""
        client = Client(url)
        try:
            while self.current[seat] or starts_more:
                consult = self.current[seat] = self.current[seat] or self.new_consult()
                self.step(client, consult)
                if consult.is_done:
                    self.current[seat] = None
        except httpx.TransportError:
            assert starts_more, "a server died by itself"
        finally:
            client.http.close()
            self.progress.release(LONGEST_LIFE)

    def new_consult(self):
        tag = f"case{f'{next(self._numbers):06}'.translate(LETTERS)}"
        chance = random.Random(f"{self.seed} {tag}")
        questions = [f"The dose of metformin for {tag}?", f"And in old age, for {tag}?"]
        consult = Consult(tag, questions[: chance.randint(1, 2)], chance.random() < 0.6)
        return self.consults.setdefault(tag, consult)

    def send(self, client, kind, path, verb="POST", **body):
        response = client.http.request(verb, path, json=body or None)
        assert response.is_success, f"{verb} {path}: {response.status_code} {response.text}"
        self.acknowledged[kind] += 1
        if kind != "resumes":
            self.progress.release()
        return response

    def step(self, client, consult):
        listed = client.http.get("/threads", params={"q": consult.tag}).json()
        self.expect(len(listed) < 2, consult, "it was started twice")
        if not listed and consult.thread:
            self.expect(consult.is_deleting, consult, "it was lost")
            consult.is_done = True
        elif not listed:
            self.ask(client, consult, 0)
        else:
            consult.thread = listed[0]["thread_id"]
            self.go_on(client, consult, client.finish(consult.thread))

    def ask(self, client, consult, number):
        body = {"question": consult.wanted[number], "options": {"review": True}}
        response = self.send(client, "questions", "/threads", thread_id=consult.thread, **body)
        consult.thread, consult.questions = response.json()["thread_id"], number + 1

    def go_on(self, client, consult, view):
        path, result = f"/threads/{consult.thread}", view["result"]
        asked = consult.wanted.index(view["question"]) + 1
        self.expect(asked >= consult.questions, consult, "a follow-up was lost")
        notes = [note["text"] for note in result["notes"]]
        self.expect(len(set(notes)) == len(notes), consult, "a note was repeated")
        if result["conversation"]:
            self.expect(set(notes) >= set(consult.notes), consult, "a note was lost")
        if view["status"] == "paused":
            self.send(client, "resumes", f"{path}/resume")
            return
        consult.replies_shown = consult.replies_asked
        if view["status"] == "needs_input":
            self.decide(client, consult, path, result["pending"])
            return
        assert view["status"] == "answered", view["error"]
        first_told = consult.answers.setdefault(asked, result["answer"])
        self.expect(first_told == result["answer"], consult, "an answer changed")
        self.check_whole(client, consult, asked)
        if asked < len(consult.wanted):
            self.ask(client, consult, asked)
        elif consult.is_doomed:
            consult.is_deleting = True
            self.send(client, "deletes", path, "DELETE")
            left = consult.tag.encode() in stored_bytes(self.database)
            self.expect(not left, consult, "its text outlived its delete")
            consult.is_done = True
        else:
            consult.is_done = True

    def decide(self, client, consult, path, pending):
        self.expect(pending["id"] not in consult.decided, consult, "a decision was lost")
        if consult.notes_sent < 2:
            consult.notes_sent += 1
            text = f"Note {str(consult.notes_sent).translate(LETTERS)} on {consult.tag}."
            self.send(client, "notes", f"{path}/notes", text=text)
            consult.notes.append(text)
        decisions = [{"type": "approve"} for _ in pending["action_requests"]]
        body = {"decisions": decisions, "request_id": pending["id"]}
        self.send(client, "decisions", f"{path}/resume", **body)
        consult.decided.add(pending["id"])

    def check_whole(self, client, consult, asked):
        """Both accounts of a thread that has ended: its trace, and the replay of its events."""
        trace = client.http.get(f"/threads/{consult.thread}/export").json()["trace"]
        events = list(client.follow(consult.thread))

        def entries(kind):
            return [entry for entry in trace if entry["kind"] == kind]

        def told(kind):
            return [event["content"] for event in events if event["type"] == kind]

        questions = [entry["asked"] for entry in entries("question")]
        notes = [entry["text"] for entry in entries("note")]
        calls = [entry["call"]["name"] for entry in entries("result")]
        self.expect(questions == consult.wanted[:asked], consult, f"questions {questions}")
        self.expect(set(notes) >= set(consult.notes), consult, "a note was lost")
        self.expect(calls == [DOSAGE, BOXED], consult, f"calls {calls}")
        self.expect(told("question") == questions, consult, "the replay's questions differ")
        self.expect(told("note") == notes, consult, "the replay's notes differ")
        thoughts = [entry["raw"] for entry in entries("thought")]
        # A round that was cut short before its thought starts again, and is still one round.
        kinds = [event["type"] for event in events if event["type"] not in ("resumed", "note")]
        steps = Counter(kind for kind, _ in itertools.groupby(kinds) if kind == "round_start")
        steps.update(kind for kind in kinds if kind != "round_start")
        self.expect(told("reasoning") == thoughts, consult, "the replay's thoughts differ")
        due = {"round_start": len(thoughts), "tool_call": len(calls), "tool_result": len(calls)}
        for kind, number in due.items():
            self.expect(steps[kind] == number, consult, f"{steps[kind]} {kind} for {number}")
        answers = [*consult.answers.values()]
        self.expect(told("final_answer") == answers, consult, "the replay's answers differ")

    def check_all(self, url):
        client = Client(url)
        for consult in self.consults.values():
            status = client.http.get(f"/threads/{consult.thread}").status_code
            self.expect(status == (404 if consult.is_doomed else 200), consult, f"gives {status}")
            if status == 200:
                self.check_whole(client, consult, len(consult.wanted))
        stored = set(TAG.findall(stored_bytes(self.database).decode("latin-1")))
        for tag, consult in self.consults.items():
            self.expect(consult.is_doomed != (tag in stored), consult, "its text is amiss")
        if left := row_counts(self.database).keys() - {"athena_threads", "athena_archive", "store"}:
            self.faults.add(f"rows are left in {sorted(left)}")
        if "://" not in self.database:
            assert query(self.database, "PRAGMA integrity_check") == [("ok",)]


def serve(settings, pipe):
    with serving(**settings) as server:
        pipe.send(server.url)
        pipe.recv()  # ends with the benchmark, if nothing else does


def run(kills, seed, database):
    trial, chance = Trial(database, seed), random.Random(seed)
    processes = multiprocessing.get_context("forkserver")
    processes.set_forkserver_preload(PRELOADED)
    with ModelServer(trial.model) as model, ThreadPoolExecutor(CLIENTS) as clients:
        settings = {**model.settings("chat"), "database": database}
        for life in range(kills + 1):
            ours, theirs = processes.Pipe()
            server = processes.Process(target=serve, args=(settings, theirs), daemon=True)
            server.start()
            theirs.close()
            url, is_doomed = ours.recv(), life < kills
            trial.progress = threading.Semaphore(0)
            working = [clients.submit(trial.work, url, seat, is_doomed) for seat in range(CLIENTS)]
            if is_doomed:
                for _ in range(chance.randint(1, LONGEST_LIFE)):
                    trial.progress.acquire()
                time.sleep(chance.uniform(0, LAST_SECONDS))
                server.kill()
            for work in working:
                work.result()
            if not is_doomed:
                trial.check_all(url)
                server.kill()
            server.join()
            model.requests.clear()
    return trial


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--database", help="An empty Postgres; by default, a new SQLite file.")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        trial = run(given.kills, given.seed, given.database or f"{folder}/threads.sqlite")

    print(f"kills: {given.kills}; consults: {len(trial.consults)}")
    print("acknowledged:", ", ".join(f"{n} {kind}" for kind, n in trial.acknowledged.items()))
    print(f"lost or repeated: {len(trial.faults)}", *sorted(trial.faults), sep="\n  ")
    sys.exit(bool(trial.faults))


if __name__ == "__main__":
    main()
