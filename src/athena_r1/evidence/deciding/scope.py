"""Lines that cannot decide a question, however well their words and bands fit it."""

import re
from functools import lru_cache

from athena_r1.evidence.deciding.direction import are_alternatives, switch_titles
from athena_r1.evidence.deciding.inquiry import Inquiry, Reading
from athena_r1.evidence.deciding.switches import covers_the_partner
from athena_r1.evidence.deciding.uses import for_other_uses, sets_a_dose
from athena_r1.evidence.passages.lines import Line, run_in_title
from athena_r1.evidence.provisions.bands import bands_in
from athena_r1.evidence.provisions.memberships import own_names
from athena_r1.evidence.provisions.reading import DOSING
from athena_r1.evidence.text import quantities_in

_HEAVIEST_INFANT = 14  # kg; about the 99th centile at one year is 12
_FIRST = re.compile(r"(?i)\b(?:start(?:ing)?|initia(?:l|t\w+)|begin(?:ning)?|first dose)\b")
_LATER = re.compile(r"(?i)titrat|increas|escalat|target|\bmax|maint|\bgo up|\bthen\b|schedule")
_GOES_ON_FROM_A_DOSE = re.compile(
    r"(?i)\bcurrent +dos(?:e|age)\b(?! of \w)"
    r"|\b(?:increase|titrate)\b.{0,40}\bafter \w+ (?:day|week|month)"
)


@lru_cache(maxsize=8)
def out_of_scope(reading: Reading, inquiry: Inquiry) -> frozenset[Line]:
    """Those for another use, time or switch, or for a far smaller child."""
    return frozenset(
        for_other_uses(reading, inquiry)
        | _for_later_doses(reading, inquiry)
        | _for_other_days(reading, inquiry)
        | {
            line
            for line in reading.lines
            if _is_another_switch(line, reading, inquiry) or _is_outgrown(line, reading)
        }
    )


def _for_later_doses(reading: Reading, inquiry: Inquiry) -> set[Line]:
    """Who asks what to start with has no dose to change, if the label gives a starting one."""
    asked = inquiry.latest
    is_new = all(order["status"] == "proposed" for order in reading.treatment.orders)
    is_asked = "dose" in inquiry.topics and _FIRST.search(asked) and not _LATER.search(asked)
    if not (is_new and is_asked):
        return set()
    own, dosing = own_names(reading.label), [one for one in reading.lines if one.section == DOSING]
    first = {one for one in dosing if _FIRST.search(" ".join([*one.titles, one.text]))}
    later = {
        line
        for line in dosing
        if _GOES_ON_FROM_A_DOSE.search(own.sub("", " ".join([line.lead, *line.titles, line.text])))
        and not any(switch_titles(line, reading.lines))
    }
    return later - first if any(map(sets_a_dose, first)) else set()


def _for_other_days(reading: Reading, inquiry: Inquiry) -> set[Line]:
    """Where a cell has a part for each day or week, those that the question's does not fit."""
    asked = [one for one in quantities_in(inquiry.latest) if one.kind == "step"]
    held: dict[Line, bool] = {}
    for line in (one for one in reading.lines if one.row and asked):
        steps = quantities_in(run_in_title(line.cells[-1]))
        pairs = [(a, b) for a in asked for b in steps if b.kind == "step" and a.unit == b.unit]
        if pairs:
            held[line] = any(a.range.overlaps(b.range) for a, b in pairs)
    rows = {line.row for line, is_held in held.items() if is_held}
    return {line for line, is_held in held.items() if not is_held and line.row in rows}


def _is_another_switch(line: Line, reading: Reading, inquiry: Inquiry) -> bool:
    if "switching" not in inquiry.topics and are_alternatives(inquiry.question.text, inquiry.drugs):
        return any(switch_titles(line, reading.lines))
    return covers_the_partner(line, reading, inquiry) is False


def _is_outgrown(line: Line, reading: Reading) -> bool:
    """Where no age is given, a weight still rules out the rows for the first year of life."""
    values = reading.facts.values
    if not line.group or "weight" not in values or values["weight"].range.low <= _HEAVIEST_INFANT:
        return False
    ages = [band.range for band in bands_in(line.group) if band.measure == "age"]
    return bool(ages) and all(one.high <= 1 for one in ages)
