"""Cuts a document into pieces, so that no drug's line comes with its neighbour's."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import takewhile

from athena_r1.evidence.documents.dates import stated_date
from athena_r1.evidence.documents.naming import Names, classes_in, first_classes_in
from athena_r1.evidence.documents.piece import Piece, has_a_dose
from athena_r1.evidence.documents.readers.content import BULLET, Element
from athena_r1.evidence.documents.readers.layout import ITEM
from athena_r1.evidence.passages import tidy
from athena_r1.evidence.passages.lists import counts_criteria
from athena_r1.evidence.passages.markup import Row, rows_of
from athena_r1.evidence.passages.outline import Sentence
from athena_r1.evidence.passages.prose import FULL, LONGEST, Prose
from athena_r1.evidence.passages.row_groups import Group, groups_of
from athena_r1.evidence.provisions.actions import BANS, action_of
from athena_r1.evidence.text import sentence_spans

_NOTE = re.compile(r"(?:• )?([*†‡§¶]+|\^\w\w?\b|[⁰¹²³⁴-⁹]+)")
_MARK = re.compile(r"[*†‡§¶]+|\^\w\w?\b|(?<!\b10)(?<!\bm)(?<!\b[cm]m)[⁰¹²³⁴-⁹]+")
_ON_ALL = re.compile(r"(?i)(?:notes?|nb|caution|warning|important)\W")
_CAPTION = re.compile(r"(?i)table \w{1,3}\b.{0,150}|.{0,150}:")
_TITLED_LINE = re.compile(r"[A-Z<>≤≥\d][^:.\n]{1,40}: ")
_RUNS_ON = re.compile(r"(?:[,(/+]|\b(?:an?|and|or|of|to|with|for|the|if|is|on|than|plus|use))\s*$")
_AN_ORDER = re.compile(r"(?i)(?:do not|never|always|stop|give)\b|.* (?:must|should) ")
_INSTEAD = re.compile(r"(?i)\b(?:instead|alternative|otherwise|in its place)\b")
_NAMES_THE_DRUG = re.compile(
    r"(?i)(?:generic |drug |brand )?(?:drug|medicine|medication|agent|name|product)s?\b(?! class)"
)
_NOT_GUIDANCE = re.compile(
    r"(?i)[\d. ]*(?:references|bibliography|(?:table of )?contents"
    r"|(?:revision|version|change|document) (?:history|log)|(?:summary of )?changes)\W*"
)
_OF_A_NAME = 99  # the level of a line that is only a drug's name, and heads the lines below it
_DEEPEST_INDENT = _MOST_NOTES = 8


@dataclass
class _Paragraph:
    element: Element
    items: list["_Paragraph"] = field(default_factory=list)

    def lines(self) -> Iterator[str]:
        yield tidy(self.element.text)
        for item in self.items:
            yield from item.lines()


def pieces_of(elements: Sequence[Element], file_name: str, names: Names) -> list[Piece]:
    """The file's name says which drug it is about if no heading names any."""
    elements = _with_headings(elements, names)
    pieces: list[Piece] = []
    for blank, section in _sections(elements):
        if not any(map(_NOT_GUIDANCE.fullmatch, blank.headings)):
            pieces += _Section(blank, names).pieces(section)
    is_headed = any(names.drugs(one.text) for one in elements if one.kind == "heading")
    title = "" if is_headed else re.sub(r"[\W_]+", " ", file_name)
    notes = _by_mark(tidy(one.text) for one in elements if one.kind == "text")
    return [_with_drugs(_with_notes(one, notes), title, names) for one in pieces]


def _with_headings(elements: Sequence[Element], names: Names) -> list[Element]:
    """What only looks like a heading is text if it instructs, or has nothing to stand over."""
    settled: list[Element] = []
    for one, following in zip(elements, [*elements[1:], None], strict=False):
        if one.kind == "emphasis":
            instructs = bool(_AN_ORDER.match(one.text)) or action_of(one.text) in BANS
            is_a_ban = instructs and len(one.text.split()) > 2
            says_something = has_a_dose(one.text) or one.text.endswith(".") or is_a_ban
            is_text = says_something or bool(_CAPTION.fullmatch(one.text))
            is_text = is_text and not _is_a_name(one.text, names)
            one = replace(one, kind="text", level=0) if is_text else replace(one, kind="heading")
        elif one.kind == "text" and following and _is_a_name(one.text, names):
            in_a_list = any(
                _is_a_name(other.text, names)
                for other in (following, *settled[-1:])
                if other.kind == "text"
            )
            one = one if in_a_list else replace(one, kind="heading", level=_OF_A_NAME)
        settled.append(one)
    return [
        replace(one, kind="text", level=0)
        if (at or not following) and _heads_nothing(one, following)
        else one
        for at, (one, following) in enumerate(zip(settled, [*settled[1:], None], strict=False))
    ]


def _heads_nothing(one: Element, following: Element | None) -> bool:
    is_last = following is None or (following.kind == "heading" and following.level <= one.level)
    return one.kind == "heading" and is_last


