"""An answer as data. Markdown, the terminal, the page and the reports are renderings of it.

Every string is plain text, except in `Written`. `evidence` holds the ids that a block rests on.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from operator import itemgetter
from typing import Literal, NotRequired, cast

from typing_extensions import TypedDict

LONGEST_BOTTOM_LINE = 600  # characters
REJECTED = "Rejected by you"

Severity = Literal["serious", "possible", "caution", "info"]
GapReason = Literal["not_found", "silent", "unavailable", "not_checked", "missing_patient_fact"]
Verdict = Literal["supported", "contradicted", "unsupported", "not_checked"]


class Statement(TypedDict):
    """A stretch of a written text, with the verdict on the statement that ends it."""

    text: str
    verdict: Verdict | None
    mark: str  # the verdict as it stands after the statement: "matches S1"
    is_loud: bool  # the check found a fault, as against finding no support
    evidence: list[str]


class Emergency(TypedDict):
    """What to do at once. It stands before all else."""

    kind: Literal["emergency"]
    text: str


class BottomLine(TypedDict):
    """The conclusion, or why there is none."""

    kind: Literal["bottom_line"]
    text: str
    deciding: list[str]  # stretches of `text` to highlight
    severity: Severity | None
    source: str  # "Clozapine, Dosage and Administration"
    evidence: list[str]
    parts: NotRequired[list[Statement]]  # of a model's conclusion; with their marks, the text
    neutral: NotRequired[str]  # as a notice's


class Notice(TypedDict):
    """Why the answer does not settle the question, or what to know before relying on it."""

    kind: Literal["notice"]
    title: str  # "Not in this product's label"
    text: str
    why: NotRequired[GapReason]  # the kind of nothing that it reports
    neutral: NotRequired[str]  # for raters, if its words tell how the program works; "" hides it
    names: NotRequired[list[str]]  # what it finds missing, as the question words it


class Document(TypedDict):
    file: str  # its path within the user's folder
    date: str  # "effective 1 March 2026", "file last changed 2026-03-01"


class _Quoted(TypedDict):
    drug: str  # the product, or the name of a source that is no label
    place: str  # "Dosage and Administration, 2.3 Renal Impairment"
    caption: str  # why it is shown, where that is not plain
    passages: list[list[str]]  # the evidence of each passage: its stem, then itself
    evidence: list[str]
    nearby: NotRequired[bool]  # it does not speak of what was asked
    document: NotRequired[Document]  # it is from one of the user's own, and not from a label


class Quotation(_Quoted):
    """A source's own words."""

    kind: Literal["quotation"]
    lines: list[str]
    deciding: list[str]  # stretches of the lines to highlight


class Table(_Quoted):
    """Some rows of a label's table."""

    kind: Literal["table"]
    titles: list[str]
    header: list[str]  # empty if the label gives none
    rows: list[list[str]]
    notes: list[str]
    marked: list[list[int]]  # the row and column of each cell that is this patient's


Passages = Quotation | Table


class FindingBlock(TypedDict):
    """One problem with the patient's medicines."""

    kind: Literal["finding"]
    severity: Severity
    title: str  # "Contraindicated"
    text: str  # "simvastatin with clarithromycin: as a strong CYP3A inhibitor"
    brief: NotRequired[str]  # without the remark
    quotations: list[Passages]
    evidence: list[str]
    essential: bool  # it is shown whatever was asked
    changes_dose: NotRequired[bool]  # a review always quotes it


class Input(TypedDict):
    name: str  # "weight"
    value: str  # "25 kg"
    origin: str  # "given", "label" or "calculated"


class Calculation(TypedDict):
    """A figure that code worked out."""

    kind: Literal["calculation"]
    name: str  # "Loading dose"
    inputs: list[Input]
    formula: str  # with the figures put in: "15 to 20 mg PE/kg × 25 kg"
    result: str  # "375 to 500 mg PE"
    source: str  # of the formula: "Cockcroft-Gault", "Fosphenytoin, Dosage and Administration"
    evidence: list[str]


