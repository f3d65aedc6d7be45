"""Questions about a disease: drugs that all treat it, and a patient whom only one of them suits."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain
from random import Random

from athena_r1.evidence.label import Label
from athena_r1.evidence.names import ingredients_of
from athena_r1.evidence.source import LabelSource
from athena_r1.research.questions.draft import WRONG_OPTIONS, Draft, Named
from athena_r1.research.questions.drugs import data
from athena_r1.research.questions.facts import (
    Found,
    find,
    pattern,
    templates,
    terms_absent,
    terms_in,
)
from athena_r1.research.questions.names import name_for
from athena_r1.research.questions.uses import INDICATIONS, Use, labels_naming, uses_of
from athena_r1.research.seeds import random_for
from athena_r1.research.stage import RejectedError

CATEGORY = "Treatment choice"
_MOST_LABELS = 60  # read for one disease
_MOST_CANDIDATES = 12
_SAFETY = ("contraindications", "boxed_warning", "warnings_and_cautions", "warnings", "precautions")
_ADULT = 18


@dataclass(frozen=True)
class _Patient:
    ask: str
    suited: list[tuple[Use, Found]]  # each drug with the sentence that decides
    ruled_out: list[tuple[Use, Found]]


def candidates_with(
    drug: Named, source: LabelSource, is_allowed: Callable[[Label], bool], rng: Random
) -> list[Use]:
    """One use of this drug, then the same use of others. No two share an ingredient."""
    if not (uses := list(uses_of(drug))):
        raise RejectedError("the label names no disease plainly")
    found, taken = [rng.choice(uses)], set(ingredients_of(drug.label))
    condition = found[0].condition
    labels = labels_naming(condition, source, _MOST_LABELS)
    for label in rng.sample(labels, len(labels)):
        if len(found) == _MOST_CANDIDATES:
            break
        if is_allowed(label) and taken.isdisjoint(ingredients_of(label)):
            with suppress(RejectedError, StopIteration):
                other = uses_of(name_for(label, source, None))
                found.append(next(use for use in other if use.condition == condition))
                taken.update(ingredients_of(label))
    if len(found) == 1:
        raise RejectedError("no other drug treats the disease")
    return found


def drug_in(use: Use) -> Named:
    return use.found.source.drug


def write_case(candidates: Sequence[Use], rng: Random) -> Draft:
    """The first candidate is among the options, as the answer or not."""
    own = candidates[0]
    patients = [
        patient
        for patient in chain(_children(candidates, rng), _comorbid(candidates))
        if patient.suited and patient.ruled_out
        if own in (patient.suited[0][0], patient.ruled_out[0][0])
    ]
    if not patients:
        raise RejectedError("no patient sets the drugs apart")
    rng.shuffle(patients)
    patient = max(patients, key=lambda each: min(len(each.ruled_out), WRONG_OPTIONS))
    options = [patient.suited[0], *patient.ruled_out[:WRONG_OPTIONS]]
    drugs = [drug_in(use) for use, _ in options]
    reasons = [f'{drug_in(use).name}: "{found.sentence}"' for use, found in options]
    sources = [options[0][0].found.source, *(found.source for _, found in options)]
    return Draft(
        question=patient.ask.replace("{disease}", own.condition),
        answer=drugs[0].name,
        wrong=[drug.name for drug in drugs[1:]],
        explanation=f"Only {drugs[0].name} suits. The labels say: {' '.join(reasons)}",
        category=CATEGORY,
        drugs=drugs,
        sources=list(dict.fromkeys(sources)),
    )


def _children(candidates: Sequence[Use], rng: Random) -> Iterator[_Patient]:
    """One label covers the age in this very indication; the others cover no child at all."""
    words = data("patients")["child"]
    adult_only = [
        (use, found)
        for use in candidates
        if not pattern(words["sign"]).search(drug_in(use).label.text(INDICATIONS))
        for found in _unestablished(drug_in(use))[:1]
    ]
    for use in candidates:
        ages = pattern(words["from_age"]).findall(use.found.sentence)
        if len(ages) == 1 and int(ages[0]) < _ADULT:
            age = rng.randint(max(int(ages[0]), words["youngest"]), _ADULT - 1)
            ask = _wording(words["ask"], use.condition).replace("{age}", str(age))
            yield _Patient(ask, [(use, use.found)], adult_only)


def _wording(wordings: Sequence[str], matter: str) -> str:
    """One matter always has the same, so that a repeat is seen to be one."""
    return random_for(0, matter).choice(wordings)


def _unestablished(drug: Named) -> list[Found]:
    words = data("patients")["child"]
    if any(find(drug, "pediatric_use", words["established"])):
        return []
    return list(find(drug, "pediatric_use", words["unestablished"]))


def _comorbid(candidates: Sequence[Use]) -> Iterator[_Patient]:
    """The others contraindicate a condition of which one label's safety sections show no sign."""
    template = templates()["contraindication"]
    barred: dict[str, dict[Use, Found]] = {}
    for use in candidates:
        for found in find(drug_in(use), template.field, template.find):
            if not pattern(template.unless).search(found.sentence):
                for term in terms_in(found.match["it"], template.terms):
                    barred.setdefault(term, {}).setdefault(use, found)
    fields = (*_SAFETY, INDICATIONS, "dosage_and_administration")
    silent = [
        (use, found, terms_absent([drug_in(use).label], fields, template.terms))
        for use in (candidates if barred else ())
        for found in list(find(drug_in(use), template.field, "^."))[:1]
    ]
    for term, ruled_out in barred.items():
        suited = [(use, found) for use, found, absent in silent if term in absent]
        ask = _wording(data("patients")["comorbid"]["ask"], term).replace("{condition}", term)
        yield _Patient(ask, suited, list(ruled_out.items()))
