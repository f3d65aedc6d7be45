"""Tables in Postgres, streamed from one read-only snapshot.

DuckDB's own scanner is an extension that it downloads, which a closed network forbids.
"""

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from typing import Any, NamedTuple

import psycopg
import pyarrow as pa
from psycopg import sql

from athena_r1.core.errors import InputError, SourceUnavailableError
from athena_r1.research.cohort.records.source import BATCH_ROWS, Batch, IdFilter

_CONNECT_SECONDS = 10
# libpq's messages can quote a piece of a mistyped password as the host, so none is passed on.
_CAUSES = {
    "password": "the user or password was refused",
    "does not exist": "it has no such database or user",
    "refused": "nothing listens there",
    "timeout": "it did not answer",
    "resolve": "the host is unknown",
}
_COLUMNS = """
    SELECT n.nspname, c.relname, a.attname, a.atttypid = ANY('{int2,int4,int8}'::regtype[])
    FROM pg_class c
    JOIN pg_namespace n ON n.oid = c.relnamespace
    JOIN pg_attribute a ON a.attrelid = c.oid AND a.attnum > 0 AND NOT a.attisdropped
    WHERE lower(c.relname) = %(table)s AND c.relkind IN ('r', 'p', 'v', 'm', 'f')
      AND lower(n.nspname) = ANY(%(schemas)s)
    ORDER BY array_position(%(schemas)s, lower(n.nspname)), n.nspname, c.relname
"""


class _Column(NamedTuple):
    schema: str
    table: str
    name: str
    is_integer: bool


class Postgres:
    def __init__(self, connection: psycopg.Connection[Any], schemas: Sequence[str]) -> None:
        self._connection = connection
        self.remarks: set[str] = set()
        connection.execute("SET DateStyle = ISO")
        searched = connection.execute("SELECT unnest(current_schemas(false))::text")
        self._schemas = [name.lower() for name in schemas or [name for (name,) in searched]]
        self.where_tables_go = f"in the schema {' or '.join(self._schemas)}; --schema names another"

    def columns(self, table: str) -> list[str] | None:
        return list(self._described(table)) or None

    def batches(
        self, table: str, columns: Sequence[str], among: IdFilter | None
    ) -> Iterator[Batch]:
        described = self._described(table)
        wanted = [described[name] for name in columns]
        query = sql.SQL("SELECT {} FROM {}").format(
            sql.SQL(", ").join(sql.SQL("{}::text").format(sql.Identifier(c.name)) for c in wanted),
            sql.Identifier(wanted[0].schema, wanted[0].table),
        )
        if among and (key := described[among.column]).is_integer:
            query += sql.SQL(" WHERE {} = ANY({})").format(sql.Identifier(key.name), [*among.ids])
        with self._connection.cursor(name="records") as cursor:
            cursor.execute(query)
            while rows := cursor.fetchmany(BATCH_ROWS):
                cells = [pa.array(column, pa.string()) for column in zip(*rows, strict=True)]
                yield Batch(pa.record_batch(cells, names=columns), f"The table {table}", None)

    def _described(self, table: str) -> dict[str, _Column]:
        rows = self._connection.execute(_COLUMNS, {"table": table, "schemas": self._schemas})
        found = [_Column(*row) for row in rows]
        return {column.name.lower(): column for column in found if column[:2] == found[0][:2]}


@contextmanager
def open_postgres(url: str, schemas: Sequence[str]) -> Iterator[Postgres]:
    with closing(_connect(url)) as connection:
        connection.read_only = True
        connection.isolation_level = psycopg.IsolationLevel.REPEATABLE_READ
        try:
            yield Postgres(connection, schemas)
        except psycopg.errors.InsufficientPrivilege as error:
            raise InputError(f"Postgres says: {error.diag.message_primary}.") from None
        except psycopg.Error as error:
            raise SourceUnavailableError(
                f"Postgres failed while the tables were read ({type(error).__name__})."
            ) from None


def _connect(url: str) -> psycopg.Connection[Any]:
    try:
        return psycopg.connect(url, connect_timeout=_CONNECT_SECONDS)
    except psycopg.OperationalError as error:
        causes = (cause for sign, cause in _CAUSES.items() if sign in str(error))
        raise SourceUnavailableError(
            f"Cannot reach Postgres: {next(causes, 'the connection failed')}. Check --data."
        ) from None
    except (psycopg.ProgrammingError, UnicodeError):
        raise InputError("--data is not a valid postgresql:// URL.") from None
