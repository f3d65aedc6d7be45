"""A case's form: what is missing from it, and its fields as a rating and back."""

import hashlib
from collections.abc import Mapping
from datetime import UTC, datetime

from athena_r1.research.rating.assignment import Pairing
from athena_r1.research.rating.rubric import CRITERIA, SCALE, Rating, Verdict
from athena_r1.research.rating.study import Case, Shown

CANNOT_JUDGE = "unable"
CHOICES = {"a": "A", "tie": "Tie", "b": "B", CANNOT_JUDGE: "Cannot judge"}
MAX_COMMENT = 4_000
SCORES = {str(score): score for score in SCALE}

Fields = Mapping[str, str]


def sides(case: Case, pairing: Pairing) -> dict[str, Shown]:
    """Reasoning on one side alone would tell the systems apart."""
    shown = {"a": case.answers[pairing.a], "b": case.answers[pairing.b]}
    if all(side.reasoning for side in shown.values()):
        return shown
    return {letter: Shown(answer=side.answer, reasoning="") for letter, side in shown.items()}


def fingerprint(case: Case, pairing: Pairing) -> str:
    """Ties a form to the text that it stood under. It is made of nothing that the page hides."""
    texts = [case.question, *(side.model_dump_json() for side in sides(case, pairing).values())]
    return hashlib.sha256("\0".join(texts).encode()).hexdigest()[:16]


def faults_in(fields: Fields) -> dict[str, str]:
    faults = {key: fault for key in CRITERIA if (fault := _fault(fields, key))}
    if len(_comment(fields)) > MAX_COMMENT:
        faults["comment"] = f"Keep the comment within {MAX_COMMENT:,} characters."
    return faults


def rating_from(fields: Fields, rater: str, pairing: Pairing) -> Rating:
    return Rating(
        rater=rater,
        case=pairing.case,
        a=pairing.a,
        b=pairing.b,
        verdicts={key: _verdict(fields, key) for key in CRITERIA},
        comment=_comment(fields),
        saved_at=datetime.now(UTC).isoformat(timespec="seconds"),
    )


def fields_of(rating: Rating) -> Fields:
    fields = {"comment": rating.comment}
    for key, verdict in rating.verdicts.items():
        fields[key] = verdict.better if verdict else CANNOT_JUDGE
        if verdict:
            fields |= {f"{key}.a": str(verdict.a), f"{key}.b": str(verdict.b)}
    return fields


def _fault(fields: Fields, key: str) -> str | None:
    if fields.get(key) not in CHOICES:
        return "Say which is better, or that you cannot judge."
    unscored = [side.upper() for side in "ab" if fields.get(f"{key}.{side}") not in SCORES]
    if unscored and fields[key] != CANNOT_JUDGE:
        return f"Give a score to {' and '.join(unscored)}."
    return None


def _verdict(fields: Fields, key: str) -> Verdict | None:
    if fields[key] == CANNOT_JUDGE:
        return None
    scores = {side: fields[f"{key}.{side}"] for side in "ab"}
    return Verdict.model_validate({"better": fields[key], **scores})


def _comment(fields: Fields) -> str:
    return fields.get("comment", "").replace("\r\n", "\n").replace("\0", "").strip()
