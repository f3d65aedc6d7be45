"""Choose among the products of one drug."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from athena_r1.evidence.names.index import Candidate
from athena_r1.evidence.names.profile import Profile
from athena_r1.evidence.names.standing import is_mainstream
from athena_r1.evidence.names.traits import IMMEDIATE, Traits, routes_agree, separate_traits
from athena_r1.evidence.names.vocabulary import word_list
from athena_r1.evidence.names.words import split_words

_SYSTEMIC = ("oral", "intravenous", "intramuscular", "subcutaneous")
_STEM = 7  # letters by which two words for one condition agree


@dataclass(frozen=True)
class Wanted:
    salts: frozenset[str]
    traits: Traits

    def describe(self) -> str:
        traits = self.traits
        words = [*sorted(self.salts), *sorted(traits.releases), *sorted(traits.routes)]
        return " ".join([*words, *sorted(traits.forms)])

    def admits(self, profile: Profile) -> bool:
        """Only what a label states can rule its product out, but for salt, release and nebules."""
        asked, offered = self.traits, profile.traits
        routes = asked.implied_routes()
        forms = asked.forms
        if "orally disintegrating tablet" in forms:
            forms -= {"tablet"}
        if "inhalation" in routes and "liquid" in forms - offered.forms:
            return False  # what goes in a nebuliser says so, and is not dosed as an inhaler is
        if not routes_agree(routes, ["oral"]) and routes:
            forms -= {"liquid"}  # an injection or a drop may be sold as a powder
        has_form = not forms or not offered.forms or bool(forms & offered.forms)
        has_route = not routes or not offered.routes or routes_agree(routes, offered.routes)
        return (
            self.salts <= profile.salts
            and asked.releases <= (offered.releases or {IMMEDIATE})
            and has_form
            and (has_route or (not asked.routes and bool(forms & offered.forms)))
        )


def best_first(candidates: Sequence[Candidate], wanted: Wanted, context: str) -> list[Candidate]:
    """The candidates worth reading, once for each product."""
    kept = [c for c in candidates if is_mainstream(c.standing)] or candidates
    declared = {(c.profile.brands, c.profile.ingredients) for c in kept if not c.profile.inferred}
    kept = [
        c
        for c in kept
        if not c.profile.inferred or (c.profile.brands, c.profile.ingredients) not in declared
    ]
    hints, words = separate_traits(split_words(context))
    said = {word.text for word in words}
    fit = _fit_to_indication(kept, said)

    def preference(candidate: Candidate) -> tuple[int, ...]:
        profile = candidate.profile
        return (
            not profile.brands.isdisjoint(said),
            routes_agree(wanted.traits.routes, profile.routes),
            fit[candidate.set_id],
            routes_agree(hints.routes, profile.routes),
            bool(wanted.traits.amounts & profile.traits.amounts),
            _is_usual_release(profile),
            "oral" in profile.routes,
            routes_agree(_SYSTEMIC, profile.routes),
            not profile.salts,
            candidate.standing,
        )

    ranked = sorted(kept, key=preference, reverse=True)
    products: dict[str, Candidate] = {}
    for candidate in _without_variants(ranked) if not wanted.salts else ranked:
        products.setdefault(candidate.profile.name.lower(), candidate)
    return list(products.values())


def _is_usual_release(profile: Profile) -> bool:
    return not profile.traits.releases or IMMEDIATE in profile.traits.releases


def _without_variants(ranked: Sequence[Candidate]) -> Sequence[Candidate]:
    """When the bare name is itself a product, a salt that is given another way is not meant."""
    if not ranked or _true_salts(best := ranked[0].profile):
        return ranked
    return [
        candidate
        for candidate in ranked
        if not _true_salts(profile := candidate.profile)
        or (
            not set(profile.routes).isdisjoint(best.routes)
            and profile.traits.releases == best.traits.releases
        )
    ]


def _true_salts(profile: Profile) -> set[str]:
    return {salt for salt in profile.salts if salt[0] != "-" and salt not in ("alfa", "beta")}


def _fit_to_indication(candidates: Sequence[Candidate], said: set[str]) -> Counter[str]:
    """How many of the question's words are in a product's indications, and not in all of them."""
    if len(candidates) < 2 or not said:
        return Counter()
    own_names = {word.text for c in candidates for word in split_words(c.profile.name)}
    stems = {word[:_STEM] for word in said - own_names - word_list("unspecific") if len(word) > 3}
    found = {c.set_id: stems & {w[:_STEM] for w in c.uses.split()} for c in candidates}
    common = set.intersection(*found.values())
    return Counter({set_id: len(words - common) for set_id, words in found.items()})
