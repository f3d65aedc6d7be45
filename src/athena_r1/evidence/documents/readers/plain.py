"""Plain text, laid out as a page of type of one width."""

import re
from collections.abc import Iterator

from athena_r1.evidence.documents.readers.content import Content
from athena_r1.evidence.documents.readers.layout import Line, elements_of
from athena_r1.evidence.documents.readers.markup import read_markdown
from athena_r1.evidence.text.sentences import is_title

_RULE = re.compile(r"[\s=_+|:-]*[=_-]{3}[\s=_+|:-]*")
# Two spaces part cells, except after a sentence or a list's marker.
_CELL = re.compile(r"\S+(?:(?: |(?<=[.:•*)-])  )\S+)*")
_NUMBER = re.compile(r"\d+(?:\.\d+)*\.?\s+")
_LONGEST_HEADING = 70
_SIZE = 2  # of type whose letters are 1 wide
_COLUMN = 1000  # between cells that a sign parts, whatever their length


def read_plain(text: str) -> Content:
    if re.search(r"(?m)^##? \w.*\n(?s:.*)^#{1,3} \w", text):
        return read_markdown(text)
    return Content(elements_of(list(_lines(text.replace("\xa0", " ").splitlines()))))


def _lines(texts: list[str]) -> Iterator[Line]:
    top = 0
    for before, text, after in zip(["", *texts], texts, [*texts[1:], ""], strict=False):
        if _RULE.fullmatch(text):
            continue
        top += _SIZE
        cells = _cells(text.rstrip())
        is_underlined = bool(_RULE.fullmatch(after))
        stands_apart = not before.strip() or bool(_RULE.fullmatch(before))
        rank = _rank(text.strip(), is_underlined) if len(cells) == 1 and stands_apart else 0
        for left, words in cells:
            size = _SIZE * (1 + 0.15 * max(0, rank - 1))
            yield Line(words, left, left + len(words), top, top + _SIZE, size, is_bold=bool(rank))


def _cells(text: str) -> list[tuple[int, str]]:
    """Each with its left edge."""
    inner = text.strip()
    is_an_item = re.match(r"\S{1,4}(?<!\w)\t[^\t]*$", inner)
    if (sign := "|" if " | " in inner else "\t") in inner and not is_an_item:
        cells = (inner.removeprefix("|") if sign == "|" else text).split(sign)
        return [(at * _COLUMN, cell.strip()) for at, cell in enumerate(cells) if cell.strip()]
    return [(found.start(), found[0]) for found in _CELL.finditer(text.expandtabs(2))]


def _rank(text: str, is_underlined: bool) -> int:
    """0 unless it looks like a heading; the higher, the more it stands out."""
    if len(text) > _LONGEST_HEADING or text.endswith((".", ",", ";")) or ": " in text:
        return 0
    if is_underlined or text.isupper():
        return 2
    words = _NUMBER.sub("", text, count=1)
    is_short = len(words.split()) <= 4 and words[:1].isupper() and not words.endswith(":")
    return int(is_short or (is_title(words) and not words.endswith(":")))
