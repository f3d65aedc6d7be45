"""The patient in words: for a model, and for the reader who must check what was understood."""

import re
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from athena_r1.core.blocks import Facts, Understood
from athena_r1.core.markdown import as_markdown
from athena_r1.evidence.patient.quantities import quantities
from athena_r1.evidence.patient.record import Allergy, Condition, Lab, Medicine, Patient, Status
from athena_r1.evidence.patient.values import shown
from athena_r1.evidence.vocabulary.conditions import own_concepts

_BEFORE: dict[Status, str] = {
    "present": "",
    "denied": "no ",
    "past": "history of ",
    "proposed": "planned ",
    "someone_else": "family history of ",
}
_SOMEONE = "their partner or relative"
_BEFORE_A_MEDICINE = _BEFORE | {
    "someone_else": f"{_SOMEONE} takes ",
    "denied": "not taking ",
    "past": "stopped ",
    "proposed": "considering ",
}
_CAUTIONS = {
    "conflict": "disputed",
    "stale_order": "old order",
    "stale_value": "old",
    "implausible": "doubtful",
}
_MEDICINE_GROUPS = {"present": "Medicines", "proposed": "Asked about or proposed"}
_OTHER_MEDICINES = "Other medicines"
_MOST_UNREAD = 12
_MOST_LABS = 10


def describe(patient: Patient) -> str:
    """Plain lines for a model. Nothing reads them back."""
    died = any(flag["kind"] == "death" for flag in patient["flags"])
    medicines = [
        f"- {_medicine_words(m)}{_aside(_ordered(m), *_cautions(patient, m['name']))}"
        for m in patient["medicines"]
    ]
    labs = [
        f"{_result(lab)}{_aside(lab['date'], *_cautions(patient, lab['name']))}"
        for lab in patient["labs"]
    ]
    lines = [
        "Deceased, by the record." if died else "",
        _person(patient),
        _listed("Conditions", map(_condition_words, patient["conditions"])),
        _listed("Allergies", _allergies(patient)),
        *(["Medicines:", *medicines] if medicines else []),
        _listed("Labs", labs),
    ]
    return "\n".join(filter(None, lines))


def shown_back(patient: Patient) -> str:
    """Markdown. Empty if nothing is known of the patient."""
    return as_markdown(understood_block(patient))


def understood_block(patient: Patient) -> list[Understood]:
    """No block if nothing is known of the patient."""
    groups = {
        title: [m for m in patient["medicines"] if medicine_group(m) == title]
        for title in (*_MEDICINE_GROUPS.values(), _OTHER_MEDICINES)
    }
    places = (f'"{p["words"]}"' if "words" in p else p["where"] for p in patient["unread"])
    unread = list(dict.fromkeys(places))
    if len(unread) > _MOST_UNREAD:
        unread[_MOST_UNREAD:] = [f"and {len(unread) - _MOST_UNREAD} more"]
    entries = {
        "": list(filter(None, [_person(patient)])),
        "Conditions": list(map(_condition_words, patient["conditions"])),
        "Allergies": _allergies(patient),
        **{title: list(map(_order_as_read, group)) for title, group in groups.items()},
        "Labs": _labs_as_read(patient["labs"]),
    }
    facts = [Facts(title=title, entries=found) for title, found in entries.items() if found]
    flags = [flag["text"] for flag in patient["flags"]]
    block = Understood(kind="understood", groups=facts, flags=flags, unread=unread)
    return [block] if facts or flags or unread else []


def medicine_group(medicine: Medicine) -> str:
    return _MEDICINE_GROUPS.get(medicine["status"], _OTHER_MEDICINES)


def entry_words(kind: str, entry: Any) -> str:
    """One entry of the patient's list of this kind."""
    words: dict[str, Callable[[Any], str]] = {
        "conditions": _condition_words,
        "allergies": _allergy_words,
        "medicines": _order_as_read,
        "labs": lab_words,
    }
    return words[kind](entry)


def short_name(medicine: Medicine) -> str:
    """Without strength and form, where every ingredient is known."""
    known, name = medicine["ingredients"], medicine["name"]
    return "/".join(known) if len(known) > name.count(" / ") else name


def lab_words(lab: Lab) -> str:
    return _result(lab) + _aside(lab["date"])


def _result(lab: Lab) -> str:
    return f"{lab['name']} {lab['comparator']}{shown(lab['value'])} {lab['unit']}".strip()


def _aside(*remarks: str | None) -> str:
    return f" ({', '.join(filter(None, remarks))})" if any(remarks) else ""


def _listed(title: str, entries: Iterable[str]) -> str:
    joined = "; ".join(entries)
    return f"{title}: {joined}" if joined else ""


