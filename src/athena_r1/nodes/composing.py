"""The answer as the reader gets it: the draft, checked and marked, inside its frame."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, field

from athena_r1.core.blocks import (
    LONGEST_BOTTOM_LINE,
    Block,
    FindingBlock,
    Notice,
    Passages,
    cited_by,
    notice,
    passages_in,
    unchecked,
)
from athena_r1.core.ledger import (
    Ledger,
    case_text,
    distinct_gaps,
    fresh_results,
    latest_question,
    latest_review,
    latest_turn,
    results_in,
    said_in,
    weight,
)
from athena_r1.core.markdown import as_markdown, notice_words
from athena_r1.core.records import Cell, Claim, Evidence, Extract, Finding, Gap, Review
from athena_r1.core.result import Status
from athena_r1.core.trace import ASK_CLINICIAN, SEARCH_DOCUMENTS, TOOL_RAG, Entry, ResultEntry
from athena_r1.evidence import citation
from athena_r1.evidence.case import patient_in, patient_to_check, unrecognised_drugs
from athena_r1.evidence.claims import Checked
from athena_r1.evidence.claims.verdicts import LOUD, PLAIN_KINDS
from athena_r1.evidence.deciding.emergency import emergency_in
from athena_r1.evidence.documents import showing
from athena_r1.evidence.layout import Frame, as_blocks
from athena_r1.evidence.passages import tidy
from athena_r1.evidence.patient.showing import understood_block
from athena_r1.evidence.review.summary import findings_shown
from athena_r1.models.embedded.doubts import UNMATCHED, not_confirmed
from athena_r1.models.quotes.case import Case
from athena_r1.models.quotes.cautions import never_read
from athena_r1.models.traits import TRAITS
from athena_r1.nodes import claims
from athena_r1.nodes.missing import missing_fact_gaps
from athena_r1.nodes.objections import (
    Objection,
    advised_against,
    for_the_model,
    for_the_reader,
    objections_to,
    with_objections,
)
from athena_r1.nodes.outcome import Answer, stop_gaps
from athena_r1.nodes.state import Draft, Grounds, State
from athena_r1.nodes.workbench import Workbench
from athena_r1.nodes.written import Marked

# Characters of further quotation under a model's answer. The result's evidence holds the rest.
_FURTHER_ROOM = 900
_NOT_LOOKUPS = {TOOL_RAG, ASK_CLINICIAN, SEARCH_DOCUMENTS}
_QUOTING = "These are quotations, not a recommendation: no language model is connected."
_NOT_CALLED = "Your own tools were not called, since only a language model can choose to."
_UNCHECKED = notice("The model's text was not checked against the sources", neutral="")
_EDITED = notice("Edited in review", "The text is the clinician's.", neutral="")
_OUTAGE = "No answer: every source that this question needed was unavailable."


@dataclass(frozen=True)
class _Body:
    blocks: list[Block]
    warnings: list[Block]
    claims: list[Claim]
    objections: list[Objection] = field(default_factory=list)
    checked: Sequence[Checked] = ()
    is_unconfirmed: bool = False


def is_quoted(draft: Draft, bench: Workbench) -> bool:
    return not (TRAITS[bench.settings.backend].writes or draft.get("edited"))


def compose_answer(
    state: State, draft: Draft, added: list[ResultEntry], bench: Workbench, *, check: bool
) -> Answer:
    """`added` is what `verify` looked up by itself."""
    trace = state["trace"]
    turn = results_in(latest_turn(trace))
    documents = [r["documents"] for r in (*fresh_results(trace), *added) if "documents" in r]
    urgent: list[Block] = [*filter(None, [emergency_in(said_in(latest_turn(trace)))])]
    if not documents and _every_source_failed(Ledger.of(showing.without_documents(turn))):
        gaps = Ledger.of(turn).gaps
        blocks = Frame(gaps=gaps).around([*urgent, citation.bottom_line(_OUTAGE)])
        return Answer(as_markdown(blocks), "failed", gaps, blocks=blocks)

    quoting = is_quoted(draft, bench)
    review = _apart_from_a_switch(latest_review([*fresh_results(trace), *added]), turn)
    # A follow-up may rest on what earlier questions looked up.
    read, now = Ledger.of([*results_in(trace), *added]), Ledger.of([*turn, *added])
    gaps = distinct_gaps(
        [*now.gaps, *draft["gaps"], *missing_fact_gaps([*trace, *added]), *stop_gaps(state)]
    )
    patient = patient_in(trace, bench.labels().mentions)
    understood, unknown = understood_block(patient), unrecognised_drugs(patient, bench.labels())
    unread = [] if quoting or not check else _never_read(trace, bench)
    reasons = _reasons(unknown, [*as_blocks(draft["warnings"]), *unread])
    if quoting:
        body = _quoted(draft, reasons, [*unknown.values()], read, review)
    else:
        body = _written(draft, reasons, trace, read, now, review, bench, check=check)
        if not any(result["evidence"] for result in results_in(trace)):
            gaps.append(Gap(what="The model read no source before it answered.", why="not_checked"))

    remarks = [*now.remarks, *[_QUOTING] * (quoting and bool(body.claims))]
    remarks += [_NOT_CALLED] * (quoting and bool(bench.settings.tools))
    frame = Frame(
        body.warnings,
        understood,
        _unexplained(gaps, unknown),
        remarks,
        read.evidence,
        _serious(review),
        showing.differences_in(documents),
    )
    beside = showing.beside(body.blocks, documents)
    blocks = frame.around([*urgent, *beside])
    evidence, findings = list(read.evidence.values()), review.get("findings", [])
    if quoting:
        citing: list[Cell | Claim | Finding] = [*review["cells"], *body.claims, *findings]
        evidence = _of_labels_cited(read, turn, cited_by(beside), citing)
    return Answer(
        as_markdown(blocks),
        "insufficient_evidence" if unknown or unread else _status(state, draft, read, body, review),
        gaps,
        evidence,
        body.claims,
        review["cells"],
        Grounds(warnings=[*reasons], understood=understood[0] if understood else "", added=added),
        for_the_model(body.objections, read) if body.objections else None,
        findings,
        dict(patient) if understood else None,
        blocks,
        [one for one in body.checked if one.excerpt and one.checked_by == "code"],
    )


def _apart_from_a_switch(review: Review, turn: Sequence[ResultEntry]) -> Review:
    """Where the label says how one drug follows another, the two are not taken together."""
    switched = {name for r in turn if "decision" in r for name in r["decision"].get("switched", ())}
    if not switched or "blocks" not in review:
        return review
    banned = {
        id for c in review["cells"] if c["action"] == "contraindicated" for id in c["evidence"]
    }
    kept = [
        (finding, block)
        for finding, block in zip(review["findings"], review["blocks"], strict=True)
        if set(finding["drugs"]) != switched or not banned.isdisjoint(finding["evidence"])
    ]
    return {**review, "findings": [one for one, _ in kept], "blocks": [one for _, one in kept]}


def _reasons(unknown: Mapping[str, Notice], others: Sequence[Block]) -> list[Block]:
    """That no label speaks of a misspelt name is no second reason."""
    reasons: list[Block] = [*unknown.values()]
    for one in others:
        names = one.get("names", []) if one["kind"] == "notice" else []
        is_said = any(word in unknown for name in names for word in name.casefold().split())
        if one not in reasons and not is_said:
            reasons.append(one)
    return reasons


def _unexplained(gaps: Sequence[Gap], unknown: Collection[str]) -> list[Gap]:
    """Without the source's own account of a name that a warning has explained."""
    return [
        gap
        for gap in gaps
        if gap["why"] == "unavailable"
        or not any(f'"{n}"' in gap["what"].casefold() for n in unknown)
    ]


