"""The problems that a review found, one finding for each, the worst first."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from athena_r1.core.records import Severity
from athena_r1.evidence.provisions import Treatment
from athena_r1.evidence.provisions.actions import BANS
from athena_r1.evidence.provisions.allergies import is_the_allergen, kinship
from athena_r1.evidence.provisions.facts import ADULT
from athena_r1.evidence.provisions.reading import FORBIDDING
from athena_r1.evidence.provisions.wording import cue
from athena_r1.evidence.review.advice import Advice
from athena_r1.evidence.review.doses import Comparison, weekly_taken_daily
from athena_r1.evidence.review.grid import BEYOND, NAMED, PAST_WASHOUT, Cell
from athena_r1.evidence.review.pairs import duplicates
from athena_r1.evidence.review.regimen import Regimen

Kind = Literal[
    "schedule", "contraindicated", "overdose", "allergy", "avoid", "possible", "outside", "dose",
    "adjust", "monitor", "noted", "other",
]  # fmt: skip


class Group(NamedTuple):
    title: str
    severity: Severity
    score: float  # on the ranker's scale
    is_essential: bool = False  # it is shown whatever was asked


# In reading order.
GROUPS: dict[Kind, Group] = {
    "schedule": Group("Daily order of a weekly drug", "serious", 1.0, True),
    "contraindicated": Group("Contraindicated", "serious", 1.0, True),
    "overdose": Group("Above the maximum dose", "serious", 0.95, True),
    "allergy": Group("Allergy on record", "serious", 0.9, True),
    "avoid": Group("Avoid", "serious", 0.85),
    "possible": Group("May apply", "possible", 0.75),
    "outside": Group("What this product's label is for", "caution", 0.9, True),
    "dose": Group("Doses and orders", "caution", 0.9, True),
    "adjust": Group("Adjust the dose", "caution", 0.7),
    "monitor": Group("Monitor, or use with caution", "caution", 0.55),
    "noted": Group("A risk is named, with no instruction", "info", 0.5),
    "other": Group("Other statements", "info", 0.4),
}
_FEW = 2  # drugs; among more, a passage that only names a factor stands in the grid alone
_MOST_UNREAD = 2  # stretches; a sentence with more is mostly about something else
_WARNING = 0.72  # the least score of a boxed warning, or of a ban that the patient is clear of
_ROUTINE = 0.25  # lost by what nearly every label says


@dataclass(frozen=True, eq=False)
class Problem:
    kind: Kind
    treatments: tuple[Treatment, ...]
    subject: str  # "simvastatin"
    about: tuple[str, ...] = ()  # "with verapamil"
    advice: tuple[Advice, ...] = ()  # the first decides
    remark: str = ""
    is_routine: bool = False

    @property
    def group(self) -> Group:
        return GROUPS[self.kind]

    @property
    def drugs(self) -> list[str]:
        names = (name for one in self.treatments for name in one.ingredients or [one.name.lower()])
        return list(dict.fromkeys(names))

    @property
    def lead(self) -> str:
        lead = " ".join(filter(None, [self.subject, ", ".join(self.about)]))
        return f"{lead}: {self.remark}" if self.remark else lead

    @property
    def score(self) -> float:
        if self.is_routine:
            return round(self.group.score - _ROUTINE, 2)
        warns = any(a.note == BEYOND or a.provision.section == "boxed_warning" for a in self.advice)
        return max(self.group.score, _WARNING * warns)


def problems_of(regimen: Regimen) -> list[Problem]:
    by_topic: dict[object, list[Problem]] = {}
    for topic, problem in (*_dose_problems(regimen), *_cell_problems(regimen)):
        by_topic.setdefault(topic, []).append(problem)
    # One sentence that covers several factors is quoted once.
    merged: dict[object, Problem] = {}
    for problem in sorted(map(_worst, by_topic.values()), key=_gravity):
        first = problem.advice[0].provision
        how = (problem.kind, problem.remark) if problem.advice[0].other else None
        key = problem.subject, first.passage, first.sentence, how
        if known := merged.get(key):
            problem = replace(
                known,
                about=tuple(dict.fromkeys((*known.about, *problem.about))),
                treatments=(*known.treatments, *problem.treatments),
            )
        merged[key] = problem
    found = [*merged.values(), *_allergy_problems(regimen), *_order_problems(regimen)]
    return sorted(found, key=_gravity)


def _gravity(problem: Problem) -> tuple[float, ...]:
    return list(GROUPS).index(problem.kind), -problem.score


def _worst(problems: list[Problem]) -> Problem:
    """Behind a ban that only may apply stands what is certain. Two labels may each adjust."""
    first, *rest = sorted(problems, key=lambda one: list(GROUPS).index(one.kind))
    beside = {"possible": ("dose", "adjust", "monitor"), "adjust": ("adjust",)}.get(first.kind, ())
    is_a_ban = first.kind in BANS
    second = next((one for one in rest if one.kind in ("overdose", *beside)), None)
    if second is None or (second.kind == "overdose" and not is_a_ban):
        return first
    has_a_sum = second.kind in ("overdose", "dose")
    remark = "; ".join(filter(None, [first.remark, second.remark * has_a_sum]))
    return replace(first, advice=(*first.advice, *second.advice), remark=remark)


def _cell_problems(regimen: Regimen) -> Iterator[tuple[object, Problem]]:
    outside = {use.advice.treatment for use in regimen.uses if use.is_stated}
    age = regimen.facts.values.get("age")
    for cell in regimen.cells:
        own, other, factor = cell.treatment, cell.other, cell.factor
        is_old_age = factor.name == "age" and age is not None and age.range.low >= ADULT
        boxed = (one for one in cell.advice if one.provision.section == "boxed_warning")
        # A remark may lead the cell, and must not hide a boxed warning that applies.
        hidden = [one for one in boxed if one.is_certain and not cell.action][:1]
        for advice in (*cell.leading, *hidden):
            kind = _kind(cell, advice, regimen)
            # The doses of a label that does not cover the use are not this patient's.
            if kind is None or (own in outside and kind in ("adjust", "other")):
                continue
            if is_old_age and kind in ("noted", "other"):
                continue
            is_usual = is_old_age and not (own.is_new or advice.provision.doses)
            is_routine = is_usual or cue("routine").search(advice.provision.sentence) is not None
            why = [
                match.words for match in advice.particulars if other and match.factor == other.name
            ]
            remark = "; ".join(filter(None, [*advice.verdict.doubts, *why, advice.note]))
            involved = (own, other) if other else (own,)
            about = _about(advice) or (
                f"with {other.name}" if other else _and(factor.name, factor.detail),
            )
            problem = Problem(kind, involved, own.name, about, (advice,), remark)
            yield (
                frozenset(involved) if other else (own, factor.name),
                replace(problem, is_routine=is_routine and kind in ("adjust", "monitor")),
            )


def _and(factor: str, detail: str) -> str:
    return f"and {factor} ({detail})" if detail else f"and {factor}"


def _about(advice: Advice) -> tuple[str, ...]:
    """The other drug, and each fact about the patient that makes it apply."""
    other = advice.other.name if advice.other else ""
    details: dict[str, dict[str, None]] = {}
    for match in (one for one in advice.particulars if one.factor != other):
        details.setdefault(match.factor, {})[match.words] = None
    said = [_and(factor, ", ".join(filter(None, words))) for factor, words in details.items()]
    return (f"with {other}", *said) if other else tuple(said)


def _kind(cell: Cell, advice: Advice, regimen: Regimen) -> Kind | None:
    """None for what stands in the grid alone."""
    action, provision = advice.action, advice.provision
    if advice.note == NAMED:
        is_a_use = provision.section == "indications_and_usage"
        is_sound = regimen.facts.is_normal(cell.factor.name)
        is_among_many = len(regimen.advice) > _FEW
        return None if is_a_use or is_sound or is_among_many else "other"
    if advice.note in (BEYOND, PAST_WASHOUT):
        return "other"
    if not (advice.particulars or cell.other):
        return None
    if not advice.is_certain:
        unread = advice.verdict.unread
        if len(unread) > _MOST_UNREAD and provision.section not in FORBIDDING:
            return None
        is_a_band = action == "adjust" and cell.factor.name in ("kidney", "liver") and not unread
        return "possible" if action in BANS else "adjust" if is_a_band else None
    if action == "no_change":
        return None if cell.other else "other"
    if action or provision.section == "boxed_warning":
        return action or "monitor"
    is_a_risk = not cell.other or any(cue("harm").search(one.display) for one in advice.passages)
    return "noted" if is_a_risk else "other" if len(regimen.advice) <= _FEW else None


def _dose_problems(regimen: Regimen) -> Iterator[tuple[object, Problem]]:
    restricted = {
        one
        for cell in regimen.cells
        if any(advice.action in (*BANS, "adjust") for advice in cell.leading)
        if cell.other or any(advice.particulars for advice in cell.leading)
        for one in (cell.treatment, cell.other)
    } | {treatment for one in regimen.comparisons if one.exceeds for treatment in one.taken}
    passed: dict[str, list[Comparison]] = {}
    for one in regimen.comparisons:
        # That a dose is within the general ceiling would reassure where other advice limits it.
        if one.exceeds or one.advice.particulars or restricted.isdisjoint(one.taken):
            passed.setdefault(one.ingredient, []).append(one)
    for one in (one for found in passed.values() for one in _to_be_told(found)):
        advice, taken = one.advice, tuple(one.taken)
        involved = tuple(dict.fromkeys(filter(None, (*taken, advice.treatment, advice.other))))
        partner = one.partner
        about = (f"with {partner.name}",) if partner else _about(advice)
        subject = " and ".join(product.name for product in taken)
        factor = advice.particulars[0].factor if advice.particulars else ""
        yield (
            frozenset(involved) if partner else (taken[0], factor or one.ingredient),
            Problem(_dose_kind(one), involved, subject, about, (advice,), one.words),
        )


def _to_be_told(found: list[Comparison]) -> list[Comparison]:
    """The gravest, by the lowest limit for this patient; and each further drug's limit."""
    first, *rest = sorted(
        found,
        key=lambda one: (
            list(GROUPS).index(_dose_kind(one)),
            not one.advice.particulars,
            -one.ordered / one.dose.amount * _is_over_its_own(one),
        ),
    )
    by_partner = {first.partner: first}
    for one in (one for one in rest if one.partner and _dose_kind(one) == "overdose"):
        by_partner.setdefault(one.partner, one)
    return list(by_partner.values())


