"""One review of a patient's medicines against their labels."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import permutations

from athena_r1.evidence.patient import Medicine, Patient
from athena_r1.evidence.provisions import Facts, Treatment, facts_of
from athena_r1.evidence.provisions.actions import BANS
from athena_r1.evidence.review.advice import Advice, advice_for
from athena_r1.evidence.review.allergies import excipient_advice
from athena_r1.evidence.review.doses import Comparison, comparisons
from athena_r1.evidence.review.grid import Cell, factors_of, pair_cell, patient_cells
from athena_r1.evidence.review.pairs import pair_advice
from athena_r1.evidence.review.treatments import allergen_of, treatments_of
from athena_r1.evidence.review.uses import Use, uncovered_use
from athena_r1.evidence.source import LabelSource


@dataclass(frozen=True, eq=False)
class Regimen:
    facts: Facts
    advice: dict[Treatment, list[Advice]]  # of every treatment, apart from that on other drugs
    cells: list[Cell]
    comparisons: list[Comparison]
    uses: list[Use]

    @property
    def treatments(self) -> list[Treatment]:
        return list(self.advice)

    def is_above_maximum(self, cell: Cell) -> bool:
        """Whether the orders pass a ceiling that this cell sets. A ban says more."""
        passed = (one.advice for one in self.comparisons if one.is_overdose)
        return cell.action not in BANS and any(one in cell.advice for one in passed)


def review(
    patient: Patient, orders: Sequence[Medicine], source: LabelSource, question: str
) -> Regimen:
    treatments = treatments_of(orders, source, question)
    allergies = (one for one in patient["allergies"] if one["status"] in ("present", "past"))
    facts = replace(facts_of(patient), allergens=tuple(allergen_of(a, source) for a in allergies))
    cases = {
        own: replace(facts, treatment=own, others=tuple(t for t in treatments if t is not own))
        for own in treatments
    }
    advice = {own: _own_advice(own, case) for own, case in cases.items()}
    on_pairs, factors = pair_advice(list(cases.values())), factors_of(facts)
    cells, uses = [], []
    for own in (one for one in treatments if not one.is_stopped):
        cells += (row := list(patient_cells(own, cases[own], factors, advice[own])))
        advised = {cell.factor.name for cell in row if cell.action in (*BANS, "adjust")}
        use = uncovered_use(own, cases[own], advised, question, source.mentions)
        uses += [use] if use else []
    by_pair: dict[object, list[Advice]] = defaultdict(list)
    for one in on_pairs:
        by_pair[one.treatment, one.other].append(one)
    cells += (
        pair_cell(own, other, by_pair[own, other])
        for own, other in permutations(treatments, 2)
        if not (own.is_stopped and other.is_stopped)
        if not (own.ingredients and own.ingredients == other.ingredients)
    )
    every = [*(one for own in advice.values() for one in own), *on_pairs]
    compared = list(comparisons(treatments, every, patient["weight_kg"]))
    return Regimen(facts, advice, cells, compared, uses)


def _own_advice(treatment: Treatment, facts: Facts) -> list[Advice]:
    found = list(advice_for(treatment, facts))
    if (label := treatment.drug.label) and not treatment.is_stopped:
        found += (one for a in facts.allergens for one in excipient_advice(treatment, label, a))
    return found
