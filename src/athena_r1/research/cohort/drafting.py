"""From a profile to a study file, for a person to read and edit."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from athena_r1.core.blocking import off_loop
from athena_r1.core.errors import InputError
from athena_r1.core.text import checked_text
from athena_r1.evidence.names import ingredients_of
from athena_r1.evidence.source import LabelSource
from athena_r1.nodes.workbench import Workbench
from athena_r1.research.cohort import published, spelling, wording
from athena_r1.research.cohort.listing import Labels, labels_of
from athena_r1.research.cohort.proposals import Proposal, propose
from athena_r1.research.cohort.study import UNEXPOSED, Comparison, ConceptSet, Outcome, Study
from athena_r1.research.cohort.study_file import write_study
from athena_r1.research.cohort.terms import Domain, Match, Terms

_LONGEST_TERM = 255
_NEGATIVE_CONTROLS = 4
_MEMBERS_NAMED = 3


@dataclass(frozen=True)
class Draft:
    study: Study
    matches: dict[str, Match]
    families: dict[int, set[int]]
    labels: list[Labels]  # the drug's, and the comparator's

    def write(self, path: Path) -> None:
        write_study(path, self.study, {name: self._shown(m) for name, m in self.matches.items()})

    def lines(self) -> Iterator[tuple[dict[str, Any], str]]:
        """For each hypothesis, its JSON and its text."""
        for outcome in self.study.comparisons[0].outcomes:
            match = self.matches[outcome.name]
            line = {
                "outcome": outcome.name,
                "label": outcome.label,
                "evidence": outcome.evidence,
                "match": match.state,
                "concept_id": match.concept and match.concept.id,
                "candidates": list(map(published.concept, match.candidates)),
            }
            head = f"**{outcome.name}**: {wording.LABEL_STATES[outcome.label][0]}"
            yield line, "\n  ".join([head, *self._shown(match), *outcome.evidence]) + "\n"

    def remarks(self) -> Iterator[str]:
        comparison = self.study.comparisons[0]
        for name in (*comparison.drugs(), *comparison.profile):
            yield "\n  ".join([f"{name}:", *self._shown(self.matches[name])])
        for name, labels in zip(comparison.drugs(), self.labels, strict=True):
            if labels.gap:
                yield f"The controls were not checked against {name}. {labels.gap.basis}"
        if not comparison.positive_controls:
            yield "No positive control could be suggested. Add your own."
        if not comparison.negative_controls:
            yield "No negative control could be suggested. Add your own."
        if unresolved := self.study.unresolved():
            yield f"The study will not run until these are settled: {', '.join(unresolved)}."

    def _shown(self, match: Match) -> list[str]:
        if match.concept:
            head = f"{match.concept}; descendants: {len(self.families[match.concept.id]) - 1:,}"
            return [head, *(f"Also matched, and not used: {one}" for one in match.candidates)]
        head = f"{match.state.upper()}. " + (
            "Candidates:" if match.concepts else "No name is near."
        )
        return [head, *(f"- {concept}" for concept in match.concepts)]


async def draft_study(
    bench: Workbench, terms: Terms, drug: str, comparator: str, profile: Sequence[str], limit: int
) -> Draft:
    def find(term: str, domain: Domain) -> Match:
        return terms.find(checked_text(term, f"{domain.lower()}'s name", _LONGEST_TERM), domain)

    drugs = [find(name, "Drug") for name in (drug, comparator) if name != UNEXPOSED]
    conditions = [find(name, "Condition") for name in profile]
    given = [*drugs, *conditions]
    if drug == UNEXPOSED or len(_distinct(given, [])) < len(given):
        raise InputError("The drug, the comparator and the conditions must all differ.")
    source = await off_loop(bench.labels)
    own, *others = [_labels(source, terms, match) for match in drugs]
    proposals = await propose(
        bench,
        _asked(drugs[0], own),
        [condition.term for condition in conditions],
        limit,
        is_coded=lambda name: terms.find(name, "Condition").state != "unmatched",
    )
    by_name = {proposal.outcome: proposal for proposal in proposals}
    proposed = _distinct((terms.find(name, "Condition") for name in by_name), given)
    if not proposed:
        raise InputError("Every outcome that was proposed is part of the profile.")
    outcomes = proposed[:limit]
    positive = _positive_control(terms, own, others, [*given, *outcomes])
    negative = _negative_controls(terms, [own, *others], [*given, *outcomes, *positive])

    def described(matches: list[Match]) -> list[Outcome]:
        return [_outcome(match.term, own, by_name.get(match.term)) for match in matches]

    comparison = Comparison(
        exposure=drugs[0].term,
        comparator=drugs[1].term if others else UNEXPOSED,
        profile=[condition.term for condition in conditions],
        outcomes=described(outcomes),
        positive_controls=described(positive),
        negative_controls=described(negative),
    )
    matches = {match.term: match for match in (*given, *outcomes, *positive, *negative)}
    sets = {n: ConceptSet(concepts=[m.concept.id] if m.concept else []) for n, m in matches.items()}
    title = f"Adverse events after {comparison.exposure}"
    families = terms.families([match.concept for match in matches.values() if match.concept])
    study = Study(title=title, comparisons=[comparison], concept_sets=sets)
    return Draft(study, matches, families, [own, *others])


def _labels(source: LabelSource, terms: Terms, drug: Match) -> Labels:
    return labels_of(source, drug.term, terms.ingredients(drug.concept) if drug.concept else [])


def _asked(drug: Match, labels: Labels) -> str:
    """Tools look up drugs, not classes, so a class comes with some of its members."""
    members = dict.fromkeys(name for label in labels.read for name in ingredients_of(label))
    names = [name for name in members if name not in drug.term.lower()]
    return f"{drug.term}, such as {', '.join(names[:_MEMBERS_NAMED])}," if names else drug.term


def _distinct(matches: Iterable[Match], taken: Sequence[Match]) -> list[Match]:
    kept = list(taken)
    for match in matches:
        if not any(
            match.term.casefold() == one.term.casefold()
            or (match.concept and match.concept == one.concept)
            for one in kept
        ):
            kept.append(match)
    return kept[len(taken) :]


def _positive_control(
    terms: Terms, own: Labels, others: Sequence[Labels], taken: Sequence[Match]
) -> list[Match]:
    """An effect that this label warns of, and the comparator's does not."""
    names = (n for n in own.warned_of() if all(o.listing(n).state == "not_listed" for o in others))
    resolved = (m for name in names if (m := terms.find(name, "Condition")).concept)
    return list(islice((m for m in resolved if _distinct([m], taken)), 1))


def _negative_controls(
    terms: Terms, labels: Sequence[Labels], taken: Sequence[Match]
) -> list[Match]:
    matches = (
        terms.find(name, "Condition")
        for name in spelling.listed("negative_controls")
        if all(one.listing(name).state not in ("listed", "related") for one in labels)
    )
    return _distinct((match for match in matches if match.concept), taken)[:_NEGATIVE_CONTROLS]


def _outcome(name: str, labels: Labels, proposal: Proposal | None) -> Outcome:
    listing = labels.listing(name)
    evidence = [*(proposal.evidence if proposal else ()), listing.basis]
    return Outcome(name=name, label=listing.state, evidence=list(dict.fromkeys(evidence)))
