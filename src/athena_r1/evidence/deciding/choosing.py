"""The words that open an answer: the best line, and a second where one is not enough."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from athena_r1.core.blocks import LONGEST_BOTTOM_LINE
from athena_r1.evidence.deciding.excerpts import Excerpt, excerpt_of, patients_cell
from athena_r1.evidence.deciding.inquiry import Inquiry
from athena_r1.evidence.deciding.scope import out_of_scope
from athena_r1.evidence.deciding.signals import is_of, signals_of
from athena_r1.evidence.deciding.switches import covers_the_partner, names_the_partner
from athena_r1.evidence.deciding.terms import plain_words, words
from athena_r1.evidence.deciding.weighing import Candidate
from athena_r1.evidence.passages.lines import Line
from athena_r1.evidence.provisions.bands import bands_in
from athena_r1.evidence.review.advice import Advice
from athena_r1.evidence.review.findings import Problem

_SECOND = 0.1  # of the best line's share, which a second needs
_CONSIDERED = 6  # lines, for the second place
_SAME_WORDS = 0.75
_SECOND_ROW = 0.4  # the same, for another row of its table or beside the patient's row
_ASIDES = (
    "for another age",
    "for another group",
    "under another heading",
    "usual dose, though one is adjusted",
    "in another row",
    "excepts the other drug",
    "on another pair",
    "on other drugs",
    "on starting it",
    "narrates",
)
_ON_AN_ORDER = ("general", "dose", "interaction", "contraindication", "pregnancy", "lactation")
_A_TALLY = re.compile(r"patients \(\d+(?:\.\d+)?%\)|\d out of \d|\bstud(?:y|ies)\b")
_A_PROCEDURE = re.compile(r"(?i)\b(?:protocol|procedure|regimen|steps)\b")
_A_TABLE_BELOW = re.compile(r"(?i)\btable below|\bfollowing table")
_BANS = ("pair's ban", "patient's ban")


@dataclass(frozen=True)
class Opening:
    excerpts: Sequence[Excerpt]
    problem: Problem | None  # the serious one that the first excerpt states

    @property
    def verdict(self) -> str:
        return f"{self.problem.group.title}: {self.problem.lead}." if self.problem else ""

    @property
    def text(self) -> str:
        """Words that do not follow each other in a label are parted by a mark."""
        text, before = self.verdict, None
        for one in self.excerpts:
            is_cut = before is not None and not one.candidate.line.goes_on_from(before)
            text += f" […] {one.text}" if is_cut else f" {one.text}"
            before = one.candidate.line
        return text.strip()


def opening_of(ranked: Sequence[Candidate], inquiry: Inquiry) -> Opening:
    tables = {one.line.place for one in ranked if one.line.row}
    best, *rest = [
        one
        for one in ranked
        if "other direction" not in one.signals
        and not (one.line.is_a_note and one.line.place in tables)
    ] or ranked
    if on_the_switch := [one for one in (best, *rest) if _is_on_the_switch(one, inquiry)]:
        best, *rest = on_the_switch
    if first_step := _first_step(best, inquiry):
        best, rest = first_step, [best, *rest]
    chosen, problem = [best], _stated_by(best, inquiry)
    worst = None if problem else _overruling(inquiry)
    if worst and not (on_the_switch and worst[0].kind == "avoid" and worst[0].treatments[1:]):
        problem, chosen = worst[0], [worst[1]]
        rest = [best, *rest]
    if problem and problem.treatments[1:]:  # what is left to say is how to manage the pair
        rest = [one for one in rest if _is_on_the_pair(one)]
        best = rest[0] if rest and problem.kind == "avoid" else best
    opening = _opening(chosen, problem, inquiry)
    likely = (
        one
        for one in rest[:_CONSIDERED]
        if one.share >= _SECOND * best.share
        or (one in on_the_switch and names_the_partner(one.line, one.reading, inquiry))
    )
    completing = [] if problem else _completing(best, inquiry)
    for second in (*completing, *(one for one in likely if _may_follow(one, chosen[0], problem))):
        longer = _opening([*chosen, second], problem, inquiry)
        if len(longer.text) <= LONGEST_BOTTOM_LINE:
            return longer
    return opening


def tells_how_to_switch(opening: Opening, inquiry: Inquiry) -> bool:
    """Then the label itself has the one drug follow the other."""
    return _is_on_the_switch(opening.excerpts[0].candidate, inquiry) and not opening.problem


def _is_on_the_switch(candidate: Candidate, inquiry: Inquiry) -> bool:
    is_covered = covers_the_partner(candidate.line, candidate.reading, inquiry)
    return bool(is_covered) and "this direction" in candidate.signals


def _first_step(best: Candidate, inquiry: Inquiry) -> Candidate | None:
    """Many lines refer to a procedure. The subsection that is named for it gives its doses."""
    reading = best.reading
    if "has a dose" in best.signals or not _A_PROCEDURE.search(inquiry.latest):
        return None
    terms = (one.term for one in reading.sought if one.term.kind == "term")
    names = [words(one).stems for term in terms for one in term.phrases if _A_PROCEDURE.search(one)]
    for line in (one for one in reading.lines if _A_PROCEDURE.search(one.passage.subsection)):
        if any(name <= words(f"{line.context} {line.text}").stems for name in names):
            signals = signals_of(line, reading, inquiry)
            if "has a dose" in signals:
                return Candidate(line, reading, signals, best.share)
    return None


def _stated_by(candidate: Candidate, inquiry: Inquiry) -> Problem | None:
    """The worst problem, if the line forbids the same thing as strictly, in whichever words."""
    worst = next(iter(inquiry.problems), None)
    if worst is None or worst.group.severity != "serious" or not worst.advice:
        return None
    line, first = candidate.line, worst.advice[0]
    for advice in candidate.reading.advice.get(line.passage, ()):
        is_alike = advice.action == first.action and bool(advice.other) == bool(first.other)
        is_alike = is_alike and any(name in candidate.signals for name in _BANS)
        is_on_it = {advice.treatment, advice.other or advice.treatment} <= {*worst.treatments}
        is_on_it = is_on_it and bool(advice.other or _factors(advice) & _factors(first))
        if is_of(advice.provision, line) and (advice is first or (is_alike and is_on_it)):
            return worst if _is_about_an_order(inquiry) else None
    return None


def _factors(advice: Advice) -> set[str]:
    return {match.factor for match in advice.particulars}


def _is_about_an_order(inquiry: Inquiry) -> bool:
    """Those who ask how to switch do not mean to give both drugs."""
    topics = inquiry.topics
    is_stopped = any(one.is_stopped for one in inquiry.regimen.treatments)
    return not topics.isdisjoint(_ON_AN_ORDER) and (is_stopped or "switching" not in topics)


def _overruling(inquiry: Inquiry) -> tuple[Problem, Candidate] | None:
    """A contraindication, an overdose, or advice against the pair goes before how to dose it."""
    worst = next(iter(inquiry.problems), None)
    if worst is None or worst.group.severity != "serious" or not _is_about_an_order(inquiry):
        return None
    for advice in worst.advice[:1] if worst.group.is_essential or worst.treatments[1:] else ():
        for reading in (one for one in inquiry.readings if one.label is advice.provision.label):
            for line in reading.lines:
                if line.passage == advice.provision.passage and is_of(advice.provision, line):
                    signals = signals_of(line, reading, inquiry)
                    is_due = "on starting it" not in signals
                    return (worst, Candidate(line, reading, signals)) if is_due else None
    return None


def _may_follow(second: Candidate, first: Candidate, problem: Problem | None) -> bool:
    """Never another patient's line, the first in other words, or a dose of what is forbidden."""
    line, signals = second.line, second.signals
    is_aside = any(name in signals and name not in first.signals for name in _ASIDES)
    is_aside = is_aside or ("on another factor" in signals and line.place != first.line.place)
    if is_aside or "outside the band" in signals or _says_the_same(line, first.line):
        return False
    is_the_row = first.line.row and "in the band" in first.signals and line.row != first.line.row
    if _A_TALLY.search(line.text) or (is_the_row and second.share < _SECOND_ROW * first.share):
        return False
    if line.row and line.place == first.line.place and first.line.row:
        is_settled = "in the band" in first.signals and "in the band" not in signals
        return not is_settled and second.share >= _SECOND_ROW * first.share
    if "this direction" in first.signals:
        return "this direction" in signals
    return not (problem and problem.kind == "contraindicated" and "has a dose" in signals)


