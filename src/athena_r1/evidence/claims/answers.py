"""Matches each statement of an answer to the likeliest passages on its drug."""

from collections.abc import Iterator, Sequence

from athena_r1.evidence.claims.fits import UNRELATED, best, fits_of, is_telling, worst
from athena_r1.evidence.claims.index import Index, keys_of
from athena_r1.evidence.claims.judging import NOTHING_TO_CHECK, TOO_LONG, conclude, of_another
from athena_r1.evidence.claims.markdown import Statement, statements
from athena_r1.evidence.claims.only_use import without_its_only_use
from athena_r1.evidence.claims.overruling import (
    Conflict,
    Rule,
    conflict_of,
    overruled,
    rules_for,
)
from athena_r1.evidence.claims.own import Nearest, OwnSources, beside, deciding
from athena_r1.evidence.claims.patient import RESTATED, misstatement, patient_marks, restates
from athena_r1.evidence.claims.reading.assertions import Assertion, assertions_of
from athena_r1.evidence.claims.reading.drugs import (
    Aliases,
    all_names,
    drugs_in,
    is_named,
    names_of,
    subject_of,
)
from athena_r1.evidence.claims.reading.terms import is_companion, marks_in
from athena_r1.evidence.claims.reading.wording import respell
from athena_r1.evidence.claims.sources import Source
from athena_r1.evidence.claims.verdicts import Checked
from athena_r1.evidence.patient import Patient
from athena_r1.evidence.question import Question, read_question


def check_answer(
    answer: str,
    sources: Sequence[Source],
    case: str = "",
    aliases: Aliases | None = None,
    *,
    patient: Patient | None = None,
) -> list[Checked]:
    """A verdict on each checkable statement. `case` is the question with the patient's facts.

    Where those have been read already, `patient` holds them, and they are not read again.
    """
    return Checker(sources, case, aliases, patient).check_all(answer)


