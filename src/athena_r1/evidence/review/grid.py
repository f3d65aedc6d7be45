"""Every drug in play against every fact about the patient and every other drug."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from athena_r1.core.records import GapReason
from athena_r1.evidence.provisions import Action, Facts, Treatment, provisions_of
from athena_r1.evidence.provisions.actions import BANS, is_stricter
from athena_r1.evidence.provisions.allergies import kinship
from athena_r1.evidence.provisions.facts import CLEARANCE, EGFR, GESTATION, LIVER
from athena_r1.evidence.provisions.measures import InRange
from athena_r1.evidence.provisions.wording import data
from athena_r1.evidence.review.advice import Advice, precedence, quoting
from athena_r1.evidence.review.links import links_from
from athena_r1.evidence.review.mentions import mention_of, words_for
from athena_r1.evidence.vocabulary.concepts import vocabulary
from athena_r1.evidence.vocabulary.conditions import name_of, own_concepts

NAMED = "named here; no instruction for this patient was recognised"
BEYOND = "this limit is for another band than the patient's"
PAST_WASHOUT = "past this washout"
ROWS = {
    EGFR: "kidney",
    CLEARANCE: "kidney",
    "liver function": "liver",
    "pregnancy status": "pregnancy",
}  # of the facts that may be lacking


@dataclass(frozen=True)
class Factor:
    name: str  # "kidney", "allergy: penicillin", "heart failure", another treatment's name
    detail: str = ""  # "eGFR 28"
    phrases: tuple[str, ...] = ()  # by which a label may name it
    is_known: bool = True  # whether silence on these phrases is silence on it


@dataclass(frozen=True, eq=False)
class Cell:
    """One drug's label on one factor."""

    treatment: Treatment
    factor: Factor
    advice: Sequence[Advice]  # the strictest that is certain comes first
    otherwise: GapReason  # its state if no advice is certain
    other: Treatment | None = None  # if the factor is a drug

    @property
    def leading(self) -> list[Advice]:
        """What is certain, and what may apply and would be stricter. That ends any reassurance."""
        certain = next((one for one in self.advice if one.is_certain), None)
        possible = next((one for one in self.advice if not one.is_certain), None)
        if not (certain and possible and is_stricter(possible.action, certain.action)):
            return list(self.advice[:1])
        return [possible] if certain.action in (None, "no_change") else [certain, possible]

    @property
    def action(self) -> Action | None:
        """A dose that is adjusted for each use is adjusted, whichever this is."""
        for one in self.leading:
            if one.is_certain or (one.turns_on_the_use and one.action == "adjust"):
                return one.action
        return None

    @property
    def possible_ban(self) -> Literal["contraindicated", "avoid"] | None:
        """Something about this patient must point to it: a fact that nobody gave does not."""
        for one in self.leading:
            is_open = not one.is_certain and self.action not in BANS
            is_open = is_open and bool(one.particulars or self.other)
            if is_open and (one.action == "contraindicated" or one.action == "avoid"):
                return one.action
        return None

    @property
    def state(self) -> Literal["addressed"] | GapReason:
        if self.action or any(one.is_certain or not one.action for one in self.leading):
            return "addressed"
        if not self.advice or self.otherwise in ("not_found", "unavailable"):
            return self.otherwise
        return "not_checked" if self.other else "missing_patient_fact"


def factors_of(facts: Facts) -> list[Factor]:
    """What the patient is or has now. Past complaints count only where a label speaks of them."""
    words = data("words")["factors"]
    found = [
        Factor(value.factor, value.words, tuple(words[value.factor]))
        for name in (EGFR, CLEARANCE, LIVER, "age", GESTATION)
        if (value := facts.values.get(name)) and value.factor
    ]
    for allergen in facts.allergens:
        is_known = not allergen.failure
        found.append(
            Factor(allergen.factor, allergen.allergy["reaction"], (allergen.name,), is_known)
        )
    for held in (one for one in facts.conditions if one.status in ("present", "proposed")):
        own = own_concepts(held.concepts)
        wider = (*own, *(one for concept in own for one in vocabulary().broader(concept)))
        wordings = (phrase for concept in wider for phrase in concept.phrases)
        phrases = (held.factor, *map(name_of, held.concepts), *wordings)
        if held.factor != "age":
            found.append(Factor(held.factor, held.words, phrases, bool(held.concepts)))
    return list({factor.name: factor for factor in reversed(found)}.values())[::-1]


