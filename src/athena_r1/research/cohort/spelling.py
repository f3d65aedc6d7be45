"""The one spelling in which a term, a vocabulary and a label are compared."""

from functools import cache

from athena_r1.core.package_data import toml_reader
from athena_r1.evidence.vocabulary.words import fold

_read = toml_reader(__package__)


def listed(name: str) -> list[str]:
    return list(_read("wording")[name])


def words(text: str) -> tuple[str, ...]:
    return tuple(_synonyms().get(word, (word,))[0] for word in fold(text).split())


def distinctive_words(text: str) -> set[str]:
    return set(words(text)) - _slight() or set(words(text))


def alternatives(word: str) -> tuple[str, ...]:
    return _synonyms().get(word, (word,))


@cache
def _synonyms() -> dict[str, tuple[str, ...]]:
    groups = [tuple(map(fold, group)) for group in _read("wording")["same"]]
    return {word: group for group in groups for word in group}


@cache
def _slight() -> frozenset[str]:
    return frozenset(map(fold, listed("slight")))
