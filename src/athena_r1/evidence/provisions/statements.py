"""A label cut into clauses and table cells, each with the words around it that it depends on."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, pairwise

from athena_r1.evidence.label import Label
from athena_r1.evidence.passages import Passage, passages_of, tidy
from athena_r1.evidence.passages.sections import repeats_of
from athena_r1.evidence.passages.tables import CELLS, DITTO, ROWS
from athena_r1.evidence.provisions.actions import BANS, action_of
from athena_r1.evidence.provisions.measures import names_in
from athena_r1.evidence.provisions.wording import cue
from athena_r1.evidence.text import quantities_in, sentence_spans
from athena_r1.evidence.text.sentences import CROSS_REFERENCE, MARKER, SECTION_NUMBERS
from athena_r1.evidence.text.units import unit_pattern

FORBIDDING = ("contraindications", "do_not_use")
DOSING = "dosage_and_administration"
FOOTNOTE = re.compile(r" ?\[[^\[\]]{25,}(?:\]|$)")  # as it stands in a table's cell or title
_REFERENCE = re.compile(rf"{CROSS_REFERENCE}|{SECTION_NUMBERS}|[*†‡§¶]")
_BREAK = re.compile(
    r"(?<=[a-z]{3}\.)(?=[A-Z][a-z])"
    r"|;\s(?![^()]{0,80}\))|,? (?:but|whereas|however,) (?=[a-z]{2})(?!less|greater|not more)"
)
_END_OF_ITEM = re.compile(
    rf"(?:{CROSS_REFERENCE}|(?<=[a-z]{{3}})\.(?= [a-z]))[ .]*+"
    r"(?!(?:and|or|unless|except|who|because|due|as|is|are|including)\b)(?=\w)"
)
_NEXT_BAN = re.compile(
    r"(?<= )[a-z]{6,}(?= [A-Z][a-z]+(?: [a-z]+){0,3} (?:is|are) contraindicated)"
)
_TITLED = re.compile(r"([^:.]{3,80}): (?=[A-Z])")
_AND_THEN = re.compile(
    r",? and,? (?=(?:therefore,? |thus,? |(?:because|since) [^,;]{0,200}, )?(?:"
    r"(?:(?:the|its|their|use|\w+ion) (?:(?!who|that|which)[^;]){0,160}? |\w+ )?"
    r"(?:should|must|requires?|(?:is|are) (?:therefore )?(?:not recommended|contraindicated))\b"
    r"|(?:monitor|consider|switch|institute|avoid|do not|not recommended|(?:\w+ )?caution)\b))"
)
_FOR_SOME = re.compile(
    r"(?:[ /](?:once|twice|daily|per|a|day|orally))* (?:(?:for|in) (?!\d)|\((?:body )?weigh)"
)
_JOINER = re.compile(r"(?:,? (?:and|or)|,) $")
_SUBORDINATE = re.compile(r"(?i)\b(?:who|whom|whose|when|where|that|which|if|as|because|unless)\b")
_VERB = re.compile(r"\b(?:is|are|was|were|has|have|may|can|should|must|includes?|included)\b")
_BARE_GRADE = re.compile(r"(?i)(?:mild|moderate|severe|to|or|and|[\s,/])+(?=\(|$)")
_WORDS_OF_A_RANGE = re.compile(
    r"(?i)greater|less|than|equal|more|above|below|least|\b(?:to|or|and|at|on)\b"
)


@dataclass(frozen=True, eq=False)
class Statement:
    label: Label
    passage: Passage
    sentence: str  # as the label has it, for quoting
    text: str  # one clause or cell, without cross-references
    lead: str = ""  # of a list's item, the words that open the list
    headings: tuple[str, ...] = ()  # of a cell: its row's and its column's
    caption: str = ""  # of its table
    previous: "Statement | None" = None  # the clause before it in its passage or cell
    items: tuple[Passage, ...] = ()  # the further passages of a list of counted criteria

    @property
    def section(self) -> str:
        return self.passage.section.removesuffix("_table")


def statements_of(label: Label, sections: Iterable[str]) -> Iterator[Statement]:
    for section in sections:
        for stem, run in groupby(passages_of(label, section), key=lambda one: one.stem):
            passages = list(run)
            if stem and CELLS not in stem.display and cue("counting").search(stem.display):
                text = " • ".join(one.display for one in (stem, *passages))
                yield Statement(label, passages[0], "", _plain(text), items=tuple(passages[1:]))
            else:
                yield from _running_on(label, passages)
        for passage in repeats_of(label, section):
            if cue("avoid").search(passage.display) or cue("limit").search(passage.display):
                yield from statements_in(label, passage)


def _running_on(label: Label, passages: Iterable[Passage]) -> Iterator[Statement]:
    """Under a heading on some patients, a paragraph goes on where it was cut into passages."""
    last: Statement | None = None
    for passage in passages:
        is_same = last and last.passage.heading == passage.heading and not last.headings
        goes_on = is_same and not MARKER.match(passage.display)
        previous = last if goes_on and cue("population").search(passage.heading) else None
        for last in statements_in(label, passage, previous):
            yield last


def statements_in(
    label: Label, passage: Passage, previous: Statement | None = None
) -> Iterator[Statement]:
    stem = passage.stem.display if passage.stem else ""
    blank = Statement(label, passage, "", "")
    if passage.section.endswith("_table") and CELLS in passage.display:
        return _cells(blank, stem)
    blank = replace(blank, lead=_plain(stem), previous=previous)
    return _clauses(blank, passage.display, _item_ends(passage))


def _item_ends(passage: Passage) -> list[int]:
    """A list of contraindications that has lost its bullets still ends each with a reference."""
    if passage.section != "contraindications":
        return []
    ends = [
        len(tidy(passage.text[: found.end()]))
        for found in _END_OF_ITEM.finditer(passage.text)
        if passage.stem or ":" in passage.text[: found.start()]
    ]
    return sorted([*ends, *(found.end() for found in _NEXT_BAN.finditer(passage.display))])


def _plain(text: str) -> str:
    return " ".join(_REFERENCE.sub(" ", text).split())


def _clauses(blank: Statement, text: str, item_ends: Sequence[int] = ()) -> Iterator[Statement]:
    lead, previous = blank.lead, blank.previous
    for start, end in sentence_spans(text):
        sentence = text[start:end]
        if cue("counting").search(sentence) and sentence.endswith(":"):
            yield replace(blank, sentence=text[start:], text=_plain(text[start:]))
            return
        quoted = replace(blank, sentence=blank.sentence or sentence)
        cuts = [at for at in item_ends if start < at < end]
        if cuts and action_of(opening := text[start : text.find(":", start, cuts[0]) + 1]):
            cuts.insert(0, start + len(opening))
        for piece in (text[a:b].strip() for a, b in pairwise([start, *cuts, end])):
            plain = _plain(piece[marker.end() :] if (marker := MARKER.match(piece)) else piece)
            for clause in _clauses_of(plain, blank.section):
                previous = replace(quoted, text=clause, lead=lead, previous=previous)
                if not piece.endswith(":"):
                    yield previous
            if piece.endswith(":"):
                lead = plain if _instructs(plain) or not blank.lead else f"{blank.lead} {plain}"


def _clauses_of(sentence: str, section: str) -> list[str]:
    title = _TITLED.match(sentence) if section == "contraindications" else None
    if title and has_a_verb(rest := sentence[title.end() :]) and action_of(sentence) not in BANS:
        return [title[1], rest]  # an item, and why it is one
    clauses = [part for clause in _BREAK.split(sentence) for part in _by_instruction(clause)]
    # A list's items are parted by semicolons too, and have no instruction of their own.
    is_a_list = ";" in sentence and sum(map(_instructs, clauses)) < 2
    if is_a_list and not _instructs(clauses[-1]) and not any(map(_is_narrated, clauses[1:])):
        return [sentence]
    return clauses


def _is_narrated(clause: str) -> bool:
    return any(cue(name).search(clause) for name in ("study", "animals"))


def _by_instruction(clause: str) -> list[str]:
    """After a whole clause, "and" with an instruction opens the next."""
    for found in _AND_THEN.finditer(clause):
        first = clause[: found.start()]
        if action_of(first) or has_a_verb(first) or clause.startswith("do not", found.end()):
            return [first, *_by_instruction(clause[found.end() :])]
    return _by_dose(clause)


def _by_dose(clause: str) -> list[str]:
    """ "The maximum is 2 mg for A and 3 mg for B" says two things, which share their opening."""
    doses = [one for one in quantities_in(clause) if one.kind == "dose"] if "mg" in clause else []
    starts = [one.start for one in doses if _FOR_SOME.match(clause, one.end)]
    joiners = [_JOINER.search(clause, 0, start) for start in starts[1:]]
    if not joiners or None in joiners:
        return [clause]
    ends = [*(joiner.start() for joiner in joiners if joiner), len(clause)]
    return [clause[: starts[0]] + clause[a:b] for a, b in zip(starts, ends, strict=True)]


def has_a_verb(text: str) -> bool:
    """In its main clause. An item that goes on from "who:" has none."""
    text = re.sub(r"\([^()]*\)", "", text)
    main = _SUBORDINATE.split(text)[0] or text.rpartition(",")[2] * ("," in text)
    goes_on = re.match(r"(?i)(?:in [^,]+, )?(?:is|are|have|has)\b", main)
    return bool(_VERB.search(main)) and not goes_on


def _instructs(text: str) -> bool:
    return bool(action_of(text)) or any(one.kind == "dose" for one in quantities_in(text))


def _cells(blank: Statement, stem: str) -> Iterator[Statement]:
    lines = stem.split(ROWS)
    titles = next((line for line in reversed(lines) if CELLS in line), "").split(CELLS)
    caption = _plain(" ".join(line for line in lines if CELLS not in line))
    for note in (one.strip(" []") for one in FOOTNOTE.findall(caption)):
        clauses = _clauses(replace(blank, caption=caption), note)  # said of the whole table
        yield from (one for one in clauses if action_of(one.text) in BANS)
    for row in blank.passage.display.split(ROWS):
        cells = row.split(CELLS)
        headings: list[str] = []
        text = ""
        for at, cell in enumerate(cells):
            title = _title(titles, at, len(cells))
            text = text if cell == DITTO else in_full(_plain(cell), title_of(cells, at, title))
            if not _instructs(text) or (at == 0 and not action_of(text)):
                purpose = "for the treatment of " * bool(re.match(r"(?i)indication|use$", title))
                headings += [purpose + text] if text and not cue("study").search(title) else []
                continue
            limits = in_full(title.rpartition(" / ")[2], title) if " / " in title else title
            cell_of = replace(
                blank, sentence=row, headings=tuple(headings), caption=f"{caption} • {limits}"
            )
            yield from _clauses(cell_of, f"{_role_of(title)}{text}")


def _role_of(title: str) -> str:
    """What a column's title says of its doses: "Maximum daily dose "."""
    said = (cue(name).search(title) for name in ("limit", "first_dose", "no_limit"))
    words = [found[0] for found in said if found]
    words += ["daily dose"] * bool(
        re.search(r"(?i)(?<!ce )(?<!times )daily dos|per day|24.hour", title)
    )
    return "".join(f"{word} " for word in words)