def _completing(first: Candidate, inquiry: Inquiry) -> list[Candidate]:
    """The other of the patient's two rows, or the patient's row of a table that is pointed to."""
    known, reading = first.line, first.reading
    rows = [one for one in reading.lines if one.row and one.section == known.section]
    if known.row:
        alike = (one for one in rows if (one.place, one.lead) == (known.place, known.lead))
        own = [one for one in alike if one.cells[0] == known.cells[0]]
        is_by_band = "in the band" in first.signals and bool(bands_in(known.cells[0]))
        rows = own[1:] if is_by_band and len(own) == 2 and own[0] is known else []
    elif _A_TABLE_BELOW.search(known.text):
        rows = [one for one in rows if one.passage.subsection in ("", known.passage.subsection)]
    else:
        return []
    found = []
    for line in (one for one in rows if one not in out_of_scope(reading, inquiry)):
        signals = signals_of(line, reading, inquiry)
        is_own = "in the band" in signals and "outside the band" not in signals
        if is_own or patients_cell(line, reading.facts):
            found.append(Candidate(line, reading, signals))
    return found if len(found) == 1 else []


def _is_on_the_pair(candidate: Candidate) -> bool:
    signals = candidate.signals
    is_linked = "names the other drug" in signals or any("pair's" in name for name in signals)
    return is_linked and "on another pair" not in signals


def _says_the_same(line: Line, known: Line) -> bool:
    own, others = (words(one.whole).stems - plain_words() for one in (line, known))
    figures = {stem for stem in words(line.text).stems if stem.isdigit()}
    return figures <= others and len(own & others) >= _SAME_WORDS * len(own)


def _opening(chosen: Sequence[Candidate], problem: Problem | None, inquiry: Inquiry) -> Opening:
    if len(chosen) > 1 and chosen[0].line.goes_on_from(chosen[1].line) and not problem:
        chosen = chosen[::-1]
    excerpts = [
        excerpt_of(one, inquiry, chosen[at - 1] if at else None) for at, one in enumerate(chosen)
    ]
    opening = Opening(excerpts, problem)
    if problem and len(chosen) == 1 and len(opening.text) > LONGEST_BOTTOM_LINE:
        return Opening(excerpts, None)  # the label's words come before ours
    return opening