def _is_a_name(text: str, names: Names) -> bool:
    if len(text) > 60 or ITEM.match(text) or has_a_dose(text) or not names.subject(text):
        return False
    return not re.search(r"\w", re.sub(r"\(.*\)", "", text[names.named(text)[0].end :]))


def _sections(elements: Sequence[Element]) -> Iterator[tuple[Piece, list[Element]]]:
    above: list[Element] = []
    section: list[Element] = []
    for one in [*elements, Element("heading", "")]:
        if one.kind != "heading":
            section.append(one)
            continue
        if section:
            yield Piece([tidy(heading.text).rstrip(":") for heading in above], None), section
        # A title is often set like the headings under it, and has at most a date of its own.
        is_bare = all(len(line.text) < 80 and stated_date(line.text) for line in section)
        if above and above[-1] is elements[0] and is_bare and one.level <= above[0].level:
            above[0] = replace(above[0], level=float("-inf"))
        above, section = [*(heading for heading in above if heading.level < one.level), one], []


class _Section:
    def __init__(self, blank: Piece, names: Names) -> None:
        self._blank, self._names = blank, names

    def pieces(self, elements: Sequence[Element]) -> Iterator[Piece]:
        tree = _tree(elements)
        caption: list[str] = []
        placed: set[str] = set()  # the notes that stand with the rows of the table above
        for at, paragraph in enumerate(tree):
            element, below = paragraph.element, tree[at + 1 : at + 1 + _MOST_NOTES]
            if element.kind == "table":
                rows = list(self._rows(element, caption, below))
                caption, placed = [], {note for row in rows for note in row.notes}
                yield from rows
            elif below and below[0].element.kind == "table" and _is_a_caption(paragraph):
                caption = [tidy(element.text)]
            elif paragraph.items or tidy(element.text) not in placed:
                yield from self._prose(paragraph, [])

    def _prose(self, paragraph: _Paragraph, lead: list[str]) -> Iterator[Piece]:
        element = paragraph.element
        blank = replace(self._blank, page=element.page, lead=lead)
        parts = list(self._parts(element.text))
        if not paragraph.items:
            yield from (replace(blank, lines=part.split("\n")) for part in parts)
            return
        *before, opening = parts or [""]
        yield from (replace(blank, lines=part.split("\n")) for part in before)
        opening = tidy(opening)
        items = [line for item in paragraph.items for line in item.lines()]
        stand_alone = any(self._names.subject(line) or has_a_dose(line) for line in items)
        is_short = sum(map(len, items)) <= LONGEST
        if counts_criteria(opening) or (is_short and not stand_alone):
            yield replace(blank, lines=[opening, *items])
            return
        for item in paragraph.items:
            yield from self._prose(item, [*lead, opening])

    def _parts(self, text: str) -> Iterator[str]:
        """A paragraph ends where it turns to another drug, and a long one as a label's would."""
        line_starts = (
            found.end()
            for found in re.finditer(r"\n|(?<=;) ", text)
            if not _RUNS_ON.search(text, max(0, found.start() - 8), found.start())
        )
        starts = sorted({*(start for start, _ in sentence_spans(text)[1:]), *line_starts})
        start, drugs = 0, set[str]()
        for done, at, end in zip([0, *starts], starts, [*starts[1:], len(text)], strict=False):
            drugs.update(self._names.drugs(text[done:at]))
            subject = self._names.subject(text[at:end])
            is_titled = text[at - 1] == "\n" and _TITLED_LINE.match(text, at) and not drugs
            is_led_into = text[done:at].rstrip().endswith(":") or _INSTEAD.search(text, at, end)
            if (is_titled or (subject and drugs and subject not in drugs)) and not is_led_into:
                yield from _in_passages(_unwrapped(text[start:at]))
                start, drugs = at, set()
        yield from _in_passages(_unwrapped(text[start:]))

    def _rows(
        self, table: Element, caption: list[str], below: Sequence[_Paragraph]
    ) -> Iterator[Piece]:
        prose = takewhile(lambda one: one.element.kind == "text", below)
        texts = [tidy(one.element.text) for one in prose]
        notes = _by_mark(texts)
        unmarked = (text for text in texts if not _NOTE.match(text))
        on_all = [one for one in takewhile(_ON_ALL.match, unmarked) if not self._names.drugs(one)]
        for group in groups_of(rows_of(table.text)):
            titles = [tidy(row.cells[0].text) for row in group.titles]
            blank = replace(self._blank, lead=[*caption, *titles])
            for row in group.rows or group.header:
                page = re.search(r"page=(\d+)", row.columns[-1].style)
                cells = [_cell(cell.text) for cell in row.columns]
                header = _header(group, row) if group.rows else []
                piece = replace(blank, page=int(page[1]) if page else table.page)
                if len(row.cells) == 1 and len(set(cells)) == 1:
                    piece.lines = cells[:1]
                else:
                    piece.header, piece.cells = header, cells + [""] * (len(header) - len(cells))
                for own in (_with_notes(one, notes) for one in self._by_drug(piece)):
                    yield replace(own, notes=[*own.notes, *on_all])

    def _by_drug(self, row: Piece) -> Iterator[Piece]:
        """Where drugs head the columns, each has its own cell of the row."""
        subjects = [self._names.subject(title) for title in row.header]
        if len(set(filter(None, subjects))) < 2:
            yield row
            return
        for drug in dict.fromkeys(filter(None, subjects)):
            kept = [at for at, subject in enumerate(subjects) if subject in ("", drug)]
            header, cells = [row.header[at] for at in kept], [row.cells[at] for at in kept]
            yield replace(row, header=header, cells=cells, subjects=[drug])


