"""Add labels to a store, inside one transaction."""

import re
import sqlite3
from collections.abc import Iterable
from dataclasses import dataclass

from athena_r1.core.errors import InputError
from athena_r1.evidence.label import Label
from athena_r1.evidence.names.index import keys_of
from athena_r1.evidence.names.ndc import codes_in
from athena_r1.evidence.names.profile import profile_of
from athena_r1.evidence.names.standing import standing_of
from athena_r1.evidence.store.codec import pack_profile, pack_record, unpack_profile, unpack_record
from athena_r1.evidence.store.fulltext import MOST_FIELDS, field_texts

_USES = 1200  # characters of the indications, by which a question may pick among products


@dataclass(frozen=True)
class Counts:
    labels: int  # in the store afterwards
    added: int  # new, or newer than the stored version
    skipped: int


class Writer:
    def __init__(self, connection: sqlite3.Connection, searchable: bool) -> None:
        self._searchable = searchable
        self._run = connection.execute
        self._run_many = connection.executemany
        self._fields: dict[str, int] = dict(self._run("SELECT name, id FROM fields"))

    def add(self, labels: Iterable[Label]) -> Counts:
        added = skipped = 0
        for label in labels:
            stored = self._run(
                "SELECT id, product, version, effective FROM labels WHERE set_id = ?",
                [label.set_id],
            ).fetchone()
            if stored and _edition(label) <= stored[2:]:
                skipped += 1
                continue
            if stored:
                self._remove(*stored[:2])
            self._insert(label)
            added += 1
        (total,) = self._run("SELECT count(*) FROM labels").fetchone()
        self._run("REPLACE INTO meta VALUES ('labels', ?)", [total])
        return Counts(total, added, skipped)

    def _insert(self, label: Label) -> None:
        packed, profile = pack_record(label.record), profile_of(label)
        # Under one name, other strengths often mean other uses.
        product = (
            f"{label.name.lower()} {sorted(profile.traits.amounts)} {sorted(profile.traits.forms)}"
        )
        former = self._best_copy(product)
        number = self._run(
            "INSERT INTO labels VALUES (NULL, ?, ?, ?, ?, ?, ?)",
            [label.set_id, *_edition(label), label.name, product, standing_of(label)],
        ).lastrowid
        assert number is not None
        self._run(
            "INSERT INTO contents VALUES (?, ?, ?, ?, ?)",
            [number, label.origin, pack_profile(profile), _uses(label), packed],
        )
        self._run_many("INSERT INTO codes VALUES (?, ?)", [(c, number) for c in _codes(label)])
        self._run_many("INSERT INTO texts (rowid, body) VALUES (?, ?)", self._texts(number, label))
        self._name_best_copy(product, former)

    def _remove(self, number: int, product: str) -> None:
        (packed,) = self._run("SELECT record FROM contents WHERE label = ?", [number]).fetchone()
        # The index keeps no text, so it must be told what it is to forget.
        self._run_many(
            "INSERT INTO texts (texts, rowid, body) VALUES ('delete', ?, ?)",
            self._texts(number, Label(unpack_record(packed), "")),
        )
        former = self._best_copy(product)
        self._run("DELETE FROM labels WHERE id = ?", [number])
        self._run("DELETE FROM contents WHERE label = ?", [number])
        self._run("DELETE FROM codes WHERE label = ?", [number])
        self._name_best_copy(product, former)

    def _best_copy(self, product: str) -> tuple[int, int] | None:
        best: tuple[int, int] | None = self._run(
            "SELECT standing, id FROM labels WHERE product = ?"
            " ORDER BY standing DESC, set_id LIMIT 1",
            [product],
        ).fetchone()
        return best

    def _name_best_copy(self, product: str, former: tuple[int, int] | None) -> None:
        best = self._best_copy(product)
        if best == former:
            return
        if former:
            self._run("DELETE FROM names WHERE label = ?", [former[1]])
        if best:
            (packed,) = self._run(
                "SELECT profile FROM contents WHERE label = ?", [best[1]]
            ).fetchone()
            keys = keys_of(unpack_profile(packed))
            self._run_many("INSERT INTO names VALUES (?, ?, ?, ?)", [key + best for key in keys])

    def _texts(self, number: int, label: Label) -> list[tuple[int, str]]:
        if not self._searchable:
            return []
        # The index flushes its buffer whenever row numbers fall.
        return sorted(
            (number * MOST_FIELDS + self._field_id(field), text)
            for field, text in field_texts(label)
        )

    def _field_id(self, field: str) -> int:
        if field not in self._fields:
            if len(self._fields) == MOST_FIELDS:
                raise InputError(
                    f"These records have over {MOST_FIELDS:,} different fields, so they are not "
                    "openFDA labels. Nothing was imported."
                )
            self._fields[field] = len(self._fields)
            self._run("INSERT INTO fields VALUES (?, ?)", [self._fields[field], field])
        return self._fields[field]


def _edition(label: Label) -> tuple[int, str]:
    number = re.match(r"\d{1,9}", label.version or "")
    return int(number[0]) if number else 0, label.effective_date or ""


def _uses(label: Label) -> str:
    opening = label.text("indications_and_usage")[:_USES].lower()
    indicated = re.split(r"limitations? of use|not indicated", opening)[0]
    return " ".join(sorted(set(re.findall(r"[a-z]{4,}", indicated))))


def _codes(label: Label) -> set[str]:
    """A repackager's text also prints its supplier's codes, so the declared ones come first."""
    declared = f"{label.text('openfda.product_ndc')} {label.text('openfda.package_ndc')}"
    printed = f"{label.text('package_label_principal_display_panel')} {label.text('how_supplied')}"
    return codes_in(declared) or codes_in(printed, packages_only=True)
