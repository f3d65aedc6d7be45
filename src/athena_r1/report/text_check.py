"""A text from anywhere, checked against labels and, if one is given, against a patient."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from athena_r1.core.blocking import off_loop
from athena_r1.core.errors import SourceUnavailableError
from athena_r1.core.ledger import Ledger
from athena_r1.core.markdown import notice_words
from athena_r1.core.records import Finding, Gap, ToolResult
from athena_r1.core.result import CheckResult, MarkedClaim
from athena_r1.core.text import checked_text
from athena_r1.evidence.case import unrecognised_drugs
from athena_r1.evidence.claims import Checked, Statement
from athena_r1.evidence.claims.answers import Checker
from athena_r1.evidence.claims.bans import warns_of
from athena_r1.evidence.claims.judging import NOTHING_TO_CHECK
from athena_r1.evidence.claims.verdicts import LOUD, MARKS
from athena_r1.evidence.patient import Patient
from athena_r1.evidence.source import LabelSource
from athena_r1.evidence.statement_search import StatementSearch
from athena_r1.nodes.claims import claim_of, sources_in
from athena_r1.nodes.edits import understood
from athena_r1.nodes.results import result_entry
from athena_r1.nodes.safety_net import REVIEW_CALL
from athena_r1.nodes.workbench import Workbench
from athena_r1.tools.context import CallContext
from athena_r1.tools.labels.extra_review import review_medicines

LONGEST_TEXT = 20_000


async def check_text(text: str, given_patient: Any, bench: Workbench) -> CheckResult:
    checked_text(text, "text", LONGEST_TEXT)
    text = text.encode(errors="replace").decode()  # not stripped, so that offsets hold
    labels, patient = await off_loop(bench.labels), await understood(given_patient, bench)
    search = StatementSearch(labels, patient)
    checked = await judged(await off_loop(search.check, text), bench)
    cited = {id: search.evidence[id] for one in checked for id in one.evidence}
    result = CheckResult(
        [*map(marked_claim, checked)], [*cited.values()], [], search.gaps, search.remarks
    )
    if patient:
        await off_loop(_add_what_is_left_out, result, checked, patient, labels)
    return result


async def judged(checked: Sequence[Checked], bench: Workbench) -> list[Checked]:
    if any(one.excerpt for one in checked) and (reasoner := await bench.judging_reasoner()):
        await bench.judge.ask(checked, reasoner)
    return bench.judge.recall(checked)


def as_one(claim: str, checked: Sequence[Checked]) -> Checked:
    """A claim of several sentences has the verdict of its worst."""
    whole = Statement(claim, 0, len(claim), True, claim)
    order = (
        "contradicted",
        "invented",
        "reassurance",
        "unsettled",
        "beyond",
        "not_checked",
        "matches",
    )
    worst = min(checked, key=lambda one: order.index(one.kind), default=None)
    return replace(worst, statement=whole) if worst else Checked.of(whole, NOTHING_TO_CHECK)


def marked_claim(checked: Checked) -> MarkedClaim:
    statement, kind = checked.statement, checked.kind
    return {
        **claim_of(checked),
        "start": statement.start,
        "end": statement.end,
        "mark": MARKS[kind],
        "is_loud": kind in LOUD,
    }


def _add_what_is_left_out(
    result: CheckResult, checked: Sequence[Checked], patient: Patient, labels: LabelSource
) -> None:
    """The drugs that the text is about are reviewed with the patient's own."""
    result.understood = dict(patient)
    unknown = unrecognised_drugs(patient, labels)
    result.gaps += (Gap(what=notice_words(one), why="not_found") for one in unknown.values())
    subjects = list(dict.fromkeys(one.statement.drug for one in checked if one.statement.drug))
    try:
        reviewed = review_medicines(subjects, labels, CallContext(record=dict(patient)))
    except SourceUnavailableError as error:
        result.gaps.append(Gap(what=f"The patient was not checked. {error}", why="unavailable"))
        return
    result.gaps += (gap for gap in reviewed["gaps"] if gap not in result.gaps)
    if "review" not in reviewed:
        result.gaps += [
            Gap(what="No medicine could be reviewed for this patient.", why="not_checked")
        ]
        return
    serious = (one for one in reviewed["review"]["findings"] if one["severity"] == "serious")
    result.findings = [one for one in serious if not _is_told(one, checked, reviewed)]
    wanted = {id for finding in result.findings for id in finding["evidence"]}
    wanted -= {item["id"] for item in result.evidence}
    result.evidence += (item for item in reviewed["evidence"] if item["id"] in wanted)


def _is_told(finding: Finding, checked: Sequence[Checked], reviewed: ToolResult) -> bool:
    """Only by a warning on the same matter that the finding's own passages bear out."""
    sources = sources_in(Ledger.of([result_entry(REVIEW_CALL, reviewed)]))
    checker = Checker([one for one in sources if set(one.ids) <= set(finding["evidence"])])
    return any(
        warns_of(one.statement, finding["summary"])
        and checker.check(one.statement).verdict == "supported"
        for one in checked
        if one.verdict == "supported"
    )
