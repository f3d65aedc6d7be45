"""Quotations with their sources, as a reader sees them. Code writes these, never a model."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import groupby
from typing import TypeVar

from athena_r1.core.blocks import (
    LONGEST_BOTTOM_LINE,
    BottomLine,
    Passages,
    Quotation,
    Severity,
    Source,
    Table,
    shortened,
)
from athena_r1.core.markdown import as_markdown
from athena_r1.core.records import Evidence, Extract, own_name
from athena_r1.evidence.passages import section_title, tidy
from athena_r1.evidence.passages.cells import grid_of
from athena_r1.evidence.passages.display import with_raised_marks
from athena_r1.evidence.ranking import repeats

K = TypeVar("K")
V = TypeVar("V")

_GUTTER = " | "
_EMPTY_CELL = "–"
_CUT = "…"
_WHOLE_PASSAGE = 330  # characters; in brief, a longer one is cut to its deciding words
_LONGEST_HEADING = 70  # characters; a longer one is a sentence
_LONGEST_GAP = 3  # characters between two passages of which one continues the other


def choose(
    findings: Iterable[Extract], evidence: Mapping[str, Evidence], room: int
) -> list[Extract]:
    """Fill `room` characters in the order given. An essential finding is kept in any case."""
    chosen: list[Extract] = []
    for finding in sorted(findings, key=lambda finding: not finding["essential"]):
        if not is_repeat(finding, chosen, evidence) and (
            finding["essential"] or size([*chosen, finding], evidence) <= room
        ):
            chosen.append(finding)
    return chosen


def quotations(
    extracts: Iterable[Extract],
    evidence: Mapping[str, Evidence],
    *,
    deciding: Sequence[str] = (),
    nearby: bool = False,
    brief: bool = False,
) -> list[Passages]:
    """Products and sections come in the order given, passages in the label's."""
    parts = [part for extract in extracts for part in _by_section(extract, evidence)]
    blocks: list[Passages] = []
    for of_product in _grouped((name_of(last(p, evidence)), p) for p in parts).values():
        for together in _grouped((_group_of(p, evidence), p) for p in of_product).values():
            together.sort(key=lambda part: last(part, evidence)["start"] or 0)
            blocks.append(_block(together, evidence, deciding, brief=brief))
    if nearby:
        for block in blocks:
            block["nearby"] = True
    return blocks


def quote(extracts: Iterable[Extract], evidence: Mapping[str, Evidence]) -> str:
    return as_markdown(quotations(extracts, evidence))


def size(extracts: Iterable[Extract], evidence: Mapping[str, Evidence]) -> int:
    """The characters that they would take in an answer."""
    return len(quote(extracts, evidence))


def bottom_line(
    text: str,
    *,
    rests_on: Sequence[Passages] = (),
    deciding: Sequence[str] = (),
    severity: Severity | None = None,
) -> BottomLine:
    text = shortened(with_raised_marks(" ".join(text.split())), LONGEST_BOTTOM_LINE)
    places = (
        ", ".join(filter(None, [drug, " and ".join(dict.fromkeys(filter(None, of_drug)))]))
        for drug, of_drug in _grouped((one["drug"], one["place"]) for one in rests_on).items()
    )
    return BottomLine(
        kind="bottom_line",
        text=text,
        deciding=[words for words in map(with_raised_marks, deciding) if words and words in text],
        severity=severity,
        source="; ".join(places),
        evidence=list(dict.fromkeys(id for one in rests_on for id in one["evidence"])),
    )


def sources_of(items: Iterable[Evidence], *, with_version: bool = False) -> list[Source]:
    """Each label or other source once."""
    sources: dict[tuple[str, str | None], Source] = {}
    for item in items:
        url = item["url"] if (item["url"] or "").startswith(("https://", "http://")) else None
        name = _title(item)
        version = f", version {item['version']}" if with_version and item["version"] else ""
        sources.setdefault(
            (name, url), Source(name=name, edition=_edition(item) + version, url=url)
        )
    return list(sources.values())


