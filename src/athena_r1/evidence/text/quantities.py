"""Numbers with their units, comparisons and ranges: doses, durations, ages and thresholds.

Signs are not read, so "-20°C" is 20. "Over 30 minutes" is a comparison, even of an infusion.
"250 mg/5 mL" is two quantities and "5-325 mg" a range: the reader of orders says what they mean.
Years with no sign of a duration ("for", "ago") are an age.
"""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from typing import Literal

from athena_r1.evidence.text.frequencies import DAY, WEEK, Frequency, frequencies_in, schedule_of
from athena_r1.evidence.text.numbers import NUMBER, number
from athena_r1.evidence.text.ranges import Range
from athena_r1.evidence.text.units import convert, unit_of, unit_pattern
from athena_r1.evidence.text.wording import data, either, phrases

# A "count" is of tablets, puffs or doses. A "level" is any other measurement, and a "step" is
# the 3 of "day 3" or "grade 3". A "number" has no unit.
Kind = Literal["dose", "count", "duration", "age", "weight", "level", "step", "number"]
Period = Literal["dose", "day", "week"]

_TAKEN = "\0"  # stands for the letters of a frequency
_REACH = 70
_OPPOSITE = {"<": "≥", "≤": ">", ">": "≤", "≥": "<"}
_DOSES = ("mass", "activity", "mEq", "substance", "volume")
_COUNTED = ("tablet", "capsule", "puff", "spray", "drop", "patch", "dose", "cycle")
_STEP = re.compile(r"(?i)\b(day|week|month|cycle|grade|stage|step|type)s?\s$")
_LISTED = re.compile(r"(?i)(?:,|,?\sor|,?\sand)\s|/")
_OF_AGE = re.compile(r"(?i)[\s-](?:of\sage|olds?\b|(?:and|or)\s(?:older|younger))")
_AGED = re.compile(
    r"\bage[ds]?\b(?:[\s:(=]|\b(?:is|of|from|between|group|range|years?|at)\b|\)){0,8}$"
)
_PEOPLE = re.compile(
    r"\b(?:patients?|child(?:ren)?|infants?|neonates?|adolescents?|adults?|pediatrics?)"
    r"[\s(]+(?:from\s|between\s)?$"
)
_LASTING = re.compile(r"\b(?:for|after|within|every|past|last|first|x)\b(?:\s[a-z]+){0,2}\s$")
_NAMED_TOTAL = re.compile(r"(?<!twice.)(?<!times.)\b(daily|weekly)\s(?:\w+\s)?dos[^\d.;]{0,60}$")
_BEFORE_FREQUENCY = re.compile(
    r"(?i)(?:[\s,]|\([^()]{0,40}\)|\b(?:by mouth|po|iv|im|sc|sq|subq|\w+ly|given|taken"
    r"|administered|tablets?|tabs?|capsules?|caps?|dose"
    r"|(?:in (?:\w+ ){0,3})?divided(?: doses)?)\b){0,12}"
)


@dataclass(frozen=True)
class Quantity:
    """Its span holds the comparison and the unit, but not the frequencies that follow."""

    kind: Kind
    range: Range  # in `unit`
    unit: str  # in one spelling: "mcg/kg", "mL/min", "year"; a step's is "day" or "grade"
    text: str
    start: int
    end: int
    frequencies: tuple[Frequency, ...] = ()  # of a dose or count
    per: Period = "dose"  # "day" for "40 mg/day", "a daily dose of 40 mg"

    @property
    def value(self) -> float:
        """The number of a point or threshold, or the top of a range."""
        return self.range.high if math.isfinite(self.range.high) else self.range.low

    def to(self, unit: str) -> Range | None:
        """None if that unit measures something else."""
        factor = convert(1, self.unit, unit)
        return None if factor is None else self.range.times(factor)

    def holds(self, value: float, unit: str) -> bool | None:
        """None if the units cannot be compared. A bare number is taken to be in that unit."""
        own = convert(value, unit, self.unit) if self.unit else value
        if own is None:
            return None
        if self.kind == "age" and own > self.range.high:
            own = math.floor(own)  # someone of 12 and a half is "6 to 12 years old"
        return own in self.range

    def total(self, period: Literal["day", "week"]) -> float | None:
        """The most that is taken in that time, in `unit`. None if it does not say how often."""
        if self.per == "week":
            return self.value if period == "week" else None
        schedule = schedule_of(self.frequencies)
        if schedule is None:
            return self.value * (1 if period == "day" else 7) if self.per == "day" else None
        each = self.value / schedule.times_a_day if self.per == "day" else self.value
        return each * (schedule.times_a_day if period == "day" else schedule.times_a_week)


@cache
def _signs(table: str) -> Mapping[str, str]:
    return {one: sign for sign, same in data("phrases")[table].items() for one in phrases(same)}