def _cautions(patient: Patient, name: str) -> list[str]:
    kinds = dict.fromkeys(flag["kind"] for flag in patient["flags"] if name in flag["about"])
    return [_CAUTIONS[kind] for kind in kinds if kind in _CAUTIONS]


def _age_words(years: float) -> str:
    if years >= 2:
        return f"{shown(round(years, 1))}-year-old"
    return (
        f"{shown(round(years * 12, 1))}-month-old"
        if years >= 0.16
        else f"{round(years * 365.25)}-day-old"
    )


def _person(patient: Patient) -> str:
    facts = person_facts(patient)
    who = " ".join(facts.pop(kind) for kind in ("age", "sex") if kind in facts)
    return "; ".join(filter(None, [who, *facts.values()]))


def person_facts(patient: Patient) -> dict[str, str]:
    """The words for each single fact that is known, by its field."""
    age, weeks = patient["age"], patient["gestation_weeks"]
    states: dict[Status, str] = {
        "present": "{}",
        "denied": "not {}",
        "past": "previously {}",
        "proposed": "planning to be {}",
        "someone_else": f"{_SOMEONE} is {{}}",
    }
    pregnant = (
        f"{shown(weeks)} weeks pregnant"
        if weeks and patient["pregnancy"] == "present"
        else "pregnant"
    )
    words = {
        "age": _age_words(age) if age is not None else "",
        "sex": patient["sex"],
        "weight_kg": f"weight {shown(patient['weight_kg'])} kg" if patient["weight_kg"] else "",
        "height_cm": f"height {shown(patient['height_cm'])} cm" if patient["height_cm"] else "",
        "pregnancy": states[patient["pregnancy"]].format(pregnant) if patient["pregnancy"] else "",
        "lactation": states[patient["lactation"]].format("breastfeeding")
        if patient["lactation"]
        else "",
    }
    return {kind: text for kind, text in words.items() if text}


def _condition_words(condition: Condition) -> str:
    status, kinds = condition["status"], {one.kind for one in own_concepts(condition["concepts"])}
    is_suspected = status == "proposed" and "procedure" not in kinds
    return ("suspected " if is_suspected else _BEFORE[status]) + condition["name"]


def _allergies(patient: Patient) -> list[str]:
    return ["NKDA"] * patient["no_known_allergies"] + [
        _allergy_words(a) for a in patient["allergies"]
    ]


def _allergy_words(allergy: Allergy) -> str:
    reactions = [f"previous {reaction}" for reaction in allergy["reaction"].split(", ") if reaction]
    name = re.sub(r"[()]", "", allergy["name"])
    return f"{_BEFORE[allergy['status']]}{name} allergy{_aside(*reactions)}"


def _medicine_words(medicine: Medicine) -> str:
    days = medicine["stopped_days_ago"]
    phase = medicine["phase"]
    lead = f"{phase} " if phase in ("held", "starting") else _BEFORE_A_MEDICINE[medicine["status"]]
    return lead + medicine["given"] + (f", {days} days ago" if days is not None else "")


def _ordered(medicine: Medicine) -> str:
    return f"ordered {medicine['ordered']}" if medicine["ordered"] else ""


def _order_as_read(medicine: Medicine) -> str:
    """With the daily total, so that a misread dose can be seen."""
    if medicine["phase"] == "stopped" and medicine["stopped_days_ago"] is None:
        return f"stopped {short_name(medicine)} ({_ordered(medicine) or 'date not given'})"
    daily = medicine["daily"]
    if daily is None or daily == medicine["dose"] or daily["unit"] == "dose":
        return _medicine_words(medicine)
    most = "at least " if medicine.get("dose_doubt") else "up to " if medicine["as_needed"] else ""
    total = f"{shown(daily['amount'])} {daily['unit']}".strip()
    return f"{_medicine_words(medicine)} ({most}{total} a day)"


def is_key(lab: Lab) -> bool:
    quantity = quantities().get(lab["name"])
    return lab["origin"] == "case" or bool(quantity and quantity.is_key)


def _labs_as_read(labs: Sequence[Lab]) -> list[str]:
    """Of a long record, the values that dosing most often turns on, and the names of the rest."""
    if len(labs) <= _MOST_LABS:
        return _labs_by_date(labs)
    first = list(filter(is_key, labs))
    rest = ", ".join(dict.fromkeys(lab["name"] for lab in labs if lab not in first))
    return _labs_by_date(first) + ([f"also read: {rest}"] if rest else [])


def _labs_by_date(labs: Sequence[Lab]) -> list[str]:
    days = sorted({lab["date"] or "" for lab in labs}, reverse=True)
    return [
        ", ".join(_result(lab) for lab in labs if (lab["date"] or "") == day) + _aside(day)
        for day in days
    ]
