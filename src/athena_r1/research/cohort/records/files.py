"""Tables as files in a folder or a zip. Nothing is unpacked to disk."""

import gzip
import os
import re
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path, PurePosixPath
from typing import IO, cast

import pyarrow as pa
from pyarrow.parquet import ParquetFile

from athena_r1.core.errors import InputError
from athena_r1.core.rows import column_name
from athena_r1.research.cohort.records.delimited import layout_of, read_delimited
from athena_r1.research.cohort.records.source import BATCH_ROWS, Batch, IdFilter

_ENDING = r"\.(?:csv|tsv|psv|txt|parquet)(?:\.gz)?"
# "cdm.person.csv" and "person_002.snappy.parquet" are both of the table person.
_FILE = r"(?:\w+\.)?{table}(?P<part>(?:[-_.](?:part[-_]?)?\d+)*)(?:\.snappy|\.zstd)?" + _ENDING
_FOLDER = r"{table}(?:\.parquet|\.csv)?"
_DAMAGE = (OSError, EOFError, RuntimeError, UnicodeError, zlib.error, zipfile.BadZipFile)


class Files:
    where_tables_go = "as a CSV or Parquet file, or a folder of them, named after the table"

    def __init__(self, root: Path | zipfile.Path, names: Sequence[str]) -> None:
        self._root = root
        self.remarks: set[str] = set()
        paths = map(PurePosixPath, sorted(names))
        self._paths = [p for p in paths if not any(part[0] in "._" for part in p.parts)]

    def columns(self, table: str) -> list[str] | None:
        paths = self._parts_of(table)
        if not paths:
            return None
        with self._opened(paths[0]) as file:
            return _columns(file, table)

    def batches(
        self, table: str, columns: Sequence[str], among: IdFilter | None
    ) -> Iterator[Batch]:
        parts = self._parts_of(table)
        if len(parts) > 1:
            self.remarks.add(
                f"{len(parts)} files, {parts[0]} to {parts[-1]}, were read as parts of one table."
            )
        for path in parts:
            with self._opened(path) as file:
                found = _columns(file, table)
                if odd := [name for name in columns if found.count(name) != 1]:
                    raise InputError(f"{path} must have exactly one column `{odd[0]}`.")
                row = 1
                for values in _read(file, table, columns, str(path)):
                    yield Batch(values, str(path), row)
                    row += len(values)

    def _parts_of(self, table: str) -> list[PurePosixPath]:
        copies: dict[str, list[PurePosixPath]] = {}
        for path in self._paths:
            folders = [
                folder
                for folder in path.parents
                if re.fullmatch(_FOLDER.format(table=table), folder.name, re.IGNORECASE)
            ]
            if folders:
                copies.setdefault(str(folders[-1]), []).append(path)
            elif match := re.fullmatch(_FILE.format(table=table), path.name, re.IGNORECASE):
                name = path.name.replace(match["part"], "*") if match["part"] else path.name
                copies.setdefault(str(path.with_name(name)), []).append(path)
        if len(copies) > 1:
            raise InputError(f"The table {table} is there twice: {' and '.join(copies)}. Keep one.")
        return next(iter(copies.values()), [])

    @contextmanager
    def _opened(self, path: PurePosixPath) -> Iterator[IO[bytes]]:
        try:
            with (self._root / str(path)).open("rb") as file:
                is_gzip = _starts_with(file, b"\x1f\x8b")
                yield cast(IO[bytes], gzip.open(file)) if is_gzip else file  # noqa: SIM115
        except (*_DAMAGE, pa.ArrowException) as error:
            cause = getattr(error, "strerror", None) or "it is damaged, cut short or encrypted"
            raise InputError(f"Cannot read {path}: {cause}.") from None


@contextmanager
def open_files(path: Path) -> Iterator[Files]:
    """A file of no bytes is no table: some exports write one where there are no rows."""
    if path.is_dir():
        tree = os.walk(path, followlinks=True)
        found = (Path(folder, name) for folder, _, names in tree for name in names)
        filled = (file for file in found if not _is_empty(file))
        yield Files(path, [file.relative_to(path).as_posix() for file in filled])
    elif zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            names = [entry.filename for entry in archive.infolist() if entry.file_size]
            yield Files(zipfile.Path(archive), names)
    else:
        raise InputError(f"{path} is not a folder or a zip of OMOP tables.")


def _is_empty(file: Path) -> bool:
    """One that cannot be looked at is kept, so that reading it names the cause."""
    with suppress(OSError):
        return not file.stat().st_size
    return False


def _starts_with(file: IO[bytes], mark: bytes) -> bool:
    start = file.read(len(mark))
    file.seek(0)
    return start == mark


def _columns(file: IO[bytes], table: str) -> list[str]:
    if not _starts_with(file, b"PAR1"):
        return layout_of(file, table).columns
    names = ParquetFile(file).schema_arrow.names
    file.seek(0)
    return list(map(column_name, names))


def _read(
    file: IO[bytes], table: str, columns: Sequence[str], origin: str
) -> Iterator[pa.RecordBatch]:
    if not _starts_with(file, b"PAR1"):
        yield from read_delimited(file, layout_of(file, table), columns, origin)
        return
    parquet = ParquetFile(file, pre_buffer=False)
    stored = {column_name(name): name for name in parquet.schema_arrow.names}
    wanted = [stored[name] for name in columns]
    for values in parquet.iter_batches(BATCH_ROWS, columns=wanted, use_threads=False):
        yield values.select(wanted).rename_columns(columns)
