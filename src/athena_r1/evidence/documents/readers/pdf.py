"""PDF files: each page's lines and ruled tables, without its running header and footer."""

import io
import logging
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise
from statistics import median
from typing import TYPE_CHECKING, Any

from athena_r1.evidence.documents.limits import MOST_PAGES, UnreadableError, check_length
from athena_r1.evidence.documents.readers.content import BULLET, Content
from athena_r1.evidence.documents.readers.layout import Box, Line, Row, elements_of

if TYPE_CHECKING:
    from pdfplumber.page import Page

Glyph = dict[str, Any]

_MOST_RULES = 3000  # on a page; more are a drawing, in which a search for tables takes minutes
_MARGIN = 0.12  # of the page's height
_LOGO = 0.06  # of its area; a larger picture may be a table
_FEW_LETTERS = 200  # a stamp or footer that was added to a scan
_PAGE_NUMBER = re.compile(r"(?i)\bpage \d+(?: ?(?:of|/) ?\d+)?|^\W*\d+(?: ?(?:of|/) ?\d+)?\W*$")
_MARKER = re.compile(r"[•◦▪■●○‣–o\ufffd-]|\(?\w\w?[.)]|\d+(?:\.\d+)+\.?")
_BOLD = re.compile(r"(?i)bold|black|heavy|cmbx")
# Word sets these in the Symbol and Wingdings fonts, which have codes of their own.
_SIGNS = str.maketrans(
    dict(zip("\uf0b7\uf0a7\uf0b3\uf0a3\uf06d\uf0b1\uf0b4\uf03c\uf03e", "••≥≤µ±×<>", strict=True))
    | {"ﬁ": "fi", "ﬂ": "fl", "ﬀ": "ff", "ﬃ": "ffi", "ﬄ": "ffl"}
)


@dataclass
class _Sheet:
    height: float
    lines: list[tuple[Line, Box | None]]  # each with the ruled cell that it is in
    tables: list[list[Row]]


def read_pdf(data: bytes) -> Content:
    import pdfplumber
    from pdfminer.pdfdocument import PDFEncryptionError
    from pdfplumber.utils.exceptions import PdfminerException

    from athena_r1.evidence.documents.readers.unpacking import check_unpacked_size

    logging.getLogger("pdfminer").setLevel(logging.ERROR)  # it warns of every unusual font
    try:
        pdf = pdfplumber.open(io.BytesIO(data))
    except PdfminerException as error:
        if isinstance(error.args[0], PDFEncryptionError):
            raise UnreadableError("is locked with a password") from error
        raise
    sheets: list[_Sheet] = []
    flawed: dict[str, list[int]] = {}
    characters = 0
    with pdf:
        check_unpacked_size(pdf.doc)
        if len(pdf.pages) > MOST_PAGES:
            raise UnreadableError(f"is over the limit of {MOST_PAGES} pages")
        for page in pdf.pages:
            check_length(characters := characters + len(page.chars))
            glyphs = list(filter(_is_level, page.chars))
            if flaw := _flaw(page, glyphs):
                flawed.setdefault(flaw, []).append(page.page_number)
            if flaw in ("", "a picture"):
                sheets.append(_sheet(page, glyphs))
            page.close()
    unread = [
        f"has {flaw} on {_pages(pages)}, which was not read" for flaw, pages in flawed.items()
    ]
    margins = _take_margins(sheets)
    elements = elements_of([part for sheet in sheets for part in _parts(sheet)])
    if unread and not elements:
        is_scanned = "scanned text" in flawed
        raise UnreadableError("is scanned, and has no text to read" if is_scanned else unread[0])
    return Content(elements, margins, unread)


def _pages(numbers: Sequence[int]) -> str:
    runs = ([n for _, n in run] for _, run in groupby(enumerate(numbers), lambda p: p[1] - p[0]))
    spans = [f"{run[0]}–{run[-1]}" if run[1:] else str(run[0]) for run in runs]
    return (
        f"page{'s' * (len(numbers) > 1)} {', '.join(spans[:8])}{' and others' * (len(spans) > 8)}"
    )


def _is_level(glyph: Glyph) -> bool:
    """A watermark runs across the page, and through its words."""
    across, up = glyph["matrix"][:2]
    return bool(abs(up) < 0.02 * abs(across) and glyph["size"] > 0)


