"""The plain data that tools return, checkpoints store and results carry."""

import hashlib
import json
from collections.abc import Sequence
from typing import Any, Literal, NotRequired

# Pydantic, which builds the graph's schemas, refuses typing.TypedDict before Python 3.12.
from typing_extensions import TypedDict

from athena_r1.core.blocks import Calculation, Comparison, FindingBlock, Notice, Passages, Verdict
from athena_r1.core.blocks import GapReason as GapReason
from athena_r1.core.blocks import Severity as Severity

ToolStatus = Literal["ok", "not_found", "silent", "unavailable", "bad_arguments"]
OwnKind = Literal["tool", "document"]


class Evidence(TypedDict):
    """A verbatim passage and where it stands. Only a real label fills the label fields."""

    id: str
    source: str
    tool: str
    drug: str | None
    set_id: str | None
    version: str | None
    effective_date: str | None
    section: str | None
    start: int | None
    end: int | None
    text: str
    url: str | None
    own: NotRequired[OwnKind]  # the user's own, named by `source`. It never overrides a label


ExtractKind = Literal[
    "pair",  # advice on two drugs together
    "unsettled",  # advice that may or may not cover the pair
    "class",  # the words that put a drug in a class
    "advice",  # on one drug
    "purpose",  # what a product is for, where another use was asked about
    "indicated",
    "not_indicated",
    "mentioned",
    "limitation",
]


class About(TypedDict, total=False):
    """What an extract's caption says, as data. Older threads have none of it."""

    kind: ExtractKind
    drugs: list[str]
    is_bare: bool  # the caption adds nothing to the quotation


class Extract(About):
    """Some evidence, ranked for the code that composes answers. Stored under "findings"."""

    evidence: list[str]  # ids in reading order: a list's stem, then its item
    heading: str  # "2.3 Recommendations for Use in Renal Impairment"
    caption: str  # why it is shown, where that is not plain: "Not indicated"; else empty
    score: float  # 0 to 1, comparable across the tools of one run
    essential: bool  # never to be left out of an answer


class Gap(TypedDict):
    """Something that the run could not establish. `what` is a sentence for the reader."""

    what: str
    why: GapReason
    rejected: NotRequired[str]  # what the clinician rejected in review, if that is the cause


class MissingFact(TypedDict):
    """A fact about the patient on which a label's dose depends, and which nobody gave."""

    fact: str  # "eGFR", "creatinine clearance", "weight", "indication"…
    drug: str
    question: str  # for the clinician; empty if it is only to be listed


ClaimKind = Literal[
    "matches", "contradicted", "invented", "reassurance", "unsettled", "beyond", "not_checked"
]


class Claim(TypedDict):
    """A statement of an answer, and how it stands to its source."""

    text: str
    evidence: list[str]
    verdict: Verdict
    reason: str
    kind: NotRequired[ClaimKind]  # how it is marked; older threads have neither field
    checked_by: NotRequired[Literal["code", "model"]]


class Cell(TypedDict):
    """What one drug's label says of one fact about the patient."""

    drug: str
    factor: str
    state: Literal["addressed"] | GapReason
    action: Literal["contraindicated", "avoid", "adjust", "monitor", "no_change"] | None
    evidence: list[str]
    possible_ban: NotRequired[Literal["contraindicated", "avoid"]]  # hangs on something unknown
    above_maximum: NotRequired[bool]  # the orders pass a ceiling that it sets


class Finding(TypedDict):
    """One problem with the patient's medicines, and the passages that it rests on."""

    severity: Severity
    drugs: list[str]  # lower-case generic names
    summary: str
    evidence: list[str]


class OutsideLabel(TypedDict):
    """A use that was asked about, and that this product's label does not cover."""

    drug: str  # as `Evidence.drug` names it
    condition: str


class Review(TypedDict):
    """Every drug in play, checked against the patient."""

    cells: list[Cell]
    outside_label: list[OutsideLabel]
    findings: NotRequired[list[Finding]]  # worst first; older threads have none
    blocks: NotRequired[list[FindingBlock]]  # the same findings, with their quotations
    summary: NotRequired[str]  # the Markdown that older threads have in their place
    warning: NotRequired[Notice]  # of what would follow from a value in the user's own tool


