"""Wait for the clinician: for a missing fact, or for a review of calls or of the answer.

LangGraph runs this node again from its top on resuming, so it only reads until it has a response.
"""

from collections.abc import Callable
from typing import Any, Literal, TypeVar

from langgraph.runtime import Runtime
from langgraph.types import Command, interrupt

from athena_r1.core.blocking import off_loop
from athena_r1.core.blocks import REJECTED
from athena_r1.core.errors import InputError
from athena_r1.core.ledger import latest_turn
from athena_r1.core.options import RunOptions
from athena_r1.core.records import Gap, MissingFact, ToolCall, tool_result
from athena_r1.core.trace import ASK_CLINICIAN, TOOL_RAG, Entry, NoteEntry, NoticeEntry
from athena_r1.evidence.case import patient_to_check
from athena_r1.evidence.missing_facts import as_answer_to, fact_asked_in
from athena_r1.evidence.patient.corrections import facts_in
from athena_r1.nodes import requests
from athena_r1.nodes.dispatch import open_calls
from athena_r1.nodes.inbox import check_mail
from athena_r1.nodes.missing import fact_to_ask_for, was_given
from athena_r1.nodes.requests import Action, Edit, Reject, Request
from athena_r1.nodes.results import describe, rejected, result_entry
from athena_r1.nodes.runtime import announce, options_of
from athena_r1.nodes.state import Arrival, Draft, State, no_answer

T = TypeVar("T")
Next = Literal["think", "consult", "dispatch", "finish"]

_NO_ANSWER = "You rejected the answer in review, so none is given."


async def consult(state: State, runtime: Runtime[RunOptions]) -> Command[Next]:
    if draft := state["draft"]:
        return await _review_answer(state, draft, runtime)
    if missing := state["to_ask"]:
        return await _ask_for_fact(state, missing, runtime)
    asking = [call for call in open_calls(state) if call["name"] == ASK_CLINICIAN]
    if asking and options_of(runtime).interactive and state["agent"]["level"] == 0:
        return await _pass_on_question(state, asking[0], runtime)
    return _review_calls(state)


async def _ask_for_fact(
    state: State, missing: MissingFact, runtime: Runtime[RunOptions]
) -> Command[Next]:
    reply = _wait(requests.question_request(missing["question"]), requests.read_reply)
    fact = missing["fact"]
    notes = await _notes_with(as_answer_to(fact, reply), state, runtime)
    trace, asked = [*state["trace"], *notes], [*state["asked"], fact]
    another = await fact_to_ask_for(trace, asked, runtime)
    # Only once, so that a client that always gives one reply is not asked for ever.
    is_settled = fact in state["asked"] or requests.is_unknown(reply)
    if not (is_settled or await off_loop(was_given, fact, trace, len(state["trace"]))):
        again = f'That reply did not give the {fact}. {missing["question"]} Or reply "unknown".'
        another = {**missing, "question": again}
    return Command(
        update={"trace": notes, "asked": asked, "to_ask": another},
        goto="consult" if another else "think",
    )


async def _pass_on_question(
    state: State, call: ToolCall, runtime: Runtime[RunOptions]
) -> Command[Next]:
    question = str(call["arguments"].get("question") or "").strip()
    afterword = state["afterword"]
    if question:
        reply = _wait(requests.question_request(question), requests.read_reply)
        result = tool_result("ok", "The clinician's reply follows as a note.")
        answer = as_answer_to(fact_asked_in(question), reply)
        afterword = [*afterword, *await _notes_with(answer, state, runtime)]
    else:
        result = tool_result("bad_arguments", f"{ASK_CLINICIAN} needs a `question`.")
    return Command(
        update={"arrivals": [Arrival(result=result_entry(call, result))], "afterword": afterword},
        goto="consult" if options_of(runtime).review else "dispatch",
    )


