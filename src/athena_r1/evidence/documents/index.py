"""A folder's pieces in a private SQLite file, which is brought up to date before each search."""

import hashlib
import logging
import os
import re
import sqlite3
import stat
from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager
from dataclasses import asdict, dataclass
from datetime import date
from pathlib import Path

import orjson
from filelock import FileLock

from athena_r1.core.errors import InputError, SourceUnavailableError
from athena_r1.core.files import private_file
from athena_r1.evidence.documents.dates import stated_date, stated_standing
from athena_r1.evidence.documents.limits import MOST_FILES, UnreadableError
from athena_r1.evidence.documents.naming import Names, classes_of
from athena_r1.evidence.documents.piece import Piece
from athena_r1.evidence.passages import tidy
from athena_r1.evidence.passages.markup import render
from athena_r1.evidence.ranking.wording import stems_of
from athena_r1.evidence.vocabulary.words import fold

# Raise it when the schema changes, or the way in which files are read or split.
FORMAT = 3
_SCHEMA = """
CREATE TABLE IF NOT EXISTS files (
    id INTEGER PRIMARY KEY, name TEXT UNIQUE, stamp TEXT, date TEXT, changed TEXT, unread TEXT
);
CREATE TABLE IF NOT EXISTS pieces (id INTEGER PRIMARY KEY, file INTEGER, piece BLOB);
CREATE INDEX IF NOT EXISTS by_file ON pieces (file);
CREATE VIRTUAL TABLE IF NOT EXISTS terms USING fts5 (words, tokenize = "unicode61 tokenchars '_'");
"""
A_MEMBER = "one of"  # before a class, in the terms of its members' pieces
_WAIT_S = 60
_MOST_FOUND = 600  # pieces for one search
_OPENING = 1500  # characters in which a document gives its date
# Left by editors and file managers.
_LITTER = re.compile(r"(?i)[.~].*|thumbs\.db|desktop\.ini|__MACOSX")
_FEW_FILES, _FEW_BYTES = 10, 2**20  # which are read before anyone wonders

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class File:
    name: str  # its path within the folder
    date: str  # with what kind of date it is: "effective 1 March 2026"
    unread: list[str]  # each follows the name: "is scanned"
    pieces: int


@dataclass(frozen=True)
class Stored:
    id: int  # in the order of the document
    file: str
    piece: Piece


@dataclass(frozen=True)
class _Seen:
    path: Path
    stamp: str  # changes when the file does
    size: int


def stems_in(text: str) -> list[str]:
    return stems_of(fold(text).split())


def drug_term(name: str) -> str:
    """An ingredient or a class as one word of the index."""
    return "_" + re.sub(r"[\W_]+", "_", name.casefold())