class Dosing(TypedDict):
    """A label's dose, worked out for the patient."""

    drug: str
    summary: str  # plain text that can be a bottom line: figure, working, the label's words
    deciding: list[str]  # stretches of `summary`
    is_settled: bool  # or it gives alternatives, or words that may change the figure
    calculations: list[Calculation]
    evidence: list[str]  # the passages, then the sums


class Decision(TypedDict):
    """The words of the labels that decide the question. Its passages are the result's findings."""

    text: str  # one or two lines, with their headings
    deciding: list[str]  # stretches of `text`
    is_serious: bool  # it opens with a serious finding
    passages: int  # how many of the findings `text` is from
    unmet: str  # a sentence on what is asked about and in no label; else empty
    is_doubtful: bool  # what is unmet may be an aside, and `text` the answer after all
    is_near: NotRequired[bool]  # whatever is unmet, `text` is on this patient's band or pair
    lacking: NotRequired[list[str]]  # the question's own words for what is unmet
    set_aside: NotRequired[list[str]]  # ids of passages for another use, switch or patient
    switched: NotRequired[list[str]]  # the ingredients, where `text` says how to switch two drugs


class Reactions(TypedDict):
    """Which of several labels list one reaction."""

    summary: str
    table: Comparison
    is_listed: bool  # by any of them


class FromDocuments(TypedDict):
    """What the user's own documents say, to stand beside what the labels do."""

    passages: list[Passages]  # after one that differs comes the label's
    differences: list[str]  # a sentence for each
    differing: list[str]  # the ids of those that differ


class ToolSpec(TypedDict):
    """A tool as a model sees it."""

    name: str
    description: str
    parameter: dict[str, Any]


class ToolCall(TypedDict):
    id: str
    name: str
    arguments: dict[str, Any]


class ToolResult(TypedDict):
    status: ToolStatus
    content: str  # all that a model is shown
    evidence: list[Evidence]
    findings: list[Extract]
    gaps: list[Gap]
    remarks: list[str]  # sentences that the reader must see: which product was read, and so on
    missing: NotRequired[list[MissingFact]]
    review: NotRequired[Review]
    dosing: NotRequired[Dosing]
    decision: NotRequired[Decision]
    reactions: NotRequired[Reactions]
    documents: NotRequired[FromDocuments]


class Usage(TypedDict):
    prompt_tokens: int
    completion_tokens: int


def tool_result(
    status: ToolStatus,
    content: str,
    *,
    evidence: Sequence[Evidence] = (),
    findings: Sequence[Extract] = (),
    gaps: Sequence[Gap] = (),
    remarks: Sequence[str] = (),
) -> ToolResult:
    return ToolResult(
        status=status,
        content=content,
        evidence=list(evidence),
        findings=list(findings),
        gaps=list(gaps),
        remarks=list(remarks),
    )


def nothing(why: Literal["not_found", "silent", "unavailable"], what: str) -> ToolResult:
    """A result without evidence, which tells model and reader alike which kind of nothing."""
    return tool_result(why, f"{why}: {what}", gaps=[Gap(what=what, why=why)])


def evidence_id(*identity: str | int | None) -> str:
    """Hash source, label, version, section, offsets and text."""
    return hashlib.sha256(json.dumps(identity).encode()).hexdigest()[:16]


def plain_evidence(
    source: str, tool: str, text: str, *, drug: str | None = None, url: str | None = None
) -> Evidence:
    """Evidence that is not a passage of a real label."""
    return Evidence(
        id=evidence_id(source, drug, text),
        source=source,
        tool=tool,
        drug=drug,
        set_id=None,
        version=None,
        effective_date=None,
        section=None,
        start=None,
        end=None,
        text=text,
        url=url,
    )


def own_evidence(
    kind: OwnKind, source: str, tool: str, text: str, *, place: str = "", date: str | None = None
) -> Evidence:
    """From a tool or document of the user's. `place` tells equal words in one source apart."""
    id = evidence_id(source, kind, place, date, text)
    return {**plain_evidence(source, tool, text), "id": id, "effective_date": date, "own": kind}


def own_name(item: Evidence) -> str:
    """As a reader is told it, so that it cannot pass for a label. Empty for any other source."""
    return f"your {item['own']} {item['source']}" if "own" in item else ""