def _never_read(trace: Sequence[Entry], bench: Workbench) -> list[Notice]:
    """Another drug's label does not answer for it. A source of another kind may."""
    turn = showing.without_documents(results_in(latest_turn(trace)))
    loose = (item for result in turn if not result["findings"] for item in result["evidence"])
    others = {item["source"] for item in loose if "own" not in item}
    if all(result["status"] == "ok" for result in turn) or others - {"calculator"}:
        return []
    return never_read(Case.of(trace, bench.labels().mentions), turn)


def _of_labels_cited(
    read: Ledger,
    turn: Sequence[ResultEntry],
    shown: Sequence[str],
    citing: Sequence[Cell | Claim | Finding],
) -> list[Evidence]:
    """A label that was read only to be ruled out is no evidence for the answer."""
    cited = {*shown, *(id for one in citing for id in one["evidence"])}
    by_name = (result for result in turn if "drug_name" in result["call"]["arguments"])
    drugs = {None, *(item["drug"] for result in by_name for item in result["evidence"])}
    drugs |= {read.evidence[id]["drug"] for id in shown if id in read.evidence}
    return [item for id, item in read.evidence.items() if item["drug"] in drugs or id in cited]


def _quoted(
    draft: Draft, reasons: list[Block], unknown: Sequence[Notice], read: Ledger, review: Review
) -> _Body:
    """A serious finding is shown whatever was asked, and so is a name that nothing knows."""
    # What is only near a misspelt name is about some other drug.
    blocks = [one for one in draft.get("blocks", []) if not (unknown and one.get("nearby"))]
    if not blocks and draft.get("by_code"):
        blocks = [citation.bottom_line(draft["text"])]
    elif "blocks" not in draft:  # an older thread's
        blocks = [unchecked(draft["text"])]
    shown = set(cited_by(blocks))
    left_out = [one for one in _serious(review) if not _is_shown(one, blocks, shown)]
    for at, line in enumerate(blocks):
        if unknown and line["kind"] == "bottom_line":
            text = f"{notice_words(unknown[0])} {line['text']}"
            if len(text) <= LONGEST_BOTTOM_LINE:
                blocks[at], reasons = {**line, "text": text}, reasons[1:]
    blocks = [*left_out, *blocks]
    quoted = blocks if "blocks" in draft else _quoted_in(draft["text"], read)
    return _Body(blocks, reasons, claims.quotation_claims(quoted, read, review["outside_label"]))


