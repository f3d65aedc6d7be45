"""One file of separated values, streamed."""

import csv
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import IO

import pyarrow as pa
import pyarrow.compute as pc
from bs4.dammit import EncodingDetector
from pyarrow import csv as arrow_csv

from athena_r1.core.errors import InputError
from athena_r1.core.rows import column_name

_SEPARATORS = ",\t;|"
_HEAD_BYTES = 2**16
_BLOCK_BYTES = 2**23  # also the longest row


@dataclass(frozen=True)
class Layout:
    columns: list[str]
    separator: str = ","
    encoding: str = "utf-8"
    header_line: int = 1
    quoted: bool = True


def layout_of(file: IO[bytes], table: str) -> Layout:
    """The header is the first line that names an id column. Without one there are no columns."""
    head, marked = EncodingDetector.strip_byte_order_mark(file.read(_HEAD_BYTES))
    encoding = marked or "utf-8"
    file.seek(0)
    for number, line in enumerate(head.decode(encoding, "replace").splitlines(), 1):
        separator = max(_SEPARATORS, key=line.count)
        columns = [column_name(cell) for cell in next(csv.reader([line], delimiter=separator))]
        if any(name.endswith(("person_id", "concept_id", "source_name")) for name in columns):
            # Athena's vocabulary files are never quoted, and their names hold stray quotes.
            is_athena = table.startswith("concept") and separator == "\t" and '"' not in line
            return Layout(columns, separator, encoding, number, quoted=not is_athena)
    return Layout([])


def read_delimited(
    file: IO[bytes], layout: Layout, columns: Sequence[str], origin: str
) -> Iterator[pa.RecordBatch]:
    ragged: list[int] = []

    def on_ragged(row: arrow_csv.InvalidRow) -> str:
        if row.text.strip(f" \t\x1a{layout.separator}"):
            ragged.append(row.number)
        return "error" if ragged else "skip"

    places = [str(place) for place in range(len(layout.columns))]
    try:
        for batch in arrow_csv.open_csv(
            file,
            arrow_csv.ReadOptions(
                use_threads=False,
                block_size=_BLOCK_BYTES,
                skip_rows=layout.header_line,
                column_names=places,
                encoding=layout.encoding,
            ),
            arrow_csv.ParseOptions(
                delimiter=layout.separator,
                quote_char='"' if layout.quoted else False,
                newlines_in_values=layout.quoted,
                invalid_row_handler=on_ragged,
            ),
            arrow_csv.ConvertOptions(column_types=dict.fromkeys(places, pa.binary())),
        ):
            if any(_holds_whole_rows(column, layout) for column in batch.columns):
                raise InputError(f"{origin} has a quote that is not closed, and so hides rows.")
            yield batch.select(list(map(layout.columns.index, columns))).rename_columns(columns)
    except pa.ArrowInvalid:
        # Arrow's own message quotes the row.
        if ragged:
            raise InputError(
                f"{origin}, line {ragged[0]}, does not have the {len(places)} cells of its header."
            ) from None
        if not _has_only_a_header(file, layout):
            raise InputError(f"{origin} is not valid CSV. Look for an unclosed quote.") from None


def _holds_whole_rows(column: pa.Array, layout: Layout) -> bool:
    cells = column.buffers()[-1]
    if cells is None or b"\n" not in cells.to_pybytes():
        return False
    broken = column.filter(pc.match_substring(column, "\n"))
    separators = pc.max(pc.count_substring(broken, layout.separator)).as_py() or 0
    return separators >= len(layout.columns) - 1


def _has_only_a_header(file: IO[bytes], layout: Layout) -> bool:
    file.seek(0)
    lines = file.read(_HEAD_BYTES).decode(layout.encoding, "replace").rstrip().splitlines()
    return len(lines) == layout.header_line