def _is_over_its_own(one: Comparison) -> bool:
    """Of the limits for everyone, the highest is the surest."""
    return _dose_kind(one) == "overdose" and bool(one.advice.particulars)


def _dose_kind(one: Comparison) -> Kind:
    if not one.exceeds:
        return "adjust" if one.advice.particulars else "other"
    if one.dose.is_ceiling:
        return "overdose" if one.is_overdose else "possible"
    return "adjust" if one.doubt else "dose"


def _allergy_problems(regimen: Regimen) -> Iterator[Problem]:
    """A drug without a label, or whose label forbids nothing, is still the allergen."""
    actions = {(cell.treatment, cell.factor.name): cell.leading for cell in regimen.cells}
    for own in (one for one in regimen.treatments if not one.is_stopped):
        for allergen in regimen.facts.allergens:
            said = [one.action for one in actions[own, allergen.factor] if one.action]
            is_it = is_the_allergen(own.drug, allergen)
            is_told = any(action in BANS for action in said) if is_it else said
            if not is_told and (remark := kinship(own.drug, allergen)):
                about = (_and(allergen.factor, allergen.allergy["reaction"]),)
                yield Problem(
                    "allergy" if is_it else "possible", (own,), own.name, about, (), remark
                )


def _order_problems(regimen: Regimen) -> Iterator[Problem]:
    for use in (one for one in regimen.uses if one.is_stated):
        own = use.advice.treatment
        remark = f"{use.condition} is not covered"
        yield Problem("outside", (own,), own.name, (), (use.advice,), remark)
    for own, advice in regimen.advice.items():
        if warning := weekly_taken_daily(own, advice):
            given = "; ".join(order["given"] for order in own.standing)
            yield Problem("schedule", (own,), own.name, (), (warning,), f"ordered as {given}")
    repeated = {one.name: [one] for one in regimen.treatments if len(one.standing) > 1}
    for shared, treatments in (repeated | duplicates(regimen.treatments)).items():
        orders = [order["given"] for one in treatments for order in one.standing]
        remark = f"{len(orders)} orders ({'; '.join(orders)})"
        yield Problem("dose", tuple(treatments), f"Duplicate {shared}", remark=remark)
    # A question may leave a frequency unsaid; an order may not.
    if untimed := tuple(
        own
        for own in regimen.treatments
        if any(o["origin"] == "record" and o["dose"] and not o["times_a_day"] for o in own.standing)
    ):
        yield Problem("dose", untimed, "No frequency", remark=", ".join(t.name for t in untimed))
