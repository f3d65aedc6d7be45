"""The few passages that a small model is shown, out of all that was read.

Given a label's usual dose beside its exception, such a model gives the usual dose, and given a
table it takes any row. So code leads with what applies to this patient, and chooses the row.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from athena_r1.core.ledger import Ledger, weight
from athena_r1.core.records import Dosing, Evidence, Extract, own_name
from athena_r1.core.trace import ResultEntry
from athena_r1.evidence import citation
from athena_r1.evidence.documents.showing import without_documents
from athena_r1.evidence.provisions import Facts, facts_of
from athena_r1.evidence.provisions.bands import bands_in, fits
from athena_r1.evidence.text.sentences import sentence_spans
from athena_r1.models.embedded.doubts import LIKELY
from athena_r1.models.quotes.answer import calculations
from athena_r1.models.quotes.case import Case
from athena_r1.models.quotes.choice import candidates, choose, deciding
from athena_r1.models.quotes.dosing import worked_dose
from athena_r1.models.quotes.opening import belief_in

ROOM = 1800  # characters for the passages of one round
_REVIEW_ROOM = _CANDIDATES_ROOM = 2600
_LEAST_SHARE = _DOCUMENTS_ROOM = 500
_ROOM_BESIDE = 700  # for passages beside the deciding words
_POSSIBLE = 0.02  # of the belief that a passage decides
_TURNED_ON = 3  # a calculation that the best passages do not need only misleads
_ALTERNATIVE = re.compile(
    r"(?i)\b(?:or|and/or)\b(?! (?:equal|more|less|older|younger|above|below|greater)\b)"
)


@dataclass(frozen=True)
class Excerpt:
    source: str  # the product, or else the tool
    title: str
    lines: Sequence[str]
    evidence: Sequence[str]

    def __len__(self) -> int:
        return len(self.title) + sum(map(len, self.lines))


def for_the_case(case: Case, results: Sequence[ResultEntry]) -> list[Excerpt]:
    """The labels' passages, and then a few of the user's documents."""
    searches = [result for result in results if "documents" in result]
    # It would give a differing dose as the answer. The reader is shown both by code.
    differing = {id for result in searches for id in result["documents"]["differing"]}
    ledger = Ledger.of(searches)
    own = [one for one in ledger.findings if differing.isdisjoint(one["evidence"])]
    of_labels = _of_the_labels(case, without_documents(results))
    room = _DOCUMENTS_ROOM if of_labels else ROOM
    return [*of_labels, *_within_room(_excerpts(_by_merit(own), ledger.evidence), room)]


def dose_to_give(case: Case, results: Sequence[ResultEntry]) -> Dosing | None:
    """The one that code worked out, unless a label advises against the drug for this patient."""
    dosed, (_, rules_out) = worked_dose(results), deciding(case, results)
    return dosed["dosing"] if dosed and not rules_out else None


def _of_the_labels(case: Case, results: Sequence[ResultEntry]) -> list[Excerpt]:
    """Any calculation, and what `quotes` would open with or, failing that, quote."""
    ledger = Ledger.of(results)
    evidence = ledger.evidence
    if case.is_review:
        return _within_room(_excerpts(_by_merit(ledger.findings), evidence), _REVIEW_ROOM)
    leading, rules_out = deciding(case, results)
    if dosing := dose_to_give(case, results):  # beside a dose per kg, it would do the sum again
        dose = Excerpt(dosing["drug"], "", [dosing["summary"]], dosing["evidence"])
        return _within_room([dose, *_excerpts(leading, evidence)], ROOM)
    facts = facts_of(case.patient)
    if decided := [result for result in results if "decision" in result]:
        openings = [_decided(result, evidence) for result in decided]
        best = [one for result in decided for one in _deciding_passages(result)]
        # Beside a ban, advice on how to dose the drug would be given as the answer.
        is_banned = rules_out and all(result["decision"]["is_serious"] for result in decided)
        others = [] if is_banned else [*leading, *_runners_up(decided)]
        others = [one for one in others if not citation.is_repeat(one, best, evidence)]
        room = _ROOM_BESIDE + sum(map(len, openings))
        excerpts = _within_room([*openings, *_narrowed(_excerpts(others, evidence), facts)], room)
    else:
        quoted = choose(case, candidates(case, results), evidence, _CANDIDATES_ROOM)
        best = [*leading, *quoted][:_TURNED_ON]
        excerpts = _within_room(_narrowed(_excerpts([*leading, *quoted], evidence), facts), ROOM)
    return [*(_whole(item, ROOM) for item in calculations(results, best, evidence)), *excerpts]


def _decided(result: ResultEntry, evidence: Mapping[str, Evidence]) -> Excerpt:
    """Where the label lacks what is asked, its nearest words would pass for an answer."""
    decision = result["decision"]
    ids = [id for finding in _deciding_passages(result) for id in finding["evidence"]]
    source = " and ".join(dict.fromkeys(_source_of(evidence[id]) for id in ids))
    if decision["unmet"]:
        return Excerpt(source, "", [decision["unmet"]], [])
    return Excerpt(source, "", [decision["text"]], ids)


def _deciding_passages(result: ResultEntry) -> list[Extract]:
    return result["findings"][: result["decision"]["passages"]]


def _runners_up(decided: Sequence[ResultEntry]) -> list[Extract]:
    """Only where code is in doubt: with more to choose from, the model chooses worse."""
    decision, findings = decided[0]["decision"], decided[0]["findings"]
    if decided[1:] or decision["is_serious"] or belief_in(decided[0]) >= LIKELY:
        return []
    return [one for one in findings[decision["passages"] :] if one["score"] >= _POSSIBLE]


def _narrowed(excerpts: Sequence[Excerpt], facts: Facts) -> list[Excerpt]:
    for factor in dict.fromkeys(fits(bands_in(_words_of(excerpts)), facts)):
        excerpts = _without_other_bands(excerpts, factor, facts)
    return list(excerpts)


def of_own_calls(results: Sequence[ResultEntry], shown: Sequence[Excerpt]) -> list[Excerpt]:
    """What the model asked for, in the tools' own order of merit."""
    ledger = Ledger.of(results)
    seen = {id for excerpt in shown for id in excerpt.evidence}
    if ledger.findings:
        new = [finding for finding in ledger.findings if not seen.issuperset(finding["evidence"])]
        return _within_room(_excerpts(_by_merit(new), ledger.evidence), ROOM)
    items = [item for id, item in ledger.evidence.items() if id not in seen]
    items = items[: ROOM // _LEAST_SHARE]
    return [_whole(item, ROOM // len(items)) for item in items]


def _by_merit(findings: Sequence[Extract]) -> list[Extract]:
    return sorted(findings, key=weight, reverse=True)


def _excerpts(findings: Sequence[Extract], evidence: Mapping[str, Evidence]) -> list[Excerpt]:
    distinct: list[Extract] = []
    for finding in findings:
        if not citation.is_repeat(finding, distinct, evidence):
            distinct.append(finding)
    return [
        Excerpt(
            _source_of(citation.last(finding, evidence)),
            citation.title_of(finding, evidence),
            cut("\n".join(citation.plain_lines(finding, evidence)), _REVIEW_ROOM).split("\n"),
            finding["evidence"],
        )
        for finding in distinct
    ]


def _source_of(item: Evidence) -> str:
    own = own_name(item)
    return f"{own}, which is not the label" if own else item["drug"] or item["tool"]


def _words_of(excerpts: Sequence[Excerpt]) -> str:
    return "\n".join(line for excerpt in excerpts for line in excerpt.lines)


def _without_other_bands(excerpts: Sequence[Excerpt], factor: str, facts: Facts) -> list[Excerpt]:
    """Only where one band holds the patient. Otherwise that none does may be the answer."""

    def holds(text: str) -> bool | None:
        verdict = fits(bands_in(text), facts).get(factor)
        # "Under 77 kg or with low platelets" may hold for a heavier patient.
        return verdict if verdict or not _ALTERNATIVE.search(text) else None

    def parts(line: str) -> list[str]:
        return [line] if " | " in line else [line[a:b] for a, b in sentence_spans(line)]

    if not any(holds(part) for one in excerpts for line in one.lines for part in parts(line)):
        return list(excerpts)
    narrowed = []
    for excerpt in excerpts:
        kept = [" ".join(p for p in parts(line) if holds(p) is not False) for line in excerpt.lines]
        # What is left of a list or table whose last item is another's is only its heading.
        if kept[-1] or any(map(holds, kept)):
            narrowed.append(replace(excerpt, lines=list(filter(None, kept))))
    return narrowed


def _within_room(excerpts: Sequence[Excerpt], room: int) -> list[Excerpt]:
    chosen: list[Excerpt] = []
    for excerpt in excerpts:
        if len(excerpt) <= room or not chosen:
            chosen.append(excerpt)
            room -= len(excerpt)
    return chosen


def _whole(item: Evidence, room: int) -> Excerpt:
    text = cut(" ".join(item["text"].split()), room)
    return Excerpt(_source_of(item), "", [text], [item["id"]])


def cut(text: str, room: int) -> str:
    """Between words: half a number would be another number."""
    return text if len(text) <= room else f"{text[:room].rpartition(' ')[0]} […]"
