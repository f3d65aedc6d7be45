"""The order in which every answer runs, whichever backend wrote its body."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from athena_r1.core.blocks import (
    LONGEST_BOTTOM_LINE,
    REJECTED,
    Block,
    BottomLine,
    FindingBlock,
    GapLine,
    Gaps,
    Notice,
    Sources,
    cited_by,
    notice,
    plain,
    shortened,
    unchecked,
)
from athena_r1.core.markdown import notice_words
from athena_r1.core.records import Evidence, Gap, GapReason
from athena_r1.evidence import citation
from athena_r1.evidence.review.summary import finding_words

NEVER_CHECKED = "Guidelines, recalls and market status were not checked."
LEFT_OPEN = notice(REJECTED, "Look-ups that the question needs were not made, so it is still open.")

_TITLES: dict[GapReason, str] = {
    "unavailable": "Source unavailable",
    "not_found": "Not found",
    "missing_patient_fact": "Not given",
    "not_checked": "Not checked",
    "silent": "Source silent",
}
_NO_CONCLUSION = "No single passage settles this. Read the passages below."
_NOTHING = "There is nothing to quote."


@dataclass(frozen=True)
class Frame:
    """What stands around the body of an answer."""

    warnings: Sequence[Block] = ()  # why the body does not settle the question
    understood: Sequence[Block] = ()
    gaps: Sequence[Gap] = ()
    remarks: Sequence[str] = ()
    evidence: Mapping[str, Evidence] = field(default_factory=dict)
    serious: Sequence[FindingBlock] = ()  # the review's, worst first
    differences: Sequence[Notice] = ()  # of the user's documents from a label

    def around(self, body: Sequence[Block]) -> list[Block]:
        """Where the body has no bottom line, the first warning is that."""
        urgent = [block for block in body if block["kind"] == "emergency"]
        room = LONGEST_BOTTOM_LINE - sum(len(block["text"]) + 2 for block in urgent)
        rest = [block for block in body if block["kind"] not in ("emergency", "bottom_line")]
        warnings = list(self.warnings)
        line = next((block for block in body if block["kind"] == "bottom_line"), None)
        if line is None and warnings and (first := warnings[0])["kind"] == "notice":
            line = _as_bottom_line(first)
            warnings = warnings[len(notice_words(first)) <= room :]
        if line is None and not rest and any("rejected" in gap for gap in self.gaps):
            line = _as_bottom_line(LEFT_OPEN)
        line = _within(line or citation.bottom_line(_NO_CONCLUSION if rest else _NOTHING), room)
        line = _with_the_worst(line, self.serious, room)
        for difference in self.differences:
            line = _with_more(line, f" {difference['title']}.", room) or line
        if not (self.differences or line["evidence"]) and any("document" in one for one in rest):
            line = _with_more(line, " Your documents are quoted below.", room) or line

        told = [line["text"], *(one["text"] for one in warnings if one["kind"] == "notice")]
        gaps = [gap for gap in self.gaps if not any(gap["what"] in text for text in told)]
        cited = (self.evidence[id] for id in cited_by([line, *rest]) if id in self.evidence)
        remarks = _once_each([*self.remarks, NEVER_CHECKED])
        sources = citation.sources_of(item for item in cited if item["source"] != "calculator")
        return [
            *urgent,
            line,
            *self.differences,
            *warnings,
            *(_with_the_row_of(line, block) for block in rest if not _is_held_by(line, block)),
            *self.understood,
            *gaps_block(gaps),
            Sources(kind="sources", sources=sources, remarks=remarks),
        ]


def gaps_block(gaps: Sequence[Gap]) -> list[Gaps]:
    """A line for each kind of nothing; no block if there is none."""
    lines = [
        GapLine(why=why, title=title, text=" ".join(" ".join(_once_each(texts)).split()))
        for why, title in _TITLES.items()
        if (texts := [gap["what"] for gap in gaps if gap["why"] == why and "rejected" not in gap])
    ]
    if rejected := dict.fromkeys(gap["rejected"] for gap in gaps if "rejected" in gap):
        text = f"Left out, and so still open: {'; '.join(rejected)}."
        lines.insert(0, GapLine(why="not_checked", title=REJECTED, text=text, is_rejected=True))
    return [Gaps(kind="gaps", lines=lines)] if lines else []


def as_blocks(stored: Iterable[Block | str]) -> list[Block]:
    """Threads from before there were blocks hold Markdown in their place."""
    return [unchecked(one) if isinstance(one, str) else one for one in stored if one]


def _as_bottom_line(warning: Notice) -> BottomLine:
    line = citation.bottom_line(notice_words(warning), deciding=[warning["title"]])
    return {**line, "neutral": warning["neutral"]} if "neutral" in warning else line


def _within(line: BottomLine, room: int) -> BottomLine:
    if len(line["text"]) <= room:
        return line
    text = shortened(line["text"], room)
    return {**line, "text": text, "deciding": [one for one in line["deciding"] if one in text]}


def _with_the_worst(line: BottomLine, serious: Sequence[FindingBlock], room: int) -> BottomLine:
    """Many readers stop at the bottom line, so it must not pass over a serious finding."""
    said = set() if "parts" in line else set(line["evidence"])  # a model may cite it for less
    unsaid = [one for one in serious if said.isdisjoint(one["evidence"])]
    if not unsaid or line["severity"] == "serious":
        return line
    for words in (f" Serious finding. {finding_words(unsaid[0])}", " A serious finding follows."):
        if longer := _with_more(line, words, room):
            return {**longer, "severity": "serious", "deciding": [*line["deciding"], words.strip()]}
    return line


def _with_more(line: BottomLine, words: str, room: int) -> BottomLine | None:
    """None if there is no room: the deciding words are never cut for them."""
    if len(line["text"] + words) > room:
        return None
    longer: BottomLine = {**line, "text": line["text"] + words}
    return {**longer, "parts": [*line["parts"], plain(words)]} if "parts" in line else longer


def _with_the_row_of(line: BottomLine, block: Block) -> Block:
    """The row or the cell that the bottom line quotes is marked in its table."""
    if (
        block["kind"] != "table"
        or block["marked"]
        or set(block["evidence"]).isdisjoint(line["evidence"])
    ):
        return block
    rows, marked = block["rows"], []
    for at, row in enumerate(rows if len(rows) > 1 else []):
        # "<20 | 5 mg" must not be taken for the row "20 | 5 mg".
        whole = rf"(?:^|[“\"]|: ){re.escape(' | '.join(row))}(?:$|[”\"]|\.(?!\d))"
        if len(row) > 1 and re.search(whole, line["text"]):
            deciding = (n for n, cell in enumerate(row) if any(w in cell for w in line["deciding"]))
            marked.append([at, next(deciding, 0)])
        for column, (title, cell) in enumerate(zip(block["header"], row, strict=False)):
            if re.search(rf"(?:^|: ){re.escape(f'{row[0]}: {title}: {cell}')}(?!\S)", line["text"]):
                marked.append([at, column])
    return {**block, "marked": marked}


def _is_held_by(line: BottomLine, block: Block) -> bool:
    return (
        block["kind"] == "quotation"
        and set(block["evidence"]) <= set(line["evidence"])
        and bool(line["source"])
        and "parts" not in line
        and " ".join(block["lines"]) in line["text"]
    )


def _once_each(texts: Sequence[str]) -> list[str]:
    """Without a text that another holds word for word."""
    return [t for t in dict.fromkeys(texts) if not any(t in o != t for o in texts)]
