"""Concept sets, expanded through the database's own vocabulary."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

from athena_r1.core.errors import InputError
from athena_r1.research.cohort.records import Records
from athena_r1.research.cohort.records.source import IdFilter
from athena_r1.research.cohort.study import ConceptSet

# The table that holds each domain's records, with its concept and date columns.
EVENT_TABLES = {
    "Drug": ("drug_exposure", "drug_concept_id", "drug_exposure_start_date"),
    "Condition": ("condition_occurrence", "condition_concept_id", "condition_start_date"),
    "Procedure": ("procedure_occurrence", "procedure_concept_id", "procedure_date"),
    "Observation": ("observation", "observation_concept_id", "observation_date"),
}


@dataclass(frozen=True)
class Concept:
    id: int
    name: str
    domain: str

    def __str__(self) -> str:
        return f"{self.name} ({self.id})"


@dataclass(frozen=True)
class ExpandedSet:
    named: list[Concept]
    members: frozenset[int]
    unlinked: list[Concept]  # whose descendants were wanted, and that concept_ancestor lacks

    def holds(self, other: "ExpandedSet") -> bool:
        return other.members <= self.members

    @property
    def tables(self) -> list[str]:
        return sorted(EVENT_TABLES[domain][0] for domain in self.domains)

    @property
    def domains(self) -> set[str]:
        return {concept.domain for concept in self.named}


def named_concepts(records: Records, ids: Collection[int]) -> dict[int, Concept]:
    """An id that could match no record is refused, since it would read as "no events"."""
    records.load(
        "named",
        "concept",
        {
            "concept_id": "id",
            "concept_name": "text",
            "domain_id": "text",
            "standard_concept": "text",
        },
        among=IdFilter("concept_id", ids),
    )
    found = {id: rest for id, *rest in records.rows("FROM named")}
    concepts = {}
    for id in ids:
        if id not in found:
            raise InputError(f"The concept {id} is not in this database's table concept.")
        name, domain, standard = found[id]
        concept = concepts[id] = Concept(id, name or "unnamed", (domain or "").capitalize())
        if not standard:
            raise InputError(f"{concept} is not a standard concept. Give the one that it maps to.")
        if concept.domain not in EVENT_TABLES:
            raise InputError(f"{concept} is not of the domains {', '.join(EVENT_TABLES)}.")
    return concepts


def descendants(records: Records, ids: Collection[int]) -> dict[int, set[int]]:
    """As concept_ancestor has them. A whole one has each concept among its own."""
    families: dict[int, set[int]] = {id: set() for id in ids}
    if ids:
        records.load(
            "family",
            "concept_ancestor",
            {"ancestor_concept_id": "id", "descendant_concept_id": "id"},
            among=IdFilter("ancestor_concept_id", ids),
        )
        for ancestor, descendant in records.rows("FROM family"):
            families[ancestor].add(descendant)
    return families


def expand(records: Records, sets: Mapping[str, ConceptSet]) -> dict[str, ExpandedSet]:
    ids = {name: [*one.concepts, *one.exclude] for name, one in sets.items()}
    concepts = named_concepts(records, sorted({id for listed in ids.values() for id in listed}))
    families = descendants(records, {id for n in sets if sets[n].descendants for id in ids[n]})

    def members(listed: list[int], whole: bool) -> frozenset[int]:
        return frozenset(listed).union(*(families[id] for id in listed if whole))

    return {
        name: ExpandedSet(
            [concepts[id] for id in one.concepts],
            members(one.concepts, one.descendants) - members(one.exclude, one.descendants),
            [concepts[id] for id in one.concepts if one.descendants and not families[id]],
        )
        for name, one in sets.items()
    }
