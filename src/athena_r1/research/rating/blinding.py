"""An answer without what tells who wrote it. See data/blinding.toml."""

import re
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import PurePath
from typing import Self

from spellchecker import SpellChecker

from athena_r1.core.package_data import toml_reader
from athena_r1.research.rating.answers import System
from athena_r1.research.rating.formatting import regular

_RULES = toml_reader("athena_r1.research.rating")("blinding")
_NAMES = _RULES["names"]
_FOUND = "\N{OBJECT REPLACEMENT CHARACTER}"  # holds a name's place between two rules
_SHORTEST_NAME = 5  # a shorter one may be "B12" or "SSRI"

# In anyone's own prose, "> 50 kg" opens with "greater than".
_QUOTE_SIGN_BEFORE_WORDS = re.compile(r"^( {0,8})>(?: (?=[*\"“|]|[A-Z][a-z]* )|$)", re.MULTILINE)
_BRACKETED_NUMBERS = re.compile(r"\[\d{1,2}(?:, ?\d{1,2}){0,9}\]")
_CONTEXT = 25  # characters on each side of an example


class Blinder:
    def __init__(self, certain: Iterable[str] = (), ambiguous: Iterable[str] = ()) -> None:
        """The names of a study's own systems and models, beside those that are well known."""
        own = map(_spellings, sorted(certain, key=len, reverse=True))
        self._certain = re.compile(_any_of([*own, *_NAMES["certain"]]) + _NAMES["suffix"])
        doubtful = _any_of([*map(_spellings, ambiguous), *_NAMES["ambiguous"]]) + _NAMES["suffix"]
        self._of_itself = [f"(?i:{rule.replace('NAME', doubtful)})" for rule in _NAMES["of_itself"]]

    @classmethod
    def of(cls, systems: Sequence[System]) -> Self:
        """A system may be called "baseline" or "warfarin", and those words must stay."""
        names = {name for system in systems for name in _names_of(system)}
        questions = "\n".join(answer.question for answer in systems[0].answers.values())
        ordinary = {
            name
            for name in names
            if len(name) < _SHORTEST_NAME
            or name in _english()
            or name.upper() in _NAMES["ambiguous"]
            or re.search(_any_of([_spellings(name)]), questions)
        }
        return cls(names - ordinary, ordinary)

    def __call__(self, text: str, question: str) -> str:
        text = _QUOTE_SIGN_BEFORE_WORDS.sub(r"\1", text.replace(_FOUND, ""))
        text = _applied([*_RULES["marks"], *_RULES["tools"]], text)
        return regular(_applied(_RULES["style"], self._nameless(text, question)))

    def _nameless(self, text: str, question: str) -> str:
        """A name that the question uses may be the patient's."""
        text = self._certain.sub(lambda name: name[0] if name[0] in question else _FOUND, text)
        text = _applied([(rule, rf"\1{_FOUND}") for rule in self._of_itself], text)
        introductions = [
            (rule.replace("NAME", _FOUND), replacement)
            for rule, replacement in _NAMES["introductions"]
        ]
        return _applied(introductions, text).replace(_FOUND, "this assistant")


def doubtful_names(text: str) -> set[str]:
    """Those that were left in a blinded text, since they may be a trial's or an enzyme's."""
    return set(re.findall(_any_of(_NAMES["ambiguous"]), text))


def own_names_in(text: str, system: System) -> list[str]:
    """Each place, with the words around it, where a system's blinded text still has its name."""
    names = [name for name in _names_of(system) if len(name) > 1]  # "A" is in every text
    return _in_context(re.finditer(_any_of(map(_spellings, names)), text)) if names else []


def bracketed_numbers_in(text: str) -> list[str]:
    """Those that were left in a blinded text, since they may be data and no citation."""
    return _in_context(_BRACKETED_NUMBERS.finditer(text))


def _in_context(found: Iterable[re.Match[str]]) -> list[str]:
    spans = (m.string[max(m.start() - _CONTEXT, 0) : m.end() + _CONTEXT] for m in found)
    return [" ".join(span.split()) for span in spans]


def _names_of(system: System) -> set[str]:
    names = {system.name, *system.models, *(PurePath(model).name for model in system.models)}
    return {name for name in names if any(map(str.isalpha, name))}


@cache
def _english() -> SpellChecker:
    return SpellChecker()


def _applied(rules: Iterable[Sequence[str]], text: str) -> str:
    for pattern, replacement in rules:
        text = re.sub(pattern, replacement, text, flags=re.MULTILINE)
    return text


def _any_of(patterns: Iterable[str]) -> str:
    return rf"(?<!\w)(?:{'|'.join(patterns)})(?!\w)"


def _spellings(name: str) -> str:
    """In any case and with any separators: my_model-2 is also My Model 2."""
    parts = map(re.escape, re.findall(r"[^\W_]+", name))
    return f"(?i:{'[-_ ./:]?'.join(parts)})"
