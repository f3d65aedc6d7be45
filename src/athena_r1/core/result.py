"""What a run gives back."""

from dataclasses import dataclass, field
from typing import Any, Literal, NotRequired

from typing_extensions import TypedDict

from athena_r1.core.blocks import LONGEST_BOTTOM_LINE, Block, unchecked
from athena_r1.core.records import Cell, Claim, Evidence, Finding, Gap, Usage
from athena_r1.core.trace import Turn

Status = Literal["answered", "insufficient_evidence", "needs_input", "paused", "failed"]


class Note(TypedDict):
    text: str
    round: int  # the first round that heard it


class Pending(TypedDict):
    """What the run is waiting for."""

    id: str  # a response that names it can answer nothing else
    kind: Literal["question", "review"]
    question: str | None
    action_requests: list[dict[str, Any]]
    blocks: NotRequired[list[Block]]  # of an answer that waits for its review
    remark: NotRequired[str]  # why the answer is not the one that the clinician edited
    edit: NotRequired[str]  # the text of that edit


@dataclass
class AnswerResult:
    """The answer, with everything needed to check it."""

    answer: str
    conversation: list[Turn] = field(default_factory=list)
    rounds_used: int = 0
    elapsed_s: float = 0.0
    tools_used: list[str] = field(default_factory=list)
    cancelled: bool = False
    forced: bool = False
    thread_id: str | None = None
    backend: str | None = None
    usage: Usage = field(default_factory=lambda: Usage(prompt_tokens=0, completion_tokens=0))
    status: Status = "answered"
    evidence: list[Evidence] = field(default_factory=list)
    claims: list[Claim] = field(default_factory=list)
    gaps: list[Gap] = field(default_factory=list)
    coverage: list[Cell] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)
    pending: Pending | None = None
    findings: list[Finding] = field(default_factory=list)
    understood: dict[str, Any] | None = None  # the patient as data, if anything is known of one
    bottom_line: str = ""  # plain text, with which `answer` opens
    blocks: list[Block] = field(default_factory=list)  # of which `answer` is a rendering

    def __post_init__(self) -> None:
        """A result that is only a text, as older threads hold it, is shown as that."""
        if not self.blocks and self.answer:
            self.blocks = [unchecked(self.answer)]
        if not self.bottom_line and self.status not in ("answered", "insufficient_evidence"):
            self.bottom_line = self.answer.partition("\n")[0][:LONGEST_BOTTOM_LINE]

    @property
    def rejected(self) -> bool:
        """It settles nothing, and the clinician rejected the answer or a look-up."""
        return self.status == "insufficient_evidence" and any("rejected" in g for g in self.gaps)


class MarkedClaim(Claim):
    """A statement of a text that was handed in, which is `text[start:end]`."""

    start: int
    end: int
    mark: str  # its kind, in the reader's words
    is_loud: bool


@dataclass
class CheckResult:
    """A text, statement by statement, against the labels of the drugs that it names."""

    claims: list[MarkedClaim]
    evidence: list[Evidence]  # the passages that the claims and findings cite
    findings: list[Finding] = field(default_factory=list)  # serious, and not in the text
    gaps: list[Gap] = field(default_factory=list)  # labels and facts that could not be had
    remarks: list[str] = field(default_factory=list)  # which product a name was taken for
    understood: dict[str, Any] | None = None  # the patient as data
