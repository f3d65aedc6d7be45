"""The check of the drugs against the patient that code makes of every model's answer."""

import logging
import threading
from collections.abc import Callable
from dataclasses import replace

from athena_r1.core.ledger import NEXT_TURN, Ledger, latest_turn, results_in
from athena_r1.core.options import RunOptions
from athena_r1.core.records import ToolCall, ToolResult
from athena_r1.core.trace import REVIEW_MEDICINES, ResultEntry
from athena_r1.evidence.case import patient_in
from athena_r1.evidence.provisions.drugs import expect_items
from athena_r1.evidence.review.treatments import orders_in_play
from athena_r1.nodes.call_tool import case_of, context_of
from athena_r1.nodes.own_values import with_own_values
from athena_r1.nodes.results import result_entry
from athena_r1.nodes.state import Draft, State
from athena_r1.nodes.workbench import Workbench
from athena_r1.tools.labels.extra_review import MOST_DRUGS

REVIEW_CALL = ToolCall(id="review", name=REVIEW_MEDICINES, arguments={})
_MOST_PROPOSED = 8
_log = logging.getLogger(__name__)


async def prepare_review(state: State, options: RunOptions, bench: Workbench) -> None:
    """With a question's first label calls, start the review's searches, which take seconds.

    Nothing waits for them. They only fill the source's cache, and the review reports any failure.
    """
    catalogue, closing = await bench.catalogue(), bench.closing()

    def is_wanted() -> bool:
        return not (closing.is_set() or options.out_of_time)

    def reads_labels(call: ToolCall) -> bool:
        return bool((tool := catalogue.get(call["name"])) and tool.reads_labels)

    earlier = (result["call"] for result in results_in(latest_turn(state["trace"])))
    is_first = any(map(reads_labels, state["calls"])) and not any(map(reads_labels, earlier))
    if is_first and catalogue.get(REVIEW_MEDICINES):
        threading.Thread(target=_search_ahead, args=(state, bench, is_wanted), daemon=True).start()


def _search_ahead(state: State, bench: Workbench, is_wanted: Callable[[], bool]) -> None:
    try:
        source = bench.labels()
        orders = orders_in_play(patient_in(state["trace"], source.mentions), [])
        if len(orders) <= MOST_DRUGS:
            expect_items([order["name"] for order in orders], source, is_wanted)
    except Exception:  # noqa: BLE001 (it would reach the host program as a traceback)
        _log.debug("The review's searches could not be made ahead.", exc_info=True)


def review_by_code(state: State, draft: Draft, bench: Workbench) -> list[ResultEntry]:
    """It does not rest on the model's own calls, which may be absent, partial or outdated."""
    toolbox = bench.toolbox()
    if toolbox.catalogue.get(REVIEW_MEDICINES) is None:
        return []
    proposed = _proposed_in(state, draft, bench)
    call: ToolCall = {**REVIEW_CALL, "arguments": {"drug_names": proposed} if proposed else {}}
    context = context_of(case_of(state["trace"]), bench)

    def review_with(words: str) -> ToolResult:
        question, said = (f"{text}{NEXT_TURN}{words}" for text in (context.question, context.said))
        supposing = replace(context, question=question, said=said)
        return toolbox.run(call["name"], call["arguments"], supposing)

    result = toolbox.run(call["name"], call["arguments"], context)
    result = with_own_values(result, state["trace"], review_with)
    # Without a patient there is nothing to check, and so no gap either.
    return (
        []
        if result["status"] == "bad_arguments" and not result["gaps"]
        else [result_entry(call, result)]
    )


def _proposed_in(state: State, draft: Draft, bench: Workbench) -> list[str]:
    """Drugs that only the answer names: those whose labels were read, or all if none was asked of.

    The others are named in passing, as in "avoid it with topiramate".
    """
    mentions = bench.labels().mentions
    in_case = " ".join(order["name"] for order in patient_in(state["trace"], mentions)["medicines"])
    evidence = Ledger.of(results_in(state["trace"])).evidence.values()
    read = " ".join({item["drug"] or "" for item in evidence if item["tool"] != REVIEW_MEDICINES})
    named = dict.fromkeys(m.text.casefold() for m in mentions(draft["text"]) if m.kind == "product")
    return [
        name
        for name in named
        if name.split()[0] not in in_case.casefold()
        and (name.split()[0] in read.casefold() or not in_case)
    ][:_MOST_PROPOSED]
