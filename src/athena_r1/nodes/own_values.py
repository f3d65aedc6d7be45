"""Laboratory values in the results of the user's own tools.

They are not the patient's until the clinician says so. What would follow from them is shown.
"""

import re
from collections.abc import Callable, Iterator, Sequence

from athena_r1.core.blocks import FindingBlock, Notice, notice
from athena_r1.core.ledger import results_in
from athena_r1.core.records import Evidence, Finding, Review, ToolResult, own_name
from athena_r1.core.trace import Entry
from athena_r1.evidence.claims.reading.fields import fields_in
from athena_r1.evidence.patient.prose import results as prose
from athena_r1.evidence.review.summary import finding_words

_A_LIMIT = re.compile(r"(?i)(?<!/)\b(?:min|max|threshold|limit|cut.?off|ref|normal|range)\w*")
_MOST_TOLD = 3


def with_own_values(
    reviewed: ToolResult, trace: Sequence[Entry], review_with: Callable[[str], ToolResult]
) -> ToolResult:
    """`review_with` reviews again, as if the clinician had added some words. It only adds."""
    items = [e for r in results_in(trace) for e in r["evidence"] if e.get("own") == "tool"]
    values = {words: item for item in items for words in _values_in(item)}
    review: Review = {"cells": [], "outside_label": [], **reviewed.get("review", {})}
    findings, blocks = [*review.get("findings", [])], [*review.get("blocks", [])]
    evidence, added = [*reviewed["evidence"]], list[FindingBlock]()
    for chosen in _extremes(list(values)):
        supposed = review_with("; ".join(words for _, _, words in chosen))
        for finding, block in _weighty(supposed):
            if not any(_is_as_grave(known, block) for known in (*blocks, *added)):
                added.append(block)
                findings.append(_in_doubt(finding))
                evidence += [e for e in supposed["evidence"] if e["id"] in block["evidence"]]
    if not added:
        return reviewed
    names = " and ".join(dict.fromkeys(map(own_name, values.values())))
    for finding, block in zip(findings[len(blocks) :], added, strict=True):
        finding["summary"] = f"By a value from {names}: {finding['summary']}"
        text = f"{block['text']}, if the value from {names} is this patient's"
        blocks.append({**block, "severity": finding["severity"], "text": text, "essential": True})
    order = ("serious", "possible", "caution", "info")
    pairs = sorted(zip(findings, blocks, strict=True), key=lambda p: order.index(p[0]["severity"]))
    review |= {"findings": [one for one, _ in pairs], "blocks": [one for _, one in pairs]}
    review["warning"] = _warning(names, added)
    return {**reviewed, "status": "ok", "evidence": evidence, "review": review}


def _values_in(item: Evidence) -> Iterator[tuple[str, float, str]]:
    """The test, its value, and the two in words. A threshold is nobody's value."""
    for text in fields_in(item["text"]) or item["text"].splitlines():
        for one in prose.results_in(text):
            lead = text[max(0, one.start - 20) : one.start]
            if one.value is None or one.comparator or one.is_range or _A_LIMIT.search(lead):
                continue
            name = one.quantity.name
            yield name, one.value, f"{name} {one.value:g} {one.quantity.unit}"


def _extremes(values: Sequence[tuple[str, float, str]]) -> list[list[tuple[str, float, str]]]:
    """The lowest of each test, and the highest, since either may be the latest."""
    lowest, highest = (
        sorted({one[0]: one for one in sorted(values, reverse=falling)}.values())
        for falling in (True, False)
    )
    return [lowest, highest] if lowest != highest else [lowest] * bool(values)


def _weighty(result: ToolResult) -> Iterator[tuple[Finding, FindingBlock]]:
    review = result.get("review", Review(cells=[], outside_label=[]))
    for finding, block in zip(review.get("findings", []), review.get("blocks", []), strict=True):
        if block["severity"] == "serious" or block.get("changes_dose"):
            yield finding, block


def _is_as_grave(known: FindingBlock, new: FindingBlock) -> bool:
    is_alike = (known["title"], known["severity"]) == (new["title"], new["severity"])
    return is_alike and (known["text"] == new["text"] or known["evidence"] == new["evidence"])


def _in_doubt(finding: Finding) -> Finding:
    return {**finding, "severity": "possible" if finding["severity"] == "serious" else "caution"}


def _warning(names: str, findings: Sequence[FindingBlock]) -> Notice:
    told = " ".join(map(finding_words, findings[:_MOST_TOLD]))
    return notice(
        "Confirm a value",
        f"If what {names} returned is this patient's: {told} It was not taken as a fact; "
        "give it in a note or a follow-up.",
    )