@cache
def _comparison() -> re.Pattern[str]:
    leading = _signs("comparisons")
    return re.compile(
        r"(?P<negated>(?:\b(?:no|not|never|cannot)|n['’]t)\s(?:(?:to|be|go|fall|drop|rise)\s){0,2})?"
        rf"(?:\b|(?![a-z]))(?P<phrase>{either(leading)})\s?"
        r"(?:about\s|approximately\s|age\s|the\s(?:age\sof\s|first\s|last\s|past\s|next\s)?"
        r"|an?\s(?:(?:total|maximum|daily|single)\s){0,3}dos(?:e|age)\sof\s)?$"
    )


@cache
def _trailing() -> re.Pattern[str]:
    words = either(_signs("trailing"))
    return re.compile(
        rf"(?i)[\0\s]*(?:of\sage\s|old\s)?(?:(?:or|and)\s({words})\b(?!\sthan|\sto\b)"
        r"(?!(?:(?<=above|below|under)|(?<=over)|(?<=up))\s?\d)"
        r"|(?<!\s)\+(?!\s?\d))"
    )


@cache
def _number() -> re.Pattern[str]:
    # Digits within a name, as in "CYP3A4" and "COVID-19", are no number.
    return re.compile(
        r"(?:(?<![\w.])|(?<=x)(?<![^\W\d]x)(?=\d))(?<![A-Z]{2}-)"
        rf"(?i:(?:({NUMBER})|an?(?=\s(?:hour|day|week|month|year)\b))"
        r"(?:[\s-]?(?:(?:consecutive|divided|equal|equally|more|full|of\san?|(?<!\d\s)an?)\s){0,2}"
        rf"({unit_pattern()})|(?![^\W_x])))"
    )


@lru_cache(maxsize=4096)
def quantities_in(text: str) -> tuple[Quantity, ...]:
    """In order. The numbers of frequencies ("every 8 hours") are not among them."""
    frequencies = frequencies_in(text)
    letters = list(text)
    for frequency in frequencies:
        letters[frequency.start : frequency.end] = _TAKEN * len(frequency.text)
    masked = "".join(letters)
    found: list[Quantity] = []
    for quantity in _joined(masked, _numbers(masked)):
        quantity = _in_context(masked, quantity, found[-1] if found else None)
        if quantity.kind in ("dose", "count", "number"):
            quantity = _with_frequencies(text, quantity, frequencies)
        found.append(replace(quantity, text=text[quantity.start : quantity.end]))
    return tuple(found)


def _before(text: str, at: int) -> str:
    """In lower case, letter for letter."""
    return text[max(0, at - _REACH) : at].replace("İ", "i").lower()


def _numbers(text: str) -> list[Quantity]:
    """Each number by itself. In "5, 10 or 20 mg" all have the last one's unit."""
    found: list[Quantity] = []
    for match in reversed(list(_number().finditer(text))):
        unit, value = unit_of(match[2] or "").name, number(match[1] or "1")
        is_listed = found and _LISTED.fullmatch(text, match.end(), found[-1].start)
        if is_listed and not unit and not _STEP.search(_before(text, match.start())):
            is_apart = text[match.end() : found[-1].start] == ", " and not _is_in_list(text, found)
            unit = "" if is_apart else found[-1].unit
        is_pronoun = match[0].lower() == "one" and not _counts(text, match)
        if unit or not is_pronoun:
            found.append(Quantity(_kind(unit), Range(value, value), unit, match[0], *match.span()))
    return found[::-1]


def _counts(text: str, one: re.Match[str]) -> bool:
    """The "one" of "one to two", "one daily" and "take one" is a number; "the one that" is not."""
    goes_on = text.startswith((" to ", f" {_TAKEN}"), one.end())
    return goes_on or _before(text, one.start()).endswith("take ")


def _is_in_list(text: str, later: Sequence[Quantity]) -> bool:
    """Whether the next number leads on to a third. In "eGFR 40, 5 mg" the comma makes no list."""
    return len(later) > 1 and bool(_LISTED.fullmatch(text, later[-1].end, later[-2].start))


def _kind(unit: str) -> Kind:
    measures = unit_of(unit).measures
    first, _, below = measures.partition("/")
    if measures == "time" and unit != "ms":
        return "duration"
    if first in _DOSES and "volume" not in below and not unit.startswith("mL/min"):
        return "dose"
    if measures in _COUNTED:
        return "count"
    return "weight" if measures == "weight" else "level" if unit else "number"


def _compared(text: str, point: Quantity) -> Quantity:
    before = _before(text, point.start)
    if limit := _comparison().search(before):
        sign = _signs("comparisons")[" ".join(limit["phrase"].split())]
        bounds = Range.of(_OPPOSITE[sign] if limit["negated"] else sign, point.value)
        return replace(point, range=bounds, start=point.start - len(limit[0]))
    if limit := _trailing().match(text, point.end):
        sign = _signs("trailing").get((limit[1] or "").casefold(), "≥")
        return replace(point, range=Range.of(sign, point.value), end=limit.end())
    return point


