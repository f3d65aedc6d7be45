"""The report as one printable HTML file, with no script and nothing fetched from outside."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime
from importlib.metadata import version
from itertools import groupby
from typing import TYPE_CHECKING, Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markdown_it import MarkdownIt
from markupsafe import Markup

from athena_r1.core.blocks import Passages, Statement, shortened, stretches
from athena_r1.core.ledger import Ledger
from athena_r1.core.markdown import FAILED_TEXT, facts_of, rows_of, source_of, working_of
from athena_r1.core.records import Cell, Evidence, Extract
from athena_r1.core.text import printable
from athena_r1.evidence import citation
from athena_r1.report.grid import WORDS, by_weight, kind_of, weightiest_first
from athena_r1.report.markup import inert

if TYPE_CHECKING:
    from athena_r1.report.composing import Report

_DRUGS_ACROSS = 12  # what fits the width of a page
_LONGEST_PASSAGE = 2500
_PLACE_OF_A_MARK = "\ue000"


def page_of(report: "Report") -> str:
    environment = Environment(
        loader=PackageLoader("athena_r1.report", "data"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals["FAILED_TEXT"] = FAILED_TEXT
    environment.filters |= {
        "markdown": _rendered,
        "written": _written,
        "stretches": stretches,
        "source": source_of,
        "working": working_of,
        "compared": rows_of,
        "facts": facts_of,
    }
    dossier, ledger = report.dossier, report.dossier.ledger
    cells = by_weight(dossier.result.coverage)
    behind = dict.fromkeys(ids for cell in cells for ids in _by_place(cell["evidence"], ledger))
    numbers = {ids: number for number, ids in enumerate(behind, 1)}
    read = sorted(ledger.evidence.values(), key=lambda item: item["set_id"] is None)
    page = environment.get_template("page.html").render(
        result=dossier.result,
        question=dossier.question,
        understood=dossier.understood,
        sections=report.sections,
        written=report.written,
        claims=report.claims,
        statements=list(_statements(report)),
        grids=list(_grids(cells, numbers, ledger)),
        grid_passages=[(number, _quoted(ids, ledger)) for ids, number in numbers.items()],
        sources=citation.sources_of(read, with_version=True),
        own={id for id, item in ledger.evidence.items() if "own" in item},
        date=(dossier.asked_at or datetime.now(UTC).isoformat())[:16].replace("T", " "),
        version=version("athena-r1"),
    )
    return printable(page)


def _rendered(text: str) -> Markup:
    """Only the list of sources has links, so that every link on the page is made by code."""
    parser = MarkdownIt("zero", {"breaks": True})
    parser.enable(["blockquote", "emphasis", "escape", "heading", "list", "newline", "table"])
    return Markup(parser.render(inert(text)))


def _written(parts: Sequence[Statement]) -> Markup:
    """Marks go in after the Markdown is drawn, so that no text can pass for one."""
    text = "".join(
        part["text"].replace(_PLACE_OF_A_MARK, "")
        + f" {_PLACE_OF_A_MARK}{at}{_PLACE_OF_A_MARK}" * bool(part["mark"])
        for at, part in enumerate(parts)
    )
    pieces = _rendered(text).split(_PLACE_OF_A_MARK)
    mark = Markup('<span class="mark{}">[{}]</span>')
    for at in range(1, len(pieces), 2):
        part = parts[int(pieces[at])]
        pieces[at] = mark.format(" loud" * part["is_loud"], part["mark"])
    return Markup().join(pieces)


def _statements(report: "Report") -> Iterator[dict[str, Any]]:
    """A quotation is its own passage, so one is listed only if it failed."""
    ledger = report.dossier.ledger
    for claim in report.claims:
        if report.written or claim["verdict"] != "supported":
            cited = [f for f in report.cited if set(f["evidence"]) <= set(claim["evidence"])]
            passages = citation.quotations(cited, ledger.evidence) or [
                block
                for ids in _by_place(claim["evidence"], ledger)
                for block in _quoted(ids, ledger, "nearest")
            ]
            yield {**claim, "passages": passages}


def _by_place(ids: Sequence[str], ledger: Ledger) -> list[tuple[str, ...]]:
    """Evidence may come from two labels, and each passage needs its own source over it."""
    runs = groupby(ids, lambda id: (ledger.evidence[id]["drug"], ledger.evidence[id]["section"]))
    return [tuple(run) for _, run in runs]


def _quoted(ids: Sequence[str], ledger: Ledger, caption: str = "") -> list[Passages]:
    heading = next((f["heading"] for f in ledger.findings if f["evidence"][-1] == ids[-1]), "")
    extract = Extract(evidence=[*ids], heading=heading, caption=caption, score=0, essential=False)
    items = (ledger.evidence[id] for id in ids)
    cut: dict[str, Evidence] = {
        item["id"]: {**item, "text": shortened(item["text"], _LONGEST_PASSAGE)} for item in items
    }
    return citation.quotations([extract], cut)


def _grids(
    cells: Sequence[Cell], numbers: Mapping[tuple[str, ...], int], ledger: Ledger
) -> Iterator[dict[str, Any]]:
    """Factors down the page and drugs across it."""
    drugs = weightiest_first(cells, "drug")
    for first in range(0, len(drugs), _DRUGS_ACROSS):
        across = drugs[first : first + _DRUGS_ACROSS]
        rows: dict[str, dict[str, list[dict[str, Any]]]] = {}
        for cell in (cell for cell in cells if cell["drug"] in across):
            kind = kind_of(cell)
            passages = [numbers[ids] for ids in _by_place(cell["evidence"], ledger)]
            row = rows.setdefault(cell["factor"], {drug: [] for drug in across})
            word = WORDS[kind].replace("ontraind", "ontra\N{SOFT HYPHEN}ind")
            row[cell["drug"]].append({"kind": kind, "word": word, "passages": passages})
        yield {"drugs": across, "rows": rows}
