"""Runs of either side against the two stand-ins. Each starts in a process of its own."""

import gzip
import multiprocessing
import shutil
import threading
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from consult_loop import run_loop, timed
from consult_overhead import round_overheads
from consult_script import REHEARSAL, ToolSearchAlone

from athena_r1 import AthenaError, AthenaR1
from support.model_server import MODEL, ModelServer
from support.openfda import OpenFda

_BYTES_A_TURN = 250_000
_GZIP_LEVEL = 6  # the default of the `compression` middleware that openFDA's server uses


@dataclass(frozen=True)
class Run:
    seconds: float
    cpu_seconds: float
    with_start_up: float  # where the run was the first of its process
    requests: int
    megabytes: float
    bodies: list  # what the model was sent


class DistantOpenFda(OpenFda):
    """A reply waits, then takes its turn on one link. Replies are kept, since searching is slow."""

    def __init__(self, records, seconds, megabits):
        super().__init__(records)
        self.seconds = seconds
        self.megabits = megabits
        self.sizes = []
        self._link = threading.Lock()
        self._replies = {}

    def answer(self, request):
        due = time.monotonic() + self.seconds
        asked = request.target, "gzip" in request.headers.get("accept-encoding", "")
        if asked not in self._replies:
            reply = super().answer(request)
            self._replies[asked] = _gzipped(reply) if asked[1] else reply
        reply = self._replies[asked]
        self.sizes.append(len(reply.body))
        time.sleep(max(0, due - time.monotonic()))
        for start in range(0, len(reply.body), _BYTES_A_TURN):
            with self._link:
                time.sleep(min(_BYTES_A_TURN, len(reply.body) - start) * 8e-6 / self.megabits)
            time.sleep(0)  # lets another reply have the link
        return reply


def _gzipped(reply):
    body = gzip.compress(reply.body, _GZIP_LEVEL)
    return replace(reply, body=body, headers=reply.headers | {"Content-Encoding": "gzip"})


@dataclass
class Bench:
    model: ModelServer
    openfda: DistantOpenFda
    template: str
    home: Path
    result_budget: int

    def prepare(self, consult):
        """Build what an installation builds once, and give the tools that each Tool_RAG finds."""
        self.model.script = consult.replies()
        with _process() as process:
            return process.submit(_found_tools, consult.question, self._settings()).result()

    def ours(self, *consults, backend="athena", rehearse=False):
        """One agent makes these consults in turn, the first with no label cached.

        A rehearsal loads the vocabularies and the embedding model, as in a server that is in use.
        """
        shutil.rmtree(self.home / "labels/live", ignore_errors=True)
        with _process() as process:
            if rehearse:
                demo = self._settings() | {"labels": "demo", "rag_model": "lexical"}
                self._run(REHEARSAL, process, _answer, demo)
                self._run(ToolSearchAlone(), process, _answer, self._settings(backend))
            return [self._run(c, process, _answer, self._settings(backend)) for c in consults]

    def loop(self, consult, found_tools):
        with _process() as process:
            places = self.model.url, self.openfda.url
            return self._run(consult, process, run_loop, found_tools, self.template, *places)

    def overheads(self, consult):
        with _process() as process:
            return process.submit(round_overheads, self._settings(), consult).result()

    def _run(self, consult, process, side, *arguments):
        self.model.script = consult.replies()
        self.model.requests.clear()
        self.openfda.sizes.clear()
        started = time.perf_counter()
        seconds = process.submit(side, consult.question, *arguments).result()
        with_start_up = time.perf_counter() - started
        if len(self.model.bodies) != len(consult.replies()):
            raise AthenaError("A run left its script, so the sides cannot be compared.")
        sizes = self.openfda.sizes
        return Run(*seconds, with_start_up, len(sizes), sum(sizes) / 1e6, self.model.bodies)

    def _settings(self, backend="athena"):
        """The defaults, with threads in SQLite as the commands and the server keep them."""
        return {
            "backend": backend,
            "vllm_url" if backend == "athena" else "base_url": self.model.url,
            "model": MODEL,
            "chat_template": self.template,
            "labels": "live",
            "openfda_url": self.openfda.url,
            "result_budget": self.result_budget,
            "home": self.home,
            "database": self.home / "threads.sqlite",
        }


def _process():
    return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))


@cache
def _agent(**settings):
    return AthenaR1(**settings).init()


def _answer(question, settings):
    return timed(_agent(**settings).answer, question)


def _found_tools(question, settings):
    events = _agent(**settings).answer_streaming(question)
    return [event.metadata["tools"] for event in events if event.type == "tools_retrieved"]
