"""A process that resumes a thread and is killed at one of its writes to the database."""

import json
import os
import signal
from pathlib import Path

from langgraph.checkpoint.postgres.aio import AsyncPostgresSaver
from langgraph.checkpoint.sqlite.aio import AsyncSqliteSaver

from athena_r1 import AthenaR1
from athena_r1.nodes.story import whole
from athena_r1.tools.toolbox import Toolbox


def run_until_killed(settings, thread_id, log, fatal_moment, question=None):
    """Each write has two moments, before and after. The log gets what ran and what was saved."""
    moments = iter(range(10**6))

    def note(kind, what):
        with Path(log).open("a") as file:
            print(json.dumps([kind, what]), file=file)

    def pass_moment():
        note("moment", moment := next(moments))
        if moment == fatal_moment:
            os.kill(os.getpid(), signal.SIGKILL)

    def mortal(write):
        async def writing(saver, config, written, *more):
            pass_moment()
            done = await write(saver, config, written, *more)
            for what in work_in(written if write.__name__ == "aput_writes" else []):
                note("saved", what)
            pass_moment()
            return done

        return writing

    run = Toolbox.run
    Toolbox.run = lambda box, name, args, context: (
        note("ran", [name, args]),
        run(box, name, args, context),
    )[1]
    for saver in (AsyncSqliteSaver, AsyncPostgresSaver):
        saver.aput, saver.aput_writes = mortal(saver.aput), mortal(saver.aput_writes)
    with AthenaR1(**settings) as agent:
        agent.answer(question, thread_id=thread_id) if question else agent.resume(thread_id)


def work_in(writes):
    for channel, value in writes:
        if channel == "trace" and any(entry["kind"] == "thought" for entry in value):
            trace = whole(dict(writes) | {"arrivals": []})["trace"]
            yield from (entry["reasoning"] for entry in trace if entry["kind"] == "thought")
        if channel == "arrivals":
            calls = (arrival["result"]["call"] for arrival in value or [])
            yield from ([call["name"], call["arguments"]] for call in calls)
