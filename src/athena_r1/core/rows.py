"""Rows of named values, from CSV, TSV, xlsx, JSON or JSON lines as people really save them."""

import csv
import io
import json
import re
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from athena_r1.core.errors import InputError
from athena_r1.core.files import decode, read_bytes, write_private

MAX_BYTES = 64 * 2**20
_MAX_UNZIPPED_BYTES = 512 * 2**20
_BAD_WORKBOOK = (zipfile.BadZipFile, zlib.error, LookupError, OSError, SyntaxError, ValueError)
_SEPARATORS = ",;\t|"
_TITLE_LINES = 30
_FORMULA_SIGNS = tuple("=+-@＝＋－＠")
# What comes along when rows are pasted out of a chat, a page of Markdown or a terminal.
_FENCE = re.compile(r"^```\w*[ \t]*(?=\r?$)", re.MULTILINE)
_TABLE_RULE = re.compile(r"\s*:?-{3,}:?\s*")
_TERMINAL_CODES = re.compile(r"\x1b\[[\d;]*m|\0")
_BETWEEN_VALUES = re.compile(r"(?:[\s,]+|(?:#|//).*)*+")

Numbered = Iterable[tuple[int, Sequence[Any]]]


@dataclass(frozen=True)
class Row:
    place: str  # "line 12", for a message
    values: Mapping[str, Any]  # by lower-case column name, with "_" between words

    def text(self, column: str) -> str:
        value = self.values.get(column)
        return "" if value is None else _TERMINAL_CODES.sub("", str(value)).strip()


@dataclass(frozen=True)
class Sheet:
    title: str
    is_hidden: bool
    rows: Numbered  # of openpyxl's cells, read as they are asked for


def read_rows(path: Path, required: Sequence[str], optional: Sequence[str] = ()) -> list[Row]:
    """Title lines above the header, and empty rows, are passed over."""
    data = read_bytes(path, MAX_BYTES)
    try:
        rows = (
            _sheet_rows(data, required, optional)
            if data[:2] == b"PK"
            else _text_rows(decode(data), required, optional)
        )
        if not rows:
            raise InputError("it has no rows")
        for row in rows:
            if absent := [column for column in required if column not in row.values]:
                raise InputError(f"{row.place} has no `{absent[0]}`")
    except InputError as error:
        raise InputError(f"Cannot read {path}: {error}.") from None
    return rows


def write_rows(path: Path, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """As CSV for a spreadsheet, which would run a cell that opens like a formula."""
    text = io.StringIO()
    writer = csv.writer(text, quoting=csv.QUOTE_ALL, lineterminator="\n")
    writer.writerow(columns)
    for cells in (map(str, row) for row in rows):
        writer.writerow(f"'{c}" if c.lstrip().startswith(_FORMULA_SIGNS) else c for c in cells)
    write_private(path, "\N{BYTE ORDER MARK}" + text.getvalue())  # which tells Excel it is UTF-8


def column_name(heading: object) -> str:
    return "_".join(re.findall(r"[^\W_]+", str(heading).casefold()))


def _text_rows(text: str, required: Sequence[str], optional: Sequence[str]) -> list[Row]:
    text = _FENCE.sub("", text)
    if re.compile(r"\{|\[\s*[\]{\"]").match(text, _next_value(text, 0)):
        return _json_rows(text, required)
    # The separator is the one that splits the header into the most columns.
    splits = {
        separator: _header(csv_records(text, separator), required) for separator in _SEPARATORS
    }
    separator = max(splits, key=lambda separator: len(splits[separator] or ()))
    if len(splits[separator] or ()) == 1:
        separator = "\0"  # one column, so a comma is part of the text
    return _table_rows(csv_records(text, separator, strict=True), required, optional, "line")


def csv_records(
    text: str, separator: str, *, strict: bool = False
) -> Iterator[tuple[int, list[str]]]:
    """Only `strict` notices a quote that is never closed, and would swallow the rows after it."""
    lines = io.StringIO(text, newline="")
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)
    start = 1
    try:
        for cells in reader:
            yield start, cells
            start = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"line {start} is not valid CSV ({error})") from None


def _header(records: Numbered, required: Sequence[str]) -> list[str] | None:
    """Consume records up to the one that names the required columns."""
    for (_, cells), _ in zip(records, range(_TITLE_LINES), strict=False):
        names = ["" if cell is None else column_name(cell) for cell in cells]
        if set(required) <= set(names):
            return names
    return None