def patient_cells(
    treatment: Treatment, facts: Facts, factors: Sequence[Factor], advice: Sequence[Advice]
) -> Iterator[Cell]:
    rows: dict[str, list[Advice]] = defaultdict(list)
    listed = {factor.name: factor for factor in factors}
    for one in sorted(advice, key=precedence):
        for match in one.particulars:
            rows[match.factor].append(one)
            listed.setdefault(match.factor, Factor(match.factor, match.words))
        for name in (ROWS[fact] for fact in one.verdict.lacking if fact in ROWS):
            if name not in listed and one.action in (*BANS, "adjust") and not one.particulars:
                rows[name].append(one)
    akin = {one.factor for one in facts.allergens if kinship(treatment.drug, one)}
    for name in dict.fromkeys([*listed, *rows]):
        factor = listed.get(name, Factor(name))
        found = rows.get(name) or _beyond(treatment, facts, name) or _usual(advice, name)
        found = found or _named(treatment, factor)
        state = _unread(treatment, factor.is_known and name not in akin)
        yield Cell(treatment, factor, found, state)


def pair_cell(treatment: Treatment, other: Treatment, advice: Sequence[Advice]) -> Cell:
    is_read = treatment.item.fully_read and other.item.fully_read
    is_sought = is_read and not (advice or treatment.is_stopped or other.is_stopped)
    factor = Factor(other.name, "", words_for(other.drug, treatment.drug) if is_sought else ())
    found = sorted(advice, key=lambda one: precedence(one)[:2]) or _named(treatment, factor)
    if not found and (treatment.is_stopped or other.is_stopped):
        found = _past_washout(treatment, other)
    return Cell(treatment, factor, found, _unread(treatment, is_read), other)


def _beyond(treatment: Treatment, facts: Facts, factor: str) -> list[Advice]:
    """How far the patient's kidneys are from a ban."""
    label = treatment.drug.label
    for provision in provisions_of(label) if label and factor == "kidney" else ():
        leaves = provision.condition.leaves() if provision.action in BANS else ()
        bands = [one for one in leaves if isinstance(one, InRange) and one.factor == factor]
        is_numbered = any(not one.is_grade for one in bands)
        people = (one for one in provision.condition.leaves() if one.kind == "person")
        if is_numbered and all(one.holds(facts).answer == "no" for one in bands):
            if any(one.holds(facts).answer == "no" for one in people):
                continue
            quoted = quoting(treatment, provision.label, provision.passage, provision.sentence)
            return [replace(quoted, note=BEYOND)]
    return []


def _usual(advice: Sequence[Advice], factor: str) -> list[Advice]:
    """The row for sound kidneys, or the dose for the indication, tells nobody to do anything."""
    for one in advice:
        if any(match.factor == factor for match in one.verdict.matches):
            quoted = one.provision
            return [quoting(one.treatment, quoted.label, quoted.passage, quoted.sentence)]
    return []


def _past_washout(treatment: Treatment, other: Treatment) -> list[Advice]:
    for link in links_from(treatment.drug, other.drug):
        if link.settled and (one := link.provision).takes.wait(treatment, other):
            quoted = quoting(treatment, one.label, one.passage, one.sentence)
            return [replace(quoted, note=PAST_WASHOUT)]
    return []


def _named(treatment: Treatment, factor: Factor) -> list[Advice]:
    label = treatment.drug.label
    if label and (found := mention_of(label, factor.phrases)):
        return [replace(quoting(treatment, label, *found), note=NAMED)]
    return []


def _unread(treatment: Treatment, is_read: bool) -> GapReason:
    if treatment.item.kind == "unavailable" or treatment.item.kind == "not_found":
        return treatment.item.kind
    return "silent" if is_read and treatment.drug.label else "not_checked"
