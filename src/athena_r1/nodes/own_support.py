"""Before a statement may rest on the user's own source, the whole label is searched for it.

A run reads only some passages, and the one that says otherwise may not be among them.
"""

from collections.abc import Sequence
from dataclasses import replace

from athena_r1.core.errors import InputError
from athena_r1.core.ledger import Ledger, case_text, results_in
from athena_r1.core.records import Extract, Gap, ToolCall, tool_result
from athena_r1.core.trace import Entry, ResultEntry
from athena_r1.evidence.case import patient_to_check
from athena_r1.evidence.claims import Statement
from athena_r1.evidence.source import LabelSource
from athena_r1.evidence.statement_search import StatementSearch
from athena_r1.nodes.claims import check_statements, without_marks
from athena_r1.nodes.results import result_entry

LABELS_CALL = ToolCall(id="labels", name="check", arguments={})


def labels_on_own_support(
    trace: Sequence[Entry], text: str, labels: LabelSource
) -> list[ResultEntry]:
    if not (statements := _near_own_sources(trace, text)):
        return []
    search = StatementSearch(labels, patient_to_check(trace))
    asked = next((m.text for m in labels.mentions(case_text(trace)) if m.kind == "product"), "")
    cited: set[str] = set()
    try:
        for statement in statements:
            for checked in search.check(statement.claim, statement.drug or asked):
                cited.update(checked.evidence)
    except InputError:
        what = "The answer names too many drugs for each label to be searched."
        search.gaps.append(Gap(what=what, why="not_checked"))
    findings = [
        Extract(evidence=[*ids], heading=heading, caption="", score=0, essential=False)
        for ids, heading in search.passages_among(cited)
    ]
    evidence = [search.evidence[id] for finding in findings for id in finding["evidence"]]
    result = tool_result("ok", "", evidence=evidence, findings=findings, gaps=search.gaps)
    return [result_entry(LABELS_CALL, {**result, "remarks": search.remarks})]


def _near_own_sources(trace: Sequence[Entry], text: str) -> list[Statement]:
    ledger = Ledger.of(results_in(trace))
    if not (own := {id: item for id, item in ledger.evidence.items() if "own" in item}):
        return []
    findings = [finding for finding in ledger.findings if finding["evidence"][-1] in own]
    alone = replace(ledger, evidence=own, findings=findings)
    checked = check_statements(without_marks(text), alone, case_text(trace), [], None)
    return [one.statement for one in checked if one.evidence or one.own_for]
