"""A run in the terminal: its steps, notes typed meanwhile, its questions, and Ctrl-C."""

import sys
from contextlib import closing, nullcontext
from functools import partial
from pathlib import Path

from athena_r1.cli.invocation import Invocation, report_failure
from athena_r1.cli.keyboard import Keyboard, at_a_terminal
from athena_r1.cli.output import BAD_INPUT, FAILED, WAITING, Output
from athena_r1.cli.progress import Progress
from athena_r1.cli.reports import ReportOrder
from athena_r1.cli.review import decide, shown_call
from athena_r1.cli.unread import unread_words
from athena_r1.core.blocks import REJECTED, notice, unchecked
from athena_r1.core.errors import (
    AthenaError,
    InputError,
    ModelError,
    StorageError,
    ThreadStateError,
)
from athena_r1.core.markdown import as_markdown
from athena_r1.core.result import AnswerResult, Pending
from athena_r1.service.streams import Start, events, wait

_SUMMARY = ("rounds_used", "elapsed_s", "tools_used", "cancelled", "forced", "status", "thread_id")


class Consultation:
    def __init__(
        self,
        call: Invocation,
        patient: Path | None = None,
        *,
        trace: bool = False,
        evidence: bool = False,
    ) -> None:
        self._patient = patient
        self._call = call
        self._evidence = evidence
        self._thread_id: str | None = None
        # A program that reads JSON answers through `threads resume`, not at a prompt.
        typing = at_a_terminal() and not call.out.as_json
        self._progress = Progress(call.out, trace=trace)
        self._keyboard = Keyboard(self._note, self._progress.show_note) if typing else None

    def hold(self, start: Start, order: ReportOrder | None = None) -> int:
        """See the run through, print its result, and give the exit status."""
        service = self._call.service
        try:
            result = self._follow(start)
            while result.pending and self._keyboard:
                result = self._answer(result.pending, self._keyboard)
        except (KeyboardInterrupt, EOFError):
            if self._thread_id is None:
                raise KeyboardInterrupt from None
            result = wait(service.show(self._thread_id))
        except (ModelError, StorageError) as error:
            status = report_failure(self._call.out, error)
            if self._thread_id:
                self._call.out.suggest(self._call.resume_command(self._thread_id))
            return status
        status = conclude(self._call, result, order, evidence=self._evidence)
        if unread := unread_words(result, self._patient):
            self._call.out.aside(f"\n{unread}")
        return status

    def _follow(self, start: Start) -> AnswerResult:
        notes = self._keyboard.taking_notes(self._call.out) if self._keyboard else nullcontext()
        with closing(self._progress), notes, closing(events(start)) as stream:
            for event in stream:
                if self._thread_id is None and self._keyboard:
                    self._call.out.aside("Type a note and press Enter at any time. Ctrl-C pauses.")
                if self._thread_id is None:
                    self._call.out.aside(f"Thread {event.metadata['thread_id']}", dim=True)
                self._thread_id = event.metadata["thread_id"]
                self._progress.show(event)
        return AnswerResult(**event.metadata["result"])

    def _answer(self, pending: Pending, keyboard: Keyboard) -> AnswerResult:
        assert self._thread_id is not None
        try:
            return self._follow(self._respond(pending, keyboard))
        except ThreadStateError:
            self._call.out.aside("Already decided elsewhere, so your response was not used.")
            return wait(self._call.service.show(self._thread_id))

    def _respond(self, pending: Pending, keyboard: Keyboard) -> Start:
        assert self._thread_id is not None
        out = self._call.out
        resume = partial(
            self._call.service.resume, self._thread_id, request_id=pending["id"], drafts=True
        )
        if pending["question"]:
            out.aside(pending["question"])
            reply = keyboard.prompt("Reply (or Enter if unknown):") or "unknown"
            return resume(reply)
        _show_proposed_answer(out, pending, aside=True)
        if "remark" in pending:
            out.aside(f"{pending['remark']} You wrote: {pending['edit']}")
        decisions = [decide(action, keyboard, out) for action in pending["action_requests"]]
        return resume(decisions=decisions)

    def _note(self, text: str) -> None:
        try:
            if self._thread_id is None:
                raise AthenaError("The run has not started. Type the note again in a moment.")
            wait(self._call.service.note(self._thread_id, text))
            self._call.out.aside("Noted.")
        except AthenaError as error:
            self._call.out.aside(f"Your note was not taken. {error}")


def conclude(
    call: Invocation,
    result: AnswerResult,
    order: ReportOrder | None,
    *,
    evidence: bool = False,
    **extra: str,
) -> int:
    """Print the result, with its report if one is wanted, and give the exit status."""
    status = exit_status(result)
    if order and not status:
        try:
            text = order.fill(call, result)
            extra |= {"report": text} if order.shown else {}
        except AthenaError as error:  # the answer stands without its report
            call.out.aside(f"Error: No report. {error}")
            status = BAD_INPUT if isinstance(error, InputError) else FAILED
            extra |= {"error": f"No report. {error}"}
    print_result(call, result, evidence=evidence, **extra)
    return status


def print_result(
    call: Invocation, result: AnswerResult, *, evidence: bool = False, **extra: str
) -> None:
    """`evidence` adds the passages that the answer does not show, which JSON holds anyway."""
    call.out.aside("")
    if call.out.as_json:
        call.out.document(vars(result) | extra)
    else:
        _print_for_a_reader(call, result, extra.get("report"), evidence=evidence)
    if exit_status(result) == WAITING and result.thread_id:
        call.out.suggest(call.resume_command(result.thread_id) + _flag_for(result.pending))


def _print_for_a_reader(
    call: Invocation, result: AnswerResult, report: str | None, *, evidence: bool
) -> None:
    out = call.out
    out.blocks(result.blocks, result.answer)
    if evidence and result.thread_id:
        from athena_r1.service.viewing import further

        rest = [notice("The rest of the evidence"), *wait(further(call.service, result.thread_id))]
        out.blocks(rest, as_markdown(rest))
    paragraphs = [report.rstrip()] if report else []
    if result.pending and result.pending["kind"] == "review":
        _show_proposed_answer(out, result.pending, aside=False)
        paragraphs += filter(None, map(shown_call, result.pending["action_requests"]))
    tools = len(result.tools_used) if sys.stdout.isatty() else ", ".join(result.tools_used)
    summary = vars(result) | {"tools_used": tools or "none"}
    if result.rejected and sys.stdout.isatty():  # a program reads the status as it always has
        summary["status"] = REJECTED
    paragraphs.append("\n".join(f"{name} = {summary[name]}" for name in _SUMMARY))
    out.line(None, "\n\n".join(paragraphs))


def _show_proposed_answer(out: Output, pending: Pending, *, aside: bool) -> None:
    for action in pending["action_requests"]:
        if action["name"] == "final_answer":
            blocks = [
                notice("Proposed answer"),
                *pending.get("blocks", [unchecked(action["description"])]),
            ]
            out.blocks(blocks, as_markdown(blocks), aside=aside)


def exit_status(result: AnswerResult) -> int:
    return {"failed": FAILED, "paused": WAITING, "needs_input": WAITING}.get(result.status, 0)


def _flag_for(pending: Pending | None) -> str:
    if pending is None:
        return ""
    request = f" --request-id {pending['id']}"
    if pending["kind"] == "question":
        return f" --reply TEXT{request}"
    approvals = ", ".join('{"type": "approve"}' for _ in pending["action_requests"])
    return f" --decisions '[{approvals}]'{request}"
