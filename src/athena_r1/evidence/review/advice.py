"""The provisions that apply, or may apply, to one treatment of a patient."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from athena_r1.evidence.label import Label
from athena_r1.evidence.passages import HIGHLIGHTS, Passage
from athena_r1.evidence.provisions import (
    Action,
    Facts,
    Match,
    Provision,
    Treatment,
    Verdict,
    applies,
    provisions_of,
)
from athena_r1.evidence.provisions.actions import BANS, strictness
from athena_r1.evidence.provisions.conditions import Unread
from athena_r1.evidence.provisions.measures import InRange
from athena_r1.evidence.provisions.orders import Starting
from athena_r1.evidence.provisions.reading import DOSING, SECTIONS

_LATE = "said of starting it, and it is already taken"
_IF_NEW = "only if it is being started"
BORROWED = "from another product's label"


@dataclass(frozen=True, eq=False)
class Advice:
    treatment: Treatment  # whose label says it
    provision: Provision
    verdict: Verdict  # never "no"
    other: Treatment | None = None  # the second drug that it is about
    note: str = ""  # why it is shown, where that is not plain

    @property
    def is_certain(self) -> bool:
        return self.verdict.answer == "yes"

    @property
    def turns_on_the_use(self) -> bool:
        """Whether all that is unknown is what the drug is for."""
        return self.verdict.lacking == ("indication",) and not self.verdict.unread

    @property
    def action(self) -> Action | None:
        return self.provision.action

    @property
    def passages(self) -> tuple[Passage, ...]:
        """In reading order."""
        passages = (self.provision.passage, *self.provision.further)
        return tuple(sorted(passages, key=lambda one: one.start))

    @property
    def particulars(self) -> list[Match]:
        """What sets this patient apart from most who take the drug."""
        return [match for match in self.verdict.matches if not match.is_usual]


def quoting(treatment: Treatment, label: Label, passage: Passage, sentence: str = "") -> Advice:
    """A passage that gives no instruction."""
    return Advice(treatment, Provision(label, passage, sentence, Unread(""), None), Verdict("yes"))


def advice_for(treatment: Treatment, facts: Facts) -> Iterator[Advice]:
    """From its own label. What turns on a second drug is left to the review of pairs."""
    label, alone = treatment.drug.label or treatment.other_form, replace(facts, others=())
    orders = tuple(order | {"phase": "starting"} for order in treatment.orders)
    as_if_new = replace(alone, treatment=replace(treatment, orders=orders))
    for provision in provisions_of(label) if label and not treatment.is_stopped else ():
        verdict = applies(provision, alone)
        if verdict.answer == "no" and provision.action in BANS and not treatment.is_new:
            verdict = applies(provision, as_if_new)
            if verdict.answer != "yes" or Starting() not in provision.condition.leaves():
                continue
            if provision.action == "contraindicated":  # a note need not say that a drug is new
                doubted = replace(verdict, answer="unknown", doubts=(_IF_NEW,))
                yield Advice(treatment, provision, doubted)
            else:
                yield Advice(treatment, replace(provision, action=None), verdict, note=_LATE)
            continue
        # "If not taking A" fails only once the other drugs are known.
        together = applies(provision, facts) if facts.others and verdict.answer != "no" else verdict
        if together.answer == "no":
            continue
        if together.answer == "yes" and provision.doses:  # its examples stand for what was unread
            verdict = replace(verdict, unread=())
        if _may_be_a_later_result(provision, treatment):
            verdict = replace(verdict, answer="unknown", doubts=(*verdict.doubts, _IF_NEW))
        if label is not treatment.other_form:
            yield Advice(treatment, provision, verdict)
        elif provision.action == "contraindicated" and _is_by_mouth(treatment):
            yield Advice(treatment, replace(provision, doses=()), verdict, note=BORROWED)
        elif provision.action in (*BANS, "adjust"):
            verdict = replace(verdict, answer="unknown", doubts=(*verdict.doubts, BORROWED))
            yield Advice(treatment, replace(provision, doses=()), verdict)


def _may_be_a_later_result(provision: Provision, treatment: Treatment) -> bool:
    """A limit on the result before the first dose, where a question only names the drug."""
    leaves = list(provision.condition.leaves())
    is_on_a_result = any(isinstance(one, InRange) and one.is_a_result for one in leaves)
    is_only_named = all(o["origin"] == "case" and not o["phase"] for o in treatment.orders)
    return is_only_named and is_on_a_result and Starting() in leaves


def _is_by_mouth(treatment: Treatment) -> bool:
    """A contraindication of the tablet is one of the capsule. Doses and warnings may differ."""
    routes = treatment.other_form.values("openfda.route") if treatment.other_form else []
    return "ORAL" in routes and all(order["route"] in ("oral", "") for order in treatment.orders)


def _has_a_threshold(provision: Provision) -> bool:
    return any(
        isinstance(one, InRange) and not one.is_grade for one in provision.condition.leaves()
    )


def precedence(advice: Advice) -> tuple[float, ...]:
    """A sort key: certain before possible, strict before mild, particular before general."""
    provision, section = advice.provision, advice.provision.section
    return (
        not advice.is_certain,
        strictness(advice.action),
        len(advice.verdict.doubts),
        advice.action == "adjust" and not (provision.doses and section == DOSING),
        not advice.note,
        advice.action is None and section != "boxed_warning",
        -len({match.factor for match in advice.verdict.matches}) * (advice.action == "adjust"),
        advice.action == "monitor" and not _has_a_threshold(provision),
        provision.passage.subsection == HIGHLIGHTS,
        SECTIONS.index(section) if section in SECTIONS else len(SECTIONS),
    )
