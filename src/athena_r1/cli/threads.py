"""`threads`: the stored consults."""

import json
import sys
from pathlib import Path
from typing import Annotated

import typer

from athena_r1.cli.invocation import AllEvidence, Invocation, Trace, command, group, parse_json
from athena_r1.cli.reports import ReportOrder

app = group("threads", "List, steer, resume, fork, export and delete stored consults.")

ThreadId = Annotated[str, typer.Argument(metavar="ID")]

_PAGE = 50
_MOST = 10**9


@command(app, "list")
def list_threads(
    call: Invocation,
    search: Annotated[str, typer.Option(help="Words that begin words of the questions.")] = "",
    limit: Annotated[int | None, typer.Option(min=1, max=_MOST, help="Threads on a page.")] = None,
    before: Annotated[str, typer.Option(help="Go on after this cursor.")] = "",
) -> None:
    """List the threads, newest first: 50 at a time on a terminal, and all for a program."""
    limit = limit or (_PAGE if sys.stdout.isatty() and not call.out.as_json else _MOST)
    threads = call.service.threads(search=search, before=before, limit=limit + 1).result()
    for thread in threads[:limit]:
        title = " ".join(thread["title"].split())[:50]
        when = thread["updated_at"][:16].replace("T", " ")
        status = "rejected" if thread["rejected"] else thread["status"]
        call.out.line(thread, f"{thread['thread_id']}  {when} UTC  {status:21}  {title}")
    if len(threads) > limit:
        call.out.aside(f"There are more. Add --before {threads[limit - 1]['cursor']}")
    if not threads:
        call.out.aside(
            f"There are no {'such ' if search or before else ''}threads in this database."
        )


@command(app)
def show(call: Invocation, thread_id: ThreadId, evidence: AllEvidence = False) -> None:
    """Show a thread's result, or what it is waiting for."""
    from athena_r1.cli.consultation import print_result

    print_result(call, call.service.show(thread_id).result(), evidence=evidence)


@command(app)
def note(call: Invocation, thread_id: ThreadId, text: list[str]) -> None:
    """Tell every agent of an unfinished thread something, before its next thought."""
    call.service.note(thread_id, " ".join(text)).result()
    call.out.line({"thread_id": thread_id, "noted": True}, "Noted.")


@command(app)
def pause(call: Invocation, thread_id: ThreadId) -> None:
    """Stop a running thread once the calls under way have returned."""
    call.service.pause(thread_id).result()
    call.out.line({"thread_id": thread_id, "pausing": True}, "It stops before its next thought.")
    call.out.suggest(call.resume_command(thread_id))


@command(app)
def resume(
    call: Invocation,
    thread_id: ThreadId,
    reply: Annotated[str | None, typer.Option(help="The answer to the agent's question.")] = None,
    decisions: Annotated[
        str | None, typer.Option(help='A review, as JSON: [{"type": "approve"}, …].')
    ] = None,
    request_id: Annotated[
        str | None, typer.Option(help="What this answers. If that was decided already, it fails.")
    ] = None,
    trace: Trace = False,
) -> int:
    """Go on with a thread that paused, failed, crashed or is waiting for you."""
    from athena_r1.cli.consultation import Consultation

    parsed = None if decisions is None else parse_json(decisions, "--decisions")
    return Consultation(call, trace=trace).hold(
        call.service.resume(thread_id, reply, parsed, request_id=request_id, drafts=True)
    )


@command(app)
def fork(
    call: Invocation,
    thread_id: ThreadId,
    round: Annotated[int, typer.Option(help="How many rounds the new thread shares with this.")],
    note: Annotated[str | None, typer.Option(help="What is different.")] = None,
    trace: Trace = False,
) -> int:
    """Answer again from an earlier round, on a new thread. The original stays as it is."""
    from athena_r1.cli.consultation import Consultation

    return Consultation(call, trace=trace).hold(
        call.service.fork(thread_id, round, note, drafts=True)
    )


@command(app)
def compare(call: Invocation, first: str, second: str) -> None:
    """Show how the answers of two threads differ, such as a fork and its original."""
    from difflib import ndiff

    before, after = (call.service.show(id).result().answer.splitlines() for id in (first, second))
    lines = [line for line in ndiff(before, after, charjunk=None) if not line.startswith("?")]
    only = {mark: [line[2:] for line in lines if line[0] == mark and line[2:]] for mark in "-+"}
    call.out.line(
        {"only_in_first": only["-"], "only_in_second": only["+"]},
        "\n".join([f"- only in {first}", f"+ only in {second}", "", *lines]),
    )


@command(app)
def report(
    call: Invocation,
    thread_id: ThreadId,
    out: Annotated[Path | None, typer.Option(help="Write to this .html or .md file.")] = None,
) -> None:
    """Write up a thread's answer: recommendation, key evidence, reasoning and caveats."""
    text = ReportOrder(out is None, out).fill(call, call.service.show(thread_id).result())
    if out is None or call.out.as_json:
        call.out.line({"thread_id": thread_id, "report": text}, text)


@command(app)
def export(
    call: Invocation,
    thread_id: ThreadId,
    out: Annotated[Path | None, typer.Option(help="Write to this file, not the screen.")] = None,
) -> None:
    """Write a thread's consult record, as JSON."""
    from athena_r1.core.files import write_private

    record = call.service.export(thread_id).result()
    if out is None:
        call.out.document(record)
    else:
        write_private(out, json.dumps(record, indent=2))
        call.out.line({"thread_id": thread_id, "path": str(out)}, f"Wrote {out}.")


@command(app)
def delete(call: Invocation, thread_id: ThreadId) -> None:
    """Delete a thread for good. Its forks are threads of their own, and stay."""
    call.service.delete(thread_id).result()
    call.out.line({"thread_id": thread_id, "deleted": True}, "Deleted.")
