"""What files and Postgres both offer."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal, Protocol

import pyarrow as pa

DateOrder = Literal["dmy", "mdy"]
BATCH_ROWS = 250_000


@dataclass(frozen=True)
class DataLocation:
    """Where the records are, and how to read them."""

    data: str = field(repr=False)  # a folder, a zip, or a URL that may hold a password
    schemas: Sequence[str] = ()
    date_order: DateOrder | None = None


@dataclass(frozen=True)
class IdFilter:
    """Only the rows whose `column` is one of these ids."""

    column: str
    ids: Collection[int]


@dataclass(frozen=True)
class Batch:
    values: pa.RecordBatch  # as stored, under lower-case names
    origin: str  # the file or table, for a message
    first_row: int | None  # None where rows have no order


class Source(Protocol):
    where_tables_go: str  # ends the message about a missing table
    remarks: set[str]  # on how the tables were read so far

    def columns(self, table: str) -> list[str] | None:
        """In lower case. None if there is no such table."""

    def batches(
        self, table: str, columns: Sequence[str], among: IdFilter | None
    ) -> Iterator[Batch]:
        """`among` is a hint: a source may give other rows too."""
