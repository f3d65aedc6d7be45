"""Which patients, routes and subjects a piece is for."""

from collections.abc import Iterable

from athena_r1.evidence.documents.piece import Piece
from athena_r1.evidence.names.traits import routes_agree, traits_in
from athena_r1.evidence.provisions import Facts
from athena_r1.evidence.provisions.bands import bands_in, fits
from athena_r1.evidence.provisions.measures import InRange, measure_mentions
from athena_r1.evidence.provisions.statements import in_full
from athena_r1.evidence.question.keywords import Keyword, keywords_in

_LONGEST_LABEL = 40


def titles_of(piece: Piece) -> list[str]:
    """All that says what it is about, the nearest last."""
    label, colon, _ = "".join(piece.lines[:1]).partition(":")
    own = piece.cells[:1] or [label] * (bool(colon) and len(label) <= _LONGEST_LABEL)
    return [*piece.headings, *piece.lead, *own]


def uses_in(texts: Iterable[str]) -> list[Keyword]:
    """The diseases and procedures that they name."""
    found = (one for text in texts for one in keywords_in(text))
    return [one for one in found if one.kind in ("condition", "procedure")]


def is_for_others(piece: Piece, facts: Facts) -> bool:
    """A heading such as "Children" or "Renal impairment" leaves this patient out."""
    for heading in piece.headings:
        leaves = (leaf for one in measure_mentions(heading) for leaf in one.condition.leaves())
        answers = {leaf.holds(facts).answer for leaf in leaves if isinstance(leaf, InRange)}
        if answers == {"no"}:
            return True
    return False


def is_for_another_route(piece: Piece, routes: frozenset[str]) -> bool:
    titled = (traits_in(title).routes for title in reversed(titles_of(piece)))
    own = next(filter(None, titled), frozenset[str]())
    return bool(own and routes) and not (routes_agree(own, routes) or routes_agree(routes, own))


def bands_held(piece: Piece, facts: Facts) -> dict[str, bool]:
    """For each known factor that it has bands of, whether the patient may be in one."""
    texts = [*piece.headings[-1:], *piece.lead, *piece.body.split("\n"), *column_bands(piece)]
    return fits((band for text in texts for band in bands_in(text)), facts)


def holds_a_result(piece: Piece, facts: Facts) -> bool:
    """One of the patient's laboratory results is in a band of it."""
    bands = (band for line in piece.body.split("\n") for band in bands_in(line))
    return any(fits((band for band in bands if band.is_a_result), facts).values())


def column_bands(piece: Piece) -> list[str]:
    """The header, in which "CrCl (mL/min) / 30–50" is "CrCl 30–50 mL/min"."""
    return [in_full(title.rpartition(" / ")[2], title) for title in piece.header]


def columns_held(piece: Piece, facts: Facts) -> list[int]:
    """The cells whose own band, or whose column's, is surely the patient's."""
    cells = (in_full(cell, title) for title, cell in piece.titled_cells)
    texts = zip(cells, column_bands(piece) or [""] * len(piece.cells), strict=True)
    bands = ([*bands_in(cell), *bands_in(title)] for cell, title in texts)
    answers = (
        {band.holds(facts).answer for band in own if not _is_any_adult(band)} for own in bands
    )
    return [at for at, own in enumerate(answers) if "yes" in own and "no" not in own]


def _is_any_adult(band: InRange) -> bool:
    return band.measure == "age" and band.is_usual
