"""Reasons not to vouch for a dose that seems to be the patient's."""

import re
from collections.abc import Sequence

from athena_r1.evidence.dosing.bands import OF_THE_BODY, bands_for, fits, is_a_child, rules_out
from athena_r1.evidence.dosing.matching import label_uses, terms_for, terms_of, titled_uses
from athena_r1.evidence.dosing.options import (
    Option,
    basis_of,
    doses_of,
    dosing_statements,
    options_of,
)
from athena_r1.evidence.dosing.wording import cue
from athena_r1.evidence.label import Label
from athena_r1.evidence.passages import passages_of
from athena_r1.evidence.provisions import Facts, Provision, applies, provisions_of
from athena_r1.evidence.provisions.actions import BANS, action_of
from athena_r1.evidence.provisions.bands import bands_of
from athena_r1.evidence.provisions.facts import LIVER
from athena_r1.evidence.provisions.measures import InRange
from athena_r1.evidence.provisions.reading import DOSING
from athena_r1.evidence.text import is_negated, quantities_in
from athena_r1.evidence.vocabulary.conditions import broader, concepts_in

_ORGANS = {"kidney": r"renal|creatinine clearance|CrCl|CLcr|GFR", LIVER: r"hepatic|Child.Pugh"}
_MEASURES = {"kidney": r"(?i)(?:clearance|Cr ?Cl|CL ?cr|GFR)", "weight": r"(?i)\bweight\b"}


def doubt_about(option: Option, question: str, facts: Facts) -> str:
    """Empty if there is none."""
    if _is_for_another_use(option, question):
        return "the dose that was read may be for another use or route"
    if _is_in_another_phase(option, question):
        return "the dose that was read may be for another part of the course"
    if "age" not in bands_for(option.whom) and not _suits_the_age(option, facts):
        return "the label does not plainly give this dose at this age"
    if not basis_of(option.dose) and _is_one_of_several(option, question, facts):
        return "the label says more than this for the patient's kidney function"
    if _has_an_unread_band(option, facts):
        return "it is not plain which row of the label's table is this patient's"
    if _lacks_the_kidney_value(option, question, facts):
        return "the label doses by kidney function, and no clearance or eGFR could be read"
    if _ignores_support(option, question):
        return "the label does not give this dose for dialysis or a like support"
    if _may_be_changed(option, facts) or _ignores_liver_tests(option, question, facts):
        return "the label may change the dose for this patient's kidneys, liver or other drugs"
    return ""


def unlisted_use(label: Label, question: str) -> str:
    """What the question says that it is for, if no word of that is in the label's indications."""
    for one in concepts_in(question):
        words = question[one.start : one.end]
        if one.kind == "condition" and re.search(r"(?i)\bfor $", question[: one.start]):
            dosed = (terms_for(option).words for option in options_of(label))
            own = terms_of([words], label).words | broader(one.concept)
            return "" if own & label_uses(label).union(*dosed) else words
    return ""


def _is_for_another_use(option: Option, question: str) -> bool:
    """The label doses the use or the route that was asked about, and this dose is not said to."""
    label = option.statement.label
    own, asked = terms_for(option), terms_of([question], label)
    if asked.routes and own.routes and not own.routes & asked.routes:
        return True
    uses = asked.words & label_uses(label)
    is_dosed = any(terms_for(one).words & uses for one in options_of(label))
    is_for_a_state = any(factor not in OF_THE_BODY for factor in bands_for(option.titles))
    return is_dosed and bool(titled_uses(option)) and not (own.words & uses or is_for_a_state)


def _is_one_of_several(option: Option, question: str, facts: Facts) -> bool:
    """Another sentence or cell for this kidney function says otherwise, and nothing picks ours."""
    label = option.statement.label
    is_named = terms_for(option).words & terms_of([question], label).words
    if is_named or (option.role in ("first", "later") and cue(option.role).search(question)):
        return False
    for one in dosing_statements(label):
        context = (one.text, *one.headings, one.caption)
        bands = [band for band in bands_for(context).get("kidney", ()) if not band.is_grade]
        doses = {dose.range for dose in doses_of(one)}
        differs = (
            option.dose.range not in doses if doses else action_of(one.text) in (*BANS, "no_change")
        )
        is_beside = one.sentence == option.statement.sentence and one is not option.statement
        if (differs or (is_beside and doses)) and bands and not rules_out(context, facts):
            return True
    return False


def _has_an_unread_band(option: Option, facts: Facts) -> bool:
    """Its table goes by a measure that the patient has, and its own figures were not read."""
    statement, stem = option.statement, option.passage.stem
    headings = (*statement.headings, option.column) if statement.caption else ()
    if not any(_is_an_unread_band(one) for one in headings):
        return False
    rows = (one for one in options_of(statement.label) if one.passage.stem == stem)
    factors = {factor for one in rows for factor in _banded(one.statement.headings)}
    above = " ".join([stem.display if stem else "", *option.titles])
    factors |= {factor for factor, named in _MEASURES.items() if re.search(named, above)}
    known = {one.factor for one in facts.values.values()}
    return bool((factors & known) - _banded(option.whom))


def _is_an_unread_band(heading: str) -> bool:
    kinds = [one.kind for one in quantities_in(heading)]
    is_a_band = re.match(r"\W*\d", heading) or re.search(_MEASURES["kidney"], heading)
    return bool(is_a_band) and kinds[:1] in (["number"], ["level"]) and not _banded([heading])


def _banded(context: Sequence[str]) -> set[str]:
    found = bands_for(context).items()
    return {factor for factor, bands in found if not all(band.is_grade for band in bands)}


