"""Laboratory values, weight, height and blood pressure in running text."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache

from athena_r1.evidence.patient.dates import DATE, PAST
from athena_r1.evidence.patient.prose.cues import one_of
from athena_r1.evidence.patient.quantities import FEET, PRESSURE, Quantity, names_in, quantities
from athena_r1.evidence.patient.values import shown
from athena_r1.evidence.text import quantities_in
from athena_r1.evidence.text.numbers import DIGITS, readings

TIMES_NORMAL = "× ULN"

_SLASHED = re.compile(rf"[ :=]+((?:{DIGITS} ?/ ?)+{DIGITS})")
_THOUSANDS = re.compile(r"(?i)(?<=\d) ?(?:k|thousand)\b(?:/[a-zµ]+3?)?")
# In "CrCl 42 dose?" and "ANC 900 day 15" the word begins what comes next, and counts nothing.
_NEXT_WORD = (
    r"(?i)^([<>≤≥]? ?(?!1 )[\d.,]+) (?:dose|injection|infusion|cycle|(?:day|week) \d+{})\b.*"
)
_DECADE = re.compile(r"(\d+0)'?s\b")
# Up to a later value of the same test, across words that hold no other value.
_LATER = re.compile(
    rf"(?i)(?:[^\d;]|{DATE.pattern}|\b(?:19|20)\d\d\b|\d+ \w+ ago){{0,50}}?"
    r"(?:-+>|→|(?:^|[,;(]|\b(?:but|and|then)\b) ?(?:(?:it|has|have|is|was|since|it's) ){0,3}"
    r"(?:(?:now|today|currently|repeat(?:ed)?|recheck(?:ed)?|latest|actually)\b"
    r"|(?:dropp?(?:ed|ing)|f[ae]ll(?:en)?|rose|risen|\w+ed|up|down)(?= to\b)"
    r"|(?=[\d.]+(?: \S+/\S+)? (?:today|now|this morning|on (?:repeat|recheck|discharge|today))\b)))"
)
_TODAY = r"(?:now|today|currently|tonight|this (?:morning|am|afternoon|evening))\b"
# In "4.6 today (5.8 on Monday)" the time is the first value's, and leads to no later one.
_OWN_TIME = re.compile(rf"(?i) ?\(?{_TODAY}(?=\)| ?[,;(]| (?:was|(?:up |down )?from)\b)")
_THEN = (
    r"\b(?:(?:last|in the|over the) (?:spring|summer|autumn|fall|winter|admission|visit)"
    r"|(?:previous|prior) (?:admission|visit)|previously|in the past)\b"
)
_CAME_BACK = re.compile(
    r"(?i)(?:[,;(]|\b(?:and|but)) ?(?:(?:since|now|then|has|fully) )*"
    r"(?:recovered|resolved|normali[sz]ed|back to (?:baseline|normal))(?=$|[,;.)]| since)"
)
_DISOWNED = re.compile(
    r"(?i)[ ,(-]*(?:(?:was|but|a|an|sample|specimen|grossly) )*"
    r"(?:ha?emoly[sz]ed|spurious|erroneous|(?:lab|laboratory) error|contaminated|clumped)\b"
)
_SERIES = re.compile(r"(?i) \((?!today|now|latest)[^()]{1,12}\),(?= [\d.]+ \()")
_REMARK = re.compile(
    rf"(?i),? ?\(?(?:(?:(?:ref(?:erence)?|normal|nl|range|uln|rr|n(?= ?<))\b[a-z .:=]{{0,16}}(?:<|"
    rf"{DIGITS} ?[-–] ?)?"
    rf"|(?<=\(){DIGITS} ?[-–] ?)(?P<limit>{DIGITS})(?: ?[a-z]+/[a-z]+)?"
    rf"|[~>]?(?P<times>{DIGITS}) ?[x×] ?uln"
    rf"|(?:up |down )?(?:baseline|b/l|bl|was|from|prev\w*|prior|not|goal|target) [~<>]?{DIGITS}"
    rf"(?:[-–]{DIGITS})?"
    r"|(?<=\()(?:h|l|high|low|normal|stable)(?=\)))\)?"
)
_SMALL_OR_AREA = re.compile(
    r"(?i)(?<![\w.,/])(?:(?P<grams>\d,?\d{2,3} ?(?:g|grams?))"
    r"(?= (?:\w+ )?(?:baby|infant|neonate|newborn|preemie|preterm)\b)"
    r"|(?<!/ )(?<!per )[0-3]\.\d\d? ?m\^?[2²](?!\w))"
)
_OTHER_WEIGHT = re.compile(
    r"(?i)\b(?:lost|gained|gain of|loss of|up|down|per|lifts?|birth(?: ?weight| wt)?|ideal|"
    r"ibw)\W+(?:about )?$"
)


@dataclass(frozen=True)
class Result:
    quantity: Quantity
    number: str  # as written, since "1,250" may be read in two ways
    unit: str
    start: int
    end: int
    comparator: str = ""
    when: str = ""
    upper_limit: float | None = None  # in `unit`
    is_earlier: bool = False  # a baseline, which counts only if there is no other value
    is_latest: bool = False  # said to be today's or a repeat, so it outdates those before it
    is_range: bool = False  # `number` is its more alarming end
    gap: tuple[int, int] | None = None  # the words between name and value that were not read

    @property
    def value(self) -> float | None:
        """In the quantity's unit. None unless there is a plausible one."""
        numbers = readings(self.number) if re.fullmatch(DIGITS, self.number) else ()
        return next((round(one, 3) for one in self.quantity.values(numbers, self.unit)[0]), None)