def _quoted_in(stored: str, read: Ledger) -> list[Block]:
    """The passages that stand in the draft of an older thread, which has no blocks."""
    found = (f for f in read.findings if tidy(citation.last(f, read.evidence)["text"]) in stored)
    return [*citation.quotations(found, read.evidence)]


def _serious(review: Review) -> list[FindingBlock]:
    return [one for one in review.get("blocks", []) if one["severity"] == "serious"]


def _is_shown(finding: FindingBlock, blocks: Sequence[Block], cited: set[str]) -> bool:
    deciding = [ids[-1] for one in finding["quotations"][:1] for ids in one["passages"]]
    return finding in blocks or not cited.isdisjoint(deciding)


def _written(
    draft: Draft,
    reasons: list[Block],
    trace: Sequence[Entry],
    read: Ledger,
    now: Ledger,
    review: Review,
    bench: Workbench,
    *,
    check: bool,
) -> _Body:
    """A model's text with a verdict after each statement, and the passages."""
    text, case = claims.without_marks(draft["text"]), case_text(trace)
    checked, objections, advice, grounded = [], [], [], read
    if check and not draft.get("by_code"):
        asked, patient = latest_question(trace), patient_to_check(trace)
        grounded, outside = claims.grounded(read, trace, patient), review["outside_label"]
        checked = claims.check_statements(text, grounded, case, outside, patient, bench.judge)
        checked = claims.with_worked_dose(text, checked, trace)
        objections = objections_to(text, checked, read, review, asked)
        checked = with_objections(checked, objections)
        advice = advised_against(text, checked, read, review, asked)
    marked, made = Marked.of(text, checked, read), [claims.claim_of(one) for one in checked]
    findings, cited = _with_captions(findings_shown(review), marked.cited, read)
    relied_on = [id for id in draft.get("relied_on", ()) if id in grounded.evidence]
    below = [*findings, *_sources(relied_on, cited, findings, read, now)]
    against = (notice("Against the label's advice", reason) for reason in advice)
    failed = [for_the_reader(objections)] if objections else []
    warnings = [*reasons, *outside_label(review), *failed, *against]
    warnings += [review["warning"]] if "warning" in review else []
    if failed and not draft.get("edited"):
        return _Body([*below, marked.block(failed=True)], warnings, made, objections)

    # A small model is mostly right where it keeps to a passage, and often wrong elsewhere.
    is_its_own = check and not (draft.get("edited") or draft.get("by_code"))
    is_matched = {one.kind for one in checked} == {"matches"}
    if TRAITS[bench.settings.backend].is_small and is_its_own and not is_matched:
        warnings += [] if draft["warnings"] else [not_confirmed(UNMATCHED, trace)]
        blocks = [*below, marked.block(failed=True)]
        return _Body(blocks, warnings, made, objections, checked, is_unconfirmed=True)

    is_unchecked = not (check or draft.get("by_code"))
    # Under a warning, the text is not the conclusion.
    said = [marked.block()] if warnings else marked.concluded(is_unchecked=is_unchecked)
    warnings += [*[_UNCHECKED] * is_unchecked, *[_EDITED] * draft.get("edited", False)]
    return _Body([*said, *failed_statements(made), *below], warnings, made, objections, checked)