def last(finding: Extract, evidence: Mapping[str, Evidence]) -> Evidence:
    """The passage itself, as against its stem."""
    return evidence[finding["evidence"][-1]]


def words_of(finding: Extract, evidence: Mapping[str, Evidence]) -> str:
    return " ".join(evidence[id]["text"] for id in finding["evidence"])


def plain_lines(finding: Extract, evidence: Mapping[str, Evidence]) -> list[str]:
    """For a model: no Markdown, and a bar between a table's cells."""
    return _lines([evidence[id] for id in finding["evidence"]])


def is_repeat(
    finding: Extract, others: Iterable[Extract], evidence: Mapping[str, Evidence]
) -> bool:
    # Equal rows of two tables are different facts, so the stems count too.
    drug, words = last(finding, evidence)["drug"], words_of(finding, evidence)
    return any(
        set(finding["evidence"]) <= set(other["evidence"])
        or repeats(words, words_of(other, evidence))
        for other in others
        if last(other, evidence)["drug"] == drug
    )


def name_of(item: Evidence) -> str:
    """A digest must never pass for the label's words."""
    name = _title(item)
    is_unmarked = item["source"] == "digest" and "digest" not in name.lower()
    return f"{name} (demo digest)" if is_unmarked else name


def _title(item: Evidence) -> str:
    if name := own_name(item):
        return name[:1].upper() + name[1:]
    is_worked_out = item["source"] == "calculator"
    return "Worked out by this program" if is_worked_out else item["drug"] or item["source"]


def _edition(item: Evidence) -> str:
    if "own" in item:
        date = item["effective_date"]
        return f"{date}, not a label" if date else "not a label"
    if item["source"] == "digest":
        return "our summary for the demo, not the label's words"
    if item["source"] == "calculator":
        return "by published formulas, not from a label"
    if item["set_id"]:
        return f"label of {item['effective_date'] or 'unknown date'}"
    return item["source"] if item["drug"] else item["tool"]


def _is_of_a_table(item: Evidence) -> bool:
    return (item["section"] or "").endswith("_table")


def _by_section(extract: Extract, evidence: Mapping[str, Evidence]) -> Iterator[Extract]:
    for _, ids in groupby(extract["evidence"], lambda id: evidence[id]["section"]):
        yield {**extract, "evidence": list(ids)}


def _group_of(part: Extract, evidence: Mapping[str, Evidence]) -> tuple[str | None, ...]:
    """Rows stand together only under one header."""
    item = last(part, evidence)
    stem = part["evidence"][0] if _is_of_a_table(item) else None
    return item["section"], part["heading"], part["caption"], stem


def _place(part: Extract, evidence: Mapping[str, Evidence]) -> str:
    section = last(part, evidence)["section"]
    title = section_title(section.removesuffix("_table")) if section else ""
    if section == "boxed_warning":  # its heading lists every risk that it has
        return title
    levels = [one for one in part["heading"].split(" > ") if one.casefold() != title.casefold()]
    short = (
        one
        for at, one in enumerate(levels)
        if not at or len(one) <= _LONGEST_HEADING or one.startswith("Table ")
    )
    return ", ".join(filter(None, [title, " > ".join(short)]))


