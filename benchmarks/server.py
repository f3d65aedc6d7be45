"""What the server costs, and how it shares its cores. Each figure is printed beside its target.

python benchmarks/server.py cost|beside|cores [--labels FILE] [--seed 0] [--database URL]
python benchmarks/server.py many [--consults 100] [--waves 5] [--reply-seconds 10] [--database URL]

The first three run `athena-r1 serve` as it comes, with `quotes` on real labels. Drugs are drawn by
seed, and no two reviews have the same patient. The exit status is 1 if a target is missed.
"""

import argparse
import os
import statistics
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from random import Random

import psutil

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

import server_many
from consult_script import COMMON_DRUGS

from athena_r1 import AthenaR1
from athena_r1.core.settings import Settings
from support.server import Client, server_process
from support.workers import client_of, workers_of

LABELS = Path(__file__).parents[2] / "shared/data/labels/drug-label-sample.json.zip"
DRUGS_A_REVIEW = 8
AT_ONCE = 20
TIMED = 8


class Questions:
    def __init__(self, seed):
        self._draw = Random(seed)
        self._drugs = self._draw.sample(COMMON_DRUGS, DRUGS_A_REVIEW)
        self._numbers = count()

    def review(self):
        drugs, number = self._draw.sample(self._drugs, DRUGS_A_REVIEW), next(self._numbers)
        return (
            f"A {50 + number % 41}-year-old woman with an eGFR of {25 + number % 53} takes "
            f"{', '.join(drugs[:-1])} and {drugs[-1]}. Review her medicines."
        )

    def short(self):
        return f"Can {self._drugs[0]} be started at an eGFR of {25 + next(self._numbers) % 53}?"


class Bench:
    def __init__(self, options, folder):
        self.questions = Questions(options.seed)
        self._options, self._folder, self._files = options, folder, count()
        self._settings = {"labels": options.labels, "rag_model": Settings().rag_model}

    def agent(self):
        return AthenaR1(**self._settings)

    @contextmanager
    def server(self, workers=""):
        """Each worker has read the labels, as in a server that is in use."""
        database = self._options.database or Path(self._folder, f"{next(self._files)}.sqlite")
        variables = {"ATHENA_WORKERS": str(workers)}
        with server_process(variables=variables, database=database, **self._settings) as one:
            one.http.get("/health")  # once one worker answers, all have been started
            one.workers = workers_of(one) or [psutil.Process(one.process.pid)]
            for worker in one.workers:
                for question in (self.questions.review(), self.questions.short()):
                    consult(client_of(worker, one), question)
            yield one


def consult(client, question):
    """Its seconds, as the page makes it: ask, follow the events, fetch the result."""
    started = time.perf_counter()
    thread = client.finish(client.start(question))
    assert thread["status"] in {"answered", "insufficient_evidence"}, thread["error"]
    return time.perf_counter() - started


def verdict(title, figure, target, is_met):
    print(f"{title:<44}{figure:>8.2f}   {target}: {'met' if is_met else 'MISSED'}", flush=True)
    return is_met


def at_most(title, figure, limit):
    return verdict(title, figure, f"at most {limit:g}", figure <= limit)


def cost(bench):
    """The two sides take turns, so that a busy moment falls on both."""
    in_python, served = [], []
    with bench.agent() as agent, bench.server() as server:
        agent.answer(bench.questions.review())
        for _ in range(TIMED):
            question, before = bench.questions.review(), time.process_time()
            agent.answer(question)
            in_python.append(time.process_time() - before)
            before = _cpu_seconds(server)
            consult(server, question)
            served.append(_cpu_seconds(server) - before)
    python, ours = statistics.mean(in_python), statistics.mean(served)
    print(f"CPU of a review: {python:.2f} s in Python, {ours:.2f} s on the server")
    return [at_most("CPU of a review, server / Python", ours / python, 2)]


def _cpu_seconds(server):
    processes = {psutil.Process(server.process.pid), *server.workers}
    return sum(sum(process.cpu_times()[:2]) for process in processes)


def beside(bench):
    """Each reviewer asks again as soon as it has its answer, and they all begin at once."""
    stop = threading.Event()
    with bench.server() as server, ThreadPoolExecutor(AT_ONCE) as pool:

        def keep_reviewing(client):
            while not stop.is_set():
                consult(client, bench.questions.review())

        alone = statistics.median(consult(server, bench.questions.short()) for _ in range(TIMED))
        clients = [Client(server.url) for _ in range(AT_ONCE)]
        reviewers = [pool.submit(keep_reviewing, client) for client in clients]
        try:
            loaded = [consult(server, bench.questions.short()) for _ in range(TIMED)]
        finally:
            stop.set()
        for reviewer in reviewers:
            reviewer.result()
    print(f"A short question, with {len(server.workers)} workers: {alone:.2f} s alone;", end=" ")
    print(f"beside {AT_ONCE} reviews,", *(f"{seconds:.2f}" for seconds in loaded))
    return [
        at_most("Beside the reviews / alone, median", statistics.median(loaded) / alone, 5),
        at_most("Beside the reviews / alone, worst", max(loaded) / alone, 5),
    ]


def cores(bench):
    """One worker is held to one core, where the system allows that."""
    rates = []
    for workers in (1, 2):
        with bench.server(workers) as server, ThreadPoolExecutor(AT_ONCE) as pool:
            if workers == 1 and sys.platform == "linux":
                _hold_to_one_core(*server.workers)
            questions = [bench.questions.review() for _ in range(3 * AT_ONCE)]
            started, used = time.perf_counter(), _cpu_seconds(server)
            list(pool.map(lambda question: consult(server, question), questions))
            seconds, used = time.perf_counter() - started, _cpu_seconds(server) - used
        rates.append(60 * len(questions) / seconds)
        print(f"Workers: {workers}. {rates[-1]:.0f} reviews a minute on {used / seconds:.2f} cores")
    ratio = rates[1] / rates[0]
    return [verdict("Reviews on two cores / on one", ratio, "at least 1.6", ratio >= 1.6)]


def _hold_to_one_core(process):
    core = process.cpu_affinity()[:1]
    for thread in process.threads():
        os.sched_setaffinity(thread.id, core)


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("what", choices=["cost", "beside", "cores", "many"])
    parser.add_argument("--labels", default=str(LABELS))
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--database", help="A scratch Postgres; by default, a new SQLite file.")
    parser.add_argument("--consults", type=int, default=100)
    parser.add_argument("--waves", type=int, default=5)
    parser.add_argument("--reply-seconds", type=float, default=10)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        if options.what == "many":
            return server_many.report(options, options.database or Path(folder, "threads.sqlite"))
        measure = {"cost": cost, "beside": beside, "cores": cores}[options.what]
        return all(measure(Bench(options, folder)))


if __name__ == "__main__":
    sys.exit(0 if main() else 1)
