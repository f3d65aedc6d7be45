"""Which look-ups a case calls for, and which of them are still to be made."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from athena_r1.core.ledger import call_signature, fresh_results, latest_turn
from athena_r1.core.records import ToolCall
from athena_r1.core.trace import CALL_AGENT, TOOL_RAG, Entry
from athena_r1.evidence.dosing import asks_for_a_figure
from athena_r1.evidence.patient import Patient
from athena_r1.evidence.provisions.facts import kidney_inputs
from athena_r1.evidence.question import Question
from athena_r1.models.quotes.case import Case
from athena_r1.models.quotes.method import Need, relation_need, section_need

MAX_DRUGS = 30
# Each child takes three rounds of a budget that the whole tree shares.
_MAX_CHILDREN = 8
_MAX_SEARCHES = 3
_FEW = 4  # drugs; among more, those that the question is not about are left to the review
_VAGUE = ("general", "stopping", "interaction")
_ON_OTHER_DRUGS = ("dosage_and_administration", "drug_interactions", "warnings_and_cautions")


@dataclass(frozen=True)
class Lookup:
    need: Need
    arguments: dict[str, Any]
    drug: str | None = None  # set where a child could make the look-up

    @property
    def call(self) -> ToolCall:
        return _call(self.need.tool, **self.arguments)


@dataclass(frozen=True)
class Plan:
    calls: list[ToolCall]  # to make now
    unmade: list[Lookup]


def plan(
    case: Case, trace: Sequence[Entry], at_hand: Collection[str], *, to_the_line: bool = True
) -> Plan:
    """`at_hand` names the tools that can be called now.

    Without `to_the_line`, the deciding words are not looked for: a large model picks its own.
    """
    turn = latest_turn(trace)
    ever_made = {call_signature(call) for call in _calls_in(turn)}
    fresh = {result["call"]["id"] for result in fresh_results(trace)}
    made = {call_signature(call) for call in _calls_in(turn) if call["id"] in fresh}

    unmade = [
        lookup
        for lookup in (*_lookups(case), *(_openings(case) if to_the_line else ()))
        if call_signature(lookup.call) not in made
        and not (lookup.drug and call_signature(_delegation(lookup.drug)) in made)
    ]
    children = []
    if CALL_AGENT in at_hand and 1 < len(case.subjects) <= _MAX_CHILDREN and not ever_made:
        children = [_delegation(drug) for drug in case.subjects]
    own = [lookup for lookup in unmade if not (children and lookup.drug)]
    searches = [
        search
        for need in dict.fromkeys(lookup.need for lookup in own if lookup.need.tool not in at_hand)
        if call_signature(search := _call(TOOL_RAG, description=need.description)) not in ever_made
        and TOOL_RAG in at_hand
    ]
    ready = [lookup.call for lookup in own if lookup.need.tool in at_hand]
    return Plan([*searches, *ready, *children], unmade)


def _lookups(case: Case) -> Iterator[Lookup]:
    for drug in case.subjects[:MAX_DRUGS]:
        yield from _readings(drug, _sections(case))
    if case.task and case.subjects:
        return  # what involves several drugs, or the patient, is the parent's part
    if len(case.drugs) <= _FEW:
        for drug in (drug for drug in case.drugs if drug not in case.subjects):
            yield from _readings(drug, _ON_OTHER_DRUGS)
    if case.drugs and not case.is_comparison and (case.has_factors or case.is_review):
        yield Lookup(relation_need("review"), {})
        yield from _kidney_calculations(case.patient)
    if not case.is_review:
        yield from _doses(case)
        yield from _searches(case)


def _openings(case: Case) -> Iterator[Lookup]:
    subjects = case.subjects[:MAX_DRUGS]
    if case.task or case.is_review or not subjects:
        return
    if case.reaction:
        yield Lookup(relation_need("reaction"), {"drug_names": subjects, "reaction": case.reaction})
    elif case.is_comparison or not case.drugs:
        for drug in subjects[:_FEW]:
            yield Lookup(relation_need("deciding"), {"drug_names": [drug], "alone": True})
    else:
        yield Lookup(relation_need("deciding"), {"drug_names": subjects})


def _doses(case: Case) -> Iterator[Lookup]:
    """Of the drug that is asked about, and not of one that it is given with."""
    text = case.asked.text
    if asks_for_a_figure(case.asked, case.patient) and not case.is_comparison:
        beside = r"(?i)(?:\b(?:with|on|after|plus|taking)|w/|\+) ?"
        own = [drug for drug in case.subjects if not re.search(beside + re.escape(drug), text)]
        own = own or list(case.subjects)
        if len(own) == 1:
            yield Lookup(relation_need("dose"), {"drug_name": own[0]})


def _kidney_calculations(patient: Patient) -> Iterator[Lookup]:
    """For each measure that is not given and can be worked out."""
    given = {lab["measure"] for lab in patient["labs"]}
    if "crcl" in given or not (inputs := kidney_inputs(patient)):
        return
    age, creatinine, sex = inputs
    common = {"age": age, "sex": sex, "creatinine": creatinine, "creatinine_unit": "mg/dL"}
    if "egfr" not in given:
        yield Lookup(relation_need("egfr"), common)
    if weight := patient["weight_kg"]:
        yield Lookup(relation_need("crcl"), {**common, "weight": weight, "weight_unit": "kg"})


def _readings(drug: str, sections: Sequence[str]) -> list[Lookup]:
    needs = dict.fromkeys(filter(None, map(section_need, sections)))
    return [Lookup(need, {"drug_name": drug}, drug) for need in needs]


def _sections(case: Case) -> list[str]:
    """The review tool reads the labels for itself, so a review adds only what a note raises."""
    of_notes = [section for concern in case.concerns for section in _of_a_part(concern)]
    if case.is_review:
        return of_notes
    if case.reaction:
        return ["adverse_reactions", *of_notes]
    asked = _of_a_part(case.asked) if case.concerns or case.task else case.said.sections
    # A condition may be what the drug is for or, if the question is vague, what it causes.
    of_conditions = ["indications_and_usage", *["adverse_reactions"] * (case.topic in _VAGUE)]
    return [*asked, *of_notes, *(of_conditions if case.conditions else ())]


def _of_a_part(part: Question) -> list[str]:
    """A vague question may be about an overdose; a vague note or task is not."""
    is_overdose = any(topic.name == "overdose" for topic in part.topics)
    return [section for section in part.sections if is_overdose or section != "overdosage"]


def _searches(case: Case) -> Iterator[Lookup]:
    """The review has each pair's strictest word; a question about the pair needs the rest too."""
    together = [*case.drugs, *case.classes][:MAX_DRUGS]
    if len(together) > 1:
        # That look-up takes its drugs as given together; only the review knows of a washout.
        few_together = len(together) <= _FEW and not case.is_in_sequence
        if case.classes or (case.is_about_a_pair and few_together):
            yield Lookup(relation_need("pairs"), {"drug_names": together})
    elif case.classes:
        yield Lookup(relation_need("members"), {"drug_class": case.classes[0]})
    elif case.wants_list:
        for condition in case.conditions[:_MAX_SEARCHES]:
            yield Lookup(relation_need("treatments"), {"indication": condition.name})


def _calls_in(turn: Sequence[Entry]) -> list[ToolCall]:
    return [call for entry in turn if entry["kind"] == "thought" for call in entry["calls"]]


def _delegation(drug: str) -> ToolCall:
    return _call(CALL_AGENT, solution=f"Read the label of {drug}.")


def _call(name: str, **arguments: Any) -> ToolCall:
    return ToolCall(id="", name=name, arguments=arguments)
