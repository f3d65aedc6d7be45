"""The tools that find the words that decide a question, and the drugs behind a reaction."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from athena_r1.core.blocks import ComparedRow, Comparison
from athena_r1.core.errors import SourceUnavailableError
from athena_r1.core.records import Decision, Gap, Reactions, ToolResult, nothing, tool_result
from athena_r1.core.trace import FIND_DECIDING, FIND_REACTION
from athena_r1.evidence.deciding.choosing import opening_of, tells_how_to_switch
from athena_r1.evidence.deciding.implied import with_implied_topic
from athena_r1.evidence.deciding.inquiry import Inquiry, inquire
from athena_r1.evidence.deciding.reactions import listings
from athena_r1.evidence.deciding.scope import out_of_scope
from athena_r1.evidence.deciding.silence import Unmet, lacks_the_conversion, unmet_in
from athena_r1.evidence.deciding.weighing import Candidate, ranked_lines
from athena_r1.evidence.passages import Passage
from athena_r1.evidence.provisions.drugs import read_items
from athena_r1.evidence.source import LabelSource
from athena_r1.tools.context import CallContext
from athena_r1.tools.labels.reading import heading_of
from athena_r1.tools.labels.searching_listing import Quote, quote

_MOST_PASSAGES = 10
_SHOWN_TO_A_MODEL = 3
_NOT_LISTED = "not listed"


def find_deciding(
    names: Sequence[str], source: LabelSource, context: CallContext, *, alone: bool
) -> ToolResult:
    question = context.asked(source)
    if question is None:
        return tool_result("bad_arguments", "bad_arguments: there is no question to decide.")
    if alone:
        question = replace(question, patient={**question.patient, "medicines": []})
    encode = context.encoder()
    inquiry = inquire(with_implied_topic(question, source, encode), names, source)
    ranked = ranked_lines(inquiry, encode)
    if not ranked:
        if failures := [one.item.failure for one in inquiry.regimen.treatments if one.item.failure]:
            raise SourceUnavailableError(failures[0])
        return tool_result("not_found", f"not_found: No label of {', '.join(names)} was read.")
    opening, unmet = opening_of(ranked, inquiry), unmet_in(inquiry, ranked[0].signals)
    leading = [one.candidate for one in opening.excerpts]
    others = (one for one in ranked if one not in leading and "other direction" not in one.signals)
    by_passage: dict[Passage, list[Candidate]] = {}
    for one in (*leading, *others):
        by_passage.setdefault(one.line.passage, []).append(one)
    best = list(by_passage.values())[:_MOST_PASSAGES]
    quotes = [_quote(lines) for lines in best]
    decision = Decision(
        text=opening.text,
        deciding=[one.deciding for one in opening.excerpts],
        is_serious=opening.problem is not None,
        passages=len({one.line.passage for one in leading}),
        unmet=_silence(inquiry, unmet),
        is_doubtful=bool(unmet and unmet.is_doubtful) and not lacks_the_conversion(inquiry),
        lacking=[unmet.words] if unmet else [],
        set_aside=list(_set_aside(inquiry)),
    )
    if unmet and _is_on_the_case(leading[0]) and not lacks_the_conversion(inquiry):
        decision["is_near"] = True
    if tells_how_to_switch(opening, inquiry):
        decision["switched"] = [name for one in inquiry.switched for name in one.ingredients]
    said = [decision["unmet"], *(one.line for one in quotes[:_SHOWN_TO_A_MODEL])]
    return {**_result("\n".join(filter(None, said)), quotes), "decision": decision}


def _is_on_the_case(line: Candidate) -> bool:
    return any(line.signals.get(name) for name in ("in the band", "names the other drug"))


def _set_aside(inquiry: Inquiry) -> Iterator[str]:
    for reading in inquiry.readings:
        aside = out_of_scope(reading, inquiry)
        kept = {line.passage for line in reading.lines if line not in aside}
        for passage in dict.fromkeys(line.passage for line in reading.lines):
            if passage not in kept:
                yield passage.evidence(reading.label, FIND_DECIDING)["id"]


def _quote(lines: Sequence[Candidate]) -> Quote:
    first, share = lines[0], sum(one.share for one in lines)
    label, passage = first.reading.label, first.line.passage
    found = quote(FIND_DECIDING, label, [passage], "", round(share, 4))
    return replace(found, finding={**found.finding, "heading": heading_of(label, passage)})


def _silence(inquiry: Inquiry, unmet: Unmet | None) -> str:
    read = [one.label for one in inquiry.readings]
    if lacks_the_conversion(inquiry):
        lacks = f"give a conversion between {inquiry.drugs[0].text} and {inquiry.drugs[1].text}"
    elif unmet:
        read = [*unmet.labels]
        lacks = f'{"give a use or dose for" if unmet.is_a_use else "mention"} "{unmet.words}"'
    else:
        return ""
    *others, last = (label.name for label in read)
    labels = f"labels of {', '.join(others)} and {last} do" if others else f"label of {last} does"
    return f"The {labels} not {lacks}."


def _result(content: str, quotes: Sequence[Quote], gaps: Sequence[Gap] = ()) -> ToolResult:
    evidence = {item["id"]: item for one in quotes for item in one.evidence}
    findings = [one.finding for one in quotes]
    return tool_result("ok", content, evidence=[*evidence.values()], findings=findings, gaps=gaps)


def find_reaction(
    names: Sequence[str], reaction: str, source: LabelSource, context: CallContext
) -> ToolResult:
    items = read_items(names, source, context.question, search=False)
    gaps = [
        Gap(
            what=f"No label was read for {name}.",
            why="unavailable" if item.failure else "not_found",
        )
        for name, item in zip(names, items, strict=True)
        if not item.drug.label
    ]
    rows, quotes = [], []
    kinds: dict[str, list[str]] = {"Warned of": [], "Listed": [], "Not listed": []}
    for name, item in zip(names, items, strict=True):
        if label := item.drug.label:
            found = listings(label, reaction)
            own = [quote(FIND_REACTION, label, [one.line.passage], "", 0) for one in found if one]
            cells = [one.words if one else _NOT_LISTED for one in found]
            ids = [id for one in own for id in one.finding["evidence"]]
            rows.append(ComparedRow(heading=name, cells=cells, evidence=ids))
            kinds["Warned of" if found[0] else "Listed" if found[1] else "Not listed"].append(name)
            quotes += own
    if not rows:
        what = f"No label was read for {', '.join(names)}."
        return nothing("unavailable" if any(item.failure for item in items) else "not_found", what)
    kinds["No label read"] = [
        n for n, item in zip(names, items, strict=True) if not item.drug.label
    ]
    told = " ".join(f"{kind}: {', '.join(drugs)}." for kind, drugs in kinds.items() if drugs)
    summary = f'"{reaction}" in the labels. {told} A listing does not show which drug is the cause.'
    table = Comparison(
        kind="comparison",
        title="Rates from different trials cannot be compared",
        columns=["Warnings", "Adverse reactions"],
        rows=rows,
        evidence=[id for row in rows for id in row["evidence"]],
    )
    content = "\n".join(
        [summary, *(f"{row['heading']}: {'; '.join(row['cells'])}" for row in rows)]
    )
    reactions = Reactions(summary=summary, table=table, is_listed=bool(quotes))
    return {**_result(content, quotes, gaps), "reactions": reactions}