def _review_calls(state: State) -> Command[Next]:
    # Tool_RAG only searches the catalogue on this machine, so there is nothing to approve.
    waiting = [call for call in open_calls(state) if call["name"] != TOOL_RAG]
    if not waiting:
        return Command(goto="dispatch")
    actions = [Action(name=call["name"], args=call["arguments"]) for call in waiting]
    request = requests.review_request(actions, f"Agent {state['agent']['id']} wants to call this.")
    decisions = _wait(request, requests.read_decisions)

    edited: dict[str, ToolCall] = {}
    refused: list[Arrival] = []
    afterword: list[Entry] = [*state["afterword"]]
    for call, decision in zip(waiting, decisions, strict=True):
        if isinstance(decision, Reject):
            refused.append(Arrival(result=rejected(call)))
            if decision.message:
                text = f"The clinician rejected {describe(call)}: {decision.message}"
                afterword.append(NoticeEntry(kind="notice", text=text))
        elif isinstance(decision, Edit):
            action = decision.edited_action
            edited[call["id"]] = ToolCall(id=call["id"], name=action.name, arguments=action.args)
            text = f"The clinician changed {describe(call)} to {describe(edited[call['id']])}."
            afterword.append(NoticeEntry(kind="notice", text=text))
    calls = [edited.get(call["id"], call) for call in state["calls"]]
    return Command(
        update={"calls": calls, "arrivals": refused, "afterword": afterword}, goto="dispatch"
    )


async def _review_answer(state: State, draft: Draft, runtime: Runtime[RunOptions]) -> Command[Next]:
    notices = (entry for entry in latest_turn(state["trace"]) if entry["kind"] == "notice")
    edits = [notice["edit"] for notice in notices if "edit" in notice]
    request = requests.answer_request(draft["text"], draft["preview"], next(reversed(edits), None))
    (decision,) = _wait(request, requests.read_decisions)
    told: list[Entry] = []
    if isinstance(decision, Reject) and decision.message:
        notes = await _notes_with(decision.message, state, runtime)
        return Command(update={"trace": notes, "draft": None}, goto="think")
    if isinstance(decision, Reject):
        gap = Gap(what=_NO_ANSWER, why="not_checked", rejected="the proposed answer")
        draft = {**no_answer(f"{REJECTED}. {_NO_ANSWER}"), "gaps": [gap]}
    elif isinstance(decision, Edit):
        text = str(decision.edited_action.args["answer"])
        draft = {**draft, "text": text, "blocks": [], "edited": True, "by_code": False}
        # A note may yet send this draft back, and the clinician's wording must outlive it.
        words = f"The clinician rewrote your answer: {text}"
        told = [NoticeEntry(kind="notice", text=words, edit=text)]
    return Command(update={"trace": told, "draft": {**draft, "reviewed": True}}, goto="finish")


def _wait(request: Request, read: Callable[[Any, Request], T]) -> T:
    """A response is stored with the thread, so a bad one is asked for again, not raised."""
    asked = request
    while True:
        try:
            return read(interrupt(asked), request)
        except InputError as error:
            asked = {**request, "error": str(error)}


async def _notes_with(reply: str, state: State, runtime: Runtime[RunOptions]) -> list[NoteEntry]:
    """A waiting note is heard after the reply, unless that would let the older fact prevail."""
    trace, round = [*state["trace"], *state["afterword"]], state["round"] + 1
    key = f"reply-{len(state['trace'])}-{len(state['afterword'])}"
    last = NoteEntry(kind="note", text=reply, round=round, key=key)
    waiting = (await check_mail(runtime)).unread(trace, round)

    def facts(*notes: NoteEntry) -> set[str]:
        return {fact.words for fact in facts_in(patient_to_check([*trace, *notes]))}

    if not waiting or await off_loop(lambda: facts(last, *waiting) == facts(*waiting, last)):
        return [last]
    for note in waiting:
        announce(runtime, state["agent"], "note", note["text"], key=note["key"])
    return [*waiting, last]
