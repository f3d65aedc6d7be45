"""The findings of a review, each with a lead, in the order in which they matter."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

from athena_r1.evidence.coverage.advice import (
    BANS,
    BEYOND,
    DISPUTED,
    NAMED,
    PAST_WASHOUT,
    Advice,
    is_stricter,
)
from athena_r1.evidence.coverage.ceilings import ceilings_in
from athena_r1.evidence.coverage.clauses import DOSING, FORBIDDING
from athena_r1.evidence.coverage.factors import ADULT, Factor
from athena_r1.evidence.coverage.grid import Square
from athena_r1.evidence.coverage.medicines import InPlay
from athena_r1.evidence.coverage.mentions import is_on_a_life_stage
from athena_r1.evidence.coverage.orders import (
    Comparison,
    duplicates,
    weekly_taken_daily,
    without_frequency,
)
from athena_r1.evidence.coverage.populations import is_affected
from athena_r1.evidence.coverage.review import Coverage
from athena_r1.evidence.coverage.wording import cue
from athena_r1.evidence.patient.values import shown

Group = Literal[
    "schedule", "outside", "contraindicated", "allergy", "avoid", "possible", "adjust", "dose",
    "monitor", "noted", "other",
]  # fmt: skip
# Each group's title, in reading order, and its score on the ranker's scale.
GROUPS: dict[Group, tuple[str, float]] = {
    "schedule": ("Daily order of a weekly drug", 1.0),
    "outside": ("What this product's label is for", 0.9),
    "contraindicated": ("Contraindicated", 1.0),
    "allergy": ("Allergy on record", 0.9),
    "avoid": ("Avoid", 0.85),
    "possible": ("May apply", 0.75),
    "adjust": ("Adjust the dose", 0.7),
    "dose": ("Doses and orders", 0.9),
    "monitor": ("Monitor, or use with caution", 0.55),
    "noted": ("A risk is named, with no instruction", 0.5),
    "other": ("Other statements", 0.4),
}
_BANDED = ("kidney", "liver", "criteria")
_WARNING = 0.72  # the least for a boxed warning, or a risk with a drug that is named
_ROUTINE = 0.25  # lost by what nearly every label says, and by how to start what is already taken


@dataclass(frozen=True, eq=False)
class Point:
    group: Group
    subject: str  # "simvastatin"
    about: tuple[str, ...]  # "with verapamil"
    advice: Advice | None = None
    remark: str = ""
    is_routine: bool = False
    is_by_band: bool = False  # for this patient's own kidney or liver function, or dose criteria

    @property
    def lead(self) -> str:
        lead = " ".join(filter(None, [self.subject, ", ".join(self.about)]))
        return f"{lead}: {self.remark}" if self.remark else lead

    @property
    def score(self) -> float:
        score = GROUPS[self.group][1]
        if self.is_routine:
            return round(score - _ROUTINE, 2)
        if self.advice is None:
            return score
        is_a_threshold = self.advice.note == BEYOND and "mL/min" in self.advice.sentence
        if is_a_threshold and self.advice.section in FORBIDDING:
            return _WARNING  # how far the patient is from a ban
        warns_by_name = (
            self.group == "noted"
            and self.advice.exact
            and any("risk" in one.display for one in self.advice.passages)
        )
        return (
            max(score, _WARNING)
            if warns_by_name or self.advice.section == "boxed_warning"
            else score
        )

    @property
    def is_essential(self) -> bool:
        return self.group in ("schedule", "outside", "contraindicated", "allergy", "dose")


def points_of(coverage: Coverage) -> list[Point]:
    doses = list(_dose_points(coverage))
    compared = {(point.subject, *point.about) for point in doses if point.about}
    squares = [
        point
        for point in _square_points(coverage)
        if point.group != "adjust" or (point.subject, *point.about) not in compared
    ]
    uses = [
        Point("outside", use.drug.name, (), use.advice, f"{use.condition} is not covered")
        for use in coverage.outside_label
    ]
    points = [
        *uses,
        *_merged(squares),
        *doses,
        *_allergy_points(coverage),
        *_order_points(coverage),
    ]
    return sorted(points, key=lambda point: (list(GROUPS).index(point.group), -point.score))


def _square_points(coverage: Coverage) -> Iterator[Point]:
    outside = {use.drug for use in coverage.outside_label}
    opposite: dict[object, Square] = {
        (square.against, square.drug): square for square in coverage.squares
    }
    places = {square: place for place, square in enumerate(coverage.squares)}
    for square in coverage.squares:
        other = opposite.get((square.drug, square.against))
        for advice in square.leading:
            group = _group(square.against, advice)
            # The doses of a label that does not cover the use are not this patient's.
            if group is None or (square.drug in outside and group in ("adjust", "other")):
                continue
            if not (other and _is_outdone(advice, other.certain, places[other] < places[square])):
                yield _point(group, square, advice)


def _is_outdone(advice: Advice, other: Advice | None, other_is_first: bool) -> bool:
    """Of a pair, the label with the stricter word speaks; both stand in the grid."""
    if other is None or (other.note == NAMED and advice.note != NAMED):
        return False
    if advice.note == NAMED and other.note != NAMED:
        return True
    # Two adjustments may be of different drugs.
    limits = [
        {one.milligrams for one in ceilings_in(a.sentence or a.passages[-1].display)}
        for a in (advice, other)
    ]
    if (
        advice.action == "adjust"
        and other.action != "contraindicated"
        and not limits[0] & limits[1]
    ):
        return False
    if other.action == advice.action:
        return other_is_first or bool(advice.doubt)
    return other.action != "no_change" and is_stricter(other.action, advice.action)


def _point(group: Group, square: Square, advice: Advice) -> Point:
    against, words = square.against, advice.sentence
    is_taken = all(order["status"] == "present" for order in square.drug.orders)
    is_late = is_taken and cue("starting").search(words) is not None
    late = "said of starting it, and it is already taken" if is_late and group == "avoid" else ""
    is_old_age = (
        isinstance(against, Factor) and against.kind == "age" and against.values[0] >= ADULT
    )
    is_usual = is_late or (is_taken and is_old_age) or bool(cue("routine").search(words))
    is_routine = group in ("adjust", "monitor") and is_usual
    about = f"with {against.name}" if isinstance(against, InPlay) else f"and {against.words}"
    remark = "; ".join(filter(None, [advice.doubt, advice.note, late]))
    is_by_band = advice.exact and isinstance(against, Factor) and against.kind in _BANDED
    return Point(group, square.drug.name, (about,), advice, remark, is_routine, is_by_band)


def _group(against: Factor | InPlay, advice: Advice) -> Group | None:
    """None for what stands in the grid alone."""
    if isinstance(against, Factor):
        return _factor_group(against, advice) if against.given else None
    if advice.note == NAMED or advice.note.endswith(PAST_WASHOUT):
        return "other"
    if advice.doubt:
        return "possible" if advice.action in BANS else None
    if advice.action:
        return None if advice.action == "no_change" else advice.action
    return "noted" if any(cue("harm").search(one.display) for one in advice.passages) else None


def _factor_group(factor: Factor, advice: Advice) -> Group | None:
    instruction = None if advice.action == "no_change" else advice.action
    if advice.doubt == DISPUTED or (instruction and not advice.doubt):
        return instruction
    if advice.doubt:
        is_by_band = (factor.values or advice.exact) and instruction == "adjust"
        return "possible" if instruction in BANS or is_by_band else None
    if advice.note == NAMED:
        if factor.kind == "condition" and is_on_a_life_stage(advice.passages[0]):
            return None
        return "other" if is_affected(factor, min(factor.values, default=0)) else None
    if factor.kind == "age" and factor.values[0] >= ADULT:
        return "other" if advice.section == "boxed_warning" else None
    is_a_band = factor.kind != "age" and advice.exact and advice.section in (DOSING, *FORBIDDING)
    return "other" if advice.action or advice.is_notable or is_a_band else None


def _merged(points: list[Point]) -> list[Point]:
    """One passage that covers several factors is quoted once."""
    merged: dict[object, Point] = {}
    for point in points:
        quoted = point.advice and (point.advice.passages, point.advice.sentence)
        known = merged.get(key := (point.group, point.subject, point.remark, quoted))
        merged[key] = replace(known, about=(*known.about, *point.about)) if known else point
    return list(merged.values())


def _dose_points(coverage: Coverage) -> Iterator[Point]:
    """Every ceiling that is passed or, if none is, the nearest."""
    for drug in coverage.drugs:
        own = [one for one in coverage.comparisons if one.drug is drug]
        own.sort(
            key=lambda one: (one.ordered / one.ceiling.milligrams, one.advice.section == DOSING)
        )
        passed = {one.because: one for one in own if one.exceeds}
        is_restricted = any(
            s.drug is drug and is_stricter(s.action, "monitor") for s in coverage.squares
        )
        # That a dose is within the general ceiling would reassure where other advice limits it.
        within = [
            one for one in own[-1:] if not one.is_least and (one.because or not is_restricted)
        ]
        for one in passed.values() or within:
            about = (one.because,) if one.because else ()
            yield Point(_dose_group(one), drug.name, about, one.advice, _sum(one))


def _dose_group(one: Comparison) -> Group:
    if one.exceeds:
        return "possible" if one.advice.doubt not in ("", DISPUTED) else "dose"
    return "adjust" if one.because else "other"


def _sum(one: Comparison) -> str:
    ordered = f"{'at least ' * one.is_least}{shown(one.ordered)} mg a {one.ceiling.period}"
    limit = f"the label's {one.ceiling.name} of {shown(one.ceiling.milligrams)} mg"
    words = f"{ordered} is {'' if one.exceeds else 'not '}above {limit}"
    return "; ".join(filter(None, [words, one.advice.doubt]))


def _allergy_points(coverage: Coverage) -> Iterator[Point]:
    """A drug without a label, or whose label forbids nothing, is still the allergen."""
    spoken = {(one.drug, one.against) for one in coverage.squares if one.advice}
    for drug, allergy, kinship in coverage.allergic:
        if (drug, allergy) not in spoken:
            yield Point("allergy", drug.name, (f"and {allergy.words}",), remark=kinship)


def _order_points(coverage: Coverage) -> Iterator[Point]:
    for drug in coverage.drugs:
        if advice := weekly_taken_daily(drug):
            given = "; ".join(order["given"] for order in drug.orders)
            yield Point("schedule", drug.name, (), advice, f"ordered as {given}")
    for ingredient, orders in duplicates(coverage.drugs).items():
        listed = "; ".join(order["given"] for order in orders)
        yield Point(
            "dose", f"Duplicate {ingredient}", (), remark=f"{len(orders)} orders ({listed})"
        )
    if drugs := without_frequency(coverage.drugs):
        yield Point("dose", "No frequency", (), remark=", ".join(drug.name for drug in drugs))
