"""A text as plain words, to tell by code whether one text says what another does."""

import re

from athena_r1.evidence.ranking.wording import stems_of

_WORD = re.compile(r"\d+(?:\.\d+)?|[^\W\d_]+")
_JOINING = frozenset(
    _WORD.findall(
        "a an and are as at be by for in is it its of on or s that the this to was were with"
    )
)
_CLAIMS = "recommended maximum minimum highest lowest starting initial usual safe total"


def words(text: str) -> list[str]:
    return _WORD.findall(text.casefold())


def spaced(text: str) -> str:
    """So that `in` finds whole words only."""
    return f" {' '.join(words(text))} "


def terms(text: str) -> set[str]:
    """Its numbers, and the stems of the words that do more than join others."""
    return set(stems_of(word for word in words(text) if word not in _JOINING))


def adds_a_claim(text: str, source: str) -> bool:
    """Whether it makes an amount into advice or a limit, where its source does not."""
    return bool((terms(_CLAIMS) & terms(text)) - terms(source))