class Checker:
    """`other_drugs` are stems of names, and `worked_out` holds figures that code has calculated."""

    def __init__(
        self,
        sources: Sequence[Source],
        case: str = "",
        aliases: Aliases | None = None,
        patient: Patient | None = None,
        other_drugs: frozenset[str] = frozenset(),
        worked_out: str = "",
    ) -> None:
        self._case, self._sources = case, [*sources, Source((), case), Source((), worked_out)]
        self._known: Question = read_question("", patient) if patient else read_question(case)
        self._patient = patient_marks(self._known)
        self._has_a_patient = bool(patient or self._patient)
        drugs = {source.drug for source in sources}
        self._names = {drug: all_names(drug, aliases) for drug in drugs}
        self._bare_names = {drug: all_names(drug, aliases, salts=False) for drug in drugs}
        self.drug_names = frozenset[str]().union(*self._bare_names.values())
        self._all_drugs = self.drug_names | other_drugs
        self._asked = self._asked_about()
        own = [source for source in sources if source.is_own]
        others = [source for source in sources if not source.is_own]
        self._index = Index(others, self._bare_names, self._all_drugs)
        self._own = OwnSources(own, self._bare_names, self._all_drugs, self._patient)
        self._in_case = drugs_in(marks_in(respell(case)), self._all_drugs) if own else frozenset()
        self._rules: dict[str, list[Rule]] = {}  # by product, once a statement is about it

    def check_all(self, answer: str) -> list[Checked]:
        return [self.check(one) for one in statements(answer, self.drug_names) if one.checkable]

    def check(self, statement: Statement) -> Checked:
        checked, name = self._compared(statement), statement.unknown
        own = (s for s in self._own.index.keys if not set(s.ids).isdisjoint(checked.evidence))
        is_lacking = name and (self._own.index if any(own) else self._index).lacks(name)
        return of_another(checked, name) if is_lacking else checked

    def _compared(self, statement: Statement) -> Checked:
        read = assertions_of(statement.claim)
        if read is None:
            return Checked.of(statement, TOO_LONG)
        if wrong := misstatement(statement.claim, self._known):
            return Checked.of(statement, wrong)
        assertions = [
            a.naming(self._all_drugs) for a in read if is_telling(a.about(self.drug_names))
        ]
        advice = [a for a in assertions if not restates(a, self._case, self._known)]
        if not advice:
            return Checked.of(statement, RESTATED if assertions else NOTHING_TO_CHECK)
        found, own = [], []
        drug = statement.drug
        others = self._own.on_others(self._subject(drug))
        usable = [one for one in self._sources if not (one.is_own and one in others)]
        for assertion in advice:
            drug = subject_of(assertion.own, assertion.sentence, self.drug_names) or drug
            sources = self._speaking_of(drug, assertion)
            in_label = self._nearest(assertion, sources) if sources else None
            in_own = self._own.nearest(assertion, self._subject(drug))
            own += [in_own] if in_own else []
            if not (nearest := deciding(assertion, in_label, in_own)):
                return beside(conclude(statement, [], (), usable), own)
            found.append(nearest)
        fits = [fit for fit, _ in found]
        gravest = worst(fits)
        related = [(fit, source) for fit, source in found if UNRELATED not in fit.faults]
        cited = [source for fit, source in related if fit is gravest or gravest.may_be_judged]
        ids = dict.fromkeys(id for source in cited for id in source.ids)
        checked = conclude(statement, fits, list(ids), [*usable, *(one.source for one in own)])
        conflicts = self._conflicts(advice, statement.drug)
        conflict = max(conflicts, key=lambda one: one.is_certain, default=None)
        return beside(overruled(checked, conflict) if conflict else checked, own)

    def _subject(self, drug: str) -> frozenset[str]:
        """For an own source, which may speak of a drug whose label was not read."""
        return names_of(drug) or self._asked or self._in_case

    def _conflicts(self, advice: Sequence[Assertion], drug: str) -> Iterator[Conflict]:
        """With what the label of each assertion's drug says of this patient."""
        for assertion in advice if self._has_a_patient else ():
            drug = subject_of(assertion.own, assertion.sentence, self.drug_names) or drug
            subject = names_of(drug) or self._asked or self.drug_names
            for product in sorted(p for p, names in self._bare_names.items() if subject & names):
                if product not in self._rules:
                    sources = [source for source in self._index.keys if source.drug == product]
                    self._rules[product] = rules_for(self._known.patient, sources)
                if conflict := conflict_of(assertion, self._rules[product], self._patient):
                    yield conflict

    def _speaking_of(self, drug: str, assertion: Assertion) -> list[Source]:
        """The drug's own label, and what names it or its class on a drug that is named too.

        A drug that is asked about need not be named again, unless a dose could be its own.
        """
        subject = names_of(drug) or self._asked
        named = {mark.value for mark in (*assertion.follows, *assertion.own)}
        classes: list[frozenset[str]] = []
        if not assertion.stated("dose"):
            named |= self._asked
            classes = [keys_of(c) for m in assertion.own if is_named(m, subject) for c in m.broader]
        return [
            source
            for source, keys in self._index.keys.items()
            if not subject
            or subject & self._bare_names[source.drug]
            or (subject & keys and (named & self._bare_names[source.drug] or not source.drug))
            or (named & self._bare_names[source.drug] and any(c and c <= keys for c in classes))
        ]

    def _asked_about(self) -> frozenset[str]:
        """The drugs of the case, but for those that the patient only takes as well."""
        asked = [m for m in marks_in(respell(self._case)) if is_named(m, self.drug_names)]
        subjects = [mark for mark in asked if not is_companion(mark, respell(self._case))]
        return frozenset[str]().union(*(names_of(mark.text) for mark in subjects or asked))

    def _nearest(self, assertion: Assertion, sources: Sequence[Source]) -> Nearest:
        likely = self._index.likely(assertion, sources)
        fits = [
            (fit, source)
            for source in likely
            for fit in fits_of(
                assertion.about(self._names[source.drug]),
                source.passages,
                source.drug,
                self._patient,
            )
        ]
        nearest = best([fit for fit, _ in fits])
        if plain := without_its_only_use(assertion, nearest, sources):
            return self._nearest(plain, sources)
        holders = (source for fit, source in fits if fit.provision is nearest.provision)
        return Nearest(nearest, next(holders, likely[0]))
