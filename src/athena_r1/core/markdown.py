"""Blocks as Markdown, which is all that most clients read."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence

from athena_r1.core.blocks import (
    Block,
    Calculation,
    Comparison,
    FindingBlock,
    Notice,
    Passages,
    Sources,
    Statement,
    Table,
    Understood,
    Written,
    opening_of,
)

FAILED_TEXT = "The model's text, which failed the check"
UNDERSTOOD = "What was understood"
NEARBY = "nearby, not on what was asked"

_LINE_BREAK = "  \n"  # without the spaces, Markdown would run two lines into one
# What opens a block ("> 4.8"), a tag or a link, and what could open or close an emphasis.
_MARKUP = re.compile(
    r"^[>#]|^[*+-](?= )|^[=-](?=[=-]*$)|^\[(?=[^\]]*\]:)|^[`~](?=[`~]{2})"
    r"|\\(?=[^\w\s])|<(?=[A-Za-z/!?])|(?<=\])\(|&(?=#?\w+;)"
    r"|(?P<closing>(?<=\w)\*|(?<=\S)\*(?!\w)|(?<=\S)_(?!\w)|[~$`])",
    re.MULTILINE,
)
_LOOK_ALIKES = str.maketrans("=[>#*+-\\<(&_~$`", "﹦［﹥﹟∗﹢–∖﹤﹙﹠ˍ∼﹩'")


def as_markdown(blocks: Iterable[Block], guard: Callable[[str], str] = str) -> str:
    """`guard` is applied to the Markdown that others wrote."""
    text, before = "", None
    for block in blocks:
        is_next_item = block["kind"] == before == "finding"
        if rendered := _rendered(block):
            text += "\n" if is_next_item else "\n\n"
            text += guard(rendered) if block["kind"] == "written" else rendered
        before = block["kind"]
    return text.strip()


def bottom_line_of(blocks: Iterable[Block]) -> str:
    """The words with which their Markdown opens."""
    return "\n\n".join(inert(block["text"]) for block in opening_of(blocks))


def escaped(paragraph: str) -> str:
    """Escape only what Markdown would swallow, so that the rest stays as the label has it."""
    return _MARKUP.sub(lambda sign: "\\" * _acts(sign) + sign[0], paragraph)


def inert(line: str) -> str:
    """With look-alikes for what Markdown would swallow: the same as plain text and as Markdown."""
    return _MARKUP.sub(lambda s: s[0].translate(_LOOK_ALIKES) if _acts(s) else s[0], line)


def _acts(sign: re.Match[str]) -> bool:
    if sign["closing"] is None:
        return bool(sign[0])
    return sign.string.find(sign[0], 0, sign.start()) >= 0


def with_marks(parts: Iterable[Statement]) -> str:
    return "".join(one["text"] + (f" [{one['mark']}]" if one["mark"] else "") for one in parts)


def source_of(block: Passages) -> str:
    """ "Clozapine, Warnings (S1)"."""
    asides = "; ".join(filter(None, [block["caption"], NEARBY * block.get("nearby", False)]))
    where = ", ".join(filter(None, [block["drug"], block["place"]]))
    return f"{where} ({asides})" if asides else where


def notice_words(block: Notice) -> str:
    return " ".join(filter(None, [block["title"] and f"{block['title']}.", block["text"]]))


def working_of(block: Calculation) -> str:
    inputs = "; ".join(f"{one['name']} {one['value']}, {one['origin']}" for one in block["inputs"])
    return ". ".join(filter(None, [block["source"], inputs]))


def facts_of(block: Understood) -> Iterator[str]:
    for group in block["groups"]:
        yield ": ".join(filter(None, [group["title"], "; ".join(group["entries"])]))


def rows_of(block: Comparison) -> list[list[str]]:
    return [[row["heading"], *row["cells"]] for row in block["rows"]]


def _rendered(block: Block) -> str:  # noqa: C901 (a case for each kind)
    match block["kind"]:
        case "emergency":
            return inert(block["text"])
        case "bottom_line":
            source = [f"({_line(block['source'])})"] if block["source"] else []
            return _LINE_BREAK.join([inert(block["text"]), *source])
        case "notice":
            return _titled(block["title"] and f"{block['title']}.", block["text"])
        case "finding":
            return _finding(block)
        case "quotation" | "table":
            return _passages(block)
        case "calculation":
            worked = " = ".join(filter(None, [block["formula"], block["result"]]))
            working = working_of(block)
            return _titled(f"{block['name']}:", worked + f" ({working})" * bool(working))
        case "comparison":
            grid = markdown_table(["", *block["columns"]], rows_of(block), [])
            return "\n\n".join(filter(None, [_titled(block["title"], ""), grid]))
        case "written":
            return _written(block)
        case "listing":
            return _listed(_titled(block["title"], ""), map(_line, block["lines"]))
        case "understood":
            return _understood(block)
        case "gaps":
            lines = (_titled(f"{line['title']}:", line["text"]) for line in block["lines"])
            return _LINE_BREAK.join(lines)
        case "sources":
            return _sources(block)


def _line(text: str) -> str:
    return escaped(" ".join(text.split()))


def _titled(title: str, text: str) -> str:
    return " ".join(filter(None, [title and f"**{_line(title)}**", _line(text)]))


def _listed(heading: str, items: Iterable[str]) -> str:
    return "\n".join(filter(None, [heading, *(f"- {item}" for item in items)]))


def _finding(block: FindingBlock) -> str:
    quotations = "\n\n".join(map(_passages, block["quotations"]))
    below = "\n".join(f"  {line}" if line else "" for line in quotations.split("\n"))
    lead = f"- {_titled(block['title'] + ':', block['text'])}"
    return f"{lead}{_LINE_BREAK}{below}" if quotations else lead


def _passages(block: Passages) -> str:
    source = _line(source_of(block))
    lines = _table(block) if block["kind"] == "table" else _prose(block["lines"])
    quoted = "\n".join(f"> {line}" if line else ">" for line in lines.split("\n"))
    return f"{source}:\n{quoted}" if source else quoted


def _prose(lines: Sequence[str]) -> str:
    return _LINE_BREAK.join(escaped("\n".join(lines)).split("\n"))


def _table(table: Table) -> str:
    grid = markdown_table(table["header"], table["rows"], table["marked"])
    return "\n\n".join(filter(None, [_prose(table["titles"]), grid, _prose(table["notes"])]))


def markdown_table(
    header: Sequence[str], rows: Sequence[Sequence[str]], marked: list[list[int]]
) -> str:
    width = max(map(len, [header, *rows]))

    def cells(texts: Sequence[str], row: int) -> Iterator[str]:
        for column, text in enumerate([*texts, *[""] * (width - len(texts))]):
            safe = _line(text).replace("|", "\\|")
            yield f"**{safe}**" if [row, column] in marked and safe else safe

    lines = [
        f"| {' | '.join(cells(texts, row))} |" for row, texts in enumerate([header, *rows], -1)
    ]
    return "\n".join([lines[0], "|-" * width + "|", *lines[1:]])


def _written(block: Written) -> str:
    text = with_marks(block["parts"]).strip()
    return f"**{FAILED_TEXT}**\n\n{text}" if block["failed"] else text


def _understood(block: Understood) -> str:
    items = [*map(_line, facts_of(block)), *(_titled("Flag:", flag) for flag in block["flags"])]
    if block["unread"]:
        items.append(_titled("Not read:", f"{'; '.join(block['unread'])}."))
    return _listed(f"**{UNDERSTOOD}**", items)


def _sources(block: Sources) -> str:
    lines = [
        _line(", ".join(filter(None, [one["name"], one["edition"]])))
        + (f": {one['url']}" if one["url"] else "")
        for one in block["sources"]
    ]
    remarks = _line(" ".join(block["remarks"]))
    return "\n\n".join(filter(None, [_listed("**Sources**" * bool(lines), lines), remarks]))
