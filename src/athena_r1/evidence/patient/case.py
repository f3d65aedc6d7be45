"""The patient with what the question and the clinician's notes add. What is said later prevails."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from copy import deepcopy
from datetime import date
from functools import lru_cache
from typing import Any, Literal, cast

from athena_r1.core.ledger import NEXT_TURN, PlacedCorrection
from athena_r1.core.trace import Correction
from athena_r1.evidence.patient.chart import Chart
from athena_r1.evidence.patient.coding import concept_ids
from athena_r1.evidence.patient.medicines import (
    FindMentions,
    drugs_in,
    is_dosed,
    share_a_route,
    substances,
)
from athena_r1.evidence.patient.migration import upgraded
from athena_r1.evidence.patient.prose import read_prose
from athena_r1.evidence.patient.record import LISTS, Flag, Lab, Patient, blank_patient
from athena_r1.evidence.patient.review import distinct, finish
from athena_r1.evidence.patient.showing import lab_words
from athena_r1.evidence.patient.values import shown

_Kind = Literal["conditions", "allergies", "medicines"]
_Entry = Mapping[str, Any]  # a condition, an allergy or an order

_DETAILS = ("grade", "qualifiers", "dose", "times_a_day", "stopped_days_ago")
_SINGLE = {
    "age": "age",
    "sex": "sex",
    "weight_kg": "weight in kg",
    "height_cm": "height in cm",
    "pregnancy": "pregnancy",
    "gestation_weeks": "weeks of gestation",
    "lactation": "breastfeeding",
}


def with_case(
    patient: Patient | None,
    case: str,
    find_mentions: FindMentions,
    today: date | None = None,
    corrections: Sequence[PlacedCorrection] = (),
) -> Patient:
    """`case` is the question, then each note after NEXT_TURN. `patient` is not changed."""
    if patient and (held := patient.get("characters_held")):
        case, patient = case[held:].rjust(len(case)), patient.copy()
        del patient["characters_held"]
    record = upgraded(patient, find_mentions) if patient else blank_patient()
    merged, record = deepcopy(record), deepcopy(record) if corrections else record
    read, today = 0, today or date.today()
    for placed in corrections:
        words, read = case[read : placed["after"]], placed["after"]
        _add_words(merged, words, patient is not None, find_mentions, today)
        _correct(merged, placed["correction"])
        _correct(record, placed["correction"])  # or it would be flagged as differing from that
    _add_words(merged, case[read:], patient is not None, find_mentions, today)
    _flag_changes(merged, record)
    merged["flags"] = distinct(merged["flags"])
    return merged


def with_additions(record: Patient, text: str, chart: Chart) -> Patient:
    """`text` is read into the blank `chart` as part of the record, so its words are not kept."""
    merged = deepcopy(record)
    for part in merged["unread"]:
        if part["start"] is not None:  # offsets can point into one text only
            where = f"{part['where']} of the file"
            part.update({"kind": "field", "where": where, "start": None, "end": None})
    chart.patient["unread"] += read_prose(chart, text)
    _add(merged, text, finish(chart), chart.sex_is_implied)
    _flag_changes(merged, record)
    merged["flags"] = distinct(merged["flags"])
    return merged


def _add_words(
    merged: Patient, turns: str, has_patient: bool, find_mentions: FindMentions, today: date
) -> None:
    for line in filter(str.strip, turns.split(NEXT_TURN)):
        is_known, drugs = has_patient or merged["age"] is not None, tuple(find_mentions(line))
        _add(merged, line, *deepcopy(_read(line, is_known, today, find_mentions, drugs)))


def _add(merged: Patient, line: str, said: Patient, sex_is_implied: bool) -> None:
    if sex_is_implied and merged["sex"]:
        if merged["sex"] != said["sex"]:
            text = f"A pronoun suggests {said['sex']}; {merged['sex']} is used."
            said["flags"].append(Flag(kind="conflict", text=text, about=["sex"]))
        said["sex"] = None
    _merge_single(merged, said)
    _merge_labs(merged, said)
    for kind in LISTS:
        _merge_entries(merged, kind, said[kind])
    _merge_no_allergies(merged, said)
    # A later "I meant Paxlovid" settles an earlier slip.
    named = {word for m in said["medicines"] for word in m["name"].lower().split()[:1]}
    slips = [one for one in merged["unrecognised"] if named & set(one["suggestions"])]
    words = {one["word"] for one in slips}
    merged["medicines"] = [m for m in merged["medicines"] if m["name"].split()[0] not in words]
    unsettled = (one for one in merged["unrecognised"] if one not in slips)
    merged["unrecognised"] = distinct([*unsettled, *said["unrecognised"]])
    merged["flags"] += said["flags"]
    merged["unread"] = distinct([*said["unread"], *merged["unread"]])
    if "removed" in merged:
        again = {*concept_ids(line), *_names_in(said)}
        merged["removed"] = [name for name in merged["removed"] if name not in again]


@lru_cache(maxsize=64)
def _read(
    line: str, has_patient: bool, today: date, find_mentions: FindMentions, drugs: Hashable
) -> tuple[Patient, bool]:
    """Every call of a run needs this. `drugs` renews it when a source has learnt a name."""
    chart = Chart(today, find_mentions, "case")
    chart.has_patient = has_patient
    chart.patient["unread"] += read_prose(chart, line)
    return finish(chart), chart.sex_is_implied


def _correct(patient: Patient, correction: Correction) -> None:
    kind, was, fields = correction["kind"], correction["was"], cast(dict[str, Any], patient)
    now = cast(Patient, blank_patient() | deepcopy(correction["now"]))
    before = _names_in(patient)
    if kind == "labs":  # a new value also settles two that disagree
        rivals = [lab for lab in patient["labs"] if lab["name"] == was["name"]]
        wrong = [lab for lab in rivals if now["labs"] or lab["value"] == was["value"]]
        patient["labs"] = [lab for lab in patient["labs"] if lab not in wrong]
    elif kind in LISTS:
        _remove(fields[kind], was)
    else:
        fields[kind] = blank_patient().get(kind)
    if kind == "pregnancy":
        _forget_gestation(patient)
    _merge_single(patient, now)
    for name in (*LISTS, "labs"):
        fields[name] += now.get(name)
    _merge_no_allergies(patient, now)

    if kind == "medicines":
        slips = [one for one in patient["unrecognised"] if not was["name"].startswith(one["word"])]
        patient["unrecognised"] = slips + now["unrecognised"]
    about = was["name"] if isinstance(was, dict) else kind.partition("_")[0]
    changed = Flag(kind="corrected", text=f"Corrected: {correction['words']}", about=[])
    patient["flags"] = [*_without(about, patient["flags"]), *now["flags"], changed]
    patient["removed"] = sorted({*patient.get("removed", ()), *before} - _names_in(patient))


def _remove(entries: list[_Entry], was: _Entry) -> None:
    """An entry that was read from words differs a little from one reader of names to another."""
    alike = [one for one in entries if _is_same(one, was) and one["status"] == was["status"]]
    alike.sort(key=lambda one: (one != was, one.get("given") != was.get("given")))
    if alike:
        entries.remove(alike[0])


def _without(name: str, flags: Sequence[Flag]) -> Iterator[Flag]:
    """A doubt about this fact alone is settled by its correction."""
    for flag in flags:
        rest = [about for about in flag["about"] if about.casefold() != name.casefold()]
        if rest or not flag["about"]:
            yield {**flag, "about": rest}


def _names_in(patient: Patient) -> set[str]:
    """The concepts and ingredients by which words could name the patient's facts."""
    names = {state for state in ("pregnancy", "lactation") if patient.get(state)}
    for entry in cast(list[_Entry], [entry for kind in LISTS for entry in patient[kind]]):
        names.update(entry.get("ingredients", ()), entry.get("reaction_concepts", ()))
        names.update(entry.get("concepts", ()), (drug.key for drug in drugs_in(entry["name"])))
    return names


