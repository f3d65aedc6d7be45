"""Lines that cannot decide a question, however well their words and bands fit it."""

import re
from functools import lru_cache

from athena_r1.evidence.deciding.direction import are_alternatives, switch_titles
from athena_r1.evidence.deciding.inquiry import Inquiry, Reading
from athena_r1.evidence.deciding.switches import covers_the_partner
from athena_r1.evidence.deciding.uses import for_other_uses, sets_a_dose
from athena_r1.evidence.passages.lines import Line, run_in_title
from athena_r1.evidence.provisions.bands import bands_in, fits
from athena_r1.evidence.provisions.memberships import own_names
from athena_r1.evidence.provisions.reading import DOSING
from athena_r1.evidence.text import frequencies_in, quantities_in
from athena_r1.evidence.vocabulary.phrases import phrase_pattern

_HEAVIEST_INFANT = 14  # kg; about the 99th centile at one year is 12
_FIRST = re.compile(r"(?i)\b(?:start(?:ing)?|initia(?:l|t\w+)|begin(?:ning)?|first dose)\b")
_LATER = re.compile(r"(?i)titrat|increas|escalat|target|\bmax|maint|\bgo up|\bthen\b|schedule")
_GOES_ON_FROM_A_DOSE = re.compile(
    r"(?i)\bcurrent +dos(?:e|age)\b(?! of \w)"
    r"|\b(?:increase|titrate)\b.{0,40}\bafter \w+ (?:day|week|month)"
)
_ONCE_IT_ENDS = re.compile(
    r"(?:If|When|Once|After) ([\w -]{3,40}) (?:is|has been) (?:discontinued|stopped|interrupted)"
)
_AN_END = r"\b(?:stop|discontinu|interrupt|finish|off\b|held\b|end(?:s|ed|ing|\b(?![ -]stage)))"
_ON_A_DOSE_NOW = {"dose", "interaction", "general"}


@lru_cache(maxsize=8)
def out_of_scope(reading: Reading, inquiry: Inquiry) -> frozenset[Line]:
    """Those for another use, time or switch, or for a far smaller child."""
    return frozenset(
        for_other_uses(reading, inquiry)
        | _for_later_doses(reading, inquiry)
        | _for_other_days(reading, inquiry)
        | _for_other_starts(reading, inquiry)
        | {
            line
            for line in reading.lines
            if _is_another_switch(line, reading, inquiry)
            or _is_outgrown(line, reading)
            or _is_for_after_the_other(line, reading, inquiry)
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


def _for_other_starts(reading: Reading, inquiry: Inquiry) -> set[Line]:
    """Where the label tells how to come from the drug that was left, other first doses are not it.

    This is for a drug that is known only by its typed name, and so has no role in a switch.
    """
    left = [one["name"] for one in inquiry.question.patient["medicines"] if one["status"] == "past"]
    if reading.role or len(left) != 1 or own_names(reading.label).search(left[0]):
        return set()
    name = phrase_pattern(re.split(r" \d", left[0])[0])
    dosing = [one for one in reading.lines if one.section == DOSING and _FIRST.search(one.text)]
    own = [one for one in dosing if name.search(one.text) and any(switch_titles(one, dosing))]
    if not (own and name.search(inquiry.latest)):
        return set()
    # Of "once-daily X" and "twice-daily X", the one that was taken.
    taken = _hours(inquiry.latest, name)
    same = [one for one in own if taken and _hours(one.text, name) == taken]
    for_this_patient = (
        one for one in dosing if any(fits(bands_in(one.whole), reading.facts).values())
    )
    return {*dosing} - {*(same or own), *for_this_patient}


def _hours(text: str, name: re.Pattern[str]) -> float | None:
    """The time between doses, by the frequency that stands nearest to the name."""
    found = name.search(text)
    often = [one for one in frequencies_in(text) if one.kind in ("times", "interval")]
    if not (found and often):
        return None
    nearest = min(often, key=lambda one: max(one.start - found.end(), found.start() - one.end))
    return nearest.hours.low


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


def _is_for_after_the_other(line: Line, reading: Reading, inquiry: Inquiry) -> bool:
    """The dose "if X is discontinued" is not the dose of a patient who takes X."""
    ended = _ONCE_IT_ENDS.match(line.text)
    if not (ended and "dose" in inquiry.topics and inquiry.topics <= _ON_A_DOSE_NOW):
        return False
    taken = (one for one in reading.facts.others if not one.is_stopped)
    names = (phrase_pattern(one.name, *one.drug.names) for one in taken)
    return any(name.search(ended[1]) and not _looks_past(name, inquiry.latest) for name in names)


def _looks_past(name: re.Pattern[str], asked: str) -> bool:
    befores = (asked[: one.start()] for one in name.finditer(asked))
    is_after = any(re.search(r"(?i)\b(?:after|without) $", before) for before in befores)
    return is_after or re.search(_AN_END, asked, re.IGNORECASE) is not None


def _is_outgrown(line: Line, reading: Reading) -> bool:
    """Where no age is given, a weight still rules out the rows for the first year of life."""
    values = reading.facts.values
    if not line.group or "weight" not in values or values["weight"].range.low <= _HEAVIEST_INFANT:
        return False
    ages = [band.range for band in bands_in(line.group) if band.measure == "age"]
    return bool(ages) and all(one.high <= 1 for one in ages)
