"""Checks a text that comes with no passages, against the labels of the drugs that it names."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from athena_r1.core.errors import InputError, SourceUnavailableError
from athena_r1.core.records import Evidence, Gap
from athena_r1.evidence.claims import Checked, Judgement, Source, Statement, statements
from athena_r1.evidence.claims.answers import Checker
from athena_r1.evidence.claims.patient import misstatement
from athena_r1.evidence.claims.reading.drugs import names_of
from athena_r1.evidence.label import Label
from athena_r1.evidence.names import aliases_of
from athena_r1.evidence.pair_bans import against, ban_on
from athena_r1.evidence.passages import Passage, passages_of
from athena_r1.evidence.passages.sections import repeats_of
from athena_r1.evidence.patient import Patient
from athena_r1.evidence.question import read_question
from athena_r1.evidence.ranking import RELEVANT, rank
from athena_r1.evidence.source import LabelSource, Mention
from athena_r1.evidence.vocabulary.words import rows

MOST_PRODUCTS = 40
_TOOL = "check"
_NO_DRUG = "It names no drug, so no label could be searched."
_FLATTENING = 0.4  # of a section's prior, which counts for less than in ranking for a question


class StatementSearch:
    """For one text. It gathers the passages that it searches, and what it could not read."""

    def __init__(self, labels: LabelSource, patient: Patient | None = None) -> None:
        self.evidence: dict[str, Evidence] = {}
        self.remarks: list[str] = []
        self.gaps: list[Gap] = []
        self._labels, self._patient = labels, patient
        self._read_labels: dict[str, Label] = {}  # by set id
        self._sources: dict[str, list[Source]] = {}
        self._names: dict[str, set[str]] = {}  # by the product's own name

    def check(self, text: str, drug: str = "") -> list[Checked]:
        """`drug` is what the text is about until it names another."""
        topic = Mention(drug, 0, 0, "product") if drug else None
        by_name: dict[str, Mention] = {}
        checked = []
        for statement in statements(text, _stems(self._labels.mentions(text))):
            named = self._labels.mentions(statement.text)
            by_name |= {name: one for one in named for name in _stems([one])}
            subject = next(
                (by_name[n] for n in sorted(names_of(statement.drug)) if n in by_name), None
            )
            if not statement.drug:
                subject = topic
            topic = topic or subject
            if statement.checkable:
                checked.append(self._check(statement, subject, named))
        return checked

    def passages_among(self, ids: set[str]) -> Iterator[tuple[tuple[str, ...], str]]:
        """Each that these ids make up, as its ids and its heading."""
        for source in (one for sources in self._sources.values() for one in sources):
            if source.passage and ids.issuperset(source.ids):
                yield source.ids, source.passage.heading

    def _check(
        self, statement: Statement, subject: Mention | None, named: Sequence[Mention]
    ) -> Checked:
        mentions = {one.text: one for one in (subject, *named) if one}
        set_ids, gaps = [], []
        for name in mentions:
            found = self._read(name, statement.claim)
            if isinstance(found, str):
                set_ids.append(found)
            else:
                gaps.append(found)
        self.gaps += (gap for gap in gaps if gap not in self.gaps)
        unread = Checked.of(
            statement, Judgement("not_checked", gaps[0]["what"] if gaps else _NO_DRUG)
        )
        if not set_ids or any(gap["why"] == "unavailable" for gap in gaps):
            known = read_question("", self._patient) if self._patient else None
            wrong = misstatement(statement.claim, known) if known else None
            return Checked.of(statement, wrong) if wrong else unread
        sources = [source for id in dict.fromkeys(set_ids) for source in self._sources[id]]
        checker = Checker(sources, "", self._names.__getitem__, self._patient, _stems(named))
        checked = checker.check(statement)
        drugs = [name for name, one in mentions.items() if one.kind != "misspelt"]
        if checked.kind == "reassurance" and len(drugs) == 2 and not statement.unknown:
            checked = self._against_a_ban(checked, drugs)
        if checked.verdict == "unsupported" and not (checked.evidence or statement.unknown):
            checked = replace(checked, evidence=self._nearest(statement, set_ids[0]))
        # Another drug's label may settle it, but its silence does not stand for the missing one.
        return unread if gaps and checked.kind in ("beyond", "invented") else checked

    def _against_a_ban(self, checked: Checked, pair: Sequence[str]) -> Checked:
        """A label may ban a drug by its class, in words that the statement does not share."""
        if (ban := ban_on(pair, checked.statement.claim, self._labels)) is None:
            return checked
        advice = ban.leading[0]
        label = advice.provision.label
        if label.set_id not in self._sources:
            self._add(label)
        ids = dict.fromkeys(id for one in advice.passages for id in self._kept(one, label))
        return against(checked, ban, pair, [*ids])

    def _nearest(self, statement: Statement, set_id: str) -> tuple[str, ...]:
        """Where no passage shares a fact with it, the one that would answer it as a question."""
        question = read_question(statement.claim)
        if question.topics[0].name == "general":
            return ()
        ranked = rank(self._read_labels[set_id], question, question.sections)[:1]
        best = [one.passage for one in ranked if one.score >= RELEVANT]
        return next((one.ids for one in self._sources[set_id] if one.passage in best), ())

    def _read(self, name: str, context: str) -> str | Gap:
        """The set id of the product that is meant."""
        try:
            resolution = self._labels.resolve(name, context)
            if not resolution.matches:
                what = resolution.remark or f'"{name}" is not among {self._labels.scope()}.'
                return Gap(what=what, why="not_found")
            set_id = resolution.matches[0].set_id
            if set_id not in self._sources:
                self._add(self._labels.label(set_id))
        except SourceUnavailableError as error:
            return Gap(what=f"The label of {name} could not be read. {error}", why="unavailable")
        if resolution.remark and resolution.remark not in self.remarks:
            self.remarks.append(resolution.remark)
        self._names[self._read_labels[set_id].name].add(name)
        return set_id

    def _add(self, label: Label) -> None:
        if len(self._sources) == MOST_PRODUCTS:
            raise InputError(f"A text may name {MOST_PRODUCTS} products, no more. Split it.")
        self._read_labels[label.set_id] = label
        self._sources[label.set_id] = list(self._passages(label))
        self._names.setdefault(label.name, set(aliases_of(label)))

    def _passages(self, label: Label) -> Iterator[Source]:
        for section, prior, _ in rows("sections"):
            for passage in (*passages_of(label, section), *repeats_of(label, section)):
                ids = self._kept(passage, label)
                source = Source.of(ids, passage, label.name, float(prior) ** _FLATTENING)
                yield replace(source, label=label)

    def _kept(self, passage: Passage, label: Label) -> tuple[str, ...]:
        parts = [part.evidence(label, _TOOL) for part in (passage.stem, passage) if part]
        self.evidence |= {part["id"]: part for part in parts}
        return tuple(part["id"] for part in parts)


def _stems(mentions: Iterable[Mention]) -> frozenset[str]:
    return frozenset[str]().union(*(names_of(one.text, salts=False) for one in mentions))