@cache
def _link() -> re.Pattern[str]:
    words = rf"{one_of('before_a_value')}|(?P<day>(?:{DATE.pattern}))"
    return re.compile(
        rf"(?:\([a-z][a-z, -]{{0,30}}(?:20\d\d)?\)|[\s:=~≈()+|]|-\s|{words}){{0,24}}", re.IGNORECASE
    )


def results_in(text: str, drugs: Sequence[int] = ()) -> list[Result]:
    """In order. What is only aimed at is left out. `drugs` are where their names begin."""
    names = list(names_in(text))
    found = [*_pressures(text), *_slashed(text, names)]
    for start, end, quantity in names:
        lead = text[max(0, start - 20) : start]
        is_other = re.search(rf"(?i)(?:{one_of('aim')}|\bvit\w*)\W+$", lead)
        is_a_code = re.match(r"[A-Z]\d\d\.\d", text[start:])
        if is_other or is_a_code:
            continue
        others = [at for at in (*drugs, *(name[0] for name in names)) if at >= end]
        result = _value(text, quantity, start, end) or _further(
            text[: min(others, default=None)], quantity, start, end
        )
        if result:
            found += _current(text, result)
    kept: list[Result] = []
    for one in [*found, *_body(text)]:
        rivals = [o for o in kept if one.start < o.end and o.start < one.end]
        if all(
            (o.start, o.end) == (one.start, one.end)
            and (o.quantity != one.quantity or (one in found and o.value != one.value))
            for o in rivals
        ):
            kept.append(one)
    return sorted(kept, key=lambda one: one.start)


def _further(text: str, quantity: Quantity, start: int, end: int) -> Result | None:
    """A plausible value a few words on, as in "clearance works out to 28"."""
    gap = re.compile(r"(?: [A-Za-z']+){1,6} (?=[<>~]?\d)").match(text, end)
    if gap is None or not quantity.is_key or re.search(f"(?i){one_of('no_result')}", gap[0]):
        return None
    result = _value(text, quantity, start, gap.end())
    return replace(result, gap=gap.span()) if result and result.value is not None else None