def under_record(said: Patient, record: Patient) -> Patient:
    """The record, with those earlier facts that it does not speak of."""
    measured = {lab["name"] for lab in record["labs"]}
    drugs = set(map(substances, [*record["medicines"], *record["allergies"]]))
    known = record["conditions"]
    kept: dict[str, list[Any]] = {
        "labs": [lab for lab in said["labs"] if lab["name"] not in measured],
        "medicines": [one for one in said["medicines"] if substances(one) not in drugs],
        "allergies": [one for one in said["allergies"] if substances(one) not in drugs],
        "conditions": [c for c in said["conditions"] if not any(_is_same(c, k) for k in known)],
    }
    merged: dict[str, Any] = dict(record)
    merged |= {key: said.get(key) for key in _SINGLE if merged[key] is None}
    return cast(Patient, merged | {key: [*merged[key], *more] for key, more in kept.items()})


def _changed(patient: Patient, what: str, said: object, recorded: object) -> None:
    said, recorded = (
        shown(v) if isinstance(v, int | float) else str(v).replace("_", " ")
        for v in (said, recorded)
    )
    text = f"{what}: the question or a note says {said}, which is used; the record says {recorded}."
    patient["flags"].append(Flag(kind="changed", text=text, about=[what]))


def _forget_gestation(patient: Patient) -> None:
    patient["gestation_weeks"] = None
    patient["conditions"] = [
        c for c in patient["conditions"] if not c["name"].endswith(" trimester")
    ]


