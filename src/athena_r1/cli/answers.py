"""Blocks drawn for a terminal. Anywhere else, a command prints their Markdown."""

from collections.abc import Iterator, Sequence

from rich import box
from rich.console import Group, RenderableType
from rich.padding import Padding
from rich.panel import Panel
from rich.table import Table as Grid
from rich.text import Text

from athena_r1.core.blocks import (
    Block,
    BottomLine,
    FindingBlock,
    Passages,
    Severity,
    Sources,
    Understood,
    Written,
    stretches,
)
from athena_r1.core.markdown import (
    FAILED_TEXT,
    UNDERSTOOD,
    facts_of,
    rows_of,
    source_of,
    working_of,
)
from athena_r1.core.text import printable

_DECIDING = "bold reverse"
_COLOURS: dict[Severity | None, str] = {"serious": "red", "possible": "yellow"}


def drawn(blocks: Sequence[Block]) -> RenderableType:
    return Group(*(part for block in blocks for part in (_drawn(block), Text())))


def _drawn(block: Block) -> RenderableType:  # noqa: C901 (a case for each kind)
    match block["kind"]:
        case "emergency":
            return Panel(_text(block["text"], "bold red"), box.HEAVY, border_style="red")
        case "bottom_line":
            return _bottom_line(block)
        case "notice":
            return _titled(block["title"] and f"{block['title']}.", block["text"], "bold yellow")
        case "finding":
            return _finding(block)
        case "quotation" | "table":
            return _passages(block)
        case "calculation":
            worked = " = ".join(filter(None, [block["formula"], block["result"]]))
            return Group(_titled(f"{block['name']}:", worked), _text(working_of(block), "dim"))
        case "comparison":
            grid = _grid(["", *block["columns"]], rows_of(block), [])
            return Group(_text(block["title"], "bold"), grid)
        case "written":
            return _written(block)
        case "listing":
            return _listed(block["title"], [_text(line) for line in block["lines"]])
        case "understood":
            return _listed(UNDERSTOOD, list(_understood(block)))
        case "gaps":
            return Group(*(_titled(f"{line['title']}:", line["text"]) for line in block["lines"]))
        case "sources":
            return Group(*_sources(block))


def _text(words: str, style: str = "") -> Text:
    """Never read as rich's own markup."""
    return Text(printable(words), style)


def _titled(title: str, words: str, style: str = "bold") -> Text:
    return Text(" ").join(filter(None, [_text(title, style), _text(words)]))


def _highlighted(words: str, deciding: Sequence[str], style: str) -> Text:
    pieces = stretches(words, deciding)
    return Text().join(_text(piece, style * decides) for piece, decides in pieces)


def _indented(*lines: RenderableType) -> Padding:
    return Padding(Group(*lines), (0, 0, 0, 2), expand=False)


def _listed(title: str, lines: Sequence[Text]) -> Group:
    grid = Grid.grid(padding=(0, 1))
    for line in lines:
        grid.add_row("•", line)
    return Group(*[_text(title, "bold")] * bool(title), grid)


def _bottom_line(block: BottomLine) -> Panel:
    lines = [_highlighted(block["text"], block["deciding"], "bold")]
    lines += [_text(block["source"], "dim")] * bool(block["source"])
    return Panel(Group(*lines), box.HEAVY, border_style=_COLOURS.get(block["severity"], "none"))


def _finding(block: FindingBlock) -> Group:
    colour = _COLOURS.get(block["severity"])
    style = f"bold {colour} reverse" if colour else "bold"
    lead = _titled(f" {block['title']} " if colour else f"{block['title']}:", block["text"], style)
    return Group(lead, _indented(*map(_passages, block["quotations"])))


def _passages(block: Passages) -> Group:
    lines: list[RenderableType]
    if block["kind"] == "table":
        grid = _grid(block["header"], block["rows"], block["marked"])
        lines = [*map(_text, block["titles"]), grid, *map(_text, block["notes"])]
    else:
        lines = [_highlighted(line, block["deciding"], "bold") for line in block["lines"]]
    return Group(_text(source_of(block), "dim"), _indented(*lines))


def _grid(header: Sequence[str], rows: Sequence[Sequence[str]], marked: list[list[int]]) -> Grid:
    """A cell is folded and never cut, since half a number would be another number."""
    grid = Grid(box=box.SQUARE, show_header=bool(header), border_style="dim")
    for column in range(max(map(len, [header, *rows]))):
        grid.add_column(_text(header[column] if column < len(header) else ""), overflow="fold")
    for at, row in enumerate(rows):
        grid.add_row(*(_text(cell, _DECIDING * ([at, n] in marked)) for n, cell in enumerate(row)))
    return grid


def _written(block: Written) -> Group:
    """It is shown as it was written: a renderer would swallow the "greater than" of a band."""
    text = Text()
    for part in block["parts"]:
        text += _text(part["text"] if text else part["text"].lstrip())
        if part["mark"]:
            text += _text(f" [{part['mark']}]", "bold red" if part["is_loud"] else "dim")
    text.rstrip()
    return Group(*[_text(FAILED_TEXT, "bold red")] * block["failed"], text)


def _understood(block: Understood) -> Iterator[Text]:
    yield from map(_text, facts_of(block))
    yield from (_titled("Flag:", flag, "bold yellow") for flag in block["flags"])
    if block["unread"]:
        yield _titled("Not read:", "; ".join(block["unread"]), "bold yellow")


def _sources(block: Sources) -> Iterator[Text]:
    """A link is never broken, so that it can be followed."""
    for one in block["sources"]:
        yield _text(f"{one['name']}, {one['edition']}", "dim")
        if one["url"]:
            yield Text(printable(one["url"]), "dim", overflow="ignore")
    yield _text(" ".join(block["remarks"]), "dim")
