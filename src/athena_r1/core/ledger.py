"""What a trace adds up to: the case as told so far, and what its look-ups established."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from typing_extensions import TypedDict

from athena_r1.core.records import Evidence, Extract, Gap, MissingFact, Review, ToolCall
from athena_r1.core.trace import Correction, Entry, NoteEntry, ResultEntry

NEXT_TURN = "\n\f"  # parts one question or note from the next, since each may have several lines


class PlacedCorrection(TypedDict):
    correction: Correction
    after: int  # how many characters had been said before it


def latest_turn(trace: Sequence[Entry]) -> Sequence[Entry]:
    """The entries from the latest question on."""
    starts = (
        index for index in range(len(trace) - 1, -1, -1) if trace[index]["kind"] == "question"
    )
    return trace[next(starts, 0) :]


def latest_question(trace: Sequence[Entry]) -> str:
    """The user's own words."""
    question = latest_turn(trace)[0]
    assert question["kind"] == "question"
    return question.get("asked", question["text"])


def made_rounds(trace: Sequence[Entry]) -> int:
    """How many rounds of the latest question code made for the model."""
    return sum(bool(entry.get("by_code")) for entry in latest_turn(trace))


def case_text(trace: Iterable[Entry]) -> str:
    """Everything that the clinician has said, oldest first, so that later facts prevail."""
    return "\n".join(
        entry["text"] for entry in trace if entry["kind"] == "question" or entry["kind"] == "note"
    )


def said_in(trace: Iterable[Entry], *, since_record: bool = False) -> str:
    """The user's own questions and notes, oldest first. A record holds what came before it."""
    turns: list[str] = []
    for entry in (one for one in trace if "record" not in one and "correction" not in one):
        if entry["kind"] == "note":
            turns.append(entry["text"])
        elif entry["kind"] == "question":
            earlier = [] if since_record and "patient" in entry else turns
            turns = [*earlier, entry.get("asked", entry["text"])]
    return NEXT_TURN.join(turns)


def corrections_in(trace: Sequence[Entry], *, since_record: bool = False) -> list[PlacedCorrection]:
    """Each with its place in what `said_in` gives. A record holds those that came before it."""
    placed: list[PlacedCorrection] = []
    for at, entry in enumerate(trace):
        if since_record and ("patient" in entry or "record" in entry):
            placed = []
        elif entry["kind"] == "note" and "correction" in entry:
            after = len(said_in(trace[:at], since_record=since_record))
            placed.append(PlacedCorrection(correction=entry["correction"], after=after))
    return placed


def patient_record(trace: Sequence[Entry]) -> dict[str, Any] | None:
    """The latest record that came with a question, or as an edit of the state."""
    for entry in reversed(trace):
        if entry["kind"] == "question" and "patient" in entry:
            return dict(entry["patient"])
        if entry["kind"] == "note" and "record" in entry:
            return dict(entry["record"])
    return None


def notes_in(trace: Iterable[Entry]) -> list[NoteEntry]:
    return [entry for entry in trace if entry["kind"] == "note"]


def results_in(trace: Iterable[Entry]) -> list[ResultEntry]:
    return [entry for entry in trace if entry["kind"] == "result"]


def fresh_results(trace: Sequence[Entry]) -> list[ResultEntry]:
    """Passages are ranked by the case, so a note outdates the results that came before it."""
    heard = len(notes_in(trace))
    return [r for r in results_in(latest_turn(trace)) if r.get("notes_heard", heard) == heard]


def latest_review(results: Sequence[ResultEntry]) -> Review:
    reviews = (result["review"] for result in reversed(results) if "review" in result)
    return next(reviews, Review(cells=[], outside_label=[]))


def call_signature(call: ToolCall) -> str:
    return json.dumps([call["name"], call["arguments"]], sort_keys=True)


@dataclass(frozen=True)
class Ledger:
    """The sum of some results, each item once."""

    evidence: dict[str, Evidence]
    findings: list[Extract]
    gaps: list[Gap]
    remarks: list[str]
    missing: list[MissingFact]

    @classmethod
    def of(cls, results: Sequence[ResultEntry]) -> "Ledger":
        # A repeated call supersedes its earlier result, but no evidence is ever dropped.
        standing = {
            at if result.get("stands") else call_signature(result["call"]): result
            for at, result in enumerate(results)
        }.values()
        findings: dict[tuple[str, ...], Extract] = {}
        for finding in (finding for result in standing for finding in result["findings"]):
            key = tuple(finding["evidence"])
            findings[key] = max(finding, findings.get(key, finding), key=weight)
        return cls(
            evidence={item["id"]: item for result in results for item in result["evidence"]},
            findings=list(findings.values()),
            gaps=distinct_gaps(gap for result in standing for gap in result["gaps"]),
            remarks=list(dict.fromkeys(text for result in standing for text in result["remarks"])),
            missing=[fact for result in standing for fact in result.get("missing", [])],
        )


def weight(finding: Extract) -> tuple[bool, float]:
    return finding["essential"], finding["score"]


def distinct_gaps(gaps: Iterable[Gap]) -> list[Gap]:
    return list({(gap["what"], gap["why"]): gap for gap in gaps}.values())