def _flaw(page: "Page", glyphs: Sequence[Glyph]) -> str:
    """What the page has that cannot be read."""
    area = float(page.width * page.height) or 1
    pictures = [one for one in page.images if one["width"] * one["height"] > _LOGO / 6 * area]
    covered = sum(one["width"] * one["height"] for one in pictures) / area
    if len(page.chars) - len(glyphs) > max(_FEW_LETTERS, len(glyphs)):
        return "text set sideways"
    if len(glyphs) < _FEW_LETTERS and (covered > 0.4 or len(page.curves) > _FEW_LETTERS):
        return "scanned text"
    if sum(map(_is_unmapped, glyphs)) > len(glyphs) / 20:
        return "text in a font without letters"
    # Words over a picture make it a background.
    bare = (one for one in pictures if not any(_is_within(g, one) for g in glyphs[::10]))
    return "a picture" if sum(one["width"] * one["height"] for one in bare) > _LOGO * area else ""


def _is_unmapped(glyph: Glyph) -> bool:
    return bool(glyph["text"].startswith(("(cid:", "\0")))


def _is_within(glyph: Glyph, area: Glyph) -> bool:
    return bool(
        area["x0"] < glyph["x0"] < area["x1"] and area["top"] < glyph["top"] < area["bottom"]
    )


def _sheet(page: "Page", glyphs: Sequence[Glyph]) -> _Sheet:
    found = page.find_tables() if 0 < len(page.edges) <= _MOST_RULES else []
    tables = [rows for table in found if (rows := _ruled_rows(table.cells))]
    cells = list({id(box): box for rows in tables for row in rows for box in row}.values())
    has_spaces = any(glyph["text"] == " " for glyph in glyphs)
    lines: list[tuple[Line, Box | None]] = []
    run: list[Glyph] = []
    cell: Box | None = None
    for glyph in [*glyphs, None]:
        own = cell if glyph is None or _holds(cell, glyph) else _cell_of(glyph, cells)
        if glyph and glyph["text"].isspace():
            run += [glyph] if run else []
            continue
        if run and (glyph is None or own is not cell or _is_apart(run, glyph, cell, has_spaces)):
            lines.append((_line(run, page.page_number), cell))
            run = []
        run += [glyph] if glyph else []
        cell = own
    dots = [one for one in page.curves[:_MOST_RULES] if abs(one["width"] - one["height"]) < 1]
    for line, _ in lines:
        if any(_is_its_bullet(dot, line) for dot in dots):
            line.text = BULLET + line.text
    return _Sheet(float(page.height), [one for one in lines if one[0].text], tables)


def _is_its_bullet(dot: Glyph, line: Line) -> bool:
    """Browsers draw them."""
    is_level = line.top < dot["top"] and dot["bottom"] < line.bottom
    return bool(is_level and dot["width"] < line.size / 2 and 0 < line.left - dot["x1"] < line.size)


def _ruled_rows(edges: Sequence[tuple[float, float, float, float]]) -> list[Row]:
    """A cell stands in each row that it spans. A frame around some text has no rows."""
    cells = [Box([], left, right, top, bottom, True) for left, top, right, bottom in sorted(edges)]
    cells = sorted([*cells, *_open_cells(cells)], key=lambda cell: cell.left)
    tops = sorted({cell.top for cell in cells})
    rows = [[cell for cell in cells if cell.top <= top < cell.bottom] for top in tops]
    return rows if any(len(row) > 1 for row in rows) else []


def _open_cells(cells: Sequence[Box]) -> Iterator[Box]:
    """A cell that the page's end cuts has no rule there, and is not found as one."""
    top, bottom = min(cell.top for cell in cells), max(cell.bottom for cell in cells)
    for left, right in pairwise(sorted({x for cell in cells for x in (cell.left, cell.right)})):
        spans = sorted((one.top, one.bottom) for one in cells if one.left <= left < one.right)
        for (_, start), (end, _) in pairwise([(top, top), *spans, (bottom, bottom)]):
            if end > start:
                yield Box([], left, right, start, end, True, is_cut=end == bottom and start > top)


def _holds(cell: Box | None, glyph: Glyph) -> bool:
    x, y = (glyph["x0"] + glyph["x1"]) / 2, (glyph["top"] + glyph["bottom"]) / 2
    return cell is not None and cell.left <= x < cell.right and cell.top <= y < cell.bottom


def _cell_of(glyph: Glyph, cells: Sequence[Box]) -> Box | None:
    return next((cell for cell in cells if _holds(cell, glyph)), None)


def _is_apart(run: Sequence[Glyph], glyph: Glyph, cell: Box | None, has_spaces: bool) -> bool:
    """On another line, or after a gap that is wider than a space."""
    last = next(one for one in reversed(run) if not one["text"].isspace())
    size, gap = max(last["size"], glyph["size"]), glyph["x0"] - last["x1"]
    shared = min(last["bottom"], glyph["bottom"]) - max(last["top"], glyph["top"])
    if shared < 0.3 * min(last["size"], glyph["size"]) or gap < -size:
        return True
    if cell or (len(run) < 9 and _MARKER.fullmatch(_spelt(run)) and gap < 3.5 * size):
        return False
    return bool(gap > size * (0.5 if has_spaces and last is run[-1] else 1.2))


