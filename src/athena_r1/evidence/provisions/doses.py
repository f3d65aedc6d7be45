"""The doses and ceilings that a clause sets, each for a dose, a day or a week."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from athena_r1.evidence.label import Label
from athena_r1.evidence.names import ingredients_of
from athena_r1.evidence.patient.exposure import in_label_order, listed_strengths
from athena_r1.evidence.provisions.provision import Dose, Mention, Period
from athena_r1.evidence.provisions.wording import cue
from athena_r1.evidence.text import (
    Quantity,
    convert,
    frequencies_in,
    number,
    quantities_in,
    schedule_of,
)

UNITS = ("mg", "mg/kg", "unit", "mEq", "mL")
_SAME_DOSE = re.compile(r"(?:[\s,(/]|or\b|and\b)*")
_A_DAY = re.compile(r"(?i)(?:24.hours?|per day|a day|total daily)(?!.*(?:single|per dose))")
_COUNT = re.compile(r"\((?:one|two|three|four|five|six|eight|\d) $")
_TABLETS = re.compile(r"(?<![\d./])\b(\d\d?|one|two|three|four|six|eight) (?:tablet|capsule)s?\b")
_SO_MANY = re.compile(
    r"(?<![\d./])\b(\d|two|three|four) (?:inhalation|puff|actuation|spray|tablet|capsule)s "
    r"of (?:[A-Z][\w-]* ){0,3}(?:[\d.]+ ?(?:mc?g)? ?/ ?)*$"
)
_FORM = re.compile(r" (?:tablet|capsule|injection)")
_HOW = re.compile(r"\)?(?: (?:injected|given|taken|administered|by mouth|\w+(?:al|ous|ar)ly))* ")
_WHOSE = re.compile(
    r"(?i)(?:dos\w+ of|limit(?: the)?) (?!dos|daily)([\w-]+)|([\w-]+)(?= (?:daily )?dos\w+)"
)


def ingredients_in_order(label: Label) -> Sequence[str]:
    """That of the numbers in "320/25 mg". Empty for a combination whose name does not tell it."""
    names = ingredients_of(label)
    return names if len(names) < 2 else in_label_order(names, label)


def in_milligrams(text: str, label: Label) -> str:
    """ "Not exceed 2 tablets" as a mass, where the label has one ingredient at one strength."""
    if not (_TABLETS.search(text) and cue("limit").search(text)) or "mg" in text:
        return text
    strengths = {(one["amount"], one["unit"]) for [one] in listed_strengths(label, 1)}
    if len(strengths) != 1 or len(ingredients_of(label)) != 1:
        return text
    amount, unit = strengths.pop()
    return _TABLETS.sub(lambda found: f"{number(found[1]) * amount:g} {unit}", text)


def doses_in(
    text: str, ingredients: Sequence[str] = (), drugs: Sequence[Mention] = ()
) -> tuple[Dose, ...]:
    """`drugs` are the other drugs in the text, which may be the ones that it doses."""
    return tuple(dict.fromkeys(_doses(text, ingredients, drugs)))


def _doses(text: str, ingredients: Sequence[str], drugs: Sequence[Mention]) -> Iterator[Dose]:
    amounts = (one for one in quantities_in(text) if one.kind == "dose")
    found = [_timed(text, one) for one in amounts if not _is_a_strength(text, one)]
    lead, end, place = "", 0, 0
    for at, quantity in enumerate(found):
        between = text[end : quantity.start]
        for ingredient in ingredients:
            between = re.sub(
                rf"(?i)^ (?:of )?{re.escape(ingredient)}(?: HCl| \w+ide)?", "", between
            )
        # "100 mg three times a day (300 mg/day)" is one limit said twice.
        lead = lead if at and _SAME_DOSE.fullmatch(between) else text[end : quantity.start]
        place = place + 1 if between.strip() == "/" else 0
        end = max([quantity.end, *(one.end for one in quantity.frequencies)])
        is_paired = at + 1 < len(found) and text[quantity.end : found[at + 1].start].strip() == "/"
        timed = _last_of_its_strength(text, found[at:])
        role = _role(lead + re.split(r"\d", quantity.text)[0], quantity, text)
        unit = next((one for one in UNITS if quantity.to(one)), None)
        if (
            role
            and unit
            and quantity.value
            and not re.match(r" ?(?:/|per) ?\d* ?mL", text[quantity.end :])
        ):
            times, period = _times(timed)
            if period == "dose" and role == "ceiling" and _A_DAY.search(lead):
                period = "day"
            if unit == "mL" and (role, period) != ("ceiling", "day"):
                continue  # most volumes are of a diluent, or for one site
            if count := _SO_MANY.search(text, 0, quantity.start):
                times *= number(count[1])
            whose = _whose(text, quantity, end, ingredients, drugs)
            if len(ingredients) > 1 and not whose and (is_paired or place):
                whose = ingredients[min(place, len(ingredients) - 1)]
            amount = (convert(quantity.value, quantity.unit, unit) or 0) * times
            yield Dose(round(amount, 9), unit, period, role == "ceiling", whose, role == "first")


def _last_of_its_strength(text: str, amounts: Sequence[Quantity]) -> Quantity:
    """In "200/6/12.5 mcg twice daily", the frequency of the last is that of all."""
    ends = (a for a, b in pairwise(amounts) if text[a.end : b.start].strip() != "/")
    return next(ends, amounts[-1])


def _is_a_strength(text: str, amount: Quantity) -> bool:
    """That of "300 mg (four 75 mg capsules)"."""
    return bool(_COUNT.search(text, 0, amount.start) and _FORM.match(text, amount.end))


def _timed(text: str, amount: Quantity) -> Quantity:
    """With the frequency of its top: one after a route, or after "…, up to a maximum of"."""
    later = tuple(one for one in amount.frequencies if one.start >= amount.end)
    if later and cue("limit").search(amount.text):
        return replace(amount, frequencies=later)
    gap = None if amount.frequencies else _HOW.match(text, amount.end)
    found = tuple(one for one in frequencies_in(text) if gap and one.start == gap.end())
    return replace(amount, frequencies=found) if found else amount


def _role(lead: str, quantity: Quantity, text: str) -> str:
    """ "ceiling", "first" for where dosing starts, "dose", or nothing. The nearest cue decides."""
    if re.search(r"\d.* maximum ", quantity.text):
        return "ceiling"
    if re.search(r"(?i)(?:increments?|increases?) (?:should|must) not exceed", lead):
        return ""
    if re.match(r" to \d", text[quantity.end :]):
        return ""  # the foot of "not exceed 75 to 100 mg"
    cues = (
        (found.start(), name)
        for name in ("limit", "no_limit", "first_dose", "later_dose")
        for found in cue(name).finditer(lead[-170:])
    )
    said = [name for _, name in sorted(cues)]
    if said[-1:] == ["no_limit"] and not ("limit" in said and re.search(r"taking|receiving", lead)):
        return ""
    if said[-1:] == ["first_dose"] or cue("first_limit").search(lead):
        return "first"
    if "limit" not in said and cue("first_dose_after").search(text[quantity.end :].strip()):
        return "first"
    if quantity.range.sign in (">", "≥"):
        return "ceiling" if cue("avoid").search(text) or cue("contraindicated").search(text) else ""
    if quantity.range.sign == "<" or re.search(r"(?i)less than|or less", quantity.text):
        return ""  # the small doses that some other advice is for
    return "ceiling" if "limit" in said or quantity.range.sign else "dose"


def _times(quantity: Quantity) -> tuple[float, Period]:
    schedule = schedule_of(quantity.frequencies)
    is_weekly = quantity.per == "week" or (schedule and schedule.times_a_week < 7)
    total = quantity.total("week" if is_weekly else "day")
    if total is None or (is_weekly and schedule and schedule.times_a_week < 1):
        return 1, "dose"
    return total / quantity.value, "week" if is_weekly else "day"


def _whose(
    text: str, quantity: Quantity, end: int, ingredients: Sequence[str], drugs: Sequence[Mention]
) -> str:
    """The drug that is named beside the amount, or whose dose it is said to be."""
    after = re.compile(r" (?:of )?([\w-]+)")
    beside = [after.match(text, quantity.end), after.match(text, end)]
    beside.append(re.compile(r"([\w-]+) (?:to )?\(?$").search(text, 0, quantity.start))
    named = [*filter(None, beside), *reversed(list(_WHOSE.finditer(text, 0, quantity.start)))]
    for found in named:
        group = found.lastindex or 0
        word = found[group].lower()
        if own := next((one for one in ingredients if one.split()[0] == word), None):
            return own if len(ingredients) > 1 else ""
        if any(one.start <= found.start(group) < one.end for one in drugs):
            return word
    return ""
