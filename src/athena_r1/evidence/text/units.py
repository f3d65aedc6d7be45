"""Units: their spellings, what they measure, and conversion.

The table is our own, since a general unit library takes "u" for the atomic mass unit and cancels
mg/kg to a pure number.
"""

import re
from collections.abc import Mapping
from functools import cache, lru_cache
from typing import NamedTuple

from athena_r1.evidence.text.wording import data, either, phrases

_PER = r"\s?/\s?|\sper\s"
# A clearance is compared alike with and without it.
_BODY_AREA = rf"(?:{_PER})1[.,]73(?:\s?m\s?\^?[2²]|\s?m\b)?"


class Unit(NamedTuple):
    name: str
    measures: str
    size: float


@cache
def _units() -> Mapping[str, Unit]:
    return {
        spelling.casefold(): Unit(name, name if measures == "other" else measures, size)
        for measures, units in data("units").items()
        for name, (size, spellings) in units.items()
        for spelling in (name, *phrases(spellings))
    }


def spellings(*measures: str) -> str:
    """A pattern, to be used without case, for a single unit of these kinds or of any."""
    chosen = (name for name, unit in _units().items() if not measures or unit.measures in measures)
    return rf"{either(chosen)}s?(?![^\W_])"


@cache
def unit_pattern() -> str:
    """A unit with its denominators. "Per day" is left out: it is read as a frequency."""
    rate = r"(?:minute|min|hour|hr|h)\b"
    below = rf"(?:{_PER})(?:{spellings('weight', 'm²', 'volume')}|{rate})"
    return rf"(?:{spellings()}(?:{below}){{0,3}}(?:{_BODY_AREA})?|{below})"


def _single(written: str) -> Unit | None:
    return _units().get(written) or _units().get(written.removesuffix("s"))


@lru_cache(maxsize=1024)
def unit_of(written: str) -> Unit:
    """ "Micrograms per kg" is named "mcg/kg" and measures "mass/weight". An unknown one is kept."""
    plain = re.sub(_BODY_AREA, "", " ".join(written.casefold().split()))
    if not plain:
        return Unit("", "", 1)
    parts = [plain] if _single(plain) else re.split(_PER, plain)
    first, *below = (_single(part or "cells") or Unit(part, part, 1) for part in parts)
    name, measures, size = first
    for unit in below:
        name, measures, size = (
            f"{name}/{unit.name}",
            f"{measures}/{unit.measures}",
            size / unit.size,
        )
    return Unit(name, measures, size)


def convert(value: float, unit: str, to: str) -> float | None:
    """None if the two units measure different things. Any spelling of either will do."""
    source, target = unit_of(unit), unit_of(to)
    if source.measures != target.measures:
        return None
    return float(f"{value * source.size / target.size:.12g}")
