"""Ids, dates and text as sites spell them, a column at a time."""

import calendar
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import date
from decimal import Decimal
from functools import lru_cache
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from athena_r1.core.files import decode
from athena_r1.research.cohort.records.source import DateOrder

_NULLS = pa.array(["", "NA", "N/A", "NULL", "null", "NaN", "nan", "NaT", "None", r"\N"])
_WHOLE = re.compile(r"([+-]?\d{1,19})(?:[.,]0*)?")
_THOUSANDS = re.compile(r"\d{1,3}[.,]000")
_SCIENTIFIC = re.compile(r"\d(?:\.\d{1,18})?[eE]\+?\d\d?")
# R writes 100000 as 1e+05. From twelve digits on, spreadsheets do so too, and lose the last ones.
_EXACT_BELOW = 10**11

_TIME = r"[T :]\s*\d{1,2}[:.]\d\d[\d:.,]*\s*(?i:[ap]m)?\s*(?:Z|UTC|[+-]\d\d:?(?:\d\d)?)?$"
_MONTH_NAMES = "january february march april may june july august september october november"
_MONTHS = {
    spelling: number
    for number, name in enumerate([*_MONTH_NAMES.split(), "december"], 1)
    for spelling in (name, name[:3])
}
_UNAMBIGUOUS = [
    re.compile(pattern, re.ASCII)
    for pattern in (
        r"(?P<year>\d{4})[-/.](?P<month>\d\d?|[a-z]+)[-/.](?P<day>\d\d?)",
        r"(?P<year>\d{4})(?P<month>\d\d)(?P<day>\d\d)(?:\d{6}|\.0)?",
        r"(?P<day>\d\d?)[-/ ]?(?P<month>[a-z]+)[-/ ]?(?P<year>\d{4})",
        r"(?P<month>[a-z]+) +(?P<day>\d\d?),? (?P<year>\d{4})",
    )
]
_YEAR_LAST = re.compile(r"(\d\d?)[-/.](\d\d?)[-/.](\d{4})", re.ASCII)


class UnreadableError(Exception):
    """The value at this index of a column. The message says what it is not."""

    def __init__(self, index: int, problem: str) -> None:
        super().__init__(problem)
        self.index = index


def texts(column: pa.Array) -> pa.Array:
    try:
        text = column.cast(pa.string())
    except pa.ArrowInvalid:
        text = pa.array([cell and decode(cell) for cell in column.to_pylist()], pa.string())
    text = pc.utf8_trim_whitespace(text)
    if pc.any(pc.starts_with(text, '"')).as_py():
        text = pc.replace_substring_regex(text, r'^"(.*)"$', r"\1")
    return pc.if_else(pc.is_in(text, _NULLS), None, text)


def whole_numbers(column: pa.Array) -> pa.Array:
    with suppress(pa.ArrowInvalid, pa.ArrowNotImplementedError):
        return column.cast(pa.int64())
    text = pc.replace_substring_regex(texts(column), r"\.0$", "")
    with suppress(pa.ArrowInvalid):
        return text.cast(pa.int64())
    return _each_spelling(
        text, whole_number, pa.int64(), "is not a whole number with all its digits"
    )


def whole_number(text: str) -> int | None:
    if (match := _WHOLE.fullmatch(text)) and not _THOUSANDS.fullmatch(text):
        return number if abs(number := int(match[1])) < 2**63 else None
    if _SCIENTIFIC.fullmatch(text) and (value := Decimal(text)) < _EXACT_BELOW:
        # R uses an exponent only to be shorter. printf's %g also uses one to drop digits.
        digits = len(str(int(value)))
        is_exact = len(text) <= digits or len(value.as_tuple().digits) >= digits
        return int(value) if is_exact and value == int(value) else None
    return None


class Dates:
    """A date such as 31/01/2010 settles the order for its table, and later ones without such."""

    def __init__(self, order: DateOrder | None) -> None:
        self._order = order
        self._is_stated = self._is_settled = order is not None

    def begin_table(self) -> None:
        self._is_settled = self._is_stated

    def read(self, column: pa.Array, others: Sequence[pa.Array] = ()) -> pa.Array:
        """`others` are the further dates of the same rows."""
        if pa.types.is_date(column.type) or pa.types.is_timestamp(column.type):
            return column.cast(pa.date32())
        text = texts(column)
        with suppress(pa.ArrowInvalid):
            return text.cast(pa.date32())
        text = _without_time(text)
        if not self._is_settled:
            shown = _order_shown_by([text, *(_without_time(texts(other)) for other in others)])
            self._order, self._is_settled = shown or self._order, shown is not None
        problem = "is not a date with a four-digit year"
        if self._order:
            problem += f" in the order {self._order}, as the others or --date-order have it"
        try:
            return _each_spelling(text, lambda one: day_of(one, self._order), pa.date32(), problem)
        except UnreadableError as error:
            if self._order or not day_of(text[error.index].as_py(), "dmy"):
                raise
            raise UnreadableError(
                error.index, "may have the day or the month first; give --date-order dmy or mdy"
            ) from None


@lru_cache(maxsize=2**17)
def day_of(text: str, order: DateOrder | None) -> date | None:
    """None if it is no date, or could be two."""
    if match := _YEAR_LAST.fullmatch(text):
        first, second, year = map(int, match.groups())
        readings = {"dmy": _date(year, second, first), "mdy": _date(year, first, second)}
        return readings[order or "dmy"] if order or first == second else None
    for pattern in _UNAMBIGUOUS:
        if match := pattern.fullmatch(text.lower()):
            month = int(match["month"]) if match["month"].isdigit() else _MONTHS.get(match["month"])
            return _date(int(match["year"]), month or 0, int(match["day"]))
    return None


def _date(year: int, month: int, day: int) -> date | None:
    is_real = year > 0 and 1 <= month <= 12 and 1 <= day <= calendar.monthrange(year, month)[1]
    return date(year, month, day) if is_real else None


def _without_time(text: pa.Array) -> pa.Array:
    return pc.replace_substring_regex(text, _TIME, "")


def _order_shown_by(columns: Sequence[pa.Array]) -> DateOrder | None:
    for text in pa.concat_arrays(columns).unique().drop_null().to_pylist():
        day_first, month_first = day_of(text, "dmy"), day_of(text, "mdy")
        if (day_first is None) != (month_first is None):
            return "dmy" if day_first else "mdy"
    return None


def _each_spelling(
    text: pa.Array, parse: Callable[[str], Any], kind: pa.DataType, problem: str
) -> pa.Array:
    encoded = text.dictionary_encode()
    spellings = encoded.dictionary.to_pylist()
    parsed = [parse(spelling) for spelling in spellings]
    if None in parsed:
        raise UnreadableError(text.index(spellings[parsed.index(None)]).as_py(), problem)
    return pa.array(parsed, kind).take(encoded.indices)
