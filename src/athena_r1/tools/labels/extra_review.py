"""The tool that checks a patient's medicines against the patient and against each other."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Unpack

from athena_r1.core.errors import SourceUnavailableError
from athena_r1.core.records import (
    About,
    Cell,
    Finding,
    Gap,
    MissingFact,
    OutsideLabel,
    Review,
    ToolResult,
    tool_result,
)
from athena_r1.core.trace import REVIEW_MEDICINES
from athena_r1.evidence.missing_facts import missing_facts
from athena_r1.evidence.patient import Patient, describe
from athena_r1.evidence.provisions.memberships import Membership
from athena_r1.evidence.question import Question, read_question
from athena_r1.evidence.review.advice import Advice
from athena_r1.evidence.review.findings import Problem, problems_of
from athena_r1.evidence.review.gaps import gaps_of
from athena_r1.evidence.review.regimen import Regimen, review
from athena_r1.evidence.review.summary import finding_block
from athena_r1.evidence.review.treatments import orders_in_play
from athena_r1.evidence.source import LabelSource
from athena_r1.tools.context import CallContext
from athena_r1.tools.labels.extra_classes import membership_quotes
from athena_r1.tools.labels.searching_listing import Entry, Quote, listing, quote

MOST_DRUGS = 60


def review_medicines(
    further: Sequence[str], source: LabelSource, context: CallContext
) -> ToolResult:
    said = context.said or context.question
    patient = context.patient(source)
    orders = orders_in_play(patient, further)
    if problem := _problem(patient, len(orders), any(o["dose"] for o in orders)):
        refused = [Gap(what=f"No review: {problem}", why="not_checked")] * (
            len(orders) > MOST_DRUGS
        )
        return tool_result("bad_arguments", f"bad_arguments: {problem}", gaps=refused)
    regimen = review(patient, orders, source, said)
    items = [one.item for one in regimen.treatments]
    if all(item.kind == "unavailable" for item in items):
        raise SourceUnavailableError(items[0].failure)
    problems = problems_of(regimen)
    missing = list(_missing(regimen, read_question(said, patient)))
    entries = [_entry(one) for one in problems]

    def tail(shown: int) -> str:
        left = len(entries) - shown
        return f"{left} more findings are shown to the reader." if left else ""

    result = listing(
        "What the labels say of these medicines for this patient:" if problems else "",
        entries,
        tail,
        context.budget,
        status="ok" if any(item.drug.label for item in items) or problems else "not_found",
        gaps=gaps_of(regimen, missing, of_a_record=context.record is not None),
        always=[part for entry in entries for part in entry.quotes],
    )
    cited = {item["id"]: item for item in result["evidence"]}

    def ids(quotes: Iterable[Quote]) -> list[str]:
        found = {item["id"]: item for one in quotes for item in one.evidence}
        cited.update(found)
        return list(found)

    cells = [
        Cell(
            drug=cell.treatment.name,
            factor=cell.factor.name,
            state=cell.state,
            action=cell.action,
            evidence=ids(_quotes(cell.leading)),
        )
        for cell in regimen.cells
    ]
    for record, cell in zip(cells, regimen.cells, strict=True):
        if cell.possible_ban:
            record["possible_ban"] = cell.possible_ban
        if regimen.is_above_maximum(cell):
            record["above_maximum"] = True
    findings = [
        Finding(
            severity=one.group.severity,
            drugs=one.drugs,
            summary=entry.title,
            evidence=ids(entry.quotes),
        )
        for one, entry in zip(problems, entries, strict=True)
    ]
    outside = [
        OutsideLabel(drug=use.advice.provision.label.name, condition=use.condition)
        for use in regimen.uses
        if use.is_stated
    ]
    blocks = [finding_block(one, REVIEW_MEDICINES) for one in problems]
    return {
        **result,
        "content": result["content"] or "No instruction for this patient was found in the labels.",
        "evidence": list(cited.values()),
        "remarks": [item.remark for item in items if item.drug.label and item.remark],
        "missing": missing,
        "review": Review(cells=cells, outside_label=outside, findings=findings, blocks=blocks),
    }


def _problem(patient: Patient, orders: int, dosed: bool) -> str:
    if not orders:
        return "no medicine is known; name some in drug_names."
    if orders > MOST_DRUGS:
        return f"at most {MOST_DRUGS} medicines can be reviewed at once, and there are {orders}."
    if orders == 1 and not dosed and not describe({**patient, "medicines": []}):
        return "nothing is known of a patient, and one drug has nothing to be checked against."
    return ""


def _entry(problem: Problem) -> Entry:
    caption = f"{problem.group.title}: {problem.lead}"
    is_a_pair = len(set(problem.treatments)) > 1
    about = About(
        kind="pair" if is_a_pair else "purpose" if problem.kind == "outside" else "advice",
        drugs=list(dict.fromkeys([*problem.drugs, *(one.name for one in problem.treatments)])),
        is_bare=not (is_a_pair or problem.remark),
    )
    quotes = _quotes(problem.advice, caption, problem.score, problem.group.is_essential, **about)
    return Entry(caption, tuple(quotes))


def _quotes(
    advice: Iterable[Advice],
    caption: str = "",
    score: float = 0,
    essential: bool = False,
    **about: Unpack[About],
) -> Iterator[Quote]:
    for one in advice:
        yield quote(
            REVIEW_MEDICINES, one.provision.label, one.passages, caption, score, essential, **about
        )
        for member in (member for match in one.verdict.matches for member in match.support):
            if one.other and isinstance(member, Membership):
                name = one.other.drug.name
                yield from membership_quotes(REVIEW_MEDICINES, member, name, score, essential)


def _missing(regimen: Regimen, question: Question) -> Iterator[MissingFact]:
    """Only a drug that is being started has a dose to choose."""
    for one in regimen.treatments:
        if one.drug.label and any(order["status"] == "proposed" for order in one.orders):
            yield from missing_facts(one.drug.label, question)