class Index:
    """Safe to share between threads and processes."""

    def __init__(self, folder: Path, home: Path) -> None:
        if not folder.exists():
            raise InputError(f"documents: there is no folder or file {folder}.")
        self.folder, self.names = folder, Names(home)
        key = hashlib.sha256(os.fsencode(folder)).hexdigest()[:16]
        self.path = home / "documents" / f"{key}-{FORMAT}.sqlite"

    @contextmanager
    def up_to_date(self) -> Iterator[list[File]]:
        """Reads what is new or has changed, and keeps the index so for the searches within."""
        stamps, passed_over = self._listing()
        with FileLock(private_file(self.path.with_suffix(".lock")), mode=0o600):
            try:
                files = self._refreshed(stamps)
            except _DamagedError:
                self.path.unlink()
                files = self._refreshed(stamps)
            yield [*files, *passed_over]

    def search(self, phrases: Collection[str]) -> list[Stored]:
        """The pieces that best match any of these runs of stems or drug terms."""
        query = " OR ".join(f'"{phrase}"' for phrase in phrases if phrase)
        with self._connection() as db:
            rows = db.execute(
                "SELECT pieces.id, name, piece FROM"
                " (SELECT rowid FROM terms WHERE terms MATCH ? ORDER BY rank LIMIT ?) AS found"
                " JOIN pieces ON pieces.id = found.rowid JOIN files ON files.id = file ORDER BY 1",
                (query or '""', _MOST_FOUND),
            )
            return [Stored(id, name, Piece(**orjson.loads(piece))) for id, name, piece in rows]

    def _listing(self) -> tuple[dict[str, _Seen], list[File]]:
        """Each file with what tells that it has changed, and what could not be listed."""
        stamps: dict[str, _Seen] = {}
        passed_over: list[File] = []

        def pass_over(path: Path, why: str) -> None:
            passed_over.append(File(self._name(path), "", [why], 0))

        def refused(error: OSError) -> None:
            if Path(error.filename) == self.folder:
                raise SourceUnavailableError(f"{self.folder.name}: {error.strerror}.")
            pass_over(Path(error.filename), f"cannot be opened ({error.strerror})")

        walk = os.walk(self.folder, onerror=refused)
        single: list[tuple[str, list[str], list[str]]]
        single = [(str(self.folder.parent), [], [self.folder.name])]
        for root, folders, names in single if self.folder.is_file() else walk:
            folders[:] = sorted(name for name in folders if not _LITTER.fullmatch(name))
            links = [name for name in folders if Path(root, name).is_symlink()]
            for path in (Path(root, n) for n in sorted(names + links) if not _LITTER.fullmatch(n)):
                if len(stamps) + len(passed_over) >= MOST_FILES:
                    pass_over(path, f"and all after it are over the limit of {MOST_FILES:,} files")
                    return stamps, passed_over
                try:
                    seen = path.stat()
                except OSError as error:
                    refused(error)
                    continue
                stamp = f"{seen.st_size} {seen.st_mtime_ns} {seen.st_ctime_ns}"
                file = _Seen(path, stamp, seen.st_size)
                if not stat.S_ISREG(seen.st_mode):
                    pass_over(path, "is a link to a folder, or no plain file")
                elif stamps.setdefault(self._name(path), file) is not file:
                    pass_over(path, "has nearly the name of another file; rename it")
        return stamps, passed_over

    def _name(self, path: Path) -> str:
        name = path.name if path == self.folder else path.relative_to(self.folder).as_posix()
        return "".join(c if c.isprintable() else "\ufffd" for c in name)

    def _refreshed(self, stamps: dict[str, _Seen]) -> list[File]:
        with self._connection() as db:
            db.executescript(_SCHEMA)
            known = dict(db.execute("SELECT name, stamp FROM files"))
            for name in known.keys() - stamps.keys():
                with db:
                    _forget(db, name)
            new = {name: seen for name, seen in stamps.items() if known.get(name) != seen.stamp}
            if len(new) > _FEW_FILES or sum(seen.size for seen in new.values()) > _FEW_BYTES:
                files = f"{len(new):,} new or changed file{'s' * (len(new) > 1)}"
                _log.warning("Reading %s in %s. This is done once.", files, self.folder)
            for name, seen in new.items():
                self._read(db, name, seen.path, seen.stamp)
            rows = db.execute(
                "SELECT name, date, changed, unread,"
                " (SELECT count(*) FROM pieces WHERE file = files.id) FROM files ORDER BY name"
            )
            return [
                File(name, stated or f"file last changed {changed}", orjson.loads(unread), pieces)
                for name, stated, changed, unread, pieces in rows
            ]

    def _read(self, db: sqlite3.Connection, name: str, path: Path, stamp: str) -> None:
        # Most starts read no file, and need not load the libraries.
        from athena_r1.evidence.documents.readers import read_file
        from athena_r1.evidence.documents.splitting import pieces_of

        pieces, stated, changed = [], "", ""
        try:
            changed = date.fromtimestamp(path.stat().st_mtime).isoformat()
            content = read_file(path)
            pieces, unread = pieces_of(content.elements, path.stem, self.names), content.unread
            texts = (render(e.text) if e.kind == "table" else e.text for e in content.elements)
            text = "\n".join(texts)
            stated = tidy(stated_date(f"{content.margins}\n{text[:_OPENING]}\n{text[-500:]}"))
            if standing := stated_standing(content.margins, text):
                stated = f"{standing}, {stated or f'file last changed {changed}'}"
        except UnreadableError as error:
            unread = [str(error)]
        except OSError as error:
            unread, stamp = [f"cannot be opened ({error.strerror})"], ""  # it is tried again
        with db:
            _forget(db, name)
            row = (name, stamp, stated, changed, orjson.dumps(unread))
            file = db.execute("INSERT INTO files VALUES (NULL, ?, ?, ?, ?, ?)", row).lastrowid
            for piece in pieces:
                stored = (file, orjson.dumps(asdict(piece)))
                id = db.execute("INSERT INTO pieces VALUES (NULL, ?, ?)", stored).lastrowid
                db.execute("INSERT INTO terms (rowid, words) VALUES (?, ?)", (id, _terms(piece)))

    @contextmanager
    def _connection(self) -> Iterator[sqlite3.Connection]:
        try:
            with closing(sqlite3.connect(private_file(self.path), _WAIT_S)) as db:
                yield db
        except sqlite3.OperationalError as error:
            raise SourceUnavailableError(f"Their index failed: {error}.") from error
        except sqlite3.DatabaseError as error:
            raise _DamagedError(f"Their index is damaged; delete {self.path}.") from error


class _DamagedError(SourceUnavailableError):
    pass


def _forget(db: sqlite3.Connection, name: str) -> None:
    of_file = "FROM pieces WHERE file = (SELECT id FROM files WHERE name = ?)"
    db.execute(f"DELETE FROM terms WHERE rowid IN (SELECT id {of_file})", (name,))
    db.execute(f"DELETE {of_file}", (name,))
    db.execute("DELETE FROM files WHERE name = ?", (name,))


def _terms(piece: Piece) -> str:
    drugs = {*piece.subjects, *piece.under, *piece.named}
    names = {part for drug in drugs for part in drug.split("+")}
    names |= {f"{A_MEMBER} {name}" for drug in piece.subjects for name in classes_of(drug)}
    stems = stems_in("\n".join([*piece.headings, piece.text]))
    return " ".join(
        [*stems, *map(drug_term, sorted({*names, *piece.classes, *piece.named_classes}))]
    )
