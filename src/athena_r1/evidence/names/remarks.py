"""Tell the reader which product was read, and which were not."""

from collections.abc import Sequence

from athena_r1.evidence.names.choice import Wanted
from athena_r1.evidence.names.index import Candidate, NameIndex
from athena_r1.evidence.names.ingredients import recipe_of
from athena_r1.evidence.names.request import Request
from athena_r1.evidence.names.traits import routes_agree

_LISTED = 4  # products named in a remark
_CONSIDERED = 40


def listed(candidates: Sequence[Candidate]) -> str:
    names = list(dict.fromkeys(candidate.profile.name for candidate in candidates))
    return "; ".join(names[:_LISTED]) + (" and others" if len(names) > _LISTED else "")


def on_choice(read: Candidate, pool: Sequence[Candidate], wanted: Wanted, by_brand: bool) -> str:
    profile = read.profile
    if others := [c for c in pool if c.profile.name.lower() != profile.name.lower()]:
        return f"Read {profile.name}. Other products: {listed(others)}."
    is_local = profile.routes and not routes_agree(["oral", "injection"], profile.routes)
    is_depot = profile.routes == ("intramuscular",)
    is_slow = is_depot or profile.traits.releases == {"extended-release"}
    # "Inhaled" does not say whether by aerosol, powder or nebuliser.
    is_told = wanted.traits.forms if "inhalation" in profile.routes else wanted.describe()
    if (is_local or is_slow) and not (by_brand or is_told):
        return f"Read {profile.name}, the only product here; it does not speak for other forms."
    return ""


def on_stand_in(brand: str, read: Candidate) -> str:
    return (
        f"{brand.title()}'s own label is not here; this is a generic label for "
        f"{read.profile.name}, whose approved uses may differ."
    )


def on_relatives(request: Request, index: NameIndex) -> str:
    """What the store does have of drugs whose own label it lacks."""
    if request.brands:
        return _on_brands(request, index)
    bases = request.bases
    if len(bases) > 1:
        alone = [c for base in bases for c in index.candidates(base, "recipe", 1)]
        return f"Ingredients with a label of their own: {listed(alone)}." if alone else ""
    if longer := index.candidates(bases[0], "stem", _CONSIDERED):
        return f"Not read, being other drugs with longer names: {listed(longer)}."
    if mixed := index.candidates(bases[0], "part", _CONSIDERED):
        return f"It occurs only in combinations, which were not read: {listed(mixed)}."
    return ""


def _on_brands(request: Request, index: NameIndex) -> str:
    if named := [c for term in request.brands for c in index.candidates(term.key, "brand", 1)]:
        return f"Not read, as the name says more than this product: {listed(named)}."
    brand = request.brands[0]
    if not brand.bases:
        return ""
    remark = f"{brand.key.title()} is a brand of {' and '.join(brand.bases)}."
    if same := index.candidates(recipe_of(brand.bases), "recipe", _CONSIDERED):
        remark += f" Not read, as route, release or uses may differ: {listed(same)}."
    return remark
