"""A quotable piece of a document."""

from dataclasses import dataclass, field

from athena_r1.evidence.passages.passage import LEVELS
from athena_r1.evidence.passages.tables import CELLS, ROWS
from athena_r1.evidence.provisions.statements import in_full
from athena_r1.evidence.text import quantities_in


@dataclass
class Piece:
    """A paragraph, a list's item or a table's row, with all that it depends on."""

    headings: list[str]
    page: int | None
    lead: list[str] = field(default_factory=list)  # a list's opening, or a table's titles
    lines: list[str] = field(default_factory=list)
    header: list[str] = field(default_factory=list)
    cells: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # the footnotes that it refers to
    subjects: list[str] = field(default_factory=list)  # the drugs whose line or row it is
    under: list[str] = field(default_factory=list)  # those of the nearest heading that has any
    named: list[str] = field(default_factory=list)  # all that its own words name
    classes: list[str] = field(default_factory=list)  # that it opens with or stands under
    named_classes: list[str] = field(default_factory=list)

    @property
    def place(self) -> str:
        page = f"page {self.page}" if self.page else ""
        return ", ".join(filter(None, [LEVELS.join(self.headings), page]))

    @property
    def text(self) -> str:
        rows = ROWS.join(CELLS.join(row) for row in (self.header, self.cells) if row)
        return "\n".join(filter(None, [*self.lead, *self.lines, rows, *self.notes]))

    @property
    def titled_cells(self) -> list[tuple[str, str]]:
        return list(zip(self.header or [""] * len(self.cells), self.cells, strict=True))

    @property
    def body(self) -> str:
        """Its own words, in which "30 to 59" under "CrCl" is "CrCl 30 to 59"."""
        return "\n".join(
            [*self.lines, *(in_full(cell, title) for title, cell in self.titled_cells)]
        )


def has_a_dose(text: str) -> bool:
    return any(one.kind == "dose" for one in quantities_in(text))
