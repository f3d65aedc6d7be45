"""Where a piece and a label set other doses or limits for one case.

Finding none shows nothing: most wordings cannot be compared.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from athena_r1.evidence.documents import scope
from athena_r1.evidence.documents.naming import Names
from athena_r1.evidence.documents.piece import Piece
from athena_r1.evidence.label import Label
from athena_r1.evidence.names.traits import traits_in
from athena_r1.evidence.passages import Passage
from athena_r1.evidence.passages.passage import LEVELS
from athena_r1.evidence.passages.tables import CELLS, ROWS
from athena_r1.evidence.provisions import Dose, Provision, provisions_in, provisions_of
from athena_r1.evidence.provisions.actions import BANS
from athena_r1.evidence.provisions.measures import InRange
from athena_r1.evidence.provisions.statements import DOSING
from athena_r1.evidence.text import quantities_in

_SOME_DRUG = "?"  # a partner that is only named by its class


@dataclass(frozen=True)
class Difference:
    how: str  # follows the file's name: "gives another dose"
    provision: Provision  # the label's


@dataclass(frozen=True)
class _Rule:
    """A provision, and the case that it is for."""

    provision: Provision
    bands: tuple[InRange, ...]
    partners: frozenset[str]  # the other drugs that it is about
    further: frozenset[str]  # the kinds of its other conditions, but for the use
    uses: frozenset[str]

    @classmethod
    def of(cls, provision: Provision, names: Names, own: frozenset[str]) -> "_Rule":
        leaves = list(provision.condition.leaves())
        bands = [one for one in leaves if isinstance(one, InRange)]
        numeric = [one for one in bands if not one.is_grade] or bands
        passage = provision.passage
        stem = passage.stem.display if passage.stem else ""
        has_partner = any(one.kind == "drug" for one in leaves)
        places = (provision.sentence, stem, passage.heading.rpartition(LEVELS)[2])
        named = (frozenset(names.drugs(words)) - own for words in places)
        partners = next(filter(None, named), frozenset([_SOME_DRUG]))
        # What is not understood in a row is mostly its indication.
        uses = {"use", "unread"} if passage.section.endswith("_table") else {"use"}
        others = (one.kind for one in leaves if not isinstance(one, InRange))
        return cls(
            provision,
            tuple(one for one in numeric if not (one.measure == "age" and one.is_usual)),
            partners if has_partner else frozenset(),
            frozenset(others) - {"drug", *uses},
            frozenset(
                concept.name
                for use in scope.uses_in([passage.heading, stem, provision.sentence])
                for concept in (use.concept, *use.broader)
            ),
        )

    @property
    def doses(self) -> list[Dose]:
        return [dose for dose in self.provision.doses if not dose.of]

    @property
    def bans(self) -> bool:
        return self.provision.action in BANS

    @property
    def is_in_words(self) -> bool:
        """ "Marked impairment" cannot be held against a number."""
        return any(band.is_grade for band in self.bands)

    def may_meet(self, other: "_Rule") -> bool:
        """Some patient may be under both."""
        pairs = ((a, b) for a in self.bands for b in other.bands if _is_same_measure(a, b))
        return all(a.range.overlaps(b.range) for a, b in pairs)

    def is_like(self, other: "_Rule") -> bool:
        """They turn on the same facts, though perhaps at other limits."""
        return (
            all(any(_is_same_measure(a, b) for b in other.bands) for a in self.bands)
            and all(any(_is_same_measure(a, b) for a in self.bands) for b in other.bands)
            and self.is_in_words == other.is_in_words
            and bool(self.partners) == bool(other.partners)
            and (not self.partners or bool(self.partners & other.partners - {_SOME_DRUG}))
            and not (self.uses and other.uses and self.uses.isdisjoint(other.uses))
            and other.further <= self.further
        )

    def shares_patients(self, other: "_Rule") -> bool:
        pairs = ((a, b) for a in self.bands for b in other.bands if _is_same_measure(a, b))
        shared = (a.range & b.range for a, b in pairs)
        return self.is_like(other) and all(one.low < one.high for one in shared)


def difference(
    piece: Piece, label: Label, names: Names, own: frozenset[str], beside: frozenset[str]
) -> Difference | None:
    """`own` names the label's drug, as `Named.drug` does.

    `beside` names those it is to be taken with, if any. A rule for another pair is not compared.
    """
    routes = traits_in(label.text("openfda.route") or label.name).routes
    if scope.is_for_another_route(piece, routes):
        return None
    said = [_Rule.of(one, names, own) for one in provisions_in(label, _as_passage(piece))]
    said = [one for one in said if _is_of_the_drug_alone(one, piece, names, own)]
    if beside:
        said = [one for one in said if not one.partners or one.partners & {*beside, _SOME_DRUG}]
    if not said:
        return None
    rules = [_Rule.of(one, names, own) for one in provisions_of(label)]
    found = (one for rule in said for one in _differences(rule, rules, is_a_row=bool(piece.cells)))
    return next(found, None)


def _as_passage(piece: Piece) -> Passage:
    heading = LEVELS.join(piece.headings)
    section = f"{DOSING}_table" if piece.cells else DOSING
    above = ROWS.join(filter(None, [*piece.lead, CELLS.join(piece.header)]))
    stem = Passage(section, 0, 0, above) if above else None
    return Passage(section, 0, 0, CELLS.join(piece.cells) or " ".join(piece.lines), heading, stem)


def _is_of_the_drug_alone(rule: _Rule, piece: Piece, names: Names, own: frozenset[str]) -> bool:
    """Beside another drug's name, a dose may be that drug's."""
    return (
        bool(rule.partners)
        or own.issuperset(names.drugs(rule.provision.sentence))
        or (rule.bans and not own.isdisjoint(piece.subjects))
    )


def _differences(said: _Rule, rules: Sequence[_Rule], *, is_a_row: bool) -> Iterator[Difference]:
    is_specific = bool(said.bands or said.partners)
    alike = [one for one in rules if said.is_like(one)]
    same = [one for one in alike if said.shares_patients(one)]
    if said.bans and is_specific:
        bans = [one for one in alike if one.bans]
        if any(_covers(one, said) for one in bans):
            return
        yield from (Difference("sets another limit", one.provision) for one in bans if one in same)
        yield from (
            Difference("advises against what the label gives a dose for", one.provision)
            for one in same
            if one.doses
        )
    for dose in said.doses:
        if is_specific:
            yield from (
                Difference("gives a dose where the label advises against use", one.provision)
                for one in same
                if one.bans
            )
        met = [one for one in rules if said.may_meet(one) and _may_stand_for(one, said, dose)]
        if not any(_allows(one, dose) for one in met):
            yield from _other_doses(dose, same, is_specific=is_specific)
        elif not (is_a_row and any(band.factor == "kidney" for band in said.bands)):
            # A table of bands may divide one of the label's in two.
            yield from _other_limits(said, [one for one in alike if _allows(one, dose)])


def _may_stand_for(rule: _Rule, said: _Rule, dose: Dose) -> bool:
    """The label's usual dose is no match for one that it adjusts for these patients."""
    if said.partners:
        return bool(rule.partners & said.partners) or _SOME_DRUG in rule.partners
    if all(band.is_usual for band in said.bands):
        is_for_some = rule.partners or not all(band.is_usual for band in rule.bands)
        return not (dose.is_ceiling and is_for_some)
    return any(a.factor == b.factor for a in said.bands for b in rule.bands)


