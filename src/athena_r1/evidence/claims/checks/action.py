"""What is to be done and how strictly: bans, negation, stopping, direction, and who comes first."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from athena_r1.evidence.claims.checks.fault import (
    UNMATCHED,
    Fault,
    Pair,
    differs,
    misplaced,
    quoted,
)
from athena_r1.evidence.claims.checks.words import telling
from athena_r1.evidence.claims.reading.assertions import BORNE_OUT_BY, WHO
from athena_r1.evidence.claims.reading.clauses import is_outcome
from athena_r1.evidence.claims.reading.drugs import is_named
from athena_r1.evidence.claims.reading.mark import Mark, has, of_kind
from athena_r1.evidence.claims.reading.terms import marks_in
from athena_r1.evidence.claims.reading.wording import pattern, stem

_FEWEST_MARKS = 3  # "There is no interaction" does not say of what
_REACH = 30  # characters from "after" to the drug that it is said of
_GRADED = {"contraindicated", "avoid", "caution", "permitted"}
_OPPOSITES = ("direction", "timing", "pace", "food", "effect", "hour", "term", "quality", "course")
_PREVENT = stem("prevent")
_CHANGED = (stem("exposure"), stem("dose"))


def check(pair: Pair) -> Iterator[Fault]:
    yield from _stance(pair)
    yield from _permission(pair)
    yield from _indication(pair)
    yield from _force(pair)
    yield from _opposites(pair)
    yield from _who_is_affected(pair)
    yield from _order(pair)


def _stance(pair: Pair) -> Iterator[Fault]:
    claim = pair.claim
    claimed, said = claim.stated("stance"), pair.provision.stated("stance")
    unborne = [_unborne(m, said, pair) for m in claimed if not has(said, *BORNE_OUT_BY[m.value])]
    yield from unborne
    denials, against = (
        [m for m in marks if m.value not in ("caution", "permitted")] for marks in (claimed, said)
    )
    # To deny a contraindication is to speak of it, and that conflict is already told.
    is_denied = has(claimed, "permitted") and has(said, "contraindicated")
    if not against or (is_denied and any(fault.conflicts for fault in unborne)):
        return
    if _is_doubled(denials) and not _is_doubled(pair.provision.own):
        yield Fault(f"The passage says {quoted(against)}, which the statement reverses.", True)
    if len(denials) > len(against):
        yield UNMATCHED
    denies = all(mark.value == "not" for mark in against)
    # "X is a strong inhibitor" may rest on a sentence that forbids such inhibitors.
    classifies = pattern("classifying").search(claim.sentence) and not (claim.offers or denies)
    if not (denials or classifies) or (claim.reassures and not denies):
        # A bare list of conditions affirms nothing, and words that are not known may forbid.
        affirms = claim.offers or has(claim.own, "may", "must", "caution")
        conflicts = not denies if claim.stated("dose") else affirms
        reason = f"The passage says {quoted(against)}, which the statement leaves out."
        yield Fault(reason, conflicts, denies=denies, of_wording=not conflicts)


def _unborne(mark: Mark, said: Sequence[Mark], pair: Pair) -> Fault:
    if mark.value == "contraindicated" and all(other.value == "not" for other in said):
        return Fault("The passage does not call this a contraindication.", elsewhere=True)
    if said and "not" not in (mark.value, said[0].value):
        is_graded = {mark.value, said[0].value} <= _GRADED
        return differs(mark, said, conflicts=is_graded, elsewhere=not is_graded)
    if not said and _instructs(pair):
        return Fault(f'The passage says this without "{mark.text}".', conflicts=True)
    return UNMATCHED


def _is_doubled(marks: Sequence[Mark]) -> bool:
    """As in "should not be avoided"."""
    return any(
        a.kind == b.kind == "stance" and 0 <= b.start - a.end <= len(" be ")
        for a, b in pairwise(marks)
    )


def _instructs(pair: Pair) -> bool:
    """Whether the provision affirms the very thing that the claim denies."""
    first = pair.claim.own.index(pair.claim.stated("stance")[0])
    denied = [m for m in pair.claim.own[first + 1 :] if m.kind != "force"][:1]
    if len(telling(pair.claim.marks)) + pair.claim.names_the_drug < _FEWEST_MARKS:
        return False
    return pair.claim.own[first].value in ("not", "forbidden") and any(
        mark.value
        and mark.kind not in ("phase", "drug", "universal", *WHO)
        and mark.means(said)
        and not said.denied
        for mark in denied
        for said in pair.provision.own
    )


def _permission(pair: Pair) -> Iterator[Fault]:
    """That a passage names a disease or another drug does not mean that use with it is allowed."""
    claim, provision = pair.claim, pair.provision
    if has(provision.own, "contraindicated", "avoid", "forbidden", "barred"):
        return
    is_assured = pattern("reassurance").search(provision.text)
    calls_it_safe = re.search(r"(?i)\bsafe", claim.text)
    if claim.reassures and not is_assured and (calls_it_safe or not provision.permits):
        yield Fault("The passage gives no such assurance.", of_wording=True)
    is_plain = not of_kind(claim.own, "stance", "dose", "interval", "time")
    if claim.offers and is_plain and of_kind(claim.own, *WHO, "drug") and not provision.permits:
        yield Fault("The passage names this, but does not allow it.", of_wording=True)


def _indication(pair: Pair) -> Iterator[Fault]:
    """Only an indication approves, and what prevents a disease need not treat it."""
    claim, provision = pair.claim, pair.provision
    said = f"{provision.heading} {provision.shown}"
    is_approval = pattern("approval").search(claim.text) and not claim.stated("dose")
    if is_approval and not (pattern("approval").search(said) or claim.stated("stance")):
        yield Fault("The passage does not give this as an approved use.", of_wording=True)
    only_prevents = has(provision.own, _PREVENT) and not re.search(r"(?i)\btreat", said)
    if only_prevents and pattern("treating").search(claim.text) and not has(claim.own, _PREVENT):
        yield Fault("The passage speaks of preventing this, not of treating it.", elsewhere=True)


def _force(pair: Pair) -> Iterator[Fault]:
    claim, said = pair.claim, pair.provision.stated("force")
    orders = (m for m in claim.own if is_outcome(m) and m.value != "not" and "%" not in m.text)
    if pair.provision.narrates and (
        claim.offers or any(orders) or has(claim.own, "must", "should")
    ):
        yield Fault("The passage tells of a study, and advises nothing.", elsewhere=True)
    if said and not has(said, "must", "should") and not claim.stated("stance"):
        yield from (differs(m, said, conflicts=False) for m in claim.own if m.value == "must")
        if has(claim.own, "should") and of_kind(pair.provision.sentence, "stance"):
            yield UNMATCHED  # what "may" happen can be the reason for a ban


def _opposites(pair: Pair) -> Iterator[Fault]:
    provision = pair.provision
    for mark in of_kind(pair.claim.own, *_OPPOSITES):
        around = of_kind((*provision.sentence, *provision.titles), mark.kind)
        said = provision.stated(mark.kind) or around
        agreeing = [m for m in said if (m.value, m.denied) == (mark.value, mark.denied)]
        others = [m for m in said if m not in agreeing]
        if agreeing and mark.kind in ("direction", "timing"):
            yield from misplaced(pair, mark, agreeing, others)
        if agreeing and others and sum(m.means(mark) for m in pair.claim.own) > len(agreeing):
            yield differs(mark, others, conflicts=False)
        if not agreeing and not _goes_without_saying(mark, said, pair):
            yield _opposed(mark, [other for other in others if other in provision.own], pair)


def _opposed(mark: Mark, said: Sequence[Mark], pair: Pair) -> Fault:
    claim = pair.claim
    # "After X, wait before Y" has both words, and neither refutes the other.
    if all(has(claim.own, other.value) for other in said):
        return UNMATCHED
    # People and labels alike say "stop" for a pause.
    words = (mark.value, said[0].value)
    if words == ("stop", "hold") and not claim.stated("term"):
        return UNMATCHED
    # A ban on inducers leaves open whether inhibitors are banned as well.
    if mark.kind == "effect" and claim.stated("stance"):
        return differs(mark, said, elsewhere=True)
    is_loose = words == ("hold", "stop") and not has(pair.provision.own, "permanent")
    is_another_change = mark.kind == "direction" and bool(claim.stated("dose"))
    return differs(mark, said, not (is_loose or is_another_change), is_loose or is_another_change)


def _goes_without_saying(mark: Mark, said: Sequence[Mark], pair: Pair) -> bool:
    claim, own = pair.claim, pair.provision.own
    if mark.denied:
        return False
    if said:
        return has(said, "either") and has(claim.own, "may", "not")
    if mark.kind == "direction":
        side = 1 if mark.value == "increase" else -1
        return bool(claim.stated("dose")) or any(m.amount and m.amount.side == side for m in own)
    if mark.value in ("after", "continue"):
        return bool(of_kind(claim.own, "dose", "time", "interval"))
    return mark.value == "with food" and any(m.value == "food" and not m.denied for m in own)


def _who_is_affected(pair: Pair) -> Iterator[Fault]:
    """ "A raises the level of B" is not "B raises the level of A"."""
    claim = pair.claim
    if not claim.stated("direction") or any("%" not in m.text for m in claim.stated("dose")):
        return
    claimed, said = (_owners(text, claim.drug_names) for text in (claim.text, pair.provision.text))
    if claimed and said and not claimed & said:
        yield Fault("In the passage it is the other drug that is affected.", elsewhere=True)
    elif claimed and not said and claim.stated("drug"):
        yield UNMATCHED


def _owners(text: str, names: frozenset[str]) -> set[bool]:
    """For each level or dose with a drug beside it, whether that is the label's own."""
    owners = set()
    for first, second in pairwise(marks_in(text)):
        between = text[first.end : second.start]
        if second.value in _CHANGED and pattern("possessive").fullmatch(between):
            owner = first
        elif first.value in _CHANGED and between.strip() in ("of", "to", "of the", "of these"):
            owner = second
        else:
            continue
        if is_named(owner, names) or owner.kind == "drug" or owner.value == stem("substrate"):
            owners.add(is_named(owner, names))
    return owners


def _order(pair: Pair) -> Iterator[Fault]:
    """A washout from this drug to another is not that of the way back."""
    claim = pair.claim
    if claim.stated("time") and claim.stated("drug"):
        claimed = _comes_first(marks_in(claim.sentence), claim.drug_names)
        said = _comes_first(pair.provision.own, claim.drug_names)
        if len(claimed) == len(said) == 1 and claimed != said:
            yield Fault("The passage has the two drugs in the other order.", elsewhere=True)


def _comes_first(marks: Sequence[Mark], names: frozenset[str]) -> set[bool]:
    """Whether the label's drug is taken first, by each word of sequence that a drug follows."""
    found, cue = set(), None
    for mark in marks:
        is_own = is_named(mark, names) or (mark.kind == "word" and mark.text.isupper())
        cue = cue if cue and mark.start - cue.end < _REACH else None
        if cue is None and mark.value in ("after", "stop", "before", "start"):
            cue = mark
        elif cue and (is_own or mark.kind == "drug"):
            found.add((cue.value in ("after", "stop")) == is_own)
            cue = None
    return found