def _block(
    parts: Sequence[Extract],
    evidence: Mapping[str, Evidence],
    deciding: Sequence[str],
    *,
    brief: bool,
) -> Passages:
    ids = list(dict.fromkeys(id for part in parts for id in part["evidence"]))
    items, passages = [evidence[id] for id in ids], [part["evidence"] for part in parts]
    drug, place, caption = name_of(items[0]), _place(parts[0], evidence), parts[0]["caption"]
    if _is_of_a_table(items[0]) and (grid := grid_of([item["text"] for item in items])):
        return Table(
            kind="table",
            drug=drug,
            place=place,
            caption=caption,
            passages=passages,
            evidence=ids,
            titles=grid.titles,
            header=grid.header,
            rows=grid.rows,
            notes=grid.notes,
            marked=grid.cells_with(deciding),
        )
    lines = _lines([_in_brief(item, deciding) for item in items] if brief else items)
    lines = list(map(with_raised_marks, lines)) if _is_of_a_table(items[0]) else lines
    return Quotation(
        kind="quotation",
        drug=drug,
        place=place,
        caption=caption,
        passages=passages,
        evidence=ids,
        lines=lines,
        deciding=[w for w in deciding if w and [w] != lines and any(w in one for one in lines)],
    )


def _in_brief(item: Evidence, deciding: Sequence[str]) -> Evidence:
    text = tidy(item["text"])
    spans = [(at, at + len(words)) for words in deciding if words and (at := text.find(words)) >= 0]
    if len(text) <= _WHOLE_PASSAGE or not spans:
        return item
    start, end = min(spans)[0], max(end for _, end in spans)
    kept = f"{'[…] ' * bool(start)}{text[start:end]}{' […]' * (end < len(text))}"
    return {**item, "text": kept}


def title_of(finding: Extract, evidence: Mapping[str, Evidence]) -> str:
    section = last(finding, evidence)["section"]
    title, heading = section_title(section) if section else "", finding["heading"]
    if heading.casefold() != title.casefold():
        title = ", ".join(filter(None, [title, heading]))
    return f"{title} ({finding['caption']})".strip() if finding["caption"] else title


def _lines(items: Sequence[Evidence]) -> list[str]:
    """Passages that follow each other in the label share a line, and a cut is marked."""
    lines: list[str] = []
    opening: list[str] = []
    for before, item in zip([None, *items], items, strict=False):
        own = list(shown_lines(item["text"]))
        if before and lines and own and _continues(before, item):
            lines[-1] += f" {own.pop(0)}"
        elif before and lines and own and _is_cut(before, item):
            lines.append(_CUT)
        # The groups of one table's rows each bring its caption and header along.
        header = next((n for n, line in enumerate(own, 1) if _GUTTER in line), 0)
        if before and header < len(own) and opening[:header] == own[:header]:
            own = own[header:]
        elif header and (header > 1 or len(own) > 1):
            opening = own
        lines += own
    return lines


def _continues(before: Evidence, item: Evidence) -> bool:
    """A list's stem starts a line, so that it cannot read as the end of the list before."""
    in_list = item["text"].startswith("•") or ":" in (before["text"][-1:], item["text"][-1:])
    gap = _gap(before, item)
    return gap is not None and 0 <= gap <= _LONGEST_GAP and not in_list


def _is_cut(before: Evidence, item: Evidence) -> bool:
    gap = _gap(before, item)
    return gap is not None and gap > _LONGEST_GAP


def _gap(before: Evidence, item: Evidence) -> int | None:
    """The characters between two passages of one section's prose."""
    section, end, start = item["section"], before["end"], item["start"]
    if section is None or end is None or start is None or section.endswith("_table"):
        return None
    return start - end if section == before["section"] else None


@lru_cache(maxsize=1024)
def shown_lines(text: str) -> tuple[str, ...]:
    """A passage as it is displayed: a table's rows each on a line."""
    return tuple(line for part in text.splitlines() for line in _rows(tidy(part)) if line)


def _rows(text: str) -> Iterator[str]:
    for row in text.split("||"):
        cells = [cell.strip() for cell in row.split("|")]
        yield _GUTTER.join(cell or _EMPTY_CELL for cell in cells) if any(cells) else ""


def _grouped(pairs: Iterable[tuple[K, V]]) -> dict[K, list[V]]:
    groups: dict[K, list[V]] = {}
    for key, value in pairs:
        groups.setdefault(key, []).append(value)
    return groups
