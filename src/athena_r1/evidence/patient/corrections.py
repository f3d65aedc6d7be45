"""The facts of a patient one by one, and what the clinician types over one of them."""

import hashlib
import json
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from typing import Any, cast

from athena_r1.core.errors import InputError
from athena_r1.core.trace import Correction
from athena_r1.evidence.patient.chart import Chart
from athena_r1.evidence.patient.coding import concept_ids
from athena_r1.evidence.patient.fields import read_field
from athena_r1.evidence.patient.medicines import FindMentions
from athena_r1.evidence.patient.prose.results import results_in
from athena_r1.evidence.patient.record import LISTS, Patient, Status, blank_patient
from athena_r1.evidence.patient.review import finish
from athena_r1.evidence.patient.showing import entry_words, is_key, medicine_group, person_facts
from athena_r1.evidence.patient.values import shown
from athena_r1.evidence.vocabulary.conditions import concepts_in

# The key under which a patient's file would give each, and the unit of a bare number.
_FIELDS = {
    "weight_kg": ("weight", "kg"),
    "height_cm": ("height", "cm"),
    "pregnancy": ("pregnant", ""),
    "lactation": ("breastfeeding", ""),
    "no_known_allergies": ("allergies", ""),
}
_EXAMPLES = {
    "age": "72, or 8 months",
    "sex": "female or male",
    "pregnancy": "yes, no, or 24 weeks",
    "lactation": "yes or no",
    "medicines": "metformin 500 mg twice daily",
    "allergies": "penicillin (rash)",
    "no_known_allergies": "penicillin (rash)",
    "conditions": "heart failure",
}
_SINCE = ("stopped_days_ago", "days_ago")
# What else may come with a fact. Anything more is a fact of another kind.
_WITH = {
    "pregnancy": {"gestation_weeks"},
    "allergies": {"no_known_allergies"},
    "no_known_allergies": {"allergies"},
    "medicines": {"unrecognised"},
}


@dataclass
class Fact:
    id: str  # of its content, so that it names nothing once the fact has changed
    kind: str  # a key of `Patient`
    group: str  # the heading that it stands under
    words: str
    value: str  # as it would be typed
    status: Status | None = None  # of a medicine, allergy or condition


def facts_in(patient: Patient) -> list[Fact]:
    return [fact for fact, _ in _facts(patient)]


def read_correction(
    patient: Patient,
    fact_id: str,
    value: str | None,
    status: Status | None,
    find_mentions: FindMentions,
) -> Correction | None:
    """With no `value` the fact is removed. None if the patient has no such fact."""
    for fact, was in _facts(patient):
        if fact.id == fact_id:
            now = {} if value is None else _read(fact, was, value, status, find_mentions)
            facts = facts_in(cast(Patient, blank_patient() | now))
            change = "; ".join(one.words for one in facts)
            words = f"“{fact.words}” is {f'changed to “{change}”' if now else 'removed'}."
            return Correction(kind=fact.kind, was=was, now=now, words=words)
    return None


def _facts(patient: Patient) -> Iterator[tuple[Fact, Any]]:
    """Each with the data that it shows."""

    def fact(kind: str, data: Any, group: str, words: str, value: str) -> tuple[Fact, Any]:
        digest = hashlib.sha256(json.dumps([kind, data, words], sort_keys=True).encode())
        status = data["status"] if kind in LISTS else None
        return Fact(digest.hexdigest()[:12], kind, group, words, value, status), data

    for kind, words in person_facts(patient).items():
        yield fact(kind, patient.get(kind), "", words, _as_typed(patient, kind))
    for condition in patient["conditions"]:
        words = entry_words("conditions", condition)
        yield fact("conditions", condition, "Conditions", words, condition["name"])
    if patient["no_known_allergies"]:
        yield fact("no_known_allergies", True, "Allergies", "NKDA", "")
    for allergy in patient["allergies"]:
        typed = allergy["name"] + f" ({allergy['reaction']})" * bool(allergy["reaction"])
        yield fact("allergies", allergy, "Allergies", entry_words("allergies", allergy), typed)
    for order in patient["medicines"]:
        words = entry_words("medicines", order)
        yield fact("medicines", order, medicine_group(order), words, order["given"])
    for lab in sorted(patient["labs"], key=is_key, reverse=True):
        typed = f"{lab['comparator']}{shown(lab['value'])}"
        yield fact("labs", lab, "Labs", entry_words("labs", lab), typed)


