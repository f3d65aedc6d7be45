"""A line with the headings that it needs, to be read away from its label."""

import re
from dataclasses import dataclass, replace

from athena_r1.core.blocks import LONGEST_BOTTOM_LINE
from athena_r1.evidence.deciding.inquiry import Inquiry
from athena_r1.evidence.deciding.terms import Words, words
from athena_r1.evidence.deciding.uses import (
    has_several_uses,
    purposes_in,
    sets_a_dose,
    use_title,
    uses_in,
)
from athena_r1.evidence.deciding.weighing import Candidate
from athena_r1.evidence.passages import HIGHLIGHTS, section_title
from athena_r1.evidence.passages.lines import Line
from athena_r1.evidence.passages.passage import LEVELS
from athena_r1.evidence.passages.tables import CELLS, DITTO
from athena_r1.evidence.provisions import Facts
from athena_r1.evidence.provisions.actions import BANS, action_of
from athena_r1.evidence.provisions.bands import bands_in, fits
from athena_r1.evidence.provisions.memberships import own_names
from athena_r1.evidence.provisions.reading import DOSING, FORBIDDING
from athena_r1.evidence.provisions.statements import in_full
from athena_r1.evidence.question.keywords import keywords_in
from athena_r1.evidence.ranking import addresses

_LONGEST_HEADING = 90  # characters
_NUMBER = re.compile(r"^\d+(?:\.\d+)+\.? ")


@dataclass(frozen=True)
class Excerpt:
    candidate: Candidate
    text: str  # with the headings that it needs
    deciding: str  # a stretch of it


def excerpt_of(candidate: Candidate, inquiry: Inquiry, after: Candidate | None = None) -> Excerpt:
    line, reading = _without_a_stale_group(candidate), candidate.reading
    cell = patients_cell(line, reading.facts) or _cell_of_the_purpose(line, inquiry)
    text, deciding = cell or (line.whole, _deciding(line))
    if after and line.goes_on_from(after.line):
        return Excerpt(candidate, line.text, deciding)
    if after and line.row and not cell and _is_headed_alike(line, after.line):
        return Excerpt(candidate, line.text, deciding)
    is_same_place = after is not None and after.line.place == line.place
    has_two_labels = len(inquiry.readings) > 1 and not (after and after.reading is reading)
    names_itself = own_names(reading.label).search(text)
    headings = [
        reading.label.name.partition(" (")[0] * (has_two_labels and not names_itself),
        _section_of_an_item(line, text),
        "" if is_same_place else _needed_heading(candidate, text),
    ]
    headed = ": ".join(filter(None, [*headings, text]))
    for_its_use = ": ".join(filter(None, [_use_heading(candidate, text), text]))
    fitting = (one for one in (headed, for_its_use, text) if len(one) <= LONGEST_BOTTOM_LINE)
    return Excerpt(candidate, next(fitting, line.text), deciding)


def _is_headed_alike(row: Line, other: Line) -> bool:
    return (row.place, row.lead, row.titles) == (other.place, other.lead, other.titles)


def _deciding(line: Line) -> str:
    """Of a row with several doses, no cell is singled out: the wrong one would mislead."""
    cells = [cell for cell in line.cells if cell != DITTO]
    if len(cells) < 2:
        return line.text
    if line.group and action_of(cells[0]):
        return cells[0]
    return cells[-1] if len(cells) == 2 else line.text


def _without_a_stale_group(candidate: Candidate) -> Line:
    """A table does not mark where a group of rows ends, and a row may name another disease."""
    line, sought = candidate.line, candidate.reading.sought
    facts = [one.term for one in sought if one.term.kind == "fact"]
    heads_it = line.group and any(term.is_in(words(line.cells[0])) for term in facts)
    names_another = any(one.kind == "condition" for one in keywords_in(line.group))
    is_stale = heads_it and names_another and not any(t.is_in(words(line.group)) for t in facts)
    return replace(line, group="") if is_stale else line


