"""What a label says about which product it is."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any
from weakref import WeakKeyDictionary

from athena_r1.evidence.label import Label, Origin
from athena_r1.evidence.names.elements import names_in
from athena_r1.evidence.names.ingredients import (
    Ingredient,
    ingredients_in,
    recipe_of,
    substances_in,
)
from athena_r1.evidence.names.presentation import read_presentation
from athena_r1.evidence.names.traits import IMMEDIATE, Traits, separate_traits, traits_in
from athena_r1.evidence.names.vocabulary import word_list
from athena_r1.evidence.names.words import LONGEST_NAME, key_of, split_words

_SHOWN_INGREDIENTS = 4
_SMALL_WORDS = frozenset(["and", "with", "in", "for", "of", "the"])


@dataclass(frozen=True)
class Profile:
    name: str
    ingredients: tuple[str, ...]
    recipes: frozenset[str]  # its ingredients, as the generic name and as FDA's substances put them
    salts: frozenset[str]
    titles: frozenset[str]  # long generic names, word for word
    brands: frozenset[str]  # empty for a product sold under its generic name
    routes: tuple[str, ...]  # as shown; `traits` has all that the label covers
    traits: Traits
    inferred: bool  # read from the text, for want of an `openfda` block


_profiles: WeakKeyDictionary[Label, Profile] = WeakKeyDictionary()


def make_label(record: Mapping[str, Any], origin: Origin = "openfda") -> Label:
    """A label with the name under which its product is shown."""
    profile = _read_profile(Label(record, "", origin))
    name = profile.name
    if origin == "digest":
        name = f"{name[:-1]}; demo digest)" if name.endswith(")") else f"{name} (demo digest)"
    label = Label(record, name, origin)
    _profiles[label] = replace(profile, name=name)
    return label


def ingredients_of(label: Label) -> tuple[str, ...]:
    """The active ingredients, in lower case and without salts."""
    return profile_of(label).ingredients


def aliases_of(label: Label) -> frozenset[str]:
    """The lower-case names by which running text refers to the product."""
    profile = profile_of(label)
    brands, generics = _names(label)
    bases = {base for recipe in profile.recipes for base in recipe.split("+")}
    return frozenset(name.lower() for name in {*brands, *generics, *profile.brands, *bases} if name)


def profile_of(label: Label) -> Profile:
    if label not in _profiles:
        _profiles[label] = replace(_read_profile(label), name=label.name)
    return _profiles[label]


def _read_profile(label: Label) -> Profile:
    brands, generics = _names(label)
    readings = _readings(generics, label.values("openfda.substance_name"))
    ingredients = readings[0] if readings else []
    routes, traits = read_presentation(label, "\n".join([*brands, *generics]))
    salts = {salt for reading in readings for item in reading for salt in item.salts}
    generic_words = {word.text for word in split_words(" ".join(generics))}
    generic_words.update(word for reading in readings for i in reading for word in i.base.split())
    own_brands = [name for name in brands if _is_brand(name, generic_words, generics, ingredients)]
    return Profile(
        name=_display_name(own_brands, generics, ingredients, routes, traits) or label.set_id,
        ingredients=tuple(sorted({item.base for item in ingredients})),
        recipes=frozenset(recipe_of(item.base for item in reading) for reading in readings),
        salts=frozenset(salts | _described_salts(label, ingredients)),
        brands=frozenset(key for name in own_brands for key in _brand_keys(name)),
        titles=frozenset(key_of(words) for words in map(split_words, generics) if len(words) > 2),
        routes=tuple(routes),
        traits=traits,
        inferred=not label.values("openfda.generic_name"),
    )


def _names(label: Label) -> tuple[list[str], list[str]]:
    brands = label.values("openfda.brand_name")
    generics = label.values("openfda.generic_name") or [
        " and ".join(label.values("openfda.substance_name"))
    ]
    if not any(generics):
        described = f"{label.text('active_ingredient')} {label.text('description')[:300]}"
        brand, generic = names_in(label.text("spl_product_data_elements"), described)
        return brands or [brand], [generic]
    # A diluent that is packed with the drug is listed as a product of its own.
    drugs = [name for name in generics if name.lower() != "water"]
    return [name for name in brands if "dilu" not in name.lower()] or brands, drugs or generics


def _readings(generics: Sequence[str], substance_names: Sequence[str]) -> list[list[Ingredient]]:
    """The ways to list the ingredients, best first. None passes a combination off as one drug."""
    named = [reading for name in generics if (reading := ingredients_in(name))]
    substances = substances_in(substance_names)
    substances = [item for item in substances if item.base != "water"] or substances
    if not substances:
        return named
    if len(named) > 1 and {item.base for item in substances} >= {r[0].base for r in named}:
        return [*named, substances]  # several products under one label
    if named and re.match(r"(?i)(?!ado|fam)[a-z]{3}-[a-z]{6}", generics[0]):
        return named  # FDA added the prefix to set it apart from the substance's other products
    complete = [reading for reading in named if len(reading) >= len(substances)]
    if complete and len(complete[0]) > len(substances) and "," not in generics[0]:
        return complete  # the list of substances is the incomplete one
    return [*complete, substances]


def _described_salts(label: Label, ingredients: Sequence[Ingredient]) -> set[str]:
    """The salt that the description gives for an ingredient that is named without one."""
    bare = {item.base for item in ingredients if not item.salts}
    words = split_words(label.text("description")[:1500]) if bare else []
    return {
        word.text
        for before, word in pairwise(words)
        if before.text in bare and not word.joint and word.text in word_list("salts")
    }


def _is_brand(
    name: str, generic_words: set[str], generics: Sequence[str], ingredients: Sequence[Ingredient]
) -> bool:
    if name.lower() in map(str.lower, generics):
        # Some labels give their brand as the generic name too.
        return {item.base for item in ingredients_in(name)}.isdisjoint(i.base for i in ingredients)
    plain = generic_words | word_list("salts") | _SMALL_WORDS | {"extended"}
    _, words = separate_traits(split_words(name))
    return any(word.text not in plain and not word.is_number for word in words)


def _brand_keys(name: str) -> set[str]:
    """The brand in full, and without its release, device, salt or strength."""
    words = split_words(name)
    _, bare = separate_traits(split_words(re.split(r"\(| \d", name)[0]))
    while len(bare) > 1 and bare[-1].text in word_list("salts"):
        bare.pop()
    return {key_of(key[:LONGEST_NAME]) for key in (words, bare) if key}


def _display_name(
    brands: Sequence[str],
    generics: Sequence[str],
    ingredients: Sequence[Ingredient],
    routes: Sequence[str],
    traits: Traits,
) -> str:
    if not ingredients:
        return _title(brands[0]) if brands else ""
    generic = _generic_title(generics[0], ingredients)
    releases = set() if IMMEDIATE in traits.releases else traits.releases
    unsaid = sorted(releases - traits_in(generic).releases)
    how = " ".join([*unsaid, "/".join(routes[:3])]).strip()
    if not brands:
        return f"{_title(generic)} ({how})" if how else _title(generic)
    return f"{_title(brands[0])} ({', '.join(filter(None, [generic, how]))})"


def _generic_title(generic: str, ingredients: Sequence[Ingredient]) -> str:
    """The generic name without its form, or the ingredients where it does not list them."""
    bases = [item.base for item in ingredients]
    if len(bases) > _SHOWN_INGREDIENTS:
        return f"{', '.join(bases[:2])} and {len(bases) - 2} other ingredients"
    if ingredients_in(generic) != list(ingredients):
        return " and ".join(filter(None, [", ".join(bases[:-1]), bases[-1]]))
    words = split_words(generic)
    own = {part for item in ingredients for part in [*item.base.split(), *item.salts]}
    last = max(word.end for word in words if word.text in own or f"-{word.text}" in own)
    title = " ".join(generic[:last].lower().split()).replace(", and ", " and ")
    return title if title.count("(") == title.count(")") else title.replace("(", "")


def _title(name: str) -> str:
    """Capitals as in a sentence's proper name; short codes such as XR keep theirs."""

    def capitalised(word: str) -> str:
        if word.lower() in _SMALL_WORDS:
            return word.lower()
        is_code = word.isupper() and len(word) <= 3
        return word if is_code or not (word.isupper() or word.islower()) else word.capitalize()

    title = " ".join(map(capitalised, name.split()))
    return title[:1].upper() + title[1:]
