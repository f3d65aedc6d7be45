"""What every format is read into."""

from dataclasses import dataclass, field
from typing import Literal

BULLET = "• "


@dataclass
class Element:
    # An "emphasis" is set like a heading, and may be a statement: "Do not crush".
    kind: Literal["heading", "emphasis", "text", "table"]
    text: str  # with the line breaks that it had; of a table, its HTML
    level: float = 0  # a heading's rank or a text's indent; the larger stands under the smaller
    page: int | None = None


@dataclass
class Content:
    elements: list[Element]
    margins: str = ""  # running headers and footers, where the date often stands
    unread: list[str] = field(default_factory=list)  # each follows the file's name
