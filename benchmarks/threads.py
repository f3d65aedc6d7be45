"""What threads cost to store, to resume, and to list, open and delete when there are many.

python benchmarks/threads.py [sizes] [many] [rounds] [--labels local] [--postgres URL]

With --postgres, scratch databases are made on that server. `sizes` and `many` want real labels.
"""

import argparse
import sqlite3
import statistics
import sys
import tempfile
import time
import uuid
from contextlib import ExitStack, closing, contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path
from unittest.mock import patch

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from athena_r1.core.records import plain_evidence, tool_result
from athena_r1.graph.records import stamp
from athena_r1.tools.toolbox import Toolbox
from support.consults import DOSAGE, QUESTION, by_agent, delegations, follow, once, scripted
from support.databases import connect, query
from support.model_server import answer, calls
from support.server import server_process

CALLS_A_ROUND = 3
SLOW_TOOL_SECONDS = 2
PATIENT = "78-year-old woman, eGFR 28, atrial fibrillation, heart failure. Takes {}."
# No drug comes twice, so each consult brings its own passages.
REVIEWS = [
    "metformin valsartan simvastatin dabigatran digoxin sertraline ibuprofen pantoprazole",
    "apixaban atorvastatin metoprolol furosemide gabapentin esomeprazole oxycodone losartan",
    "rivaroxaban diltiazem fluoxetine celecoxib empagliflozin quetiapine colchicine clopidogrel",
]
SIMPLE = ["spironolactone", "allopurinol", "sitagliptin", "ciprofloxacin", "pregabalin"]
MOST_BYTES = {"simple consult": 100_000, "eight-drug review": 300_000}
SAMPLES = 30


def stand_in(seconds):
    def run(toolbox, name, arguments, context):
        time.sleep(seconds)
        text = f"{arguments} " * 60
        return tool_result("ok", text, evidence=[plain_evidence("benchmark", name, text)])

    return patch.object(Toolbox, "run", run)


def lookups(round):
    return calls(*((DOSAGE, {"drug_name": f"drug {round}.{n}"}) for n in range(CALLS_A_ROUND)))


def long_run(rounds):
    """Seconds and bytes a round, and the seconds that resuming after the last round takes."""
    script = [*map(lookups, range(rounds)), answer("Done.")]
    with tempfile.TemporaryDirectory() as folder, stand_in(0):
        database = Path(folder) / "threads.sqlite"
        with scripted(script, "athena", database=database, max_round=rounds + 1) as (agent, _):
            started = time.perf_counter()
            _, paused = follow(
                agent.answer_streaming(QUESTION, verify=False),
                once("reasoning", agent.pause, round=rounds),
            )
            running = time.perf_counter() - started
            agent.close()
            with closing(sqlite3.connect(database)) as connection:
                connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")
            stored = database.stat().st_size
            started = time.perf_counter()
            assert agent.resume(paused.thread_id).rounds_used == rounds + 1
            return running / rounds, stored / rounds, time.perf_counter() - started


def with_children(count):
    main = [calls(*delegations(*(f"drug{n}" for n in range(count)))), answer("Done.")]
    with tempfile.TemporaryDirectory() as folder, stand_in(SLOW_TOOL_SECONDS):
        settings = {"database": Path(folder) / "threads.sqlite", "max_agent_level": 1}
        with scripted(by_agent(main), "athena", **settings) as (agent, _):
            return statistics.median(
                agent.answer(QUESTION, call_agent=True, verify=False).elapsed_s for _ in range(3)
            )


@contextmanager
def scratch(postgres):
    if not postgres:
        with tempfile.TemporaryDirectory() as folder:
            yield f"{folder}/threads.sqlite"
        return
    name = f"benchmark_{uuid.uuid4().hex}"
    query(postgres, f"CREATE DATABASE {name}")
    try:
        yield f"{postgres.rpartition('/')[0]}/{name}"
    finally:
        query(postgres, f"DROP DATABASE {name} WITH (FORCE)")


def size_of(database):
    """SQLite's file with its log, or Postgres's tables with their indexes."""
    if "://" not in database:
        paths = (Path(database), Path(f"{database}-wal"))
        return sum(path.stat().st_size for path in paths if path.exists())
    sql = "SELECT sum(pg_total_relation_size(relid)) FROM pg_stat_user_tables"
    return int(query(database, sql)[0][0])


def consult(server, question, **body):
    view = server.finish(server.start(question, **body))
    assert view["status"] == "answered", view["result"]["answer"]
    return view["thread_id"]


def dose_of(drug):
    return f"What is the dose of {drug} for a 70-year-old with an eGFR of 35?"