def _tree(elements: Sequence[Element]) -> list[_Paragraph]:
    """Each paragraph with the items that stand under it."""
    top: list[_Paragraph] = []
    open_: list[_Paragraph] = []
    for element in elements:
        paragraph = _Paragraph(element)
        while open_ and not _stands_under(element, open_[-1]):
            open_.pop()
        (open_[-1].items if open_ else top).append(paragraph)
        open_.append(paragraph)
    return top


def _stands_under(element: Element, above: _Paragraph) -> bool:
    opening = above.element
    if not element.kind == opening.kind == "text":
        return False
    step = element.level - opening.level
    if opening.text.endswith(":") and not above.items and (step > 0 or ITEM.match(element.text)):
        return step >= 0 or element.page != opening.page
    if above.items and element.level == above.items[-1].element.level and step > 0:
        return True
    leads = opening.text.startswith(BULLET) or not opening.text.endswith(".")
    return 0 < step < _DEEPEST_INDENT and (leads or counts_criteria(opening.text))


def _unwrapped(text: str) -> str:
    """A line break stays only where it may be all that ends a statement."""
    lines: list[str] = []
    for line in filter(None, map(tidy, text.split("\n"))):
        is_open = lines and not lines[-1].endswith((".", ";")) and not _RUNS_ON.search(lines[-1])
        if lines and not (is_open and line.split()[0].istitle()):
            lines[-1] += f" {line}"
        else:
            lines.append(line)
    return "\n".join(lines)


def _is_a_caption(paragraph: _Paragraph) -> bool:
    text = tidy(paragraph.element.text)
    return bool(_CAPTION.fullmatch(text)) and not (paragraph.items or has_a_dose(text))


def _in_passages(text: str) -> list[str]:
    if len(text) <= FULL:
        return [text] if any(map(str.isalnum, text)) else []
    sentences = [Sentence(a, b, text[a:b], "", "", "") for a, b in sentence_spans(text)]
    return [
        f"{one.stem.text} … {one.text}" if one.stem else one.text
        for one in Prose("", text).passages(sentences)
    ]


def _cell(text: str) -> str:
    return tidy(text).replace("|", "¦")  # a bar would read as the end of the cell


def _header(group: Group, row: Row) -> list[str]:
    """One name for each column, joined from the header's levels."""
    width = max(len(one.columns) for one in (*group.header, row)) if group.header else 0
    above = ((one.columns[at : at + 1] for one in group.header) for at in range(width))
    names = ([_cell(cell.text) for cells in column for cell in cells] for column in above)
    return [" / ".join(dict.fromkeys(filter(None, levels))) for levels in names]


def _by_mark(texts: Iterable[str]) -> dict[str, str]:
    """The footnotes among them. A mark that has two meanings cannot be followed."""
    notes = {(mark[1], text) for text in texts if (mark := _NOTE.match(text))}
    counts = Counter(mark for mark, _ in notes)
    return {mark: text.removeprefix(BULLET) for mark, text in notes if counts[mark] == 1}


def _with_notes(piece: Piece, notes: dict[str, str]) -> Piece:
    if piece.notes or (piece.lines and _NOTE.match(piece.lines[0])):
        return piece
    cited = dict.fromkeys(_MARK.findall(piece.text))
    return replace(piece, notes=[notes[mark] for mark in cited if mark in notes])


def _with_drugs(piece: Piece, title: str, names: Names) -> Piece:
    own = [*piece.lines, *piece.cells]
    above = [title, *piece.headings, *piece.lead, " ".join(piece.header)]
    if piece.cells:
        naming = [cell for column, cell in piece.titled_cells if _NAMES_THE_DRUG.match(column)]
        subjects = names.drugs((naming or piece.cells)[0])
    else:
        subjects = names.subjects(piece.lines[0])
    return replace(
        piece,
        subjects=list(dict.fromkeys([*piece.subjects, *subjects])),
        under=next(filter(None, map(names.drugs, reversed(above))), []),
        named=list(dict.fromkeys(drug for text in own for drug in names.drugs(text))),
        classes=first_classes_in(own[0])
        or next(filter(None, map(classes_in, reversed(above))), []),
        named_classes=classes_in("\n".join([*piece.lead, *own])),
    )
