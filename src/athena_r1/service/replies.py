"""What another agent is told: Markdown that stands alone, and the same as data, within limits."""

import json
from collections.abc import Iterable, Sequence
from typing import Annotated, Any, Literal, NotRequired

from pydantic import BaseModel, ConfigDict, Field
from typing_extensions import TypedDict

from athena_r1.core.blocks import Block, cited_by, notice, shortened
from athena_r1.core.markdown import as_markdown, escaped
from athena_r1.core.records import Claim, Evidence, Finding, Gap
from athena_r1.core.result import AnswerResult
from athena_r1.core.unread import unread_in

# In characters. Assistants cut a result at about 25,000 tokens, from the end, where the gaps are.
LONGEST_ANSWER, _ROOM_FOR_EVIDENCE, _LONGEST_UNREAD = 16_000, 8_000, 3_000
_MOST_FINDINGS = 30

CONSULT = (
    "Answer a question about a drug from the right product's US FDA label: dose (also worked out "
    "for a patient), contraindications, interactions, pregnancy, adverse reactions, approved uses. "
    "Gives a bottom line, the passages, findings for the patient, and what could not be "
    "established. Each call stands alone, so name the drugs and give every fact again. Pass on "
    "the marks and gaps: a label that is silent, not found or unavailable does not mean safe."
)

Patient = Annotated[
    str | dict[str, Any],
    Field(
        description="Age, sex, weight, labs with units, conditions, allergies, and medicines with "
        "doses: as a note, a table, JSON or FHIR. The content itself, never a file's name. Leave "
        "out names and identifiers."
    ),
]

Status = Literal[
    "answered",
    "insufficient_evidence",
    "needs_input",
    "paused",
    "failed",
    "completed",  # beside a contraindication, "ok" would mislead
    "not_found",
    "silent",
    "unavailable",
]
_MEANINGS: dict[Status, str] = {
    "insufficient_evidence": "The sources do not settle the question.",
    "needs_input": "There is no answer until a clinician responds.",
    "paused": "The run stopped before its answer.",
    "failed": "There is no answer, and nothing was ruled out.",
    "not_found": "A label was not found, which says nothing of the drug's safety.",
    "silent": "The labels were read and do not speak of it, which does not mean safe.",
    "unavailable": "A source did not respond, so nothing was ruled out.",
}


class Arguments(BaseModel):
    # A fact under a misspelt name must not be dropped in silence.
    model_config = ConfigDict(extra="forbid")


class Question(Arguments):
    question: str = Field(description="One question in plain words, naming the drugs.")
    patient: Patient | None = None


class Passage(TypedDict):
    """A source's own words."""

    id: str
    source: str
    text: str
    drug: NotRequired[str]
    section: NotRequired[str]
    effective_date: NotRequired[str]
    url: NotRequired[str]
    own: NotRequired[Annotated[str, Field(description="The user's tool or document; no label.")]]


class Reply(TypedDict):
    status: Status
    answer: Annotated[str, Field(description="Markdown that stands alone: the result's text.")]
    gaps: list[Gap]
    evidence: list[Passage]
    evidence_left_out: Annotated[int, Field(description="Cited passages that found no room.")]


class ReviewReply(Reply):
    bottom_line: str
    findings: Annotated[list[Finding], Field(description="Worst first.")]
    findings_left_out: Annotated[int, Field(description="Cautions and notes that found no room.")]


class ConsultReply(ReviewReply):
    claims: Annotated[list[Claim], Field(description="Checked statements, but for quotations.")]
    thread_id: str | None


def is_failure(reply: Reply) -> bool:
    return reply["status"] in ("failed", "unavailable")


def failure_text(cause: object) -> str:
    return reply("failed", [str(cause)], [], [])["answer"]


def consult_reply(result: AnswerResult, patient: object) -> ConsultReply:
    is_written = any(one["kind"] == "written" or "parts" in one for one in result.blocks)
    text = [fitted(result.blocks), unread_words(result.understood, patient)]
    ids = [*cited_by(result.blocks), *(id for one in result.findings for id in one["evidence"])]
    told = reply(result.status, text, result.gaps, cited(ids, result.evidence))
    return {
        **with_findings(told, result.bottom_line, result.findings),
        "claims": [one for one in result.claims if is_written or one["verdict"] != "supported"],
        "thread_id": result.thread_id,
    }


def reply(
    status: Status, paragraphs: Iterable[str], gaps: Sequence[Gap], evidence: Sequence[Evidence]
) -> Reply:
    """`evidence` is kept from the first on, while there is room."""
    opening = f"Status: {status}. {_MEANINGS.get(status, '')}".strip()
    passages, room = [], _ROOM_FOR_EVIDENCE
    for item in evidence:
        passage: Any = {k: v for k, v in item.items() if v and k in Passage.__annotations__}
        if (size := len(json.dumps(passage))) <= room:
            passages.append(passage)
            room -= size
    return Reply(
        status=status,
        answer="\n\n".join(filter(None, [opening, *paragraphs])),
        gaps=list(gaps),
        evidence=passages,
        evidence_left_out=len(evidence) - len(passages),
    )


def with_findings(told: Reply, bottom_line: str, findings: Sequence[Finding]) -> ReviewReply:
    kept = [
        one
        for place, one in enumerate(findings)
        if place < _MOST_FINDINGS or one["severity"] in ("serious", "possible")
    ]
    left_out = len(findings) - len(kept)
    return {**told, "bottom_line": bottom_line, "findings": kept, "findings_left_out": left_out}


def cited(ids: Iterable[str], evidence: Iterable[Evidence]) -> list[Evidence]:
    by_id = {item["id"]: item for item in evidence}
    return [by_id[id] for id in dict.fromkeys(ids) if id in by_id]


def fitted(blocks: Sequence[Block]) -> str:
    """Too long a review loses quotations from its last finding up. No finding or gap is lost."""
    kept, excess = list(blocks), len(as_markdown(blocks)) - LONGEST_ANSWER
    for at, block in reversed(list(enumerate(blocks))):
        if excess > 0 and block["kind"] == "finding":
            kept[at] = {**block, "quotations": []}
            excess -= len(as_markdown([block])) - len(as_markdown([kept[at]]))
    if kept != list(blocks):
        kept.append(notice("Shortened", "Later findings are not quoted. Ask about one to read it."))
    return as_markdown(kept)


def unread_words(understood: dict[str, Any] | None, patient: object) -> str:
    """Offsets into a file that came as a data: URL would point at its base64."""
    if not isinstance(patient, str) or patient.startswith("data:"):
        return ""
    heading, *lines = unread_in(understood, patient, "`patient`").split("\n")
    listed = (f"- {escaped(line.removeprefix('- '))}" for line in lines)
    return shortened("\n".join([heading, *listed]), _LONGEST_UNREAD)
