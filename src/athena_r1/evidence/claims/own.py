"""The user's own tools and documents, which decide only what no label speaks against."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from athena_r1.evidence.claims.fits import UNRELATED, Fit, best, fits_of
from athena_r1.evidence.claims.index import Index
from athena_r1.evidence.claims.reading.assertions import Assertion
from athena_r1.evidence.claims.reading.drugs import drugs_in
from athena_r1.evidence.claims.reading.mark import Mark
from athena_r1.evidence.claims.reading.terms import marks_in
from athena_r1.evidence.claims.reading.wording import pattern, respell
from athena_r1.evidence.claims.sources import Source
from athena_r1.evidence.claims.verdicts import Checked


class Nearest(NamedTuple):
    fit: Fit
    source: Source


class OwnSources:
    """`names` and `drugs` are as for `Index`, and `patient` holds the patient's marks."""

    def __init__(
        self,
        sources: Sequence[Source],
        names: Mapping[str, frozenset[str]],
        drugs: frozenset[str],
        patient: tuple[Mark, ...],
    ) -> None:
        self.index = Index(sources, names, drugs)
        self._drugs, self._patient = drugs, patient
        self._topics = {one: self._drugs_in(one.topic) for one in sources}
        self._named = {one: self._drugs_in(one.text) for one in sources}

    def nearest(self, assertion: Assertion, subject: frozenset[str]) -> Nearest | None:
        """`subject` holds the names of the drug that the assertion is about."""
        sources = [one for one in self._named if self._speaks_of(one, assertion, subject)]
        if not sources:
            return None
        assertion = _unattributed(assertion)
        found = [
            Nearest(fit, source)
            for source in self.index.likely(assertion, sources)
            for fit in fits_of(
                assertion.about(self._understood(source, subject)),
                source.passages,
                "",
                self._patient,
            )
            if not self._is_of_another(fit, assertion, subject)
        ]
        fit = best([one.fit for one in found])
        if UNRELATED in fit.faults:
            return None
        return Nearest(fit, next(s for f, s in found if f.provision is fit.provision))

    def on_others(self, subject: frozenset[str]) -> list[Source]:
        """Those that name only other drugs, whose figures are not this one's."""
        named = self._named.items()
        return [one for one, drugs in named if subject and drugs and subject.isdisjoint(drugs)]

    def _speaks_of(self, source: Source, assertion: Assertion, subject: frozenset[str]) -> bool:
        """One that names no drug, as a laboratory's result, gives none a dose."""
        if named := self._topics[source] | self._named[source]:
            return not subject or bool(subject & named)
        return not (assertion.stated("dose") or drugs_in(assertion.own, self._drugs))

    def _is_of_another(self, fit: Fit, assertion: Assertion, subject: frozenset[str]) -> bool:
        """A look-up of one drug may return a list. Its sentence counts first, then its heading."""
        places = (fit.provision.sentence, fit.provision.titles) if fit.provision else ()
        named = next(filter(None, (drugs_in(marks, self._drugs) for marks in places)), frozenset())
        said = subject | drugs_in((*assertion.follows, *assertion.own), self._drugs)
        return bool(subject and named) and named.isdisjoint(said)

    def _understood(self, source: Source, subject: frozenset[str]) -> frozenset[str]:
        """The drug that a source is about need not be named in each sentence, unless in a list."""
        topic, named = self._topics[source], self._named[source]
        is_about_it = subject & topic or named <= subject
        return subject if is_about_it and (topic or named) <= subject else frozenset()

    def _drugs_in(self, text: str) -> frozenset[str]:
        return drugs_in(marks_in(respell(text)), self._drugs)


def _unattributed(assertion: Assertion) -> Assertion:
    """A source does not say "according to the protocol" of itself."""
    spans = [found.span() for found in pattern("attribution").finditer(assertion.sentence)]
    own = (m for m in assertion.own if not any(start <= m.start < end for start, end in spans))
    return replace(assertion, own=tuple(own) or assertion.own)


def deciding(assertion: Assertion, label: Nearest | None, own: Nearest | None) -> Nearest | None:
    """Which of the two passages the assertion is judged by. Only a label can reassure."""
    if own is None or assertion.reassures or pattern("the_label").search(assertion.sentence):
        return label
    if label is None or UNRELATED in label.fit.faults:
        return own
    if label.fit.verdict == "supported" or _opposes(label.fit, assertion):
        return label
    is_nearer = own.fit.may_be_judged and own.fit.closeness > label.fit.closeness
    return own if is_nearer else label


def _opposes(label: Fit, assertion: Assertion) -> bool:
    """A dose that the label does not give is opposed by less than other words are."""
    if label.verdict == "contradicted" or label.bans or any(fault.denies for fault in label.faults):
        return True
    if assertion.stated("dose"):
        return not label.may_be_judged
    return label.conflicts and not label.is_for_others


def beside(checked: Checked, own: Sequence[Nearest]) -> Checked:
    """With the own passages that take a side, so that both can be shown where the label decided."""

    def ids(verdict: str) -> tuple[str, ...]:
        found = (id for one in own if one.fit.verdict == verdict for id in one.source.ids)
        return tuple(dict.fromkeys(found))

    checked = replace(checked, own_for=ids("supported"), own_against=ids("contradicted"))
    is_theirs = checked.kind == "reassurance" and checked.own_for
    return replace(checked, reason="No label gives this assurance.") if is_theirs else checked