def _title(titles: Sequence[str], at: int, width: int) -> str:
    """A title that spans several columns is taken to be the second."""
    at = at if at < 1 else max(1, at - max(0, width - len(titles)))
    return _plain(titles[at]) if at < len(titles) else ""


def title_of(cells: Sequence[str], at: int, column: str) -> str:
    """What names a cell's bare number: its column's title, or else the cell to its left."""
    left, first = cells[at - 1] if at else "", next(iter(quantities_in(cells[at])), None)
    is_bare = first is not None and not first.unit and not any(names_in(column))
    is_a_title = is_bare and any(names_in(left)) and not re.search(r"\d", left.partition("(")[0])
    return left if is_a_title else column


def in_full(cell: str, title: str) -> str:
    """ "30 to 59" under "CrCl (mL/min)" is "CrCl 30 to 59 mL/min"."""
    if grade := _BARE_GRADE.match(cell):
        organ = re.search(r"(?i)renal|hepatic|kidney|liver", title)
        return f"{grade[0]} {organ[0]} impairment {cell[grade.end() :]}" if organ else cell
    if re.fullmatch(r"[A-C]\b.*", cell) and "pugh" in title.lower():
        return f"Child-Pugh {cell}"
    first = next(iter(quantities_in(cell)), None)
    if first is None or re.search(r"\w", _WORDS_OF_A_RANGE.sub("", cell[: first.start])):
        return cell
    title = FOOTNOTE.sub("", title)
    names = [title[start:end] for start, end, _ in names_in(title)]
    names += re.findall(r"(?i)\bage\b|daily dos\w+", title)
    unit = re.search(rf"(?i)[(\[]({unit_pattern()}(?: ?/ ?day)?)", title)
    missing = f" {unit[1]} " if unit and not first.unit else ""
    return " ".join([*names[:1], *f"{cell[: first.end]}{missing}{cell[first.end :]}".split()])