def _table_rows(
    records: Numbered, required: Sequence[str], optional: Sequence[str], unit: str
) -> list[Row]:
    records = iter(records)
    header = _header(records, required)
    if header is None:
        raise InputError(f"no header row names {' and '.join(f'`{name}`' for name in required)}")
    if twice := [name for name in (*required, *optional) if header.count(name) > 1]:
        raise InputError(f"two columns are named `{twice[0]}`")
    rows = []
    for number, cells in records:
        filled = [
            index for index, cell in enumerate(cells) if cell is not None and str(cell).strip()
        ]
        is_rule = all(_TABLE_RULE.fullmatch(str(cells[index])) for index in filled)  # or empty
        if is_rule or [column_name(cell) for cell in cells] == header:
            continue
        if filled[-1] >= len(header):
            raise InputError(
                f"{unit} {number} has more cells than the header; put quotes around text that "
                "holds the separator"
            )
        padded = [*cells, *[None] * len(header)]
        rows.append(Row(f"{unit} {number}", dict(zip(header, padded, strict=False))))
    return rows


def read_sheets(data: bytes) -> list[Sheet]:
    """The sheets of an xlsx workbook, with each formula as it was last worked out."""
    from openpyxl import load_workbook

    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if sum(member.file_size for member in archive.infolist()) > _MAX_UNZIPPED_BYTES:
                raise InputError(f"it unpacks to more than {_MAX_UNZIPPED_BYTES >> 20} MB")
        book = load_workbook(io.BytesIO(data), read_only=True, data_only=True)
    except InputError:
        raise
    except _BAD_WORKBOOK as error:
        raise InputError(f"it is not an xlsx workbook ({error})") from None
    return [Sheet(s.title, s.sheet_state != "visible", _sheet_cells(s)) for s in book.worksheets]


def _sheet_cells(sheet: Any) -> Iterator[tuple[int, Sequence[Any]]]:
    sheet.reset_dimensions()  # some programs state a wrong size, which would cut rows off
    try:
        yield from enumerate(sheet.iter_rows(), 1)
    except _BAD_WORKBOOK as error:
        raise InputError(f"it is not an xlsx workbook ({error})") from None


def _sheet_rows(data: bytes, required: Sequence[str], optional: Sequence[str]) -> list[Row]:
    sheets = [
        [(number, [cell.value for cell in cells]) for number, cells in sheet.rows]
        for sheet in read_sheets(data)
    ]
    tables = [sheet for sheet in sheets if _header(sheet, required)]
    if len(tables) > 1:
        raise InputError(f"several sheets have a `{required[0]}` column; keep one")
    return _table_rows(tables[0] if tables else [], required, optional, "row")


def _next_value(text: str, position: int) -> int:
    """Past blanks, commas and comment lines."""
    return match.end() if (match := _BETWEEN_VALUES.match(text, position)) else position


def _json_fault(text: str, start: int, error: json.JSONDecodeError) -> str:
    """A row that is never closed trips the decoder only in a later one, so name where it starts."""
    if text[start] == "[":
        start = _next_value(text, start + 1)
        with suppress(ValueError, RecursionError):
            while start < error.pos:
                start = _next_value(text, json.JSONDecoder().raw_decode(text, start)[1])
    line = 1 + text.count("\n", 0, min(start, error.pos))
    if line == error.lineno:
        return f"line {line} is not valid JSON ({error.msg})"
    return f"the row on line {line} is not valid JSON ({error.msg}, noticed on line {error.lineno})"


def _json_rows(text: str, required: Sequence[str]) -> list[Row]:
    """One list, or any number of objects one after another."""
    decoder = json.JSONDecoder()
    items: list[tuple[str, Any]] = []
    position = _next_value(text, 0)
    line = 1 + text.count("\n", 0, position)
    while position < len(text):
        try:
            value, end = decoder.raw_decode(text, position)
        except json.JSONDecodeError as error:
            raise InputError(_json_fault(text, position, error)) from None
        except (RecursionError, ValueError):
            raise InputError("its JSON is nested too deeply or holds a huge number") from None
        if isinstance(value, list):
            items += [(f"row {n}", item) for n, item in enumerate(value, len(items) + 1)]
        else:
            items.append((f"line {line}", value))
        end = _next_value(text, end)
        line, position = line + text.count("\n", position, end), end
    return [
        Row(place, {column_name(key): value for key, value in item.items()})
        if isinstance(item, dict)
        else Row(place, {required[0]: item})
        for place, item in items
    ]
