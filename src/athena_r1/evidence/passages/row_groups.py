"""Tells a table's headers and titles from its data. Most labels mark neither."""

import re
from dataclasses import dataclass, field

from athena_r1.evidence.passages.markup import Row

LONGEST_TITLE = 200  # characters of a header's cell, or of a row that names a group
LONGEST_HEADER = 900
DEEPEST = 4  # rows of one header, and titles of one group

# The first cell of a row in the tables of interactions that most new labels use.
RECORD_FIELD = re.compile(r"(?i)clinical \w+|intervention|examples?|prevention|mechanism|.*:$")
_AMOUNT = re.compile(r"[<>≤≥]? ?\d")
_A_BAND = re.compile(r"(?i)(?:[<>≤≥]|(?:less|more|greater) than|[\d.]+ ?(?:[-–]|to)) ?[\d.]+")


@dataclass
class Group:
    """Rows under one header and one set of titles."""

    header: list[Row] = field(default_factory=list)
    titles: list[Row] = field(default_factory=list)
    rows: list[Row] = field(default_factory=list)


def groups_of(rows: list[Row]) -> list[Group]:
    """A table may start again with another title, another header, or both."""
    groups = [Group()]
    table_titles: list[Row] = []
    header_is_inherited = False
    has_columns = any(len(row.cells) > 1 for row in rows)
    for row, following in zip(rows, [*rows[1:], None], strict=False):
        group = groups[-1]
        has_room = bool(group.rows) or len(group.titles) < DEEPEST
        if following and has_columns and has_room and _is_title(row, following):
            if group.rows:
                groups.append(Group(list(group.header), list(table_titles)))
                header_is_inherited = True
            groups[-1].titles.append(row)
            if len(groups) == 1 and _names_the_table(row, group):
                table_titles.append(row)
        elif following and _is_header(row, group, at_top=len(groups) == 1 and not group.rows):
            if group.rows:
                groups.append(Group([], list(table_titles)))
            elif header_is_inherited:
                group.header.clear()
            header_is_inherited = False
            groups[-1].header.append(row)
        elif _ends_the_group(row, groups):
            groups.append(Group(list(group.header), list(table_titles), [row]))
        else:
            group.rows.append(_continued(row, group.rows[-1]) if group.rows else row)
    return groups


def _ends_the_group(row: Row, groups: list[Group]) -> bool:
    """Where rows with a bold heading stood under no title, another is of the title's own rank."""
    first, last = groups[0], groups[-1]
    if len(last.titles) <= len(first.titles) or not (first.rows and last.rows and row.cells):
        return False
    return all(map(_is_headed_in_bold, (first.rows[-1], row))) and not any(
        map(_is_headed_in_bold, last.rows)
    )


def _is_headed_in_bold(row: Row) -> bool:
    return bool(row.columns[0].text) and row.columns[0].emphasised


def _continued(row: Row, above: Row) -> Row:
    """Many tables leave the first cell empty where they mean it to span rows."""
    if row.columns[0].text or len(row.columns) != len(above.columns) or len(above.cells) < 2:
        return row
    return row._replace(columns=[above.columns[0], *row.columns[1:]])


def _names_the_table(title: Row, group: Group) -> bool:
    is_caption = title.cells[0].text.lower().startswith("table ")
    return is_caption or (title.part == "thead" and bool(group.header))


def _is_title(row: Row, following: Row) -> bool:
    """A row of one cell that names the rows below it."""
    if len(row.cells) != 1 or len(row.cells[0].text) > LONGEST_TITLE:
        return False
    cell = row.cells[0]
    is_statement = cell.text.endswith(".") and not cell.emphasised
    spans_all = row.columns[0] is row.columns[-1]
    stands_out = row.columns[0] is cell and (cell.emphasised or len(following.cells) > 1)
    return (spans_all or stands_out) and not is_statement


def _is_header(row: Row, group: Group, *, at_top: bool) -> bool:
    texts = [cell.text for cell in row.cells]
    if len(group.header) >= DEEPEST and not group.rows:
        return False
    if row.part == "thead":
        return sum(map(len, texts)) <= LONGEST_HEADER
    if len(row.columns) < 2 or max(map(len, texts)) > LONGEST_TITLE:
        return False
    is_emphasised = all(cell.emphasised for cell in row.cells)
    has_amounts = any(map(_AMOUNT.match, texts[1:]))
    if not at_top:
        return len(texts) > 1 and is_emphasised and not has_amounts
    if group.header:
        above, corner = group.header[-1], row.columns[0]
        divides_it = not corner.text and (is_emphasised or len(above.cells) < len(texts))
        return corner is above.columns[0] or divides_it or (is_emphasised and not has_amounts)
    is_of_bands = len(texts) > 2 and all(map(_A_BAND.fullmatch, texts[1:]))
    return is_emphasised or is_of_bands or not (has_amounts or _reads_as_data(texts))


def _reads_as_data(texts: list[str]) -> bool:
    is_sentence = any(text.endswith((":", ".")) or text.split()[0].islower() for text in texts)
    return is_sentence or bool(RECORD_FIELD.match(texts[0]) or _AMOUNT.match(texts[0]))
