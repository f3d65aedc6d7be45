"""How each provision answers an assertion, and which of them decides."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from athena_r1.evidence.claims.checks import Fault, Pair, faults_of
from athena_r1.evidence.claims.checks.scope import covers
from athena_r1.evidence.claims.checks.words import is_same, is_weak, telling
from athena_r1.evidence.claims.reading.amounts import GOAL
from athena_r1.evidence.claims.reading.assertions import WHO, Assertion
from athena_r1.evidence.claims.reading.mark import Mark, has
from athena_r1.evidence.claims.reading.provisions import Provision, provisions_of
from athena_r1.evidence.claims.verdicts import Judgement, Verdict
from athena_r1.evidence.passages import Passage
from athena_r1.evidence.provisions.actions import BANS

UNRELATED = Fault("The passage does not speak of this.", of_wording=True)
AMBIGUOUS = Fault("Another passage on the same thing says otherwise.", of_wording=True)
_NEAR = 0.5  # for a name in a provision's own words or row, and not only in a heading
_NAMED = ("drug", "condition")
_PRESCRIBED = ("dose", "stance", "interval", "time", "direction", "timing", "course", "universal")


@dataclass(frozen=True)
class Fit:
    faults: Sequence[Fault]
    provision: Provision | None = None
    drug: str = ""  # whose label it is from
    shared: frozenset[Mark] = frozenset()  # the assertion's marks that it states itself
    subject: frozenset[Mark] = frozenset()  # those that say what it is about, also in its titles
    unread: frozenset[Mark] = frozenset()  # the assertion's words that it lacks
    aptness: float = 0  # how far it is about the assertion's subject
    is_its_row: bool = False  # it is for the very disease and band or grade that is named
    bans: bool = False  # it rules out a drug or a disease with which the assertion allows use
    narrates: bool = False  # it tells of a study, which refutes no advice

    @property
    def conflicts(self) -> bool:
        return not self.narrates and any(fault.conflicts for fault in self.faults)

    @property
    def is_for_others(self) -> bool:
        return any(fault.elsewhere and not fault.of_wording for fault in self.faults)

    @property
    def may_be_judged(self) -> bool:
        """Whether no fact of the two was found to differ."""
        return not (self.is_for_others or any(fault.conflicts for fault in self.faults))

    @property
    def verdict(self) -> Verdict:
        """Only a provision that is about the same thing in all else can contradict."""
        if not self.conflicts:
            return "unsupported" if self.faults else "supported"
        is_elsewhere = any(fault.elsewhere for fault in self.faults)
        is_anchored = any(mark.kind in ("dose", *_NAMED) for mark in self.shared | self.subject)
        is_plain = all(f.conflicts for f in self.faults) and len(self.unread) <= is_anchored
        if is_elsewhere:
            return "contradicted" if is_plain and len(self.faults) == 1 else "unsupported"
        return (
            "contradicted" if is_plain or self.is_its_row or self._is_its_regimen else "unsupported"
        )

    @property
    def _is_its_regimen(self) -> bool:
        """It has the very disease, dose and frequency, so stray wording excuses no conflict."""
        kinds = {mark.kind for mark in self.shared | self.subject}
        is_plain = not self.unread and all(f.conflicts or f.of_wording for f in self.faults)
        return is_plain and kinds >= {"condition", "dose", "interval"}

    @property
    def judgement(self) -> Judgement:
        gravest = min(self.faults, key=lambda f: (not f.conflicts, f.of_wording), default=None)
        reason = gravest.reason if gravest else "Its figures and terms agree with the passage."
        return Judgement(self.verdict, reason)

    @property
    def closeness(self) -> tuple[int, float]:
        shared = sum(3 if mark.amount else 1 for mark in self.shared)
        faults = sum(1 if fault.of_wording else 2 for fault in self.faults) + 3 * self.narrates
        rank = ("unsupported", "contradicted", "supported").index(self.verdict)
        return rank, self.aptness + shared - faults


def is_telling(assertion: Assertion) -> bool:
    return assertion.reassures or bool(telling(assertion.own))


def worst(fits: Sequence[Fit]) -> Fit:
    order = ("contradicted", "unsupported", "supported")
    return min(fits, key=lambda fit: (order.index(fit.verdict), fit.may_be_judged))


def fits_of(
    claim: Assertion, passages: Iterable[Passage], drug: str, patient: tuple[Mark, ...] = ()
) -> list[Fit]:
    provisions = (provision for passage in passages for provision in provisions_of(passage))
    return [_fit(Pair(claim, provision, drug, patient)) for provision in provisions]


def best(fits: Sequence[Fit]) -> Fit:
    """Support counts only if no provision that is nearer to the claim's subject says otherwise."""
    rivals = [fit for fit in fits if fit.conflicts and not fit.is_for_others]
    apt = max((fit.aptness for fit in rivals), default=0)
    is_banned = any(fit.bans for fit in rivals)
    rivals += (f for f in fits if f.faults and not f.narrates and all(x.denies for x in f.faults))
    # A dose for other diseases does not become this patient's by being named in passing.
    if any(len(fit.faults) == 1 and fit.faults[0].other_disease for fit in fits):
        fits = [fit for fit in fits if fit.faults or _names_a_disease(fit)]
    standing = [
        replace(fit, faults=[AMBIGUOUS]) if not fit.faults and _is_ambiguous(fit, rivals) else fit
        for fit in fits
        if not fit.may_be_judged or (fit.aptness >= apt and not is_banned)
    ]
    nearest = max(standing, key=lambda fit: fit.closeness, default=Fit([UNRELATED]))
    if nearest.verdict != "contradicted":
        return nearest
    # What has the very figure, and is behind only by a hint, leaves the matter open.
    exact = (f for f in fits if not f.faults and any(mark.amount for mark in f.shared))
    close = (fit for fit in exact if not is_banned and 0 < apt - fit.aptness <= _NEAR)
    standing += (replace(fit, faults=[AMBIGUOUS]) for fit in close)
    doubts = (fit for fit in standing if _may_bear_it_out(fit, nearest))
    return max(doubts, key=lambda fit: fit.closeness, default=nearest)


