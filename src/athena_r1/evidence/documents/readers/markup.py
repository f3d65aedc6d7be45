"""Markdown, and the HTML into which it and Word files are converted."""

import html
import re
from collections.abc import Iterator, Sequence

from bs4 import BeautifulSoup, Comment, Tag
from markdown_it import MarkdownIt
from markdown_it.token import Token

from athena_r1.evidence.documents.readers.content import BULLET, Content, Element
from athena_r1.evidence.passages.markup import render

_FRONT_MATTER = re.compile(
    r"\s*---[ \t]*\n((?:[\w-]+:.*\n)(?:(?:[\w-]+:.*|[ #-].*)?\n){0,40}?)---[ \t]*\n"
)
_TITLE = re.compile(r"(?mi)^title: *[\"']?(.+?)[\"']? *$")
_KNOWN_TAG = re.compile(r"(?i)<!--|</?(?:br|su[bp]|[bius]|del|em|strong|span|mark) ?/?>|<span \w+=")
_BLOCKS = ("p", "ul", "ol", "table", "div", "blockquote", "pre", *(f"h{n}" for n in range(1, 7)))
_BELOW_EVERY_HEADING = 7
_LONGEST_HEADING = 120
_BREAK = "\ue000"  # stands for a line break while white space is evened out


def read_markdown(text: str) -> Content:
    front = _FRONT_MATTER.match(text)
    parser = MarkdownIt("commonmark", {"breaks": True}).enable(["table", "strikethrough"])
    parser.add_render_rule("html_inline", _tag_or_text)
    body = text[front.end() :] if front else text
    content = read_html(parser.render(body))
    if front:
        content.margins = front[1].replace("_", " ")
        if title := _TITLE.search(front[1]):
            content.elements.insert(0, Element("heading", title[1]))
    return content


def _tag_or_text(_: object, tokens: Sequence[Token], at: int, *__: object) -> str:
    """ "<LLN or >" has the form of a tag."""
    written = tokens[at].content
    return written if _KNOWN_TAG.match(written) else html.escape(written)


def read_html(markup: str) -> Content:
    soup = BeautifulSoup(f"<body>{markup}</body>", "lxml")
    unread = ["has pictures, which were not read"] * any(img.get("src") for img in soup("img"))
    # What is struck out has been withdrawn.
    for gone in [*soup(["s", "del", "script", "style", "img"]), *soup(string=_is_comment)]:
        gone.extract()
    for underlined in soup("u"):
        if sign := {">": "≥", "<": "≤"}.get(underlined.get_text().strip()):
            underlined.replace_with(sign)
    for bold in soup(["b", "strong"]):
        bold["class"] = "bold"
    for tag in soup(["a", "em", "i", "u", "span", "code", "mark"]):
        tag.unwrap()  # or a change of type within "2.5" would part its digits
    elements = list(_elements(soup.body, 0)) if soup.body else []
    return Content([one for one in elements if one.text], unread=unread)


def _is_comment(text: object) -> bool:
    return isinstance(text, Comment)


def _elements(parent: Tag, depth: int) -> Iterator[Element]:
    loose: list[str] = []
    for child in [*parent.children, None]:
        if child is not None and not (isinstance(child, Tag) and child.name in _BLOCKS):
            loose.append(child.decode() if isinstance(child, Tag) else html.escape(str(child)))
            continue
        if text := _text("".join(loose)):
            yield Element("text", text, depth)
        loose = []
        if isinstance(child, Tag):
            yield from _block(child, depth)


def _block(tag: Tag, depth: int) -> Iterator[Element]:
    if tag.name in ("ul", "ol"):
        for item in tag("li", recursive=False):
            for at, one in enumerate(_elements(item, depth + 1)):
                is_first = not at and one.kind in ("text", "emphasis")
                yield Element("text", BULLET + one.text, depth + 1) if is_first else one
    elif tag.name == "table":
        yield from _table(tag, depth)
    elif tag.name in ("div", "blockquote"):
        yield from _elements(tag, depth)
    elif tag.name == "pre":
        yield from (Element("text", _text(html.escape(x)), depth) for x in tag.text.splitlines())
    elif tag.name != "p":
        yield Element("heading", " ".join(_text(tag.decode_contents()).split()), int(tag.name[1]))
    else:
        text = _text(tag.decode_contents())
        bold = "".join(one.get_text() for one in tag(class_="bold"))
        if len(text) <= _LONGEST_HEADING and "".join(bold.split()) == "".join(tag.text.split()):
            yield Element("emphasis", " ".join(text.split()), _BELOW_EVERY_HEADING)
        else:
            yield Element("text", text, depth)


def _table(table: Tag, depth: int) -> Iterator[Element]:
    """One of a single column, or with tables in it, only lays out the page."""
    rows = [row(["td", "th"], recursive=False) for row in table("tr")]
    if table.find("table") or all(len(cells) < 2 for cells in rows):
        for cell in table(["td", "th"]):
            if cell.find_parent("table") is table:
                yield from _elements(cell, depth)
        return
    for cell in (cell for cells in rows for cell in cells):
        lines = [x for one in _elements(cell, 0) for x in one.text.split("\n")]
        bold = "".join(one.get_text() for one in cell(class_="bold"))
        if bold and "".join(bold.split()) == "".join(cell.text.split()):
            cell.name = "th"
        cell.string = in_one_line(lines)
    yield Element("table", table.decode())


def in_one_line(paragraphs: Sequence[str]) -> str:
    """A cell's paragraphs, which must not run into each other."""
    ended = (p if p.endswith((".", ",", ";", ":")) else f"{p};" for p in paragraphs[:-1])
    return " ".join([*ended, *paragraphs[-1:]])


def _text(markup: str) -> str:
    markup = re.sub(r"</?(?:b|strong)\b[^<>]*>|</sub>", "", re.sub(r"<br ?/?>", _BREAK, markup))
    return "\n".join(filter(None, (line.strip() for line in render(markup).split(_BREAK))))
