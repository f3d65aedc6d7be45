"""What is taken of each ingredient, over all products, beside the doses that the labels set."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from athena_r1.evidence.passages import passages_of
from athena_r1.evidence.patient import Medicine
from athena_r1.evidence.patient.exposure import Exposure, exposures
from athena_r1.evidence.patient.values import shown
from athena_r1.evidence.provisions import Dose, Treatment
from athena_r1.evidence.provisions.reading import DOSING
from athena_r1.evidence.provisions.wording import cue
from athena_r1.evidence.review.advice import Advice, precedence, quoting

_UNKNOWN = Exposure(None, None, None, "mg", is_least=True)
_CONCENTRATION = re.compile(r"\d[\d.,]* ?[A-Za-z]+ ?(?:/|per) ?[\d.]* ?mL")
_ROUNDING = 1.1  # a dose by weight is rounded to what can be given


@dataclass(frozen=True, eq=False)
class Comparison:
    ingredient: str
    taken: dict[Treatment, list[Exposure]]
    advice: Advice
    dose: Dose  # in the unit of what is taken
    is_by_weight: bool = False
    doubt: str = ""  # why the label's dose may not be this patient's limit

    @property
    def parts(self) -> list[Exposure]:
        return [part for parts in self.taken.values() for part in parts]

    @property
    def partner(self) -> Treatment | None:
        """The other drug that sets the limit."""
        involved = (self.advice.treatment, self.advice.other)
        return next((one for one in involved if one and one not in self.taken), None)

    @property
    def ordered(self) -> float:
        """In the dose's period. With no frequency, one dose is the least that is taken."""
        if self.dose.period == "dose":
            return max(part.dose or 0 for part in self.parts)
        is_weekly = self.dose.period == "week"
        return sum((is_weekly and one.weekly) or one.daily or one.dose or 0 for one in self.parts)

    @property
    def is_least(self) -> bool:
        return any(part.is_least for part in self.parts)

    @property
    def exceeds(self) -> bool:
        return round(self.ordered / self.dose.amount, 6) > (_ROUNDING if self.is_by_weight else 1)

    @property
    def is_overdose(self) -> bool:
        return self.exceeds and self.dose.is_ceiling and not self.doubt

    @property
    def factors(self) -> set[str]:
        """What it is for. Being an adult, or having sound kidneys, narrows nothing."""
        matches = self.advice.verdict.matches
        return {one.factor for one in matches if not one.is_usual or one.is_the_use}

    @property
    def words(self) -> str:
        unit, kind = self.dose.unit, "ceiling" if self.dose.is_ceiling else "dose"
        is_more = self.is_least and self.dose.period != "dose"
        ordered = f"{'at least ' * is_more}{shown(self.ordered)} {unit} a {self.dose.period}"
        whose = "" if [one.name for one in self.taken] == [self.ingredient] else self.ingredient
        verb = "is above" if self.exceeds else "is not above"
        limit = f"the label's {kind} of {shown(self.dose.amount)} {unit}"
        said = " ".join(filter(None, [ordered, whose and f"of {whose}", verb, limit]))
        remarks = dict.fromkeys([self.doubt, *(part.remark for part in self.parts)])
        return "; ".join(filter(None, [said, *remarks]))


def comparisons(
    treatments: Sequence[Treatment], advice: Sequence[Advice], weight: float | None
) -> Iterator[Comparison]:
    """For each ingredient the limits that are passed or, if none can be, the nearest."""
    taken: dict[tuple[str, bool], dict[Treatment, list[Exposure]]] = {}
    for treatment in treatments:
        for order in treatment.standing:
            parts = exposures(order, treatment.drug.label or treatment.other_form, weight)
            for name, part in (dict.fromkeys(treatment.ingredients, _UNKNOWN) | parts).items():
                products = taken.setdefault((name, treatment.drug.acts_locally), {})
                is_first = name == next(iter(treatment.ingredients), None)
                volume = _volume(order, treatment) if is_first and not parts else None
                products.setdefault(treatment, []).append(volume or part)
    dosed = sorted((one for one in advice if one.provision.doses), key=precedence)
    for (name, _), products in taken.items():
        own = (one for one in dosed if one.treatment in products or one.other in products)
        found = [each for one in own for each in _beside(name, products, one, weight)]
        yield from list(_passed(found)) or _nearest(found)


def _volume(order: Medicine, treatment: Treatment) -> Exposure | None:
    """Of a liquid that comes in one strength, to hold against its own label's ceiling in mL."""
    dose, daily, label = order["dose"], order["daily"], treatment.drug.label
    if not (label and dose and dose["unit"] == "mL"):
        return None
    strengths = re.sub(r"\([^()]*\)", "", label.text("dosage_forms_and_strengths"))
    if len(set(_CONCENTRATION.findall(strengths))) > len(treatment.ingredients):
        return None
    return Exposure(dose["amount"], daily["amount"] if daily else None, None, "mL", not daily)


def _beside(
    name: str, taken: dict[Treatment, list[Exposure]], advice: Advice, weight: float | None
) -> Iterator[Comparison]:
    for dose in advice.provision.doses:
        own = advice.treatment.ingredients
        whose = dose.of or (own[0] if len(own) == 1 else "")
        is_named = whose.split()[:1] == name.split()[:1]
        is_by_weight = bool(weight) and dose.unit == "mg/kg"
        if weight and is_by_weight:
            dose = replace(dose, amount=dose.amount * weight, unit="mg")
        units = (dose.unit, f"{dose.unit}s")
        alike = {t: [one for one in parts if one.unit in units] for t, parts in taken.items()}
        if dose.unit == "mL":  # of this product, and not of an ingredient
            alike = {t: parts for t, parts in alike.items() if t is advice.treatment}
            is_named = is_named or not dose.of
        if is_named and (alike := {t: parts for t, parts in alike.items() if parts}):
            comparison = Comparison(name, alike, advice, dose, is_by_weight)
            if comparison.ordered:
                yield comparison


