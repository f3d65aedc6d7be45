"""The smallest pieces that can be quoted alone: a sentence, a list's item or a table's row."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from athena_r1.evidence.passages.lists import counts_criteria, points_back
from athena_r1.evidence.passages.passage import Passage
from athena_r1.evidence.passages.tables import CELLS, ROWS
from athena_r1.evidence.text.sentences import MARKER, sentence_spans

# Sizes in characters.
_LONGEST_ROW = 480
_LONGEST_LIST = 330  # that is quoted whole
_ROW_HEADING = 130
_TITLE = 60

_RUN_IN = re.compile(rf"[^.:]{{3,{_TITLE}}}(?=: )")
_FOOTNOTES = re.compile(r" \[(?:[^\[\]]|\[[^\[\]]{0,80}\]){25,}\]")


@dataclass(frozen=True, eq=False)
class Line:
    """All its words are parts of what `passage` and its stem display."""

    passage: Passage
    text: str
    lead: str = ""  # the words that open its list, or its table's caption and titles
    titles: tuple[str, ...] = ()  # of a row: its columns'
    row: str = ""  # the whole row, of which a long one gives several lines
    group: str = ""  # of a row: the end of its lead, if that heads some of the table's rows
    previous: "Line | None" = None  # the sentence or row before it in its passage

    @property
    def section(self) -> str:
        return self.passage.section.removesuffix("_table")

    @property
    def place(self) -> tuple[str, str]:
        """What it shares with its neighbours: a subsection or, where there is none, a passage."""
        return self.section, self.passage.heading or str(self.passage.start)

    @cached_property
    def cells(self) -> list[str]:
        return _cells(self.text) if self.row else []

    @property
    def context(self) -> str:
        return " ".join(filter(None, [self.passage.heading, self.lead, *self.titles]))

    @property
    def leans(self) -> bool:
        """Whether it cannot be understood without the sentence before."""
        return self.previous is not None and not self.row and points_back(self.text)

    @property
    def is_a_note(self) -> bool:
        """To a table."""
        is_in_a_table = self.passage.section.endswith("_table")
        return not self.row and (is_in_a_table or self.text.startswith(tuple("^*†‡§")))

    def goes_on_from(self, other: "Line") -> bool:
        return self.previous is other and not self.row

    @property
    def whole(self) -> str:
        """With the words that it cannot be understood without."""
        if self.row:
            titles = CELLS.join(filter(None, self.titles)).rstrip(":")
            headings = [self.group, titles * (len(titles) + len(self.text) <= _LONGEST_ROW)]
            return ": ".join(filter(None, [*headings, self.text]))
        before = self.previous.text if self.previous and self.leans else ""
        return " ".join(filter(None, [self.lead, before, self.text]))


def lines_in(passage: Passage) -> list[Line]:
    stem = passage.stem.display if passage.stem else ""
    is_a_row = passage.section.endswith("_table") and CELLS in passage.display
    found = _rows(passage, stem) if is_a_row else _sentences(passage, stem.replace(ROWS, " "))
    lines: list[Line] = []
    for line in found:
        lines.append(replace(line, previous=lines[-1] if lines else None))
    return lines


def _sentences(passage: Passage, stem: str) -> Iterator[Line]:
    text, lead = passage.display, stem
    spans = sentence_spans(text)
    title_start = None
    for at, (start, end) in enumerate(spans):
        sentence, is_last = text[start:end], at + 1 == len(spans)
        if sentence.endswith(":") and not is_last:
            if counts_criteria(sentence) or len(text) - start <= _LONGEST_LIST:
                yield Line(passage, text[start if title_start is None else title_start :], stem)
                return
            lead, title_start = sentence, None
        elif not is_last and _is_a_title(sentence):
            title_start = start if title_start is None else title_start
        elif not sentence.endswith(":"):
            yield Line(passage, text[start if title_start is None else title_start : end], lead)
            title_start = None


def _is_a_title(sentence: str) -> bool:
    return sentence[-1].isalpha() and len(sentence) < _TITLE and not MARKER.match(sentence)


def _rows(passage: Passage, stem: str) -> Iterator[Line]:
    above = stem.split(ROWS)
    header = next((line for line in reversed(above) if CELLS in line), "")
    lead = " ".join(line for line in above if CELLS not in line)
    titles = tuple(_cells(_FOOTNOTES.sub("", header))) if header else ()
    group = _FOOTNOTES.sub("", above[-1]) if _heads_rows(above[-1], header) else ""
    for row in passage.display.split(ROWS):
        whole = Line(passage, _FOOTNOTES.sub("", row), _FOOTNOTES.sub("", lead), titles, row, group)
        yield from [whole] if len(whole.text) <= _LONGEST_ROW else _parts(whole)


def _cells(row: str) -> list[str]:
    """An empty cell is displayed without a space of its own."""
    return [cell.strip() for cell in row.split(CELLS.strip())]


def _heads_rows(last_of_the_stem: str, header: str) -> bool:
    is_a_caption = not header and last_of_the_stem.startswith("Table")
    return CELLS not in last_of_the_stem and not is_a_caption


def _parts(row: Line) -> Iterator[Line]:
    """Each sentence of a long cell, beside the cells that say what the row is about."""
    headings = [at for at, cell in enumerate(row.cells[:-1]) if len(cell) <= _ROW_HEADING][:2]
    is_aligned = len(row.titles) == len(row.cells)
    for at, cell in enumerate(row.cells):
        kept = [*(one for one in headings if one < at), at]
        titles = tuple(row.titles[one] for one in kept) if is_aligned else ()
        spans = sentence_spans(cell) if len(cell) > _LONGEST_LIST else [(0, len(cell))]
        first = spans[0] if spans else (0, 0)
        for start, end in () if at in headings else spans:
            # A cell opens with what is to be done now, and goes on with what follows from it.
            first = (start, end) if _is_another_case(cell[start:end], cell) else first
            is_near = end - first[0] <= _LONGEST_LIST
            opening = cell[first[0] : start] if is_near else f"{cell[first[0] : first[1]]} … "
            cells = [
                *(row.cells[one] for one in kept[:-1]),
                opening * (start > first[0]) + cell[start:end],
            ]
            yield replace(row, text=CELLS.join(cells), titles=titles)


def run_in_title(text: str) -> str:
    """The "Day 15" of "Day 15: Continue.", or nothing."""
    found = _RUN_IN.match(text)
    return found[0] if found else ""


def _is_another_case(sentence: str, cell: str) -> bool:
    """Titled as the cell opens, "Day 15:" after "Day 1:", it owes nothing to what came before."""
    own, first = (run_in_title(text).lower().split() for text in (sentence, cell))
    if not (own and first) or own[0] in ("if", "when"):  # "If recovered:" goes on from the first
        return False
    return own[0] == first[0] or own[-1] == first[-1]