def _merge_single(patient: Patient, said: Patient) -> None:
    if said["pregnancy"] == "denied":
        _forget_gestation(patient)
    if patient["pregnancy"] == "present" and said["pregnancy"] in ("past", "someone_else"):
        said["pregnancy"] = None
    cast(dict[str, Any], patient).update(
        {key: value for key, value in said.items() if key in _SINGLE and value is not None}
    )


def _flag_changes(patient: Patient, record: Patient) -> None:
    for key, name in _SINGLE.items():
        now, before = patient.get(key), record.get(key)
        if None not in (now, before) and now != before:
            _changed(patient, name.capitalize(), now, before)
    for lab in patient["labs"]:
        recorded = [old for old in record["labs"] if old["name"] == lab["name"]]
        if recorded and lab not in recorded:
            _changed(patient, lab["name"], _value(lab), " and ".join(map(_value, recorded)))


def _value(lab: Lab) -> str:
    return lab_words(lab).removeprefix(f"{lab['name']} ")


def _merge_labs(patient: Patient, said: Patient) -> None:
    for lab in said["labs"]:
        name = lab["name"]
        if [old["value"] for old in patient["labs"] if old["name"] == name] != [lab["value"]]:
            patient["labs"] = [*(old for old in patient["labs"] if old["name"] != name), lab]
            for flag in patient["flags"]:  # they spoke of the value that is now replaced
                flag["about"] = [about for about in flag["about"] if about != name]


def _is_same(one: _Entry, other: _Entry) -> bool:
    """All grades of a scale are one condition, and a drug's gel and tablets are two orders."""
    if "ingredients" in one:
        return substances(one) == substances(other) and share_a_route(one, other)
    if one["grade"] and other["grade"]:
        return bool(one["grade"]["scale"] == other["grade"]["scale"])
    first, second = (c["concepts"][:1] or c["name"].casefold() for c in (one, other))
    return bool(first == second)


def _adds_nothing(kind: _Kind, said: _Entry, known: _Entry) -> bool:
    # "History of heart failure" does not end the record's heart failure.
    vague = ("proposed",) if kind == "medicines" else ("proposed", "past")
    agreeing = (said["status"], "present" if said["status"] in vague else None)
    return known["status"] in agreeing and all(
        said.get(detail) in (None, [], known.get(detail)) for detail in _DETAILS
    )


def _merge_entries(patient: Patient, kind: _Kind, new: Sequence[_Entry]) -> None:
    """Each replaces what is known of the same thing in the same person, unless it agrees."""
    entries = cast(list[_Entry], patient[kind])
    for said in new:
        status = said["status"]
        same = [
            one
            for one in entries
            if _is_same(one, said)
            and (one["status"] == "someone_else") == (status == "someone_else")
        ]
        if any(_adds_nothing(kind, said, one) for one in same):
            continue
        if kind == "medicines":
            replaced = _orders_replaced(same, said, new)
        elif status == "proposed" and said.get("grade") and any(one in new for one in same):
            replaced = []  # the worse end of a range stands beside the milder
        else:  # words that give no grade leave a known one standing
            replaced = [
                c for c in same if c["status"] != status or said.get("grade") or not c.get("grade")
            ]
        for old in replaced:
            entries.remove(old)
            if old["origin"] == "record":
                what = f"{old['name']} allergy" if kind == "allergies" else old["name"]
                _changed(patient, what, _difference(said, old), _difference(old, said))
        if kind == "medicines" and len(replaced) == 1 and not is_dosed(said):
            news = ("status", "phase", "stopped_days_ago", "origin")
            said = {**replaced[0], **{key: said[key] for key in news}}
        entries.append(said)


def _difference(entry: _Entry, other: _Entry) -> object:
    if entry["status"] != other["status"]:
        return entry["status"]
    return entry["grade"]["value"] if entry.get("grade") else entry.get("given", entry["name"])


def _orders_replaced(same: list[_Entry], said: _Entry, same_line: Sequence[_Entry]) -> list[_Entry]:
    """A proposal stands beside what is taken, and two orders in one sentence are two orders."""
    status = said["status"]
    replaced = [
        m
        for m in same
        if (status != "proposed" or m["status"] == "proposed")
        and (status != "denied" or m["status"] != "past")
        and not any(m is other for other in same_line)
    ]
    if status == "present" and sum(m["status"] == "present" for m in replaced) > 1:
        return [m for m in replaced if m["dose"] == said["dose"]][:1]
    return replaced


def _merge_no_allergies(patient: Patient, said: Patient) -> None:
    has_one = any(allergy["status"] == "present" for allergy in patient["allergies"])
    if said["no_known_allergies"] and not has_one:
        patient["no_known_allergies"] = True
    elif has_one and (
        said["no_known_allergies"] or (said["allergies"] and patient["no_known_allergies"])
    ):
        patient["no_known_allergies"] = False
        text = 'Both an allergy and "no known allergies" were given; the allergy is counted.'
        patient["flags"].append(Flag(kind="conflict", text=text, about=[]))