class ComparedRow(TypedDict):
    heading: str  # a drug
    cells: list[str]  # one for each column
    evidence: list[str]


class Comparison(TypedDict):
    """Several drugs side by side."""

    kind: Literal["comparison"]
    title: str
    columns: list[str]  # without that of the rows' headings
    rows: list[ComparedRow]
    evidence: list[str]


class Written(TypedDict):
    """The Markdown of a model or a reviewer, or a whole answer from before there were blocks."""

    kind: Literal["written"]
    parts: list[Statement]  # joined, they are the text
    failed: bool  # the check kept it from standing as the answer


class Listing(TypedDict):
    """Short lines that code wrote, such as the products that are indicated for a disease."""

    kind: Literal["listing"]
    title: str
    lines: list[str]
    neutral: NotRequired[str]  # its title for raters


class Facts(TypedDict):
    title: str  # "Medicines"; empty for age, sex and size
    entries: list[str]


class Understood(TypedDict):
    """The patient as read, for the reader to check."""

    kind: Literal["understood"]
    groups: list[Facts]
    flags: list[str]
    unread: list[str]


class GapLine(TypedDict):
    why: GapReason
    title: str  # "Not found"
    text: str
    is_rejected: NotRequired[bool]  # by the clinician, in review


class Gaps(TypedDict):
    """What could not be established, a line for each kind of nothing."""

    kind: Literal["gaps"]
    lines: list[GapLine]


class Source(TypedDict):
    name: str
    edition: str  # "label of 2024-05-01"
    url: str | None


class Sources(TypedDict):
    """Where the quotations are from, and what holds for the whole answer."""

    kind: Literal["sources"]
    sources: list[Source]
    remarks: list[str]


Block = (
    Emergency
    | BottomLine
    | Notice
    | FindingBlock
    | Quotation
    | Table
    | Calculation
    | Comparison
    | Written
    | Listing
    | Understood
    | Gaps
    | Sources
)


def notice(
    title: str,
    text: str = "",
    why: GapReason | None = None,
    *,
    neutral: str | None = None,
    names: Sequence[str] = (),
) -> Notice:
    block = Notice(kind="notice", title=title, text=text)
    if why:
        block["why"] = why
    if neutral is not None:
        block["neutral"] = neutral
    if names:
        block["names"] = list(names)
    return block


def listing(title: str, lines: list[str]) -> Listing:
    return Listing(kind="listing", title=title, lines=lines)


def plain(text: str) -> Statement:
    return Statement(text=text, verdict=None, mark="", is_loud=False, evidence=[])


def unchecked(markdown: str) -> Written:
    return Written(kind="written", parts=[plain(markdown)], failed=False)


def opening_of(blocks: Iterable[Block]) -> list[Emergency | BottomLine]:
    return [one for one in blocks if one["kind"] == "emergency" or one["kind"] == "bottom_line"]


def shortened(text: str, room: int) -> str:
    """Cut between words, since half a number would be another number."""
    return text if len(text) <= room else f"{text[: room - 4].rpartition(' ')[0]} […]"


def cited_by(blocks: Iterable[Block]) -> list[str]:
    """The ids of their evidence, each once."""
    ids: list[str] = []
    for block in blocks:
        if block["kind"] == "written":
            ids += [id for part in block["parts"] for id in part["evidence"]]
        else:
            ids += cast(list[str], block.get("evidence", []))
    return list(dict.fromkeys(ids))


def passages_in(blocks: Iterable[Block]) -> Iterator[Passages]:
    for block in blocks:
        if block["kind"] == "finding":
            yield from block["quotations"]
        elif block["kind"] == "quotation" or block["kind"] == "table":
            yield block


def stretches(text: str, deciding: Iterable[str]) -> Iterator[tuple[str, bool]]:
    """The text in pieces, each with whether it is to be highlighted."""
    decides = [False] * len(text)
    for words in deciding:
        if (at := text.find(words)) >= 0:
            decides[at : at + len(words)] = [True] * len(words)
    for highlighted, run in groupby(zip(text, decides, strict=True), itemgetter(1)):
        yield "".join(letter for letter, _ in run), highlighted
