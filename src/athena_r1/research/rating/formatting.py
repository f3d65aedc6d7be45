"""The Markdown that raters see: headings, lists and tables, drawn alike whoever wrote them."""

import re
from itertools import groupby

from markdown_it import MarkdownIt
from markupsafe import Markup

_MOST_COLUMNS = 40  # a wider table stays text, since every row is padded to the widest
_BAR = re.compile(r"(?<!\\)\|")
_RULE = re.compile(r"\s*:?-+:?\s*")  # one cell of the line under a table's header
_ITEM = re.compile(r"(?:-|\d{1,9}[.)]) ")


def regular(text: str) -> str:
    """So written that Markdown drops no cell, and takes no sentence into a table or a list."""
    runs = groupby(text.split("\n"), lambda line: bool(_BAR.search(line)))
    lines = [line for barred, run in runs for line in (_table([*run]) if barred else run)]
    spaced, in_list = [], False
    for line in lines:
        is_item = bool(_ITEM.match(line.lstrip()))
        if line[:1].strip() and is_item != in_list:
            spaced.append("")
        in_list = is_item or (in_list and line.startswith(" "))
        spaced.append(line)
    return re.sub(r"\n{3,}", "\n\n", "\n".join(spaced)).strip()


def as_html(text: str) -> Markup:
    """No tag, link or emphasis: an asterisk may be an allele's."""
    parser = MarkdownIt("zero", {"breaks": True, "maxNesting": 100})
    parser.enable(["escape", "heading", "list", "newline", "table"])
    tokens = parser.parse(text)
    for token in tokens:
        if token.type == "list_item_open" and token.info:
            token.attrSet("value", token.info)  # the writer's number, which the text may refer to
    html = parser.renderer.render(tokens, parser.options, {})
    # A wide table scrolls by itself.
    html = html.replace("<table>", '<div class="table"><table>')
    return Markup(html.replace("</table>", "</table></div>"))


def _table(lines: list[str]) -> list[str]:
    rows = [_cells(line) for line in lines]
    is_rule = [all(map(_RULE.fullmatch, row)) for row in rows]
    if any(is_rule[1:]):
        start = is_rule.index(True, 1) - 1
    elif len(lines) > 1 and all(line.lstrip().startswith("|") for line in lines):
        start = 0
    else:
        return lines
    # A later line of dashes is a row that says "none".
    header, *body = (
        row for n, row in enumerate(rows[start:], start) if n != start + 1 or not is_rule[n]
    )
    width = max(map(len, [header, *body]))
    if width > _MOST_COLUMNS:
        return [_BAR.sub(r"\\|", line) for line in lines]
    header += [""] * (width - len(header))
    drawn = [f"| {' | '.join(row)} |" for row in (header, ["-"] * width, *body)]
    return [*lines[:start], "", *drawn, ""]


def _cells(line: str) -> list[str]:
    cells = [cell.strip() for cell in _BAR.split(line.strip())]
    return cells[not cells[0] : None if cells[-1] else -1] or [""]
