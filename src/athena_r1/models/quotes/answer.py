"""The answer: a bottom line, then the passages that qualify it, within what a reader will read."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from athena_r1.core.blocks import Block, Notice, cited_by, listing
from athena_r1.core.ledger import (
    Ledger,
    distinct_gaps,
    fresh_results,
    latest_turn,
    results_in,
)
from athena_r1.core.markdown import as_markdown
from athena_r1.core.records import Evidence, Extract, Gap, Review
from athena_r1.core.trace import Entry, ResultEntry
from athena_r1.evidence import citation
from athena_r1.evidence.documents.showing import without_documents
from athena_r1.evidence.layout import Frame
from athena_r1.evidence.patient.showing import understood_block
from athena_r1.evidence.review.summary import review_blocks
from athena_r1.models.quotes.case import Case
from athena_r1.models.quotes.cautions import cautions
from athena_r1.models.quotes.choice import (
    candidates,
    choose,
    fill,
    of_the_asked_section,
    on_concerns,
    speaks_to,
)
from athena_r1.models.quotes.dosing import dose_blocks
from athena_r1.models.quotes.method import relation_need
from athena_r1.models.quotes.opening import SURE, belief_in, bottom_lines, side_by_side
from athena_r1.models.quotes.plan import MAX_DRUGS, Lookup
from athena_r1.models.quotes.support import Support, likely_passages

# Sizes in characters. Only contraindications and boxed warnings, or a long record, go past them.
_SHORT_ANSWER, LONGEST_ANSWER = 1750, 3800
_FOR_SOURCES = 1400  # of a list, whose passages each bring a label
_LEAST_ROOM = 600  # for passages
_UNSURE = 0.35  # of the belief that the bottom line is from the right passages
_FOR_A_NOTE = 1200  # beside a review
_FOR_A_STOP = 200  # the gap that `finish` adds to a forced answer

_WHOLE_SECTIONS = ("contraindication", "warnings", "adverse effects", "interaction")
_PLURAL = re.compile(r"(?i)\b(?:contraindications|warnings|precautions|effects|interactions)\b")
_LABEL_WORDS = {
    "crcl": re.compile(r"creatinine clearance|CrCl|CL ?cr", re.IGNORECASE),
    "egfr": re.compile(r"GFR|glomerular filtration", re.IGNORECASE),
}


@dataclass(frozen=True)
class Quoted:
    blocks: list[Block]
    warnings: list[Notice]
    gaps: list[Gap]


def quoted_answer(
    case: Case, trace: Sequence[Entry], unmade: Sequence[Lookup], *, forced: bool
) -> Quoted:
    everything = without_documents(results_in(latest_turn(trace)))
    fresh = without_documents(fresh_results(trace))
    # A run that is stopped before it can read again for a note has only the earlier passages.
    results = fresh if any(result["findings"] for result in fresh) else everything
    ledger, found = Ledger.of(everything), candidates(case, results)
    warnings, gaps = cautions(case, results, found), list(_gaps(case, unmade))
    gaps += _unmet_notes(case, found, ledger.evidence)

    reviews = [result["review"] for result in results if "review" in result]
    if case.is_review and reviews:
        return Quoted(_review(case, reviews[-1], found, ledger), warnings, gaps)

    if reactions := next(
        (result["reactions"] for result in results if "reactions" in result), None
    ):
        line = citation.bottom_line(reactions["summary"])
        return Quoted([*[line] * (not warnings), reactions["table"]], warnings, gaps)

    decided = [result for result in results if "decision" in result]
    unmet = (result["decision"]["unmet"] for result in decided if not case.is_comparison)
    gaps += (Gap(what=sentence, why="silent") for sentence in unmet if sentence)
    opening = _opening(case, results, decided, found, ledger, is_settled=not warnings)
    wanted = _wanted(
        case,
        decided,
        _of_the_case(found, results, ledger) if decided else found,
        ledger.evidence,
        opening,
    )
    # `finish` words a gap of its own for each missing fact, no longer than its question.
    missing = [Gap(what=fact["question"], why="missing_patient_fact") for fact in ledger.missing]
    all_gaps = distinct_gaps([*ledger.gaps, *gaps, *missing])
    understood = understood_block(case.patient)
    frame = Frame(warnings, understood, all_gaps, ledger.remarks, ledger.evidence)
    used = len(as_markdown(frame.around(opening))) + _FOR_A_STOP * forced
    room = max(_length(decided, opening, warnings) - used, _LEAST_ROOM)
    is_nearby = any(warning.get("why") == "silent" for warning in warnings)
    quoted = Support(ledger.evidence, decided, is_nearby).within(room, wanted)
    return Quoted([*opening, *quoted], warnings, gaps)


def _opening(
    case: Case,
    results: Sequence[ResultEntry],
    decided: Sequence[ResultEntry],
    found: Sequence[Extract],
    ledger: Ledger,
    *,
    is_settled: bool,
) -> list[Block]:
    """The bottom line, if nothing speaks against one, and what code worked out or listed."""
    evidence = ledger.evidence
    if case.is_comparison:
        return side_by_side(decided)
    if not case.subjects:
        products = _products(found, evidence)
        line = citation.bottom_line(f"Among the labels searched: {'; '.join(products)}.")
        is_cut = not line["text"].endswith(".")
        return [*[line] * (is_settled and bool(products)), *[listing("", products)] * is_cut]
    if is_settled and (worked := dose_blocks(results, evidence)):
        return worked
    best = [finding for result in decided for finding in result["findings"][:2]] or found[:5]
    lead = [" ".join(item["text"].split()) for item in calculations(results, best, evidence)]
    lead += [] if case.drugs else [_members_read(case)]
    lines = bottom_lines(decided, found, evidence) if is_settled else []
    return [*lines, *[listing("", lead)] * bool(lead)]


def _of_the_case(
    found: Sequence[Extract], results: Sequence[ResultEntry], ledger: Ledger
) -> list[Extract]:
    """A third drug's label may show a drug's class. Quoted, it reads as advice on that third."""
    by_name = (r for r in results if "drug_name" in r["call"]["arguments"] or "decision" in r)
    own = {item["drug"] for result in by_name for item in result["evidence"]}
    return [
        finding
        for finding in found
        if citation.last(finding, ledger.evidence)["drug"] in own or finding.get("kind") == "pair"
    ]


def _wanted(
    case: Case,
    decided: Sequence[ResultEntry],
    found: Sequence[Extract],
    evidence: Mapping[str, Evidence],
    opening: Sequence[Block],
) -> list[Extract]:
    """The passages below the opening, by their claim to room. Essential ones need none."""
    if not decided or case.is_comparison:
        wanted = choose(case, found, evidence, LONGEST_ANSWER)
    elif any(block["kind"] == "calculation" for block in opening):
        wanted = [*on_concerns(case, found, evidence), *decided[0]["findings"][:1]]
    else:
        is_whole = case.topic in _WHOLE_SECTIONS and _PLURAL.search(case.asked.text)
        asked = of_the_asked_section(case, found, evidence) if is_whole else []
        wanted = [*on_concerns(case, found, evidence), *asked, *likely_passages(decided, found)]
    shown = set(cited_by([block for block in opening if block["kind"] != "bottom_line"]))
    essential = [finding for finding in found if finding["essential"]]
    shown.update(id for id, item in evidence.items() if item["source"] == "calculator")
    wanted = [one for one in wanted if not _is_set_aside(one, decided)]
    return [one for one in (*wanted, *essential) if one["evidence"][-1] not in shown]


def _is_set_aside(finding: Extract, decided: Sequence[ResultEntry]) -> bool:
    """It is for another use, or on taking together the two drugs of a switch."""
    return any(
        finding["evidence"][-1] in decision.get("set_aside", ())
        or ("switched" in decision and finding.get("kind") in ("pair", "class"))
        for decision in (result["decision"] for result in decided)
    )


def _length(
    decided: Sequence[ResultEntry], opening: Sequence[Block], warnings: Sequence[Notice]
) -> int:
    """The less sure the bottom line, the more the reader is given to judge by."""
    if not decided or any(block["kind"] == "comparison" for block in opening):
        return LONGEST_ANSWER - _FOR_SOURCES
    if warnings or any(block["kind"] == "calculation" for block in opening):
        return _SHORT_ANSWER
    doubt = min(1, max(0, (SURE - belief_in(decided[0])) / (SURE - _UNSURE)))
    return round(_SHORT_ANSWER + doubt * (LONGEST_ANSWER - _SHORT_ANSWER))


def _review(case: Case, review: Review, found: Sequence[Extract], ledger: Ledger) -> list[Block]:
    room = _FOR_A_NOTE * len(case.concerns)
    on_notes = fill(on_concerns(case, found, ledger.evidence), ledger.evidence, room)
    return [*review_blocks(review, ledger.gaps), *citation.quotations(on_notes, ledger.evidence)]


def calculations(
    results: Sequence[ResultEntry], best: Sequence[Extract], evidence: Mapping[str, Evidence]
) -> list[Evidence]:
    """The kidney function that was worked out, if the best passages turn on it."""
    words = " ".join(citation.words_of(finding, evidence) for finding in best)
    tools = {relation_need(name).tool for name, said in _LABEL_WORDS.items() if said.search(words)}
    return [item for r in results if r["call"]["name"] in tools for item in r["evidence"]]


def _members_read(case: Case) -> str:
    read = ", ".join(case.subjects)
    return f"Of the class {case.classes[0]}, only these were read: {read}. Others may differ."


def _products(found: Sequence[Extract], evidence: Mapping[str, Evidence]) -> list[str]:
    """The whole of a list, of which there may be room to quote only a part."""
    lines = [
        f"Indicated: {citation.last(finding, evidence)['drug']}"
        if finding.get("kind") == "indicated"
        else finding["caption"]
        for finding in found
        if finding.get("kind") != "limitation"
    ]
    return list(dict.fromkeys(lines))


def _unmet_notes(
    case: Case, found: Sequence[Extract], evidence: Mapping[str, Evidence]
) -> Iterator[Gap]:
    for note in () if case.task else case.concerns[case.is_follow_up :]:
        raised = [
            one.text or one.name
            for one in note.keywords
            if one not in note.drugs and one.status != "denied"
        ]
        if raised and not any(speaks_to(note, finding, evidence) for finding in found):
            what = f"No passage that was read bears on your note about {', '.join(raised)}."
            yield Gap(what=what, why="silent")


def _gaps(case: Case, unmade: Sequence[Lookup]) -> Iterator[Gap]:
    if needs := list(dict.fromkeys(lookup.need.description for lookup in unmade)):
        yield Gap(what=f"These were not looked up: {'; '.join(needs)}.", why="not_checked")
    if beyond := case.drugs[MAX_DRUGS:]:
        what = f"Only the first {MAX_DRUGS} drugs were read, and not {', '.join(beyond)}."
        yield Gap(what=what, why="not_checked")