def _other_doses(dose: Dose, same: Sequence[_Rule], *, is_specific: bool) -> Iterator[Difference]:
    """With no band or partner to tell the case by, only a maximum can be compared."""
    for rule in sorted(same, key=lambda one: len(one.doses)):
        for theirs in rule.doses:
            if (theirs.unit, theirs.period) != (dose.unit, dose.period):
                continue
            if theirs.is_ceiling and dose.is_ceiling:
                yield Difference("sets another maximum", rule.provision)
            elif theirs.is_ceiling and dose.amount > theirs.amount:
                yield Difference("gives more than the label's maximum", rule.provision)
            elif is_specific and not theirs.is_ceiling and theirs.is_first == dose.is_first:
                yield Difference("gives another dose", rule.provision)


def _other_limits(said: _Rule, agreeing: Sequence[_Rule]) -> Iterator[Difference]:
    for band in (one for one in said.bands if one.range.sign and not one.is_usual):
        theirs = [b for one in agreeing for b in one.bands if _is_same_measure(band, b)]
        if theirs and all(one.range.sign and not _ends_alike(band, one) for one in theirs):
            yield Difference("sets another limit for the same dose", agreeing[0].provision)


def _allows(rule: _Rule, dose: Dose) -> bool:
    """A `Dose` is the top of its range, and the words may give a foot."""
    amounts = (one for one in quantities_in(rule.provision.sentence) if one.kind == "dose")
    foot = min(
        (a.range.low / a.range.high for a in amounts if a.range.low > 0 < a.range.high < math.inf),
        default=1,
    )
    for theirs in rule.provision.doses:
        if (theirs.unit, theirs.period) != (dose.unit, dose.period):
            continue
        if dose.is_ceiling or math.isclose(dose.amount, theirs.amount):
            is_allowed = math.isclose(dose.amount, theirs.amount)
        else:
            is_allowed = (0 if theirs.is_ceiling else foot) <= dose.amount / theirs.amount <= 1
        if is_allowed:
            return True
    return False


def _covers(ban: _Rule, said: _Rule) -> bool:
    """It forbids for these patients too, and begins no later and no sooner."""
    pairs = ((a, b) for a in said.bands for b in ban.bands if _is_same_measure(a, b))
    return all(_ends_alike(a, b) or b.range.covers(a.range) for a, b in pairs)


def _is_same_measure(one: InRange, other: InRange) -> bool:
    """An eGFR and a clearance stand in for each other."""
    filtration = one.factor == other.factor == "kidney" and "creatinine" not in (
        one.measure,
        other.measure,
    )
    return filtration or (one.measure, one.unit) == (other.measure, other.unit)


def _ends_alike(one: InRange, other: InRange) -> bool:
    """ "Below 30" and "29 or less" are one limit."""
    slack = 1 if min(one.range.high, abs(one.range.low)) >= 10 else 0
    ends = ((one.range.low, other.range.low), (one.range.high, other.range.high))
    return all(a == b or abs(a - b) <= slack for a, b in ends)
