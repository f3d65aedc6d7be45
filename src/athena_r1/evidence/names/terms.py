"""Recognise one drug's name at a place in a text, by the store's names and the lexicon's."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from athena_r1.evidence.names.clipped import nicknames
from athena_r1.evidence.names.index import KeyKind, NameIndex
from athena_r1.evidence.names.ingredients import Ingredient, is_suffix
from athena_r1.evidence.names.lexicon import Lexicon
from athena_r1.evidence.names.traits import separate_traits
from athena_r1.evidence.names.unii import Entry
from athena_r1.evidence.names.vocabulary import (
    brand_presentations,
    corrected_ingredients,
    table,
    word_list,
)
from athena_r1.evidence.names.words import LONGEST_NAME, Word, listed_at, phrases_at
from athena_r1.evidence.vocabulary.concepts import vocabulary

_SHORTEST_MISSPELLING = 5
_SHORTEST_CLIPPING = 4
_MOST_OFFERED = 5


@dataclass(frozen=True)
class Term:
    key: str  # the words as found, without salts
    start: int  # in words
    end: int
    bases: tuple[str, ...] = ()  # US names; empty for a brand of unknown content
    salts: frozenset[str] = frozenset()
    is_brand: bool = False
    stored: bool = False  # the store knows it by this key
    entry: Entry | None = None
    is_nickname: bool = False


@dataclass(frozen=True)
class Recogniser:
    lexicon: Lexicon
    index: NameIndex | None = None

    def term_at(self, words: Sequence[Word], at: int) -> Term | None:
        """The longest name that begins at a word, with the salts that follow it."""
        phrases = phrases_at(words, at, LONGEST_NAME)
        entries, kinds = self.lexicon.entries(phrases), self.kinds(phrases)
        for length, key in reversed(list(enumerate(phrases, 1))):
            stored = kinds.get(key, set())
            term = self._read(Term(key, at, at + length, entry=entries.get(key)), stored)
            is_listed = stored or key in table("shorthand")
            if term and (is_listed or _is_plain_name(words[at : at + length])):
                return _with_salts(term, words)
        return None

    def kinds(self, keys: Sequence[str]) -> dict[str, set[KeyKind]]:
        return self.index.kinds(keys) if self.index else {}

    def _read(self, term: Term, stored: set[KeyKind]) -> Term | None:
        key, entry = term.key, term.entry
        if "recipe" in stored:
            return replace(term, bases=(key,), stored=True)
        if key in table("shorthand"):
            return replace(term, bases=table("shorthand")[key])
        if key in nicknames() and "brand" not in stored:
            drug = self._stored_spelling(nicknames()[key])
            salts = frozenset(table("nickname_salts").get(key, ()))
            return replace(term, bases=(drug,), salts=salts, entry=None, is_nickname=True)
        if "part" in stored and not (entry and entry.kind == "ingredient"):
            return replace(term, bases=(key,), stored=True)
        if entry and entry.kind == "ingredient":
            # Some label has nearly every generic name for its brand; the ingredient comes first.
            return replace(term, bases=(self._stored_base(key, entry),), stored=bool(stored))
        if "brand" in stored or entry or key in brand_presentations() or corrected_ingredients(key):
            bases = tuple(self._stored_spelling(drug.base) for drug in brand_ingredients(term))
            return replace(term, bases=bases, is_brand=True, stored="brand" in stored)
        if "stem" in stored or key in word_list("families"):
            return replace(term, bases=(key,), stored=bool(stored))
        return None

    def _stored_base(self, key: str, entry: Entry) -> str:
        base = self._stored_spelling(entry.ingredients[0].base)
        known = self.kinds([key, base])
        return key if "part" in known.get(key, ()) and base not in known else base

    def _stored_spelling(self, base: str) -> str:
        """An acid is filed under its salt's name, or the reverse: alendronic acid, alendronate."""
        if base.endswith("ic acid"):
            other = base.removesuffix("ic acid") + "ate"
        elif base.endswith("ate"):
            other = base.removesuffix("ate") + "ic acid"
        else:
            return base
        known = self.kinds([base, other])
        return other if base not in known and known.get(other, set()) - {"stem", "brand"} else base

    def completions(self, word: str) -> list[str]:
        """The ingredients whose names a word may be cut from: the well-known, then those sold."""
        if len(word) < _SHORTEST_CLIPPING:
            return []
        longer = [
            name
            for name in self.lexicon.neighbours(word)
            if name.startswith(word) and name.isalpha() and len(name) > len(word) + 1
        ]
        entries = self.lexicon.entries(longer)
        names = sorted(name for name in longer if entries[name].kind == "ingredient")
        stored = self.kinds(names)
        known = [name for name in names if name in stored or vocabulary().book.meanings(name)]
        sold = [
            name
            for name in names
            if entries[name].sold and entries[name].named and name not in known
            if [one.base for one in entries[name].ingredients] == [name]  # its US name
        ]
        return ([*known, *sold] or names)[:_MOST_OFFERED]

    def spellings(self, word: str, generous: bool = False) -> list[str]:
        """The real names nearest to a word that is not one."""
        if len(word) < _SHORTEST_MISSPELLING - generous:
            return []
        from rapidfuzz import process
        from rapidfuzz.distance import OSA

        slips = 1 + (len(word) >= 9) + (generous and len(word) >= 6)
        stored = self.index.neighbours(word) if self.index else []
        listed = (name for name in vocabulary().drug_names if name[0] == word[0])
        names = sorted({*self.lexicon.neighbours(word), *stored, *listed})
        near = process.extract(
            word, names, scorer=OSA.distance, score_cutoff=slips, limit=_MOST_OFFERED
        )
        return [name for name, distance, _ in near if distance == near[0][1]]


def _is_plain_name(name: Sequence[Word]) -> bool:
    """The lexicon has names that end in a release or a salt, which are better read apart."""
    if len(name) == 1:
        return True
    is_salted = name[-1].text in word_list("salts") and name[0].text not in word_list("heads")
    is_broken = any(set(word.gap) & set(",;\n") for word in name[1:])
    return not is_salted and not is_broken and len(separate_traits(name)[1]) == len(name)


def _with_salts(term: Term, words: Sequence[Word]) -> Term:
    salts, at = set(term.salts), term.end
    while at < len(words):
        word = words[at]
        if is_suffix(words, at):
            salts.add(f"-{word.text}")
        elif word.joint in ("", "-") and _is_salt(words, at) and term.key not in word_list("heads"):
            salts.add(word.text)
        elif word.text == "hydrogen" and listed_at(words, at + 1, word_list("salts")):
            pass  # a hydrogen sulfate is filed with the sulfates
        else:
            break
        at += 1
    return replace(term, end=at, salts=frozenset(salts))


def _is_salt(words: Sequence[Word], at: int) -> bool:
    """In "on lisinopril potassium 5.9" the metal is a test result."""
    is_measured = any(
        word.is_number or word.text in word_list("measures") for word in words[at + 1 : at + 2]
    )
    return words[at].text in word_list("salts") and not (
        is_measured and words[at].text in word_list("analytes")
    )


def brand_ingredients(term: Term) -> Sequence[Ingredient]:
    """What a brand contains, going by the lexicon and not by a label."""
    corrected = [Ingredient(base) for base in corrected_ingredients(term.key)]
    return corrected or (term.entry.ingredients if term.entry else ())
