"""`ask --batch`: a consult for each row of a file, such as a ward's list."""

from contextlib import closing
from pathlib import Path
from typing import Any

from athena_r1.cli.consultation import conclude
from athena_r1.cli.invocation import Invocation, report_failure
from athena_r1.cli.progress import Progress
from athena_r1.cli.reports import ReportOrder
from athena_r1.core.configuration import validated
from athena_r1.core.errors import AthenaError
from athena_r1.core.events import RoundEvent
from athena_r1.core.options import RunOptions
from athena_r1.core.result import AnswerResult
from athena_r1.core.rows import Row, read_rows
from athena_r1.core.unread import unread_in
from athena_r1.service.streams import Start, wait

_COLUMNS = ("question", "patient")


def ask_each(
    call: Invocation,
    path: Path,
    options: dict[str, Any],
    order: ReportOrder | None,
    *,
    trace: bool,
    evidence: bool,
) -> int:
    """A row that fails is reported in its place, and the others still run."""
    validated(RunOptions, options)
    rows = read_rows(path, ["question"], optional=["patient"])
    call.service.open()
    # A patient's medicines in a column of their own must not seem to have been reviewed.
    filled = (name for row in rows for name in row.values if row.text(name))
    if others := [name or "(no name)" for name in dict.fromkeys(filled) if name not in _COLUMNS]:
        call.out.aside(f"Only `question` and `patient` are read, and not: {', '.join(others)}.")
    statuses = []
    for number, row in enumerate(rows, 1):
        given, asked, patient = row.values["question"], row.text("question"), _patient_in(row)
        question = asked if isinstance(given, str) else given
        heading = f"[{number}/{len(rows)}, {row.place}] {asked[:200]}"
        if call.out.as_json:
            call.out.aside(heading)
        else:
            call.out.line(None, "\n" * (number > 1) + heading)
        try:
            result = _answer(
                call, call.service.ask(question or "", options, patient=patient), trace
            )
        except AthenaError as error:
            statuses.append(report_failure(call.out, error, question=asked))
            continue
        statuses.append(conclude(call, result, order, evidence=evidence, question=asked))
        if isinstance(patient, str) and (
            unread := unread_in(result.understood, patient, "this row")
        ):
            call.out.aside(f"\n{unread}")
    return min(filter(None, statuses), default=0)


def _patient_in(row: Row) -> Any:
    """A cell is the patient's own text or data, and is never opened as a file."""
    given = row.values.get("patient")
    return (given if isinstance(given, dict | list) else row.text("patient")) or None


def _answer(call: Invocation, start: Start, trace: bool) -> AnswerResult:
    running: set[str] = set()
    progress = Progress(call.out, trace=trace)

    async def follow(event: RoundEvent) -> None:
        running.add(event.metadata["thread_id"])
        progress.show(event)

    try:
        with closing(progress):
            return wait(start(follow))
    except KeyboardInterrupt:
        if running:
            call.out.suggest(call.resume_command(running.pop()))
        raise