def _as_typed(patient: Patient, kind: str) -> str:
    value = patient.get(kind)
    if kind == "pregnancy" and value == "present" and (weeks := patient["gestation_weeks"]):
        return f"{shown(weeks)} weeks"
    if kind in ("pregnancy", "lactation"):
        return {"present": "yes", "denied": "no"}.get(str(value), "")
    return shown(value) if isinstance(value, int | float) else str(value)


def _read(
    fact: Fact, was: Any, typed: str, status: Status | None, find_mentions: FindMentions
) -> dict[str, Any]:
    """The fields of `Patient` that the words give. Words that are not all read are refused."""
    if typed == fact.value:  # not read again, which would lose its codes and its date
        if fact.status is None or status is None or status == fact.status:
            raise InputError("That is what was understood already.")
        entry = {**was, "status": "present"}
        entry |= {key: None for key in _SINCE if key in was}
        _keep_standing(entry, was, status)
        return {fact.kind: [entry]}
    chart = Chart(date.today(), find_mentions)
    key, unit = _FIELDS.get(fact.kind, (fact.kind, ""))
    if fact.kind == "labs":
        key, unit = was["name"], was["unit"]
    is_bare = not any(letter.isalpha() or letter in "'’′" for letter in typed)
    is_read = read_field(chart, key, typed, unit * is_bare, of_labs=fact.kind == "labs")
    read, blank = finish(chart), blank_patient()
    now = {name: value for name, value in read.items() if value != blank.get(name)}
    kinds = {fact.kind, *_WITH.get(fact.kind, ())}
    if not is_read or kinds.isdisjoint(now) or now.keys() - {*kinds, "flags"}:
        like = _EXAMPLES.get(fact.kind, f"a number, in {unit} unless you give a unit")
        reasons = [flag["text"] for flag in read["flags"]] or ["That was not understood."]
        raise InputError(f"{' '.join(reasons)} Write it like this: {like}.")
    if fact.kind in ("medicines", "allergies") and _has_another_fact(typed, fact, read):
        raise InputError("That holds another kind of fact too. Send that one as a note.")
    if fact.kind in LISTS:
        for entry in cast(list[dict[str, Any]], now.get(fact.kind, [])):
            _keep_standing(entry, was, status or was["status"])
    return now


def _has_another_fact(typed: str, fact: Fact, read: Patient) -> bool:
    """The readers of an order and of an allergy pass over what is no part of one."""
    held = {
        *concept_ids(fact.value),
        *(id for one in read["medicines"] for id in (*one["purpose"], *concept_ids(one["name"]))),
        *(id for one in read["allergies"] for id in (*one["concepts"], *one["reaction_concepts"])),
    }
    named = (one for one in concepts_in(typed) if one.kind in ("condition", "factor"))
    return bool(results_in(typed)) or any(one.concept not in held for one in named)


def _keep_standing(entry: dict[str, Any], was: dict[str, Any], status: Status) -> None:
    """A new dose leaves a proposed drug proposed, for the same use, unless the words say not."""
    if entry["status"] != "present":
        return
    entry["status"] = status
    if "phase" in entry:
        entry["phase"] = {"present": "continuing", "past": "stopped"}.get(status)
        if entry["ingredients"] == was["ingredients"]:
            entry["purpose"] = entry["purpose"] or was["purpose"]
    if status == was["status"]:
        kept = ("phase", *_SINCE)
        entry.update({key: was[key] for key in kept if was.get(key) is not None})
