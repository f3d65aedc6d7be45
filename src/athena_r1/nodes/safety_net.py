"""The check of the drugs against the patient that code makes of every model's answer."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from threading import Event

from athena_r1.core.blocking import off_loop
from athena_r1.core.ledger import NEXT_TURN, Ledger, latest_turn, results_in
from athena_r1.core.options import RunOptions
from athena_r1.core.records import ToolCall, ToolResult
from athena_r1.core.trace import REVIEW_MEDICINES, SEARCH_DOCUMENTS, Entry, ResultEntry
from athena_r1.evidence.case import patient_in
from athena_r1.evidence.provisions.drugs import expect_items
from athena_r1.evidence.review.treatments import orders_in_play
from athena_r1.models.quotes.case import Case
from athena_r1.models.quotes.documents import searches_to_make
from athena_r1.models.traits import TRAITS
from athena_r1.nodes.call_tool import case_of, context_of
from athena_r1.nodes.own_values import with_own_values
from athena_r1.nodes.results import as_tool_run, result_entry
from athena_r1.nodes.state import Draft, State
from athena_r1.nodes.workbench import Workbench
from athena_r1.tools.labels.extra_review import MOST_DRUGS

REVIEW_CALL = ToolCall(id="review", name=REVIEW_MEDICINES, arguments={})
DOCUMENTS_CALL = ToolCall(id="documents", name=SEARCH_DOCUMENTS, arguments={})
_MOST_PROPOSED = 8


async def prepare_review(
    calls: Sequence[ToolCall], trace: Sequence[Entry], options: RunOptions, bench: Workbench
) -> None:
    """With a question's first label calls, start the review's searches, which take seconds.

    Nothing waits for them. They only fill the source's cache, and the review reports any failure.
    """
    catalogue = await bench.catalogue()

    def reads_labels(call: ToolCall) -> bool:
        return bool((tool := catalogue.get(call["name"])) and tool.reads_labels)

    earlier = (result["call"] for result in results_in(latest_turn(trace)))
    is_first = any(map(reads_labels, calls)) and not any(map(reads_labels, earlier))
    if is_first and catalogue.get(REVIEW_MEDICINES):
        bench.in_background(partial(_search_ahead, trace, options, bench))


def _search_ahead(
    trace: Sequence[Entry], options: RunOptions, bench: Workbench, closed: Event
) -> None:
    source = bench.labels()
    names = [order["name"] for order in orders_in_play(patient_in(trace, source.mentions), [])]
    if len(names) <= MOST_DRUGS:
        expect_items(names, source, lambda: not (closed.is_set() or options.out_of_time))


async def review_by_code(state: State, draft: Draft, bench: Workbench) -> list[ResultEntry]:
    """It does not rest on the model's own calls, which may be absent, partial or outdated."""
    if (await bench.catalogue()).get(REVIEW_MEDICINES) is None:
        return []
    proposed = await off_loop(_proposed_in, state, draft, bench)
    call: ToolCall = {**REVIEW_CALL, "arguments": {"drug_names": proposed} if proposed else {}}
    context = context_of(case_of(state["trace"]), bench)

    def review_with(words: str) -> ToolResult:
        question, said = (f"{text}{NEXT_TURN}{words}" for text in (context.question, context.said))
        supposing = replace(context, question=question, said=said)
        return bench.toolbox().run(call["name"], call["arguments"], supposing)

    def review() -> ResultEntry:
        result = bench.toolbox().run(call["name"], call["arguments"], context)
        return result_entry(call, with_own_values(result, state["trace"], review_with))

    result = await as_tool_run(call, lambda: off_loop(review))
    # Without a patient there is nothing to check, and so no gap either.
    is_void = result["status"] == "bad_arguments" and not result["gaps"]
    return [] if is_void else [result]


def documents_by_code(state: State, draft: Draft, bench: Workbench) -> list[ResultEntry]:
    """The user's documents, if no round has searched them for the case and the answer's drugs."""
    trace, toolbox = state["trace"], bench.toolbox()
    case = Case.of(trace, bench.labels().mentions)
    proposed = _proposed_in(state, draft, bench) if TRAITS[bench.settings.backend].writes else []
    context = context_of(case_of(trace), bench)
    return [
        result_entry(
            {**DOCUMENTS_CALL, "arguments": call["arguments"]},
            toolbox.run(call["name"], call["arguments"], context),
        )
        for call in searches_to_make(case, trace, [SEARCH_DOCUMENTS], proposed)
    ]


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
