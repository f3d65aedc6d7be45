"""The coverage grid in the words and the order of the page (`web/page/terms.js`)."""

from collections.abc import Sequence
from typing import Literal

from athena_r1.core.records import Cell

# Weightiest first.
WORDS = {
    "contraindicated": "Contraindicated",
    "above_maximum": "Above the maximum",
    "avoid": "Avoid",
    "may_be_contraindicated": "May be contraindicated",
    "may_need_avoiding": "May need avoiding",
    "may_apply": "May apply",
    "adjust": "Adjust",
    "monitor": "Monitor",
    "addressed": "Mentioned",
    "no_change": "No change",
    "unavailable": "Source unavailable",
    "not_found": "Not found",
    "not_checked": "Not checked",
    "missing_patient_fact": "Not given",
    "silent": "Source silent",
}
_POSSIBLE = {"contraindicated": "may_be_contraindicated", "avoid": "may_need_avoiding"}


def kind_of(cell: Cell) -> str:
    if cell.get("above_maximum"):
        return "above_maximum"
    if ban := cell.get("possible_ban"):
        return _POSSIBLE[ban]
    if cell["state"] == "addressed":
        return cell["action"] or "addressed"
    return "may_apply" if cell["evidence"] else cell["state"]


def by_weight(cells: Sequence[Cell]) -> list[Cell]:
    order = list(WORDS)
    return sorted(cells, key=lambda cell: order.index(kind_of(cell)))


def weightiest_first(cells: Sequence[Cell], field: Literal["drug", "factor"]) -> list[str]:
    return list(dict.fromkeys(cell[field] for cell in by_weight(cells)))
