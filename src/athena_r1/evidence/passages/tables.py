"""Turns a table into passages of rows, whose stem is the caption, header and titles above them."""

import re
from collections.abc import Iterator, Sequence

from athena_r1.evidence.passages.fractions import with_fractions
from athena_r1.evidence.passages.markup import (
    Cell,
    Piece,
    Row,
    caption_of,
    inline_footnotes,
    notes_in,
    rows_of,
)
from athena_r1.evidence.passages.outline import Outline
from athena_r1.evidence.passages.passage import Passage
from athena_r1.evidence.passages.prose import LONGEST, Prose
from athena_r1.evidence.passages.row_groups import LONGEST_TITLE, RECORD_FIELD, Group, groups_of

CELLS = " | "
ROWS = " || "
DITTO = "〃"  # in a column that the cell before it spans

# Sizes in characters.
SMALL_TABLE = 400
LONGEST_RECORD = 750  # of "Intervention:" and "Examples:" rows kept together
LONGEST_NOTES = 450  # of the footnotes that go with one row

_NOTE_SIGN = re.compile(r"\^?([*†‡§¶#]+)|\^(\w\w?)\b|([a-z])[ .)] ?(?=[A-Z])")


def table_passages(section: str, markup: str, offset: int, heading: str) -> list[Passage]:
    """`offset` is where this table's markup starts in the field."""
    return list(_Table(section, markup, offset, heading).passages())


class _Table:
    def __init__(self, section: str, markup: str, offset: int, heading: str) -> None:
        self.section, self.offset, self.heading = section, offset, heading
        self.caption = caption_of(markup)
        self.body, self.notes = _body_and_notes(with_fractions(rows_of(markup)))
        self.notes_by_mark = inline_footnotes(markup)
        for note in self.notes:
            if sign := _NOTE_SIGN.match(note.text):
                self.notes_by_mark.setdefault("".join(sign.groups("")), note)
        self.attached: set[Piece] = set()

    def passages(self) -> Iterator[Passage]:
        for group in groups_of(self.body):
            starts = _column_starts(group)
            stem = self._stem(group, starts)
            if stem and not group.rows:
                yield stem
            for rows in _batches(group.rows):
                lines = [_line(row, starts) for row in rows]
                if len(rows) == 1 and len(lines[0].text) > LONGEST:
                    yield from self._long_row(rows[0], lines[0], stem)
                else:
                    yield self._passage(lines, self._notes(rows, stem), stem)
        caption = self._passage([self.caption], [], None) if self.caption else None
        for note in self.notes:
            if note not in self.attached:
                parts = (note._replace(text=text) for text in _parts(note.text))
                yield from (self._passage([part], [], caption) for part in parts)

    def _stem(self, group: Group, starts: Sequence[int]) -> Passage | None:
        lines = [_line(title, []) for title in group.titles]
        lines += [_header(group.header, starts)] if group.header else []
        lines += [self.caption] if self.caption else []
        notes = self._notes([*group.header, *group.titles], None)
        return self._passage(sorted(lines), notes, None) if lines else None

    def _long_row(self, row: Row, line: Piece, stem: Passage | None) -> Iterator[Passage]:
        """Split the longest cell, or all long ones, and keep the others beside each part."""
        cells = row.cells
        longest = max(cells, key=lambda cell: len(cell.text))
        is_crowded = len(line.text) - len(longest.text) > LONGEST * 2 // 3
        long = [cell for cell in cells if is_crowded and len(cell.text) > LONGEST_TITLE] or [
            longest
        ]
        for split in long:
            for part in _parts(split.text):
                kept = (cell for cell in cells if cell is split or cell not in long)
                text = CELLS.join(part if cell is split else cell.text for cell in kept)
                yield self._passage([line._replace(text=text)], [], stem)

    def _passage(
        self, lines: Sequence[Piece], notes: Sequence[Piece], stem: Passage | None
    ) -> Passage:
        """Its span reaches over all the markup that its words come from."""
        text = ROWS.join(line.text for line in lines) + "".join(f" [{note.text}]" for note in notes)
        start = self.offset + min(piece.start for piece in (*lines, *notes))
        end = self.offset + max(piece.end for piece in (*lines, *notes))
        return Passage(self.section, start, end, text, self.heading, stem)

    def _notes(self, rows: list[Row], stem: Passage | None) -> list[Piece]:
        """The footnotes of these rows that fit. The others become passages of their own."""
        if not self.notes_by_mark:
            return []
        cells = [cell for row in rows for cell in row.cells]
        cited = (self.notes_by_mark.get(mark) for cell in cells for mark in cell.marks)
        shown = " ".join([stem.text if stem else "", *(cell.text for cell in cells)])
        notes, room = [], LONGEST_NOTES
        for note in dict.fromkeys(filter(None, cited)):
            if len(note.text) <= room and f"[{note.text}]" not in shown:
                notes.append(note)
                room -= len(note.text)
        self.attached.update(notes)
        return notes


