"""The concepts to look for in a label: the patient's, and those that a question's words name."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from athena_r1.evidence.patient import Patient
from athena_r1.evidence.patient.prose.cues import status_at
from athena_r1.evidence.patient.prose.results import results_in
from athena_r1.evidence.patient.record import Status
from athena_r1.evidence.patient.showing import lab_words
from athena_r1.evidence.text import convert, quantities_in
from athena_r1.evidence.vocabulary.concepts import Concept, Kind, vocabulary
from athena_r1.evidence.vocabulary.conditions import own_concepts
from athena_r1.evidence.vocabulary.grades import grades_in
from athena_r1.evidence.vocabulary.scales import scales
from athena_r1.evidence.vocabulary.shorthand import abbreviations_in, metabolizer_types
from athena_r1.evidence.vocabulary.words import words_of


@dataclass(frozen=True)
class Keyword:
    concept: Concept
    status: Status = "present"
    text: str = ""
    start: int = -1  # in the question, if its words name it
    is_stated: bool = False  # of the patient, and not only asked about or called to mind
    is_measured: bool = False  # only implied by a number

    @property
    def name(self) -> str:
        return self.concept.name

    @property
    def kind(self) -> Kind:
        return self.concept.kind

    @property
    def is_factor(self) -> bool:
        """A disease, state or habit, as against a drug, test, route or frequency."""
        return self.kind not in ("drug", "drug_class", "term")

    @cached_property
    def broader(self) -> tuple[Concept, ...]:
        """What it implies, nearest first; for a drug, its classes."""
        return vocabulary().broader(self.concept)

    @property
    def family(self) -> str:
        """One key for all grades of a factor: dialysis and CrCl 22 are "renal_impairment"."""
        factors = [concept for concept in self.broader if concept.kind == "factor"]
        return (factors[-1] if factors else self.concept).key


def keywords_of(patient: Patient, text: str) -> tuple[Keyword, ...]:
    """Where the words and the patient differ on a concept, the patient is right."""
    found = {one.concept: replace(one, is_stated=True) for one in _of_the_patient(patient)}
    for one in reversed(keywords_in(text)):
        known = found.get(one.concept)
        if known is None and one.concept.key in patient.get("removed", ()):
            continue
        if known is None or not known.is_stated:
            found[one.concept] = one
        else:
            found[one.concept] = replace(known, text=one.text, start=one.start, is_measured=False)
    keywords = sorted(found.values(), key=lambda one: one.start)
    is_a_mother = {patient["pregnancy"], patient["lactation"]} & {"present", "proposed"}
    babies = ("neonate", "infant", "pediatric") if is_a_mother else ()
    return tuple(one for one in keywords if one.name not in babies)


def keywords_in(text: str) -> list[Keyword]:
    """In order. The "Child" of "Child B" is no child, and "CrCl 118" no renal impairment."""
    values = [(one.start, one.end) for one in results_in(text)]
    values += [(one.start, one.end) for one in grades_in(text)]
    values += [(one.start, one.end) for one in quantities_in(text) if one.kind == "dose"]
    named = [
        (start, end, concept)
        for start, end, concept in (
            *vocabulary().book.find(text, words_of(text)),
            *vocabulary().drugs(text),
        )
        if concept.kind == "term" or not _is_within(start, values)
    ]
    taken = [*values, *((start, end) for start, end, _ in named)]
    named += [
        (start, end, concept)
        for start, end, concept, _ in abbreviations_in(text, text)
        if concept and not _is_within(start, taken)
    ]
    return [
        Keyword(concept, status_at(text, start, end), text[start:end], start)
        for start, end, concept in sorted([*metabolizer_types(text), *named], key=lambda s: s[0])
    ]


def drug_keywords(names: Iterable[str]) -> list[Keyword]:
    return [Keyword(drug, text=name) for name in names for _, _, drug in vocabulary().drugs(name)]


def _is_within(offset: int, spans: Iterable[tuple[int, int]]) -> bool:
    return any(start <= offset < end for start, end in spans)


def _of_the_patient(patient: Patient) -> list[Keyword]:
    """What holds comes last, so that "no kidney disease" does not undo a raised creatinine."""
    known = vocabulary()
    states = {"pregnancy": patient["pregnancy"], "lactation": patient["lactation"]}
    found = [Keyword(known[name], status, name) for name, status in states.items() if status]
    for condition in patient["conditions"]:
        name = condition["name"]
        concepts = own_concepts(condition["concepts"]) or [Concept(name, "condition", (name,))]
        found += (Keyword(concept, condition["status"], name) for concept in concepts)
    for allergy in patient["allergies"]:
        kinds = [one for one in own_concepts(allergy["concepts"]) if one.kind == "allergy"]
        concepts = kinds or [known["hypersensitivity"]]
        found += (Keyword(concept, allergy["status"], allergy["name"]) for concept in concepts)
    for medicine in patient["medicines"]:
        drugs = [one.concept for one in drug_keywords(medicine["ingredients"])]
        concepts = drugs or own_concepts(filter(None, [medicine["drug_class"]]))
        found += (Keyword(concept, medicine["status"], medicine["name"]) for concept in concepts)
    found += _implied_by_numbers(patient)
    return sorted(found, key=lambda one: (one.status != "denied", one.status == "present"))


def _implied_by_numbers(patient: Patient) -> Iterator[Keyword]:
    """As a label words them: 83 years is elderly, and a potassium of 5.8 hyperkalemia."""
    numbers = [("age", patient["age"], "", ""), ("gestation", patient["gestation_weeks"], "", "")]
    for lab in patient["labs"]:
        if (scale := scales().get(lab["measure"])) and lab["upper_limit"] != 1:
            converted = convert(lab["value"], lab["unit"], scale.unit) or lab["value"]
            inside = converted - 0.01 * (lab["comparator"] == "<")
            numbers.append((scale.name, inside, lab["comparator"], lab_words(lab)))
    for measure, value, bound, words in numbers:
        if value is not None and (name := scales()[measure].implies(value, bound)):
            yield Keyword(vocabulary()[name], text=words, is_measured=True)