def _current(text: str, first: Result) -> Iterator[Result]:
    """The value that holds now, or two if the words leave that open."""
    last, was_then = _latest(text, first), _is_earlier(text, first.start, first, first)
    between, after = text[first.end : last.end], re.split(r"\.\s", text[last.end :][:100])[0]
    is_aside = between.count("(") > between.count(")")
    after = "".join(after.partition(")")[:2]) if is_aside else after
    is_newer = re.search(r"(?i)\b(?:now|repeat|recheck|latest|actually)|->|→", between) or (
        re.search(rf"(?i)(?:[,(]|but|and) ?{_TODAY}", between) or _OWN_TIME.match(after)
    )
    is_newer = is_newer or re.match(rf"(?i) (?:{_TODAY}|on (?:repeat|recheck|discharge))", after)
    if last is not first and not (is_newer or was_then or "from" in text[first.start : first.end]):
        when = PAST.search(after)
        is_old = re.search(f"(?i){_THEN}", after) or (
            when and re.search(r"(?i)month|year|yr|\d{4}", when[0])
        )
        is_now = _is_latest(text, first, first) and (is_old or when)
        if is_now or _DISOWNED.match(after) or (is_aside and (is_old or _CAME_BACK.search(after))):
            last = first
        elif is_aside or _CAME_BACK.search(after):
            yield from (replace(first, end=last.end), last)
            return
    is_earlier = _is_earlier(text, first.start, last, first)
    yield replace(
        last, is_earlier=is_earlier, is_latest=not is_earlier and _is_latest(text, last, first)
    )


def _is_latest(text: str, one: Result, first: Result) -> bool:
    lead = text[max(0, first.start - 20) : first.start]
    return bool(
        re.search(r"(?i)\b(?:repeat|recheck|today's|latest|now) $", lead)
        or re.match(rf"(?i) \(?(?:{_TODAY}|on (?:repeat|recheck)\b)", text[one.end :])
    )


def _is_earlier(text: str, start: int, latest: Result, first: Result) -> bool:
    """A baseline, or a value of another time."""
    lead = text[max(0, start - 25) : start] if latest is first else ""
    if re.search(rf"(?i){one_of('earlier_value')}\W+$", lead):
        return True
    after = text[latest.end :].lstrip(" (")
    when = PAST.match(after) or re.search(rf"(?i)(?:{PAST.pattern}):? $", lead)
    is_then = re.match(r"(?i)(?:at baseline|previously|(?:on|last) admission|20\d\d[,)])", after)
    is_then = is_then or re.match(f"(?i){_THEN}", after) or _DISOWNED.match(after)
    return bool(is_then or (when and (when["day"] or "").lower() not in ("today", "this morning")))


def _value(text: str, quantity: Quantity, start: int, at: int) -> Result | None:
    link = _link().match(text, at)
    assert link is not None
    at, rest = link.end(), text[link.end() :][:60]
    blank = Result(quantity, "", "", start, at, when=link["day"] or "")
    if quantity.name == "height" and (feet := FEET.match(rest)):
        return replace(blank, number=feet[0], end=at + feet.end())
    if quantity.name == "weight" and (parts := re.match(r"\d\d? ?st(?:one)?(?: \d\d?)?\b", rest)):
        return replace(blank, number=parts[0], end=at + parts.end())
    if decade := _DECADE.match(rest):
        ends = int(decade[1]), int(decade[1]) + 9
        return _worse_end(blank, ends, at + decade.end())
    rest = re.split(r"(?i) (?:down |up )?to ", rest)[0] if "from" in link[0].lower() else rest
    rest = re.sub(r"^(\d+)[.,]? ?(?:y/?o|[mf])\b", "", rest)  # an age
    forms = "|tab(?:let)?|cap(?:sule)?|patch" * (quantity.measure in ("crcl", "egfr"))
    rest = re.sub(_NEXT_WORD.format(forms), r"\1", rest)
    thousands = _THOUSANDS.search(rest[:10]) if "10³" in quantity.unit else None
    one = next(iter(quantities_in(rest[: thousands.start()] if thousands else rest)), None)
    if (
        one is None
        or one.start
        or link[0].endswith(" in ")
        or rest[one.end :].startswith(("+", "/"))
    ):
        return None
    is_dose = one.frequencies or (
        one.kind not in ("number", "level") and not quantity.factor(one.unit)
    )
    if is_dose or (quantity.name == "BSA" and one.unit == "%"):  # the share that is burnt
        return None
    end = at + (thousands or one).end() if thousands else at + one.end
    blank = replace(blank, unit=TIMES_NORMAL if one.unit == "ULN" else one.unit)
    if not (one.range.is_point or one.range.sign):
        return _worse_end(blank, (one.range.low, one.range.high), end)
    digits = re.search(DIGITS, one.text)
    number = digits[0] if digits and not one.text[0].isalpha() else shown(one.value)
    number = number.replace(",", "") if one.unit.startswith("cells") else number
    return _with_remarks(text, replace(blank, number=number, comparator=one.range.sign, end=end))