def _section_of_an_item(line: Line, text: str) -> str:
    """ "Severe renal impairment" says nothing without its section."""
    is_bare = line.section in FORBIDDING and action_of(text) not in BANS
    return section_title(line.section) * is_bare


def _needed_heading(candidate: Candidate, text: str) -> str:
    """A dose's heading says whom it is for. Another is needed if it has the question's words."""
    line, said = candidate.line, words(text)
    levels = [one.lstrip("0123456789. ") for one in line.passage.shown_heading.split(LEVELS)]
    levels = [one for one in levels if one != HIGHLIGHTS and 0 < len(one) <= _LONGEST_HEADING]
    terms = [one.term for one in candidate.reading.sought if one.term.kind != "number"]
    needed = [
        level
        for level in levels
        if bands_in(level)
        or (line.section == DOSING and _names_patients(level, said))
        or any(term.is_in(words(level)) and not term.is_in(said) for term in terms)
    ]
    label, use = candidate.reading.label, _use_heading(candidate, text)
    own = use_title(line, label)
    if line.row and own:  # a table's own title overrules the heading that it follows
        needed = [level for level in needed if level in own or not uses_in(level, label)]
    needed = [level for level in needed if level not in text][-2:]
    return ": ".join(filter(None, [*(level for level in needed if level not in use), use]))


def _use_heading(candidate: Candidate, text: str) -> str:
    """Among several uses, a dose says which it is for."""
    line, reading = candidate.line, candidate.reading
    if not sets_a_dose(line) or not has_several_uses(reading):
        return ""
    title = use_title(line, reading.label)
    is_said = uses_in(title, reading.label) <= uses_in(text, reading.label)
    return "" if is_said else _NUMBER.sub("", title).rstrip(":")


def _names_patients(heading: str, said: Words) -> bool:
    named = [one for one in keywords_in(heading) if one.kind != "term"]
    return any(not addresses(said.padded, one) for one in named if one.kind != "drug")


def _cell_of_the_purpose(line: Line, inquiry: Inquiry) -> tuple[str, str] | None:
    """Where treatment and prevention have a column each, the one that is asked about."""
    columns = [purposes_in(title) for title in line.titles]
    asked = purposes_in(inquiry.latest)
    if len(line.titles) != len(line.cells) or len(asked) != 1 or columns.count(asked) != 1:
        return None
    at, first = columns.index(asked), next(n for n, one in enumerate(columns) if one)
    if not first or sum(map(bool, columns)) < 2 or line.cells[at] == DITTO:
        return None
    headings = [line.group, CELLS.join(filter(None, line.cells[:first])), line.titles[at]]
    return ": ".join(filter(None, [*headings, line.cells[at]])), line.cells[at]


def patients_cell(line: Line, facts: Facts) -> tuple[str, str] | None:
    """Where the columns are bands, the one that holds the patient, after both its headings."""
    if len(line.titles) != len(line.cells) or len(line.cells) < 3:
        return None
    columns = {}
    for at, title in enumerate(line.titles[1:], 1):
        above, _, limits = title.rpartition(" / ")
        bands = bands_in(title) or bands_in(in_full(limits, above or line.titles[0]))
        if held := fits(bands, facts):
            columns[at] = all(held.values())
        elif limits.isdigit() and "weight" in above.lower() and "weight" in facts.values:
            columns[at] = facts.values["weight"].range.low == int(limits)
    own = [at for at, holds in columns.items() if holds]
    if len(columns) < 2 or len(own) != 1 or line.cells[own[0]] == DITTO:
        return None
    cell = line.cells[own[0]]
    caption = line.lead * cell.replace(".", "").rstrip("*").isdigit()  # which then has the unit
    headings = [
        caption or line.group,
        CELLS.join(filter(None, line.cells[: min(columns)])),
        line.titles[own[0]],
    ]
    return ": ".join(filter(None, [*headings, cell])), cell
