"""Looking into a database of threads from outside, as someone with its files or a login would."""

import re
import sqlite3
import subprocess
from contextlib import closing, suppress
from pathlib import Path

import zstandard

ZSTD_FRAME = re.compile(re.escape(zstandard.FRAME_HEADER))


def connect(database):
    if "://" not in str(database):
        return closing(sqlite3.connect(database, timeout=30, isolation_level=None))
    import psycopg

    return psycopg.connect(database, autocommit=True)


def query(database, sql):
    with connect(database) as connection:
        cursor = connection.execute(sql)
        return cursor.fetchall() if cursor.description else None


def tables_of(database):
    if "://" in str(database):
        sql = "SELECT tablename FROM pg_tables WHERE schemaname = 'public'"
    else:
        sql = "SELECT name FROM sqlite_master WHERE type = 'table'"
    return [name for (name,) in query(database, sql)]


def row_counts(database):
    """Of the tables that hold anything of a thread."""
    names = (name for name in tables_of(database) if not name.endswith(("migrations", "layout")))
    counts = {name: query(database, f"SELECT count(*) FROM {name}")[0][0] for name in names}
    return {name: count for name, count in counts.items() if count}


def stored_bytes(database):
    """Every row, unpacked, and for SQLite every byte of its files too."""
    values = [
        value if isinstance(value, bytes) else repr(value).encode()
        for table in tables_of(database)
        for row in query(database, f"SELECT * FROM {table}")
        for value in row
    ]
    values += _unpacked_archive(database)
    if "://" not in str(database):
        values += files_of(database)
    return b"\n".join([*values, *(text for value in values for text in _frames(value))])


def files_of(database):
    """Read by another process, since closing a file drops this one's locks on it."""
    paths = (path for path in Path(database).parent.glob(f"{Path(database).name}*"))
    return [subprocess.check_output(["cat", path]) for path in paths if path.is_file()]


def _unpacked_archive(database):
    from athena_r1.graph.storage.packer import Packer

    cited = "SELECT thread_id, body FROM athena_citations JOIN athena_passages ON id = passage"
    passages = sorted(query(database, cited))
    return [
        Packer().unpack(body, b"".join(text for owner, text in passages if owner == thread_id))
        for thread_id, body in query(database, "SELECT thread_id, body FROM athena_archive")
    ]


def _frames(data):
    for frame in ZSTD_FRAME.finditer(data):
        with suppress(zstandard.ZstdError):
            yield zstandard.ZstdDecompressor().decompressobj().decompress(data[frame.start() :])