def sizes(given):
    consults = {
        "simple consult": [(dose_of(drug), None) for drug in SIMPLE],
        "eight-drug review": [
            ("Review the regimen.", PATIENT.format(", ".join(one.split()))) for one in REVIEWS
        ],
    }
    is_met = True
    with (
        scratch(given.postgres) as database,
        server_process(database=database, labels=given.labels) as server,
    ):
        consult(server, dose_of("amlodipine"))  # Postgres keeps the room that a run has used
        for kind, cases in consults.items():
            growth = []
            for question, patient in cases:
                before = size_of(database)
                consult(server, question, patient=patient)
                growth.append(size_of(database) - before)
            print(f"{kind}, KB:", *(size // 1000 for size in growth))
            is_met &= statistics.mean(growth) <= MOST_BYTES[kind]
    return is_met


def clone(database, thread_id, count):
    """Copies of an ended thread, a minute apart."""
    copied = {
        "athena_threads": "id, owner, at, forked_from, ended, padding, words, "
        f"replace(record, '{thread_id}', id)",
        "athena_archive": "id, checkpoint_id, last_event, body",
        "athena_citations": "id, passage",
    }
    ids, now = [uuid.uuid4().hex[:12] for _ in range(count)], datetime.now(UTC)
    rows = (f"('{id}', '{stamp(now - timedelta(minutes=n))}')" for n, id in enumerate(ids))
    with connect(database) as connection:
        connection.execute("CREATE TEMPORARY TABLE clones (id TEXT, at TEXT)")
        connection.execute(f"INSERT INTO clones VALUES {', '.join(rows)}")
        for table, columns in copied.items():
            connection.execute(
                f"INSERT INTO {table} SELECT {columns} FROM clones "
                f"JOIN {table} ON thread_id = '{thread_id}'"
            )
        connection.execute(
            "VACUUM ANALYZE" if "://" in database else "PRAGMA wal_checkpoint(TRUNCATE)"
        )
    return ids


def many(given):
    """The two servers take turns, so that a busy moment falls on both."""
    requests = {
        "list": ("GET", "/threads?limit=100"),
        "open": ("GET", "/threads/{}"),
        "replay": ("GET", "/threads/{}/events"),
        "search that finds nothing": ("GET", "/threads?limit=100&q=zyzzyva"),
        "delete": ("DELETE", "/threads/{}"),
    }
    with ExitStack() as stack:
        stocked = {}
        for count in (200, given.threads):
            database = stack.enter_context(scratch(given.postgres))
            server = stack.enter_context(server_process(database=database, labels=given.labels))
            ids = clone(database, consult(server, dose_of("metformin")), count - 1)
            stocked[count] = server, ids[:: len(ids) // SAMPLES]
        ratios = {}
        for name, (verb, path) in requests.items():
            seconds = {count: [] for count in stocked}
            for sample in range(SAMPLES):
                for count, (server, ids) in stocked.items():
                    started = time.perf_counter()
                    server.http.request(verb, path.format(ids[sample])).raise_for_status()
                    seconds[count].append(time.perf_counter() - started)
            few, most = map(statistics.median, seconds.values())
            ratios[name] = most / few
            print(
                f"{name}: {few * 1000:.1f} ms at 200, {most * 1000:.1f} ms at {given.threads:,}: "
                f"{most / few:.2f} times"
            )
    return all(ratios[name] < 2 for name in ("list", "open", "delete"))


def long_runs(given):
    long_run(3)  # imports
    short, long = long_run(40), long_run(400)
    for rounds, (seconds, stored, resuming) in {40: short, 400: long}.items():
        print(
            f"{rounds} rounds: {seconds * 1000:.0f} ms and {stored / 1000:.1f} KB a round; "
            f"resumed in {resuming:.2f} s"
        )
    ratios = long[0] / short[0], long[1] / short[1]
    print("400 against 40: time {:.2f}, bytes {:.2f}".format(*ratios))
    one, four = with_children(1), with_children(4)
    print(f"One child {one:.2f} s, four {four:.2f} s: {four / one:.2f} times")
    return max(ratios) <= 1.5 and four / one <= 1.3


def main():
    parts = {"sizes": sizes, "many": many, "rounds": long_runs}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help="By default, all three.")
    parser.add_argument("--labels", default="local")
    parser.add_argument("--postgres")
    parser.add_argument("--threads", type=int, default=20_000)
    given = parser.parse_args()
    met = [parts[name](given) for name in given.parts or parts]
    sys.exit(not all(met))


if __name__ == "__main__":
    main()