def _lacks_the_kidney_value(option: Option, question: str, facts: Facts) -> bool:
    """The usual dose stands in where nothing is said of the kidneys, and only there."""
    if any(one.factor == "kidney" for one in facts.values.values()):
        bands = bands_for(option.whom).get("kidney", ())
        is_usual = any(band.is_usual and not band.is_grade for band in bands)
        is_open = is_usual and fits(option.whom, facts)["kidney"] == "unknown"
        return is_open and not facts.is_normal("kidney")
    is_given = re.search(rf"{_MEASURES['kidney']}[^.,;?\d]{{0,25}}\d", question)
    dosing = option.statement.label.text(DOSING)
    return bool(is_given and re.search(_ORGANS["kidney"], dosing, re.IGNORECASE))


def _is_in_another_phase(option: Option, question: str) -> bool:
    asked = {phase for phase in ("first", "later") if cue(phase).search(question)}
    is_of_one_day = re.search(r"(?i)\bday \d", question) and "per cycle" in option.after[:12]
    return bool(is_of_one_day) or (len(asked) == 1 and {*asked, option.role} == {"first", "later"})


def _suits_the_age(option: Option, facts: Facts) -> bool:
    """It names no age, so the label's other words for the same dose decide, and then its uses."""
    label, dose = option.statement.label, option.dose
    same = (one for one in options_of(label) if one.dose.to(dose.unit) == dose.range)
    if {fits(one.whom, facts).get("age") for one in same} == {None, "no"}:
        return False
    if is_a_child(facts):
        return _is_for_children(label, facts)
    purpose = [one.display for one in passages_of(label, "indications_and_usage")[:1]]
    return fits(purpose, facts).get("age") != "no"


def _is_for_children(label: Label, facts: Facts) -> bool:
    texts = [one.display for one in passages_of(label, "indications_and_usage")]
    answers = {fits([text], facts).get("age") for text in texts} - {None}
    is_premature = facts.values["age"].range.low < 0.5 and re.search(
        "(?i)prematur", " ".join(texts)
    )
    if is_premature or answers - {"no"}:
        return True
    studied = [one.display for one in passages_of(label, "pediatric_use")]
    affirmed = (one for one in studied if cue("for_children").search(one))
    if any(fits([one], facts).get("age") != "no" for one in affirmed):
        return True
    return bool(studied) and not answers and not cue("not_for_children").search(studied[0])


def _ignores_support(option: Option, question: str) -> bool:
    """A dose for a patient on dialysis or another circuit must be said to be one."""
    said = [
        one for one in cue("support").finditer(question) if not is_negated(question, *one.span())
    ]
    own = " ".join((*option.context, option.statement.label.text("indications_and_usage")))
    is_dialysis = all(re.search(r"(?i)dialys|^HD|^PD", one[0]) for one in said)
    return bool(said) and not (
        is_dialysis and re.search("(?i)dialysis|chronic kidney disease", own)
    )


def _ignores_liver_tests(option: Option, question: str, facts: Facts) -> bool:
    """Labels grade the liver by several tests at once, and one result does not give the grade."""
    tests = [value for name, value in facts.values.items() if name.endswith(" ULN")]
    is_raised = any(value.range.high > 1 for value in tests)
    is_unread = not tests and cue("liver_tests").search(question) and "normal" not in question
    dosing = option.statement.label.text(DOSING)
    is_dosed_by_it = re.search(r"(?i)hepatic (?:impairment|dysfunction|insufficiency)", dosing)
    is_allowed_for = cue("liver_tests").search(" ".join(option.context))
    return bool((is_raised or is_unread) and is_dosed_by_it and not is_allowed_for)


def _may_be_changed(option: Option, facts: Facts) -> bool:
    if not (facts.others or facts.conditions or set(facts.values) - {*OF_THE_BODY}):
        return False
    label, covered = option.statement.label, {*OF_THE_BODY, *bands_for(option.whom)}
    is_with_a_drug = cue("with_a_drug").search(" ".join(option.context))
    for one in provisions_of(label):
        if one.section != DOSING or one.passage == option.passage or not _changes_the_dose(one):
            continue
        verdict = applies(one, facts)
        factors = {m.factor for m in verdict.matches if not (m.is_usual or m.is_the_use)} - covered
        is_of_a_drug = one.condition.kind == "drug" and not is_with_a_drug
        if factors and verdict.answer == "yes" and (is_of_a_drug or bands_of([one.condition])):
            return True
    return any(_may_need_less(label, organ, facts) for organ in _ORGANS if organ not in covered)


def _changes_the_dose(provision: Provision) -> bool:
    """A regimen's usual dose "in combination with" another drug changes nothing."""
    is_a_regimen = provision.condition.kind == "drug" and not (
        cue("changed").search(provision.sentence) or cue("with_a_drug").search(provision.sentence)
    )
    return provision.action in BANS or (provision.action == "adjust" and not is_a_regimen)


def _may_need_less(label: Label, organ: str, facts: Facts) -> bool:
    """The organ is impaired, and the dosing section speaks of it in words that do not exempt."""
    known = [one for one in facts.values.values() if one.factor == organ]
    if not known or facts.is_normal(organ) or not re.search(_ORGANS[organ], label.text(DOSING)):
        return False
    answers = {
        (one.action == "no_change", applies(one, facts).answer)
        for one in provisions_of(label)
        if one.section == DOSING
        and any(
            isinstance(leaf, InRange) and leaf.factor == organ for leaf in one.condition.leaves()
        )
    }
    return (True, "yes") not in answers and {answer for _, answer in answers} != {"no"}
