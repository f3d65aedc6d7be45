"""The data files, and the one spelling in which questions, labels and vocabulary are compared."""

import csv
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path
from typing import Generic, TypeVar

T = TypeVar("T")

# Letters and digits part, so that "CYP2C19", "CYP 2C19" and "2C19" share their words.
_WORD = re.compile(r"([A-Z]{2,}I(?=s\b)|[^\W\d_]+|\d+)(?:['’][sS]\b|(?<=I)s\b)?")  # "SSRIs"
_LIGATURE = re.compile(r"[ao]e(?!s?\b)(?<!\bae(?=ds?\b))")  # "haemo", "oedema"; not "does", "AED"
_SHORTHAND = 8  # letters; so few capitals, as in "HIT 2018", are abbreviations and no shout
_PLURAL = re.compile(r"s(?<=[a-z]{2}[^siu ]s)\b")
_HANDLING = r"(?:crush|split|cut|chew|swallow|halv|dissolv|open|br[eo]ak?)\w*"
_HANDLED = re.compile(rf"(?i)\b{_HANDLING} $")
_LITERAL_AFTER = re.compile(
    rf"(?i) (?:of|burden|count|size|box|bottle|form|(?:be|is|was) {_HANDLING})\b"
)


def rows(name: str) -> list[list[str]]:
    """The rows of a data file, whose cells are parted by "|"."""
    lines = (Path(__file__).parent / "data" / f"{name}.psv").read_text("utf-8").splitlines()
    kept = (line for line in lines if line and not line.startswith("#"))
    return list(csv.reader(kept, delimiter="|", quoting=csv.QUOTE_NONE))


def items(cell: str) -> tuple[str, ...]:
    return tuple(cell.split("; ")) if cell else ()


@cache
def cues() -> Mapping[str, tuple[str, ...]]:
    """The named word lists of cues.psv."""
    return {name: items(cell) for name, cell in rows("cues")}


def any_of(phrases: Iterable[str]) -> str:
    """A pattern for any of these phrases as whole words, the longest first."""
    ordered = sorted(phrases, key=len, reverse=True)
    return r"(?<!\w)(?:" + "|".join(map(re.escape, ordered)) + r")(?!\w)"


def fold(text: str) -> str:
    """Lower-case singular words in American spelling, parted by single spaces."""
    words = " ".join(_WORD.findall(text)).lower()
    return _PLURAL.sub("", _LIGATURE.sub("e", words).replace("sulph", "sulf"))


_fold_word = lru_cache(maxsize=16_384)(fold)


@dataclass(frozen=True)
class Word:
    folded: str
    start: int
    end: int


def words_of(text: str) -> list[Word]:
    return [
        Word(_fold_word(match[1]), match.start(), match.end()) for match in _WORD.finditer(text)
    ]


def _is_idiom(text: str, span: Sequence[Word], phrase: str) -> bool:
    """ "The runs" is not "the run" or "the runs of VT", nor "the pill" one that is crushed."""
    start, end = span[0].start, span[-1].end
    is_literal = _LITERAL_AFTER.match(text, end) or _HANDLED.search(
        text[max(0, start - 15) : start]
    )
    return text[start:end].lower().split() == phrase.split() and not is_literal


class PhraseBook(Generic[T]):
    """Finds known phrases among words, preferring the longest.

    A phrase listed with capitals ("ALL", "HE") matches only as listed.
    """

    def __init__(self, entries: Iterable[tuple[str, T]]) -> None:
        self._entries: dict[str, list[tuple[str, T]]] = {}
        self._longest: dict[str, int] = {}
        for phrase, meaning in entries:
            key = fold(phrase)
            self._entries.setdefault(key, []).append((phrase, meaning))
            first = key.partition(" ")[0]
            self._longest[first] = max(self._longest.get(first, 0), key.count(" ") + 1)

    def meanings(self, phrase: str) -> list[T]:
        return [meaning for _, meaning in self._entries.get(fold(phrase), ())]

    def find(self, text: str, words: Sequence[Word]) -> Iterator[tuple[int, int, T]]:
        """The start, end and each meaning of every phrase, in order and without overlaps."""
        is_shorthand = len(words) > 1 and sum(map(str.isalpha, text)) <= _SHORTHAND
        shouted = text.isupper() and not is_shorthand
        index = 0
        while index < len(words):
            size, meanings = self._longest_at(text, words, index, shouted)
            for meaning in meanings:
                yield words[index].start, words[index + size - 1].end, meaning
            index += size

    def _longest_at(
        self, text: str, words: Sequence[Word], index: int, shouted: bool
    ) -> tuple[int, list[T]]:
        longest = min(self._longest.get(words[index].folded, 0), len(words) - index)
        for size in range(longest, 0, -1):
            span = words[index : index + size]
            typed = text[span[0].start : span[-1].end]
            if re.search(r"[,;?!\n]|\w{3}\. ", typed):
                continue
            meanings = [
                meaning
                for phrase, meaning in self._entries.get(" ".join(w.folded for w in span), ())
                if (phrase.islower() or (not shouted and typed.removesuffix("s") == phrase))
                and (not phrase.startswith("the ") or _is_idiom(text, span, phrase))
            ]
            if meanings:
                return size, meanings
        return 1, []
