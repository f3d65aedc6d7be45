"""The products of a label store, and which of them the cut-off holds out of training."""

import hashlib
import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, lru_cache

from athena_r1.core.errors import InputError
from athena_r1.core.package_data import toml_reader
from athena_r1.evidence.label import Label
from athena_r1.evidence.names.profile import profile_of
from athena_r1.evidence.names.standing import is_mainstream, standing_of
from athena_r1.evidence.names.words import key_of, phrases_at, split_words
from athena_r1.evidence.source import LabelSource
from athena_r1.evidence.store import LabelStore
from athena_r1.research.seeds import random_for

PAPER_CUTOFF = 2023
_ONE_IN = 5  # drugs held out of a store that has no recent ones
_LONGEST_NAME = 6  # words
_APPLICATION = re.compile(r"(NDA|BLA)(\d{6})")
_STATED = re.compile(r"(?i)initial U\.? ?S\.? approval ?:? ?(\d{4})")
_OPENING_FIELDS = ("spl_unclassified_section", "boxed_warning", "indications_and_usage")
# A new application for an old drug, or a biosimilar, already has reports from the market.
_MARKETED = re.compile(r"(?i)post-?(?:marketing experience|approval use)")
_YEARS_TO_REPORTS = 3

data = toml_reader("athena_r1.research.questions")


@dataclass(frozen=True, slots=True)
class Drug:
    set_id: str
    ingredients: tuple[str, ...]
    brands: frozenset[str]
    year: int  # of this product's approval, estimated; 0 for long ago or unknown


@dataclass(frozen=True)
class Split:
    """Drugs are held out by ingredient, so that every salt, brand and combination goes along."""

    drugs: dict[str, Drug]
    held_out: frozenset[str]
    cutoff: int | None  # None where they are drawn by lot

    def side(self, held_out: bool) -> list[Drug]:
        return [drug for drug in self.drugs.values() if self.holds(drug.ingredients) == held_out]

    def holds(self, ingredients: Iterable[str]) -> bool:
        return not self.held_out.isdisjoint(ingredients)

    def holds_label(self, label: Label) -> bool:
        return self.holds(profile_of(label).ingredients)

    def named_in(self, text: str) -> str | None:
        """The first held-out ingredient or brand that a text names."""
        words = split_words(text)
        phrases = (p for at in range(len(words)) for p in phrases_at(words, at, _LONGEST_NAME))
        return next((phrase for phrase in phrases if phrase in self._names), None)

    def twins(self, set_id: str) -> list[str]:
        """The other products with the same ingredients."""
        return [s for s in self._by_ingredients[self.drugs[set_id].ingredients] if s != set_id]

    @property
    def fingerprint(self) -> str:
        return hashlib.sha256(repr([*self.drugs, *sorted(self.held_out)]).encode()).hexdigest()[:16]

    @cached_property
    def _by_ingredients(self) -> dict[tuple[str, ...], list[str]]:
        groups: dict[tuple[str, ...], list[str]] = {}
        for drug in self.drugs.values():
            groups.setdefault(drug.ingredients, []).append(drug.set_id)
        return groups

    @cached_property
    def _names(self) -> set[str]:
        brands = {brand for drug in self.side(True) for brand in drug.brands}
        return brands | {key_of(split_words(name)) for name in self.held_out}


def split_drugs(source: LabelSource, cutoff: int | None = None) -> Split:
    """Hold out ingredients first approved after the year `cutoff`."""
    if not isinstance(source, LabelStore):
        raise InputError(
            "Questions are written from a store of labels, and live openFDA is none. Give --labels "
            "a file, a folder or demo, or run `athena-r1 labels sync` first."
        )
    drugs = _drugs(source)
    first: dict[str, int] = {}
    for drug in drugs.values():
        for ingredient in drug.ingredients:
            first[ingredient] = min(first.get(ingredient, drug.year), drug.year)
    year = PAPER_CUTOFF if cutoff is None else cutoff
    recent = frozenset(name for name, approved in first.items() if approved > year)
    if recent or cutoff is not None:
        return Split(drugs, recent, year)
    drawn = sorted(first, key=lambda name: random_for(0, name).random())[: len(first) // _ONE_IN]
    return Split(drugs, frozenset(drawn), None)


def method_of(cutoff: int | None) -> str:
    """Which drugs a split's cut-off holds out, in words."""
    if cutoff is None:
        return f"one in {_ONE_IN} by lot, as none is newer than {PAPER_CUTOFF}"
    return f"estimated first approval after {cutoff}"


def approval_year(label: Label) -> int:
    """Few records keep their year of approval, but FDA numbers applications as they come in."""
    if stated := _STATED.search(" ".join(map(label.text, _OPENING_FIELDS))):
        return int(stated[1])
    years = [min(map(_typical_year, label.values("openfda.application_number")), default=0)]
    if label.effective_date:
        marketed = _MARKETED.search(label.text("adverse_reactions"))
        years.append(int(label.effective_date[:4]) - (_YEARS_TO_REPORTS if marketed else 0))
    return min(years)


def _typical_year(application: str) -> int:
    """A generic or a monograph product is of an old drug."""
    if not (numbered := _APPLICATION.fullmatch(application)):
        return 0
    steps = data("approvals")[numbered[1]]
    return next((int(year) for lowest, year in reversed(steps) if lowest <= int(numbered[2])), 0)


@lru_cache(maxsize=1)
def _drugs(store: LabelStore) -> dict[str, Drug]:
    """Reads each product once, and keeps only what places it."""
    drugs = {}
    for label in map(store.label, store.set_ids()):
        profile = profile_of(label)
        if profile.ingredients and is_mainstream(standing_of(label)):
            year = approval_year(label)
            drugs[label.set_id] = Drug(label.set_id, profile.ingredients, profile.brands, year)
    return drugs