def _spelt(run: Sequence[Glyph]) -> str:
    """A raised figure gets a "^", or 10⁹ would be 109."""
    letters: list[str] = []
    for before, glyph in zip([run[0], *run], run, strict=False):
        is_smaller = glyph["size"] < 0.9 * before["size"]
        is_raised = is_smaller and glyph["bottom"] < before["bottom"] - 0.2 * before["size"]
        if glyph["x0"] - before["x1"] > 0.17 * glyph["size"]:
            letters.append(" ")
        elif is_raised and glyph["text"].isalnum():
            letters.append("^")
        is_overprinted = (
            glyph is not before and abs(glyph["x0"] - before["x0"]) < glyph["size"] / 12
        )
        if not (is_overprinted and glyph["text"] == before["text"]):
            letters.append("\ufffd" if _is_unmapped(glyph) else glyph["text"])
    return " ".join("".join(letters).translate(_SIGNS).split())


def _line(run: Sequence[Glyph], page: int) -> Line:
    inked = [glyph for glyph in run if not glyph["text"].isspace()]
    largest = sorted(inked, key=lambda glyph: glyph["size"])[len(inked) // 2]
    is_bold = all(_BOLD.search(glyph["fontname"]) for glyph in inked if glyph["text"].isalnum())
    is_bold = is_bold and any(_BOLD.search(glyph["fontname"]) for glyph in inked)
    left, right, size = inked[0]["x0"], inked[-1]["x1"], round(largest["size"], 1) or 0.1
    return Line(_spelt(run), left, right, largest["top"], largest["bottom"], size, is_bold, page)


def _take_margins(sheets: Sequence[_Sheet]) -> str:
    """Remove what stands at the same height on most pages, and give its words."""
    edges = [list(_at_the_edges(sheet)) for sheet in sheets]
    counts = Counter(key for of_sheet in edges for key, _ in of_sheet)
    least = max(2, len(sheets) - 1 if len(sheets) < 5 else len(sheets) // 2)
    taken: dict[str, None] = {}
    for sheet, of_sheet in zip(sheets, edges, strict=True):
        gone: set[int] = set()
        for key, lines in of_sheet:
            ids = set(map(id, lines))
            in_a_table = any(cell for line, cell in sheet.lines if id(line) in ids)
            # The header of a table that fills its pages comes again just so, and is needed once.
            is_needed = (in_a_table or len(lines) > 2) and key[1] not in taken
            if counts[key] >= least or (not in_a_table and _is_furniture(key[1], lines, sheet)):
                taken[key[1]] = None
                gone |= set() if is_needed else ids
        sheet.lines = [one for one in sheet.lines if id(one[0]) not in gone]
    return "\n".join(taken)


def _is_furniture(words: str, lines: Sequence[Line], sheet: _Sheet) -> bool:
    """A page's number, or small type at the very edge. A bare number may be a table's cell."""
    first, others = lines[0], [line for line, _ in sheet.lines if line not in lines]
    if any(abs(line.top - first.top) < 2 * first.size for line in others):
        return not words and first.text.lower().startswith("page")
    is_small = bool(others) and first.size < 0.9 * median(line.size for line in others)
    is_outermost = not _MARGIN / 2 < first.top / sheet.height < 1 - _MARGIN / 2
    return not words or (is_small and is_outermost)


def _at_the_edges(sheet: _Sheet) -> Iterator[tuple[tuple[int, str], list[Line]]]:
    """The lines at each height, under that height and their words without the page's number."""
    by_height: dict[int, list[Line]] = {}
    for line, _ in sheet.lines:
        if not _MARGIN < line.top / sheet.height < 1 - _MARGIN:
            by_height.setdefault(round(line.top / 3), []).append(line)
    for height, lines in by_height.items():
        words = " ".join(line.text for line in lines)
        yield (height, _PAGE_NUMBER.sub("", words).strip()), lines


def _parts(sheet: _Sheet) -> Iterator[Line | Row]:
    """A ruled table stands where its first word was written."""
    table_of = {id(box): n for n, rows in enumerate(sheet.tables) for row in rows for box in row}
    for line, cell in sheet.lines:
        if cell:
            cell.lines.append(line)
    given: set[int] = set()
    for line, cell in sheet.lines:
        if cell is None:
            yield line
        elif (table := table_of[id(cell)]) not in given:
            given.add(table)
            yield from (row for row in sheet.tables[table] if any(box.lines for box in row))
