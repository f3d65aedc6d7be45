"""The tools that need no graph, and so store nothing."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from typing import Any, cast

from athena_r1.core.blocking import off_loop
from athena_r1.core.blocks import Block, Sources, cited_by, notice
from athena_r1.core.errors import InputError
from athena_r1.core.markdown import as_markdown, bottom_line_of
from athena_r1.core.records import Claim, Evidence, Extract, Gap, Review, ToolResult
from athena_r1.core.result import MarkedClaim
from athena_r1.core.trace import REVIEW_MEDICINES
from athena_r1.evidence import citation
from athena_r1.evidence.case import unrecognised_drugs
from athena_r1.evidence.layout import NEVER_CHECKED, Frame, gaps_block
from athena_r1.evidence.patient.showing import understood_block
from athena_r1.evidence.review.summary import review_blocks
from athena_r1.mcp.tools import FORMULAS, SECTIONS, CheckReply, Drugs, Reading, Regimen, Sum, Text
from athena_r1.nodes.edits import understood
from athena_r1.nodes.workbench import Workbench
from athena_r1.report.text_check import check_text
from athena_r1.service.replies import (
    LONGEST_ANSWER,
    Arguments,
    Reply,
    ReviewReply,
    Status,
    cited,
    fitted,
    reply,
    unread_words,
    with_findings,
)
from athena_r1.tools.context import CallContext
from athena_r1.tools.labels.extra import CHECK_INTERACTIONS

_PAGE = 6_000  # characters
_MOST_STATEMENTS = 80
_NO_PROOF = "A match is no proof that a statement is right for a patient."


async def reply_to(given: Arguments, bench: Workbench) -> Reply:
    told = await _from_labels_and_formulas(given, bench)
    if bench.settings.documents and not isinstance(given, Sum):
        gap = Gap(what="Your own documents, which only the tool consult reads.", why="not_checked")
        told["gaps"].append(gap)
        told["answer"] += f"\n\n{as_markdown(gaps_block([gap]))}"
    return told


async def _from_labels_and_formulas(given: Arguments, bench: Workbench) -> Reply:
    match given:
        case Text():
            return await _check(given.text, bench)
        case Regimen():
            return await _review(given, bench)
        case Drugs():
            arguments = {"drug_names": given.drugs, "skip": given.skip}
            return _looked_up(await _run(bench, CHECK_INTERACTIONS, arguments))
        case Reading():
            arguments = {"drug_name": given.drug, "skip": given.skip}
            read = await _run(bench, SECTIONS[given.section], arguments, question=given.question)
            return _looked_up(read)
        case Sum():
            worked = await _run(bench, FORMULAS[given.formula]["name"], given.inputs)
            return reply("completed", [worked["content"]], [], worked["evidence"])
    raise TypeError(type(given))


async def _run(
    bench: Workbench, tool: str, arguments: Mapping[str, Any], **case: Any
) -> ToolResult:
    context = CallContext(budget=_PAGE, **case)
    result = await off_loop(lambda: bench.toolbox().run(tool, arguments, context))
    if result["status"] == "bad_arguments":
        raise InputError(result["content"])
    return result


def _status_of(result: ToolResult) -> Status:
    return "completed" if result["status"] == "ok" else cast(Status, result["status"])


def _looked_up(result: ToolResult) -> Reply:
    """What our own model would be shown, with any gap or remark for which that had no room."""
    content, evidence = result["content"], result["evidence"]
    gaps = [gap for gap in result["gaps"] if gap["what"] not in content]
    remarks = [remark for remark in result["remarks"] if remark not in content]
    below = as_markdown([*gaps_block(gaps), _sources(evidence, remarks)])
    return reply(_status_of(result), [content, below], result["gaps"], evidence)


async def _review(given: Regimen, bench: Workbench) -> ReviewReply:
    patient = await understood(given.patient, bench)
    if patient is None:
        raise InputError("`patient` is empty. Give the patient's facts and medicines.")
    unread = unread_words(dict(patient), given.patient)
    unknown = await off_loop(lambda: list(unrecognised_drugs(patient, bench.labels()).values()))
    read = understood_block(patient)
    try:
        result = await _run(
            bench, REVIEW_MEDICINES, {"drug_names": given.adding}, record=dict(patient)
        )
    except InputError:
        raise InputError(
            "A review takes 1 to 60 medicines, in `patient` or `adding`, and a single one needs a "
            f"dose or a fact about the patient.\n\n{as_markdown([*unknown, *read])}\n\n{unread}"
        ) from None
    review = result.get("review", Review(cells=[], outside_label=[]))
    gaps = [*result["gaps"], *(Gap(what=one["text"], why="not_found") for one in unknown)]
    if result["status"] == "ok":
        body = review_blocks(review, gaps)
    else:
        body = [citation.bottom_line("No label could be read, so no medicine was reviewed.")]
    evidence = {item["id"]: item for item in result["evidence"]}
    blocks = Frame(unknown, read, gaps, result["remarks"], evidence).around(body)
    findings = review.get("findings", [])
    ids = [*(id for one in findings for id in one["evidence"]), *cited_by(blocks)]
    told = reply(_status_of(result), [fitted(blocks), unread], gaps, cited(ids, result["evidence"]))
    return with_findings(told, bottom_line_of(blocks), findings)


async def _check(text: str, bench: Workbench) -> CheckReply:
    result = await check_text(text, None, bench)
    if len(result.claims) > _MOST_STATEMENTS:
        raise InputError(
            f"The text has {len(result.claims):,} statements, and one result holds "
            f"{_MOST_STATEMENTS}. Check it in parts, each of which names its drugs."
        )
    evidence = {item["id"]: item for item in result.evidence}
    worst_first = sorted(
        result.claims, key=lambda one: (not one["is_loud"], one["verdict"] == "supported")
    )
    ids = [id for one in worst_first for id in one["evidence"]]
    blocks = [
        _tally(result.claims),
        *_verdicts(worst_first, evidence),
        *gaps_block(result.gaps),
        _sources(result.evidence, [*result.remarks, _NO_PROOF]),
    ]
    status = _status_of_check(result.claims, result.gaps)
    return {
        **reply(status, [as_markdown(blocks)], result.gaps, cited(ids, result.evidence)),
        "claims": [
            cast(Claim, {k: v for k, v in one.items() if k in Claim.__annotations__})
            for one in result.claims
        ],
    }


def _status_of_check(claims: Sequence[MarkedClaim], gaps: Sequence[Gap]) -> Status:
    """If no statement met a label, why not."""
    if any(one["evidence"] for one in claims):
        return "completed"
    reasons = {gap["why"] for gap in gaps}
    if "unavailable" in reasons:
        return "unavailable"
    return "not_found" if "not_found" in reasons else "insufficient_evidence"


def _tally(claims: Sequence[MarkedClaim]) -> Block:
    marks = [one["mark"] for one in claims]
    counts = ", ".join(f"{mark}: {marks.count(mark)}" for mark in dict.fromkeys(marks))
    return notice("Statements, faults first", counts or "None was found, so nothing was checked.")


def _verdicts(claims: Sequence[MarkedClaim], evidence: Mapping[str, Evidence]) -> Iterator[Block]:
    """Every statement has its mark, and its passages while there is room."""
    lines = [notice(one["mark"], f"“{one['text']}” {one['reason']}") for one in claims]
    room = LONGEST_ANSWER - len(as_markdown(lines))
    for claim, line in zip(claims, lines, strict=True):
        yield line
        extracts = (
            Extract(evidence=list(ids), heading="", caption="", score=0, essential=False)
            for _, ids in groupby(claim["evidence"], lambda id: evidence[id]["drug"])
        )
        quoted = citation.quotations(extracts, evidence)
        if (size := len(as_markdown(quoted))) <= room:
            room -= size
            yield from quoted


def _sources(evidence: Sequence[Evidence], remarks: Sequence[str]) -> Sources:
    return Sources(
        kind="sources", sources=citation.sources_of(evidence), remarks=[*remarks, NEVER_CHECKED]
    )