def _worse_end(result: Result, ends: tuple[float, float], end: int) -> Result:
    value = ends[0] if result.quantity.is_worse_low else ends[1]
    return replace(result, number=shown(value), end=end, is_range=True)


def _with_remarks(text: str, result: Result) -> Result:
    """Its limit of normal, its date, and a baseline that is no longer so."""
    day = re.compile(rf"(?i) ?\(?(?:(?:on|from|as of) )?({DATE.pattern})\)?")
    while found := _REMARK.match(text, result.end) or day.match(text, result.end):
        result, part = replace(result, end=found.end()), found.groupdict()
        if "limit" not in part:
            result = replace(result, when=found[1])
        elif part["limit"]:
            result = replace(result, upper_limit=float(part["limit"].replace(",", "")))
        elif times := float((part["times"] or "0").replace(",", "")):
            result = replace(result, upper_limit=float(result.number.replace(",", "")) / times)
    return result


def later_value_at(text: str, end: int) -> int | None:
    """Where a later value may stand of the one that ends here, before any other test is named."""
    own = _OWN_TIME.match(text, end)
    rest = text[own.end() if own else end :].lstrip()
    if near := _LATER.match(rest[: next((start for start, _, _ in names_in(rest)), None)]):
        return len(text) - len(rest) + near.end()
    return None


def _latest(text: str, result: Result) -> Result:
    """The last value of "60 last year, now 38" and "from 60 to 38"."""
    is_origin = "from" in text[result.start : result.end].lower()
    link = re.compile(r" (?:down |up )?to\b").match(text, result.end) if is_origin else None
    link = link or _SERIES.match(text, result.end)
    at = link.end() if link else later_value_at(text, result.end)
    later = at and _value(text, result.quantity, result.start, at)
    return _latest(text, replace(later, unit=later.unit or result.unit)) if later else result


def _slashed(text: str, names: list[tuple[int, int, Quantity]]) -> Iterator[Result]:
    """ "ALT/AST 22/20". Of "QT/QTc 390/424" the last is kept."""
    run: list[tuple[int, int, Quantity]] = []
    for name in names:
        run = [*run, name] if run and text[run[-1][1] : name[0]].strip() == "/" else [name]
        found = _SLASHED.match(text, name[1])
        if found and len(numbers := found[1].split("/")) == len(run):
            values = {one[2].name: n.strip() for one, n in zip(run, numbers, strict=True)}
            for key, number in values.items():
                read = Result(quantities()[key], number, "", run[0][0], found.end())
                yield _with_remarks(text, read)


def _pressures(text: str) -> Iterator[Result]:
    for found in re.finditer(
        rf"(?i)\b(?:bp|blood pressure){_link().pattern}(?P<both>{PRESSURE.pattern})", text
    ):
        numbers = re.findall(r"\d+", found["both"])
        for name, number in zip(("systolic", "diastolic"), numbers, strict=True):
            yield Result(quantities()[f"{name} pressure"], number, "", *found.span())


def _body(text: str) -> Iterator[Result]:
    """A weight, height or surface area that is known by its unit alone."""
    for small in _SMALL_OR_AREA.finditer(text):
        name = "weight" if small["grams"] else "BSA"
        yield Result(quantities()[name], small[0], "", *small.span())
    for one in quantities_in(text) if re.search(r"(?i)kg|kilo|lb|pound", text) else ():
        is_change = re.match(
            r"(?i) (?:up|down|above|over|below|under|heavier|lighter|(?:weight |wt )?(?:gain|loss)"
            r"|at birth)\b",
            text[one.end :],
        )
        is_other = is_change or _OTHER_WEIGHT.search(text[max(0, one.start - 20) : one.start])
        if one.kind == "weight" and one.range.is_point and not is_other:
            yield Result(quantities()["weight"], shown(one.value), one.unit, one.start, one.end)
    metric = r"(?<![\w.])(?:1[2-9]\d|2[01]\d)(?:\.\d)? ?cm\b|\b[12]\.\d\d ?m\b(?!\W?[2²])"
    feet = FEET.search(text)
    if found := (feet if feet and feet[2] else re.search(metric, text)):
        yield Result(quantities()["height"], found[0], "", *found.span())
