"""Check the draft against its sources and the drugs against the patient, then give the answer."""

from collections.abc import Coroutine, Sequence
from contextlib import suppress
from typing import Any, Literal

from langgraph.runtime import Runtime
from langgraph.types import Command

from athena_r1.core.blocking import off_loop
from athena_r1.core.errors import ModelError
from athena_r1.core.ledger import results_in
from athena_r1.core.options import OutOfTimeError, RunOptions
from athena_r1.core.records import ToolCall
from athena_r1.core.trace import NoticeEntry, ResultEntry
from athena_r1.evidence.claims import Checked
from athena_r1.nodes import budget
from athena_r1.nodes.composing import compose_answer, is_quoted
from athena_r1.nodes.edits import is_edited
from athena_r1.nodes.missing import fact_to_ask_for
from athena_r1.nodes.outcome import result_of
from athena_r1.nodes.own_support import LABELS_CALL, labels_on_own_support
from athena_r1.nodes.results import not_run
from athena_r1.nodes.runtime import announce, options_of, thread_of
from athena_r1.nodes.safety_net import (
    DOCUMENTS_CALL,
    REVIEW_CALL,
    documents_by_code,
    review_by_code,
)
from athena_r1.nodes.state import Draft, State
from athena_r1.nodes.story import answer_message
from athena_r1.nodes.workbench import Workbench

Next = Literal["think", "consult", "__end__"]


async def verify(state: State, runtime: Runtime[RunOptions], *, bench: Workbench) -> Command[Next]:
    options, draft = options_of(runtime), state["draft"]
    assert draft is not None
    if is_edited(state):
        return Command(update={"draft": None}, goto="think")
    added = await _looked_up(state, draft, options, bench)
    if any(result["status"] == "unavailable" for result in added) and options.out_of_time:
        state = {**state, "stop": "time"}
    may_go_on = not (draft.get("reviewed") or budget.reason_to_stop(state, options))

    trace = [*state["trace"], *added]
    missing = options.interactive and await fact_to_ask_for(trace, state["asked"], runtime)
    if missing and may_go_on:
        return Command(update={"draft": None, "to_ask": missing}, goto="consult")

    answer = await off_loop(compose_answer, state, draft, added, bench, check=options.verify)
    if may_go_on and not state["revised"] and (objection := answer.objection):
        announce(runtime, state["agent"], "sent_back", objection)
        notice = NoticeEntry(kind="notice", text=objection)
        return Command(update={"trace": [notice], "draft": None, "revised": True}, goto="think")
    if answer.doubtful and await _judged(answer.doubtful, options, bench):
        answer = await off_loop(compose_answer, state, draft, added, bench, check=options.verify)
    if options.review and not draft.get("reviewed"):
        draft = {**draft, "preview": answer.text, "preview_blocks": answer.blocks}
        return Command(update={"draft": draft}, goto="consult")

    result = result_of(state, answer, bench.settings.backend, thread_of(runtime))
    message = answer_message(state, answer.text)
    update = {"messages": [message], "result": vars(result), "grounds": answer.grounds}
    return Command(update={**update, "draft": None}, goto="__end__")


async def _judged(doubtful: Sequence[Checked], options: RunOptions, bench: Workbench) -> bool:
    """Whatever the model has no time for, or fails on, stays as code left it."""
    if options.out_of_time or (reasoner := await bench.judging_reasoner()) is None:
        return False
    with suppress(OutOfTimeError, ModelError):
        await options.in_time(bench.judge.ask(doubtful, reasoner))
    return True


async def _looked_up(
    state: State, draft: Draft, options: RunOptions, bench: Workbench
) -> list[ResultEntry]:
    """What code reads by itself, whichever calls were made."""
    is_checked = options.verify and not is_quoted(draft, bench)  # `quotes` makes its own review
    added: list[ResultEntry] = []
    if is_checked:
        added += await _in_time(REVIEW_CALL, review_by_code(state, draft, bench), options)
    if bench.settings.documents:
        searching = off_loop(documents_by_code, state, draft, bench)
        added += await _in_time(DOCUMENTS_CALL, searching, options)
    if is_checked and (bench.settings.documents or _has_own_evidence(state)):
        trace = [*state["trace"], *added]
        searching = off_loop(labels_on_own_support, trace, draft["text"], bench.labels())
        added = [*await _in_time(LABELS_CALL, searching, options), *added]
    return added


def _has_own_evidence(state: State) -> bool:
    return any("own" in item for one in results_in(state["trace"]) for item in one["evidence"])


async def _in_time(
    call: ToolCall, work: Coroutine[Any, Any, list[ResultEntry]], options: RunOptions
) -> list[ResultEntry]:
    try:
        return await options.in_time(work)
    except OutOfTimeError:
        return [not_run(call, "the run's time was up")]