def _may_bear_it_out(fit: Fit, refuting: Fit) -> bool:
    """It has what the refuting provision lacks, in words that could not be matched."""
    if fit.narrates or not fit.may_be_judged or fit.aptness < refuting.aptness - 1:
        return False
    if refuting.is_for_others and list(fit.faults) == [AMBIGUOUS]:
        return True
    diseases = (m for m in (fit.provision.own if fit.provision else ()) if m.kind == "condition")
    if refuting.is_its_row and not all(any(map(m.means, fit.subject)) for m in diseases):
        return False
    return any(mark.kind in (*_PRESCRIBED, "band") for mark in fit.shared - refuting.shared)


def _is_ambiguous(fit: Fit, rivals: Sequence[Fit]) -> bool:
    """Another sentence is as apt, or has a word that this one lacks, and says otherwise."""
    # A label may well give several doses, but seldom two for one group of patients.
    is_general = not any(mark.kind in ("band", "grade") for mark in fit.subject)
    is_exact = is_general and not fit.unread and any(m.kind in ("dose", "time") for m in fit.shared)
    return not is_exact and any(
        rival.aptness >= fit.aptness or (rival.subject & fit.unread and rival.conflicts)
        for rival in rivals
        if rival.provision and fit.provision and rival.provision.shown != fit.provision.shown
        if not _is_on_another_matter(rival, fit)
    )


def _is_on_another_matter(rival: Fit, fit: Fit) -> bool:
    """A sentence with no dose, and only common words in common, puts no dose in doubt."""
    has_no_dose = rival.provision is not None and not rival.provision.stated("dose")
    is_dosed = any(mark.kind == "dose" for mark in fit.shared)
    return (
        is_dosed and has_no_dose and all(m.kind == "word" and not m.concept for m in rival.subject)
    )


def _names_a_disease(fit: Fit) -> bool:
    marks = (*fit.provision.titles, *fit.provision.sentence) if fit.provision else ()
    return any(mark.kind == "condition" for mark in marks)


def _fit(pair: Pair) -> Fit:
    claim, provision = pair.claim, pair.provision
    about = [mark for mark in telling(claim.marks) if mark.kind not in _PRESCRIBED]
    earlier = [mark for mark in claim.follows if mark.kind in _NAMED]
    shared = _among(claim.marks, provision.own)
    subject = _among([*about, *earlier], (*provision.own, *provision.titles, *provision.inherited))
    is_related = subject or telling(shared)
    if claim.stated("dose"):
        # "The dose is 5 mg" shares nothing telling with "The dose is 10 mg", yet it is refuted.
        is_related = provision.stated("dose") or (is_related and provision.stated("stance"))
    if not is_related:
        return Fit([UNRELATED], provision)
    near = _among(claim.marks, (*provision.own, *provision.place))
    hints = sum(m.kind in _NAMED or (is_weak(m) and not claim.stated("dose")) for m in near)
    who = {mark for mark in claim.marks if mark.kind in (*WHO, "step") and mark.value != GOAL}
    is_a_row = len(who) > 1 and any(mark.amount for mark in who) and bool(claim.stated("course"))
    names = any(mark.kind in _NAMED for mark in shared) and not claim.stated("dose")
    unread = frozenset(mark for mark in about if mark.is_name) - subject
    is_a_plain_denial = not unread and all(m.is_name or m.value == "not" for m in claim.marks)
    is_a_plain_denial &= has(claim.own, "not")
    return Fit(
        faults_of(pair),
        provision,
        pair.drug,
        shared,
        subject,
        unread,
        narrates=provision.narrates and not is_a_plain_denial,
        aptness=sum(1 if mark.kind == "word" else 2 for mark in subject) + _NEAR * hints,
        is_its_row=is_a_row and who <= subject,
        bans=claim.offers and names and any(mark.value in BANS for mark in provision.own),
    )


def _among(marks: Iterable[Mark], others: Sequence[Mark]) -> frozenset[Mark]:
    return frozenset(mark for mark in marks if any(echoes(mark, other) for other in others))


def echoes(mark: Mark, other: Mark) -> bool:
    if not (mark.amount and other.amount):
        return not mark.amount and is_same(mark, other)
    is_inside = mark.kind in ("band", "step") and covers(other, mark)
    return mark.kind == other.kind and (is_inside or mark.amount.same_numbers(other.amount))
