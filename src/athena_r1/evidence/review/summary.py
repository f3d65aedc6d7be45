"""A review as blocks: what it comes to, and as many of its findings as a reader will read."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from athena_r1.core.blocks import (
    LONGEST_BOTTOM_LINE,
    Block,
    BottomLine,
    FindingBlock,
    Passages,
    Severity,
    listing,
    unchecked,
)
from athena_r1.core.markdown import as_markdown
from athena_r1.core.records import Cell, Evidence, Extract, Gap, Review
from athena_r1.evidence import citation
from athena_r1.evidence.passages import section_title
from athena_r1.evidence.review.advice import Advice
from athena_r1.evidence.review.findings import Problem

_ROOM_FOR_ONE, _ROOM_A_DRUG, _MOST_ROOM = 1100, 300, 3200  # characters
_MOST_NAMED, _MOST_IN_THE_BOTTOM_LINE = 6, 4
_WORST: tuple[Severity, ...] = ("serious", "possible")
_MORE = " More follow."
_ALSO = "Also found, and quoted in the evidence"


def finding_block(problem: Problem, tool: str) -> FindingBlock:
    quotations = [block for advice in problem.advice for block in _quoted(advice, tool)]
    severity = problem.group.severity
    is_boxed = any(one.provision.section == "boxed_warning" for one in problem.advice)
    return FindingBlock(
        kind="finding",
        severity=severity,
        title=problem.group.title,
        text=problem.lead,
        brief=replace(problem, remark="").lead,
        quotations=quotations,
        evidence=list(dict.fromkeys(id for block in quotations for id in block["evidence"])),
        essential=problem.group.is_essential
        or severity == "serious"
        or (is_boxed and severity == "caution"),
        changes_dose=problem.kind == "adjust" and not problem.is_routine,
    )


def review_blocks(review: Review, gaps: Sequence[Gap]) -> list[Block]:
    if "blocks" not in review:
        return findings_shown(review)
    return [_conclusion(review, gaps), *findings_shown(review)]


def findings_shown(review: Review) -> list[Block]:
    """The weightiest findings are always quoted, others while there is room; the rest are named."""
    if "blocks" not in review:
        return [unchecked(review["summary"])] if review.get("summary") else []
    findings, drugs = review["blocks"], len({cell["drug"] for cell in review["cells"]})
    room = min(_MOST_ROOM, _ROOM_FOR_ONE + _ROOM_A_DRUG * (drugs - 1))
    essential = len(as_markdown(one for one in findings if _is_always_quoted(one)))
    left = max(room - essential, room // 3)  # many bans must not leave the rest unquoted
    shown: list[Block] = []
    cut: list[FindingBlock] = []
    for one in findings:
        length = 0 if _is_always_quoted(one) else len(as_markdown([one]))
        if length <= left:
            shown.append(one)
            left -= length
        elif one["severity"] in _WORST:
            shown.append({**one, "quotations": []})
        else:
            cut.append(one)
    return [*shown, {**listing(_ALSO, list(_named(cut))), "neutral": "Also"}] if cut else shown


def finding_words(finding: FindingBlock) -> str:
    return f"{finding['title']}: {finding['text']}."


def _is_always_quoted(finding: FindingBlock) -> bool:
    return finding["essential"] or finding.get("changes_dose", False)


def _conclusion(review: Review, gaps: Sequence[Gap]) -> BottomLine:
    findings = review["blocks"]
    severities = [one["severity"] for one in findings]
    serious, possible = map(severities.count, _WORST)
    if not (serious or possible):
        return _none_found(findings, gaps)
    worst = [one for one in findings if one["severity"] in _WORST]
    counts = f"{serious or 'No'} serious and {possible or 'no'} possible"
    text, named = f"{counts} finding{'s' * (possible != 1)}.", worst[:_MOST_IN_THE_BOTTOM_LINE]
    whole = list(map(finding_words, named))
    unread = _without_a_label(review["cells"])
    room = LONGEST_BOTTOM_LINE - len(unread) - len(_MORE)
    if len(" ".join([text, *whole])) > room:
        whole[1:] = (f"{one['title']}: {one.get('brief', one['text'])}." for one in named[1:])
    while whole[1:] and len(" ".join([text, *whole])) > room:
        whole.pop()
    text = " ".join([text, *whole]) + _MORE * (len(whole) < len(worst))
    line = citation.bottom_line(text + unread, deciding=whole[:1], severity=worst[0]["severity"])
    return {**line, "evidence": worst[0]["evidence"]}


def _without_a_label(cells: Sequence[Cell]) -> str:
    """A count of findings would read as the count for the whole regimen."""
    unread = (cell["drug"] for cell in cells if cell["state"] in ("not_found", "unavailable"))
    drugs = list(dict.fromkeys(unread))
    names = ", ".join(drugs) if len(drugs) <= _MOST_IN_THE_BOTTOM_LINE else f"{len(drugs)} drugs"
    return f" Not fully checked, for lack of a label: {names}." if drugs else ""


def _none_found(findings: Sequence[FindingBlock], gaps: Sequence[Gap]) -> BottomLine:
    """It must not read as "safe", so what was not checked stands in the same breath."""
    cautions = [one for one in findings if one["severity"] == "caution"]
    text = "No serious or possible problem was found in the labels that were read."
    if cautions:
        text += (
            f" The first of {len(cautions)} cautions follows." if cautions[1:] else " 1 caution."
        )
        text += f" {finding_words(cautions[0])}"
    open_points = [gap["what"] for gap in gaps if gap["why"] != "silent"]
    text += " Not checked: guidelines"
    whole = f"{text}, and the following. {' '.join(open_points)}" if open_points else f"{text}."
    counted = f"{text}, and {len(open_points)} point{'s' * (len(open_points) > 1)} listed below."
    text = whole if len(whole) <= LONGEST_BOTTOM_LINE else counted
    return citation.bottom_line(text, severity="caution" if cautions else None)


def _named(cut: Sequence[FindingBlock]) -> Iterator[str]:
    """An instruction that finds no room is still named, as far as a line goes."""
    for title in dict.fromkeys(one["title"] for one in cut):
        alike = [one for one in cut if one["title"] == title]
        named = [one.get("brief", one["text"]) for one in alike[:_MOST_NAMED]]
        more = [f"{len(alike) - len(named)} more"] * (len(alike) > len(named))
        yield f"{title}: {'; '.join([*named, *more])}"


def _quoted(advice: Advice, tool: str) -> list[Passages]:
    evidence: dict[str, Evidence] = {}
    extracts = []
    for passage in advice.passages:
        parts = [
            one.evidence(advice.provision.label, tool) for one in (passage.stem, passage) if one
        ]
        evidence |= {item["id"]: item for item in parts}
        ids, heading = [item["id"] for item in parts], passage.shown_heading
        if parts[-1]["section"] is None:  # a digest's evidence does not say where it stands
            heading = ", ".join(filter(None, [section_title(passage.section), heading]))
        extracts.append(
            Extract(evidence=ids, heading=heading, caption="", score=0, essential=False)
        )
    return citation.quotations(extracts, evidence, deciding=[advice.provision.sentence], brief=True)
