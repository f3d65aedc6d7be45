"""Finds headings, paragraphs and tables among lines whose places on a page are known.

Lines come in the order in which they were written, which is the order of reading: a column after
a column, and a row's cells from left to right.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from html import escape
from itertools import pairwise

from athena_r1.evidence.documents.readers.content import BULLET, Element
from athena_r1.evidence.documents.readers.markup import in_one_line
from athena_r1.evidence.passages.markup import WIDEST

ITEM = re.compile(r"[•◦▪■●○‣]\s*|(?:[–*o\ufffd-]|\(?(?:\d\d?|[a-h])[.)])\s+(?=\S)")
_NUMBERED = re.compile(r"\d+(\.\d+)*\.? ")
_LONGEST_HEADING = 120

# Distances, in sizes of the type.
_NEXT_LINE = 1.65
_NEXT_ROW = 2.0  # of empty space
_SPAN = 4
_DEEPEST_INDENT = 8  # a larger step is to another column


@dataclass
class Line:
    """Words with no wide gap among them."""

    text: str
    left: float
    right: float
    top: float
    bottom: float
    size: float
    is_bold: bool = False
    page: int | None = None


@dataclass
class Box:
    """Lines under each other: some paragraphs, or a cell."""

    lines: list[Line]
    left: float
    right: float
    top: float
    bottom: float
    is_ruled: bool = False
    is_cut: bool = False  # by the page's end, so that its words may be on the next

    def add(self, line: Line) -> None:
        self.lines.append(line)
        self.left, self.right = min(self.left, line.left), max(self.right, line.right)
        self.bottom = line.bottom

    @property
    def is_bold(self) -> bool:
        return all(line.is_bold for line in self.lines)

    def paragraphs(self) -> list[list[Line]]:
        """A line ends one if the next word would have fitted on it."""
        found = [self.lines[:1]] if self.lines else []
        right = max((line.right for line in self.lines), default=0)
        for before, line in pairwise(self.lines):
            word = (line.right - line.left) / len(line.text) * (len(line.text.split()[0]) + 3)
            goes_on = line.text[0].islower() and not before.text.endswith(".")
            if ITEM.match(line.text) or (before.right + word < right and not goes_on):
                found.append([])
            found[-1].append(line)
        return found


Row = list[Box]


def elements_of(parts: Sequence[Line | Row]) -> list[Element]:
    """A row among the parts is one of a ruled table."""
    sizes: Counter[float] = Counter()
    rows = _rows(parts)
    for line in (line for row in rows for box in row for line in box.lines):
        sizes[line.size] += len(line.text)
    usual = max(sizes, key=lambda size: sizes[size], default=0)
    elements: list[Element] = []
    for run in _runs(rows):
        if len(run) > 1:
            elements.append(Element("table", _markup(run), page=_first(run[0]).page))
            continue
        for element in _prose(run[0], usual):
            if elements and _continues(elements[-1], element):
                elements[-1].text += f"\n{element.text}"
            else:
                elements.append(element)
    return elements


def _first(row: Row) -> Line:
    return next(line for box in row for line in box.lines)


def _rows(parts: Sequence[Line | Row]) -> list[Row]:
    boxes: list[Box | Row] = []
    for part, following in zip(parts, [*parts[1:], None], strict=False):
        last = boxes[-1] if boxes else None
        if not isinstance(part, Line):
            boxes.append(part)
        elif isinstance(last, Box) and _goes_under(last, part, following):
            last.add(part)
        else:
            boxes.append(Box([part], part.left, part.right, part.top, part.bottom))
    rows: list[Row] = []
    for box in boxes:
        if isinstance(box, Box) and rows and _stands_beside(rows[-1], box):
            rows[-1].append(box)
        else:
            rows.append([box] if isinstance(box, Box) else box)
    return rows


def _goes_under(box: Box, line: Line, following: Line | Row | None) -> bool:
    last = box.lines[-1]
    opens_a_row = (
        isinstance(following, Line)
        and abs(following.top - line.top) < line.size
        and line.right < following.left < box.right
    )
    is_mid_sentence = line.text[0].islower()
    return (
        line.page == last.page
        and 0 < line.top - last.top <= _NEXT_LINE * last.size
        and line.left < box.right
        and box.left < line.right
        and line.left > box.left - _DEEPEST_INDENT * line.size
        and abs(line.size - last.size) < 0.05 * last.size
        and (line.is_bold == last.is_bold or is_mid_sentence)
        and not opens_a_row
    )


def _stands_beside(row: Row, box: Box) -> bool:
    last = row[-1]
    # A cell that spans rows has its words in their middle.
    reach = _SPAN * box.lines[0].size * (len(row) < 3 and len(last.lines) < 3 and not box.is_bold)
    is_level = box.top < max(one.bottom for one in row) and last.top - reach < box.bottom
    is_same_page = _first(row).page == box.lines[0].page
    return is_same_page and not last.is_ruled and is_level and box.left >= last.right


def _runs(rows: Sequence[Row]) -> Iterator[list[Row]]:
    """The rows of each table together, over the end of a page too; every other row alone."""
    run: list[Row] = []
    for row, following in zip(rows, [*rows[1:], None], strict=False):
        widest = max(run[:3], key=len, default=[])
        is_row = len(row) > 1 or row[0].is_ruled
        if len(widest) > 1 and _follows(run[-1], row, widest):
            names_a_group = (
                following is not None
                and len(following) == len(widest)
                and len(row[0].lines) == 1
                and _follows(row, following, widest)
            )
            if is_row or names_a_group or (run[1:] and row[0].left >= widest[1].left):
                run.append(row)
                continue
        elif is_row and run and run[-1][0].is_ruled and _follows(run[-1], row, widest):
            run.append(row)
            continue
        yield from [run] if run else []
        run = [row]
    yield from [run] if run else []


def _follows(above: Row, row: Row, widest: Row) -> bool:
    line = _first(row)
    if line.page != _first(above).page:
        edges = zip(row, widest, strict=False)
        return len(row) == len(widest) and all(
            a.left < b.right and b.left < a.right for a, b in edges
        )
    if row[0].left >= above[-1].right and row[0].bottom < above[0].top:  # in the next column
        return len(row) == len(widest)
    space = min(box.top for box in row) - max(box.bottom for box in above)
    if row[0].is_ruled and above[0].is_ruled:
        return space < line.size / 2
    return -(_SPAN + 2) * line.size < space < _NEXT_ROW * line.size * (1 if len(row) > 1 else 0.5)


def _markup(rows: Sequence[Row]) -> str:
    columns, depth = max(rows, key=len)[:WIDEST], _header_depth(rows)
    written: list[tuple[Row, list[tuple[str, int]]]] = []
    for row in rows:
        cells = _placed(row, columns)
        above = written[-1][1] if written else []
        if not row[0].is_ruled and len(above) == len(cells) and _is_the_rest(cells):
            pairs = zip(above, cells, strict=True)
            above[:] = [(f"{start} {rest}".strip(), span) for (start, span), (rest, _) in pairs]
        elif all(cells != first for _, first in written[:depth]):  # it comes again on each page
            written.append((row, cells))
    lines = []
    for at, (row, cells) in enumerate(written):
        tag, page = "th" if all(box.is_bold for box in row) else "td", _first(row).page
        line = "".join(f"<{tag} colspan={n} page={page}>{escape(t)}</{tag}>" for t, n in cells)
        lines.append(f"<thead><tr>{line}</tr></thead>" if at < depth > 1 else f"<tr>{line}</tr>")
    return f"<table>{''.join(lines)}</table>"


def _header_depth(rows: Sequence[Row]) -> int:
    """Two, where a cell of the first row stands over several columns that the second names."""
    first, second = rows[:2]
    has_same_corner = first[0] is second[0] or not second[0].lines
    return 2 if first[0].is_ruled and 1 < len(first) < len(second) and has_same_corner else 1


def _is_the_rest(cells: Sequence[tuple[str, int]]) -> bool:
    """In a table that was typed line by line, it holds what did not fit on the line above."""
    return not cells[0][0] and any(text[:1].islower() for text, _ in cells)


def _placed(row: Row, columns: Row) -> list[tuple[str, int]]:
    """A text for each column, with the number of columns that it spans."""
    texts = [in_one_line([_joined(p).replace("\n", " ") for p in b.paragraphs()]) for b in row]
    # An empty first cell would be taken to go on from the row above.
    texts = [text or "…" * box.is_cut for text, box in zip(texts, row, strict=True)]
    if len(row) >= len(columns):
        return [(text, 1) for text in texts]
    cells: list[tuple[str, int]] = []
    taken = 0
    for box, text in zip(row, texts, strict=True):
        under = [
            n for n, c in enumerate(columns) if box.left <= (c.left + c.right) / 2 <= box.right
        ]
        apart = [max(c.left - box.right, box.left - c.right) for c in columns]
        under = under or [apart.index(min(apart))]
        cells += [*[("", 1)] * (under[0] - taken), (text, len(under))]
        taken = under[-1] + 1
    return [*cells, *[("", 1)] * (len(columns) - taken)]


def _joined(lines: Sequence[Line]) -> str:
    """A hyphen or slash at the end of a line is kept, and takes no space after it."""
    return re.sub(r"(?<=\S[-–/])\n", "", "\n".join(line.text for line in lines))


def _prose(row: Row, usual_size: float) -> Iterator[Element]:
    filled = [box for box in row if box.lines]
    if len(filled) > 1 and all(len(box.lines) == 1 for box in filled):
        line = _first(row)
        yield Element("text", " ".join(box.lines[0].text for box in filled), 0, line.page)
        return
    for box in filled:
        first = box.lines[0]
        stands_out = box.is_bold or first.size > 1.1 * usual_size
        for lines in box.paragraphs():
            text = _joined(lines)
            if stands_out and len(text) <= _LONGEST_HEADING:
                number = _NUMBERED.match(text)
                depth = number[0].strip(" .").count(".") if number else 9
                yield Element(
                    "emphasis", " ".join(text.split()), depth / 100 - first.size, first.page
                )
                continue
            marker = ITEM.match(text)
            if marker and not marker[0][0].isalnum() and marker[0][0] not in "(*":
                text = BULLET + text[marker.end() :]
            indent = round(lines[0].left / usual_size) + 0.5 * bool(marker)
            yield Element("text", text, indent, first.page)


def _continues(before: Element, element: Element) -> bool:
    """A sentence may run on into the next column or page."""
    if not before.kind == element.kind == "text" or before.text.endswith((".", ":", ";", ")")):
        return False
    is_elsewhere = before.page != element.page or element.level - before.level > _DEEPEST_INDENT
    last_word = before.text.split()[-1]
    is_open = element.text[0].islower() or (last_word.islower() and element.text[0].isdigit())
    return is_elsewhere and is_open and not ITEM.match(element.text)