def _joined(text: str, points: Sequence[Quantity]) -> Iterator[Quantity]:
    """Each number with its comparison, and two as one where they are the ends of a range."""
    waiting = None
    for quantity in (_compared(text, point) for point in points):
        if waiting and (both := _range(text, waiting, quantity)):
            yield both
            waiting = None
            continue
        if waiting and not waiting.unit and text[waiting.end : quantity.start] == " to ":
            waiting = replace(waiting, kind=quantity.kind, unit=quantity.unit)
        if waiting:
            yield waiting
        waiting = quantity
    if waiting:
        yield waiting


def _range(text: str, first: Quantity, last: Quantity) -> Quantity | None:
    unit = last.unit or first.unit
    start = convert(first.value, first.unit or unit, unit)
    if start is None or start == last.value or last.start - first.end > 30:
        return None
    signs, before = (first.range.sign, last.range.sign), _before(text, first.start)
    joiner = re.sub(r"\0|of age|old\b|,", "", text[first.end : last.start].lower()).strip()
    if joiner in ("and", "but", ""):
        is_between = joiner == "and" and re.search(
            r"between\s(?:the\s)?(?:ages?\s(?:of\s)?)?$", before
        )
        is_closed = signs[1] in ("<", "≤") and (joiner or text.startswith("up to", last.start))
        is_range = bool(is_between or is_closed or (joiner and all(signs)))
    else:
        is_change = re.search(
            r"(?:creas|rais|titrat|escalat|reduc|fell|drop|rose).*\bfrom\s$", before
        )
        is_range = not is_change and bool(re.fullmatch(r"[-–—‑]|(?:[a-z]{6,} )?to|through", joiner))
    ends = [(start, signs[0]), (last.value, signs[1])]
    # Only bands of kidney function, and those with both signs, are written downwards.
    if start > last.value and (all(signs) or (unit == "mL/min" and not before.endswith("from "))):
        ends.reverse()
    (low, low_sign), (high, high_sign) = ends
    if not is_range or low > high or low_sign in ("<", "≤") or high_sign == ">":
        return None
    bounds = Range(low, high, low_sign != ">", high_sign != "<")
    return Quantity(_kind(unit), bounds, unit, "", first.start, last.end)


def _in_context(text: str, quantity: Quantity, previous: Quantity | None) -> Quantity:
    """Steps and ages, which only the words around them tell from other numbers and durations."""
    before = _before(text, quantity.start)
    if quantity.kind == "number":
        if step := _STEP.search(before):
            return replace(quantity, kind="step", unit=step[1], start=quantity.start - len(step[0]))
        is_listed = previous and _LISTED.fullmatch(text, previous.end, quantity.start)
        if previous and previous.kind == "step" and is_listed:  # "Days 2, 3 and 4"
            return replace(quantity, kind="step", unit=previous.unit)
    if quantity.kind in ("number", "duration") and _is_age(text, quantity, before):
        return replace(quantity, kind="age", unit=quantity.unit or "year")
    return quantity


def _is_age(text: str, quantity: Quantity, before: str) -> bool:
    words = text[quantity.start : quantity.end].lower()
    if _OF_AGE.match(text, quantity.end) or re.search(r"\bage\b|older|younger|y/?o\b", words):
        return True
    if _LASTING.search(before) or words.startswith("within"):
        return False
    if _AGED.search(before) or (_PEOPLE.search(before) and not quantity.range.is_point):
        return True
    is_elapsed = re.match(r"\s(?:ago|after|of|later)\b", text[quantity.end : quantity.end + 7])
    return quantity.unit == "year" and not is_elapsed


def _with_frequencies(text: str, dose: Quantity, frequencies: Sequence[Frequency]) -> Quantity:
    own: list[Frequency] = []
    at = dose.end
    for frequency in frequencies:
        is_inside = dose.start < frequency.start < dose.end  # "5 mg daily to 10 mg daily"
        follows = at <= frequency.start and _BEFORE_FREQUENCY.fullmatch(text, at, frequency.start)
        if is_inside or follows:
            own.append(frequency)
            at = max(at, frequency.end)
    return replace(dose, frequencies=tuple(own), per=_period(text, dose, own))


def _period(text: str, dose: Quantity, own: Sequence[Frequency]) -> Period:
    """The time that an amount is the total of."""
    if not own:
        comparison = re.split(r"[\d.]", text[dose.start : dose.end])[0]
        named = _NAMED_TOTAL.search(_before(text, dose.start + len(comparison)))
        return "dose" if named is None else "day" if named[1] == "daily" else "week"
    if own[0].kind == "total" and own[0].hours.low in (DAY, WEEK):
        is_each = own[0].text.lower() == "daily" and any(one.times_of_day for one in own)
        return "dose" if is_each else "day" if own[0].hours.low == DAY else "week"
    return "day" if "divided" in text[dose.end : own[0].start] else "dose"
