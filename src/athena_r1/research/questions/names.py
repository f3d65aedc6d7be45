"""What to call a product so that the label tools read that very product, and how to hide it."""

import re
from random import Random

from athena_r1.evidence.label import Label
from athena_r1.evidence.names import aliases_of
from athena_r1.evidence.names.profile import profile_of
from athena_r1.evidence.source import LabelSource
from athena_r1.research.questions.draft import Named
from athena_r1.research.stage import RejectedError

_TELLING_WORD = re.compile(r"[a-z]{5,}")


def brand_name(label: Label, source: LabelSource) -> str | None:
    brand = label.name.partition(" (")[0]
    return brand if profile_of(label).brands and finds(source, brand, label) else None


def generic_name(label: Label, source: LabelSource) -> str | None:
    """The ingredients, with as much of route and release as sets the product apart."""
    profile = profile_of(label)
    bare = " and ".join(profile.ingredients)
    qualifiers = ["", *profile.routes[:1], *sorted(profile.traits.releases)]
    names = (f"{qualifier} {bare}".strip() for qualifier in qualifiers)
    return next((name for name in names if finds(source, name, label)), None)


def name_for(label: Label, source: LabelSource, rng: Random | None) -> Named:
    """Either kind of name by chance. Without `rng` the brand, which only one product bears."""
    namings = [brand_name, generic_name]
    for naming in rng.sample(namings, len(namings)) if rng else namings:
        if name := naming(label, source):
            return Named(label, name)
    raise RejectedError("no name finds this product")


def finds(source: LabelSource, name: str, label: Label, question: str = "") -> bool:
    return any(match.set_id == label.set_id for match in source.resolve(name, question).matches[:1])


def renamed(text: str, drug: Named, name: str) -> str:
    """Every name of the drug gives way to this one; "Brand (generic)" counts as one."""
    return _names(drug).sub(lambda _: name, text)


def is_named(text: str, drug: Named) -> bool:
    return _names(drug).search(text) is not None


def names_another(text: str, drug: Named, source: LabelSource) -> bool:
    others = source.mentions(renamed(text, drug, "it"))
    return any(other.kind != "misspelt" and not gives_away(other.text, drug) for other in others)


def gives_away(text: str, drug: Named) -> bool:
    """Even a part of a name does, as in that of a metabolite."""
    profile = profile_of(drug.label)
    names = " ".join([*profile.ingredients, *(brand.split()[0] for brand in profile.brands)])
    return is_named(text, drug) or any(w in text.lower() for w in _TELLING_WORD.findall(names))


def _names(drug: Named) -> re.Pattern[str]:
    names = sorted(
        {drug.name.lower(), *aliases_of(drug.label)}, key=lambda name: (-len(name), name)
    )
    one = f"(?:{'|'.join(map(re.escape, names))})"
    return re.compile(rf"(?<!\w){one}(?!\w)[®™]?(?: \({one}\))?", re.IGNORECASE)
