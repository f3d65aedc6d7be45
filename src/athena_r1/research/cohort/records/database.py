"""The needed columns of a source, checked and typed, in a DuckDB that never touches the disk."""

from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any, Literal

import duckdb
import pyarrow as pa
import pyarrow.compute as pc

from athena_r1.core.errors import InputError, require_extra
from athena_r1.research.cohort.records.files import open_files
from athena_r1.research.cohort.records.source import (
    Batch,
    DataLocation,
    DateOrder,
    IdFilter,
    Source,
)
from athena_r1.research.cohort.records.values import Dates, UnreadableError, texts, whole_numbers

# An id or a date must be there. A number or a text may be empty.
Kind = Literal["id", "date", "number", "text"]

_TYPES = {"id": pa.int64(), "date": pa.date32(), "number": pa.int64(), "text": pa.string()}
_IN_MEMORY_ONLY = (
    "SET temp_directory = ''; SET enable_external_access = false; SET enable_progress_bar = false"
)


class Records:
    def __init__(self, source: Source, sql: duckdb.DuckDBPyConnection, order: DateOrder | None):
        self._source, self._dates = source, Dates(order)
        self.sql = sql

    def columns(self, table: str) -> list[str] | None:
        return self._source.columns(table)

    def remarks(self) -> list[str]:
        return sorted(self._source.remarks)

    def rows(self, query: str, **parameters: object) -> list[tuple[Any, ...]]:
        return self.sql.execute(query, parameters).fetchall()

    def load(
        self,
        name: str,
        table: str,
        kinds: Mapping[str, Kind],
        *,
        select: str = "*",
        where: str = "true",
        among: IdFilter | None = None,
    ) -> None:
        """Make the table `name` from a table of the source, a batch at a time."""
        self._require(table, kinds)
        query = f"SELECT {select} FROM batch WHERE {where}"
        schema = pa.schema({column: _TYPES[kind] for column, kind in kinds.items()})
        self.sql.register("batch", schema.empty_table())
        self.sql.execute(f"CREATE OR REPLACE TABLE {name} AS {query}")
        self._dates.begin_table()
        for batch in self._source.batches(table, list(kinds), among):
            typed = _typed(batch, kinds, self._dates)
            if among:
                ids = pa.array(among.ids, pa.int64())
                typed = typed.filter(pc.is_in(typed[among.column], ids))
            self.sql.register("batch", typed)
            self.sql.execute(f"INSERT INTO {name} {query}")
        self.sql.unregister("batch")

    def _require(self, table: str, columns: Mapping[str, Kind]) -> None:
        found = self.columns(table)
        if found is None:
            raise InputError(
                f"The data has no table {table}. It was looked for {self._source.where_tables_go}."
            )
        if missing := [column for column in columns if column not in found]:
            raise InputError(f"The table {table} has no column {' or '.join(missing)}.")


@contextmanager
def open_records(place: DataLocation) -> Iterator[Records]:
    with _open_source(place) as source, duckdb.connect() as sql:
        sql.execute(_IN_MEMORY_ONLY)
        try:
            yield Records(source, sql, place.date_order)
        except duckdb.OutOfMemoryException:
            raise InputError(
                "These records do not fit in memory, and none is ever spilled to disk."
            ) from None


def _open_source(place: DataLocation) -> AbstractContextManager[Source]:
    if place.data.startswith(("postgresql://", "postgres://")):
        require_extra("postgres", "psycopg")
        from athena_r1.research.cohort.records.postgres import open_postgres

        return open_postgres(place.data, place.schemas)
    path = Path(place.data).expanduser()
    if not path.exists() and any(mark in place.data for mark in ("://", "@", "=")):
        # It may be a connection string, so it is not repeated.
        raise InputError("--data is not a folder, a zip, or a URL that starts postgresql://.")
    if place.schemas:
        raise InputError("--schema is for Postgres, and --data names files.")
    return open_files(path)


def _typed(batch: Batch, kinds: Mapping[str, Kind], dates: Dates) -> pa.Table:
    def read_dates(column: pa.Array) -> pa.Array:
        return dates.read(column, dated[1:])

    dated = [batch.values[name] for name, kind in kinds.items() if kind == "date"]
    readers = {"id": whole_numbers, "number": whole_numbers, "date": read_dates, "text": texts}
    columns = {}
    for name, kind in kinds.items():
        try:
            columns[name] = readers[kind](batch.values[name])
        except UnreadableError as error:
            raise _fault(batch, error.index, f"{name} {error}") from None
    table = pa.table(columns)
    required = [name for name, kind in kinds.items() if kind in ("id", "date")]
    if not any(table[name].null_count for name in required):
        return table
    # Spreadsheets save rows of nothing but separators.
    filled = pc.is_valid(pc.coalesce(*(column.cast(pa.string()) for column in table.columns)))
    for name in required:
        if (index := pc.index(pc.and_(filled, table[name].is_null()), True).as_py()) >= 0:
            raise _fault(batch, index, f"{name} is empty")
    return table.filter(filled)


def _fault(batch: Batch, index: int, problem: str) -> InputError:
    row = "" if batch.first_row is None else f", row {batch.first_row + index:,} after the header"
    return InputError(f"{batch.origin}{row}: {problem}.")