def _body_and_notes(rows: list[Row]) -> tuple[list[Row], list[Piece]]:
    """Footnotes stand in the table's foot, or in its last rows."""
    body = [row for row in rows if row.part != "tfoot"]
    last_rows: list[Row] = []
    while len(body) > 1 and len(body[-1].cells) == 1 and _NOTE_SIGN.match(body[-1].cells[0].text):
        last_rows.append(body.pop())
    foot = [*(row for row in rows if row.part == "tfoot"), *reversed(last_rows)]
    cells = dict.fromkeys(cell for row in foot for cell in row.cells)
    return body, [note for cell in cells for note in notes_in(cell)]


def _parts(text: str) -> Iterator[str]:
    """Split a cell as prose. A row has one stem, so a part carries its own heading and stem."""
    for part in Prose("", text).passages(Outline().read(text)):
        yield " … ".join(
            filter(None, (part.heading, part.stem.text if part.stem else "", part.text))
        )


def _piece(cells: Sequence[Cell], texts: list[str]) -> Piece:
    start, end = min(cell.start for cell in cells), max(cell.end for cell in cells)
    while texts[-1] in ("", DITTO) and len(texts) > 1:
        texts.pop()
    return Piece(start, end, CELLS.join(texts).strip())


def _above(header: list[Row], column: int) -> tuple[Cell, ...]:
    return tuple(dict.fromkeys(row.columns[column] for row in header if column < len(row.columns)))


def _column_starts(group: Group) -> list[int]:
    """Where the header changes, and where a row has more cells than it has names."""
    if not group.header:
        return []
    width = max(len(row.columns) for row in group.header)
    above = [_above(group.header, column) for column in range(width)]
    named = {at for at in range(width) if not at or above[at] != above[at - 1]}
    starts = set(named)
    for row in group.rows if len(named) > 1 else ():  # one name is a title
        cells = row.columns[:width]
        own = [at for at, cell in enumerate(cells) if not at or cell is not cells[at - 1]]
        starts.update(own if sum(bool(cells[at].text) for at in own) > len(named) else ())
    return sorted(starts)


def _header(rows: list[Row], starts: Sequence[int]) -> Piece:
    """One name for each column, joined from the header's levels."""
    columns = [_above(rows, column) for column in starts]
    names = [" / ".join(cell.text for cell in column if cell.text) for column in columns]
    return _piece([cell for row in rows for cell in row.cells], names)


def _line(row: Row, starts: Sequence[int]) -> Piece:
    """The row's cells, placed so that the nth stands under the header's nth."""
    if not starts:
        return _piece(row.cells, [cell.text for cell in row.cells])
    texts = []
    for column, cell in enumerate(row.columns):
        if not column or cell is not row.columns[column - 1]:
            texts.append(cell.text)
        elif column in starts:
            texts.append(DITTO if cell.text and cell is not row.columns[0] else "")
    return _piece(row.cells, texts)


def _batches(rows: list[Row]) -> list[list[Row]]:
    """Each row alone, but a small table whole, and an interaction's advice with its examples."""
    sizes = [sum(len(cell.text) + len(CELLS) for cell in row.cells) for row in rows]
    if rows and sum(sizes) <= SMALL_TABLE:
        return [rows]
    if len(rows) > 5 or not all(RECORD_FIELD.match(row.cells[0].text) for row in rows):
        return [[row] for row in rows]
    batches: list[list[Row]] = []
    room = 0
    for row, size in zip(reversed(rows), reversed(sizes), strict=True):
        if size > room:
            batches.insert(0, [])
            room = LONGEST_RECORD
        batches[0].insert(0, row)
        room -= size
    return batches
