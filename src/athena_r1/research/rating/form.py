"""A case's form: what is missing from it or at odds in it, and its fields as a rating and back."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime

from athena_r1.research.rating.assignment import Pairing
from athena_r1.research.rating.rubric import CRITERIA, SCALE, Rating, Verdict
from athena_r1.research.rating.study import BlindedAnswer, BlindedCase

CANNOT_JUDGE = "unable"
CHOICES = {"a": "A", "tie": "Tie", "b": "B", CANNOT_JUDGE: "Cannot judge"}
MAX_COMMENT = 4_000
SCORES = {str(score): score for score in SCALE}
_WIDEST_TIE = 1  # between the two scores

Fields = Mapping[str, str]


@dataclass(frozen=True)
class Conflict:
    message: str
    token: str  # sent back to confirm it, so that other scores are queried afresh


def sides(case: BlindedCase, pairing: Pairing) -> dict[str, BlindedAnswer]:
    """Reasoning on one side alone would tell the systems apart."""
    shown = {"a": case.answers[pairing.a], "b": case.answers[pairing.b]}
    if all(side.reasoning for side in shown.values()):
        return shown
    return {
        letter: BlindedAnswer(answer=side.answer, reasoning="") for letter, side in shown.items()
    }


def fingerprint(case: BlindedCase, pairing: Pairing) -> str:
    """Ties a form to the text that it stood under. It is made of nothing that the page hides."""
    texts = [case.question, *(side.model_dump_json() for side in sides(case, pairing).values())]
    return hashlib.sha256("\0".join(texts).encode()).hexdigest()[:16]


def faults_in(fields: Fields) -> dict[str, str]:
    faults = {key: fault for key in CRITERIA if (fault := _fault(fields, key))}
    if len(_comment(fields)) > MAX_COMMENT:
        faults["comment"] = f"Keep the comment within {MAX_COMMENT:,} characters."
    return faults


def conflicts_in(fields: Fields) -> dict[str, Conflict]:
    """Criteria whose scores go against the choice. Mostly a slip, but a rater may mean it."""
    verdicts = {key: _verdict(fields, key) for key in CRITERIA if not _fault(fields, key)}
    return {key: found for key, one in verdicts.items() if one and (found := _conflict(one))}


def unconfirmed_in(fields: Fields) -> list[str]:
    conflicts = conflicts_in(fields).items()
    return [key for key, conflict in conflicts if fields.get(f"{key}.meant") != conflict.token]


def version_of(shown: str, rating: Rating | None) -> str:
    """A browser's draft holds only for the text, and the saved rating, that it began from."""
    saved = [rating.saved_at, fields_of(rating)] if rating else None
    return hashlib.sha256(json.dumps([shown, saved]).encode()).hexdigest()[:16]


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
    return fields | {f"{key}.meant": one.token for key, one in conflicts_in(fields).items()}


def _fault(fields: Fields, key: str) -> str | None:
    if fields.get(key) not in CHOICES:
        return "Say which is better, or that you cannot judge."
    unscored = [side.upper() for side in "ab" if fields.get(f"{key}.{side}") not in SCORES]
    if unscored and fields[key] != CANNOT_JUDGE:
        return f"Give a score to {' and '.join(unscored)}."
    return None


def _conflict(verdict: Verdict) -> Conflict | None:
    lead = verdict.a - verdict.b
    if {"a": lead >= 0, "b": lead <= 0, "tie": abs(lead) <= _WIDEST_TIE}[verdict.better]:
        return None
    choice = "a tie" if verdict.better == "tie" else f"{verdict.better.upper()} as better"
    return Conflict(
        f"You chose {choice}, but scored A {verdict.a} and B {verdict.b}, where 5 is best.",
        f"{verdict.better} {verdict.a} {verdict.b}",
    )


def _verdict(fields: Fields, key: str) -> Verdict | None:
    if fields[key] == CANNOT_JUDGE:
        return None
    scores = {side: fields[f"{key}.{side}"] for side in "ab"}
    return Verdict.model_validate({"better": fields[key], **scores})


def _comment(fields: Fields) -> str:
    return fields.get("comment", "").replace("\r\n", "\n").replace("\0", "").strip()
