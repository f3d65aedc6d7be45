"""A patient in the form that conditions are tested against."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import product

from athena_r1.evidence.formulas import Sex, ckd_epi_2021, cockcroft_gault
from athena_r1.evidence.label import Label
from athena_r1.evidence.names import ingredients_of
from athena_r1.evidence.patient import Lab, Medicine, Patient
from athena_r1.evidence.patient.quantities import quantities
from athena_r1.evidence.patient.record import Allergy, Condition, Status
from athena_r1.evidence.patient.values import shown
from athena_r1.evidence.provisions.drugs import Drug, Item, drug_of, unlabelled_drug
from athena_r1.evidence.text import Range
from athena_r1.evidence.vocabulary.concepts import key_of
from athena_r1.evidence.vocabulary.conditions import broader, name_of
from athena_r1.evidence.vocabulary.scales import scales

EGFR, CLEARANCE, LIVER, GESTATION = "eGFR", "creatinine clearance", "liver", "gestation"
ADULT, ELDERLY = 18, 65
_CHILDBEARING = Range(12, 55)


def _from(low: float, high: float) -> Range:
    return Range(low, high, includes_high=False)


# What a word stands for on its scale, the narrowest or worst first.
KIDNEY_GRADES = {
    "hemodialysis": _from(0, 15),
    "end_stage_renal_disease": _from(0, 15),
    "severe_renal_impairment": _from(15, 30),
    "moderate_renal_impairment": _from(30, 60),
    "mild_renal_impairment": _from(60, 90),
    "renal_impairment": _from(0, 60),
}
LIVER_GRADES = {  # in Child-Pugh points
    "severe_hepatic_impairment": Range(10, 15),
    "moderate_hepatic_impairment": Range(7, 9),
    "mild_hepatic_impairment": Range(5, 6),
    "hepatic_impairment": Range(5, 15),
}
AGES = {
    "neonate": _from(0, 0.08),
    "infant": _from(0, 2),
    "adolescent": _from(12, ADULT),
    "pediatric": _from(0, ADULT),
    "elderly": Range(ELDERLY),
}
TRIMESTERS = {
    "first_trimester": _from(0, 14),
    "second_trimester": _from(14, 28),
    "third_trimester": Range(28, 44),
    "pregnancy": Range(0, 44),
}
_STAGES = {"3a": _from(45, 60), "3b": _from(30, 45)}
_NORMAL = {EGFR: Range(90), LIVER: Range(0, 0)}
# Laboratories differ, so a result without its own limit is held against all that are usual.
_UPPER_LIMITS = {"ALT": (30, 55), "AST": (30, 48), "bilirubin": (1.0, 1.3)}
_ROWS = {
    **dict.fromkeys(KIDNEY_GRADES, "kidney"),
    **dict.fromkeys(AGES, "age"),
    "hepatic_impairment": "liver",
    "pregnancy": "pregnancy",
}
_NO_STEADY_STATE = frozenset({"acute_kidney_injury", "hemodialysis"})


@dataclass(frozen=True)
class Value:
    """What is known of one measure: a number, or the ends of a grade or of conflicting results."""

    range: Range
    words: str  # for the reader: "eGFR 28", "moderate hepatic impairment"
    factor: str  # the grid's row
    is_estimated: bool = False


@dataclass(frozen=True)
class Held:
    """A disease, procedure, genotype or habit of the patient or a relative."""

    factor: str  # the grid's row: "history of stroke"
    concepts: tuple[str, ...]
    status: Status = "present"
    qualifiers: frozenset[str] = frozenset()
    days_ago: int | None = None
    words: str = ""  # the result that implies it, if one does

    @cached_property
    def implied(self) -> frozenset[str]:
        return frozenset().union(*map(broader, self.concepts))


@dataclass(frozen=True, eq=False)
class Allergen:
    allergy: Allergy
    drug: Drug  # the substance read as a drug, which gives its other names and its classes
    failure: str = ""  # why a look-up for it failed

    @property
    def name(self) -> str:
        return self.allergy["name"].lower()

    @property
    def factor(self) -> str:
        return f"allergy: {self.name}"


@dataclass(frozen=True, eq=False)
class Treatment:
    """One product that is taken, proposed or lately stopped, with every order for it."""

    name: str  # short and plain: "simvastatin"
    item: Item
    orders: tuple[Medicine, ...] = ()
    other_form: Label | None = None  # the label of another product, where this one has none

    @cached_property
    def ingredients(self) -> tuple[str, ...]:
        label = self.drug.label
        return tuple(ingredients_of(label) if label else sorted(self.drug.names))

    @property
    def is_dosed(self) -> bool:
        return any(order["dose"] or order["daily"] for order in self.standing)

    @property
    def drug(self) -> Drug:
        return self.item.drug

    @property
    def is_stopped(self) -> bool:
        return bool(self.orders) and all(order["status"] == "past" for order in self.orders)

    @property
    def is_new(self) -> bool:
        taken = (o["status"] == "present" and o["phase"] != "starting" for o in self.orders)
        return not any(taken) and not self.is_stopped

    @property
    def stopped_days_ago(self) -> int | None:
        days = [order["stopped_days_ago"] for order in self.orders]
        return None if None in days else min((d for d in days if d is not None), default=None)

    @property
    def standing(self) -> list[Medicine]:
        """The orders that count. A proposed dose replaces the present one."""
        taken = [order for order in self.orders if order["status"] == "present"]
        proposed = [order for order in self.orders if order["status"] == "proposed"]
        dosed = [order for order in proposed if order["dose"]]
        return dosed[-1:] or taken or proposed[-1:]


@dataclass(frozen=True)
class Facts:
    values: Mapping[str, Value] = field(default_factory=dict)  # by the measure's name
    conditions: tuple[Held, ...] = ()
    sex: str | None = None
    pregnancy: Status | None = None
    allergens: tuple[Allergen, ...] = ()
    treatment: Treatment | None = None  # the one whose label is read
    others: tuple[Treatment, ...] = ()

    @property
    def may_conceive(self) -> bool:
        age = self.values.get("age")
        return self.sex == "female" and (age is None or age.range.overlaps(_CHILDBEARING))

    def is_normal(self, factor: str) -> bool:
        """Whether the kidneys are sound, or the age is that of an adult who is not elderly."""
        usual = {"kidney": Range(60), "age": _from(ADULT, ELDERLY)}.get(factor)
        known = (self.values.get(name) for name in (EGFR, CLEARANCE, "age"))
        own = [value.range for value in known if value and value.factor == factor]
        return bool(usual and own and all(map(usual.covers, own)))

    def has(self, concept: str) -> bool:
        return any(one.status == "present" and concept in one.implied for one in self.conditions)


def facts_of(patient: Patient) -> Facts:
    values = dict(_results(patient["labs"]))
    values |= _kidney(patient, values)
    graded = {
        LIVER: _graded(patient, LIVER_GRADES, "liver") or _denied(patient, LIVER, "hepatic"),
        "age": _age(patient),
        GESTATION: _gestation(patient),
    }
    values |= {name: value for name, value in graded.items() if value}
    if weight := patient["weight_kg"]:
        values["weight"] = Value(Range(weight, weight), f"{shown(weight)} kg", "weight")
    return Facts(values, tuple(_conditions(patient)), patient["sex"], patient["pregnancy"])


def facts_under(label: Label, patient: Patient) -> Facts:
    """As one label sees the patient. No other label is read, so drugs are known by their names."""
    own, orders, others = drug_of(label), [], []
    for order in patient["medicines"]:
        if order["status"] in ("denied", "someone_else"):
            continue
        drug = unlabelled_drug(order["name"], order["ingredients"] or [order["name"]])
        if drug.names <= own.names:
            orders.append(order)
        else:
            others.append(
                Treatment("/".join(sorted(drug.names)), Item(drug, "not_found"), (order,))
            )
    allergens = (
        Allergen(one, unlabelled_drug(one["name"], one["ingredients"] or [one["name"]]))
        for one in patient["allergies"]
        if one["status"] in ("present", "past")
    )
    treatment = Treatment(label.name.lower(), Item(own, "product"), tuple(orders))
    return replace(
        facts_of(patient), treatment=treatment, others=tuple(others), allergens=tuple(allergens)
    )


def kidney_inputs(patient: Patient) -> tuple[float, float, Sex] | None:
    """Age, creatinine and sex, if kidney function can be estimated from them."""
    results = [lab for lab in patient["labs"] if lab["name"] == "creatinine"]
    age, sex = patient["age"], patient["sex"]
    is_steady = not any(
        condition["status"] == "present" and _NO_STEADY_STATE & broader(concept)
        for condition in patient["conditions"]
        for concept in condition["concepts"]
    )
    if not (results and age and age >= ADULT and sex and is_steady) or results[-1]["comparator"]:
        return None
    return age, results[-1]["value"], sex


def _span(ranges: Sequence[Range]) -> Range:
    low, high = min(ranges, key=lambda one: one.low), max(ranges, key=lambda one: one.high)
    return Range(low.low, high.high, low.includes_low, high.includes_high)


def _implied_by(lab: Lab) -> str:
    """The name of the condition that a result shows, as 5.8 shows hyperkalemia."""
    scale = scales().get(lab["measure"])
    if scale is None or lab["name"] in (EGFR, CLEARANCE, "creatinine") or "ULN" in lab["unit"]:
        return ""
    value = lab["value"] * (1000 if lab["unit"].startswith("×10³") else 1)
    return scale.implies(value, lab["comparator"]) or ""


def _results(labs: Sequence[Lab]) -> Iterator[tuple[str, Value]]:
    for name in dict.fromkeys(lab["name"] for lab in labs):
        own = [lab for lab in labs if lab["name"] == name]
        title = "CrCl" if name == CLEARANCE else name
        words = " or ".join(f"{title} {lab['comparator']}{shown(lab['value'])}" for lab in own)
        is_kidney = name in (EGFR, CLEARANCE, "creatinine")
        factor = "kidney" if is_kidney else _implied_by(own[-1]) or name
        known = _span([Range.of(lab["comparator"], lab["value"]) for lab in own])
        if name in quantities() and own[-1]["unit"] == quantities()[name].unit:
            yield name, Value(known, words, factor)
        limit = own[-1]["upper_limit"]
        if limits := (limit, limit) if limit else _UPPER_LIMITS.get(name):
            multiples = Range(known.low / limits[1], known.high / limits[0])
            yield f"{name} ULN", Value(multiples, words, factor)


def _kidney(patient: Patient, results: Mapping[str, Value]) -> dict[str, Value]:
    measured = {name: results[name] for name in (EGFR, CLEARANCE) if name in results}
    estimated = dict(_estimates(patient))
    graded = _graded(patient, KIDNEY_GRADES, "kidney")
    if graded and graded.words == "hemodialysis" and not measured:
        held = (one for one in patient["conditions"] if one["status"] in ("present", "proposed"))
        kinds = (own for one in held for own in one["concepts"] if "hemodialysis" in broader(own))
        return {EGFR: replace(graded, words=name_of(next(kinds)))}
    flags = (flag for flag in patient["flags"] if flag["kind"] == "conflict")
    if any(name in measured for flag in flags for name in flag["about"]):
        both = [*measured.values(), *list(estimated.values())[:1]]
        words = " or ".join(one.words for one in both)
        return dict.fromkeys(measured, Value(_span([one.range for one in both]), words, "kidney"))
    if measured or estimated:
        return measured if CLEARANCE in measured else estimated | measured
    graded = graded or _denied(patient, EGFR, "renal")
    return {EGFR: graded} if graded else {}


def _estimates(patient: Patient) -> Iterator[tuple[str, Value]]:
    if inputs := kidney_inputs(patient):
        age, creatinine, sex = inputs
        found = {EGFR: ckd_epi_2021(age, creatinine, sex)} if creatinine else {}
        if creatinine and (weight := patient["weight_kg"]):
            found[CLEARANCE] = cockcroft_gault(age, weight, creatinine, sex)
        for name, value in found.items():
            words = f"{'eGFR' if name == EGFR else 'CrCl'} about {value:.0f} by creatinine"
            yield name, Value(Range(value, value), words, "kidney", is_estimated=True)


def _graded(patient: Patient, grades: Mapping[str, Range], factor: str) -> Value | None:
    held = [one for one in patient["conditions"] if one["status"] in ("present", "proposed")]
    scored = [one for one in held if one["grade"]]
    for conditions, (concept, known) in product((scored, held), grades.items()):
        for condition in conditions:
            if any(concept in broader(own) for own in condition["concepts"]):
                stage = condition["grade"]["value"] if condition["grade"] else ""
                words = f"stage {stage}" if stage in _STAGES else name_of(concept)
                return Value(_STAGES.get(stage, known), words, factor)
    return None


def _denied(patient: Patient, measure: str, organ: str) -> Value | None:
    denied = (one for one in patient["conditions"] if one["status"] == "denied")
    if any(f"{organ}_impairment" in one["concepts"] for one in denied):
        return Value(_NORMAL[measure], f"no {organ} impairment", "")
    return None


def _age(patient: Patient) -> Value | None:
    age = patient["age"]
    if age is None:
        return _graded(patient, AGES, "age")
    words = f"{shown(round(age, 1))} years" if age >= 2 else f"{age * 12:.0f} months"
    return Value(Range(age, age), words if age >= 0.16 else f"{age * 365.25:.0f} days", "age")


def _gestation(patient: Patient) -> Value | None:
    if patient["pregnancy"] != "present":
        return None
    if weeks := patient["gestation_weeks"]:
        return Value(Range(weeks, weeks), f"{shown(weeks)} weeks", "pregnancy")
    found = _graded(patient, TRIMESTERS, "pregnancy")
    is_graded = found and found.words != "pregnancy"
    return found if is_graded else Value(TRIMESTERS["pregnancy"], "", "pregnancy")


def _conditions(patient: Patient) -> Iterator[Held]:
    """Those that were named, those that a result implies, and allergic reactions."""
    yield from (_held(one) for one in patient["conditions"] if one["status"] != "denied")
    for lab in patient["labs"]:
        if name := _implied_by(lab):
            yield Held(name, (key_of(name),), words=f"{lab['name']} {shown(lab['value'])}")
    for allergy in (one for one in patient["allergies"] if one["status"] in ("present", "past")):
        for concept in allergy["reaction_concepts"]:
            yield Held(f"history of {name_of(concept)}", (concept,), "past")
    if patient["lactation"] in ("present", "proposed"):
        yield Held("lactation", ("lactation",))


def _held(condition: Condition) -> Held:
    concepts, status = tuple(condition["concepts"]), condition["status"]
    is_own = concepts and ":" not in concepts[0]
    name = name_of(concepts[0]) if is_own else condition["name"].lower()
    before = {"past": "history of ", "someone_else": "family history of "}.get(status, "")
    grade = condition["grade"]
    qualifiers = [*condition["qualifiers"], *([f"class {grade['value']}"] if grade else [])]
    qualifiers += f"{name} {condition['name']}".lower().split()
    held = Held(before + name, concepts, status, frozenset(qualifiers), condition["days_ago"])
    rows = (row for concept, row in _ROWS.items() if concept in held.implied)
    return replace(held, factor=next(rows, held.factor)) if not before else held