def _with_captions(
    findings: list[Block], cited: Sequence[Extract], read: Ledger
) -> tuple[list[Block], list[Extract]]:
    """A passage that a finding quotes whole gets its caption there, and is not quoted again."""
    findings, others = deepcopy(findings), []
    for extract in cited:
        holders = (q for q in passages_in(findings) if _holds(q, extract, read))
        if holder := next(holders, None):
            holder["caption"] = ", ".join(filter(None, [holder["caption"], extract["caption"]]))
        else:
            others.append(extract)
    return findings, others


def _holds(block: Passages, extract: Extract, read: Ledger) -> bool:
    words = tidy(citation.last(extract, read.evidence)["text"])
    is_whole = block["kind"] == "table" or words in " ".join(block["lines"])
    return is_whole and set(extract["evidence"]) <= set(block["evidence"])


def _sources(
    relied_on: Sequence[str],
    cited: Sequence[Extract],
    findings: Sequence[Block],
    read: Ledger,
    now: Ledger,
) -> list[Block]:
    """The passages that the verdicts name, that the model relied on, and that bear most."""
    shown = {id for finding in cited for id in finding["evidence"]}
    named: list[Extract] = [
        {**finding, "caption": "the model relied on this"}
        for finding in claims.passages_in(read)
        if {*finding["evidence"]} <= {*relied_on} and finding["evidence"][-1] not in shown
    ]
    shown.update(relied_on, cited_by(list(passages_in(findings))))
    shown.update(id for id, item in read.evidence.items() if item.get("own") == "document")
    others = [f for f in (now.findings or read.findings) if f["evidence"][-1] not in shown]
    further = citation.choose(
        sorted(others, key=weight, reverse=True), read.evidence, _FURTHER_ROOM
    )
    return [*citation.quotations([*cited, *named, *further], read.evidence)]


def outside_label(review: Review) -> Iterator[Notice]:
    for use in review["outside_label"]:
        yield notice(
            "Not in this product's label",
            f"The label of {use['drug']} does not cover {use['condition']}, so its doses cannot "
            "be assumed to apply.",
        )


def failed_statements(checked: Sequence[Claim]) -> Iterator[Notice]:
    """Only those with a loud mark count. The others could be right."""
    verdicts = [c["verdict"] for c in checked if c.get("kind", PLAIN_KINDS[c["verdict"]]) in LOUD]
    failing = [
        f"{verdicts.count(kind)} {kind}"
        for kind in ("contradicted", "unsupported")
        if kind in verdicts
    ]
    if failing:
        counts = f"{' and '.join(failing)}, of {len(checked)}"
        yield notice("Statements failed the check", f"{counts}. Each is marked.", neutral="")


def _has_read(ledger: Ledger) -> bool:
    """A calculation is evidence, but no source was read for it."""
    return any(item["source"] != "calculator" for item in ledger.evidence.values())


def _every_source_failed(ledger: Ledger) -> bool:
    reasons = {gap["why"] for gap in ledger.gaps}
    return (
        not _has_read(ledger)
        and "unavailable" in reasons
        and reasons <= {"unavailable", "not_checked"}
    )


def _status(state: State, draft: Draft, read: Ledger, body: _Body, review: Review) -> Status:
    turn = results_in(latest_turn(state["trace"]))
    own = Ledger.of(turn)
    looked = any(
        result["call"]["name"] not in _NOT_LOOKUPS and not result["evidence"] for result in turn
    )
    unsettled = (
        draft["insufficient"]
        or review["outside_label"]
        or body.objections
        or body.is_unconfirmed
        or (not _has_read(own) and (looked or state["stop"]))
        or (body.claims and not read.evidence)
        # Stopped before the drugs could be checked against what a note changed.
        or (state["stop"] and any("review" in result for result in turn) and not review["cells"])
    )
    return "insufficient_evidence" if unsettled else "answered"
