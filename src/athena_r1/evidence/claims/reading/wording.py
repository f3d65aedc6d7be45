"""The data files, and the stems by which words are compared."""

import re
from collections.abc import Mapping
from functools import cache, lru_cache

import Stemmer

from athena_r1.core.package_data import toml_reader
from athena_r1.evidence.passages import tidy
from athena_r1.evidence.vocabulary.words import fold

data = toml_reader("athena_r1.evidence.claims")

WORD = re.compile(r"[^\W_]+")
FILLER = "filler"


@cache
def pattern(name: str) -> re.Pattern[str]:
    return re.compile(data("wording")["patterns"][name], re.IGNORECASE)


@lru_cache(maxsize=1024)
def respell(text: str) -> str:
    """The text without pointers to other sections, and with one spelling of common variants."""
    text = tidy(text)
    for variant, spelling in data("respellings").items():
        text = re.sub(variant, spelling, text)
    return " ".join(text.split())


@lru_cache(maxsize=50_000)
def stem(word: str) -> str:
    if word.lower() in data("wording")["lists"]["unstemmed"].split(", "):
        return word.lower()
    # A stemmer may not be shared between threads.
    return str(Stemmer.Stemmer("english", 0).stemWord(fold(word).replace(" ", "")))


def stems(text: str) -> tuple[str, ...]:
    return tuple(map(stem, WORD.findall(text)))


@cache
def listed(name: str) -> frozenset[str]:
    return frozenset(stems(data("wording")["lists"][name]))


@cache
def phrases() -> Mapping[tuple[str, ...], tuple[str, str]]:
    """The family and value of each listed phrase. A synonym's family is "word"."""
    wording = data("wording")
    groups = [
        (FILLER, "", wording["filler"]),
        *(("word", stem(name), same) for name, same in wording["synonyms"].items()),
        *(
            (family, value, same)
            for family, values in wording["families"].items()
            for value, same in values.items()
        ),
    ]
    return {
        stems(phrase): (family, value)
        for family, value, same in groups
        for phrase in same.split(",")
    }