def _passed(found: Sequence[Comparison]) -> Iterator[Comparison]:
    """A limit gives way to a higher dose that the label sets for the same patients, or fewer."""
    # Some doses are for patients of whom nothing says that this is one.
    found = [
        one
        for one in found
        if one.advice.particulars or set(one.advice.verdict.lacking) <= {"indication"}
    ]
    allowed = [one for one in found if not one.exceeds]
    limits = [one for one in found if one.exceeds and not one.dose.is_first]
    limits = [one for one in limits if not any(_tops_its_row(other, one) for other in limits)]
    for one in sorted(limits, key=lambda one: one.ordered / one.dose.amount):
        advice = one.advice
        is_highest = not allowed and one.dose.amount >= max(o.dose.amount for o in limits)
        # Where only the use is unknown, and no use allows so much, it is too much for all.
        is_general = not advice.particulars
        is_sure = advice.is_certain or advice.turns_on_the_use or (is_highest and is_general)
        if (
            not one.dose.is_ceiling
            and is_general
            and not (is_highest and one.dose.period != "dose")
        ):
            continue
        if not is_sure and (is_general or not one.dose.is_ceiling):
            continue
        rivals = [other for other in allowed if _is_a_rival(other, one)]
        if not any(other.advice.is_certain or not advice.is_certain for other in rivals):
            doubt = "the label gives a higher dose elsewhere" if rivals else _of_another_route(one)
            yield replace(one, doubt=doubt or "; ".join(advice.verdict.doubts) * (not is_sure))


def _tops_its_row(other: Comparison, limit: Comparison) -> bool:
    """Of the doses that one row offers the same patients, the highest is the limit."""
    first, second = other.advice.provision, limit.advice.provision
    return (
        other.dose.is_ceiling
        and other.dose.period == limit.dose.period
        and other.dose.amount > limit.dose.amount
        and first is not second
        and (first.passage, first.sentence) == (second.passage, second.sentence)
        and first.condition == second.condition
    )


def _of_another_route(one: Comparison) -> str:
    """A generic name with no route may be the tablet, where the only label is the injection's."""
    routes = one.advice.provision.label.values("openfda.route")
    orders = one.advice.treatment.standing
    is_open = any(not o["route"] and one.ingredient in o["name"].lower() for o in orders)
    is_other = is_open and routes and "ORAL" not in routes and not one.advice.other
    return f"only if it is the {routes[0].lower()} product" if is_other else ""


def _is_a_rival(other: Comparison, limit: Comparison) -> bool:
    if not other.factors >= limit.factors or other.advice.other is not limit.advice.other:
        return False
    if limit.factors and limit.advice.is_certain and other.advice.verdict.unread:
        return False  # a limit for these very patients outranks a dose for some others
    if limit.dose.is_ceiling and cue("study").search(other.advice.provision.sentence):
        return False  # that more was once given lifts no limit
    if other.advice.treatment is not limit.advice.treatment and not limit.advice.other:
        return False
    if other.advice.provision.passage is limit.advice.provision.passage and limit.dose.is_ceiling:
        is_the_same = other.advice.provision is limit.advice.provision
        if is_the_same and (other.is_by_weight or other.dose.period != limit.dose.period):
            return False  # "10 mg/kg, at most 600 mg": both hold
    # A dose that may be taken at once says nothing of how often.
    return other.dose.period != "dose" or limit.dose.period == "dose" or _is_once(limit)


def _is_once(one: Comparison) -> bool:
    return one.ordered == max(part.dose or 0 for part in one.parts)


def _nearest(found: Sequence[Comparison]) -> list[Comparison]:
    """That a dose is within a limit is said only if nothing unread or unknown can lower it."""
    limits = [one for one in found if one.dose.is_ceiling or one.advice.particulars]
    if any(one.is_least or (one.exceeds and not one.dose.is_first) for one in limits):
        return []
    sure = [one for one in limits if one.advice.is_certain and not one.exceeds]
    whole = [one for one in sure if one.dose.period != "dose" or one.parts[0].daily == one.ordered]
    return sorted(whole, key=lambda one: (not one.advice.particulars, one.dose.amount))[:1]


def weekly_taken_daily(treatment: Treatment, advice: Sequence[Advice]) -> Advice | None:
    """If an order is daily, and the label doses only by the week or warns of this very error."""
    weekly = [one for one in advice if any(d.period == "week" for d in one.provision.doses)]
    label = treatment.drug.label
    if not (weekly and label and any(map(_is_daily, treatment.standing))):
        return None
    for section in ("boxed_warning", "warnings_and_cautions", "warnings", DOSING):
        for passage in passages_of(label, section):
            if cue("mistake").search(passage.display):
                return quoting(treatment, label, passage)
    return None if cue("daily").search(label.text(DOSING)) else weekly[0]


def _is_daily(order: Medicine) -> bool:
    daily, weekly = order["daily"], order.get("weekly")
    is_some_days = daily and weekly and weekly["amount"] < 4 * daily["amount"]
    return (order["times_a_day"] or 0) >= 1 and not is_some_days
